// The files that Verilator says it read for a design, and their hashes.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "csim/verilator/design.h"

// --MP gives each file a line of its own that ends in a colon. Verilator's own files are left out,
// and ours, and the names that only a `line directive gave.
static void list_dependencies(const sy_design *design, const char *text, sy_strings *names) {
  for (const char *line = text; *line; line += *line == '\n') {
    const int length = (int)strcspn(line, "\n");
    sy_path name, path;
    sy_error ignored;
    if (length > 0 && line[length - 1] == ':' &&
        sy_path_format(&name, &ignored, "%.*s", length - 1, line) == SY_OK &&
        (line[0] == '/' || sy_design_folder_of(design, line)) &&
        !sy_starts_with(sy_base_name(name.text), "verilator_bin") &&
        !sy_starts_with(sy_base_name(name.text), "verilated_std") &&
        sy_design_path_of(design, name.text, &path, &ignored) == SY_OK && sy_is_file(path.text)) {
      char *dot = NULL;  // "a/./b" is "a/b"
      while ((dot = strstr(name.text, "/./"))) memmove(dot, dot + 2, strlen(dot + 2) + 1);
      sy_strings_add(names, "%s", name.text);
    }
    line += length;
  }
}

// Lists can name variables of the environment. No variable is called like a system task.
static void add_variables(const char *text, sy_digest *digest) {
  for (const char *at = strchr(text, '$'); at; at = strchr(at + 1, '$')) {
    char name[256];
    const char *start = at + 1 + (at[1] == '(' || at[1] == '{');
    int length = 0;
    while (isalnum((unsigned char)start[length]) || start[length] == '_') length++;
    snprintf(name, sizeof name, "%.*s", length, start);
    const char *value = getenv(name);
    sy_digest_add_string(digest, value ? value : "");
  }
}

// Where the arguments or the list name a file, or SIZE_MAX.
static size_t rank_of(const sy_design *design, const char *name) {
  for (size_t i = 0; i < design->arguments.count; i++) {
    if (strcmp(design->arguments.items[i], name) == 0) return i;
  }
  const char *list = sy_text_string(&design->list);
  const char *at = sy_starts_with(name, "rtl/") ? strstr(list, name + strlen("rtl/")) : NULL;
  return at ? design->arguments.count + (size_t)(at - list) : SIZE_MAX;
}

// The dependency file is sorted by name, and the order of sources can matter.
static void sort_by_rank(const sy_design *design, sy_strings *names) {
  for (size_t i = 1; i < names->count; i++) {
    char *name = names->items[i];
    const size_t rank = rank_of(design, name);
    size_t j = i;
    for (; j > 0 && rank_of(design, names->items[j - 1]) > rank; j--) {
      names->items[j] = names->items[j - 1];
    }
    names->items[j] = name;
  }
}

// What rtl_hash calls a file, which does not depend on where the file lies.
static void hash_name(const char *name, sy_digest *hash) {
  char label[sizeof(sy_path)];
  snprintf(label, sizeof label, "other/%s", sy_base_name(name));
  sy_digest_add_string(hash, sy_starts_with(name, "rtl/") ? name : label);
}

// Stored results carry rtl_hash, so its formula stays: the names of the sources, two ends of lists,
// and each file's name and text. The list, which ranks first, counts only if it says more than
// that.
sy_status sy_design_read(sy_design *design, const char *dependencies, sy_error *error) {
  sy_strings *files = &design->files;
  sy_strings_free(files);
  sy_strings_free(&design->paths);
  list_dependencies(design, dependencies, files);
  SY_TRY(sy_strings_status(files, error));
  sort_by_rank(design, files);
  const size_t first = design->spec->list && !sy_design_has_options(design);
  design->contents = design->rtl_hash = (sy_digest){0};
  for (size_t i = first; i < files->count && rank_of(design, files->items[i]) != SIZE_MAX; i++) {
    hash_name(files->items[i], &design->rtl_hash);
  }
  for (int i = 0; i < 2; i++) sy_digest_add_strings(&design->rtl_hash, &(sy_strings){0});
  sy_digest_add_strings(&design->contents, files);
  for (size_t i = 0; i < files->count; i++) {
    sy_path path;
    sy_text text;
    SY_TRY(sy_design_path_of(design, files->items[i], &path, error));
    SY_TRY(sy_read_file(path.text, SY_VERILOG_FILE_LIMIT, &text, error));
    sy_strings_add(&design->paths, "%s", path.text);
    sy_digest_add(&design->contents, sy_text_string(&text), text.length);
    add_variables(sy_text_string(&text), &design->contents);
    // A copy of the design elsewhere might not mean this file.
    if (files->items[i][0] == '/') sy_digest_add_strings(&design->contents, &design->folders);
    if (i >= first) {
      hash_name(files->items[i], &design->rtl_hash);
      sy_digest_add(&design->rtl_hash, sy_text_string(&text), text.length);
    }
    sy_text_free(&text);
  }
  return sy_strings_status(&design->paths, error);
}
