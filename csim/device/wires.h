// The wires between linked chips, in memory that their processes share, with the timing of
// csim/bus/link.h. Only the files of this folder use it.
#ifndef SY_CSIM_DEVICE_WIRES_H
#define SY_CSIM_DEVICE_WIRES_H

#include <stdatomic.h>

#include "base/workers/team.h"
#include "csim/bus/board.h"
#include "csim/device/network.h"

// Credits bound what is on a wire, and the narrowest bus has 4 bytes.
#define SY_WIRE_BEATS (SY_LINK_RECEIVE_BYTES / 4)

// The receiver's cycles of beats or of credits. The count only grows.
typedef struct {
  _Alignas(128) _Atomic int64_t count;
  int64_t cycles[SY_WIRE_BEATS];
} sy_arrivals;

typedef enum { SY_CHIP_RUNS, SY_CHIP_DONE, SY_CHIP_STOPPED } sy_chip_phase;

// What one chip shows the others. It writes `cycle` after all that the earlier cycles sent.
typedef struct {
  _Alignas(128) _Atomic int64_t cycle;
  _Atomic int phase;
  atomic_bool deadlocked;  // it has found that all chips are
  _Atomic double settled;  // in ms: when it last did anything, or what it has sent arrives
  struct sy_outbox {
    sy_arrivals beats, credits;
    uint8_t bytes[SY_LINK_RECEIVE_BYTES];
  } ports[SY_PORT_COUNT];
  // How its run ended.
  sy_status status;
  sy_error error;
  bool only_waited;
} sy_shared_chip;

typedef struct {
  sy_wire_exit exit;
  int64_t sent;             // of this chip's arrivals
  int64_t known, received;  // of the neighbour's
} sy_flow;

typedef struct {
  int peer;
  sy_wire out, in;
  sy_dram_time free_at;
  sy_flow beats, credits;
  int64_t sent_bytes, credited_bytes;  // the latter for the neighbour's
  int64_t horizon;                     // before this cycle, all arrivals are known
} sy_wire_end;

// One chip's ends of its wires.
typedef struct sy_wires {
  const sy_network *network;
  sy_shared_chip *chips;
  sy_team *team;
  size_t self;
  sy_wire_end ports[SY_PORT_COUNT];
  int64_t cycle;   // 0 until the chip's counters start
  int64_t stride;  // cycles between two times that it shows its progress
  int64_t active_cycle;
  double last_arrival;  // in ms
  uint64_t dram_activity;
  bool has_run;
  int64_t idle_cycles;   // in which the chip could only wait for a link
  uint64_t wait_cycles;  // as sy_link_counts has them
  bool deadlocked;       // all chips wait
  bool stuck;            // that, or a neighbour has stopped. The wires then stand
  char violation[160];   // empty, or how the chip broke the rules of a link. Likewise
} sy_wires;

// Fills in all but the first four members.
void sy_wires_open(sy_wires *links);

// An sy_board_hook. It waits for neighbours that are behind.
bool sy_wires_step(void *context, sy_board *board);

// Tells the others that this chip's cycles have ended.
void sy_wires_close(sy_wires *links, sy_chip_phase phase);

// The bytes that a port has sent and has no credits for yet.
int64_t sy_wires_held_bytes(const sy_wires *links, int port);

#endif
