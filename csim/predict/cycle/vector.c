#include "csim/predict/cycle/vector.h"

enum { OUT = 1, LOW = 2, HIGH = 4 };

static uint32_t locate(const sy_operand_outline *operand, uint32_t row, uint32_t col) {
  return operand->address + row * operand->row_stride + col * operand->col_stride;
}

// Completes the walker's group from its row and column.
static void begin_group(sy_vector_timing *unit, const sy_sizes *sizes) {
  sy_lane_group *group = &unit->group;
  const sy_vector_outline *vector = group->vector;
  const uint32_t col = group->col, valid = sy_unmasked_cols(vector, group->row);
  uint32_t width = sy_smaller(vector->cols - col, vector->narrow ? 1 : sizes->lanes);
  if (vector->from_acc) width = sy_smaller(width, sizes->cols - unit->acc_col);
  unit->unmasked = valid > col ? sy_smaller(valid - col, width) : 0;
  unit->needed = vector->resumes && col == 0 ? 3U << SY_SLOT_LOW : 0;
  group->width = (uint16_t)width;
  group->live = unit->unmasked != 0;
  group->acc_halves = 0;
  if (!group->live) return;
  unit->needed |= unit->by_group | unit->once;
  unit->once = 0;
  if (col == 0 && group->row < unit->next_bundle) {
    unit->needed |= vector->by_row & ~unit->bundled;
  } else if (col == 0) {
    unit->needed |= vector->by_row;
    unit->next_bundle = group->row + sy_bundle_rows(sizes);
  }
  if (vector->from_acc) {
    const sy_operand_outline *acc = &vector->slots[0];
    const uint32_t row = acc->address + group->row + unit->acc_tile * acc->row_stride;
    group->acc_halves = row >= sizes->acc_half ? 2 : 1;
  }
}

static void next_group(sy_vector_timing *unit, const sy_sizes *sizes) {
  sy_lane_group *group = &unit->group;
  group->col += group->width;
  unit->acc_col += group->width;
  if (unit->acc_col >= sizes->cols) {
    unit->acc_col = 0;
    unit->acc_tile++;
  }
  if (group->col == group->vector->cols) {
    unit->acc_col = unit->acc_tile = group->col = 0;
    unit->walking = ++group->row < group->vector->rows;
  }
  begin_group(unit, sizes);
}

static sy_address_range range_of(const sy_operand_outline *operand, uint32_t rows, uint32_t cols) {
  return (sy_address_range){operand->address, locate(operand, rows - 1, 0) + cols * operand->bytes};
}

// write_fence.sv
static void set_fence(sy_vector_timing *unit, const sy_vector_outline *older,
                      const sy_vector_outline *newer) {
  const sy_address_range none = {0};
  unit->fences_all = older->narrow || newer->narrow;
  unit->fenced[0] = older->stores ? range_of(&older->out, older->rows, older->cols) : none;
  unit->fenced[1] = older->reduces ? range_of(&older->slots[SY_SLOT_LOW], older->rows, 1) : none;
  unit->fenced[2] = older->reduces ? range_of(&older->slots[SY_SLOT_HIGH], older->rows, 1) : none;
}

static bool collides(const sy_vector_timing *unit, sy_address_range row) {
  for (size_t i = 0; i < SY_LENGTH(unit->fenced); i++) {
    if (row.first < unit->fenced[i].end && row.end > unit->fenced[i].first) return true;
  }
  return unit->fences_all;
}

static void ask(sy_vector_timing *unit, const sy_sizes *sizes) {
  const sy_vector_outline *vector = unit->group.vector;
  uint32_t address = 0, bytes = 0;
  sy_address_range row = {0};
  if (unit->needed) {
    const int slot = __builtin_ctz(unit->needed);
    const sy_operand_outline *operand = &vector->slots[slot];
    address = locate(operand, unit->group.row, unit->group.col);
    bytes = operand->bytes;
    if (vector->by_group >> slot & 1) bytes *= unit->unmasked;
    if (unit->bundled >> slot & 1)
      bytes *= sy_smaller(unit->next_bundle, vector->rows) - unit->group.row;
    row.first = locate(operand, unit->group.row, 0);
    row.end = row.first + (vector->by_group >> slot & 1 ? vector->cols * operand->bytes : bytes);
  }
  if (unit->unretired > 1 && collides(unit, row)) return;
  unit->needed &= unit->needed - 1;
  sy_lane_group *tag =
      &unit->tags[sy_reader_take(&unit->reader, SY_READER_DEPTH, sizes, address, bytes)];
  if (unit->needed) {
    tag->width = 0;
  } else {
    *tag = unit->group;
    next_group(unit, sizes);
  }
}

static bool ends_row(const sy_lane_group *group) {
  return (uint32_t)group->col + group->width == group->vector->cols;
}

static bool ends_extent(const sy_lane_group *group) {
  return ends_row(group) && group->row + 1U == group->vector->rows;
}

// vector_output.sv: at most one write, of the oldest group.
static void write_next(sy_vector_timing *unit, const sy_sizes *sizes) {
  sy_begun_group *oldest = &unit->unwritten[unit->written % SY_VECTOR_UNWRITTEN];
  const sy_lane_group *group = &oldest->group;
  const sy_vector_outline *vector = group->vector;
  if (oldest->pending & OUT) {
    if (unit->now < oldest->emits + SY_VECTOR_RESULT_LATENCY) return;
    if (vector->stores && !vector->to_table) {
      sy_bank_port_take(&unit->writer, sizes, locate(&vector->out, group->row, group->col),
                        (uint32_t)group->width * vector->out.bytes, false);
    }
  } else {
    if (unit->now < oldest->emits + sy_vector_total_latency(sizes, vector->extra_step)) return;
    const sy_operand_outline *operand =
        &vector->slots[oldest->pending & LOW ? SY_SLOT_LOW : SY_SLOT_HIGH];
    sy_bank_port_take(&unit->writer, sizes, locate(operand, group->row, 0), operand->bytes, false);
  }
  oldest->pending &= oldest->pending - 1;
  if (oldest->pending) return;
  unit->written++;
  unit->closing = ends_extent(group);
}

// step_scheduler.sv: the oldest waiting group takes this cycle's turn, if that is free.
static void take_turn(sy_vector_timing *unit, const sy_signals *signals) {
  const sy_lane_group *group = &unit->waiting[unit->begun % SY_VECTOR_WAITING];
  const sy_vector_outline *vector = group->vector;
  int64_t *free_from = &unit->free_from[(uint64_t)unit->now % SY_VECTOR_TURNS];
  if (unit->now < *free_from || group->acc_halves & signals->busy_halves) return;
  int64_t emits = unit->now;
  if (group->live) emits += (int64_t)(vector->steps - 1) * SY_VECTOR_TURNS;
  while (emits <= unit->last_emits) emits += SY_VECTOR_TURNS;
  unit->last_emits = emits;
  *free_from = emits + (vector->extra_step ? 2 : 1) * (int64_t)SY_VECTOR_TURNS;
  if (ends_extent(group)) unit->begins_from = *free_from - SY_VECTOR_TURNS + SY_VECTOR_HANDOVER;
  unit->begun++;
  const unsigned pending = (vector->stores || !vector->reduces ? OUT : 0) |
                           (vector->reduces && ends_row(group) ? LOW | HIGH : 0);
  if (!pending) return;
  unit->unwritten[unit->queued++ % SY_VECTOR_UNWRITTEN] = (sy_begun_group){*group, pending, emits};
}

// Returns whether an instruction retires. Each stage sees the counts as the cycle began.
static bool run(sy_vector_timing *unit, const sy_sizes *sizes, sy_signals *signals) {
  const uint32_t unwritten = unit->queued - unit->written, waiting = unit->loaded - unit->begun;
  sy_writer_step(&unit->writer, sizes, signals);
  const bool retires = unit->closing && unit->writer.idle;
  if (unwritten && unit->writer.ready && !unit->closing && unit->now >= unit->writes_from) {
    write_next(unit, sizes);
  }
  if (waiting && unwritten < SY_VECTOR_UNWRITTEN && unit->now >= unit->begins_from) {
    take_turn(unit, signals);
  }

  const bool answered = sy_reader_has_answer(&unit->reader);
  const bool ready = sy_reader_step(&unit->reader, SY_READER_DEPTH, sizes, signals);
  if (answered && waiting < SY_VECTOR_WAITING) {
    const sy_lane_group *tag = &unit->tags[unit->reader.head++ % SY_READER_DEPTH];
    if (tag->width) unit->waiting[unit->loaded++ % SY_VECTOR_WAITING] = *tag;
  }
  if (unit->walking && ready && unit->now >= unit->asks_from) ask(unit, sizes);
  return retires;
}

static void start(sy_vector_timing *unit, const sy_sizes *sizes, const sy_vector_outline *vector) {
  if (unit->unretired++) set_fence(unit, unit->group.vector, vector);
  unit->walking = true;
  unit->asks_from = unit->now + SY_VECTOR_WALK_LATENCY;
  unit->group = (sy_lane_group){.vector = vector};
  unit->once = sy_loaded_once(sizes, vector);
  unit->by_group = vector->by_group & ~unit->once;
  unit->bundled = sy_loaded_in_bundles(vector);
  unit->next_bundle = 0;
  begin_group(unit, sizes);
}

void sy_vector_step(sy_vector_timing *unit, const sy_sizes *sizes, const sy_outline *offer,
                    sy_signals *signals) {
  signals->moved = true;
  unit->now++;
  const bool ready = !unit->walking && unit->unretired < 2;
  if (unit->unretired && run(unit, sizes, signals)) {
    signals->retired |= 1 << SY_UNIT_VECTOR;
    unit->unretired--;
    unit->closing = false;
    unit->writes_from = unit->now + SY_VECTOR_HANDOVER;
  }
  if (!offer || !ready) return;
  signals->started |= 1 << SY_UNIT_VECTOR;
  start(unit, sizes, &offer->vector);
}
