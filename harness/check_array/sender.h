// Offers the weights or the activations of one tile at the array's ports, a beat at a time.
#ifndef SY_HARNESS_CHECK_ARRAY_SENDER_H
#define SY_HARNESS_CHECK_ARRAY_SENDER_H

#include "harness/check_array/driver.h"

// Time is counted in slots. A slot holds a beat or a gap, and lasts until the array is ready. A
// skewed lane is some slots behind.
typedef struct {
  sy_section stream;
  const sy_array_tile *tile;  // NULL: nothing to send
  SY_ARRAY(int) slots;        // the beat, or -1
  int position;               // the slot of the earliest lane
} sy_sender;

// Replaces what the sender held.
sy_status sy_sender_start(sy_sender *sender, sy_driver *driver, const sy_array_tile *tile,
                          sy_error *error);
void sy_sender_free(sy_sender *sender);

bool sy_sender_done(const sy_sender *sender, const sy_driver *driver);

// Before a cycle.
void sy_sender_drive(const sy_sender *sender, sy_driver *driver);

// After it. Returns the beat whose earliest lane the array took, or -1.
int sy_sender_advance(sy_sender *sender, const sy_driver *driver);

// The place of a lane in its stream's ports.
int sy_lane_place(const sy_adapter *adapter, sy_section stream, int lane);

#endif
