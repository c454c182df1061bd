// The two steps from Verilog to a shared library. Both run in a staging folder and name files
// relative to it, so no tool sees a path with spaces, and ccache sees the same command each time.
#ifndef SY_CSIM_VERILATOR_BUILD_H
#define SY_CSIM_VERILATOR_BUILD_H

#include "base/files.h"
#include "csim/verilator/cache.h"
#include "csim/verilator/design.h"
#include "csim/verilator/snapshot.h"

#define SY_TOOL_OUTPUT_LIMIT ((size_t)1 << 30)  // bytes

// tools.c finds the programs that build a model, and tells them apart without starting them.
typedef struct {
  sy_path verilator;    // $VERILATOR, else verilator
  sy_strings compiler;  // ccache if there is one, and the words of $CXX, else c++
  sy_strings options;   // the words of $SYSTOLE_CXXFLAGS
  sy_digest identity;   // of all those but ccache, and of the processor, which models are made for
} sy_tools;

// Free the tools also after a failure.
sy_status sy_tools_find(sy_tools *tools, sy_error *error);
void sy_tools_free(sy_tools *tools);

typedef struct {
  const sy_model_spec *spec;
  bool hash_only;  // Verilator is only to tell which files it reads
  sy_design design;
  sy_snapshot snapshot;
  sy_tools tools;
  sy_cache cache;
  sy_digest settings;  // of everything but the design's files
  const char *staging;
  char version[32];  // Verilator's, once it has run
} sy_build;

const char *sy_tuning(const sy_model_spec *spec);  // as model.mk calls it

// Starts a command with `env` and the variables that speed a tool up.
void sy_add_tool_environment(sy_strings *arguments);

// Runs a command in the staging folder, and frees it. What the program says is the output, or with
// `errors_only` its errors. That also stays in the file "log" until the next command.
sy_status sy_run_staged(const sy_build *build, sy_strings *arguments, bool errors_only,
                        int *exit_code, sy_text *output, sy_error *error);

// A file that a tool wrote there.
sy_status sy_read_staged(const sy_build *build, const char *name, sy_text *text, sy_error *error);

// verilate.c
void sy_verilator_arguments(const sy_build *build, sy_strings *arguments);

// Fills the staging folder, and runs Verilator. Gives the text of its dependency file.
sy_status sy_verilate(sy_build *build, sy_text *dependencies, sy_error *error);

// Appends the first line of each warning in Verilator's log, with the user's absolute paths.
void sy_list_warnings(const sy_build *build, const char *log, sy_text *warnings);

// compile.c writes the library as "product".
sy_status sy_compile_library(const sy_build *build, sy_error *error);

#endif
