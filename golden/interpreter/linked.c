#include "golden/interpreter/linked.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "golden/isa/format.h"

typedef struct {
  sy_interpreted_chip *chips;
  sy_interpreter **interpreters;
  size_t count;
} chip_set;

sy_ports sy_recorded_ports(const sy_interpreted_chip *chips, size_t chip) {
  sy_ports ports = {0};
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    const int peer = chips[chip].peers[port];
    if (peer >= 0) ports.in[port] = &chips[peer].sent[port ^ 1];
  }
  return ports;
}

void sy_interpreted_chip_free(sy_interpreted_chip *chip) {
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    free(chip->sent[port].messages.items);
    free(chip->sent[port].bytes.items);
  }
}

// The oldest store through a port that the neighbour has not loaded, or NULL.
static const sy_message *oldest_held(const chip_set *set, size_t chip, int port) {
  const sy_stream *sent = &set->chips[chip].sent[port];
  if (sent->messages.count == 0) return NULL;
  const sy_interpreter *peer = set->interpreters[set->chips[chip].peers[port]];
  const size_t received = sy_interpreter_progress(peer)->received[port ^ 1];
  return received < sent->messages.count ? &sent->messages.items[received] : NULL;
}

// The port whose latest store has not found room for all its bytes, or -1.
static int full_port(const chip_set *set, size_t chip) {
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    const sy_message *oldest = oldest_held(set, chip, port);
    const size_t held = oldest ? set->chips[chip].sent[port].bytes.count - oldest->offset : 0;
    if (held > SY_LINK_SEND_BYTES + SY_LINK_RECEIVE_BYTES) return port;
  }
  return -1;
}

static sy_status advance(const chip_set *set, size_t chip, bool *moved, sy_error *error) {
  const sy_interpreted *progress = sy_interpreter_progress(set->interpreters[chip]);
  const uint64_t before = progress->instructions;
  sy_status status = SY_OK;
  while (status == SY_OK && !progress->done && full_port(set, chip) < 0) {
    status = sy_interpreter_step(set->interpreters[chip], NULL, error);
    if (progress->waits) break;
  }
  *moved |= progress->instructions != before;
  if (progress->fault != SY_FAULT_NONE) {
    status = sy_fail(error, SY_ERROR_INPUT, "instruction %" PRIu64 " has the fault '%s'",
                     progress->instructions, sy_fault_names[progress->fault]);
  }
  if (status == SY_OK) return SY_OK;
  return sy_fail(error, status, "chip %" PRId64 ": %s", set->chips[chip].number, error->message);
}

static void describe_wait(const chip_set *set, size_t chip, sy_text *text) {
  const sy_interpreted *progress = sy_interpreter_progress(set->interpreters[chip]);
  if (progress->done) return;
  const bool sends = !progress->waits;
  const int port = sends ? full_port(set, chip) : (int)progress->port;
  const int peer = set->chips[chip].peers[port];
  sy_text_printf(text,
                 "\n  chip %" PRId64 " waits in instruction %" PRIu64 " for %s chip %" PRId64
                 ", on its %s port%s",
                 set->chips[chip].number, progress->instructions - sends,
                 sends ? "room at" : "data from", set->chips[peer].number, sy_port_name(port),
                 sy_interpreter_progress(set->interpreters[peer])->done ? ", which is done" : "");
}

static sy_status check_end(const chip_set *set, sy_error *error) {
  SY_AUTO(sy_text) waits = {0};
  for (size_t chip = 0; chip < set->count; chip++) describe_wait(set, chip, &waits);
  SY_TRY(sy_text_status(&waits, error));
  if (waits.length > 0) return sy_fail(error, SY_ERROR_INPUT, "a deadlock:%s", waits.data);
  for (size_t chip = 0; chip < set->count; chip++) {
    for (int port = 0; port < SY_PORT_COUNT; port++) {
      const sy_message *left = oldest_held(set, chip, port);
      if (!left) continue;
      return sy_fail(error, SY_ERROR_INPUT,
                     "chip %" PRId64 " never loads what instruction %" PRIu64 " of chip %" PRId64
                     " stores through its %s port",
                     set->chips[set->chips[chip].peers[port]].number, left->instruction,
                     set->chips[chip].number, sy_port_name(port));
    }
  }
  return SY_OK;
}

static sy_status run(const chip_set *set, sy_error *error) {
  for (size_t i = 0; i < set->count; i++) {
    sy_interpreted_chip *chip = &set->chips[i];
    SY_TRY(sy_interpreter_open(&chip->geometry, &chip->boot, &set->interpreters[i], error));
    sy_ports ports = sy_recorded_ports(set->chips, i);
    for (int port = 0; port < SY_PORT_COUNT; port++) ports.out[port] = &chip->sent[port];
    sy_interpreter_link(set->interpreters[i], &ports);
  }
  for (bool moved = true; moved;) {
    moved = false;
    for (size_t i = 0; i < set->count; i++) SY_TRY(advance(set, i, &moved, error));
  }
  return check_end(set, error);
}

sy_status sy_interpret_linked(sy_interpreted_chip *chips, size_t count, sy_error *error) {
  const chip_set set = {chips, (sy_interpreter **)calloc(count, sizeof(sy_interpreter *)), count};
  if (!set.interpreters) return sy_out_of_memory(error);
  const sy_status status = run(&set, error);
  for (size_t i = 0; i < count; i++) sy_interpreter_close(set.interpreters[i]);
  free((void *)set.interpreters);
  return status;
}
