#include "csim/predict/volume.h"

#include "csim/predict/bursts.h"
#include "csim/predict/cycle/ports.h"
#include "csim/predict/vector_depths.h"

// Cycles from a vector instruction's start to its first step, if that needs one load: the walker,
// the reader with its grant and its queue, and the wait for a turn. Then from its last write to its
// retirement.
enum {
  VECTOR_FRONT = SY_VECTOR_WALK_LATENCY + 1 + SY_READ_STAGES + 1 + 1,
  VECTOR_BACK = 1 + SY_WRITE_STAGES,
};

static uint32_t parts(uint32_t whole, uint32_t part) { return (whole + part - 1) / part; }

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

static void add_rows(const sy_sizes *sizes, uint64_t address, uint32_t bytes, uint64_t rows,
                     bool reading, sy_volume *volume) {
  const uint32_t bus = sizes->bus_bytes, shift = (uint32_t)__builtin_ctz(bus);
  const uint32_t end = ((uint32_t)address & (bus - 1)) + bytes;
  const uint32_t tail = end <= bus ? bytes : end & (bus - 1);
  volume->work += rows * ((end + bus - 1) >> shift);
  volume->bursts += rows * (((end >> shift) + SY_BURST_BEATS - 1) / SY_BURST_BEATS);
  if (tail == 0) return;
  if (end != bus) volume->bursts += rows;
  if (reading)
    volume->dram_bytes += rows * sy_burst_at(sizes, address + bytes - tail, tail).unwanted;
}

// Rows that start at the same place in a beat are alike. `bursts` supposes that each row starts in
// the first beat of a block.
static sy_volume transfer_volume(const sy_sizes *sizes, const sy_transfer_outline *transfer,
                                 bool reading) {
  sy_volume volume = {.dram_bytes = (uint64_t)transfer->rows * transfer->bytes};
  *(reading ? &volume.sram_write_bytes : &volume.sram_read_bytes) = volume.dram_bytes;
  const uint32_t period =
      sizes->bus_bytes >> __builtin_ctzll(transfer->dram_pitch | sizes->bus_bytes);
  for (uint32_t row = 0; row < sy_smaller(period, transfer->rows); row++) {
    add_rows(sizes, transfer->dram + row * transfer->dram_pitch, transfer->bytes,
             parts(transfer->rows - row, period), reading, &volume);
  }
  return volume;
}

// How often W passes through the array: in the output-stationary one, once for each strip of A.
static uint32_t weight_passes(const sy_sizes *sizes, const sy_matmul_outline *matmul) {
  return sizes->output_stationary ? parts(matmul->m, sizes->rows) : 1;
}

uint32_t sy_drain_period(const sy_sizes *sizes, const sy_matmul_outline *matmul) {
  if (!sizes->output_stationary || !matmul->serial) return 0;
  return matmul->m + weight_passes(sizes, matmul) * (sy_array_depth(sizes) - sizes->rows);
}

uint32_t sy_shift_cycles(const sy_sizes *sizes, bool transposed, bool serial) {
  if (sizes->output_stationary) return larger(sizes->rows, transposed ? sizes->cols : 0);
  if (!serial) return transposed ? sizes->cols : sizes->port_rows;
  return (transposed ? sizes->cols : sizes->rows) + sy_array_depth(sizes);
}

// Cycles from one tile's first row to the next one's, when no bank is lost.
static uint32_t tile_period(const sy_sizes *sizes, const sy_matmul_outline *matmul) {
  const uint32_t shift = sy_shift_cycles(sizes, matmul->transposed, matmul->serial);
  if (sizes->output_stationary) return weight_passes(sizes, matmul) * shift;
  return matmul->serial ? shift + matmul->m : larger(shift, matmul->m);
}

static sy_volume matmul_volume(const sy_sizes *sizes, const sy_matmul_outline *matmul) {
  const uint64_t m = matmul->m, n = matmul->n, k = matmul->k;
  const uint64_t col_tiles = parts(matmul->n, sizes->cols);
  const uint64_t tiles = col_tiles * parts(matmul->k, sizes->rows);
  // A tile of int4 that starts in the middle of a byte reads that byte again.
  const uint64_t shared_bytes = sizes->cols % 2 * (col_tiles / 2);
  const uint64_t row_bytes = matmul->int4 ? (n + 1) / 2 + shared_bytes : n;
  const uint64_t w_bytes = k * row_bytes * weight_passes(sizes, matmul);
  return (sy_volume){
      .work = tiles * tile_period(sizes, matmul) + col_tiles * sy_drain_period(sizes, matmul),
      .macs = m * n * k,
      .array_rows = tiles * m,
      .sram_read_bytes = k * m * col_tiles + w_bytes,
      .w_bytes = w_bytes};
}

static uint32_t element_bytes(const sy_vector_outline *vector, unsigned slots) {
  uint32_t bytes = 0;
  for (; slots; slots &= slots - 1) bytes += vector->slots[__builtin_ctz(slots)].bytes;
  return bytes;
}

static uint32_t groups_in(const sy_sizes *sizes, const sy_vector_outline *vector, uint32_t cols) {
  if (vector->narrow) return cols;
  if (!vector->from_acc) return parts(cols, sizes->lanes);
  return cols / sizes->cols * parts(sizes->cols, sizes->lanes) +
         parts(cols % sizes->cols, sizes->lanes);
}

// The busiest of the reading port, the lanes and the writing port sets the time of a bundle of
// rows.
static uint32_t bundle_work(const sy_sizes *sizes, const sy_vector_outline *vector,
                            unsigned by_group, uint32_t valid) {
  const uint32_t groups = groups_in(sizes, vector, vector->cols);
  const uint32_t live = valid == vector->cols ? groups : groups_in(sizes, vector, valid);
  const uint32_t group_loads = (uint32_t)__builtin_popcount(by_group);
  const uint32_t bundle_loads = (uint32_t)__builtin_popcount(sy_loaded_in_bundles(vector));
  const uint32_t row_loads =
      (uint32_t)__builtin_popcount(vector->by_row) - bundle_loads + 2 * vector->resumes;
  const uint32_t loads = live * group_loads + row_loads + groups - live;
  const uint32_t steps = live * vector->steps + groups - live + groups * vector->extra_step;
  const uint32_t writes = groups * vector->stores + 2 * vector->reduces;
  const uint32_t rows = sy_bundle_rows(sizes);
  return larger(rows * loads + bundle_loads, rows * larger(steps, writes));
}

// While the first group comes in and the last goes out, the slowest stage stands still. This
// supposes enough groups to take every turn: the last few then step side by side, as far apart as
// their loads. It also supposes that no other instruction overlaps, as after a true dependency.
static uint32_t filling_work(const sy_sizes *sizes, const sy_vector_outline *vector,
                             unsigned by_group) {
  const uint32_t group_loads = larger((uint32_t)__builtin_popcount(by_group), 1);
  const uint32_t inputs =
      (uint32_t)__builtin_popcount(vector->by_group | vector->by_row | vector->once);
  const uint32_t first_loads = larger(inputs + 2 * vector->resumes, 1);
  const uint32_t writing = vector->reduces ? sy_vector_total_latency(sizes, vector->extra_step) + 1
                                           : SY_VECTOR_RESULT_LATENCY;
  const uint32_t alone = VECTOR_FRONT + first_loads - 1 + (vector->steps - 1) * SY_VECTOR_TURNS +
                         writing + VECTOR_BACK;
  const uint32_t period = larger(group_loads, vector->steps + vector->extra_step);
  return alone + (SY_VECTOR_TURNS - 1) * group_loads - SY_VECTOR_TURNS * period;
}

static sy_volume vector_volume(const sy_sizes *sizes, const sy_vector_outline *vector) {
  const uint64_t rows = vector->rows;
  const unsigned by_group = vector->by_group & ~sy_loaded_once(sizes, vector);
  sy_volume volume = {.work = filling_work(sizes, vector, by_group)};
  uint64_t elements = 0, live_rows = 0, work = 0;
  for (uint32_t row = 0, alike = 1; row < rows; row += alike) {
    const uint32_t valid = sy_unmasked_cols(vector, row);
    if (vector->mask_step == 0 || valid == vector->cols) alike = vector->rows - row;
    elements += (uint64_t)alike * valid;
    live_rows += valid ? alike : 0;
    work += (uint64_t)alike * bundle_work(sizes, vector, by_group, valid);
  }
  volume.work += work / sy_bundle_rows(sizes);
  const uint64_t reduced_bytes = rows * sizeof(int64_t);
  const uint64_t repeated_row_bytes =
      (uint64_t)sy_unmasked_cols(vector, 0) * element_bytes(vector, vector->by_group & ~by_group);
  volume.sram_read_bytes =
      elements * element_bytes(vector, by_group) +
      live_rows * element_bytes(vector, vector->by_row) +
      (live_rows ? repeated_row_bytes + element_bytes(vector, vector->once) : 0) +
      (vector->resumes ? reduced_bytes : 0);
  if (vector->stores && !vector->to_table) {
    volume.sram_write_bytes = rows * vector->cols * vector->out.bytes;
  }
  if (vector->reduces) volume.sram_write_bytes += reduced_bytes;
  return volume;
}

sy_volume sy_volume_of(const sy_sizes *sizes, const sy_outline *outline) {
  if (outline->unit == SY_UNIT_MATMUL) return matmul_volume(sizes, &outline->matmul);
  if (outline->unit == SY_UNIT_VECTOR) return vector_volume(sizes, &outline->vector);
  return transfer_volume(sizes, &outline->transfer, outline->unit == SY_UNIT_LOAD);
}

static void count_operands(const sy_outline *outline, const sy_volume *volume, bool swapped,
                           sy_operand_sums *sums) {
  const uint64_t times = outline->times;
  const bool loads = outline->unit == SY_UNIT_LOAD, stores = outline->unit == SY_UNIT_STORE;
  const sy_purpose written = loads ? sy_purpose_of_load(outline->transfer.traffic) : SY_FOR_OUTPUTS;
  const sy_purpose read = outline->unit == SY_UNIT_MATMUL ? sy_purpose_of_factor(false, swapped)
                          : stores                        ? SY_FOR_OUTPUTS
                                                          : SY_FOR_INPUTS;
  uint64_t *bytes = sums->bytes;
  bytes[sy_sum_at(false, read, false)] += times * (volume->sram_read_bytes - volume->w_bytes);
  bytes[sy_sum_at(false, sy_purpose_of_factor(true, swapped), false)] += times * volume->w_bytes;
  bytes[sy_sum_at(false, written, true)] += times * volume->sram_write_bytes;
  if ((loads || stores) && !outline->transfer.linked)
    bytes[sy_sum_at(true, written, stores)] += times * volume->dram_bytes;
}

void sy_volume_count(const sy_outline *outline, const sy_volume *volume, bool swapped,
                     sy_prediction *prediction) {
  count_operands(outline, volume, swapped, &prediction->operands);
  uint64_t *counters = prediction->counters;
  const uint64_t times = outline->times, dram_bytes = times * volume->dram_bytes;
  counters[SY_COUNTER_INSTRUCTIONS] += times;
  counters[SY_COUNTER_SRAM_READ_BYTES] += times * volume->sram_read_bytes;
  counters[SY_COUNTER_SRAM_WRITE_BYTES] += times * volume->sram_write_bytes;
  counters[SY_COUNTER_MACS] += times * volume->macs;
  prediction->ops[outline->op].macs += times * volume->macs;
  if (dram_bytes == 0) return;
  const bool reading = outline->unit == SY_UNIT_LOAD;
  counters[reading ? SY_COUNTER_DRAM_READ_BYTES : SY_COUNTER_DRAM_WRITE_BYTES] += dram_bytes;
  counters[SY_COUNTER_DRAM_WEIGHT_BYTES + (int)outline->transfer.traffic] += dram_bytes;
}
