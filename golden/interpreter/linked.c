#include "golden/interpreter/linked.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "golden/isa/format.h"

typedef struct {
  sy_interpreted_chip *chips;
  struct running_chip {
    sy_interpreter *interpreter;
    uint8_t *dram;
  } * running;
  size_t count;
} chip_set;

sy_link_streams sy_recorded_streams(const sy_interpreted_chip *chips, size_t chip) {
  sy_link_streams ports = {0};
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
  const sy_link_stream *sent = &set->chips[chip].sent[port];
  if (sent->messages.count == 0) return NULL;
  const sy_interpreter *peer = set->running[set->chips[chip].peers[port]].interpreter;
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
  const sy_interpreted *progress = sy_interpreter_progress(set->running[chip].interpreter);
  const uint64_t before = progress->instructions;
  sy_status status = SY_OK;
  while (status == SY_OK && !progress->done && full_port(set, chip) < 0) {
    status = sy_interpreter_step(set->running[chip].interpreter, NULL, error);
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
  const sy_interpreted *progress = sy_interpreter_progress(set->running[chip].interpreter);
  if (progress->done) return;
  const bool sends = !progress->waits;
  const int port = sends ? full_port(set, chip) : (int)progress->port;
  const int peer = set->chips[chip].peers[port];
  sy_text_printf(
      text,
      "\n  chip %" PRId64 " waits in instruction %" PRIu64 " on its %s port for %s chip %" PRId64
      "%s",
      set->chips[chip].number, progress->instructions - sends, sy_link_port_name(port),
      sends ? "room at" : "data from", set->chips[peer].number,
      sy_interpreter_progress(set->running[peer].interpreter)->done ? ", which is done" : "");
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
                     set->chips[chip].number, sy_link_port_name(port));
    }
  }
  return SY_OK;
}

static sy_status run(const chip_set *set, sy_error *error) {
  for (size_t i = 0; i < set->count; i++) {
    sy_interpreted_chip *chip = &set->chips[i];
    sy_boot boot = chip->boot;
    boot.dram = set->running[i].dram = malloc(boot.dram_bytes);
    if (!boot.dram) return sy_out_of_memory(error);
    memcpy(boot.dram, chip->boot.dram, boot.dram_bytes);
    SY_TRY(sy_interpreter_open(&chip->geometry, &boot, &set->running[i].interpreter, error));
    sy_link_streams ports = sy_recorded_streams(set->chips, i);
    for (int port = 0; port < SY_PORT_COUNT; port++) ports.out[port] = &chip->sent[port];
    sy_interpreter_link(set->running[i].interpreter, &ports);
  }
  for (bool moved = true; moved;) {
    moved = false;
    for (size_t i = 0; i < set->count; i++) SY_TRY(advance(set, i, &moved, error));
  }
  return check_end(set, error);
}

sy_status sy_interpret_linked(sy_interpreted_chip *chips, size_t count, sy_error *error) {
  const chip_set set = {chips, calloc(count, sizeof *set.running), count};
  if (!set.running) return sy_out_of_memory(error);
  const sy_status status = run(&set, error);
  for (size_t i = 0; i < count; i++) {
    sy_interpreter_close(set.running[i].interpreter);
    free(set.running[i].dram);
  }
  free(set.running);
  return status;
}
