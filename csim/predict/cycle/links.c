#include "csim/predict/cycle/links.h"

#include <stdlib.h>

#include "base/integers.h"

sy_links *sy_links_open(int64_t bus_bytes) {
  sy_links *links = calloc(1, sizeof *links);
  if (!links) return NULL;
  links->bus_bytes = bus_bytes;
  links->send_beats = SY_LINK_SEND_BYTES / bus_bytes;
  links->receive_beats = SY_LINK_RECEIVE_BYTES / bus_bytes;
  for (int port = 0; port < SY_PORT_COUNT; port++) links->ends[port].chip = links;
  return links;
}

void sy_links_connect(sy_links *from, sy_link_port port, sy_links *to, const sy_wire *wire) {
  from->ends[port].peer = &to->ends[port ^ 1];
  from->ends[port].wire = *wire;
}

// Sends on their way the beats whose credit is known.
static void drain(sy_link_end *end) {
  const sy_links *chip = end->chip;
  sy_link_end *peer = end->peer;
  for (; peer && end->left < sy_min(end->sent, end->credited + chip->receive_beats); end->left++) {
    int64_t *cycle = &end->leaves_at[end->left & (chip->send_beats - 1)];
    *cycle = sy_max(*cycle, sy_max(end->last_left_at + 1, end->free_at.cycle));
    if (end->left >= chip->receive_beats) {
      *cycle = sy_max(*cycle, end->credited_at[end->left & (chip->receive_beats - 1)] + 1);
    }
    end->last_left_at = *cycle;
    const int64_t arrival = sy_wire_send(&end->wire, &end->free_at, *cycle, chip->bus_bytes);
    peer->data.bytes += chip->bus_bytes;
    while (sy_wire_next_beat(&peer->data, arrival, peer->chip->bus_bytes)) {
      peer->arrives_at[peer->arrived++ & (peer->chip->receive_beats - 1)] = peer->data.cycle;
    }
  }
}

int64_t sy_links_room_at(const sy_links *links, sy_link_port port) {
  const sy_link_end *end = &links->ends[port];
  if (end->sent < links->send_beats) return 0;
  if (end->sent - end->left == links->send_beats) return INT64_MAX;
  return links->origin + end->leaves_at[end->sent & (links->send_beats - 1)] + 1;
}

void sy_links_send(sy_links *links, sy_link_port port, int64_t cycle) {
  sy_link_end *end = &links->ends[port];
  end->leaves_at[end->sent++ & (links->send_beats - 1)] = cycle - links->origin + 1;
  drain(end);
}

int64_t sy_links_beat_at(const sy_links *links, sy_link_port port, int64_t beat) {
  const sy_link_end *end = &links->ends[port];
  if (beat < end->taken) return 0;
  if (beat >= end->arrived) return INT64_MAX;
  return links->origin + end->arrives_at[beat & (links->receive_beats - 1)] + 1;
}

void sy_links_take(sy_links *links, sy_link_port port, int64_t beat, int64_t cycle) {
  sy_link_end *end = &links->ends[port], *peer = end->peer;
  const int64_t arrival = sy_wire_arrival(&end->wire, cycle - links->origin + 1);
  for (; end->taken <= beat; end->taken++) {
    peer->credits.bytes += links->bus_bytes;
    while (sy_wire_next_beat(&peer->credits, arrival, peer->chip->bus_bytes)) {
      peer->credited_at[peer->credited++ & (peer->chip->receive_beats - 1)] = peer->credits.cycle;
    }
  }
  drain(peer);
}

void sy_links_unblock(sy_links *links, int64_t cycle) {
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    const sy_link_end *end = &links->ends[port];
    if (end->left == end->sent) continue;
    sy_links_take(links, (sy_link_port)(port ^ 1), end->peer->arrived - 1, cycle);
  }
}

int64_t sy_links_horizon(const sy_links *links) {
  int64_t horizon = INT64_MAX;
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    const sy_link_end *peer = links->ends[port].peer;
    if (!peer || peer->chip->progress == INT64_MAX) continue;
    horizon = sy_min(horizon, links->origin + sy_wire_arrival(&peer->wire, peer->chip->progress));
  }
  return horizon;
}
