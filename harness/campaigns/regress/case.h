// One case of the regression: a program or a workload, on one machine, under some stress.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_CASE_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_CASE_H

#include "base/text.h"
#include "harness/campaigns/regress/assembler.h"
#include "harness/machine/machine.h"

#define SY_CASE_SIZES 3
#define SY_CASE_MODELS 3  // a small one of each family of transformer

// A property of a workload's speed or traffic, besides its results.
typedef enum {
  SY_PROPERTY_NONE,
  SY_PROPERTY_BANDWIDTH,   // it is not notably faster with half the DRAM bandwidth
  SY_PROPERTY_SRAM,        // nor when it is compiled for half the SRAM
  SY_PROPERTY_MOVES_ONCE,  // each byte of its tensors crosses the bus once
} sy_property;

// Every kind of stress, as X(member of sy_stress, a format for it as uint64_t). Shrinking drops
// them in this order.
#define SY_STRESSES(X)                                             \
  X(stall_percent, "stalls up to %" PRIu64 "%%")                   \
  X(extra_latency, "latency up to +%" PRIu64)                      \
  X(reorder, "reordered reads")                                    \
  X(wait_for_both, "a memory that waits for AWVALID and WVALID")   \
  X(wait_for_valid, "a memory whose READYs wait for their VALIDs") \
  X(one_at_a_time, "a memory that serves one burst at a time")     \
  X(early_ready, "a register master whose READYs do not wait")     \
  X(flip_inputs, "inputs that change between clock edges")         \
  X(failing_read, "an error on read %" PRIu64)                     \
  X(failing_write, "an error on write %" PRIu64)                   \
  X(reset_cycle, "a reset in cycle %" PRIu64)                      \
  X(rerun, "run twice with no reset between")                      \
  X(test_registers, "a test of the registers")                     \
  X(dram_base, "the DRAM at 0x%" PRIx64)

typedef struct {
  const char *name;  // of an option; NULL when unused
  int64_t value;     // from 1
} sy_case_size;

typedef struct {
  sy_machine machine;
  uint64_t seed;  // of the data
  sy_stress stress;
  uint64_t state_seed;
  bool predicted;  // its figures are also compared with the predictor's

  const char *workload;               // NULL for a program
  sy_case_size sizes[SY_CASE_SIZES];  // the options that shrinking may lower
  char options[128];                  // the others, as typed
  sy_property property;
  bool stimulus_only;  // `systole run` would refuse it

  sy_words program;  // owned
} sy_case;

void sy_case_free(sy_case *test);

// Both make the case a workload.
void sy_case_gemm(sy_case *test, int64_t m, int64_t n, int64_t k, const char *options);
void sy_case_layer(sy_case *test, int64_t model, bool decode, int64_t seq, int64_t batch);

// Appends the workload's name and options, as `systole run` takes them.
void sy_case_command(const sy_case *test, sy_text *text);

// Appends one line, without a newline, that says what runs and under which stress.
void sy_case_describe(const sy_case *test, sy_text *text);

bool sy_case_is_stressed(const sy_case *test);

#endif
