// The kernels that are open to the scheduler, and which of them can go on with their next block.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_ISSUE_WINDOW_H
#define SY_HARNESS_COMPILER_SCHEDULE_ISSUE_WINDOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "harness/compiler/schedule/loop_nest.h"
#include "harness/compiler/schedule/repeats.h"

typedef enum {
  SY_ENTRY_UNCHECKED,
  SY_ENTRY_BLOCKED,  // until an earlier kernel gets on
  SY_ENTRY_READY,
  SY_ENTRY_BEGUN,  // it has no next block, but its last ones are under way
  SY_ENTRY_COMPLETE,
} sy_entry_state;

typedef struct {
  size_t index;  // of the kernel
  sy_entry_state state;
  sy_estimate estimate;
  sy_rect next;      // block
  sy_rect left;      // around its work that has no instructions yet
  uint64_t hazards;  // bit d: it may have a hazard with the kernel d before it
  uint64_t waiters;  // bit d: the kernel d after it is blocked by it
  sy_loop_nest nest;
  sy_repeats repeats;
} sy_open_kernel;

typedef struct {
  sy_mover *mover;
  const sy_mapping *mapping;
  size_t oldest, end;  // the kernels from the oldest that is not complete
  sy_open_kernel entries[SY_ISSUE_WINDOW];
  sy_buffer **buffers;         // by tensor, while an open kernel may use it
  sy_dependencies *completed;  // by count of kernels: all of their instructions
} sy_issue_window;

// The window must be zeroed, and be closed also after a failure.
sy_status sy_issue_window_open(sy_issue_window *window, sy_mover *mover, const sy_mapping *mapping,
                               sy_error *error);
void sy_issue_window_close(sy_issue_window *window);

static inline sy_open_kernel *sy_issue_window_entry(sy_issue_window *window, size_t index) {
  return &window->entries[index % SY_ISSUE_WINDOW];
}

// Makes an unchecked entry ready or blocked.
void sy_issue_window_check(sy_issue_window *window, sy_open_kernel *entry);

// Hands out the next block of a ready entry.
sy_rect sy_issue_window_take(sy_open_kernel *entry);

// Call after each strip. It lets complete kernels go, and new ones in.
sy_status sy_issue_window_advance(sy_issue_window *window, sy_open_kernel *entry,
                                  const sy_block *block, sy_error *error);

#endif
