// The baseline: each case's cycles and two hashes, in a text file that is kept with the RTL. One
// hash is of its outputs, and the other of its activity: the counters and the per-cycle probe.
//
//   systole-baseline 1
//   # case            cycles  outputs           activity
//   3x5/ragged/17        412  9c0d5e6f8a7b1234  51f20b7c44d9e6a0
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_BASELINE_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_BASELINE_H

#include <jansson.h>

#include "base/error.h"

typedef enum { SY_CYCLES_EXACT, SY_CYCLES_NO_WORSE, SY_CYCLES_IGNORE } sy_cycles_rule;

// Gives an object with {cycles, hash, activity} under each case's name.
sy_status sy_baseline_read(const char *path, json_t **baseline, sy_error *error);

// `cases` is an array of objects with a name and those.
sy_status sy_baseline_write(const char *path, const json_t *cases, sy_error *error);

#endif
