#include "csim/predict/cycle/vector.h"

enum { OUT = 1, LOW = 2, HIGH = 4 };

static uint32_t locate(const sy_place *place, uint32_t row, uint32_t col) {
  return place->address + row * place->row_stride + col * place->col_stride;
}

// Completes the walker's group from its row and column.
static void begin_group(sy_vector_timing *unit, const sy_sizes *sizes) {
  const sy_vector_outline *vector = unit->running;
  sy_lane_group *group = &unit->group;
  const uint32_t col = group->col, valid = sy_unmasked_cols(vector, group->row);
  uint32_t width = sy_smaller(vector->cols - col, vector->narrow ? 1 : sizes->lanes);
  if (vector->from_acc) width = sy_smaller(width, sizes->cols - unit->acc_col);
  unit->unmasked = valid > col ? sy_smaller(valid - col, width) : 0;
  unit->needed = vector->resumes && col == 0 ? 3U << SY_SLOT_LOW : 0;
  group->width = (uint16_t)width;
  group->steps = 1;
  group->acc_halves = 0;
  if (unit->unmasked == 0) return;
  unit->needed |= vector->by_group | unit->once | (col == 0 ? vector->by_row : 0U);
  unit->once = 0;
  group->steps = (uint8_t)vector->steps;
  if (vector->from_acc) {
    const sy_place *acc = &vector->slots[0];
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
  if (group->col == unit->running->cols) {
    unit->acc_col = unit->acc_tile = group->col = 0;
    unit->walking = ++group->row < unit->running->rows;
  }
  begin_group(unit, sizes);
}

static void ask(sy_vector_timing *unit, const sy_sizes *sizes) {
  const sy_vector_outline *vector = unit->running;
  uint32_t address = 0, bytes = 0;
  if (unit->needed) {
    const int slot = __builtin_ctz(unit->needed);
    const sy_place *place = &vector->slots[slot];
    address = locate(place, unit->group.row, unit->group.col);
    bytes = (vector->by_group >> slot & 1 ? unit->unmasked : 1) * place->bytes;
    unit->needed &= unit->needed - 1;
  }
  sy_lane_group *tag =
      &unit->tags[sy_reader_take(&unit->reader, SY_READER_DEPTH, sizes, address, bytes)];
  if (unit->needed) {
    tag->width = 0;
  } else {
    *tag = unit->group;
    next_group(unit, sizes);
  }
}

static void write_next(sy_vector_timing *unit, const sy_sizes *sizes) {
  const sy_vector_outline *vector = unit->running;
  const sy_lane_group *group = &unit->written;
  if (!(unit->pending & OUT)) {
    const sy_place *place = &vector->slots[unit->pending & LOW ? SY_SLOT_LOW : SY_SLOT_HIGH];
    sy_writer_take(&unit->writer, sizes, locate(place, group->row, 0), place->bytes, false);
  } else if (!vector->to_table) {
    sy_writer_take(&unit->writer, sizes, locate(&vector->out, group->row, group->col),
                   (uint32_t)group->width * vector->out.bytes, false);
  }
  unit->pending &= unit->pending - 1;
}

// Returns whether the instruction retires.
static bool step_output(sy_vector_timing *unit, const sy_sizes *sizes, sy_signals *signals) {
  const sy_vector_outline *vector = unit->running;
  sy_writer_step(&unit->writer, sizes, signals);
  if (unit->writer.idle && unit->closing && !unit->pending) return true;
  if (unit->writer.ready && unit->pending) write_next(unit, sizes);
  if (unit->has_result && !unit->pending) {
    const sy_lane_group *group = &unit->result;
    const bool row_ends = (uint32_t)group->col + group->width == vector->cols;
    unit->written = *group;
    unit->pending = (vector->stores ? OUT : 0) | (row_ends && vector->reduces ? LOW | HIGH : 0);
    unit->closing = row_ends && group->row + 1U == vector->rows;
    unit->has_result = false;
  }
  return false;
}

static void step_lanes(sy_vector_timing *unit) {
  if (unit->stepping.steps > 1) {
    unit->stepping.steps--;
  } else if (unit->stepping.steps == 1 && !unit->has_result) {
    unit->result = unit->stepping;
    unit->has_result = true;
    unit->stepping.steps = 0;
  }
}

static void step_input(sy_vector_timing *unit, const sy_sizes *sizes, sy_signals *signals) {
  const bool loaded = sy_reader_has_answer(&unit->reader);
  const bool ready = sy_reader_step(&unit->reader, SY_READER_DEPTH, sizes, signals);
  const sy_lane_group *tag = &unit->tags[unit->reader.head % SY_READER_DEPTH];
  if (loaded && tag->width == 0) {
    unit->reader.head++;
  } else if (loaded && unit->stepping.steps == 0 && !(tag->acc_halves & signals->busy_halves)) {
    unit->stepping = *tag;
    unit->reader.head++;
  }
  if (unit->walking && ready) ask(unit, sizes);
}

void sy_vector_step(sy_vector_timing *unit, const sy_sizes *sizes, const sy_outline *offer,
                    sy_signals *signals) {
  signals->moved = true;
  if (unit->starting) {
    unit->starting = unit->closing = false;
    unit->walking = true;
    unit->group = (sy_lane_group){0};
    unit->once = unit->running->once;
    begin_group(unit, sizes);
    return;
  }
  if (unit->running && !step_output(unit, sizes, signals)) {
    step_lanes(unit);
    step_input(unit, sizes, signals);
    return;
  }
  if (unit->running) signals->retired |= 1 << SY_UNIT_VECTOR;
  if (offer) signals->started |= 1 << SY_UNIT_VECTOR;
  unit->running = offer ? &offer->vector : NULL;
  unit->starting = offer;
}
