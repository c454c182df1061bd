// Offers the weights or the activations of one tile at the array's ports.
#include "harness/check_array/sender.h"

#include <stdlib.h>

sy_status sy_sender_start(sy_sender *sender, sy_driver *driver, const sy_array_tile *tile,
                          sy_error *error) {
  const sy_adapter *adapter = driver->setup.adapter;
  const bool gaps = tile->stalls && sy_adapter_get(adapter, sender->stream, SY_KEY_GAPS) &&
                    sy_adapter_has(adapter, sender->stream, SY_KEY_VALID);
  sender->tile = tile;
  sender->position = 0;
  sender->slots.count = 0;
  const int beats = sender->stream == SY_ACTIVATIONS ? tile->m : sy_adapter_beats(adapter);
  for (int beat = 0; beat < beats;) {
    const bool gap = gaps && sy_random_next(&driver->random) % 3 == 0;
    const int slot = gap ? -1 : beat++;
    SY_TRY(SY_PUSH(&sender->slots, slot, error));
  }
  return SY_OK;
}

void sy_sender_free(sy_sender *sender) { free(sender->slots.items); }

bool sy_sender_done(const sy_sender *sender, const sy_driver *driver) {
  const int spread = sy_adapter_spread(driver->setup.adapter, sender->stream);
  return !sender->tile || sender->position >= (int)sender->slots.count + spread;
}

static int beat_at(const sy_sender *sender, int delay) {
  const int slot = sender->position - delay;
  return slot >= 0 && slot < (int)sender->slots.count ? sender->slots.items[slot] : -1;
}

// The row or the column that a beat of weights is for.
static int weight_address(const sy_adapter *adapter, int beat) {
  switch (sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_LOAD)) {
    case SY_LOAD_BOTTOM_ROW_FIRST:
      return adapter->rows - 1 - beat;
    case SY_LOAD_RIGHT_COLUMN_FIRST:
      return adapter->cols - 1 - beat;
    default:
      return beat;
  }
}

static int64_t element(const sy_sender *sender, const sy_adapter *adapter, int beat, int lane) {
  const int rows = adapter->rows, cols = adapter->cols;
  if (sender->stream == SY_ACTIVATIONS) return sender->tile->activations[beat * rows + lane];
  const int64_t *weights = sender->tile->weights;
  switch (sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_LOAD)) {
    case SY_LOAD_ALL_BY_ROW:
      return weights[lane];
    case SY_LOAD_ALL_BY_COLUMN:
      return weights[lane % rows * cols + lane / rows];
    case SY_LOAD_TOP_ROW_FIRST:
    case SY_LOAD_BOTTOM_ROW_FIRST:
      return weights[weight_address(adapter, beat) * cols + lane];
    default:
      return weights[lane * cols + weight_address(adapter, beat)];
  }
}

int sy_lane_place(const sy_adapter *adapter, sy_section stream, int lane) {
  const bool reversed = sy_adapter_get(adapter, stream, SY_KEY_ORDER) == SY_ORDER_HIGH_FIRST;
  return reversed ? sy_adapter_lanes(adapter, stream) - 1 - lane : lane;
}

static void drive_address(sy_driver *driver, int beat) {
  const sy_adapter *adapter = driver->setup.adapter;
  const sy_port *port = &driver->setup.ports->at[SY_WEIGHTS][SY_KEY_ADDRESS];
  const int address = beat < 0 ? -1 : weight_address(adapter, beat);
  if (sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_ADDRESS_CODE) == SY_ADDRESS_ONE_HOT) {
    for (int i = 0; i < port->lanes; i++) sy_port_write(port, i, i == address, driver->inputs);
  } else if (address >= 0) {
    sy_port_write(port, 0, (uint64_t)address, driver->inputs);
  }
}

void sy_sender_drive(const sy_sender *sender, sy_driver *driver) {
  const sy_adapter *adapter = driver->setup.adapter;
  const sy_section stream = sender->stream;
  const sy_port *data = &driver->setup.ports->at[stream][SY_KEY_DATA];
  const sy_port *valid = &driver->setup.ports->at[stream][SY_KEY_VALID];
  const bool has_valid = valid->shape != SY_PORT_ABSENT;
  const bool noise = has_valid && sy_adapter_get(adapter, stream, SY_KEY_IDLE) == SY_IDLE_RANDOM;
  const bool hold = stream == SY_WEIGHTS && !has_valid;
  for (int lane = 0; lane < data->lanes; lane++) {
    const int beat = beat_at(sender, sy_adapter_delay(adapter, stream, lane));
    const int place = sy_lane_place(adapter, stream, lane);
    if (beat >= 0) {
      sy_port_write(data, place, (uint64_t)element(sender, adapter, beat, lane), driver->inputs);
    } else if (!hold) {
      sy_port_write(data, place, noise ? sy_random_next(&driver->random) : 0, driver->inputs);
    }
    if (valid->lanes > 1) sy_port_write(valid, place, beat >= 0, driver->inputs);
  }
  if (valid->lanes == 1) sy_port_write(valid, 0, beat_at(sender, 0) >= 0, driver->inputs);
  if (stream == SY_WEIGHTS) drive_address(driver, beat_at(sender, 0));
}

int sy_sender_advance(sy_sender *sender, const sy_driver *driver) {
  if (sy_sender_done(sender, driver)) return -1;
  const sy_port *ready = &driver->setup.ports->at[sender->stream][SY_KEY_READY];
  const int beat = beat_at(sender, 0);
  if (beat >= 0 && ready->shape != SY_PORT_ABSENT && !sy_port_read(ready, 0, driver->outputs)) {
    return -1;
  }
  sender->position++;
  return beat;
}
