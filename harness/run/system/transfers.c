#include "harness/run/system/transfers.h"

#include <inttypes.h>
#include <string.h>

#include "csim/bus/pins.h"
#include "harness/compiler/lower/links.h"
#include "harness/compiler/target.h"

typedef struct {
  sy_sets *sets;
  const sy_set *set;
  const uint8_t *bytes;
  int64_t count;
  const int64_t *bounds;  // of a gather
  sy_move send;           // of a transfer
} movement;

static sy_status make(void *context, size_t index, sy_member *member, sy_error *error) {
  const movement *m = context;
  const sy_move receive = {SY_MOVE_RECEIVE, m->send.port ^ 1, m->send.piece_bytes, 0};
  if (m->bounds) {
    sy_lower_exchange((sy_ring_place){(int64_t)m->set->count, (int64_t)index}, m->bytes, m->bounds,
                      &member->kernels);
  } else {
    sy_lower_transfer(index == 0 ? m->send : receive, m->bytes, m->count, &member->kernels);
  }
  return sy_kernel_graph_validate(&member->kernels, error);
}

static sy_status take(void *context, const sy_member *members, sy_error *error) {
  const movement *m = context;
  for (size_t i = m->set->is_transfer; i < m->set->count; i++) {
    const uint8_t *arrived = members[i].result.outputs[0];
    int64_t at = 0;
    while (at < m->count && arrived[at] == m->bytes[at]) at++;
    if (at == m->count) continue;
    m->sets->part->failure = sy_wrong_value("mismatch", m->bytes[at], arrived[at]);
    return sy_fail(error, SY_ERROR_HARDWARE,
                   "mismatch on the links: byte %" PRId64 " of %" PRId64 " reached chip %" PRId64
                   " as %d, and was sent as %d",
                   at, m->count, m->set->first_chip + (int64_t)i * m->set->chip_step, arrived[at],
                   m->bytes[at]);
  }
  return SY_OK;
}

static int64_t first_chip(const sy_sets *sets, sy_ring_id ring) {
  return sy_first_chip(&sets->spec->system, ring.stage, ring.of_ffn);
}

sy_status sy_gather_bytes(sy_sets *sets, sy_ring_id ring, const void *bytes, const int64_t *bounds,
                          uint64_t *cycles, sy_error *error) {
  const int64_t chips = sy_ring_size(&sets->spec->system, ring.of_ffn);
  movement m = {sets, .bytes = bytes, .count = bounds[chips], .bounds = bounds};
  const sy_set set = {(size_t)chips, false, make, take, &m, first_chip(sets, ring), 1};
  m.set = &set;
  *cycles = 0;
  return chips > 1 ? sy_run_set(sets, &set, cycles, error) : SY_OK;
}

static int64_t piece_bytes(const sy_sets *sets, sy_ring_id ring) {
  const sy_target target = sy_target_of(sy_machine_at(sets->spec, ring.of_ffn));
  return sy_link_piece_bytes(&target);
}

// A part is whole beats of any bus, since the two rings may be of different kinds.
sy_status sy_transfer_bytes(sy_sets *sets, sy_ring_id from, sy_ring_id to, const void *bytes,
                            int64_t count, uint64_t *sending, uint64_t *gathering,
                            sy_error *error) {
  const sy_system *system = &sets->spec->system;
  const int64_t facing = sy_min(sy_ring_size(system, from.of_ffn), sy_ring_size(system, to.of_ffn));
  const int64_t part = sy_round_up(sy_ceil_div(count, facing), SY_MAX_BUS_BYTES),
                parts = sy_ceil_div(count, part);
  const int64_t step = first_chip(sets, to) - first_chip(sets, from);
  SY_AUTO(sy_arena) arena = {0};
  uint8_t *padded = bytes ? sy_arena_take(&arena, parts * part, 1) : NULL;
  SY_TRY(sy_arena_status(&arena, error));
  if (padded) memcpy(padded, bytes, (size_t)count);
  *sending = 0;
  for (int64_t i = 0; i < parts; i++) {
    movement m = {sets, .bytes = padded ? padded + i * part : NULL, .count = part,
                  .send = {SY_MOVE_SEND, step > 0 ? SY_PORT_NEXT : SY_PORT_PREVIOUS,
                           sy_min(piece_bytes(sets, from), piece_bytes(sets, to)), 0}};
    const sy_set set = {2, true, make, take, &m, first_chip(sets, from) + i, step};
    m.set = &set;
    uint64_t cycles;
    SY_TRY(sy_run_set(sets, &set, &cycles, error));
    if (cycles > *sending) *sending = cycles;
  }
  int64_t bounds[SY_MAX_RING + 1];
  for (int64_t i = 0; i <= SY_MAX_RING; i++) bounds[i] = sy_min(i, parts) * part;
  return sy_gather_bytes(sets, to, padded, bounds, gathering, error);
}
