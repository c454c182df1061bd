// What limits a run, judged from its counters.
#ifndef SY_HARNESS_REPORT_LIMIT_H
#define SY_HARNESS_REPORT_LIMIT_H

#include <stdint.h>

#include "base/text.h"
#include "golden/isa/table.h"
#include "harness/machine/machine.h"

// The bus is a limit that has no state of its own. Its name follows those of the states.
#define SY_LIMIT_BUS SY_STATE_COUNT
extern const char *const sy_state_names[SY_LIMIT_BUS + 1];

// The state with the most cycles. Ties go to the earlier state.
sy_state sy_commonest_state(const uint64_t cycles_by_state[SY_STATE_COUNT]);

// Shares from 0 to 1, which are 0 when there were no cycles.
double sy_utilization(const sy_machine *machine, uint64_t macs, uint64_t cycles);
double sy_dram_utilization(const sy_machine *machine, const uint64_t *counters);

// Returns the state that stands for the limit, or SY_LIMIT_BUS, and appends one sentence on it.
// docs/outputs.md gives the rule.
sy_state sy_explain_limit(const sy_machine *machine, const uint64_t *counters, sy_text *sentence);

#endif
