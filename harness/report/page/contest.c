// Which of several runs wins. Runs that do the same work compete as machines. If there are none,
// batches of one machine compete, and failing that all runs, by how well they use their arrays.
#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/report/page/runs.h"
#include "harness/report/page/views.h"

#define AS_GOOD 1.05  // times the best, which a cheaper run may need and still win
#define TINY 1e-18    // stands for a divisor of 0
enum { MOST_CONTESTS = 32, MOST_OPEN = 4, MOST_ROWS = 8 };

typedef enum { MACHINES, BATCHES, WORK } contest_kind;

typedef struct {
  json_t *run;
  double score;  // the higher, the better
  double cost;
  size_t order;  // in the sweep
} entry;

static double scale_of(const json_t *summary) {
  return fmax(1, sy_json_number_at(summary, "real_chip.scale"));
}

static double area_of(const json_t *summary) {
  return sy_json_number_at(summary, "estimates.area_mm2");
}

typedef struct {
  contest_kind kind;
  bool whole;    // the machines are different parts of real chips, so whole chips are compared
  bool by_area;  // and not by the number of PEs, which is all that the first release stored
  json_t *same;  // the values of the axes that all its runs share
} rules;

static rules rules_for(contest_kind kind, const json_t *runs) {
  const json_t *first = json_array_get(runs, 0);
  rules found = {kind, false, true, json_copy(json_object_get(first, "point"))};
  bool all_scaled = true;
  SY_JSON_EACH(run, runs) {
    all_scaled &= scale_of(run) > 1;
    found.whole |= kind == MACHINES && scale_of(run) != scale_of(first);
    found.by_area &= area_of(run) > 0;
    const char *axis = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(run, "point"), axis, value) {
      if (!json_equal(value, json_object_get(found.same, axis))) json_object_del(found.same, axis);
    }
  }
  // A machine without a scale may be a changed preset, whose time is no whole chip's.
  found.whole &= all_scaled;
  found.by_area &= !found.whole;
  return found;
}

static double seconds_of(const rules *by, const json_t *run) {
  return sy_json_number_at(run, by->whole ? "real_chip.seconds" : "seconds");
}

static entry enter(const rules *by, json_t *run, size_t order) {
  if (by->kind == WORK) return (entry){run, sy_useful_utilization(run), 0, order};
  if (by->kind == BATCHES) {
    const double batch = sy_json_number_at(run, "workload.batch");
    return (entry){run, sy_throughput_of(run).rate, batch, order};
  }
  // The area of a real chip is not that of our cells, so those compete by speed alone.
  const double size = by->by_area ? area_of(run) : sy_roof_of_all_chips(run).peak;
  return (entry){run, 1 / fmax(TINY, seconds_of(by, run)), by->whole ? 0 : size, order};
}

static int by_score(const void *a, const void *b) {
  const entry *left = a, *right = b;
  if (left->score != right->score) return left->score < right->score ? 1 : -1;
  return left->order < right->order ? -1 : 1;
}

static int by_order(const void *a, const void *b) {
  return ((const entry *)a)->order < ((const entry *)b)->order ? -1 : 1;
}

// The label of these values of the axes.
static json_t *label_of(const json_t *run, json_t *point) {
  json_auto_t *part =
      json_pack("{sO?sO?}", "point", point, "real_chip", json_object_get(run, "real_chip"));
  return sy_view_label(part, NULL);
}

// The share of a run's cycles that goes to ops whose own limit is the array.
static double bound_by_array(const json_t *summary) {
  double cycles = 0;
  SY_JSON_EACH(op, json_object_get(summary, "ops")) {
    if (sy_member_is(op, "limited_by", "compute")) cycles += sy_json_number_at(op, "cycles");
  }
  return cycles / fmax(1, sy_json_number_at(summary, "cycles"));
}

// NULL for no entry.
static json_t *view_entry(const rules *by, const entry *one, const entry *winner, double best) {
  if (!one) return NULL;
  json_auto_t *own = json_copy(json_object_get(one->run, "point"));
  const char *axis = NULL;
  json_t *ignored = NULL;
  json_object_foreach(by->same, axis, ignored) json_object_del(own, axis);
  const sy_roof roof = sy_roof_of_all_chips(one->run);
  const sy_throughput throughput = sy_throughput_of(one->run);
  const double fed = roof.bandwidth * sy_json_number_at(one->run, "macs_per_dram_byte");
  const double steady =
      by->whole ? 0 : throughput.rate / fmax(TINY, sy_throughput_of(winner->run).rate);
  const double speedup =
      by->whole ? sy_json_number_at(one->run, "seconds") / fmax(TINY, seconds_of(by, one->run)) : 1;
  const double gain = one->score / fmax(TINY, winner->score);
  json_t *view = json_pack("{sOsososo}", "of", one->run, "label", label_of(one->run, own), "limit",
                           sy_view_limit(one->run), "answer", sy_view_answer(one->run, NULL));
  const struct {
    const char *name;
    double value;
  } figures[] = {
      {"wins", one->order == winner->order},
      {"winner", sy_json_number_at(winner->run, "number")},
      {"seconds", seconds_of(by, one->run)},
      {"rate", throughput.rate * speedup},
      {"area", by->by_area ? area_of(one->run) : 0},
      {"utilization", by->kind == WORK ? one->score : sy_json_number_at(one->run, "utilization")},
      {"bar", best > 0 ? one->score / best : 0},
      {"behind", one->score > 0 ? best / one->score - 1 : 0},
      // Against the winner
      {"gain", fmax(0, gain - 1)},
      {"loss", 1 / fmax(TINY, gain)},
      {"steadier", steady > AS_GOOD * gain ? steady : 0},
      {"cost", winner->cost > 0 ? one->cost / winner->cost : 1},
      // The roofline, in PEs
      {"pes", roof.peak},
      {"bandwidth", roof.bandwidth},
      {"fed", fed},
      {"starved", fed < roof.peak},
      {"by_array", bound_by_array(one->run)},
  };
  for (size_t i = 0; i < SY_LENGTH(figures); i++)
    json_object_set_new(view, figures[i].name, json_real(figures[i].value));
  json_object_set_new(view, "rate_of", json_string(throughput.of));
  return view;
}

// `entries` are sorted by score.
static json_t *judge(const rules *by, entry *entries, size_t count) {
  const entry *winner = entries, *cheaper = NULL, *dearer = NULL;
  for (const entry *one = entries; one < entries + count; one++) {
    if (one->score * AS_GOOD >= entries->score && one->cost < winner->cost) winner = one;
  }
  for (const entry *one = entries; one < entries + count; one++) {
    if (!cheaper && one->cost < winner->cost) cheaper = one;
    if (one->cost > (dearer ? dearer : winner)->cost) dearer = one;
  }
  const entry *last = &entries[count - 1];
  if (cheaper || dearer || last->score == winner->score) last = NULL;
  const double best = entries->score;
  json_t *rows = json_array();
  json_t *view = json_pack(
      "{so sbsbsb sbsb so so?so?so? so si}", "label", label_of(entries->run, by->same), "machines",
      by->kind == MACHINES, "batches", by->kind == BATCHES, "work", by->kind == WORK, "whole",
      by->whole, "by_area", by->by_area, "winner", view_entry(by, winner, winner, best), "cheaper",
      view_entry(by, cheaper, winner, best), "dearer", view_entry(by, dearer, winner, best), "last",
      view_entry(by, last, winner, best), "rows", rows, "cut_from",
      count > MOST_ROWS ? (int)count : 0);
  const entry won = *winner;
  if (winner - entries >= MOST_ROWS) entries[MOST_ROWS - 1] = won;
  const size_t shown = count < MOST_ROWS ? count : MOST_ROWS;
  qsort(entries, shown, sizeof *entries, by_order);
  for (size_t i = 0; view && i < shown; i++)
    json_array_append_new(rows, view_entry(by, &entries[i], &won, best));
  return view;
}

static json_t *hold_contest(contest_kind kind, const json_t *runs) {
  entry *entries = calloc(json_array_size(runs), sizeof *entries);
  if (!entries) return NULL;
  const rules by = rules_for(kind, runs);
  SY_JSON_EACH(run, runs) entries[run_index] = enter(&by, run, run_index);
  qsort(entries, json_array_size(runs), sizeof *entries, by_score);
  json_t *view = judge(&by, entries, json_array_size(runs));
  json_decref(by.same);
  free(entries);
  return view;
}

static json_t *group_by_work(const json_t *runs) {
  json_t *groups = json_object();
  SY_JSON_EACH(run, runs) {
    char *work = json_dumps(json_object_get(run, "workload"), JSON_COMPACT | JSON_SORT_KEYS);
    json_array_append(sy_json_array_for(groups, work ? work : ""), run);
    free(work);
  }
  return groups;
}

json_t *sy_view_contests(const json_t *passed) {
  json_t *contests = json_array(), *runs = NULL;
  int all = 0;
  for (int kind = MACHINES; kind <= WORK && all == 0; kind++) {
    json_auto_t *groups = kind == MACHINES  ? group_by_work(passed)
                          : kind == BATCHES ? sy_group_runs(passed, "batch")
                                            : json_pack("{sO}", "", passed);
    const char *key = NULL;
    json_object_foreach(groups, key, runs) {
      if (json_array_size(runs) > 1 && all++ < MOST_CONTESTS)
        json_array_append_new(contests, hold_contest((contest_kind)kind, runs));
    }
  }
  SY_JSON_EACH(contest, contests) {
    json_object_set_new(contest, "open", json_boolean(all <= MOST_OPEN));
  }
  return json_pack("{sosbsbsO?si}", "all", contests, "several", all > 1, "by_batch",
                   sy_json_at(json_array_get(passed, 0), "point.batch") != NULL, "first",
                   json_array_get(contests, 0), "cut_from", all > MOST_CONTESTS ? all : 0);
}
