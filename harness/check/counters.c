#include "harness/check/counters.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/integers.h"
#include "golden/isa/format.h"

static sy_status agree(const char *name, uint64_t actual, const char *witness, uint64_t expected,
                       sy_failure *failure, sy_error *error) {
  if (actual == expected) return SY_OK;
  *failure = sy_wrong_value("counter", (int64_t)expected, (int64_t)actual);
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "wrong counter: %s is %" PRIu64 ", expected %" PRIu64 " from %s", name, actual,
                 expected, witness);
}

static uint64_t sum_of(const sy_operand_sums *sums, bool dram, bool write) {
  uint64_t bytes = 0;
  for (sy_purpose operand = SY_FOR_INPUTS; operand <= SY_FOR_OUTPUTS; operand++)
    bytes += sums->bytes[sy_sum_at(dram, operand, write)];
  return bytes;
}

// The counters of the classes include stores, so they only bound what was read of each operand.
static sy_status check_operands(const sy_outcome *outcome, sy_failure *failure, sy_error *error) {
  const uint64_t *counters = outcome->counters;
  const sy_operand_sums *sums = &outcome->operands;
  const uint64_t fetched = counters[SY_COUNTER_DRAM_INSTRUCTION_BYTES];
  const struct {
    sy_counter counter;
    uint64_t expected;
  } claims[] = {
      {SY_COUNTER_SRAM_READ_BYTES, sum_of(sums, false, false)},
      {SY_COUNTER_SRAM_WRITE_BYTES, sum_of(sums, false, true)},
      {SY_COUNTER_DRAM_READ_BYTES,
       sum_of(sums, true, false) + fetched + outcome->links.loaded_bytes},
      {SY_COUNTER_DRAM_WRITE_BYTES, sum_of(sums, true, true) + outcome->links.stored_bytes},
  };
  for (size_t i = 0; i < SY_LENGTH(claims); i++) {
    SY_TRY(agree(sy_counter_names[claims[i].counter], counters[claims[i].counter],
                 "the accesses by operand", claims[i].expected, failure, error));
  }
  uint64_t classes[SY_FOR_OUTPUTS] = {0};
  for (int traffic = 0; traffic < SY_TRAFFIC_COUNT; traffic++) {
    classes[sy_purpose_of_load((sy_traffic)traffic)] +=
        counters[SY_COUNTER_DRAM_WEIGHT_BYTES + traffic];
  }
  for (sy_purpose operand = SY_FOR_INPUTS; operand <= SY_FOR_WEIGHTS; operand++) {
    const uint64_t read = sums->bytes[sy_sum_at(true, operand, false)];
    char name[64];
    snprintf(name, sizeof name, "dram_bytes_by_class for the %s", sy_purpose_name(operand));
    if (classes[operand] < read)
      return agree(name, classes[operand], "their reads alone", read, failure, error);
  }
  return SY_OK;
}

sy_status sy_check_counters(const sy_outcome *outcome, const sy_probe_sums *sums,
                            sy_failure *failure, sy_error *error) {
  const uint64_t *counters = outcome->counters;
  // The chip cannot tell its links from the DRAM.
  const uint64_t read_bytes = outcome->bus_read_bytes + outcome->links.loaded_bytes;
  const uint64_t write_bytes = outcome->bus_write_bytes + outcome->links.stored_bytes;
  sy_op_figures probe = sums->others;
  for (size_t i = 0; i < sums->op_count; i++) sy_op_figures_add(&probe, &sums->ops[i]);

  const struct {
    sy_counter counter;
    uint64_t expected;
    const char *witness;
  } claims[] = {
      {SY_COUNTER_CYCLES, probe.cycles, "the probe"},
      {SY_COUNTER_MACS, sums->active_pes, "the probe's active_pes"},
      {SY_COUNTER_MACS, probe.macs, "the probe's row_macs"},
      {SY_COUNTER_DRAM_READ_BYTES, read_bytes, "the bus"},
      {SY_COUNTER_DRAM_WRITE_BYTES, write_bytes, "the bus"},
      {SY_COUNTER_DRAM_READ_BYTES, sums->dram_read_bytes, "the probe"},
      {SY_COUNTER_DRAM_WRITE_BYTES, sums->dram_write_bytes, "the probe"},
      {SY_COUNTER_SRAM_READ_BYTES, sums->sram_read_bytes, "the probe"},
      {SY_COUNTER_SRAM_WRITE_BYTES, sums->sram_write_bytes, "the probe"},
  };
  for (size_t i = 0; i < SY_LENGTH(claims); i++) {
    SY_TRY(agree(sy_counter_names[claims[i].counter], counters[claims[i].counter],
                 claims[i].witness, claims[i].expected, failure, error));
  }
  // Each sample has one state, so this also shows that the states sum to the cycles.
  for (int state = 0; state < SY_STATE_COUNT; state++) {
    const int counter = SY_COUNTER_STATE_COMPUTE + state;
    SY_TRY(agree(sy_counter_names[counter], counters[counter], "the probe",
                 probe.cycles_by_state[state], failure, error));
  }
  uint64_t classes = 0;
  for (int i = SY_COUNTER_DRAM_WEIGHT_BYTES; i <= SY_COUNTER_DRAM_INSTRUCTION_BYTES; i++) {
    classes += counters[i];
  }
  SY_TRY(agree("the sum of the DRAM bytes by class", classes, "the bus", read_bytes + write_bytes,
               failure, error));
  return outcome->operands.unknown ? SY_OK : check_operands(outcome, failure, error);
}

typedef struct {
  uint64_t fewest, most;
} mac_range;

static int64_t valid_length(const sy_mask *mask, int64_t row, int64_t length) {
  return mask->on ? sy_clamp(mask->length + row * mask->step, 0, length) : length;
}

// The compiler may skip what a mask removes, and must do all the rest exactly once.
static void add_macs(const sy_kernel *kernel, mac_range *range) {
  range->most += (uint64_t)(kernel->rows * sy_row_macs(kernel));
  range->fewest += (uint64_t)(kernel->rows * kernel->window_macs);
  if (kernel->k == 0) return;
  for (int64_t row = 0; row < kernel->rows; row++) {
    range->fewest += (uint64_t)(valid_length(&kernel->mask, row, kernel->cols) *
                                valid_length(&kernel->a_zeros, row, kernel->k));
  }
}

static sy_status check_op(const sy_op *op, mac_range range, uint64_t macs, sy_failure *failure,
                          sy_error *error) {
  const uint64_t nearest = macs < range.fewest ? range.fewest
                           : macs > range.most ? range.most
                                               : macs;
  if (agree("macs", macs, "the shapes of op", nearest, failure, error) == SY_OK) return SY_OK;
  snprintf(failure->op, sizeof failure->op, "%s", op->name);
  return sy_fail(error, SY_ERROR_HARDWARE, "%s %s", error->message, op->name);
}

sy_status sy_check_work(const sy_kernel_graph *graph, uint64_t saturations,
                        const sy_outcome *outcome, const sy_probe_sums *sums, sy_failure *failure,
                        sy_error *error) {
  SY_TRY(agree("the cycles of ops that do not exist", sums->others.cycles, "the graph", 0, failure,
               error));
  SY_TRY(agree("saturations", outcome->counters[SY_COUNTER_SATURATIONS], "golden", saturations,
               failure, error));
  mac_range *ranges = calloc(graph->op_count + 1, sizeof *ranges);
  if (!ranges) return sy_out_of_memory(error);
  for (size_t i = 0; i < graph->kernel_count; i++) {
    add_macs(&graph->kernels[i], &ranges[graph->kernels[i].op]);
  }
  sy_status status = SY_OK;
  for (size_t i = 0; i < graph->op_count && status == SY_OK; i++) {
    status = check_op(&graph->ops[i], ranges[i], sums->ops[i].macs, failure, error);
  }
  free(ranges);
  return status;
}
