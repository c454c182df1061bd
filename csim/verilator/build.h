// The two steps from Verilog to a shared library. Both run in a staging folder and name files
// relative to it, so no tool sees a path with spaces, and ccache sees the same command each time.
#ifndef SY_CSIM_VERILATOR_BUILD_H
#define SY_CSIM_VERILATOR_BUILD_H

#include "csim/verilator/design.h"
#include "csim/verilator/snapshot.h"
#include "csim/verilator/tools.h"

typedef struct {
  const sy_model_spec *spec;
  bool hash_only;  // Verilator is only to tell which files it reads
  sy_design design;
  sy_snapshot snapshot;
  sy_tools tools;
  sy_path cache;
  const char *staging;
  char version[32];  // Verilator's, once it has run
} sy_build;

void sy_verilator_arguments(const sy_build *build, sy_strings *arguments);
const char *sy_tuning(const sy_model_spec *spec);  // as model.mk calls it

// Fills the staging folder, and runs Verilator. Gives the text of its dependency file.
sy_status sy_verilate(sy_build *build, sy_text *dependencies, sy_error *error);

// Writes the library as "product".
sy_status sy_compile_library(const sy_build *build, sy_error *error);

#endif
