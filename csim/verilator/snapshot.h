// Every file that a model is built from, read once. The key is made from these bytes and the build
// gets these bytes, so an edit in mid-build cannot end up under the wrong key.
#ifndef SY_CSIM_VERILATOR_SNAPSHOT_H
#define SY_CSIM_VERILATOR_SNAPSHOT_H

#include "base/array.h"
#include "csim/verilator/digest.h"
#include "csim/verilator/model.h"

typedef struct {
  // The three lists run in parallel.
  sy_strings names;    // in the staging folder: relative, and without spaces
  sy_strings origins;  // resolved paths; empty for a generated file
  SY_ARRAY(sy_text) texts;

  sy_strings verilog;           // the names that Verilator is given, in order
  sy_strings bench;             // the names that the compiler is given
  sy_digest source_hash, hash;  // of the recipe's sources with their includes, and of everything
} sy_snapshot;

// Free the snapshot also after a failure.
sy_status sy_snapshot_take(const sy_recipe *recipe, sy_snapshot *snapshot, sy_error *error);
void sy_snapshot_free(sy_snapshot *snapshot);

// Empty if there is no such file.
const char *sy_snapshot_text(const sy_snapshot *snapshot, const char *name);

sy_status sy_snapshot_write(const sy_snapshot *snapshot, const char *folder, sy_error *error);

// Appends a line of a tool's output, with the user's paths in place of staged names.
void sy_snapshot_translate(const sy_snapshot *snapshot, const char *line, size_t length,
                           sy_text *text);

#endif
