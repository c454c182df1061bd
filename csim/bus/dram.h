// The memory on the chip's AXI4 port, with the timing of timing.h. It expects a master that keeps
// the rules. Like real hardware it is clocked: what it drives depends only on earlier cycles.
//
// A burst reads its bytes when its address is accepted, and a write lands only when its response
// is due. So a chip that does not wait for a response reads stale data.
#ifndef SY_CSIM_BUS_DRAM_H
#define SY_CSIM_BUS_DRAM_H

#include <stddef.h>

#include "base/random.h"
#include "csim/bus/pins.h"
#include "csim/bus/stress.h"
#include "csim/bus/timing.h"

// Powers of two. Each is more than the chip ever has in flight.
#define SY_DRAM_BURSTS 512
#define SY_DRAM_READ_BYTES 65536

// Where the bytes are. An access lies within one page, and returns false for a bus error. It may
// set `delay` to hold its data or its response back for that many cycles.
typedef struct {
  bool (*access)(void *context, bool write, uint64_t address, uint8_t *bytes, size_t count,
                 int64_t *delay);
  void *context;
} sy_storage;

typedef struct {
  uint64_t address, end;  // the bytes still to send
  uint64_t number;        // among the reads of both IDs, from 1
  sy_dram_time through;   // of the next beat
  int64_t earliest;
  size_t offset;  // of the next beat's bytes in the queue's data
  uint8_t size;
  bool failed;
} sy_read_burst;

// The reads of one ID. Every count only grows, and is taken modulo its array's length.
typedef struct {
  size_t accepted, sent;
  size_t bytes_accepted, bytes_sent;
  sy_read_burst bursts[SY_DRAM_BURSTS];
  uint8_t data[SY_DRAM_READ_BYTES + SY_AXI_PAGE_BYTES];  // a burst runs on past the end
} sy_read_queue;

typedef struct {
  sy_axi_request request;
  int64_t extra_latency;
  int64_t earliest;  // of its response
  bool failed;
} sy_write_burst;

typedef struct {
  int64_t through;  // a cycle
  unsigned count;   // of strobes
  uint8_t strobes[SY_MAX_BUS_BYTES / 8];
  uint8_t data[SY_MAX_BUS_BYTES];
} sy_write_beat;

typedef struct {
  size_t accepted, landed, answered;
  size_t beats_accepted, beats_landed;
  size_t beats_announced;  // by the addresses accepted
  sy_write_burst bursts[SY_DRAM_BURSTS];
  sy_write_beat beats[SY_DRAM_WRITE_BEATS];
} sy_write_queue;

typedef struct {
  unsigned bus_bytes;
  sy_dram_timing timing;
  sy_stress stress;
  sy_storage storage;
} sy_dram_config;

enum { SY_CHANNEL_AR, SY_CHANNEL_R, SY_CHANNEL_AW, SY_CHANNEL_W, SY_CHANNEL_B, SY_CHANNEL_COUNT };

typedef struct {
  sy_dram_config config;
  int64_t cycle;
  uint64_t read_bytes, write_bytes;  // of the beats taken so far
  int64_t wait_cycles;               // cycles in which the chip could only wait for this memory

  unsigned eager_channels;  // a bit for each whose READY waits for nothing, whatever the stress
  sy_dram_time free_at;
  unsigned offered_bytes;  // of the read beat on the bus
  sy_random random;
  uint8_t stall_levels[SY_CHANNEL_COUNT];  // in 256ths
  sy_write_queue writes;
  sy_read_queue reads[2];
} sy_dram;

void sy_dram_reset(sy_dram *dram, const sy_dram_config *config);

// Takes the handshakes of one cycle, and replaces its own inputs with those of the next.
void sy_dram_step(sy_dram *dram, sy_pins *pins);

// Bursts that were accepted and are not yet answered in full.
size_t sy_dram_open_reads(const sy_dram *dram, const sy_pins *pins);
size_t sy_dram_open_writes(const sy_dram *dram);

#endif
