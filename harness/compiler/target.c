#include "harness/compiler/target.h"

#include "base/integers.h"

enum {
  BURSTS_IN_FLIGHT = 128,
  BEATS_IN_FLIGHT = 256,
  PIPELINE_CYCLES = 10,  // that any unit adds to an instruction
};

// A group of int32 takes several banks at once, and waits while A or W has one of them.
static int64_t access_time(const sy_geometry *geometry) {
  const int64_t lines = sy_ceil_div(4 * geometry->lanes, sy_line_bytes(geometry));
  const int64_t banks = geometry->banks;
  return 16 * sy_ceil_div(lines, banks) + 16 * 4 * sy_min(lines, banks) / banks;
}

sy_target sy_target_of(const sy_machine *machine) {
  const sy_geometry *geometry = &machine->geometry;
  const int64_t latency = machine->dram.latency + PIPELINE_CYCLES;
  // A transfer has the lowest priority at the SRAM's banks.
  const int64_t beat_lines = sy_ceil_div(geometry->bus_bytes, sy_line_bytes(geometry));
  const int64_t port_time = 65536 * sy_ceil_div(beat_lines, geometry->banks) +
                            65536 * sy_min(4 * beat_lines, geometry->banks) / geometry->banks;
  const int64_t beat_time = sy_max(port_time, sy_times(latency, 65536 / BEATS_IN_FLIGHT));
  const int64_t dram_time = sy_times(machine->dram.cycles, 65536) / machine->dram.bytes;
  return (sy_target){
      .machine = machine,
      .geometry = *geometry,
      .sram_bytes = geometry->sram_kib * 1024,
      .line = sy_line_bytes(geometry),
      .band = sy_band_rows(geometry),
      .half = geometry->acc_rows / 2,
      .byte_time = sy_max(dram_time, beat_time / geometry->bus_bytes),
      .port_bound = port_time / geometry->bus_bytes > dram_time,
      .access_time = access_time(geometry),
      .array_latency = geometry->rows + geometry->cols + PIPELINE_CYCLES,
      .dram_latency = latency,
  };
}

int64_t sy_sram_pitch(const sy_target *target, int64_t row_bytes, bool feeds_array) {
  if (row_bytes <= target->line) return sy_power_of_two_from(row_bytes);
  const int64_t pitch = (row_bytes + target->line - 1) & -target->line;
  return feeds_array ? pitch | target->line : pitch;
}

int64_t sy_tile_count(int64_t total, int64_t block, int64_t tile) {
  return total / block * sy_ceil_div(block, tile) + sy_ceil_div(total % block, tile);
}

int64_t sy_tile_cycles(const sy_target *target, int64_t m, bool transposed) {
  const sy_geometry *geometry = &target->geometry;
  const int64_t shift = transposed ? sy_max(geometry->cols, target->band) : target->band;
  if (!target->machine->overlap) return shift + m + target->array_latency;
  // The weights lose a bank to each row of A that wants it, and catch up while the rest stream.
  return sy_max(m, shift + sy_min(m, geometry->rows) / geometry->banks);
}

bool sy_runs_across_lanes(const sy_kernel *kernel) {
  if (kernel->cols > 1 || kernel->k > 0 || kernel->mask.on) return false;
  if (kernel->reduction != SY_REDUCTION_NONE || kernel->out.kind == SY_VIEW_MATRIX) return false;
  for (size_t i = 0; i < kernel->inputs; i++) {
    if (kernel->in[i].kind == SY_VIEW_MATRIX) return false;
  }
  return true;
}

int64_t sy_vector_cycles(const sy_target *target, const sy_kernel *kernel, int64_t rows,
                         int64_t cols) {
  const int64_t lanes = target->geometry.lanes;
  if (sy_runs_across_lanes(kernel)) {
    cols = rows;
    rows = 1;
  }
  int64_t group_loads = 0;
  int64_t row_loads = kernel->reduction == SY_REDUCTION_NONE ? 0 : 2;
  for (size_t i = 0; i < kernel->inputs; i++) {
    group_loads += kernel->in[i].kind == SY_VIEW_MATRIX || kernel->in[i].kind == SY_VIEW_PER_COL;
    row_loads += kernel->in[i].kind == SY_VIEW_PER_ROW;
  }
  const int64_t groups = sy_tile_count(cols, kernel->k > 0 ? target->geometry.cols : cols, lanes);
  const int64_t accesses = groups * sy_max(group_loads, kernel->out.kind != SY_VIEW_NONE);
  const int64_t row =
      sy_max(groups * (int64_t)kernel->steps, accesses * target->access_time / 16 + row_loads);
  return sy_times(rows, row) + PIPELINE_CYCLES;
}

int64_t sy_transfer_cycles(const sy_target *target, int64_t rows, int64_t row_bytes) {
  const int64_t bus = target->geometry.bus_bytes;
  // A row that starts or ends inside a beat pays for part of the rest.
  const bool ragged = (row_bytes & (bus - 1)) != 0 && row_bytes != sy_power_of_two_from(row_bytes);
  const int64_t charged = row_bytes + (ragged ? sy_min(row_bytes, bus) / 2 : 0);
  const int64_t burst_time =
      sy_max(65536, sy_times(target->dram_latency, 65536 / BURSTS_IN_FLIGHT));
  const int64_t row_time = sy_max(sy_times(charged, target->byte_time), burst_time);
  return (sy_times(rows, row_time >> 8) + 255) >> 8;
}
