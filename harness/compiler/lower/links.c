#include "harness/compiler/lower/links.h"

#include <string.h>

#include "base/integers.h"
#include "harness/machine/system.h"

// Either slice may be none.
static void emit_move(sy_builder *b, sy_move move, sy_slice from, sy_slice to) {
  sy_draft d = sy_draft_over(b, from.rows > 0 ? from : to);
  const sy_term x = from.rows > 0 ? sy_each(from) : sy_constant(0);
  const sy_term moved = sy_step_of(&d, SY_FUNCTION_MOV, x, sy_constant(0), sy_constant(0));
  if (to.rows > 0) sy_store_term(&d, moved, to);
  d.kernel.move = move;
  sy_emit(b, &d);
}

void sy_emit_gather(sy_builder *b, sy_slice whole, const int64_t *bounds, int64_t first) {
  sy_kernel_graph *graph = b->graph;
  const sy_move move = {SY_MOVE_GATHER, .first_bound = graph->bounds.count};
  for (int64_t i = 0; i <= graph->ring.size; i++) {
    sy_error ignored;
    const int64_t bound = sy_clamp(bounds[i] - first, 0, whole.cols);
    graph->out_of_memory |= SY_PUSH(&graph->bounds, bound, &ignored) != SY_OK;
  }
  const size_t op = b->op;
  sy_charge(b, "gather");
  emit_move(b, move, whole, whole);
  b->op = op;
}

void sy_emit_ring_maximum(sy_builder *b, sy_slice peaks) {
  const sy_ring_place ring = b->graph->ring;
  const int64_t count = peaks.cols;
  const sy_slice all = sy_temporary(b, "ring's peaks", 1, ring.size * count, SY_TYPE_S32);
  int64_t bounds[SY_MAX_RING + 1];
  for (int64_t i = 0; i <= SY_MAX_RING; i++) bounds[i] = i * count;
  sy_copy(b, peaks, sy_cols_of(all, bounds[ring.place], count));
  sy_emit_gather(b, all, bounds, 0);
  for (int64_t first = 0; first < ring.size; first += SY_MAX_INPUTS - 1) {
    sy_draft d = sy_draft_over(b, peaks);
    sy_term x = sy_each(peaks);
    for (int64_t i = first; i < sy_min(first + SY_MAX_INPUTS - 1, ring.size); i++) {
      x = sy_step_max(&d, x, sy_each(sy_cols_of(all, bounds[i], count)));
    }
    sy_emit_into(b, &d, x, peaks);
  }
}

static sy_slice add_bytes(sy_builder *b, const char *name, sy_role role, const void *bytes,
                          int64_t count) {
  return sy_add_slice(b, name,
                      (sy_tensor){.rows = 1,
                                  .cols = count,
                                  .type = SY_TYPE_S8,
                                  .role = role,
                                  .traffic = SY_TRAFFIC_ACTIVATIONS,
                                  .data = (void *)bytes});
}

void sy_lower_transfer(sy_move move, const void *bytes, int64_t count, sy_kernel_graph *graph) {
  sy_builder b = {.graph = graph, .with_data = bytes != NULL};
  const sy_slice none = {0};
  sy_charge(&b, "transfer");
  if (move.kind == SY_MOVE_SEND) {
    emit_move(&b, move, add_bytes(&b, "sent", SY_ROLE_INPUT, bytes, count), none);
  } else {
    emit_move(&b, move, none, add_bytes(&b, "received", SY_ROLE_OUTPUT, NULL, count));
  }
}

void sy_lower_exchange(sy_ring_place ring, const void *bytes, const int64_t *bounds,
                       sy_kernel_graph *graph) {
  sy_builder b = {.graph = graph, .with_data = bytes != NULL};
  const int64_t first = bounds[ring.place], count = bounds[ring.place + 1] - first;
  graph->ring = ring;
  sy_charge(&b, "gather");
  const sy_slice all = add_bytes(&b, "gathered", SY_ROLE_STATE, NULL, bounds[ring.size]);
  int8_t *data = sy_allocate_data(&b, all);
  if (data != NULL && bytes != NULL)
    memcpy(data + first, (const int8_t *)bytes + first, (size_t)count);
  sy_emit_gather(&b, all, bounds, 0);
}
