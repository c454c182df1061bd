// Finds, by experiment, the forbidden dependency between handshakes that made a chip hang.
#include <inttypes.h>

#include "csim/device/driver.h"

enum { TRIAL_CYCLES = 1024 };

// The chip's half of each channel's handshake, a bit for each.
static unsigned chip_signals(const sy_chip_outputs *out) {
  return (unsigned)(out->ar.valid << SY_CHANNEL_AR | out->rready << SY_CHANNEL_R |
                    out->aw.valid << SY_CHANNEL_AW | out->wvalid << SY_CHANNEL_W |
                    out->bready << SY_CHANNEL_B);
}

// Those that a burst under way still needs or, if there is none, that would start one. Others may
// rise too once a READY does, but only because the bus moves again.
static unsigned missing_signals(const sy_board *board) {
  const sy_pins *pins = &board->pins;
  const sy_write_queue *writes = &board->dram.writes;
  const size_t announced = writes->beats_announced + pins->out.aw.valid;
  const size_t offered = writes->beats_accepted + pins->out.wvalid;
  const unsigned needed =
      (unsigned)(pins->in.rvalid << SY_CHANNEL_R | pins->in.bvalid << SY_CHANNEL_B |
                 (offered < announced) << SY_CHANNEL_W | (offered > announced) << SY_CHANNEL_AW);
  const unsigned valids = 1U << SY_CHANNEL_AR | 1U << SY_CHANNEL_AW | 1U << SY_CHANNEL_W;
  return (needed ? needed : valids) & ~chip_signals(&pins->out);
}

void sy_find_deadlock(sy_host *d) {
  static const char *const signals[SY_CHANNEL_COUNT] = {"ARVALID", "RREADY", "AWVALID", "WVALID",
                                                        "BREADY"};
  static const struct {
    unsigned channels;
    const char *ready;
  } trials[] = {{0, NULL},
                {1U << SY_CHANNEL_AR, "ARREADY"},
                {1U << SY_CHANNEL_AW, "AWREADY"},
                {1U << SY_CHANNEL_W, "WREADY"}};
  sy_board *board = d->board;
  const sy_stress *stress = &board->dram.config.stress;
  if (!stress->wait_for_both && !stress->wait_for_valid && !stress->one_at_a_time) return;
  const unsigned missing = missing_signals(board);
  for (size_t trial = 0; trial < sizeof trials / sizeof *trials; trial++) {
    board->dram.eager_channels |= trials[trial].channels;
    for (int cycle = 0; cycle < TRIAL_CYCLES; cycle++) {
      d->backend->run(d->chip, 1);
      const unsigned risen = chip_signals(&board->pins.out) & missing;
      if (risen == 0) continue;
      if (!trials[trial].ready) return;
      sy_fail(d->error, sy_blame_chip(d, "bus"),
              "the chip broke a bus rule: %s waits for %s, which AXI forbids. By cycle %" PRIu64
              " it was deadlocked with a memory that waits for the chip, as a slave may",
              signals[__builtin_ctz(risen)], trials[trial].ready, d->outcome->elapsed_cycles);
      return;
    }
  }
}
