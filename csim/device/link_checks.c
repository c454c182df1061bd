// What the driver does for a chip with links: it says what a stuck one waits for, and at the end
// holds its wires against its program.
#include <inttypes.h>

#include "base/integers.h"
#include "base/text.h"
#include "csim/device/driver.h"
#include "csim/device/walk.h"
#include "csim/device/wires.h"
#include "csim/predict/volume.h"

enum { DRAIN_CYCLES = 64 };  // between two looks at a chip that is done

// A program's bytes through each port, in whole beats.
typedef struct {
  int64_t loaded[SY_PORT_COUNT], stored[SY_PORT_COUNT];
} port_bytes;

// Of its first instructions. Also counts what the chip's counters must have seen of them.
static port_bytes tally(const sy_host *d, uint64_t instructions) {
  const sy_job *job = d->job;
  const sy_sizes sizes = sy_sizes_of(d->geometry, &job->timing);
  sy_link_counts *counts = &d->outcome->links;
  port_bytes bytes = {0};
  bool counting = !job->counters_wait;
  sy_instruction x;
  for (size_t at = 0; instructions-- > 0 && sy_next_instruction(job->dram + job->program_address,
                                                                job->program_words, &at, &x);) {
    if (x.header.opcode == SY_OPCODE_BARRIER && x.barrier.counting != SY_COUNTING_KEEP) {
      counting = x.barrier.counting == SY_COUNTING_START;
    }
    if (!sy_uses_link(&x)) continue;
    const bool loads = x.header.opcode == SY_OPCODE_LOAD;
    (loads ? bytes.loaded : bytes.stored)[sy_port_of((uint64_t)x.transfer.dram)] +=
        x.transfer.rows * sy_round_up(x.transfer.bytes, d->geometry->bus_bytes);
    sy_outline outline;
    sy_outline_of(&x, 1, &outline);
    const uint64_t seen = counting ? sy_volume_of(&sizes, &outline).dram_bytes : 0;
    *(loads ? &counts->loaded_bytes : &counts->stored_bytes) += seen;
  }
  return bytes;
}

static void describe_wait(const sy_wires *links, int port, const char *what, sy_text *text) {
  const sy_node *nodes = links->network->nodes;
  const int peer = links->ports[port].peer;
  sy_text_printf(text, "\n  chip %" PRId64 " waits on its %s port for %s ",
                 nodes[links->self].number, sy_link_port_name(port), what);
  if (peer == SY_NO_PEER) {
    sy_text_printf(text, "no chip");
  } else {
    sy_text_printf(text, "chip %" PRId64, nodes[peer].number);
  }
}

static sy_status only_waits(sy_host *d, const sy_text *waits) {
  const sy_wires *links = d->job->links;
  links->chips[links->self].only_waited = true;
  return sy_fail(d->error, sy_blame_chip(d, "deadlock"), "%s", sy_text_string(waits));
}

static sy_status agree(sy_host *d, int port, const char *what, int64_t bytes, const char *did,
                       int64_t due) {
  if (bytes == due) return SY_OK;
  const int64_t beat = d->geometry->bus_bytes;
  return sy_fail(d->error, sy_blame_chip(d, "link"),
                 "its %s port has %s %s: it sent %" PRId64 " for the %" PRId64
                 " beats that the program has %s",
                 sy_link_port_name(port), bytes < due ? "lost" : "made up", what, bytes / beat,
                 due / beat, did);
}

// For a port that has beats to send.
static sy_status check_credits(sy_host *d, int port) {
  const sy_wires *links = d->job->links;
  const int64_t room = SY_LINK_RECEIVE_BYTES - sy_wires_held_bytes(links, port);
  if (room == 0 || !links->deadlocked) return SY_OK;
  return sy_fail(d->error, sy_blame_chip(d, "link"),
                 "its %s port has lost credits: it sends nothing, though the wire has brought it "
                 "credits for %" PRId64 " more bytes",
                 sy_link_port_name(port), room);
}

sy_status sy_explain_waits(sy_host *d, const sy_progress_registers *registers) {
  const sy_wires *links = d->job->links;
  const port_bytes retired = tally(d, sy_first_unretired(registers, SY_UNIT_LOAD));
  for (int port = 0; port < SY_PORT_COUNT && links->deadlocked; port++) {
    const int64_t credited = sy_min(links->ports[port].credited_bytes, retired.loaded[port]);
    SY_TRY(agree(d, port, "credits", credited, "loaded", retired.loaded[port]));
  }
  SY_AUTO(sy_text) waits = {0};
  const int units[] = {SY_UNIT_LOAD, SY_UNIT_STORE};
  for (size_t i = 0; i < SY_LENGTH(units); i++) {
    sy_instruction x;
    if (!sy_find_executing(d->job, registers, units[i], &x) || !sy_uses_link(&x)) continue;
    const int port = (int)sy_port_of((uint64_t)x.transfer.dram);
    if (units[i] == SY_UNIT_STORE) SY_TRY(check_credits(d, port));
    describe_wait(links, port, units[i] == SY_UNIT_LOAD ? "data from" : "room at", &waits);
    sy_text_printf(&waits, ", in instruction %" PRIu32 " (op %" PRId64 ")",
                   registers->unit_oldest[units[i]], x.header.op);
  }
  return only_waits(d, &waits);
}

static bool is_drained(const sy_wires *links, const port_bytes *due, int port) {
  return links->ports[port].sent_bytes >= due->stored[port] &&
         sy_wires_held_bytes(links, port) == 0;
}

static sy_status explain_leftovers(sy_host *d, const port_bytes *due) {
  const sy_wires *links = d->job->links;
  SY_AUTO(sy_text) waits = {0};
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    if (is_drained(links, due, port)) continue;
    const int64_t unsent = due->stored[port] - links->ports[port].sent_bytes;
    if (unsent > 0) SY_TRY(check_credits(d, port));
    describe_wait(links, port, "credits from", &waits);
    sy_text_printf(&waits, ", which has not loaded %" PRId64 " bytes. Its own program is done",
                   unsent + sy_wires_held_bytes(links, port));
  }
  return only_waits(d, &waits);
}

sy_status sy_drain_links(sy_host *d) {
  sy_wires *links = d->job->links;
  const port_bytes due = tally(d, UINT64_MAX);
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    SY_TRY(
        agree(d, port, "credits", links->ports[port].credited_bytes, "loaded", due.loaded[port]));
  }
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    while (!is_drained(links, &due, port)) {
      if (links->stuck) return explain_leftovers(d, &due);
      SY_TRY(sy_pass_cycles(d, DRAIN_CYCLES));
    }
  }
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    SY_TRY(agree(d, port, "beats", links->ports[port].sent_bytes, "stored", due.stored[port]));
    d->outcome->links.sent_bytes[port] = (uint64_t)due.stored[port];
  }
  d->outcome->links.wait_cycles = links->wait_cycles;
  sy_wires_close(links, SY_CHIP_DONE);
  return SY_OK;
}
