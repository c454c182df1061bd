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
#include "base/files.h"
#include "base/notices.h"
#include "base/text.h"
#include "csim/verilator/digest.h"

// Start from {0}. The spec owns its lists and borrows the rest. Paths may be relative, and may
// hold spaces. Contents select a model and paths do not, so a copy of the sources shares it.
typedef struct sy_model_spec {
  const char *title;     // for messages: "the 16x16 model"
  const char *top;       // the top module
  const char *data_dir;  // the folder that holds csim/. The bench's #include "..." starts there
  const char *source_dir, *list;  // NULL, or a folder and the name of a -F list in it
  sy_strings sources;             // Verilog, in order
  sy_strings include_dirs;
  sy_strings defines;  // NAME or NAME=VALUE
  sy_strings flags;    // more arguments for Verilator
  sy_strings bench;    // .c, .cpp, .sv and .vlt files, relative to data_dir
  // NULL, or a file that exists only for the build. It is one more of the bench's, or is included.
  const char *generated_name, *generated_text;
  // The first of these three that is set chooses how the C++ is compiled.
  bool quick_build;   // for short runs: the C++ is hardly optimized
  bool incremental;   // for Verilog that is being edited: lightly optimized, and rebuilt in part
  bool vectorize;     // for Verilog that spends its time in loops over arrays
  bool random_state;  // what has no initial value can start random
  bool waves, coverage;
  bool systemc;  // Vmodel is an sc_module
  sy_notices notices;
  sy_text *warnings;  // if not NULL, receives a line for each warning, lint included

  // If not NULL, this must succeed before the model is built. A cached model skips it.
  sy_status (*before_build)(const struct sy_model_spec *spec, sy_error *error);
} sy_model_spec;

void sy_model_spec_free(sy_model_spec *spec);

#define SY_IDENTIFIER_CHARACTERS "0123456789$_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// The length of the Verilog identifier with which `text` starts, or 0.
size_t sy_identifier_length(const char *text);

// Refuses what is neither NAME nor NAME=VALUE.
sy_status sy_add_define(sy_strings *defines, const char *define, sy_error *error);

typedef struct {
  const void *entry;   // the address of sy_model_entry, valid until the process ends
  sy_digest rtl_hash;  // of the sources and what they include
  char verilator[32];  // its version
} sy_model;

// Builds the model unless the cache has it, in which case no other program is started. Verilog that
// does not compile is SY_ERROR_HARDWARE, with Verilator's words; a source that cannot be read, or a
// parameter that the top lacks, is SY_ERROR_INPUT; a missing tool, or a header that is not the one
// this program was compiled with, is SY_ERROR_ENVIRONMENT.
sy_status sy_model_load(const sy_model_spec *spec, sy_model *model, sy_error *error);

// The rtl_hash that the model would have, and if `paths` is not NULL the files behind it. Only
// Verilator runs, briefly, and only after an edit.
sy_status sy_model_survey(const sy_model_spec *spec, sy_digest *rtl_hash, sy_strings *paths,
                          sy_error *error);

// Makes a private folder in the cache. The caller removes it.
sy_status sy_model_scratch(sy_path *folder, sy_error *error);

// Runs Verilator alone, and gives its Vmodel.h, which declares the top's ports.
sy_status sy_model_header(const sy_model_spec *spec, sy_text *header, sy_error *error);

#endif
