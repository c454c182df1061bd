// The throughput of each kind of instruction, beside each set of others. The longer one is in use,
// the more samples it gets, each of the instructions that are running just then.
#ifndef SY_CSIM_PREDICT_FLOW_THROUGHPUT_H
#define SY_CSIM_PREDICT_FLOW_THROUGHPUT_H

#include "csim/predict/flow/sample.h"

#define SY_THROUGHPUT_SLOTS 32768

typedef struct {
  uint64_t key;  // 0 in a free slot
  sy_sample sample;
  double used_cycles;  // which its user adds to
} sy_throughput;

// Starts as zeros, with an open sampler. When it fills up it forgets everything.
typedef struct {
  sy_sampler sampler;
  size_t count;
  sy_throughput slots[SY_THROUGHPUT_SLOTS];
} sy_throughputs;

// Instructions of one kind differ little in the cycles that they take for their work.
uint64_t sy_kind_of(const sy_sizes *sizes, const sy_outline *outline, uint64_t work);

// The throughput of the last of `count` instructions, which are in the order of their units'
// priority. `work` is what it has left to do.
sy_throughput *sy_throughput_of(sy_throughputs *throughputs, const sy_outline *const *running,
                                const uint64_t *kinds, size_t count, double work);

#endif
