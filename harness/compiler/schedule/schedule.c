// A list scheduler: each turn adds the chunk or strip that could start first.
#include "harness/compiler/schedule/schedule.h"

#include <stdlib.h>

#include "harness/compiler/schedule/issue_window.h"

enum { HALVES = 2 };

// A block that has accumulators.
typedef struct {
  sy_open_kernel *entry;
  sy_block block;
  int64_t depth;             // where its sum ends
  sy_dependencies previous;  // the last drain of its accumulators
  int64_t times;             // blocks that it stands for
  bool last;                 // of the whole program
  int64_t half;
} open_block;

// What the last block in a half of the accumulators left free of it.
typedef struct {
  bool free;
  int64_t offset;           // in rows
  sy_dependencies drained;  // its last drain
} spare_quarter;

typedef struct {
  sy_mover *mover;
  const sy_mapping *mapping;
  sy_issue_window window;
  open_block blocks[HALVES];  // the oldest first
  size_t block_count;
  int64_t next_half;
  sy_dependencies drained[HALVES];
  spare_quarter spare[HALVES];
  int64_t chunk_loading;  // cycles, for the largest
  size_t last_begun;      // the kernel
  sy_others others;
  bool started;  // the array has had work
} scheduler;

typedef struct {
  sy_open_kernel *entry;
  int64_t time;
} offer;

static const offer no_offer = {NULL, INT64_MAX};

static bool is_summing(const open_block *t) { return t->block.k < t->depth; }

static bool is_filler(const sy_open_kernel *entry) { return entry->nest.kernel->filler; }

// A block begins once the one before it has all its sums, unless it may interrupt that one.
static bool has_accumulators_for(const scheduler *s, const sy_open_kernel *entry) {
  if (s->block_count == 0) return true;
  const open_block *other = &s->blocks[0];
  return s->block_count < HALVES && !other->entry->nest.blocking->both_halves &&
         !entry->nest.blocking->both_halves &&
         (!is_summing(other) || (is_filler(other->entry) && !is_filler(entry)));
}

// Among vector kernels that could start at once, the earliest product gets its first rows first.
static bool is_more_urgent(const scheduler *s, const sy_open_kernel *a, const sy_open_kernel *b) {
  const sy_kernel_mapping *p = &s->mapping->kernels[a->index];
  const sy_kernel_mapping *q = &s->mapping->kernels[b->index];
  if (p->consumer != q->consumer) return p->consumer < q->consumer;
  return (p->sideways ? a->next.left : a->next.top) / p->grain <
         (q->sideways ? b->next.left : b->next.top) / q->grain;
}

// Steps that stream their inputs get the bandwidth that the array leaves: they are offered late
// enough that its next chunk loads first.
static int64_t steps_time(const scheduler *s, const sy_estimate *estimate) {
  const sy_emitter *emitter = s->mover->emitter;
  int64_t time = estimate->ready_time;
  if (estimate->loading > 0) {
    const int64_t loader =
        sy_max(sy_emitter_free_time(emitter, SY_STREAM_PREFETCH) + s->chunk_loading,
               sy_emitter_free_time(emitter, SY_STREAM_LOAD));
    time = sy_max(time, loader) + estimate->loading;
  }
  return sy_max(time, sy_emitter_free_time(emitter, SY_STREAM_VECTOR));
}

static void find_offers(scheduler *s, offer *product, offer *steps) {
  const sy_emitter *emitter = s->mover->emitter;
  const int64_t array_time =
      sy_max(sy_emitter_free_time(emitter, SY_STREAM_MATMUL),
             sy_emitter_ready_time(emitter, SY_STREAM_MATMUL, &s->drained[s->next_half]));
  // A filler gets the other half while the vector unit takes long over one.
  const bool wants_filler = s->block_count > 0 && !is_filler(s->blocks[0].entry) &&
                            s->mapping->kernels[s->blocks[0].entry->index].drains_slowly;
  *product = *steps = no_offer;
  for (size_t i = s->window.oldest; i < s->window.end; i++) {
    sy_open_kernel *entry = sy_issue_window_entry(&s->window, i);
    if (entry->state == SY_ENTRY_UNCHECKED) sy_issue_window_check(&s->window, entry);
    if (entry->state != SY_ENTRY_READY) continue;
    if (entry->nest.kernel->k > 0) {
      const int64_t time = sy_max(entry->estimate.ready_time, array_time);
      if (!has_accumulators_for(s, entry)) continue;
      const bool preferred = product->entry && time == product->time &&
                             is_filler(entry) == wants_filler &&
                             is_filler(product->entry) != wants_filler;
      if (time < product->time || preferred) *product = (offer){entry, time};
      continue;
    }
    const int64_t time =
        entry->nest.kernel->move.kind == SY_MOVE_NONE
            ? steps_time(s, &entry->estimate)
            : sy_max(entry->estimate.ready_time, sy_emitter_free_time(emitter, SY_STREAM_STORE));
    if (!steps->entry || time < steps->time ||
        (time == steps->time && is_more_urgent(s, entry, steps->entry))) {
      *steps = (offer){entry, time};
    }
  }
}

static int64_t times_for(scheduler *s, sy_open_kernel *entry, sy_rect block) {
  if (!sy_emitter_takes_repeats(s->mover->emitter)) return 1;
  s->others.turns += entry->index != s->last_begun;
  s->last_begun = entry->index;
  return sy_repeats_begin_block(&entry->repeats, s->mover, &entry->nest, s->others, block,
                                &entry->next);
}

// With two blocks in turn, the array idles while each one's sums reach the accumulators, which adds
// up in a product that is taller than they are. Its blocks read no sums back if K is a single tile,
// so a small one can share a half with one that is being drained.
static void use_spare_quarter(scheduler *s, open_block *t) {
  const sy_target *target = s->mover->target;
  const sy_geometry *geometry = &target->geometry;
  const sy_kernel *kernel = t->entry->nest.kernel;
  const sy_rect rect = t->block.rect;
  const int64_t half = s->next_half, quarter = target->half / 2;
  const bool both = t->entry->nest.blocking->both_halves;
  const bool shares = target->machine->overlap && !both && kernel->k <= geometry->rows &&
                      kernel->rows > geometry->acc_rows &&
                      sy_height(rect) * sy_ceil_div(sy_width(rect), geometry->cols) <= quarter;
  const int64_t offset = shares && s->spare[half].free ? s->spare[half].offset : 0;
  if (shares && s->spare[half].free) t->previous = s->spare[half].drained;
  t->block.acc += offset;
  s->spare[half] = (spare_quarter){shares, quarter - offset, s->drained[half]};
  if (both) s->spare[half ^ 1].free = false;
}

static void begin_block(scheduler *s, sy_open_kernel *entry) {
  const sy_rect rect = sy_issue_window_take(entry);
  const bool both = entry->nest.blocking->both_halves;
  const bool last = entry->index == s->mapping->last_product && entry->state == SY_ENTRY_BEGUN;
  open_block *t = &s->blocks[s->block_count++];
  *t = (open_block){.entry = entry,
                    .block = {.rect = rect,
                              .acc = both ? 0 : s->next_half * s->mover->target->half,
                              .row = rect.top,
                              .eager = !s->started || last},
                    .depth = sy_block_depth(&entry->nest, rect),
                    .previous = s->drained[s->next_half],
                    .times = times_for(s, entry, rect) * (entry->nest.kernel->repeats + 1),
                    .last = last,
                    .half = s->next_half};
  use_spare_quarter(s, t);
  s->started = true;
  s->next_half ^= 1;
  if (both) sy_depend_on_all(&t->previous, &s->drained[s->next_half]);
}

static sy_status drain(scheduler *s, open_block *t, sy_error *error) {
  t->block.eager = t->last;
  sy_emitter_repeat(s->mover->emitter, t->times);
  sy_add_strip(s->mover, &t->entry->nest, &t->block);
  sy_emitter_repeat(s->mover->emitter, 1);
  const open_block served = *t;
  if (served.block.row == served.block.rect.bottom) {
    const int64_t count = sy_emitter_count(s->mover->emitter, SY_STREAM_VECTOR);
    s->drained[served.block.acc >= s->mover->target->half].count[SY_STREAM_VECTOR] = count;
    if (served.entry->nest.blocking->both_halves) s->drained[1].count[SY_STREAM_VECTOR] = count;
    *t = s->blocks[1];
    if (--s->block_count > 0) s->next_half = !s->blocks[0].half;
  }
  return sy_issue_window_advance(&s->window, served.entry, &served.block, error);
}

static sy_status run_steps(scheduler *s, sy_open_kernel *entry, sy_error *error) {
  sy_block block = {.rect = sy_issue_window_take(entry)};
  block.row = block.rect.top;
  s->others.turns++;
  sy_emitter_repeat(s->mover->emitter, entry->nest.kernel->repeats + 1);
  if (entry->nest.kernel->move.kind != SY_MOVE_NONE) {
    sy_add_move(s->mover, &entry->nest, block.rect);
  } else if (entry->nest.kernel->unfolding.channels > 0) {
    sy_add_unfolding(s->mover, &entry->nest, block.rect);
  } else {
    sy_add_strip(s->mover, &entry->nest, &block);
  }
  block.row = block.rect.bottom;
  sy_emitter_repeat(s->mover->emitter, 1);
  return sy_issue_window_advance(&s->window, entry, &block, error);
}

// How long the vector unit has work, from when the array is free. A filler's chunk that lasts
// longer would make it wait for the next sums of the other half.
static int64_t vector_backlog(const scheduler *s, const open_block *summed, sy_open_kernel *steps) {
  const sy_target *target = s->mover->target;
  int64_t cycles = sy_emitter_free_time(s->mover->emitter, SY_STREAM_VECTOR) -
                   sy_emitter_free_time(s->mover->emitter, SY_STREAM_MATMUL);
  if (summed) {
    const sy_rect rect = summed->block.rect;
    cycles += sy_vector_cycles(target, summed->entry->nest.kernel, rect.bottom - summed->block.row,
                               sy_width(rect));
  }
  if (steps)
    cycles +=
        sy_estimate_strip(target, &steps->nest, sy_height(steps->next), sy_width(steps->next));
  return sy_max(cycles, 1);
}

// Strips that stream would fill the ring if they all came at once, and keep the next block's
// operands out. So they are spread over that block.
static bool is_ahead(const open_block *summed, const open_block *summing) {
  if (!summing || summed->entry->nest.blocking->strip_bytes == 0) return false;
  const sy_rect rect = summed->block.rect;
  return (double)(summed->block.row - rect.top) / (double)sy_height(rect) >
         (double)summing->block.k / (double)summing->depth;
}

// The oldest open kernel can always go on once the accumulators are drained, so every turn has
// work.
static sy_status take_turn(scheduler *s, sy_error *error) {
  sy_emitter *emitter = s->mover->emitter;
  offer product;
  offer steps;
  find_offers(s, &product, &steps);
  s->others.offers += steps.entry != NULL;
  open_block *summing = NULL;  // the newest that is
  open_block *summed = NULL;   // the oldest that is
  for (open_block *t = s->blocks; t < s->blocks + s->block_count; t++) {
    if (is_summing(t)) summing = t;
    if (!is_summing(t) && !summed) summed = t;
  }
  const int64_t next_chunk = summing ? sy_emitter_free_time(emitter, SY_STREAM_MATMUL) : INT64_MAX;
  const int64_t draining =
      summed && !is_ahead(summed, summing)
          ? sy_max(sy_emitter_free_time(emitter, SY_STREAM_VECTOR),
                   sy_emitter_ready_time(emitter, SY_STREAM_VECTOR, &summed->block.sums))
          : INT64_MAX;
  if (sy_min(next_chunk, product.time) >= sy_min(draining, steps.time)) {
    if (summed && draining <= steps.time) return drain(s, summed, error);
    if (steps.entry) return run_steps(s, steps.entry, error);
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "the scheduler found no kernel that can go on");
  }
  if (product.time <= next_chunk) {
    begin_block(s, product.entry);
  } else {
    // Nothing can interrupt a filler before there is other work.
    const int64_t calm = sy_min(sy_min(draining, steps.time), product.time) - next_chunk;
    summing->block.gap =
        is_filler(summing->entry) ? sy_max(vector_backlog(s, summed, steps.entry), calm) : 0;
    sy_emitter_repeat(emitter, summing->times);
    sy_add_chunk(s->mover, &summing->entry->nest, &summing->block, &summing->previous);
    sy_emitter_repeat(emitter, 1);
  }
  return SY_OK;
}

sy_status sy_schedule(sy_mover *mover, const sy_mapping *mapping, sy_error *error) {
  scheduler *s = calloc(1, sizeof *s);
  if (!s) return sy_out_of_memory(error);
  s->mover = mover;
  s->mapping = mapping;
  s->chunk_loading = sy_transfer_cycles(mover->target, 1, mapping->task_bytes);
  sy_status status = sy_issue_window_open(&s->window, mover, mapping, error);
  while (status == SY_OK && s->window.oldest < mover->graph->kernel_count) {
    status = take_turn(s, error);
    if (status == SY_OK) status = sy_emitter_status(mover->emitter);
  }
  sy_issue_window_close(&s->window);
  free(s);
  return status;
}
