// From Verilog to C++.
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "csim/verilator/build.h"

#define OLDEST_VERSION "5.006"

static void add_files(const sy_build *build, const char *suffix, sy_strings *arguments) {
  for (size_t i = 0; i < build->snapshot.names.count; i++) {
    const char *name = build->snapshot.names.items[i];
    if (sy_ends_with(name, suffix)) sy_strings_add(arguments, "%s", name);
  }
}

// A .vlt file must come before the sources, and our options after the list's, so that they win.
void sy_verilator_arguments(const sy_build *build, sy_strings *arguments) {
  const sy_model_spec *spec = build->spec;
  if (!build->hash_only) {
    sy_strings_add(arguments, spec->systemc ? "--sc" : "--cc");
  } else {  // the preprocessor alone would not look for modules in a library folder
    sy_strings_add(arguments, sy_design_has_options(&build->design) ? "--lint-only" : "-E");
  }
  add_files(build, ".vlt", arguments);
  sy_strings_add_all(arguments, build->design.arguments.items, build->design.arguments.count);
  add_files(build, ".sv", arguments);
  sy_strings_add_words(arguments, "--prefix Vmodel --Mdir obj --MMD --MP --assert --no-timing");
  sy_strings_add_words(arguments, "--timescale 1ns/1ps -O3 -Wno-fatal");
  sy_strings_add_words(arguments, spec->warnings ? "-Wno-style" : "-Wno-lint -Wno-style");
  sy_strings_add_words(arguments, spec->random_state ? "--x-assign unique --x-initial unique"
                                                     : "--x-assign fast --x-initial fast");
  // A file for each function, and functions of which an edit leaves most as they were.
  if (spec->incremental)
    sy_strings_add_words(arguments, "--output-split 1 --output-split-cfuncs 6000");
  if (spec->waves) sy_strings_add(arguments, "--trace-fst");
  if (spec->coverage) sy_strings_add(arguments, "--coverage-line");
  sy_strings_add(arguments, "--top-module");
  sy_strings_add(arguments, "%s", spec->top);
  for (size_t i = 0; i < spec->defines.count; i++) {
    sy_strings_add(arguments, "-D%s", spec->defines.items[i]);
  }
  sy_strings_add_all(arguments, spec->flags.items, spec->flags.count);
  const char *from_user = getenv("SYSTOLE_VERILATOR_FLAGS");
  if (from_user) sy_strings_add_words(arguments, from_user);
}

static sy_status ask_version(sy_build *build, sy_error *error) {
  const char *program = build->tools.verilator.text;
  sy_text output = {0};
  int exit_code = 0;
  sy_strings arguments = {0};
  sy_strings_add(&arguments, "%s", program);
  sy_strings_add(&arguments, "--version");
  SY_TRY(sy_run_staged(build, &arguments, false, &exit_code, &output, error));
  // Perl may have something to say first, about the locale.
  const char *answer = strstr(sy_text_string(&output), "Verilator ");
  sy_status status = SY_OK;
  if (exit_code != 0 || !answer || sscanf(answer, "Verilator %31[0-9.]", build->version) != 1) {
    status = sy_fail(error, SY_ERROR_ENVIRONMENT, "%s --version does not work: %s", program,
                     output.length ? output.data : "it wrote nothing. Is the disk full?");
  } else if (strcmp(build->version, OLDEST_VERSION) < 0) {
    status = sy_fail(error, SY_ERROR_ENVIRONMENT,
                     "%s is Verilator %s, and Systole needs " OLDEST_VERSION
                     " or later. conda-forge has a current one",
                     program, build->version);
  }
  sy_text_free(&output);
  return status;
}

// Keeps each error with the lines that follow it, and a warning only if the Verilog raised it.
static void quote_errors(const sy_build *build, const char *output, sy_text *quoted) {
  bool keep = !strstr(output, "%Error");
  for (const char *line = output; *line;) {
    const size_t length = strcspn(line, "\n");
    if (line[0] == '%') {
      keep = sy_starts_with(line, "%Warning-USER") ||
             (sy_starts_with(line, "%Error") && !sy_starts_with(line, "%Error: Exiting due") &&
              !sy_starts_with(line, "%Error: Command Failed"));
    }
    const char *words = line + strspn(line, " ");
    if (keep && !sy_starts_with(words, "... See the") && !sy_starts_with(words, "... For ")) {
      sy_text_append(quoted, "\n", 1);
      sy_design_translate(&build->design, line, length, quoted);
    }
    line += length + (line[length] == '\n');
  }
}

void sy_list_warnings(const sy_build *build, const char *log, sy_text *warnings) {
  for (const char *line = log; *line; line += *line == '\n') {
    const size_t length = strcspn(line, "\n");
    SY_AUTO(sy_text) text = {0};
    if (sy_starts_with(line, "%Warning")) {
      sy_design_translate(&build->design, line, length, &text);
      sy_text_append(&text, "\n", 1);
    }
    // Each instance of a module repeats its warnings.
    if (!strstr(sy_text_string(warnings), sy_text_string(&text)))
      sy_text_printf(warnings, "%s", text.data);
    line += length;
  }
}

static sy_status whose_fault(const char *output) {
  static const char *const environment[] = {"No space left", "Cannot write", "Can't write",
                                            "bad_alloc", "threw signal"};
  // An error about a list or an option has no place in the Verilog.
  static const char *const input[] = {"Parameters from the command line were not found",
                                      "%Error: Cannot find file containing",
                                      "-f command file",
                                      "inside -f file",
                                      "Invalid option",
                                      "No Input Verilog file"};
  for (size_t i = 0; i < SY_LENGTH(environment); i++) {
    if (strstr(output, environment[i])) return SY_ERROR_ENVIRONMENT;
  }
  for (size_t i = 0; i < SY_LENGTH(input); i++) {
    if (strstr(output, input[i])) return SY_ERROR_INPUT;
  }
  // Without an error, Verilator was killed, or could not even write its log.
  return strstr(output, "%Error") ? SY_ERROR_HARDWARE : SY_ERROR_ENVIRONMENT;
}

static sy_status translate(const sy_build *build, sy_error *error) {
  const sy_model_spec *spec = build->spec;
  sy_strings arguments = {0};
  // env would take such a path for a variable.
  if (!strchr(build->tools.verilator.text, '=')) sy_add_tool_environment(&arguments);
  // A Verilator that was built without SystemC insists on these, though only its makefile uses
  // them.
  if (spec->systemc) sy_strings_add_words(&arguments, "env SYSTEMC_INCLUDE=. SYSTEMC_LIBDIR=.");
  sy_strings_add(&arguments, "%s", build->tools.verilator.text);
  sy_verilator_arguments(build, &arguments);
  sy_text output = {0}, quoted = {0};
  int exit_code = 0;
  SY_TRY(sy_run_staged(build, &arguments, true, &exit_code, &output, error));
  const char *said = sy_text_string(&output);
  sy_status status = exit_code == 0 ? SY_OK : whose_fault(said);
  // -Wno-fatal also lets an $error or a $fatal of elaboration pass.
  if (status == SY_OK && !build->hash_only &&
      (strstr(said, "%Warning-USERERROR") || strstr(said, "%Warning-USERFATAL"))) {
    status = SY_ERROR_HARDWARE;
  }
  if (status != SY_OK) quote_errors(build, said, &quoted);
  if (status == SY_ERROR_INPUT && spec->list) {
    sy_fail(error, status, "Verilator cannot follow %s/%s:%s", spec->source_dir, spec->list,
            sy_text_string(&quoted));
  } else if (status != SY_OK) {
    sy_fail(error, status, "Verilator cannot compile %s:%s", spec->title, sy_text_string(&quoted));
  }
  sy_text_free(&quoted);
  sy_text_free(&output);
  return status;
}

sy_status sy_verilate(sy_build *build, sy_text *dependencies, sy_error *error) {
  sy_path objects;
  SY_TRY(sy_path_join(&objects, build->staging, "obj", error));
  SY_TRY(sy_make_directories(objects.text, error));
  SY_TRY(sy_snapshot_write(&build->snapshot, build->staging, error));
  SY_TRY(sy_design_link(&build->design, build->staging, error));
  SY_TRY(ask_version(build, error));
  SY_TRY(translate(build, error));
  return sy_read_staged(build, "obj/Vmodel__ver.d", dependencies, error);
}
