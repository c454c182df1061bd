// The charts that follow a run through time.
#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "harness/report/page/figures.h"

static double percent(double part, const sy_span *span) {
  return 100 * part / fmax(1, span->cycles);
}

static double length_of(const sy_history *history) {
  return (double)(history->count - 1) * (double)history->span_cycles +
         fmax(1, history->spans[history->count - 1].cycles);
}

static void set_time_axis(const sy_history *history, sy_chart *chart) {
  sy_chart_command(chart, "set xrange [0:%.12g]\nset format x '%s'\n", length_of(history),
                   length_of(history) >= 1e4 ? "%.1s%c" : "%g");
  sy_chart_command(chart, "set lmargin at screen 0.075\nset rmargin at screen 0.87\n");
}

// Two lines for each span, at its ends: the time, the utilizations, and the states' running sums.
static int write_spans(const json_t *machine, const sy_history *history, sy_chart *chart) {
  const double pes =
      fmax(1, sy_json_number_at(machine, "rows") * sy_json_number_at(machine, "cols"));
  const double bandwidth = fmax(0.01, sy_json_number_at(machine, "dram_bytes_per_cycle"));
  for (size_t line = 0; line < 2 * history->count; line++) {
    const size_t index = line / 2, edge = index + line % 2;
    const sy_span *span = &history->spans[index];
    sy_text_printf(&chart->data, "%.12g\t%.2f\t%.2f",
                   fmin((double)edge * (double)history->span_cycles, length_of(history)),
                   percent(span->macs / pes, span), percent(span->dram_bytes / bandwidth, span));
    double sum = 0;
    for (int state = 0; state < SY_STATE_COUNT; state++) {
      sum += span->states[state];
      sy_text_printf(&chart->data, "\t%.2f", percent(sum, span));
    }
    sy_text_printf(&chart->data, "\n");
  }
  return sy_chart_end_block(chart);
}

static void plot_states(const sy_history *history, int block, sy_chart *chart) {
  sy_part parts[SY_STATE_COUNT + 1];
  sy_state_parts(parts);
  bool used[SY_STATE_COUNT] = {0};
  for (size_t i = 0; i < history->count; i++) {
    for (int state = 0; state < SY_STATE_COUNT; state++)
      used[state] |= history->spans[i].states[state] > 0;
  }
  sy_chart_legend(chart, parts, used, SY_STATE_COUNT);
  sy_chart_command(
      chart,
      "set tmargin at screen 0.84\nset bmargin at screen 0.54\nset yrange [0:100]\nset ytics 50\n"
      "set ylabel '%% of the cycles'\nset style fill solid noborder\n");
  // Each state covers the lower part of the one before it.
  for (int state = SY_STATE_COUNT - 1; state >= 0; state--) {
    sy_chart_clause(chart, block);
    sy_chart_command(chart, "using 1:%d with filledcurves y1=0 fc rgb '%s' notitle", 4 + state,
                     parts[state].color);
  }
  sy_chart_end_plot(chart);
}

static void plot_shares(int block, sy_chart *chart) {
  sy_chart_command(
      chart,
      "unset label\nunset object\nset tmargin at screen 0.44\nset bmargin at screen 0.12\n"
      "set yrange [0:130]\nset ylabel '%% of peak'\nset xlabel 'cycle'\nset key at screen 0.88, "
      "screen 0.44 left top\n");
  sy_chart_clause(chart, block);
  sy_chart_command(chart, "using 1:3 with lines lw 1.5 lc rgb '#e4572e' title 'DRAM'");
  sy_chart_clause(chart, block);
  sy_chart_command(chart, "using 1:2 with lines lw 2 lc rgb '#2a9d6f' title 'array'");
  sy_chart_end_plot(chart);
}

void sy_chart_time(const json_t *summary, const sy_history *history, sy_chart *chart) {
  if (history->count == 0) return;
  chart->title = "Utilization and bandwidth over time";
  chart->height = 480;
  sy_text_printf(&chart->caption,
                 "Above: the cycles' states. Below: the share of the PEs at work, and of the "
                 "DRAM's bandwidth in use, "
                 "which the bus can exceed for a moment. A step is the mean of %" PRId64 " cycles.",
                 history->span_cycles);
  const int block = write_spans(json_object_get(summary, "machine"), history, chart);
  set_time_axis(history, chart);
  sy_chart_command(chart, "set multiplot\n");
  plot_states(history, block, chart);
  plot_shares(block, chart);
  sy_chart_command(chart, "unset multiplot\n");
}

void sy_chart_banks(const sy_history *history, sy_chart *chart) {
  if (history->count == 0 || history->banks == 0) return;
  chart->title = "SRAM bank activity";
  chart->height = 320;
  sy_text_printf(&chart->caption,
                 "The share of the cycles in which each bank is read or written. A bank serves one "
                 "port at a time, so dark spots are where ports collide.");
  // An image needs two pixels each way; the extra ones lie outside the ranges.
  for (size_t bank = 0; bank <= history->banks; bank++) {
    for (size_t i = 0; i <= history->count; i++) {
      const bool inside = bank < history->banks && i < history->count;
      sy_text_printf(&chart->data, "%.12g\t%zu\t%.1f\n",
                     ((double)i + 0.5) * (double)history->span_cycles, bank,
                     inside ? percent(history->spans[i].banks[bank], &history->spans[i]) : 0);
    }
    sy_text_printf(&chart->data, "\n");
  }
  set_time_axis(history, chart);
  sy_chart_command(chart,
                   "set tmargin at screen 0.85\nset bmargin at screen 0.19\nunset grid\n"
                   "set yrange [%g:-0.5]\nset ytics %zu\nset xlabel 'cycle'\nset ylabel "
                   "'bank'\nset cblabel '%% busy'\nset cbrange [0:1<*]\n"
                   "set palette defined (0 '#f6f8fb', 1 '#9cc7e8', 2 '#1f6fb2', 3 '#10254a')\n",
                   (double)history->banks - 0.5, (history->banks + 7) / 8);
  sy_chart_clause(chart, sy_chart_end_block(chart));
  sy_chart_command(chart, "using 1:2:3 with image notitle");
  sy_chart_end_plot(chart);
}
