// Systole's own files that a model is built from, read once. The key is made from these bytes and
// the build gets these bytes, so an edit in mid-build cannot end up under the wrong key.
#ifndef SY_CSIM_VERILATOR_SNAPSHOT_H
#define SY_CSIM_VERILATOR_SNAPSHOT_H

#include "csim/verilator/model.h"

#define SY_MODEL_MAKEFILE "csim/verilator/model.mk"
#define SY_BENCH_FOLDER "csim/verilator/bench"

typedef struct {
  const char *name;  // from the data folder
  const unsigned char *text;
} sy_header_text;

// The headers that this program shares with its models, as they were when it was compiled. The last
// has no name. make/interface.mk writes the definition.
extern const sy_header_text sy_interface_headers[];

typedef struct {
  sy_strings names, texts;  // in parallel; a name is the path in the data folder and in staging
  sy_digest hash;
} sy_snapshot;

// Free the snapshot also after a failure.
sy_status sy_snapshot_take(const sy_model_spec *spec, sy_snapshot *snapshot, sy_error *error);
void sy_snapshot_free(sy_snapshot *snapshot);

// Empty if there is no such file.
const char *sy_snapshot_text(const sy_snapshot *snapshot, const char *name);

sy_status sy_snapshot_write(const sy_snapshot *snapshot, const char *folder, sy_error *error);

#endif
