// What limits a run, judged from its counters.
#ifndef SY_HARNESS_REPORT_LIMIT_H
#define SY_HARNESS_REPORT_LIMIT_H

#include <stdint.h>

#include "base/text.h"
#include "golden/isa/table.h"
#include "harness/machine/machine.h"
#include "harness/run/result.h"

extern const char *const sy_state_names[SY_STATE_COUNT];

// The state with the most cycles. Ties go to the earlier state.
sy_state sy_commonest_state(const uint64_t cycles_by_state[SY_STATE_COUNT]);

// Shares from 0 to 1, which are 0 when there were no cycles.
double sy_utilization(const sy_machine *machine, uint64_t macs, uint64_t cycles);
double sy_dram_utilization(const sy_machine *machine, const uint64_t *counters);

// What limits some of a run's cycles, which are all of them or an op's: a state, "bus", or NULL if
// there are none. docs/outputs.md gives the rule.
const char *sy_limit_name(const sy_machine *machine, const sy_run_result *result,
                          const uint64_t cycles_by_state[SY_STATE_COUNT]);

// Appends what limits the run, how far it is from its floor and why, and which settings would help.
void sy_explain_limit(const sy_machine *machine, const sy_run_result *result, sy_text *text);

#endif
