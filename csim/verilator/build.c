#include "csim/verilator/build.h"

#include <stdlib.h>

#include "base/process.h"

const char *sy_tuning(const sy_model_spec *spec) {
  if (spec->quick_build) return "quick";
  return spec->incremental ? "light" : spec->vectorize ? "vector" : "plain";
}

// Verilator spends a quarter of its time in glibc's malloc, unless that takes memory in large
// steps and keeps what is freed at hand. Other C libraries ignore the variable.
void sy_add_tool_environment(sy_strings *arguments) {
  sy_strings_add(arguments, "env");
  if (getenv("GLIBC_TUNABLES")) return;
  sy_strings_add(arguments,
                 "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x4000000:"
                 "glibc.malloc.tcache_count=60000");
}

sy_status sy_read_staged(const sy_build *build, const char *name, sy_text *text, sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, build->staging, name, error));
  const sy_status status = sy_read_file(path.text, SY_TOOL_OUTPUT_LIMIT, text, error);
  return status == SY_OK ? SY_OK : SY_ERROR_ENVIRONMENT;
}

sy_status sy_run_staged(const sy_build *build, sy_strings *arguments, bool errors_only,
                        int *exit_code, sy_text *output, sy_error *error) {
  sy_path log;
  const sy_command command = {.arguments = (const char *const *)arguments->items,
                              .directory = build->staging,
                              .output_path = errors_only ? "/dev/null" : log.text,
                              .error_path = errors_only ? log.text : NULL};
  sy_status status = sy_path_join(&log, build->staging, "log", error);
  if (status == SY_OK) status = sy_strings_status(arguments, error);
  if (status == SY_OK) status = sy_process_run(&command, exit_code, error);
  sy_strings_free(arguments);
  return status == SY_OK ? sy_read_staged(build, "log", output, error) : status;
}
