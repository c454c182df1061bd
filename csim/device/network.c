#include "csim/device/network.h"

#include <inttypes.h>

#include "base/text.h"
#include "csim/device/wires.h"

typedef struct {
  const sy_network *network;
  sy_shared_chip *chips;
} network_run;

sy_status sy_network_check(const sy_network *network, sy_error *error) {
  for (size_t i = 0; i < network->count; i++) {
    const sy_node *node = &network->nodes[i];
    const sy_link_timing *timing = &node->ends.timing;
    for (int port = 0; port < SY_PORT_COUNT; port++) {
      const int peer = node->ends.peers[port];
      if (peer == SY_NO_PEER) continue;
      if ((size_t)peer >= network->count || network->nodes[peer].ends.peers[port ^ 1] != (int)i) {
        return sy_fail(error, SY_ERROR_INPUT, "the %s port of chip %" PRId64 " meets no %s port",
                       sy_link_port_name(port), node->number, sy_link_port_name(port ^ 1));
      }
      if (timing->bytes < 1 || timing->cycles < 1 || timing->latency < 1) {
        return sy_fail(error, SY_ERROR_INPUT,
                       "a link needs a positive bandwidth, and a latency of 1 or more");
      }
    }
  }
  return SY_OK;
}

static bool has_peers(const sy_node *node) {
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    if (node->ends.peers[port] != SY_NO_PEER) return true;
  }
  return false;
}

static void run_chip(void *context, sy_team *team, size_t chip) {
  const network_run *self = context;
  const sy_network *network = self->network;
  sy_shared_chip *own = &self->chips[chip];
  sy_wires links = {.network = network, .chips = self->chips, .team = team, .self = chip};
  sy_wires_open(&links);
  const bool linked = has_peers(&network->nodes[chip]);
  if (!linked) sy_wires_close(&links, SY_CHIP_DONE);
  own->status = network->run(network->context, chip, linked ? &links : NULL, &own->error);
  sy_wires_close(&links, SY_CHIP_STOPPED);
}

// What a chip finds wrong once it is done may follow from what stopped another.
static bool failed_earlier(const network_run *self, size_t chip, size_t other) {
  const sy_shared_chip *a = &self->chips[chip], *b = &self->chips[other];
  const sy_node *nodes = self->network->nodes;
  if (a->only_waited || b->only_waited) return !a->only_waited;
  if (a->phase != b->phase) return a->phase == SY_CHIP_STOPPED;
  return (double)a->cycle / nodes[chip].ends.clock_mhz <
         (double)b->cycle / nodes[other].ends.clock_mhz;
}

static sy_status conclude(const network_run *self, size_t *culprit, sy_error *error) {
  const sy_network *network = self->network;
  SY_AUTO(sy_text) waits = {0};
  const sy_shared_chip *first = NULL;
  for (size_t i = 0; i < network->count; i++) {
    const sy_shared_chip *chip = &self->chips[i];
    if (chip->status == SY_OK) continue;
    if (chip->only_waited) sy_text_printf(&waits, "%s", chip->error.message);
    if (!first || failed_earlier(self, i, *culprit)) first = &self->chips[ *culprit = i];
  }
  if (!first) return SY_OK;
  if (first->only_waited) {
    return sy_fail(error, first->status, "the chips are deadlocked:%s", sy_text_string(&waits));
  }
  return sy_fail(error, first->status, "chip %" PRId64 ": %s", network->nodes[*culprit].number,
                 first->error.message);
}

sy_status sy_network_run(const sy_network *network, size_t *culprit, sy_error *error) {
  *culprit = 0;
  SY_TRY(sy_network_check(network, error));
  const size_t bytes = network->count * sizeof(sy_shared_chip);
  network_run self = {network, sy_shared_alloc(bytes)};
  if (!self.chips) return sy_out_of_memory(error);
  sy_status status = sy_team_run(network->count, network->jobs, run_chip, &self, error);
  if (status == SY_OK) status = conclude(&self, culprit, error);
  sy_shared_free(self.chips, bytes);
  return status;
}
