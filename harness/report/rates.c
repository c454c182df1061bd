#include "harness/report/rates.h"

#include <math.h>

double sy_utilization(const sy_machine *machine, uint64_t macs, uint64_t cycles) {
  const int64_t pes = machine->geometry.rows * machine->geometry.cols;
  return sy_ratio((double)macs, (double)cycles * (double)pes);
}

double sy_dram_utilization(const sy_machine *machine, const uint64_t *counters) {
  const uint64_t bytes =
      counters[SY_COUNTER_DRAM_READ_BYTES] + counters[SY_COUNTER_DRAM_WRITE_BYTES];
  return sy_ratio((double)bytes * (double)machine->dram.cycles,
                  (double)counters[SY_COUNTER_CYCLES] * (double)machine->dram.bytes);
}

// A chip's own cycles in one of the first machine.
static double clock_ratio(const sy_run_spec *spec, bool of_ffn) {
  return sy_ring_machine(&spec->machine, &spec->system, of_ffn)->clock_mhz /
         spec->machine.clock_mhz;
}

double sy_first_cycles(const sy_run_spec *spec, bool of_ffn, uint64_t cycles) {
  return (double)cycles / clock_ratio(spec, of_ffn);
}

double sy_dram_bandwidth(const sy_run_spec *spec) {
  double sum = 0;
  for (int of_ffn = 0; of_ffn <= (spec->system.ffn_chips > 0); of_ffn++) {
    const sy_dram_timing *dram = &sy_ring_machine(&spec->machine, &spec->system, of_ffn)->dram;
    sum += (double)sy_ring_size(&spec->system, of_ffn) * clock_ratio(spec, of_ffn) *
           sy_ratio((double)dram->bytes, (double)dram->cycles);
  }
  return sum * (double)sy_stage_count(&spec->system);
}

static double own_link_bandwidth(const sy_run_spec *spec, bool of_ffn) {
  const sy_link_timing *link = &sy_ring_machine(&spec->machine, &spec->system, of_ffn)->link;
  return clock_ratio(spec, of_ffn) * sy_ratio((double)link->bytes, (double)link->cycles);
}

double sy_link_bandwidth(const sy_run_spec *spec, bool of_ffn, sy_link_port port) {
  const bool joins_kinds = port >= SY_PORT_PREVIOUS && spec->system.ffn_chips > 0;
  return fmin(own_link_bandwidth(spec, of_ffn), own_link_bandwidth(spec, of_ffn != joins_kinds));
}
