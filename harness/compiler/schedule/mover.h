// Brings operands into SRAM and results out of it, and finds what each instruction must wait for.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_MOVER_H
#define SY_HARNESS_COMPILER_SCHEDULE_MOVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "harness/compiler/compiler.h"
#include "harness/compiler/emit/emitter.h"
#include "harness/compiler/schedule/scoreboard.h"

#define SY_VALID_RECTS 8
#define SY_RING_TASKS 512

// A place in SRAM for part of a tensor. Unless it is `complete`, its bytes load when they are first
// read, and what is written to it goes on to DRAM at once.
typedef struct {
  int64_t address, pitch;
  int64_t top, left;  // the byte of the tensor that lies at `address`
  int64_t right;      // where its rows end in the tensor; 0 for a reuse buffer
  bool complete;
  sy_dependencies vacated;  // the last uses of the same addresses by others
  // Bit d: the kernel d before `first_kernel` uses them, and is not yet part of `vacated`.
  uint64_t owners;
  size_t first_kernel;
  sy_rect valid[SY_VALID_RECTS];
  size_t valid_count;
  sy_scoreboard scoreboard;  // counted from (top, left), which a reuse buffer moves
} sy_buffer;

// The bytes of one operand of one instruction.
typedef struct {
  size_t tensor;
  sy_rect rect;
  bool reads, writes, feeds_array;
  sy_buffer *buffer;       // NULL: it goes through the ring
  int64_t address, pitch;  // set by sy_mover_load
} sy_piece;

// Each task takes the next bytes of the ring, and so waits for the tasks that had them a lap ago.
typedef struct {
  int64_t address, bytes;
  int64_t position;  // counts on over the laps
  struct {
    int64_t position;
    sy_dependencies users;
  } tasks[SY_RING_TASKS];
  size_t oldest, count;
  sy_dependencies passed;  // the users of every task that has been overtaken
} sy_ring_buffer;

typedef struct {
  const sy_kernel_graph *graph;
  const sy_target *target;
  const sy_home *homes;
  sy_scoreboard **dram;  // by tensor; NULL unless the program writes its home
  sy_emitter *emitter;
  sy_ring_buffer ring_buffer;
  // Transfers through links keep one order, which is the same on all chips.
  sy_link_order last_link;
  struct {
    int64_t store, cycles;
  } last_sends[SY_PORT_COUNT];  // and their time on the wire
} sy_mover;

// One instruction, with its transfers.
typedef struct {
  size_t op;
  sy_piece pieces[SY_MAX_USES];
  size_t piece_count;
  sy_dependencies after;  // what the instruction must follow
  sy_dependencies done;   // the instruction and its stores
  bool in_ring;
} sy_task;

// Gives each piece an address, adds the loads, and raises task->after.
void sy_mover_load(sy_mover *mover, sy_task *task);

// Call once the instruction has been added to `stream`. Adds the stores, and sets task->done.
void sy_mover_store(sy_mover *mover, sy_task *task, sy_stream stream);

// An estimate of when the results that a piece reads can be in SRAM.
int64_t sy_mover_ready_time(const sy_mover *mover, const sy_piece *piece, sy_stream reader);

// Adds the transfers for a piece that has an address, and says nothing of them to its buffer.
void sy_mover_transfer(sy_mover *mover, sy_stream stream, size_t op, const sy_piece *piece,
                       const sy_dependencies *after);

#endif
