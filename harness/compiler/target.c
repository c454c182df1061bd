#include "harness/compiler/target.h"

#include <math.h>

#include "base/integers.h"
#include "csim/predict/vector_depths.h"
#include "csim/predict/volume.h"

// That a transfer or a matmul takes to start and to retire, its wait in the queue included.
enum { PIPELINE_CYCLES = 10 };

sy_target sy_target_of(const sy_machine *machine) {
  const sy_geometry *geometry = &machine->geometry;
  const sy_sizes sizes = sy_sizes_of(geometry, &machine->dram);
  const int64_t latency = machine->dram.latency + PIPELINE_CYCLES;
  // A transfer has the lowest priority at the SRAM's banks.
  const int64_t beat_lines = sy_ceil_div(geometry->bus_bytes, sy_line_bytes(geometry));
  const double port = (double)sy_ceil_div(beat_lines, geometry->banks) +
                      fmin(2.0 * (double)beat_lines / (double)geometry->banks, 1);
  const double byte = (double)machine->dram.cycles / (double)machine->dram.bytes;
  return (sy_target){
      .machine = machine,
      .geometry = *geometry,
      .sizes = sizes,
      .sram_bytes = geometry->sram_kib * 1024,
      .line = sy_line_bytes(geometry),
      .half = sizes.acc_half,
      .byte_cycles = byte,
      .beat_cycles = fmax(port, (double)latency / (double)SY_OPEN_LOAD_BEATS),
      .word_cycles = (double)SY_WORD_BYTES * fmax(byte, 1 / (double)geometry->bus_bytes),
      .port_bound = port > byte * (double)geometry->bus_bytes,
      .array_latency = sy_array_depth(&sizes) + PIPELINE_CYCLES - 1,
      .dram_latency = latency,
  };
}

// Whether a port that reads rows this far apart moves on by one bank at a time.
static bool creeps(const sy_target *target, int64_t pitch) {
  const int64_t lines = sy_ceil_div(pitch, target->line), last = target->geometry.banks - 1;
  return last >= 7 && (((lines - 1) & last) == 0 || ((lines + 1) & last) == 0);
}

int64_t sy_sram_pitch(const sy_target *target, int64_t row_bytes, bool feeds_array) {
  if (row_bytes <= target->line) return sy_power_of_two_from(row_bytes);
  int64_t pitch = (row_bytes + target->line - 1) & -target->line;
  if (!feeds_array) return pitch;
  pitch |= target->line;
  while (!target->port_bound && pitch > 8 * target->line && creeps(target, pitch)) {
    pitch += 2 * target->line;
  }
  return pitch;
}

int64_t sy_tile_count(int64_t total, int64_t block, int64_t tile) {
  return total / block * sy_ceil_div(block, tile) + sy_ceil_div(total % block, tile);
}

int64_t sy_tile_cycles(const sy_target *target, int64_t m, bool transposed) {
  const sy_geometry *geometry = &target->geometry;
  const bool serial = !target->machine->overlap;
  const int64_t shift = sy_shift_cycles(&target->sizes, transposed, serial);
  // Both ports read in every cycle of a wave, so a bank that the weights lose is never made up.
  if (geometry->output_stationary)
    return sy_ceil_div(m, geometry->rows) * shift + m / geometry->banks;
  if (serial) return shift + m;
  // The weights lose a bank to each row of A that wants it, and catch up while the rest stream.
  return sy_max(m, shift + sy_min(m, geometry->rows) / geometry->banks);
}

int64_t sy_sums_drain_cycles(const sy_target *target, int64_t m) {
  const sy_matmul_outline tile = {.m = (uint32_t)m, .serial = !target->machine->overlap};
  return sy_drain_period(&target->sizes, &tile);
}

bool sy_runs_across_lanes(const sy_kernel *kernel) {
  if (kernel->cols > 1 || kernel->k > 0 || kernel->mask.on) return false;
  if (kernel->reduction != SY_REDUCTION_NONE || kernel->out.kind == SY_VIEW_MATRIX) return false;
  for (size_t i = 0; i < kernel->inputs; i++) {
    if (kernel->in[i].kind == SY_VIEW_MATRIX) return false;
  }
  return true;
}

// A creeping port stays in the way of a group of int32 for all four of its banks.
double sy_array_pressure(const sy_target *target, int64_t m, int64_t a_pitch, int64_t w_pitch) {
  const double a = (double)m * (creeps(target, a_pitch) ? 2.5 : 1);
  const int64_t rows = target->geometry.rows;
  const double w = (double)(target->geometry.output_stationary ? sy_round_up(m, rows) : rows) *
                   (creeps(target, w_pitch) ? 2.5 : 1);
  return (a + w) / (double)sy_tile_cycles(target, m, false);
}

// Cycles of an access to this many lines. The array comes first at the banks, so an access that
// needs all of them waits for the array to pause.
static double access_cycles(double lines, double banks, double pressure) {
  return ceil(lines / banks) + pressure * lines / fmax(banks - lines, 1.0 / 16);
}

// The accesses of one row of a vector instruction.
typedef struct {
  double loads, writes;            // of groups
  double load_lines, write_lines;  // of each of those
  double row_loads, row_writes;    // of single values
} row_accesses;

// The time of the busier port. A write takes its banks before a load does.
static double port_cycles(const row_accesses *row, double banks, double pressure) {
  const double single = access_cycles(1, banks, pressure);
  const double lost = row->writes * fmin((row->load_lines + row->write_lines - 1) / banks, 1) +
                      row->row_writes * fmin(row->load_lines / banks, 1);
  const double loading = row->loads * access_cycles(row->load_lines, banks, pressure) +
                         row->row_loads * single + fmin(lost, row->loads + row->row_loads);
  return fmax(loading, row->writes * access_cycles(row->write_lines, banks, pressure) +
                           row->row_writes * single);
}

int64_t sy_strip_cycles(const sy_target *target, const sy_kernel *kernel, int64_t rows,
                        int64_t cols, sy_strip_context context) {
  const bool across = sy_runs_across_lanes(kernel);
  const int64_t length = across ? rows : cols, lanes = target->geometry.lanes;
  const int64_t parts = sy_ceil_div(length, SY_MAX_EXTENT), width = sy_ceil_div(length, parts);
  const int64_t live = width * sy_unmasked(&kernel->mask, kernel->cols, kernel->rows, 1);
  sy_outline outline = {.unit = SY_UNIT_VECTOR,
                        .vector = {.cols = (uint32_t)width,
                                   .steps = (uint32_t)kernel->steps,
                                   .mask_length = (int32_t)sy_ceil_div(live, kernel->cols),
                                   .from_acc = kernel->k > 0,
                                   .stores = kernel->out.kind != SY_VIEW_NONE,
                                   .reduces = kernel->reduction != SY_REDUCTION_NONE}};
  sy_vector_outline *vector = &outline.vector;
  vector->extra_step =
      sy_takes_extra_step(kernel->reduction, kernel->reduce_from, &kernel->step[kernel->steps - 1]);
  vector->resumes = vector->reduces && 2 * cols <= kernel->cols;
  for (size_t i = 0; i < kernel->inputs; i++) {
    const sy_view_kind kind = kernel->in[i].kind;
    uint16_t *slots = kind == SY_VIEW_SCALAR               ? &vector->once
                      : kind == SY_VIEW_PER_ROW && !across ? &vector->by_row
                                                           : &vector->by_group;
    *slots |= (uint16_t)((kind != SY_VIEW_NONE) << i);
    const bool repeats = kind == SY_VIEW_PER_COL && !kernel->mask.on;
    vector->slots[i] = (sy_operand_outline){.row_stride = repeats ? 0 : 4, .bytes = 4};
  }
  const double filling = (double)sy_volume_of(&target->sizes, &outline).work;
  vector->rows = sy_bundle_rows(&target->sizes);
  const double work =
      ((double)sy_volume_of(&target->sizes, &outline).work - filling) / vector->rows;

  const int64_t tile = kernel->k > 0 ? target->geometry.cols : width;
  const int64_t group = sy_min(sy_min(width, tile), lanes);
  const row_accesses row = {
      .loads =
          (double)(sy_tile_count(vector->mask_length, tile, lanes) *
                   __builtin_popcount(vector->by_group & ~sy_loaded_once(&target->sizes, vector))),
      .writes = (double)(vector->stores ? sy_tile_count(width, tile, lanes) : 0),
      .load_lines = (double)sy_ceil_div(4 * group, target->line),
      .write_lines = (double)sy_ceil_div(context.out_bytes * group, target->line),
      .row_loads = (double)__builtin_popcount(vector->by_row) / vector->rows + 2 * vector->resumes,
      .row_writes = 2 * vector->reduces};
  const double banks = (double)target->geometry.banks;
  const double count = (double)(across ? parts : rows * parts);
  const double alone = count * fmax(work, port_cycles(&row, banks, 0));
  const double beside = count * sy_slower_stage(work, port_cycles(&row, banks, context.pressure));
  const double shared = fmin(context.array_cycles < 0 ? alone : context.array_cycles, beside);
  // An instruction fills the lanes behind the one before it, unless it reads that one's results.
  return sy_whole_cycles(filling / 2 + alone + shared * (1 - alone / beside));
}

int64_t sy_copy_cycles(const sy_target *target, int64_t rows, int64_t cols, int64_t bytes) {
  const int64_t lanes = target->geometry.lanes, groups = sy_ceil_div(cols, lanes);
  const double lines = (double)sy_ceil_div(sy_min(cols, lanes) * bytes, target->line);
  const row_accesses row = {(double)groups, (double)groups, lines, lines, 0, 0};
  const double each =
      port_cycles(&row, (double)target->geometry.banks, lines < (double)target->geometry.banks / 2);
  return sy_max(sy_whole_cycles((double)rows * each) + PIPELINE_CYCLES / 2, PIPELINE_CYCLES);
}

// Each line has an instruction for each tap, and about as many for its padding.
static int64_t unfolding_cycles(const sy_target *target, const sy_unfolding *u, int64_t rows,
                                int64_t cols) {
  const int64_t bytes = sy_type_bytes(sy_unfolding_type(u)), run = sy_min(rows, u->across.windows);
  const int64_t each =
      sy_copy_cycles(target, run, sy_ceil_div(sy_min(cols, u->channels), bytes), bytes);
  return sy_times(sy_ceil_div(rows, run) * sy_ceil_div(cols, u->channels), each + PIPELINE_CYCLES);
}

int64_t sy_vector_cycles(const sy_target *target, const sy_kernel *kernel, int64_t rows,
                         int64_t cols) {
  if (kernel->unfolding.channels > 0)
    return unfolding_cycles(target, &kernel->unfolding, rows, cols);
  sy_strip_context context = {.out_bytes = 4, .pressure = 1.75, .array_cycles = -1};
  if (kernel->k > 0) {
    const int64_t m = sy_min(kernel->rows, target->half / 2 + 1);
    const int64_t tiles =
        sy_ceil_div(kernel->k, target->geometry.rows) * sy_ceil_div(cols, target->geometry.cols);
    context.pressure = sy_array_pressure(target, m, kernel->k <= target->line ? 1 : 0, 0);
    context.array_cycles =
        (double)rows * (double)sy_times(tiles, sy_tile_cycles(target, m, false)) / (double)m;
  }
  return sy_strip_cycles(target, kernel, rows, cols, context);
}

double sy_row_cycles(const sy_target *target, int64_t row_bytes, int64_t piece_bytes, bool loads) {
  double cycles = 0;
  for (int64_t done = 0; done < row_bytes;) {
    const int64_t bytes = sy_min(sy_min(piece_bytes, row_bytes - done), INT32_MAX);
    const int64_t count = sy_min((row_bytes - done) / bytes, INT32_MAX);
    const sy_outline pieces = {.unit = loads ? SY_UNIT_LOAD : SY_UNIT_STORE,
                               .transfer = {.dram = (uint64_t)done,
                                            .dram_pitch = (uint64_t)bytes,
                                            .rows = (uint32_t)count,
                                            .bytes = (uint32_t)bytes}};
    const sy_volume volume = sy_volume_of(&target->sizes, &pieces);
    cycles += fmax(fmax((double)volume.dram_bytes * target->byte_cycles,
                        (double)volume.work * target->beat_cycles),
                   (double)volume.bursts * (double)target->dram_latency / (double)SY_OPEN_BURSTS);
    done += count * bytes;
  }
  return cycles;
}

int64_t sy_transfer_cycles(const sy_target *target, int64_t rows, int64_t row_bytes) {
  return sy_whole_cycles((double)rows * sy_row_cycles(target, row_bytes, row_bytes, true));
}

int64_t sy_link_piece_bytes(const sy_target *target) {
  const int64_t share = sy_power_of_two_from(target->sram_bytes / 8 + 1) / 2;
  return sy_min(SY_LINK_SEND_BYTES / 2, share);
}

int64_t sy_link_cycles(const sy_target *target, int64_t bytes) {
  const sy_link_timing *link = &target->machine->link;
  return sy_ceil_div(sy_times(bytes, link->cycles), sy_max(link->bytes, 1));
}
