#include "harness/check_array/adapter/sources.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text_file.h"
#include "csim/verilator/model.h"

#define BLANKS " \t\n\v\f"
enum { MOST_LISTS = 100 };  // lists can name each other in a circle

void sy_sources_free(sy_sources *sources) {
  sy_strings_free(&sources->files);
  sy_strings_free(&sources->include_dirs);
  sy_strings_free(&sources->defines);
  sy_strings_free(&sources->flags);
}

static bool has_suffix(const char *path, const char *suffixes) {
  const char *dot = strrchr(sy_base_name(path), '.');
  return dot && sy_is_one_of(dot + 1, suffixes);
}

static bool is_vhdl(const char *path) { return has_suffix(path, "vhd|vhdl"); }

bool sy_sources_are_vhdl(const sy_sources *sources) {
  return sources->files.count > 0 && is_vhdl(sources->files.items[0]);
}

// Verilator refuses a vector of which some bits are wires and others registers, as in many a delay
// line. That is legal, and it simulates as it should.
void sy_sources_flags(const sy_sources *sources, sy_strings *flags) {
  sy_strings_add(flags, "-Wwarn-BLKANDNBLK");
  sy_strings_add_all(flags, sources->flags.items, sources->flags.count);
}

sy_status sy_sources_check(const sy_sources *sources, sy_error *error) {
  const sy_strings *files = &sources->files;
  if (files->failed || sources->include_dirs.failed || sources->defines.failed ||
      sources->flags.failed) {
    return sy_out_of_memory(error);
  }
  if (files->count == 0) return sy_fail(error, SY_ERROR_INPUT, "the list names no source file");
  for (size_t i = 1; i < files->count; i++) {
    if (is_vhdl(files->items[i]) == sy_sources_are_vhdl(sources)) continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s and %s: the sources are all Verilog or all VHDL",
                   files->items[0], files->items[i]);
  }
  return SY_OK;
}

sy_status sy_sources_add_include(sy_sources *sources, const char *folder, const char *name,
                                 sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, folder, name, error));
  if (!sy_is_directory(path.text))
    return sy_fail(error, SY_ERROR_INPUT, "%s is not a folder", path.text);
  sy_strings_add(&sources->include_dirs, "%s", path.text);
  return SY_OK;
}

// Where the reading of a .f list stands.
typedef struct {
  sy_sources *sources;
  const char *root;  // the adapter's folder
  int *lists;        // read so far
  sy_path folder;    // the list's own
  const char *rest;
} list_reader;

static sy_status add_pattern(const list_reader *in, const char *folder, const char *name,
                             bool is_list, sy_error *error);

static void skip_blanks_and_comments(list_reader *in) {
  for (;;) {
    in->rest += strspn(in->rest, BLANKS);
    if (*in->rest == '#' || sy_starts_with(in->rest, "//") || sy_starts_with(in->rest, "-- ")) {
      in->rest += strcspn(in->rest, "\n");
    } else if (sy_starts_with(in->rest, "/*") && strstr(in->rest + 2, "*/")) {
      in->rest = strstr(in->rest + 2, "*/") + 2;
    } else if (sy_starts_with(in->rest, "\\\n")) {
      in->rest++;
    } else {
      return;
    }
  }
}

// Takes $NAME, ${NAME} or $(NAME) from the environment.
static sy_status expand(list_reader *in, sy_text *word, sy_error *error) {
  const bool enclosed = in->rest[1] == '{' || in->rest[1] == '(';
  const char *start = in->rest + 1 + enclosed;
  const size_t length = strspn(start, SY_IDENTIFIER_CHARACTERS);
  sy_path name;
  SY_TRY(sy_path_format(&name, error, "%.*s", (int)length, start));
  const char *value = getenv(name.text);
  if (!value)
    return sy_fail(error, SY_ERROR_INPUT, "the environment has no variable $%s", name.text);
  sy_text_printf(word, "%s", value);
  in->rest = start + length + (enclosed && start[length] != '\0');
  return SY_OK;
}

// A path that is alone on its line may hold spaces without quotes. Returns its length, or 0.
static size_t bare_path(const list_reader *in) {
  size_t length = strcspn(in->rest, "\n");
  while (length > 0 && strchr(BLANKS, in->rest[length - 1])) length--;
  sy_path path;
  sy_error ignored;
  if (sy_path_format(&path, &ignored, "%.*s", (int)length, in->rest) != SY_OK) return 0;
  return sy_find_file(in->folder.text, path.text, &path) ? length : 0;
}

// The word is empty at the end of the list. A macro's value keeps its quotes, as a string needs.
static sy_status next_word(list_reader *in, sy_text *word, sy_error *error) {
  sy_text_free(word);
  skip_blanks_and_comments(in);
  if (sy_starts_with(in->rest, "/*")) return sy_fail(error, SY_ERROR_INPUT, "/* lacks its */");
  const size_t bare = bare_path(in);
  sy_text_append(word, in->rest, bare);
  in->rest += bare;
  const bool macro = sy_starts_with(in->rest, "+define+") || sy_starts_with(in->rest, "-D");
  for (bool quoted = false; *in->rest && !strchr(quoted ? "\n" : BLANKS, *in->rest);) {
    const char c = *in->rest;
    if (c == '$' && !macro) {
      SY_TRY(expand(in, word, error));
      continue;
    }
    quoted ^= c == '"';
    if (macro || c != '"') sy_text_append(word, !macro && c == '\\' ? "/" : in->rest, 1);
    in->rest++;
  }
  return sy_text_status(word, error);
}

// Some lists count their paths from their own folder, and others from where the tool runs.
static const char *folder_for(const list_reader *in, const char *name) {
  sy_path path;
  sy_error ignored;
  const bool own =
      sy_path_join(&path, in->folder.text, name, &ignored) == SY_OK && access(path.text, F_OK) == 0;
  const bool root =
      sy_path_join(&path, in->root, name, &ignored) == SY_OK && access(path.text, F_OK) == 0;
  return root && !own ? in->root : in->folder.text;
}

static sy_status add_folder(const list_reader *in, const char *name, sy_error *error) {
  return sy_sources_add_include(in->sources, folder_for(in, name), name, error);
}

static sy_status take_word(list_reader *in, char *word, sy_error *error) {
  sy_sources *sources = in->sources;
  const bool folders = sy_starts_with(word, "+incdir+");
  if (folders || sy_starts_with(word, "+define+")) {
    char *rest = NULL;
    for (char *item = strtok_r(strchr(word + 1, '+'), "+", &rest); item;
         item = strtok_r(NULL, "+", &rest)) {
      SY_TRY(folders ? add_folder(in, item, error) : sy_add_define(&sources->defines, item, error));
    }
    return SY_OK;
  }
  if (sy_starts_with(word, "-I") && word[2]) return add_folder(in, word + 2, error);
  if (sy_starts_with(word, "-D")) return sy_add_define(&sources->defines, word + 2, error);
  if (sy_starts_with(word, "-G")) {
    return sy_fail(error, SY_ERROR_INPUT, "%s: set it under [parameters] in the adapter", word);
  }
  if (sy_starts_with(word, "-W") || sy_starts_with(word, "+libext+")) {
    sy_strings_add(&sources->flags, "%s", word);
    return SY_OK;
  }
  if (word[0] != '-' && word[0] != '+')
    return add_pattern(in, folder_for(in, word), word, false, error);
  // These say what Verilator assumes, or what the adapter says.
  if (sy_is_one_of(word, "-sv|--sv|-sverilog|+v2k") || sy_starts_with(word, "-timescale="))
    return SY_OK;
  const bool unused = sy_is_one_of(word, "-top|--top|--top-module|-timescale|--timescale");
  if (!unused && !sy_is_one_of(word, "-f|-v|-y|-I")) {
    return sy_fail(
        error, SY_ERROR_INPUT,
        "unknown option %s. A list takes files, +incdir+, +define+, +libext+, -I, -D, -W, "
        "-f, -F, -v and -y. Verilator's other options go in $SYSTOLE_VERILATOR_FLAGS",
        word);
  }
  SY_AUTO(sy_text) value = {0};
  SY_TRY(next_word(in, &value, error));
  if (value.length == 0) return sy_fail(error, SY_ERROR_INPUT, "%s lacks its value", word);
  if (unused) return SY_OK;
  if (sy_is_one_of(word, "-y|-I")) return add_folder(in, value.data, error);
  return add_pattern(in, folder_for(in, value.data), value.data, sy_is_one_of(word, "-f"), error);
}

static sy_status add_list(list_reader in, const char *path, sy_error *error) {
  if (++*in.lists > MOST_LISTS) {
    return sy_fail(error, SY_ERROR_INPUT, "more than %d lists. Does one name itself?", MOST_LISTS);
  }
  SY_AUTO(sy_text) text = {0};
  SY_AUTO(sy_text) word = {0};
  SY_TRY(sy_read_text(path, &text, error));
  SY_TRY(sy_path_format(&in.folder, error, "%s", path));
  sy_path_to_parent(&in.folder);
  in.rest = sy_text_string(&text);
  sy_status status = SY_OK;
  while (status == SY_OK && *in.rest) {
    status = next_word(&in, &word, error);
    if (status == SY_OK && word.length > 0) status = take_word(&in, word.data, error);
  }
  if (status == SY_OK || *in.lists > MOST_LISTS) return status;
  int line = 1;
  for (const char *c = text.data; c < in.rest; c++) line += *c == '\n';
  return sy_fail(error, status, "%s:%d: %s", path, line, error->message);
}

static sy_status add_file(const list_reader *in, const char *path, bool is_list, sy_error *error) {
  if (is_list || has_suffix(path, "f")) return add_list(*in, path, error);
  if (sy_is_directory(path)) {
    return sy_fail(error, SY_ERROR_INPUT, "%s is a folder. Name its files, as in rtl/*.sv", path);
  }
  sy_strings *files = &in->sources->files;
  if (!sy_strings_contain(files, path)) sy_strings_add(files, "%s", path);
  return SY_OK;
}

// Only the name is a pattern, and not the folder that it starts at.
static sy_status add_pattern(const list_reader *in, const char *folder, const char *name,
                             bool is_list, sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, folder, name, error));
  if (sy_is_file(path.text)) return add_file(in, path.text, is_list, error);
  SY_AUTO(sy_text) whole = {0};
  for (const char *c = folder; name[0] != '/' && *c; c++) {
    sy_text_printf(&whole, "%s%c%s", strchr("*?[\\", *c) ? "\\" : "", *c, c[1] ? "" : "/");
  }
  sy_text_printf(&whole, "%s", name);
  glob_t found = {0};
  sy_status status = SY_OK;
  if (glob(sy_text_string(&whole), 0, NULL, &found) != 0) {
    status = sy_fail(error, SY_ERROR_INPUT, "no file matches '%s'. Paths start at %s%s", name,
                     folder, strpbrk(name, " ,") ? ", and each has a line of its own" : "");
  }
  for (size_t i = 0; status == SY_OK && i < found.gl_pathc; i++) {
    status = add_file(in, found.gl_pathv[i], is_list, error);
  }
  globfree(&found);
  return status;
}

sy_status sy_sources_add(sy_sources *sources, const char *folder, const char *name,
                         sy_error *error) {
  int lists = 0;
  const list_reader in = {.sources = sources, .root = folder, .lists = &lists};
  return add_pattern(&in, folder, name, false, error);
}
