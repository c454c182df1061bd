// Runs Verilator, and reads what it wrote.
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "csim/verilator/build.h"

#define OLDEST_VERSION "5.006"

void sy_verilator_options(const sy_recipe *recipe, sy_strings *options) {
  sy_strings_add(options, recipe->systemc ? "--sc" : "--cc");
  sy_strings_add_words(options,
                       "--prefix Vmodel --Mdir obj -Iinclude --assert --timescale 1ns/1ps");
  sy_strings_add_words(options, "-O3 -Wno-fatal -Wno-lint -Wno-style --top-module");
  sy_strings_add(options, "%s", recipe->top);
  sy_strings_add_words(options, recipe->random_state ? "--x-assign unique --x-initial unique"
                                                     : "--x-assign fast --x-initial fast");
  if (recipe->waves) sy_strings_add(options, "--trace-fst");
  if (recipe->coverage) sy_strings_add(options, "--coverage-line");
  if (!sy_strings_contain(&recipe->flags, "--timing")) sy_strings_add(options, "--no-timing");
  for (size_t i = 0; i < recipe->parameters.count; i++) {
    sy_strings_add(options, "-G%s", recipe->parameters.items[i]);
  }
  for (size_t i = 0; i < recipe->defines.count; i++) {
    sy_strings_add(options, "-D%s", recipe->defines.items[i]);
  }
  sy_strings_add_all(options, recipe->flags.items, recipe->flags.count);
  const char *from_user = getenv("SYSTOLE_VERILATOR_FLAGS");
  if (from_user) sy_strings_add_words(options, from_user);
}

static sy_status read_staged(const sy_build *build, const char *name, sy_text *text,
                             sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, build->staging, name, error));
  const sy_status status = sy_read_file(path.text, (size_t)1 << 30, text, error);
  return status == SY_OK ? SY_OK : SY_ERROR_ENVIRONMENT;
}

static sy_status run(const sy_build *build, const char *const *arguments, int *exit_code,
                     sy_text *output, sy_error *error) {
  sy_path log;
  SY_TRY(sy_path_join(&log, build->staging, "verilator.log", error));
  const sy_command command = {arguments, build->staging, log.text, NULL};
  SY_TRY(sy_process_run(&command, exit_code, error));
  return read_staged(build, "verilator.log", output, error);
}

static sy_status ask_version(const sy_build *build, sy_verilated *verilated, sy_error *error) {
  const char *program = build->tools.verilator.text;
  sy_text output = {0};
  int exit_code = 0;
  SY_TRY(run(build, (const char *const[]){program, "--version", NULL}, &exit_code, &output, error));
  // Perl may have something to say first, about the locale.
  const char *answer = strstr(sy_text_string(&output), "Verilator ");
  sy_status status = SY_OK;
  if (exit_code != 0 || !answer || sscanf(answer, "Verilator %31[0-9.]", verilated->version) != 1) {
    status = sy_fail(error, SY_ERROR_ENVIRONMENT, "%s --version does not work: %s", program,
                     output.length ? output.data : "it wrote nothing. Is the disk full?");
  } else if (strcmp(verilated->version, OLDEST_VERSION) < 0) {
    status = sy_fail(error, SY_ERROR_ENVIRONMENT,
                     "%s is Verilator %s, and Systole needs " OLDEST_VERSION
                     " or later. conda-forge has a current one",
                     program, verilated->version);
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
      sy_snapshot_translate(&build->snapshot, line, length, quoted);
    }
    line += length + (line[length] == '\n');
  }
}

static sy_status whose_fault(const char *output) {
  // In the last two cases Verilator was killed, or could not even write its log.
  if (strstr(output, "No space left") || strstr(output, "Cannot write") ||
      strstr(output, "Can't write") || strstr(output, "bad_alloc") ||
      strstr(output, "threw signal") || !strstr(output, "%Error")) {
    return SY_ERROR_ENVIRONMENT;
  }
  if (strstr(output, "Parameters from the command line were not found")) return SY_ERROR_INPUT;
  return SY_ERROR_HARDWARE;
}

static sy_status translate(const sy_build *build, sy_error *error) {
  sy_strings arguments = {0};
  // A Verilator that was built without SystemC insists on these, though only its makefile uses
  // them.
  if (build->recipe->systemc) {
    sy_strings_add_words(&arguments, "env SYSTEMC_INCLUDE=. SYSTEMC_LIBDIR=.");
  }
  sy_strings_add(&arguments, "%s", build->tools.verilator.text);
  sy_verilator_options(build->recipe, &arguments);
  sy_strings_add_all(&arguments, build->snapshot.verilog.items, build->snapshot.verilog.count);
  sy_text output = {0}, quoted = {0};
  int exit_code = 0;
  sy_status status = sy_strings_status(&arguments, error);
  if (status == SY_OK) {
    status = run(build, (const char *const *)arguments.items, &exit_code, &output, error);
  }
  const char *said = sy_text_string(&output);
  // -Wno-fatal also lets an $error or a $fatal of elaboration pass.
  const bool refused = strstr(said, "%Warning-USERERROR") || strstr(said, "%Warning-USERFATAL");
  if (status == SY_OK && (exit_code != 0 || refused)) {
    quote_errors(build, said, &quoted);
    status =
        sy_fail(error, exit_code == 0 ? SY_ERROR_HARDWARE : whose_fault(said),
                "Verilator cannot compile %s:%s", build->recipe->title, sy_text_string(&quoted));
  }
  sy_text_free(&quoted);
  sy_text_free(&output);
  sy_strings_free(&arguments);
  return status;
}

// A list in a makefile is "NAME += \", and then a line for each item.
static void add_list(const char *makefile, const char *name, sy_strings *files) {
  const char *at = strstr(makefile, name);
  while (at && (at = strchr(at, '\n')) && (at[1] == '\t' || at[1] == ' ')) {
    at += 1 + strspn(at + 1, " \t");
    const int length = (int)strcspn(at, " \\\n");
    if (length > 0) sy_strings_add(files, "%.*s.cpp", length, at);
  }
}

static sy_status read_lists(const sy_build *build, sy_verilated *verilated, sy_error *error) {
  sy_text text;
  SY_TRY(read_staged(build, "obj/Vmodel_classes.mk", &text, error));
  const char *makefile = sy_text_string(&text);
  add_list(makefile, "VM_CLASSES_FAST +=", &verilated->fast);
  // Support code dumps waves, which takes longer to optimize than a window of them takes to run.
  add_list(makefile, "VM_SUPPORT_FAST +=", &verilated->slow);
  add_list(makefile, "VM_CLASSES_SLOW +=", &verilated->slow);
  add_list(makefile, "VM_SUPPORT_SLOW +=", &verilated->slow);
  add_list(makefile, "VM_GLOBAL_FAST +=", &verilated->runtime);
  add_list(makefile, "VM_GLOBAL_SLOW +=", &verilated->runtime);
  verilated->timing = strstr(makefile, "VM_TIMING = 1") != NULL;
  sy_text_free(&text);
  SY_TRY(sy_strings_status(&verilated->fast, error));
  SY_TRY(sy_strings_status(&verilated->slow, error));
  return sy_strings_status(&verilated->runtime, error);
}

static sy_status read_root(const sy_build *build, sy_verilated *verilated, sy_error *error) {
  sy_text text;
  SY_TRY(read_staged(build, "obj/Vmodel.mk", &text, error));
  const char *line = strstr(sy_text_string(&text), "\nVERILATOR_ROOT =");
  const bool found =
      line && sscanf(line, " VERILATOR_ROOT = %4095[^\n]", verilated->root.text) == 1;
  sy_text_free(&text);
  if (found && verilated->fast.count > 0) return SY_OK;
  return sy_fail(error, SY_ERROR_ENVIRONMENT,
                 "Verilator's output is incomplete. Is the disk full?");
}

static bool declares_array(const char *member) {
  static const char wide[] = "VlWide<";
  return sy_starts_with(member, "VlUnpacked<") ||
         (sy_starts_with(member, wide) && strtol(member + strlen(wide), NULL, 10) >= 16);
}

// Verilator packs the model's arrays at any offset, where every vector access straddles two cache
// lines. No option changes that, so their declarations are edited.
static sy_status align_arrays(const sy_build *build, sy_error *error) {
  static const char name[] = "obj/Vmodel___024root.h";
  sy_path path;
  sy_text header, aligned = {0};
  SY_TRY(sy_path_join(&path, build->staging, name, error));
  SY_TRY(read_staged(build, name, &header, error));
  for (const char *line = sy_text_string(&header); *line;) {
    const size_t length = strcspn(line, "\n");
    const bool is_array = declares_array(line + strspn(line, " ")) && line[length - 1] == ';';
    sy_text_printf(&aligned, "%s%.*s\n", is_array ? "alignas(64)" : "", (int)length, line);
    line += length + (line[length] == '\n');
  }
  sy_status status = sy_text_status(&aligned, error);
  if (status == SY_OK) status = sy_write_file(path.text, aligned.data, aligned.length, error);
  sy_text_free(&header);
  sy_text_free(&aligned);
  return status;
}

sy_status sy_verilate(const sy_build *build, sy_verilated *verilated, sy_error *error) {
  *verilated = (sy_verilated){0};
  SY_TRY(ask_version(build, verilated, error));
  SY_TRY(translate(build, error));
  if (build->recipe->vectorize) SY_TRY(align_arrays(build, error));
  SY_TRY(read_lists(build, verilated, error));
  return read_root(build, verilated, error);
}

void sy_verilated_free(sy_verilated *verilated) {
  sy_strings_free(&verilated->fast);
  sy_strings_free(&verilated->slow);
  sy_strings_free(&verilated->runtime);
}
