#include "csim/verilator/snapshot.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

#define VERILOG_FILE_LIMIT ((size_t)1 << 30)  // bytes; a netlist may be large

typedef struct {
  const sy_recipe *recipe;
  sy_snapshot *snapshot;
  sy_path source_dir;  // resolved; empty if the recipe has none
  sy_error *error;
} reader;

static bool is_verilog(const char *name) {
  return sy_ends_with(name, ".sv") || sy_ends_with(name, ".v");
}

static bool is_compiled(const char *name) {
  return sy_ends_with(name, ".c") || sy_ends_with(name, ".cpp");
}

// Takes over the text, also on failure.
static sy_status add_file(reader *r, const char *name, const char *origin, sy_text text) {
  sy_snapshot *snapshot = r->snapshot;
  if (text.failed || SY_PUSH(&snapshot->texts, text, r->error) != SY_OK) {
    sy_text_free(&text);
    return sy_out_of_memory(r->error);
  }
  sy_strings_add(&snapshot->names, "%s", name);
  sy_strings_add(&snapshot->origins, "%s", origin);
  SY_TRY(sy_strings_status(&snapshot->names, r->error));
  return sy_strings_status(&snapshot->origins, r->error);
}

static sy_status read_as(reader *r, const char *name, const char *origin) {
  sy_text text;
  SY_TRY(sy_read_file(origin, VERILOG_FILE_LIMIT, &text, r->error));
  return add_file(r, name, origin, text);
}

// The user's Verilog. Each `include is rewritten to the staged name of the file that it finds.

static sy_status choose_name(const reader *r, const char *origin, sy_path *name) {
  const size_t length = strlen(r->source_dir.text);
  const bool inside =
      length > 0 && sy_starts_with(origin, r->source_dir.text) && origin[length] == '/';
  const char *tail = inside ? origin + length + 1 : sy_base_name(origin);
  SY_TRY(sy_path_format(name, r->error, "%s/%s", inside ? "rtl" : "other", tail));
  for (char *c = name->text; *c; c++) {
    if (!isalnum((unsigned char)*c) && !strchr("/.-", *c)) *c = '_';
  }
  if (!sy_strings_contain(&r->snapshot->names, name->text)) return SY_OK;
  return sy_path_format(name, r->error, "%zu/%s", r->snapshot->names.count, name->text);
}

// Reads a file unless the snapshot has it.
static sy_status need_verilog(reader *r, const char *path, const char **staged) {
  const sy_snapshot *snapshot = r->snapshot;
  sy_path origin, name;
  SY_TRY(sy_path_resolve(&origin, path, r->error));
  size_t i = 0;
  while (i < snapshot->origins.count && strcmp(snapshot->origins.items[i], origin.text) != 0) i++;
  if (i == snapshot->origins.count) {
    SY_TRY(choose_name(r, origin.text, &name));
    SY_TRY(read_as(r, name.text, origin.text));
  }
  *staged = snapshot->names.items[i];
  return SY_OK;
}

// Folder 0 is the includer's own, and the recipe's follow.
static const char *search_folder(const reader *r, const sy_path *beside, size_t i) {
  return i == 0 ? beside->text : r->recipe->include_dirs.items[i - 1];
}

// Leaves `staged` NULL if there is no such file. The line may be switched off, so Verilator judges.
static sy_status need_include(reader *r, const sy_path *beside, const char *name, size_t length,
                              const char **staged) {
  sy_path wanted, path;
  SY_TRY(sy_path_format(&wanted, r->error, "%.*s", (int)length, name));
  for (size_t i = 0; i <= r->recipe->include_dirs.count; i++) {
    SY_TRY(sy_path_join(&path, search_folder(r, beside, i), wanted.text, r->error));
    if (sy_is_file(path.text)) return need_verilog(r, path.text, staged);
  }
  return SY_OK;
}

static sy_status offer_header(reader *r, const char *folder, const char *header) {
  if (!sy_ends_with(header, "vh") && !sy_ends_with(header, ".inc") && !is_verilog(header)) {
    return SY_OK;
  }
  sy_path path, name;
  SY_TRY(sy_path_join(&path, folder, header, r->error));
  SY_TRY(sy_path_join(&name, "include", header, r->error));
  if (!sy_is_file(path.text) || sy_strings_contain(&r->snapshot->names, name.text)) return SY_OK;
  return read_as(r, name.text, path.text);
}

// When a macro names the file to include, every file that it could name joins the snapshot.
static sy_status offer_headers(reader *r, const sy_path *beside) {
  sy_status status = SY_OK;
  for (size_t i = 0; status == SY_OK && i <= r->recipe->include_dirs.count; i++) {
    const char *folder = search_folder(r, beside, i);
    sy_strings headers = {0};
    if (sy_is_directory(folder)) status = sy_list_directory(folder, &headers, r->error);
    for (size_t j = 0; status == SY_OK && j < headers.count; j++) {
      status = offer_header(r, folder, headers.items[j]);
    }
    sy_strings_free(&headers);
  }
  return status;
}

static sy_status rewrite_includes(reader *r, size_t file, sy_text *rewritten) {
  static const char directive[] = "`include";
  sy_path beside;
  SY_TRY(sy_path_format(&beside, r->error, "%s", r->snapshot->origins.items[file]));
  sy_path_to_parent(&beside);
  const char *copied = sy_text_string(&r->snapshot->texts.items[file]);
  const char *end = copied + r->snapshot->texts.items[file].length;
  for (const char *at = strstr(copied, directive); at; at = strstr(at, directive)) {
    at += strlen(directive);
    at += strspn(at, " \t");
    if (*at == '`') SY_TRY(offer_headers(r, &beside));
    if (*at != '"') continue;
    const size_t length = strcspn(++at, "\"\n");
    const char *staged = NULL;
    SY_TRY(need_include(r, &beside, at, length, &staged));
    if (!staged) continue;
    sy_text_printf(rewritten, "%.*s%s", (int)(at - copied), copied, staged);
    copied = at + length;
  }
  sy_text_append(rewritten, copied, (size_t)(end - copied));
  return sy_text_status(rewritten, r->error);
}

static sy_status read_sources(reader *r) {
  sy_snapshot *snapshot = r->snapshot;
  for (size_t i = 0; i < r->recipe->sources.count; i++) {
    const char *staged = NULL;
    SY_TRY(need_verilog(r, r->recipe->sources.items[i], &staged));
    if (!sy_strings_contain(&snapshot->verilog, staged)) {
      sy_strings_add(&snapshot->verilog, "%s", staged);
    }
  }
  // The list grows as includes are found.
  for (size_t i = 0; i < snapshot->texts.count; i++) {
    sy_text rewritten = {0};
    const sy_status status = rewrite_includes(r, i, &rewritten);
    sy_text_free(&snapshot->texts.items[i]);
    snapshot->texts.items[i] = rewritten;
    SY_TRY(status);
  }
  return SY_OK;
}

// The bench. Its files keep their paths from data_dir, so their includes need no rewriting.

static sy_status need_bench_file(reader *r, const char *name, size_t length, bool required) {
  sy_path wanted, path;
  SY_TRY(sy_path_format(&wanted, r->error, "%.*s", (int)length, name));
  if (sy_strings_contain(&r->snapshot->names, wanted.text)) return SY_OK;
  SY_TRY(sy_path_join(&path, r->recipe->data_dir, wanted.text, r->error));
  if (sy_is_file(path.text)) return read_as(r, wanted.text, path.text);
  if (!required) return SY_OK;
  return sy_fail(r->error, SY_ERROR_ENVIRONMENT, "%s is missing: Systole is not installed whole",
                 path.text);
}

static void list_bench_file(sy_snapshot *snapshot, const char *name) {
  if (is_verilog(name)) sy_strings_add(&snapshot->verilog, "%s", name);
  if (is_compiled(name)) sy_strings_add(&snapshot->bench, "%s", name);
}

static sy_status add_bench_file(reader *r, const char *name) {
  list_bench_file(r->snapshot, name);
  return need_bench_file(r, name, strlen(name), true);
}

static sy_status read_bench(reader *r) {
  static const char directive[] = "#include \"";
  const sy_recipe *recipe = r->recipe;
  const size_t first = r->snapshot->texts.count;
  SY_TRY(add_bench_file(r, "csim/verilator/bench/hooks.cpp"));
  for (size_t i = 0; i < recipe->bench.count; i++)
    SY_TRY(add_bench_file(r, recipe->bench.items[i]));
  for (size_t i = 0; i < recipe->generated_count; i++) {
    sy_text text = {0};
    sy_text_printf(&text, "%s", recipe->generated[i].text);
    list_bench_file(r->snapshot, recipe->generated[i].name);
    SY_TRY(add_file(r, recipe->generated[i].name, "", text));
  }
  for (size_t i = first; i < r->snapshot->texts.count; i++) {
    const char *text = sy_text_string(&r->snapshot->texts.items[i]);
    for (const char *at = strstr(text, directive); at; at = strstr(at, directive)) {
      at += strlen(directive);
      SY_TRY(need_bench_file(r, at, strcspn(at, "\"\n"), false));
    }
  }
  return SY_OK;
}

static sy_digest hash_files(const sy_snapshot *snapshot) {
  sy_digest digest = {0};
  sy_digest_add_strings(&digest, &snapshot->verilog);
  sy_digest_add_strings(&digest, &snapshot->bench);
  for (size_t i = 0; i < snapshot->texts.count; i++) {
    const sy_text *text = &snapshot->texts.items[i];
    sy_digest_add_string(&digest, snapshot->names.items[i]);
    sy_digest_add(&digest, sy_text_string(text), text->length);
  }
  return digest;
}

sy_status sy_snapshot_take(const sy_recipe *recipe, sy_snapshot *snapshot, sy_error *error) {
  *snapshot = (sy_snapshot){0};
  reader r = {.recipe = recipe, .snapshot = snapshot, .error = error};
  if (recipe->source_dir) SY_TRY(sy_path_resolve(&r.source_dir, recipe->source_dir, error));
  SY_TRY(read_sources(&r));
  snapshot->source_hash = hash_files(snapshot);
  SY_TRY(read_bench(&r));
  snapshot->hash = hash_files(snapshot);
  SY_TRY(sy_strings_status(&snapshot->verilog, error));
  return sy_strings_status(&snapshot->bench, error);
}

void sy_snapshot_free(sy_snapshot *snapshot) {
  for (size_t i = 0; i < snapshot->texts.count; i++) sy_text_free(&snapshot->texts.items[i]);
  free(snapshot->texts.items);
  sy_strings_free(&snapshot->names);
  sy_strings_free(&snapshot->origins);
  sy_strings_free(&snapshot->verilog);
  sy_strings_free(&snapshot->bench);
}

const char *sy_snapshot_text(const sy_snapshot *snapshot, const char *name) {
  for (size_t i = 0; i < snapshot->texts.count; i++) {
    if (strcmp(snapshot->names.items[i], name) == 0)
      return sy_text_string(&snapshot->texts.items[i]);
  }
  return "";
}

sy_status sy_snapshot_write(const sy_snapshot *snapshot, const char *folder, sy_error *error) {
  for (size_t i = 0; i < snapshot->texts.count; i++) {
    sy_path path;
    SY_TRY(sy_path_join(&path, folder, snapshot->names.items[i], error));
    sy_path parent = path;
    sy_path_to_parent(&parent);
    SY_TRY(sy_make_directories(parent.text, error));
    const sy_text *text = &snapshot->texts.items[i];
    SY_TRY(sy_write_file(path.text, text->data, text->length, error));
  }
  return SY_OK;
}

void sy_snapshot_translate(const sy_snapshot *snapshot, const char *line, size_t length,
                           sy_text *text) {
  for (size_t at = 0; at < length;) {
    const size_t word = strcspn(line + at, " :'\n");
    size_t i = 0;
    while (i < snapshot->names.count && (strlen(snapshot->names.items[i]) != word ||
                                         strncmp(snapshot->names.items[i], line + at, word) != 0)) {
      i++;
    }
    if (i < snapshot->names.count && snapshot->origins.items[i][0] != '\0') {
      sy_text_printf(text, "%s", snapshot->origins.items[i]);
    } else {
      sy_text_append(text, line + at, word);
    }
    at += word;
    if (at < length) sy_text_append(text, line + at++, 1);
  }
}
