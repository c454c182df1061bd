// What limits one chip, judged from its counters.
#ifndef SY_HARNESS_REPORT_LIMIT_LIMIT_H
#define SY_HARNESS_REPORT_LIMIT_LIMIT_H

#include <stdint.h>

#include "base/text.h"
#include "harness/machine/machine.h"
#include "harness/run/result.h"

// How the sentences of an explanation start. The page tells them apart by these, also in the
// summaries of earlier releases, so they may not change.
#define SY_SAYS_LIMIT "Limited by "
#define SY_SAYS_FLOOR "It takes "
#define SY_SAYS_REMEDY "It would help"
#define SY_SAYS_NO_REMEDY "No one setting"
#define SY_SAYS_NO_LINK_REMEDY "So it waits"
#define SY_SAYS_WHICH_CHIP "All this"
#define SY_SAYS_TURNS "Such a ring"

// What limits some of a run's cycles, which are all of them or an op's: a state, "bus", or NULL if
// there are none. docs/outputs.md gives the rule.
const char *sy_limit_name(const sy_machine *machine, const sy_run_result *result,
                          const uint64_t cycles_by_state[SY_STATE_COUNT]);

// Appends what limits the run, how far it is from its floor and why, and which settings would help.
void sy_explain_limit(const sy_machine *machine, const sy_run_result *result, sy_text *text);

#endif
