// Random transfers and matmuls. draw_vector.c has the vector instructions.
#include "harness/campaigns/regress/draw.h"

#include "base/integers.h"
#include "harness/campaigns/regress/assembler.h"

int64_t sy_draw_extent(sy_generator *gen, int64_t unit, int64_t most) {
  const int64_t multiple = unit * sy_draw(gen, 1, 2);
  const int64_t anything = sy_draw(gen, 1, 3 * unit);
  const int64_t choices[] = {1, multiple - 1, multiple, multiple, multiple + 1, anything, anything};
  return sy_clamp(choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)], 1, most);
}

// `stripe` is the distance at which the same bank or bus lane comes round again.
static int64_t draw_pitch(sy_generator *gen, int64_t bytes, int64_t stripe) {
  const int64_t overlapping = sy_draw(gen, 0, bytes);
  const int64_t loose = bytes + sy_draw(gen, 1, 9);
  const int64_t choices[] = {bytes, bytes, loose, loose, sy_round_up(bytes, stripe), overlapping};
  return choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)];
}

sy_placement sy_draw_placement(sy_generator *gen, int64_t rows, int64_t bytes) {
  const int64_t line = sy_line_bytes(&gen->geometry);
  const int64_t stripe = sy_one_in(gen, 2) ? line : line * gen->geometry.banks;
  int64_t pitch = draw_pitch(gen, bytes, stripe);
  if (rows == 1) {
    pitch = sy_draw(gen, 0, SY_TRANSFER_SRAM_PITCH_MAX);
  } else {
    pitch = sy_min(pitch, (gen->sram_bytes - bytes) / (rows - 1));
  }
  const int64_t first = gen->sram;
  const int64_t last = first + gen->sram_bytes - bytes - (rows - 1) * pitch;
  const int64_t anywhere = sy_draw(gen, first, last);
  const int64_t aligned = sy_max(first, anywhere / line * line);
  const int64_t choices[] = {first, last, aligned, aligned, anywhere, anywhere, anywhere, anywhere};
  return (sy_placement){choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)], pitch};
}

// Often across or up to a 4 KiB boundary, and among few enough pages that stores and loads meet.
static int64_t draw_dram_address(sy_generator *gen, int64_t bytes, int64_t span) {
  const int64_t boundary = 4096 * sy_draw(gen, 1, 2);
  const int64_t across = boundary - sy_draw(gen, 0, bytes);
  const int64_t anywhere = sy_draw(gen, 0, SY_DATA_BYTES);
  const int64_t aligned = anywhere / gen->geometry.bus_bytes * gen->geometry.bus_bytes;
  const int64_t choices[] = {boundary - bytes, across, across, anywhere, anywhere, aligned};
  return sy_clamp(choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)], 0, SY_DATA_BYTES - span);
}

sy_transfer sy_draw_transfer(sy_generator *gen, bool small) {
  const int64_t bus = gen->geometry.bus_bytes;
  sy_transfer t = {.traffic = sy_draw(gen, 0, SY_TRAFFIC_COUNT - 1)};
  t.bytes = sy_draw_extent(gen, sy_one_in(gen, 3) ? 4 : bus, small ? bus : 1024);
  t.rows = sy_draw(gen, 1, small ? 1 : 6);
  if (!small && sy_one_in(gen, 8)) {  // long rows, or more short ones than bursts may be in flight
    const bool tall = sy_one_in(gen, 2);
    t.bytes = sy_draw(gen, 1, tall ? 4 : sy_min(gen->sram_bytes, 4096));
    t.rows = tall ? sy_draw(gen, 100, 200) : sy_draw(gen, 1, 2);
  }
  const sy_placement sram = sy_draw_placement(gen, t.rows, t.bytes);
  t.sram = sram.address;
  t.sram_pitch = sram.pitch;
  t.dram_pitch = draw_pitch(gen, t.bytes, t.rows <= 6 && sy_one_in(gen, 3) ? 4096 : bus);
  if (t.rows == 1) t.dram_pitch = sy_draw(gen, 0, SY_TRANSFER_DRAM_PITCH_MAX);
  t.dram = draw_dram_address(gen, t.bytes, t.bytes + (t.rows - 1) * t.dram_pitch);
  return t;
}

sy_matmul sy_draw_matmul(sy_generator *gen, bool small) {
  const sy_geometry *g = &gen->geometry;
  sy_matmul m = {.a_unsigned = sy_one_in(gen, 2)};
  m.accumulate = sy_one_in(gen, 2);
  m.serial = sy_one_in(gen, 5);
  m.w_transposed = sy_one_in(gen, 3);
  m.w_int4 = !m.w_transposed && sy_one_in(gen, 3);
  m.k = sy_draw_extent(gen, g->rows, small ? g->rows : 1024);
  m.n = sy_draw_extent(gen, g->cols, small ? g->cols : gen->acc_rows * g->cols);
  const int64_t col_tiles = sy_ceil_div(m.n, g->cols);
  m.m = sy_draw_extent(gen, sy_band_rows(g), small ? 2 : gen->acc_rows / col_tiles);
  m.acc = gen->acc + sy_draw(gen, 0, gen->acc_rows - m.m * col_tiles);
  const sy_placement a = sy_draw_placement(gen, m.m, m.k);
  const sy_placement w = m.w_transposed
                             ? sy_draw_placement(gen, m.n, m.k)
                             : sy_draw_placement(gen, m.k, m.w_int4 ? sy_ceil_div(m.n, 2) : m.n);
  m.a = a.address;
  m.a_pitch = a.pitch;
  m.w = w.address;
  m.w_pitch = w.pitch;
  return m;
}
