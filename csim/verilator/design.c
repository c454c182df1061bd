#define _DARWIN_C_SOURCE  // for st_ctimespec
#include "csim/verilator/design.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text_file.h"

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

enum { DEEPEST_FOLDER = 8 };  // links can form a circle

static bool is_source(const char *name) {
  return sy_ends_with(name, ".sv") || sy_ends_with(name, ".v");
}

static bool is_header(const char *name) {
  return sy_ends_with(name, "vh") || sy_ends_with(name, ".inc");
}

const char *sy_design_folder_of(const sy_design *design, const char *name) {
  for (size_t i = 0; i < design->links.count; i++) {
    const char *link = design->links.items[i];
    if (sy_starts_with(name, link) && name[strlen(link)] == '/') return design->folders.items[i];
  }
  return NULL;
}

sy_status sy_design_path_of(const sy_design *design, const char *name, sy_path *path,
                            sy_error *error) {
  const char *folder = sy_design_folder_of(design, name);
  return sy_path_format(path, error, "%s%s", folder ? folder : "",
                        folder ? strchr(name, '/') : name);
}

static sy_status add_contents(sy_design *design, const char *name, sy_error *error) {
  sy_path path;
  sy_text text;
  SY_TRY(sy_design_path_of(design, name, &path, error));
  SY_TRY(sy_read_file(path.text, SY_VERILOG_FILE_LIMIT, &text, error));
  sy_digest_add(&design->outline, sy_text_string(&text), text.length);
  sy_text_free(&text);
  return SY_OK;
}

static void find_candidates(sy_design *design, const char *folder, const char *link, int depth) {
  sy_error ignored;
  sy_strings names = {0};
  if (depth > 0) sy_list_directory(folder, &names, &ignored);
  for (size_t i = 0; i < names.count; i++) {
    sy_path path, name;
    if (sy_path_join(&path, folder, names.items[i], &ignored) != SY_OK ||
        sy_path_join(&name, link, names.items[i], &ignored) != SY_OK) {
      continue;
    }
    if (sy_is_directory(path.text)) {
      find_candidates(design, path.text, name.text, depth - 1);
    } else if ((is_source(name.text) || is_header(name.text)) && sy_is_file(path.text)) {
      sy_strings_add(&design->candidates, "%s", name.text);
    }
  }
  sy_strings_free(&names);
}

// The list's folder is called rtl, and the rest other, other1 and so on.
static sy_status add_folder(sy_design *design, const char *folder, const char **link,
                            sy_error *error) {
  sy_path real;
  SY_TRY(sy_path_resolve(&real, folder, error));
  size_t i = 0;
  while (i < design->folders.count && strcmp(design->folders.items[i], real.text) != 0) i++;
  if (i == design->folders.count) {
    const bool listed = i == 0 && design->spec->list;
    sy_strings_add(&design->links, "%s%.0zu", listed ? "rtl" : "other", i);
    sy_strings_add(&design->folders, "%s", real.text);
    SY_TRY(sy_strings_status(&design->links, error));
    SY_TRY(sy_strings_status(&design->folders, error));
    find_candidates(design, real.text, design->links.items[i], listed ? DEEPEST_FOLDER : 1);
  }
  *link = design->links.items[i];
  return SY_OK;
}

// A line of one entry may also have spaces in its path, or end in a # comment. Verilator takes
// neither, so it gets such an entry in quotes, and alone.
static void add_list_line(sy_design *design, const char *line, size_t length) {
  const char *start = line + strspn(line, " \t"), *end = start;
  const char *rest = start;
  while (rest < line + length && *rest != '#' && !sy_starts_with(rest, "//")) {
    end = rest + strcspn(rest, " \t\n");
    rest = end + strspn(end, " \t");
  }
  const int size = (int)(end - start), skip = sy_starts_with(start, "+incdir+") ? 8 : 0;
  const bool spaced = start + strcspn(start, " \t\n") < end;
  sy_path path;
  sy_error ignored;
  if (size > 0 && (spaced || *rest == '#') &&
      sy_path_format(&path, &ignored, "%.*s", size - skip, start + skip) == SY_OK &&
      sy_path_join(&path, design->folders.items[0], path.text, &ignored) == SY_OK &&
      (!spaced || access(path.text, F_OK) == 0)) {
    sy_text_printf(&design->list, spaced ? "\"%.*s\"" : "%.*s", size, start);
  } else {
    sy_text_append(&design->list, line, length);
  }
}

static bool differ_in_more_than_crlf(const char *raw, const char *text) {
  for (; *raw; raw++, text++) {
    if (sy_starts_with(raw, "\r\n")) raw++;
    if (*raw != *text) return true;
  }
  return *text != '\0';
}

static sy_status add_list(sy_design *design, sy_error *error) {
  const sy_model_spec *spec = design->spec;
  sy_path path;
  sy_text raw, text;
  const char *link = NULL;
  SY_TRY(sy_path_join(&path, spec->source_dir, spec->list, error));
  SY_TRY(sy_read_text(path.text, &text, error));
  sy_status status = add_folder(design, spec->source_dir, &link, error);
  for (const char *line = sy_text_string(&text); status == SY_OK && *line;) {
    const size_t length = strcspn(line, "\n");
    add_list_line(design, line, length);
    line += length;
    if (*line) sy_text_append(&design->list, line++, 1);
  }
  sy_text_free(&text);
  SY_TRY(status);
  SY_TRY(sy_read_file(path.text, SY_TEXT_FILE_LIMIT, &raw, error));
  design->list_is_rewritten =
      differ_in_more_than_crlf(sy_text_string(&raw), sy_text_string(&design->list));
  sy_text_free(&raw);
  sy_strings_add(&design->arguments, "-F");
  sy_strings_add(&design->arguments, "%s/%s", link, spec->list);
  sy_digest_add_string(&design->outline, sy_text_string(&design->list));
  for (size_t i = 0; i < design->candidates.count; i++) {
    add_contents(design, design->candidates.items[i], error);  // it may be one that nothing reads
  }
  return sy_text_status(&design->list, error);
}

static sy_status add_source(sy_design *design, const char *source, sy_error *error) {
  sy_path real, name;
  const char *link = NULL;
  SY_TRY(sy_path_resolve(&real, source, error));
  sy_path folder = real;
  sy_path_to_parent(&folder);
  SY_TRY(add_folder(design, folder.text, &link, error));
  SY_TRY(sy_path_join(&name, link, sy_base_name(real.text), error));
  if (sy_strings_contain(&design->arguments, name.text)) return SY_OK;
  sy_strings_add(&design->arguments, "%s", name.text);
  return add_contents(design, name.text, error);
}

// --relative-includes finds a header beside its includer, but only as a last resort, and under its
// absolute path, which Verilator 5.006 cuts at a space. So the folders that hold headers are
// searched too, but for those in which the search could take another of the same name.
static void add_header_folders(sy_design *design) {
  const sy_strings *files = &design->candidates;
  sy_strings options = {0}, ambiguous = {0};
  if (design->links.count == 1) sy_strings_add(&options, "-I%s", design->links.items[0]);
  for (size_t i = 0; i < files->count; i++) {
    const char *path = files->items[i], *name = sy_base_name(path);
    if (!is_header(name)) continue;
    bool shared = false;
    for (size_t j = 0; j < files->count; j++) {
      shared |= j != i && strcmp(sy_base_name(files->items[j]), name) == 0;
    }
    sy_strings_add(shared ? &ambiguous : &options, "-I%.*s", (int)(name - path - 1), path);
  }
  for (size_t i = 0; i < options.count; i++) {
    if (sy_strings_contain(&ambiguous, options.items[i])) continue;
    sy_strings_add(&design->arguments, "%s", options.items[i]);
  }
  sy_strings_add(&design->arguments, "--relative-includes");
  sy_strings_free(&options);
  sy_strings_free(&ambiguous);
}

sy_status sy_design_open(const sy_model_spec *spec, sy_design *design, sy_error *error) {
  *design = (sy_design){.spec = spec};
  clock_gettime(CLOCK_REALTIME, &design->opened);
  if (spec->list) SY_TRY(add_list(design, error));
  for (size_t i = 0; i < spec->sources.count; i++) {
    SY_TRY(add_source(design, spec->sources.items[i], error));
  }
  for (size_t i = 0; i < spec->include_dirs.count; i++) {
    const char *link = NULL;
    SY_TRY(add_folder(design, spec->include_dirs.items[i], &link, error));
    sy_strings_add(&design->arguments, "-I%s", link);
  }
  add_header_folders(design);
  sy_digest_add_strings(&design->outline, &design->candidates);
  SY_TRY(sy_strings_status(&design->candidates, error));
  return sy_strings_status(&design->arguments, error);
}

void sy_design_free(sy_design *design) {
  sy_strings_free(&design->links);
  sy_strings_free(&design->folders);
  sy_strings_free(&design->arguments);
  sy_strings_free(&design->candidates);
  sy_strings_free(&design->files);
  sy_strings_free(&design->paths);
  sy_text_free(&design->list);
}

bool sy_design_has_options(const sy_design *design) {
  const char *list = sy_text_string(&design->list);
  for (const char *at = strpbrk(list, "+-"); at; at = strpbrk(at + 1, "+-")) {
    if (at == list || strchr(" \t\n\"", at[-1])) return true;
  }
  return false;
}

sy_status sy_make_link(const char *folder, const char *name, const char *target, sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, folder, name, error));
  if (symlink(target, path.text) == 0 || errno == EEXIST) return SY_OK;
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s: %s", path.text, strerror(errno));
}

// Fills `copy` with links to those entries of `folder` that it lacks.
static sy_status link_entries(const char *folder, const char *copy, sy_error *error) {
  sy_strings names = {0};
  sy_list_directory(folder, &names, error);
  sy_status status = SY_OK;
  for (size_t i = 0; status == SY_OK && i < names.count; i++) {
    sy_path target;
    status = sy_path_join(&target, folder, names.items[i], error);
    if (status == SY_OK) status = sy_make_link(copy, names.items[i], target.text, error);
  }
  sy_strings_free(&names);
  return status;
}

// Paths in a list start at its own folder, so a rewritten one needs a likeness of that folder, and
// of the one above.
static sy_status link_rewritten_list(const sy_design *design, const char *staging,
                                     sy_error *error) {
  sy_path folder, copy, list;
  SY_TRY(sy_path_format(&folder, error, "%s", design->folders.items[0]));
  SY_TRY(sy_path_format(&copy, error, "%s/above/%s", staging, sy_base_name(folder.text)));
  SY_TRY(sy_make_directories(copy.text, error));
  SY_TRY(sy_make_link(staging, design->links.items[0], copy.text, error));
  SY_TRY(sy_path_join(&list, copy.text, design->spec->list, error));
  SY_TRY(sy_write_file(list.text, design->list.data, design->list.length, error));
  SY_TRY(link_entries(folder.text, copy.text, error));
  sy_path_to_parent(&folder);
  sy_path_to_parent(&copy);
  return link_entries(folder.text, copy.text, error);
}

sy_status sy_design_link(const sy_design *design, const char *staging, sy_error *error) {
  if (design->list_is_rewritten) SY_TRY(link_rewritten_list(design, staging, error));
  for (size_t i = design->list_is_rewritten; i < design->links.count; i++) {
    SY_TRY(sy_make_link(staging, design->links.items[i], design->folders.items[i], error));
  }
  return SY_OK;
}

static bool is_before(struct timespec a, struct timespec b) {
  return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

// A date in the future comes from another machine's clock, and tells nothing.
static bool changed_since(const char *path, struct timespec start) {
  struct stat facts;
  struct timespec now;
  if (stat(path, &facts) != 0 || clock_gettime(CLOCK_REALTIME, &now) != 0) return true;
  return is_before(start, facts.st_ctim) && !is_before(now, facts.st_ctim);
}

// Dates catch an edit that was undone, and contents one that a coarse or remote clock hides.
bool sy_design_was_edited(const sy_design *design) {
  sy_error ignored;
  sy_design now;
  bool edited = sy_design_open(design->spec, &now, &ignored) != SY_OK ||
                strcmp(now.outline.text, design->outline.text) != 0;
  sy_design_free(&now);
  for (size_t i = 0; !edited && i < design->paths.count; i++) {
    edited = changed_since(design->paths.items[i], design->opened);
  }
  return edited;
}

void sy_design_warn(const sy_design *design) {
  const sy_model_spec *spec = design->spec;
  // A library folder is there to hold more than is used.
  if (!spec->list || strstr(sy_text_string(&design->list), "-y ")) return;
  for (size_t i = 0; i < design->candidates.count; i++) {
    const char *name = design->candidates.items[i];
    if (!is_source(name) || sy_strings_contain(&design->files, name)) continue;
    sy_notify(&spec->notices, "warning: %s%s is not listed in %s/%s, so it is not compiled",
              spec->source_dir, strchr(name, '/'), spec->source_dir, spec->list);
  }
}

void sy_design_translate(const sy_design *design, const char *line, size_t length, sy_text *text) {
  for (size_t at = 0; at < length;) {
    const char *folder =
        at == 0 || strchr(" '", line[at - 1]) ? sy_design_folder_of(design, line + at) : NULL;
    if (folder) {
      sy_text_printf(text, "%s", folder);
      at += strcspn(line + at, "/");
    }
    sy_text_append(text, line + at++, 1);
  }
}
