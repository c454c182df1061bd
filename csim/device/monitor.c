// Turns what the taps and the DRAM see into events.
#include "base/integers.h"
#include "csim/device/driver.h"

static bool is_listening(const sy_monitor *monitor) {
  return monitor->listener.hear && monitor->status == SY_OK && monitor->board->running;
}

// Taps fire at the edge that ends a cycle, when the board has already counted it.
static int64_t tapped_cycle(const sy_monitor *monitor) { return monitor->board->cycle - 1; }

static void tell(sy_monitor *monitor, const sy_event *event) {
  if (monitor->status != SY_OK) return;
  monitor->status = monitor->listener.hear(monitor->listener.context, event, &monitor->error);
  monitor->failed_cycle = (int64_t)event->cycle;
}

void sy_monitor_flush(sy_monitor *monitor) {
  for (int unit = 0; monitor->retiring != 0; unit++, monitor->retiring >>= 1) {
    if (!(monitor->retiring & 1)) continue;
    tell(monitor, &(sy_event){.kind = SY_EVENT_RETIRE,
                              .cycle = (uint64_t)monitor->retiring_cycle,
                              .unit = (sy_unit)unit,
                              .index = monitor->retired[unit]++});
  }
}

// The taps of one edge fire in no fixed order, and an instruction may retire with its last write.
static void enter_cycle(sy_monitor *monitor, int64_t cycle) {
  if (cycle > monitor->retiring_cycle) sy_monitor_flush(monitor);
}

// A unit's writes are those of its oldest instruction.
static void tap_write(void *context, int unit, int memory, uint64_t address, const uint8_t *bytes,
                      const uint8_t *enables, size_t count) {
  sy_monitor *monitor = context;
  if (!is_listening(monitor)) return;
  enter_cycle(monitor, tapped_cycle(monitor));
  for (unsigned first = 0, end = 0; first < count; first = end + 1) {
    for (end = first; end < count && sy_strobed(enables, end);) end++;
    if (end == first) continue;
    tell(monitor, &(sy_event){.kind = SY_EVENT_WRITE,
                              .cycle = (uint64_t)tapped_cycle(monitor),
                              .unit = (sy_unit)unit,
                              .index = monitor->retired[unit],
                              .memory = (sy_memory)memory,
                              .address = address + first,
                              .bytes = bytes + first,
                              .count = end - first});
  }
}

static void tap_store_burst(void *context, bool last, bool for_link) {
  sy_monitor *monitor = context;
  if (!is_listening(monitor)) return;
  if (!for_link) {
    monitor->store_of_burst[monitor->bursts++ % SY_LENGTH(monitor->store_of_burst)] =
        monitor->stores;
  }
  monitor->stores += last;
}

static void tap_retire(void *context, unsigned units) {
  sy_monitor *monitor = context;
  if (!is_listening(monitor)) return;
  enter_cycle(monitor, tapped_cycle(monitor));
  monitor->retiring |= units;
  monitor->retiring_cycle = tapped_cycle(monitor);
}

sy_taps sy_monitor_taps(sy_monitor *monitor) {
  return (sy_taps){tap_write, tap_store_burst, tap_retire, monitor};
}

void sy_monitor_dram_write(sy_monitor *monitor, uint64_t address, const uint8_t *bytes,
                           size_t count) {
  if (!is_listening(monitor)) return;
  const size_t burst = monitor->board->dram.writes.landed % SY_LENGTH(monitor->store_of_burst);
  enter_cycle(monitor, monitor->board->cycle);
  tell(monitor, &(sy_event){.kind = SY_EVENT_WRITE,
                            .cycle = (uint64_t)monitor->board->cycle,
                            .unit = SY_UNIT_STORE,
                            .index = monitor->store_of_burst[burst],
                            .memory = SY_MEMORY_DRAM,
                            .address = address,
                            .bytes = bytes,
                            .count = count});
}
