#include "harness/check_array/vhdl/vhdl.h"

#include <stdio.h>
#include <string.h>

#include "base/process.h"

#define NETLIST_LIMIT ((size_t)1 << 30)  // bytes

static sy_status run_ghdl(const sy_vhdl_design *design, const char *language, const char *path,
                          sy_text *netlist, sy_text *said, sy_error *error) {
  sy_path log;
  SY_TRY(sy_path_format(&log, error, "%s.log", path));
  SY_AUTO(sy_strings) words = {0};
  // An assertion would become logic that fires on the random state before reset.
  sy_strings_add_words(
      &words, "ghdl synth --std=08 -frelaxed -fsynopsys --no-formal -fno-caret-diagnostics");
  sy_strings_add(&words, "--out=%s", language);
  for (size_t i = 0; i < design->generics->count; i++) {
    sy_strings_add(&words, "-g%s", design->generics->items[i]);
  }
  sy_strings_add_all(&words, design->files->items, design->files->count);
  sy_strings_add(&words, "-e");
  sy_strings_add(&words, "%s", design->top);
  SY_TRY(sy_strings_status(&words, error));
  const sy_command command = {
      .arguments = (const char *const *)words.items, .output_path = path, .error_path = log.text};
  int exit_code = 0;
  SY_TRY(sy_process_run(&command, &exit_code, error));
  sy_text_free(said);
  SY_TRY(sy_read_file(log.text, NETLIST_LIMIT, said, error));
  SY_TRY(sy_read_file(path, NETLIST_LIMIT, netlist, error));
  remove(log.text);
  remove(path);
  if (exit_code == 0) return SY_OK;
  SY_AUTO(sy_text) errors = {0};
  for (const char *line = sy_text_string(said); *line; line += *line == '\n') {
    const int length = (int)strcspn(line, "\n");
    const char *warning = strstr(line, ":warning:"), *note = strstr(line, ":note:");
    if ((!warning || warning > line + length) && (!note || note > line + length))
      sy_text_printf(&errors, "\n%.*s", length, line);
    line += length;
  }
  const char *cause = sy_text_string(&errors);
  const bool adapters =
      sy_mentions(cause, "cannot find entity|no generic|for -g|has no default value|override");
  return sy_fail(error, adapters ? SY_ERROR_INPUT : SY_ERROR_HARDWARE,
                 "GHDL cannot synthesize %s:%s", design->top, cause);
}

sy_status sy_synthesize_vhdl(const sy_vhdl_design *design, const char *path, sy_text *warnings,
                             sy_error *error) {
  sy_path program;
  if (!sy_find_program("ghdl", &program)) {
    return sy_fail(
        error, SY_ERROR_ENVIRONMENT,
        "cannot find ghdl: VHDL needs GHDL 2.0 or later, which `scripts/setup vhdl` installs");
  }
  SY_AUTO(sy_text) verilog = {0};
  SY_AUTO(sy_text) vhdl = {0};
  SY_AUTO(sy_text) said = {0};
  SY_AUTO(sy_text) mended = {0};
  SY_TRY(run_ghdl(design, "raw-vhdl", path, &vhdl, &said, error));
  SY_TRY(run_ghdl(design, "verilog", path, &verilog, &said, error));
  // GHDL repeats a warning for each instance.
  for (char *rest = NULL, *line = said.data ? strtok_r(said.data, "\n", &rest) : NULL; line;
       line = strtok_r(NULL, "\n", &rest)) {
    const char *kind = strstr(line, ":warning:");
    if (!kind) continue;
    sy_path place;
    SY_TRY(sy_path_format(&place, error, "%.*s", (int)(kind - line + 1), line));
    if (!strstr(sy_text_string(warnings), place.text)) sy_text_printf(warnings, "%s\n", line);
  }
  SY_TRY(sy_mend_netlist(sy_text_string(&verilog), sy_text_string(&vhdl), &mended, error));
  return sy_write_text(NULL, path, &mended, error);
}
