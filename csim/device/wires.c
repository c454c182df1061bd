#include "csim/device/wires.h"

#include <stdio.h>
#include <string.h>

#include "base/integers.h"

enum {
  QUIET_CYCLES = 256,  // far more than a chip's pipelines hide from its probe
  LOOK_CYCLES = 1024,  // between two looks for a deadlock
};

static const sy_node *node_of(const sy_wires *links) { return &links->network->nodes[links->self]; }

void sy_wires_open(sy_wires *links) {
  const sy_link_ends *own = &node_of(links)->ends;
  links->stride = LOOK_CYCLES;
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    sy_wire_end *end = &links->ports[port];
    end->peer = own->peers[port];
    if (end->peer == SY_NO_PEER) continue;
    end->out = sy_wire_between(own, &links->network->nodes[end->peer].ends);
    end->in = sy_wire_between(&links->network->nodes[end->peer].ends, own);
    links->stride = sy_clamp(end->out.timing.latency / 2, 1, links->stride);
  }
}

int64_t sy_wires_held_bytes(const sy_wires *links, int port) {
  const sy_wire_end *end = &links->ports[port];
  return end->sent_bytes - end->credits.received * node_of(links)->bus_bytes;
}

// Keeping in step

static double milliseconds(const sy_node *node, int64_t cycle) {
  return (double)cycle / (double)sy_link_khz(&node->ends);
}

static void wake_neighbours(const sy_wires *links) {
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    const int peer = links->ports[port].peer;
    if (peer != SY_NO_PEER) sy_team_wake(links->team, (size_t)peer);
  }
}

static double own_settled(const sy_wires *links) {
  const double active = milliseconds(node_of(links), links->active_cycle);
  return active > links->last_arrival ? active : links->last_arrival;
}

static void show_progress(const sy_wires *links) {
  sy_shared_chip *own = &links->chips[links->self];
  atomic_store(&own->settled, own_settled(links));
  atomic_store(&own->cycle, links->cycle);
  wake_neighbours(links);
}

void sy_wires_close(sy_wires *links, sy_chip_phase phase) {
  sy_shared_chip *own = &links->chips[links->self];
  if (atomic_load(&own->phase) != SY_CHIP_RUNS) return;
  show_progress(links);
  atomic_store(&own->phase, phase);
  wake_neighbours(links);
}

typedef struct {
  const sy_wires *links;
  sy_wire_end *end;
} lookout;

static bool knows_enough(void *context) {
  const lookout *self = context;
  sy_wire_end *end = self->end;
  sy_shared_chip *peer = &self->links->chips[end->peer];
  const int phase = atomic_load(&peer->phase);
  end->horizon =
      phase == SY_CHIP_DONE ? INT64_MAX : sy_wire_arrival(&end->in, atomic_load(&peer->cycle));
  struct sy_outbox *box = &peer->ports[(end - self->links->ports) ^ 1];
  end->beats.known = atomic_load(&box->beats.count);
  end->credits.known = atomic_load(&box->credits.count);
  return end->horizon > self->links->cycle || phase == SY_CHIP_STOPPED;
}

// A neighbour that has stopped is followed up to its last cycle. So which chips fail, and when,
// does not depend on the host.
static bool await_neighbour(const sy_wires *links, sy_wire_end *end) {
  lookout self = {links, end};
  if (end->horizon <= links->cycle && !knows_enough(&self)) {
    show_progress(links);
    sy_team_wait(links->team, knows_enough, &self);
  }
  return end->horizon > links->cycle;
}

// Whether every chip has run for a while since the last that any did. Then none ever will.
static bool is_deadlock(const sy_wires *links) {
  double quiet_until = milliseconds(node_of(links), links->cycle - QUIET_CYCLES);
  double settled = own_settled(links);
  for (size_t i = 0; i < links->network->count; i++) {
    sy_shared_chip *chip = &links->chips[i];
    if (atomic_load(&chip->deadlocked)) return true;
    const bool runs = atomic_load(&chip->phase) == SY_CHIP_RUNS;
    const double until =
        milliseconds(&links->network->nodes[i], atomic_load(&chip->cycle) - QUIET_CYCLES);
    const double since = atomic_load(&chip->settled);
    if (runs && until < quiet_until) quiet_until = until;
    if (since > settled) settled = since;
  }
  return settled < quiet_until;
}

// The chip's outputs

static void launch(sy_wires *links, int port, sy_flow *flow, sy_arrivals *arrivals, int64_t cycle) {
  const sy_node *peer = &links->network->nodes[links->ports[port].peer];
  flow->exit.bytes += node_of(links)->bus_bytes;
  while (sy_wire_next_beat(&flow->exit, cycle, peer->bus_bytes)) {
    arrivals->cycles[flow->sent++ % SY_WIRE_BEATS] = flow->exit.cycle;
  }
  atomic_store_explicit(&arrivals->count, flow->sent, memory_order_release);
  const double arrival = milliseconds(peer, flow->exit.cycle);
  if (arrival > links->last_arrival) links->last_arrival = arrival;
}

// Returns NULL, or the rule that the port broke.
static const char *take_outputs(sy_wires *links, int port, const sy_link_pins *pins) {
  sy_wire_end *end = &links->ports[port];
  struct sy_outbox *box = &links->chips[links->self].ports[port];
  const int64_t beat = node_of(links)->bus_bytes;
  if (pins->out.credit >> port & 1) {
    end->credited_bytes += beat;
    if (end->credited_bytes > end->beats.received * beat) return "a credit for no beat";
    launch(links, port, &end->credits, &box->credits, sy_wire_arrival(&end->out, links->cycle));
  }
  if (!(pins->out.tx_valid >> port & 1)) return NULL;
  if (end->peer == SY_NO_PEER) return "a beat, and has no neighbour";
  if (sy_wires_held_bytes(links, port) >= SY_LINK_RECEIVE_BYTES) return "a beat without a credit";
  if (!(pins->in.tx_ready >> port & 1)) return NULL;
  memcpy(box->bytes + end->sent_bytes % SY_LINK_RECEIVE_BYTES, pins->out.tx_data + port * beat,
         (size_t)beat);
  end->sent_bytes += beat;
  launch(links, port, &end->beats, &box->beats,
         sy_wire_send(&end->out, &end->free_at, links->cycle, beat));
  return NULL;
}

// The probe's second word has the bytes that moved, and the instructions that started or retired.
static bool is_working(sy_wires *links, const sy_board *board) {
  enum { BUSY_BIT = 60, COMPUTING = 1 << SY_UNIT_MATMUL | 1 << SY_UNIT_VECTOR };
  uint64_t probe[2];
  memcpy(probe, board->pins.out.probe, sizeof probe);
  const uint64_t before = links->dram_activity;
  links->dram_activity = board->dram.read_bytes + (uint64_t)board->dram.wait_cycles;
  return (probe[0] >> BUSY_BIT & COMPUTING) || probe[1] || links->dram_activity != before;
}

static void count_cycle(sy_wires *links, const sy_board *board) {
  const sy_link_pins *pins = &board->pins.link;
  const bool idle = !is_working(links, board) && pins->out.wait;
  links->idle_cycles += idle;
  links->wait_cycles += pins->out.wait && (board->pins.out.probe[0] & 1);
  if ((board->running && !idle) || pins->out.tx_valid || pins->out.credit) {
    links->active_cycle = links->cycle;
  }
}

// The chip's inputs

static bool arrives(sy_flow *flow, const sy_arrivals *arrivals, int64_t cycle) {
  if (flow->received == flow->known || arrivals->cycles[flow->received % SY_WIRE_BEATS] > cycle) {
    return false;
  }
  flow->received++;
  return true;
}

static void set_inputs(sy_wires *links, int port, sy_link_pins *pins) {
  sy_wire_end *end = &links->ports[port];
  struct sy_outbox *box = &links->chips[end->peer].ports[port ^ 1];
  const int64_t beat = node_of(links)->bus_bytes, at = end->beats.received * beat;
  const uint8_t bit = (uint8_t)(1 << port);
  if (sy_wire_is_ready(end->free_at, links->cycle)) pins->in.tx_ready |= bit;
  if (arrives(&end->credits, &box->credits, links->cycle)) pins->in.credit |= bit;
  if (!arrives(&end->beats, &box->beats, links->cycle)) return;
  pins->in.rx_valid |= bit;
  memcpy(pins->in.rx_data + port * beat, box->bytes + at % SY_LINK_RECEIVE_BYTES, (size_t)beat);
}

// The probe shows the first counted cycle in the next. A program may also end without one.
static bool has_started(sy_wires *links, const sy_board *board) {
  links->has_run |= board->running;
  if (links->cycle == 0 && links->has_run && (!board->running || (board->pins.out.probe[0] & 1))) {
    links->cycle = 1;
  }
  return links->cycle > 0;
}

bool sy_wires_step(void *context, sy_board *board) {
  sy_wires *links = context;
  sy_link_pins *pins = &board->pins.link;
  if (!has_started(links, board)) return false;
  const bool stands = links->stuck || links->violation[0] != '\0';
  for (int port = 0; !stands && (pins->out.tx_valid || pins->out.credit) && port < SY_PORT_COUNT;
       port++) {
    const char *broken = take_outputs(links, port, pins);
    if (!broken) continue;
    snprintf(links->violation, sizeof links->violation, "its %s port sent %s",
             sy_link_port_name(port), broken);
  }
  pins->in.tx_ready = pins->in.rx_valid = pins->in.credit = 0;
  if (stands || links->violation[0] != '\0') return true;
  count_cycle(links, board);
  if (++links->cycle % links->stride == 0) show_progress(links);
  for (int port = 0; port < SY_PORT_COUNT && !links->stuck; port++) {
    if (links->ports[port].peer == SY_NO_PEER) continue;
    links->stuck = !await_neighbour(links, &links->ports[port]);
    if (!links->stuck) set_inputs(links, port, pins);
  }
  if (links->stuck || links->cycle % LOOK_CYCLES == 0) {
    links->deadlocked = is_deadlock(links);
    atomic_store(&links->chips[links->self].deadlocked, links->deadlocked);
    links->stuck |= links->deadlocked;
  }
  return links->stuck;
}
