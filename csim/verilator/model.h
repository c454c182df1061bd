// Turns any Verilog top module and a C++ bench into a shared library, keeps it in a cache, and
// loads it.
//
// The bench includes "Vmodel.h", which declares the Verilated class Vmodel, and defines the one
// symbol that the library exports:
//
//   SY_MODEL_EXPORT const my_functions sy_model_entry = {...};
//
// SY_MODEL_EXPORT, VM_TRACE (waves) and VM_COVERAGE are defined for it. What the Verilog prints
// goes to standard error. An assertion, $stop or $finish never ends the process:
// csim/verilator/bench/sim.h has the class that catches them, and that writes waves and coverage.
#ifndef SY_CSIM_VERILATOR_MODEL_H
#define SY_CSIM_VERILATOR_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/notices.h"
#include "base/text.h"

// A file that exists only for the build. Its name, which has no folder, says what it is: .v and .sv
// are read after the sources, .c and .cpp are compiled, and anything else can be included.
typedef struct {
  const char *name, *text;
} sy_generated_file;

// Start from {0}. The recipe owns its lists and borrows the rest. Paths may be relative, and may
// hold spaces. Contents select a model and paths do not, so a copy of the sources shares it.
typedef struct {
  const char *title;     // for messages: "the 16x16 model"
  const char *top;       // the top module
  const char *data_dir;  // the folder that holds csim/. The bench's #include "..." starts there
  sy_strings sources;    // Verilog, in order. `include looks beside a source, then in include_dirs
  sy_strings include_dirs;
  const char *source_dir;  // NULL, or a folder whose files are called rtl/... in coverage data
  sy_strings parameters;   // NAME=VALUE
  sy_strings defines;      // NAME or NAME=VALUE
  sy_strings flags;        // more arguments for Verilator
  sy_strings bench;        // .c, .cpp and .sv files, relative to data_dir
  const sy_generated_file *generated;
  size_t generated_count;
  bool quick_build;   // for short runs: the C++ is hardly optimized
  bool vectorize;     // for Verilog that spends its time in loops over arrays
  bool random_state;  // what has no initial value can start random
  bool waves, coverage;
  bool systemc;           // Vmodel is an sc_module
  const char *cache_dir;  // NULL: SYSTOLE_CACHE, else systole/ in the user's cache folder
  sy_notices notices;

  // If not NULL, this must succeed before the model is built. A cached model skips it.
  sy_status (*before_build)(void *context, sy_error *error);
  void *context;
} sy_recipe;

void sy_recipe_free(sy_recipe *recipe);

typedef struct {
  const void *entry;     // the address of sy_model_entry, valid until the process ends
  char source_hash[33];  // of the sources and what they include
  char verilator[32];    // its version
} sy_model;

// Builds the model unless the cache has it, in which case no other program is started. Verilog that
// does not compile is SY_ERROR_HARDWARE, with Verilator's words; a source that cannot be read, or a
// parameter that the top lacks, is SY_ERROR_INPUT; a missing tool, or a header that is not the one
// this program was compiled with, is SY_ERROR_ENVIRONMENT.
sy_status sy_model_load(const sy_recipe *recipe, sy_model *model, sy_error *error);

#endif
