// From Verilator's C++ to a library, which model.mk makes with what earlier builds have left.
//
// A piece is a C++ file that defines nothing but functions of the design. Two designs whose other
// files are the same, headers included, lay out their state alike. So the objects of the first are
// kept, with those functions as weak symbols, and the second compiles only the pieces that differ.
#include <ctype.h>
#include <string.h>

#include "base/integers.h"
#include "base/process.h"
#include "csim/verilator/build.h"

enum { MOST_UNITS = 8 };

// Whether a line declares or defines a function of the design that other files can call.
static bool is_function(const char *line) {
  const char *end = line + strcspn(line, "(\n"), *name = end;
  while (name > line && strchr(SY_IDENTIFIER_CHARACTERS, name[-1])) name--;
  return *end == '(' && name > line && sy_starts_with(name - 1, " Vmodel_") &&
         !sy_starts_with(line, "static ") && !sy_starts_with(line, "inline ");
}

// Copies a piece, with a mark on each function. Returns false for any other file. Verilator indents
// whatever is inside a function.
static bool mark_piece(const char *source, sy_text *marked) {
  for (const char *line = source; *line;) {
    const size_t length = strcspn(line, "\n"), whole = length + (line[length] == '\n');
    if (isalpha((unsigned char)line[0]) || line[0] == '_') {
      const bool only_declares =
          sy_starts_with(line, "extern ") && line[length - 1] == ';' && !memchr(line, '=', length);
      if (!only_declares && !is_function(line)) return false;
      if (!only_declares) sy_text_printf(marked, "SY_REPLACEABLE ");
    }
    sy_text_append(marked, line, whole);
    line += whole;
  }
  return true;
}

// Adds a piece's hash and name to `pieces`, and any other file to `layout`.
static sy_status sort_file(const sy_build *build, const char *name, sy_text *pieces,
                           sy_digest *layout, sy_error *error) {
  SY_AUTO(sy_text) source = {0}, marked = {0};
  SY_TRY(sy_read_staged(build, name, &source, error));
  const char *text = sy_text_string(&source);
  sy_digest hash = {0};
  sy_digest_add_string(&hash, text);
  sy_digest_add_string(layout, name);
  // Weak functions are not inlined, so a model that is to run fast has no pieces.
  if (build->spec->incremental && sy_ends_with(name, ".cpp") && mark_piece(text, &marked)) {
    sy_text_printf(pieces, "%s %s\n", hash.text, name);
    return sy_write_text(build->staging, name, &marked, error);
  }
  sy_digest_add_string(layout, hash.text);
  return SY_OK;
}

// Lists the pieces in the file "pieces", and gives the key of the objects that they can patch.
static sy_status find_pieces(const sy_build *build, sy_digest *layout, sy_error *error) {
  SY_AUTO(sy_strings) names = {0};
  SY_AUTO(sy_text) pieces = {0};
  sy_path path;
  SY_TRY(sy_path_join(&path, build->staging, "obj", error));
  if (sy_list_directory(path.text, &names, error) != SY_OK) return SY_ERROR_ENVIRONMENT;
  *layout = build->settings;
  for (size_t i = 0; i < names.count; i++) {
    if (sy_starts_with(names.items[i], "Vmodel__ver")) continue;  // the names and dates of sources
    SY_TRY(sy_path_join(&path, "obj", names.items[i], error));
    SY_TRY(sort_file(build, path.text, &pieces, layout, error));
  }
  return sy_write_text(build->staging, "pieces", &pieces, error);
}

// Verilator's runtime and headers are compiled once for all the models that the same tools build.
// They see hooks.h, which may include its neighbours.
static sy_digest runtime_key(const sy_build *build) {
  const sy_snapshot *snapshot = &build->snapshot;
  sy_digest key = build->tools.identity;
  sy_digest_add_string(&key, sy_snapshot_text(snapshot, SY_MODEL_MAKEFILE));
  for (size_t i = 0; i < snapshot->names.count; i++) {
    const char *name = snapshot->names.items[i];
    if (!sy_starts_with(name, SY_BENCH_FOLDER "/") || !sy_ends_with(name, ".h")) continue;
    sy_digest_add_string(&key, snapshot->texts.items[i]);
  }
  return key;
}

// Gives model.mk the cache's folder KEY.NAME as NAME.
static sy_status share_folder(const sy_build *build, const sy_digest *key, const char *name,
                              sy_cache_lock *lock, sy_error *error) {
  sy_path folder;
  *lock = sy_cache_use(&build->cache, key);
  SY_TRY(sy_cache_path(&build->cache, key, name, &folder, error));
  SY_TRY(sy_make_directories(folder.text, error));
  return sy_make_link(build->staging, name, folder.text, error);
}

static void add_variable(sy_strings *arguments, const char *name, const sy_strings *words) {
  sy_text quoted = {0};
  for (size_t i = 0; i < words->count; i++) {
    sy_text_quote(&quoted, words->items[i]);
    sy_text_append(&quoted, " ", 1);
  }
  sy_strings_add(arguments, "%s=%s", name, sy_text_string(&quoted));
  arguments->failed |= quoted.failed || words->failed;
  sy_text_free(&quoted);
}

static sy_status run_make(const sy_build *build, sy_error *error) {
  // A make that started us must not pass its options on. Verilator's makefile refuses a CURDIR with
  // spaces, which is harmless here, since no rule names it.
  sy_strings arguments = {0};
  sy_add_tool_environment(&arguments);
  sy_strings_add_words(&arguments, "MAKEFLAGS= make -s -j -I obj CURDIR=. -f " SY_MODEL_MAKEFILE);
  sy_strings_add(&arguments, "TUNING=%s", sy_tuning(build->spec));
  sy_strings_add(&arguments, "UNITS=%d", (int)sy_min((int64_t)sy_core_count(), MOST_UNITS));
  add_variable(&arguments, "COMPILER", &build->tools.compiler);
  add_variable(&arguments, "USER_OPTIONS", &build->tools.options);
  add_variable(&arguments, "BENCH", &build->snapshot.names);
  sy_text log = {0};
  int exit_code = 0;
  SY_TRY(sy_run_staged(build, &arguments, false, &exit_code, &log, error));
  const char *said = sy_text_string(&log);
  // A bench that names a port which the Verilog lacks is the one failure that the Verilog causes.
  const sy_status blame =
      strstr(said, "no member named") ? SY_ERROR_HARDWARE : SY_ERROR_ENVIRONMENT;
  const char *advice = log.length == 0 ? "It wrote nothing. Is the disk full?" : "";
  if (strstr(said, "systemc") && (strstr(said, "No such file") || strstr(said, "not found"))) {
    advice = "\nInstall SystemC (libsystemc-dev), or set SYSTEMC_INCLUDE and SYSTEMC_LIBDIR.";
  } else if (strstr(said, "lz4")) {
    advice = "\nThis Verilator needs liblz4 (liblz4-dev) to write waves.";
  }
  if (exit_code == 127) advice = "\nA model is built with GNU Make: install the package make.";
  if (exit_code != 0) {
    sy_fail(error, blame, "the C++ compiler failed on %s:\n%.*s%s", build->spec->title,
            (int)sy_clamp((int64_t)log.length - 1, 0, 1500), said, advice);
  }
  sy_text_free(&log);
  return exit_code == 0 ? SY_OK : blame;
}

sy_status sy_compile_library(const sy_build *build, sy_error *error) {
  SY_AUTO_CLOSE(sy_cache_lock) runtime_lock = {0}, objects_lock = {0};
  const sy_digest runtime = runtime_key(build);
  sy_digest layout;
  SY_TRY(find_pieces(build, &layout, error));
  SY_TRY(share_folder(build, &runtime, "runtime", &runtime_lock, error));
  SY_TRY(share_folder(build, &layout, "objects", &objects_lock, error));
  return run_make(build, error);
}
