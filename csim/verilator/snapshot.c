#include "csim/verilator/snapshot.h"

#include <string.h>

#include "base/files.h"

static sy_status add_file(sy_snapshot *snapshot, const char *name, const char *text,
                          sy_error *error) {
  sy_strings_add(&snapshot->names, "%s", name);
  sy_strings_add(&snapshot->texts, "%s", text);
  sy_digest_add_string(&snapshot->hash, name);
  sy_digest_add_string(&snapshot->hash, text);
  SY_TRY(sy_strings_status(&snapshot->names, error));
  return sy_strings_status(&snapshot->texts, error);
}

static sy_status not_installed(sy_error *error) {
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "Systole is not installed whole: %s", error->message);
}

static sy_status read_file(const char *data_dir, const char *name, sy_snapshot *snapshot,
                           sy_error *error) {
  sy_path path;
  sy_text text;
  if (sy_strings_contain(&snapshot->names, name)) return SY_OK;
  SY_TRY(sy_path_join(&path, data_dir, name, error));
  if (sy_read_file(path.text, SY_TEXT_FILE_LIMIT, &text, error) != SY_OK)
    return not_installed(error);
  const sy_status status = add_file(snapshot, name, sy_text_string(&text), error);
  sy_text_free(&text);
  return status;
}

static sy_status read_headers(const char *data_dir, const char *folder, sy_snapshot *snapshot,
                              sy_error *error) {
  sy_path path;
  sy_strings names = {0};
  SY_TRY(sy_path_join(&path, data_dir, folder, error));
  sy_status status = SY_OK;
  if (sy_list_directory(path.text, &names, error) != SY_OK) status = not_installed(error);
  for (size_t i = 0; status == SY_OK && i < names.count; i++) {
    if (!sy_ends_with(names.items[i], "h")) continue;  // .h and .svh
    status = sy_path_join(&path, folder, names.items[i], error);
    if (status == SY_OK) status = read_file(data_dir, path.text, snapshot, error);
  }
  sy_strings_free(&names);
  return status;
}

// The compiler sees these copies and no other file of ours, so the key cannot miss a header.
sy_status sy_snapshot_take(const sy_model_spec *spec, sy_snapshot *snapshot, sy_error *error) {
  *snapshot = (sy_snapshot){0};
  const char *data_dir = spec->data_dir;
  for (const sy_header_text *header = sy_interface_headers; header->name; header++) {
    SY_TRY(read_file(data_dir, header->name, snapshot, error));
    // The program and a model share structs, so a header that was edited since would crash them.
    if (strcmp(sy_snapshot_text(snapshot, header->name), (const char *)header->text) == 0) continue;
    return sy_fail(error, SY_ERROR_ENVIRONMENT,
                   "this program was built with another version of %s/%s, so it cannot drive a "
                   "model built from that one. Run make",
                   data_dir, header->name);
  }
  SY_TRY(read_file(data_dir, SY_MODEL_MAKEFILE, snapshot, error));
  SY_TRY(read_file(data_dir, SY_BENCH_FOLDER "/hooks.cpp", snapshot, error));
  SY_TRY(read_headers(data_dir, SY_BENCH_FOLDER, snapshot, error));
  if (spec->systemc) SY_TRY(read_headers(data_dir, "csim/systemc", snapshot, error));
  for (size_t i = 0; i < spec->bench.count; i++) {
    SY_TRY(read_file(data_dir, spec->bench.items[i], snapshot, error));
  }
  if (!spec->generated_name) return SY_OK;
  return add_file(snapshot, spec->generated_name, spec->generated_text, error);
}

void sy_snapshot_free(sy_snapshot *snapshot) {
  sy_strings_free(&snapshot->names);
  sy_strings_free(&snapshot->texts);
}

const char *sy_snapshot_text(const sy_snapshot *snapshot, const char *name) {
  for (size_t i = 0; i < snapshot->names.count; i++) {
    if (strcmp(snapshot->names.items[i], name) == 0) return snapshot->texts.items[i];
  }
  return "";
}

sy_status sy_snapshot_write(const sy_snapshot *snapshot, const char *folder, sy_error *error) {
  for (size_t i = 0; i < snapshot->names.count; i++) {
    sy_path path;
    SY_TRY(sy_path_join(&path, folder, snapshot->names.items[i], error));
    sy_path parent = path;
    sy_path_to_parent(&parent);
    SY_TRY(sy_make_directories(parent.text, error));
    const char *text = snapshot->texts.items[i];
    SY_TRY(sy_write_file(path.text, text, strlen(text), error));
  }
  return SY_OK;
}
