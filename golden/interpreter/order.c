// What the chip guarantees about the order of instructions.
#include "golden/interpreter/hazards.h"

static void inherit(sy_start *start, const uint32_t retired[SY_UNIT_COUNT]) {
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    if (retired[unit] > start->retired[unit]) start->retired[unit] = retired[unit];
  }
}

sy_start sy_order_next(const sy_order *order, const sy_instruction *instruction) {
  const sy_header *header = &instruction->header;
  const int64_t waits[SY_UNIT_COUNT] = {header->wait_load, header->wait_matmul, header->wait_vector,
                                        header->wait_store};
  sy_start start = {.index = order->instructions};
  inherit(&start, order->before_barrier);
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    const sy_start *earlier = order->units[unit].items;
    const int64_t count = (int64_t)order->units[unit].count;
    const bool own = unit == (int)sy_unit_of(instruction);
    if (own && count > 0) inherit(&start, earlier[count - 1].retired);
    // The instruction itself takes one place in its own unit's queue.
    const int64_t retired = count - sy_min(waits[unit], SY_QUEUE_DEPTH - own);
    if (retired <= start.retired[unit]) continue;
    start.retired[unit] = (uint32_t)retired;
    inherit(&start, earlier[retired - 1].retired);
  }
  return start;
}

sy_status sy_order_add(sy_order *order, const sy_instruction *instruction, sy_error *error) {
  if (instruction->header.opcode == SY_OPCODE_BARRIER) {
    for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
      order->before_barrier[unit] = (uint32_t)order->units[unit].count;
    }
  } else {
    const sy_start start = sy_order_next(order, instruction);
    SY_TRY(SY_PUSH(&order->units[sy_unit_of(instruction)], start, error));
  }
  order->instructions++;
  return SY_OK;
}
