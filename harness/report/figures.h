// What follows from a summary's counters and does not change a run: the estimate of its energy, and
// the extrapolation to the real chip of which the machine is a part.
#ifndef SY_HARNESS_REPORT_FIGURES_H
#define SY_HARNESS_REPORT_FIGURES_H

#include <jansson.h>

#include "base/table.h"
#include "base/text.h"
#include "harness/machine/machine.h"

#define SY_REAL_CHIP_ASSUMPTION \
  "the work divides evenly over such machines, each with its own bandwidth, at no cost"

#define SY_HOPS_ASSUMPTION ", and that each hop between chips keeps its time"

// Sets the costs under `machine`, the fields of energy and `real_chip`, in place of earlier ones.
void sy_figures_put(json_t *summary, const sy_machine *machine);

// Gives them to each summary that an earlier release stored, at the default costs.
void sy_figures_fill_in(const json_t *summaries, const char *data_dir);

// Whether the summary's energy is at the machine's costs.
bool sy_figures_are_current(const json_t *summary, const sy_machine *machine);

// Each appends lines to an array of strings, or none if the summary lacks the figures.
void sy_describe_real_chip(const json_t *summary, json_t *lines);
void sy_describe_energy(const json_t *summary, json_t *lines);

// Appends a sentence that names the real chips of these summaries, if there are any.
void sy_describe_scales(const json_t *summaries, sy_text *text);

sy_cell sy_quantity(double number, const char *unit);  // 4.02 ms, 310 uJ
sy_cell sy_rate(double number);                        // 2.35, 12,345

#endif
