// A list scheduler: each turn adds the chunk or strip that could start first.
#include "harness/compiler/schedule/schedule.h"

#include <stdlib.h>

#include "harness/compiler/schedule/window.h"

enum { HALVES = 2 };

// A block that has accumulators.
typedef struct {
  sy_entry *entry;
  sy_block block;
  int64_t depth;      // where its sum ends
  sy_marks previous;  // the last drain of its accumulators
  int64_t times;      // blocks that it stands for
  bool last;          // of the whole program
} tenant;

typedef struct {
  sy_stage *stage;
  const sy_graph_plan *plan;
  sy_window window;
  tenant tenants[HALVES];  // the oldest first; only the newest may still be summing
  size_t tenant_count;
  int64_t next_half;
  sy_marks drained[HALVES];
  int64_t chunk_loading;  // cycles, for the largest
  size_t last_begun;      // the node
  sy_others others;
  bool started;  // the array has had work
} scheduler;

typedef struct {
  sy_entry *entry;
  int64_t time;
} offer;

static const offer no_offer = {NULL, INT64_MAX};

static bool is_summing(const tenant *t) { return t->block.k < t->depth; }

static bool has_accumulators_for(const scheduler *s, const sy_entry *entry) {
  if (s->tenant_count == 0) return true;
  return s->tenant_count < HALVES && !is_summing(&s->tenants[0]) &&
         !s->tenants[0].entry->work.blocking->both_halves && !entry->work.blocking->both_halves;
}

// Among vector nodes that could start at once, the earliest product gets its first rows first.
static bool is_more_urgent(const scheduler *s, const sy_entry *a, const sy_entry *b) {
  const sy_node_plan *p = &s->plan->nodes[a->index];
  const sy_node_plan *q = &s->plan->nodes[b->index];
  if (p->consumer != q->consumer) return p->consumer < q->consumer;
  return (p->sideways ? a->next.left : a->next.top) / p->grain <
         (q->sideways ? b->next.left : b->next.top) / q->grain;
}

// Steps that stream their inputs get the bandwidth that the array leaves: they are offered late
// enough that its next chunk loads first.
static int64_t steps_time(const scheduler *s, const sy_outlook *outlook) {
  const sy_emitter *emitter = s->stage->emitter;
  int64_t time = outlook->ready_time;
  if (outlook->loading > 0) {
    const int64_t loader =
        sy_max(sy_emitter_free_time(emitter, SY_STREAM_PREFETCH) + s->chunk_loading,
               sy_emitter_free_time(emitter, SY_STREAM_LOAD));
    time = sy_max(time, loader) + outlook->loading;
  }
  return sy_max(time, sy_emitter_free_time(emitter, SY_STREAM_VECTOR));
}

static void find_offers(scheduler *s, offer *product, offer *steps) {
  const sy_emitter *emitter = s->stage->emitter;
  const int64_t array_time =
      sy_max(sy_emitter_free_time(emitter, SY_STREAM_MATMUL),
             sy_emitter_ready_time(emitter, SY_STREAM_MATMUL, &s->drained[s->next_half]));
  *product = *steps = no_offer;
  for (size_t i = s->window.oldest; i < s->window.end; i++) {
    sy_entry *entry = sy_window_entry(&s->window, i);
    if (entry->state == SY_ENTRY_UNCHECKED) sy_window_check(&s->window, entry);
    if (entry->state != SY_ENTRY_READY) continue;
    if (entry->work.node->k > 0) {
      const int64_t time = sy_max(entry->outlook.ready_time, array_time);
      if (time < product->time) *product = (offer){entry, time};
      continue;
    }
    const int64_t time = steps_time(s, &entry->outlook);
    if (!steps->entry || time < steps->time ||
        (time == steps->time && is_more_urgent(s, entry, steps->entry))) {
      *steps = (offer){entry, time};
    }
  }
  if (product->entry && !has_accumulators_for(s, product->entry)) *product = no_offer;
}

static int64_t times_for(scheduler *s, sy_entry *entry, sy_area block) {
  if (!sy_emitter_takes_repeats(s->stage->emitter)) return 1;
  s->others.turns += entry->index != s->last_begun;
  s->last_begun = entry->index;
  return sy_repeats_begin_block(&entry->repeats, s->stage, &entry->work, s->others, block,
                                &entry->next);
}

static void begin_block(scheduler *s, sy_entry *entry) {
  const sy_area area = sy_window_take(entry);
  const bool both = entry->work.blocking->both_halves;
  const bool last = entry->index == s->plan->last_product && entry->state == SY_ENTRY_BEGUN;
  tenant *t = &s->tenants[s->tenant_count++];
  *t = (tenant){.entry = entry,
                .block = {.area = area,
                          .acc = both ? 0 : s->next_half * s->stage->target->half,
                          .row = area.top,
                          .eager = !s->started || last},
                .depth = sy_block_depth(&entry->work, area),
                .previous = s->drained[s->next_half],
                .times = times_for(s, entry, area),
                .last = last};
  s->started = true;
  s->next_half ^= 1;
  if (both) sy_marks_join(&t->previous, &s->drained[s->next_half]);
}

static sy_status drain(scheduler *s, sy_error *error) {
  tenant *t = &s->tenants[0];
  t->block.eager = t->last;
  sy_emitter_repeat(s->stage->emitter, t->times);
  sy_add_strip(s->stage, &t->entry->work, &t->block);
  sy_emitter_repeat(s->stage->emitter, 1);
  const tenant served = *t;
  if (served.block.row == served.block.area.bottom) {
    const int64_t count = sy_emitter_count(s->stage->emitter, SY_STREAM_VECTOR);
    s->drained[served.block.acc > 0].count[SY_STREAM_VECTOR] = count;
    if (served.entry->work.blocking->both_halves) s->drained[1].count[SY_STREAM_VECTOR] = count;
    s->tenants[0] = s->tenants[1];
    s->tenant_count--;
  }
  return sy_window_advance(&s->window, served.entry, &served.block, error);
}

static sy_status run_steps(scheduler *s, sy_entry *entry, sy_error *error) {
  sy_block block = {.area = sy_window_take(entry)};
  block.row = block.area.top;
  s->others.turns++;
  sy_add_strip(s->stage, &entry->work, &block);
  return sy_window_advance(&s->window, entry, &block, error);
}

static int64_t drain_time(const scheduler *s) {
  if (s->tenant_count == 0 || is_summing(&s->tenants[0])) return INT64_MAX;
  const sy_emitter *emitter = s->stage->emitter;
  return sy_max(sy_emitter_free_time(emitter, SY_STREAM_VECTOR),
                sy_emitter_ready_time(emitter, SY_STREAM_VECTOR, &s->tenants[0].block.sums));
}

// The oldest open node can always go on once the accumulators are drained, so every turn has work.
static sy_status take_turn(scheduler *s, sy_error *error) {
  offer product;
  offer steps;
  find_offers(s, &product, &steps);
  s->others.offers += steps.entry != NULL;
  tenant *newest = s->tenant_count > 0 ? &s->tenants[s->tenant_count - 1] : NULL;
  const bool summing = newest && is_summing(newest);
  const int64_t array =
      summing ? sy_emitter_free_time(s->stage->emitter, SY_STREAM_MATMUL) : product.time;
  const int64_t draining = drain_time(s);
  if (array < sy_min(draining, steps.time)) {
    if (summing) {
      sy_emitter_repeat(s->stage->emitter, newest->times);
      sy_add_chunk(s->stage, &newest->entry->work, &newest->block, &newest->previous);
      sy_emitter_repeat(s->stage->emitter, 1);
    } else {
      begin_block(s, product.entry);
    }
    return SY_OK;
  }
  return draining <= steps.time ? drain(s, error) : run_steps(s, steps.entry, error);
}

sy_status sy_schedule(sy_stage *stage, const sy_graph_plan *plan, sy_error *error) {
  scheduler *s = calloc(1, sizeof *s);
  if (!s) return sy_out_of_memory(error);
  s->stage = stage;
  s->plan = plan;
  s->chunk_loading = sy_transfer_cycles(stage->target, 1, plan->task_bytes);
  sy_status status = sy_window_open(&s->window, stage, plan, error);
  while (status == SY_OK && s->window.oldest < stage->graph->node_count) {
    status = take_turn(s, error);
    if (status == SY_OK) status = sy_emitter_status(stage->emitter);
  }
  sy_window_close(&s->window);
  free(s);
  return status;
}
