// Cuts a graph into the runs of operators that each ring of a system gets, and its rows into
// microbatches.
#ifndef SY_HARNESS_COMPILER_SHARD_SEGMENTS_H
#define SY_HARNESS_COMPILER_SHARD_SEGMENTS_H

#include "harness/graph/operators.h"
#include "harness/machine/system.h"

// It reads at most one result of earlier segments, which is the last of the one before it.
typedef struct {
  sy_value first, last;
  sy_model_part model_part;  // of the first
  int64_t stage;
  bool of_ffn;
  bool is_last;
  int64_t microbatches;
} sy_segment;

// Starts from a zeroed segment, and returns false after the last.
bool sy_next_segment(const sy_operator_graph *g, const sy_system *system, sy_segment *segment);

// Whole sequences, or some tokens of the only one. An expert has those of them that chose it, which
// may be none.
typedef struct {
  sy_pass pass;
  int64_t first_sequence, first_row;
} sy_microbatch;

sy_microbatch sy_microbatch_of(const sy_operator_graph *g, const sy_segment *segment,
                               int64_t index);

// The rows of an operator's result that belong to it.
void sy_microbatch_rows(const sy_operator_graph *g, const sy_microbatch *part,
                        const sy_operator *op, int64_t *first, int64_t *count);

#endif
