#include "csim/device/sources.h"

#include <string.h>

#include "base/files.h"
#include "base/text_file.h"
#include "csim/verilator/snapshot.h"

enum { DEEPEST_FOLDER = 8 };  // links can form a circle

static sy_status add_resolved(const char *folder, const char *name, sy_strings *list,
                              sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, folder, name, error));
  SY_TRY(sy_path_resolve(&path, path.text, error));
  sy_strings_add(list, "%s", path.text);
  return SY_OK;
}

static sy_status add_entry(const char *rtl_dir, const char *entry, sy_recipe *recipe,
                           sy_error *error) {
  static const char incdir[] = "+incdir+", define[] = "+define+";
  if (sy_starts_with(entry, incdir)) {
    return add_resolved(rtl_dir, entry + strlen(incdir), &recipe->include_dirs, error);
  }
  if (sy_starts_with(entry, define)) {
    sy_strings_add(&recipe->defines, "%s", entry + strlen(define));
    return SY_OK;
  }
  if (entry[0] == '-' || entry[0] == '+') {
    return sy_fail(error, SY_ERROR_INPUT,
                   "expected a source, +incdir+FOLDER or +define+NAME, not '%s'", entry);
  }
  return add_resolved(rtl_dir, entry, &recipe->sources, error);
}

// Cuts off the line's comment and the blanks around what is left.
static const char *entry_of(char *line) {
  line += strspn(line, " \t");
  char *end = line;
  while (*end != '\0' &&
         !((end == line || strchr(" \t", end[-1])) && (*end == '#' || sy_starts_with(end, "//")))) {
    end++;
  }
  while (end > line && strchr(" \t", end[-1])) end--;
  *end = '\0';
  return line;
}

static sy_status read_list(const char *rtl_dir, const char *path, sy_recipe *recipe,
                           sy_error *error) {
  sy_text list;
  SY_TRY(sy_read_text(path, &list, error));
  sy_status status = SY_OK;
  char *next = list.data;
  for (int number = 1; status == SY_OK && next; number++) {
    char *line = next;
    next = strchr(line, '\n');
    if (next) *next++ = '\0';
    const char *entry = entry_of(line);
    if (entry[0] != '\0') status = add_entry(rtl_dir, entry, recipe, error);
    if (status != SY_OK) sy_fail(error, status, "%s:%d: %s", path, number, error->message);
  }
  sy_text_free(&list);
  if (status != SY_OK || recipe->sources.count > 0) return status;
  return sy_fail(error, SY_ERROR_INPUT, "%s lists no source", path);
}

static void warn_of_unlisted(const char *folder, int depth, const char *list,
                             const sy_recipe *recipe) {
  sy_error ignored;
  sy_strings names = {0};
  if (depth < DEEPEST_FOLDER) sy_list_directory(folder, &names, &ignored);
  for (size_t i = 0; i < names.count; i++) {
    sy_path path, real;
    if (sy_path_join(&path, folder, names.items[i], &ignored) != SY_OK) continue;
    if (sy_is_directory(path.text)) {
      warn_of_unlisted(path.text, depth + 1, list, recipe);
    } else if ((sy_ends_with(path.text, ".sv") || sy_ends_with(path.text, ".v")) &&
               sy_path_resolve(&real, path.text, &ignored) == SY_OK &&
               !sy_strings_contain(&recipe->sources, real.text)) {
      sy_notify(&recipe->notices, "warning: %s is not listed in %s, so it is not compiled",
                path.text, list);
    }
  }
  sy_strings_free(&names);
}

sy_status sy_add_chip_sources(const char *rtl_dir, sy_recipe *recipe, sy_error *error) {
  sy_path list;
  SY_TRY(sy_path_join(&list, rtl_dir, "systole.f", error));
  sy_strings_add(&recipe->include_dirs, "%s", rtl_dir);
  recipe->source_dir = rtl_dir;
  SY_TRY(read_list(rtl_dir, list.text, recipe, error));
  warn_of_unlisted(rtl_dir, 0, list.text, recipe);
  return SY_OK;
}

sy_status sy_hash_chip_sources(const sy_device_config *config, sy_digest *hash, sy_error *error) {
  sy_path folder;
  SY_TRY(config->rtl_dir ? sy_path_format(&folder, error, "%s", config->rtl_dir)
                         : sy_path_join(&folder, config->data_dir, "rtl", error));
  sy_recipe recipe = {.data_dir = config->data_dir};
  sy_snapshot snapshot = {0};
  sy_status status = sy_add_chip_sources(folder.text, &recipe, error);
  if (status == SY_OK) status = sy_snapshot_take(&recipe, &snapshot, error);
  *hash = snapshot.source_hash;
  sy_snapshot_free(&snapshot);
  sy_recipe_free(&recipe);
  return status;
}
