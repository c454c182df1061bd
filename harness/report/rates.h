// What machines can do in a cycle, and how much of that a run used.
#ifndef SY_HARNESS_REPORT_RATES_H
#define SY_HARNESS_REPORT_RATES_H

#include "harness/run/spec.h"

// Shares from 0 to 1, which are 0 when there were no cycles.
double sy_utilization(const sy_machine *machine, uint64_t macs, uint64_t cycles);
double sy_dram_utilization(const sy_machine *machine, const uint64_t *counters);

// In bytes for each cycle of the first machine: all chips' DRAM, and one way of a chip's link.
double sy_dram_bandwidth(const sy_run_spec *spec);
double sy_link_bandwidth(const sy_run_spec *spec, bool of_ffn, sy_link_port port);

// A chip's own cycles, as the first machine's.
double sy_first_cycles(const sy_run_spec *spec, bool of_ffn, uint64_t cycles);

#endif
