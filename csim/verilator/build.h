// The two steps from a snapshot to a shared library. Both run in a staging folder and name files
// relative to it, so no tool sees a path with spaces, and ccache sees the same command each time.
#ifndef SY_CSIM_VERILATOR_BUILD_H
#define SY_CSIM_VERILATOR_BUILD_H

#include "csim/verilator/model.h"
#include "csim/verilator/snapshot.h"
#include "csim/verilator/tools.h"

typedef struct {
  const sy_recipe *recipe;
  sy_snapshot snapshot;
  sy_tools tools;
  sy_path cache;
  const char *staging;
} sy_build;

// What Verilator wrote in obj/, and what that needs.
typedef struct {
  char version[32];
  sy_path root;           // Verilator's own files
  sy_strings fast, slow;  // C++ files that run in every cycle, and those that do not
  sy_strings runtime;     // C++ files in root/include
  bool timing;            // the Verilog has delays, which need coroutines
} sy_verilated;

// Everything in Verilator's command that is not a file.
void sy_verilator_options(const sy_recipe *recipe, sy_strings *options);

// Free the result also after a failure.
sy_status sy_verilate(const sy_build *build, sy_verilated *verilated, sy_error *error);
void sy_verilated_free(sy_verilated *verilated);

// Adds to a key the options that the compiler would get.
void sy_compiler_options_digest(const sy_recipe *recipe, sy_digest *key);

// Writes the library as "product".
sy_status sy_build_library(const sy_build *build, const sy_verilated *verilated, sy_error *error);

#endif
