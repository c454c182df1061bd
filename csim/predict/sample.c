// A program is cut into intervals, each from one matmul to the next. Those of one op that look
// alike form a class, wherever they stand: in a loop, in a nest of loops, or in kernels of equal
// shape. Stretches are spread over the program until each class has its share of them, and the
// intervals that ran then count for their whole class.
#include "csim/predict/sample.h"

#include <math.h>
#include <stdlib.h>

#include "csim/predict/clocks.h"
#include "csim/predict/volume.h"

enum {
  VECTOR_RUN = 16,  // vector instructions in a row, after which they start intervals too
  GROUP_SLOTS = 1 << 14,
  CLASS_CYCLES = 120000,  // of the sample, for each class that matters
  FEWEST_CLASSES = 20,    // to count, since a few can still take long to repeat
  RARE_SHARE = 3000,      // a class with less than this share of the run may go without a sample
};

// The least that a part of a stretch has, of both.
typedef struct {
  int intervals;
  double cycles;
} extent;

// Only the middle counts. The queues settle before it, and what follows overlaps its end.
static const extent lead_in = {10, 10000}, middle = {40, 120000}, lead_out = {3, 2000};

// The intervals of a class, or all those of an op. Its figures are lengths.
typedef struct {
  uint64_t key;
  bool is_class;
  double total, passed;  // with the repeats that the compiler left out
  double sampled;
  double covered;  // of an op: the totals of its classes that have a sample
} group;

typedef struct {
  size_t first;   // instruction
  double length;  // in cycles, if no unit ever lost a bank. It only compares intervals
  double busy[SY_UNIT_COUNT];
  group *alike, *op;
  bool runs, counts;
} interval;

typedef struct {
  sy_outline *outlines;
  interval *intervals;  // and one more, where the last ends
  size_t count;
  double total;
  double
      moving;  // the share of the cycles in which anything moves. The rest cost the model nothing
  group groups[GROUP_SLOTS];
  size_t group_count;
} sampler;

// Returns when the instruction starts, and sets *busy to the cycles that it takes alone.
static double add_to_clocks(const sy_sizes *sizes, const sy_outline *outline,
                            const sy_volume *volume, sy_clocks *clocks, double *busy) {
  const double byte_cycles = (double)sizes->dram.cycles / (double)sizes->dram.bytes;
  int64_t ready = 0;
  for (int other = 0; other < SY_UNIT_COUNT; other++)
    ready = sy_max(ready, sy_clocks_retired(clocks, (sy_unit)other, outline->waits[other]));
  const sy_dram_timing *path =
      volume->dram_bytes > 0 && outline->transfer.linked ? &sizes->link : &sizes->dram;
  *busy = fmax((double)volume->work,
               (double)volume->dram_bytes * ((double)path->cycles / (double)path->bytes));
  const sy_duration takes = {.words = outline->words,
                             .fetch = llround(outline->words * (double)SY_WORD_BYTES * byte_cycles),
                             .busy = llround(fmin(*busy, INT32_MAX)),
                             .latency = outline->unit == SY_UNIT_MATMUL ? sy_array_depth(sizes)
                                        : volume->dram_bytes > 0        ? path->latency
                                                                        : 0};
  return (double)sy_clocks_add(clocks, outline->unit, ready, takes);
}

static void cut(sampler *s, const sy_sizes *sizes, size_t count) {
  sy_clocks c = {0};
  double began = 0, work = 0;
  interval *at = s->intervals;
  for (size_t i = 0, vectors = 0; i < count; i++) {
    const sy_unit unit = s->outlines[i].unit;
    double busy = 0;
    const sy_volume volume = sy_volume_of(sizes, &s->outlines[i]);
    const double start = add_to_clocks(sizes, &s->outlines[i], &volume, &c, &busy);
    work += (double)volume.work;
    vectors += unit == SY_UNIT_VECTOR;
    const bool array_idles = vectors > VECTOR_RUN && start > (double)c.free_time[SY_UNIT_MATMUL];
    if (i > 0 && (unit == SY_UNIT_MATMUL || (unit == SY_UNIT_VECTOR && array_idles))) {
      at->length = fmax(start - began, 1);
      began += at->length;
      (++at)->first = i;
    }
    if (unit == SY_UNIT_MATMUL) vectors = 0;
    at->busy[unit] += busy;
  }
  s->count = (size_t)(at - s->intervals) + 1;
  at[1].first = count;
  s->moving = fmin(work / fmax(began, 1), 1);
}

// Once the table is half full, new keys share the groups that are there.
static group *group_of(sampler *s, uint64_t key) {
  for (uint64_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; slot++) {
    group *found = &s->groups[slot % GROUP_SLOTS];
    if (found->key == key || (found->key && s->group_count == GROUP_SLOTS / 2)) return found;
    if (found->key || s->group_count == GROUP_SLOTS / 2) continue;
    s->group_count++;
    found->key = key;
    return found;
  }
}

static double weighted_length(const sampler *s, const interval *at) {
  return at->length * (double)s->outlines[at->first].times;
}

// Intervals are alike if their lengths are within a factor of two, and each unit is idle, or busy
// for less or for more than half of them. The first and the last stand only for themselves.
static void classify(sampler *s) {
  for (interval *at = s->intervals + 1; at + 1 < s->intervals + s->count; at++) {
    const uint64_t op = (uint64_t)s->outlines[at->first].op << 1 | 1;
    uint64_t key = op << 8 | (uint64_t)(1 + log2(at->length));
    for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
      key = key << 4 | (uint64_t)ceil(2 * fmin(at->busy[unit] / at->length, 1));
    }
    at->op = group_of(s, op << 24);
    at->alike = group_of(s, key);
    at->alike->is_class = true;
    at->op->total += weighted_length(s, at);
    at->alike->total += weighted_length(s, at);
    s->total += weighted_length(s, at);
  }
}

// Lets intervals run from `from` on, forwards or backwards, until there are enough of them and they
// are long enough. Returns the next one.
static size_t extend(sampler *s, size_t from, int step, extent left, bool counts) {
  for (; from < s->count && (left.intervals-- > 0 || left.cycles > 0); from += (size_t)step) {
    interval *at = &s->intervals[from];
    left.cycles -= at->length;
    at->runs = true;
    if (!counts || at->counts) continue;
    at->counts = true;
    if (!at->alike) continue;
    if (at->alike->sampled == 0) at->op->covered += at->alike->total;
    at->alike->sampled += at->length;
  }
  return from;
}

static void add_stretch(sampler *s, size_t first) {
  extend(s, first - 1, -1, lead_in, false);
  extend(s, extend(s, first, 1, middle, true), 1, lead_out, false);
}

// How many classes matter: n of equal totals give n, and small ones add little.
static double count_classes(const sampler *s) {
  double roots = 0;
  for (const group *g = s->groups; g < s->groups + GROUP_SLOTS; g++) {
    if (g->is_class) roots += sqrt(g->total / s->total);
  }
  return roots * roots;
}

static void choose(sampler *s, double budget) {
  add_stretch(s, 0);
  for (size_t i = 1; i + 1 < s->count; i++) {
    const interval *at = &s->intervals[i];
    group *alike = at->alike;
    alike->passed += weighted_length(s, at);
    const double due = alike->passed / s->total * budget;
    at->op->passed += weighted_length(s, at);
    const bool lags = due > alike->sampled + fmax(middle.intervals * at->length, middle.cycles) / 2;
    const bool lacks = alike->sampled == 0 && alike->total > s->total / (double)RARE_SHARE &&
                       alike->passed >= alike->total / 2;
    const bool op_lacks = at->op->covered < at->op->passed / 2 && alike->sampled == 0;
    if (!at->counts && (lags || lacks || op_lacks)) add_stretch(s, i);
  }
  add_stretch(s, s->count - 1);
}

static double weight_of(const sampler *s, const interval *at) {
  if (!at->counts) return 0;
  if (!at->alike) return (double)s->outlines[at->first].times;
  return at->alike->total / at->alike->sampled * at->op->total / at->op->covered;
}

bool sy_sample(const sy_sizes *sizes, double budget, sy_outline *outlines, size_t *count) {
  sampler *s = calloc(1, sizeof *s);
  interval *intervals = calloc(*count + 2, sizeof *intervals);
  const bool has_room = s && intervals;
  if (has_room && *count > 0) {
    s->outlines = outlines;
    s->intervals = intervals;
    cut(s, sizes, *count);
    classify(s);
    const double wanted = (double)CLASS_CYCLES * fmax(count_classes(s), (double)FEWEST_CLASSES);
    choose(s, fmin(budget, wanted) / s->moving);
    *count = 0;
    for (const interval *at = intervals; at < intervals + s->count; at++) {
      outlines[at->first].weight = weight_of(s, at);
      for (size_t i = at->first; at->runs && i < at[1].first; i++) {
        outlines[*count] = outlines[i];
        outlines[(*count)++].reweighs = i == at->first;
      }
    }
  }
  free(intervals);
  free(s);
  return has_room;
}
