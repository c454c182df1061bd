// The report's charts. Each function fills an empty chart, or leaves it so if it has nothing to
// show. `runs` is an array of summaries that did not fail, and is not empty.
#ifndef SY_HARNESS_REPORT_PAGE_FIGURES_H
#define SY_HARNESS_REPORT_PAGE_FIGURES_H

#include "golden/isa/table.h"
#include "harness/report/page/chart.h"
#include "harness/report/page/history.h"

// bars.c

// One for each state, and a last one for the cycles that others' figures do not assign.
void sy_state_parts(sy_part parts[SY_STATE_COUNT + 1]);

void sy_chart_ops(const json_t *summary, sy_chart *chart);
// `beside` is NULL, or an array of objects with `name` and `cycles_by_state`.
void sy_chart_states(const json_t *runs, const json_t *beside, sy_chart *chart);
void sy_chart_traffic(const json_t *runs, sy_chart *chart);
void sy_chart_energy(const json_t *runs, sy_chart *chart);

// scaling.c, roofline.c and area.c

void sy_chart_scaling(const json_t *runs, sy_chart *chart);
// Of several runs, or of the ops of one.
void sy_chart_roofline(const json_t *runs, const json_t *references, sy_chart *chart);
// `syntheses` is an array of what `make synth` wrote.
void sy_chart_area(const json_t *runs, const json_t *syntheses, sy_chart *chart);

// over_time.c

void sy_chart_time(const json_t *summary, const sy_history *history, sy_chart *chart);
void sy_chart_banks(const sy_history *history, sy_chart *chart);

#endif
