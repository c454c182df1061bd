// Which op a program's DRAM bytes are for. The bus cannot tell, since it carries one op's
// prefetches while another runs, but each instruction's header does.
#ifndef SY_HARNESS_RUN_TRAFFIC_H
#define SY_HARNESS_RUN_TRAFFIC_H

#include "harness/run/simulation.h"

// Starts as zeros after `counting`.
typedef struct {
  const sy_machine *machine;
  const sy_layout *layout;
  const sy_kernel_graph *graph;
  bool counting;  // the chip's counters run
  // By op, and last for the ops that a user's program names and the graph lacks.
  struct sy_op_traffic {
    double transferred, words;
  } * ops;
  int64_t spilled_bytes, loaded_bytes;
  uint64_t link_bytes[2][SY_TRAFFIC_COUNT];  // loaded and stored
} sy_traffic_sums;

// Adds an instruction that stands for `times`. The caller frees sums->ops.
sy_status sy_traffic_add(sy_traffic_sums *sums, const sy_instruction *instruction, int64_t times,
                         sy_error *error);

// Takes the links' bytes out of the result's counters, and divides the rest among its ops.
void sy_traffic_report(const sy_traffic_sums *sums, sy_simulation_result *result);

#endif
