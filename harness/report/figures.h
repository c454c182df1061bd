// What follows from a summary's counters and does not change a run: the estimate of its energy, and
// the extrapolation to the real chip of which the machine is a part.
#ifndef SY_HARNESS_REPORT_FIGURES_H
#define SY_HARNESS_REPORT_FIGURES_H

#include <jansson.h>

#include "harness/machine/machine.h"

#define SY_REAL_CHIP_ASSUMPTION \
  "the work divides evenly over such machines, each with its own bandwidth, at no cost"

#define SY_HOPS_ASSUMPTION ", and that each hop between chips keeps its time"

// The objects of a summary that have a time and a rate of their own.
enum { SY_PHASES = 2 };
extern const char *const sy_phases[SY_PHASES];

// Sets the costs under `machine`, the fields of energy and `real_chip`, in place of earlier ones.
void sy_figures_put(json_t *summary, const sy_machine *machine);

// Gives them to each summary that an earlier release stored, at the default costs.
void sy_figures_fill_in(const json_t *summaries, const char *data_dir);

// Whether the summary's energy is at the machine's costs.
bool sy_figures_are_current(const json_t *summary, const sy_machine *machine);

#endif
