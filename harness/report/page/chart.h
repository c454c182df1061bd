// The report's charts. A chart is a JSON object with a `title`, the name of the `script` in
// templates/ that draws it, and what that script and its caption in figure.html read.
#ifndef SY_HARNESS_REPORT_PAGE_CHART_H
#define SY_HARNESS_REPORT_PAGE_CHART_H

#include <jansson.h>

#include "base/error.h"
#include "golden/isa/table.h"

// Has gnuplot write chart.svg and chart.png in a folder that holds nothing else of value. The
// chart gains the SVG element as `drawing`.
sy_status sy_chart_draw(json_t *chart, const char *data_dir, const char *folder, sy_error *error);

// A machine's peak MACs and DRAM bytes in a cycle, neither of them 0.
typedef struct {
  double peak, bandwidth;
} sy_roof;
sy_roof sy_roof_of(const json_t *summary);  // of its first chip

// A new array with the `name` and the `color` of each state.
json_t *sy_state_parts(void);

// Each gives a new chart, or NULL if it has nothing to show. `runs` is an array of summaries that
// did not fail, and is not empty.

json_t *sy_chart_ops(const json_t *summary);
json_t *sy_chart_chips(const json_t *summary);
// `beside` is NULL, or an array of objects with `name` and `cycles_by_state`.
json_t *sy_chart_states(const json_t *runs, const json_t *beside);
json_t *sy_chart_traffic(const json_t *runs);
json_t *sy_chart_energy(const json_t *runs);

json_t *sy_chart_scaling(const json_t *runs);
json_t *sy_chart_throughput(const json_t *runs);
// `syntheses` is an array of what `make synth` wrote.
json_t *sy_chart_area(const json_t *runs, const json_t *syntheses);
// Of several runs, or of the ops of one.
json_t *sy_chart_roofline(const json_t *runs, json_t *references);

// cycles.csv, of any length, summed into a few hundred spans of time.
#define SY_MAX_SPANS 240
#define SY_MAX_BANKS 64

typedef struct {
  double cycles, macs, dram_bytes;
  double states[SY_STATE_COUNT];  // cycles in each
  double banks[SY_MAX_BANKS];     // cycles of each at work
} sy_span;

typedef struct {
  int64_t span_cycles;  // the last span may have fewer
  size_t count, banks;
  sy_span spans[SY_MAX_SPANS];
} sy_history;

// `cycles` is the run's length. The history must start as {0}.
sy_status sy_history_read(const char *path, int64_t cycles, sy_history *history, sy_error *error);

json_t *sy_chart_time(const json_t *summary, const sy_history *history);
json_t *sy_chart_banks(const sy_history *history);

#endif
