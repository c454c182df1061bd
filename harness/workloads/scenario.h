// What the workloads on a seeded transformer share: their first options, and their figures.
#ifndef SY_HARNESS_WORKLOADS_SCENARIO_H
#define SY_HARNESS_WORKLOADS_SCENARIO_H

#include <stdbool.h>

#include "harness/models/transformer/stages.h"
#include "harness/models/transformer/transformer.h"
#include "harness/workloads/workload.h"

// Of seeded data, whose values differ in sign, so that P * V stays far inside int32.
#define SY_MAX_CONTEXT 262144

#define SY_SEEDED_ROUTING \
  "A prediction has no values, so its routing is a uniform draw from --seed."

// The first rows of a workload's table, in the order of the enumeration below.
// clang-format off
#define SY_SCENARIO_OPTIONS                                                                       \
  {.name = "model", .kind = SY_OPTION_PATH, .form = "NAME|config.json", .fallback = "tiny",       \
   .help = "A config.json, or tiny, tiny-bert, tiny-llama, tiny-mixtral, bert-base, gpt2, "       \
           "smollm2-135m, llama2-7b, llama2-70b, llama3-8b or mixtral-8x7b"},                     \
  {.name = "phase", .kind = SY_OPTION_CHOICE, .form = "prefill|decode", .fallback = "prefill",    \
   .help = "Read a whole prompt, or add one token to each sequence"},                             \
  {.name = "seq", .kind = SY_OPTION_INTEGER, .form = "S", .fallback = "128",                      \
   .help = "Tokens in each prompt, or in decode the tokens already in each KV cache",             \
   .low = 1, .high = SY_MAX_CONTEXT - 1},                                                         \
  {.name = "batch", .kind = SY_OPTION_INTEGER, .form = "B", .fallback = "1",                      \
   .help = "Sequences", .low = 1, .high = 65536}

// Its number is 1 for 16 bits.
#define SY_PROBABILITY_BITS_OPTION(default_bits)                                                  \
  {.name = "probability-bits", .kind = SY_OPTION_CHOICE, .form = "8|16", .fallback = default_bits,\
   .help = "Width of softmax's weights. With 16, P*V takes two passes through the array"}

#define SY_SOURCE_OPTION                                                                          \
  {.name = "source", .kind = SY_OPTION_INTEGER, .form = "N", .low = 1, .high = SY_MAX_SUM_LENGTH, \
   .help = "Tokens of each sequence that a model's encoder reads; by default as many as --seq"}
// clang-format on

enum {
  SY_SCENARIO_MODEL,
  SY_SCENARIO_PHASE,
  SY_SCENARIO_SEQ,
  SY_SCENARIO_BATCH,
  SY_SCENARIO_OPTION_COUNT
};

typedef struct {
  sy_transformer model;
  sy_pass pass;
  bool decode;
  int64_t source_tokens;  // 0 without an encoder
} sy_scenario;

sy_status sy_scenario_read(const sy_request *request, sy_scenario *scenario, sy_error *error);

sy_status sy_scenario_read_source(const sy_option_value *source, sy_scenario *scenario,
                                  sy_error *error);

// Refuses a system that `layers` of the model cannot be split over, with the count that would do.
sy_status sy_check_split(const sy_system *system, const sy_transformer *model, int64_t layers,
                         sy_error *error);

// The multiply-accumulates that the model needs, whatever the array did besides.
int64_t sy_model_macs(const sy_kernel_graph *graph);

// Adds model_macs and model_utilization to the summary, and a line if the array did more.
void sy_report_model_macs(const sy_request *request, int64_t model_macs, const uint64_t *counters,
                          sy_findings *findings);

// Adds latency_seconds and tokens_per_second, and a line that begins with `subject`.
void sy_report_rate(const char *subject, double seconds, int64_t tokens, sy_findings *findings);

// For a graph that is one layer: adds the same, its latency, and its tokens per second.
void sy_report_layer(const sy_request *request, const sy_graph_result *result, int64_t tokens,
                     sy_findings *findings);

// Warns if the head that ran is not that of the model's "architectures".
void sy_report_head(const sy_transformer *model, sy_findings *findings);

void sy_report_noise(double decibels, sy_findings *findings);

#endif
