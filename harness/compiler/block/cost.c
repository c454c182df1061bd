#include "harness/compiler/block/cost.h"

#include <math.h>

enum {
  CHUNK_WORDS = 8,    // a matmul and a load
  VECTOR_WEIGHT = 3,  // hidden vector time counts this much more, as other kernels want it
  HIDDEN_SHARE = 8,   // time that hides behind other work still costs this share of itself
  CUT_SUM_SHARE = 4,  // of its time, that a block must gain to take unfinished sums out of the PEs
};

// What a piece of an operand takes of the ring, its alignment included.
static int64_t piece_bytes(const sy_target *target, sy_rect rect, bool feeds_array) {
  const int64_t pitch = sy_sram_pitch(target, sy_width(rect), feeds_array);
  return sy_height(rect) * pitch + (pitch < target->line ? pitch - 1 : 0);
}

sy_rect sy_operand_part(const sy_problem *problem, size_t operand, int64_t rows, int64_t cols,
                        int64_t k) {
  // It is unfolded a line at a time, and a tap at a time unless the block has them all.
  if (sy_is_unfolded(&problem->operands.items[operand])) {
    const sy_unfolding *u = &problem->kernel->unfolding;
    const int64_t last = sy_pixel_at(&u->across, sy_min(rows, u->across.windows) - 1,
                                     cols == problem->kernel->cols ? u->across.taps - 1 : 0);
    return (sy_rect){0, 0, sy_min(last + u->across.before + 1, u->across.pixels),
                     sy_min(cols, u->channels)};
  }
  return sy_operand_bytes(&problem->operands.items[operand], (sy_rect){0, 0, rows, cols}, 0, k);
}

bool sy_is_kept(const sy_problem *problem, const sy_blocking *blocking, size_t operand) {
  return problem->resident[operand] || blocking->reuse[operand].count > 0;
}

int64_t sy_chunk_bytes(const sy_problem *problem, const sy_blocking *blocking, int64_t k) {
  int64_t bytes = 0;
  for (size_t operand = SY_A; operand <= SY_W; operand++) {
    if (sy_is_kept(problem, blocking, operand)) continue;
    bytes += piece_bytes(problem->target,
                         sy_operand_part(problem, operand, blocking->m, blocking->n, k), true);
  }
  return bytes;
}

int64_t sy_strip_bytes(const sy_problem *problem, int64_t rows, int64_t cols) {
  int64_t bytes = 0;
  for (size_t i = problem->operands.first_vector; i < problem->operands.count; i++) {
    if (!problem->resident[i])
      bytes += piece_bytes(problem->target, sy_operand_part(problem, i, rows, cols, 0), false);
  }
  return bytes;
}

static double count_of(int64_t total, int64_t part) { return (double)sy_ceil_div(total, part); }

// DRAM time of the operand's part of rows x cols of the kernel, when blocks and chunks cut it up.
static double move_cycles(const sy_problem *problem, size_t operand, int64_t rows, int64_t cols,
                          const sy_blocking *blocking) {
  if (!problem->loads[operand]) return 0;
  const sy_rect rect = sy_operand_part(problem, operand, rows, cols, problem->kernel->k);
  const sy_rect piece =
      sy_operand_part(problem, operand, blocking->strip, blocking->n, blocking->k);
  return (double)sy_height(rect) *
         sy_row_cycles(problem->target, sy_width(rect), sy_width(piece),
                       !sy_operand_writes(&problem->operands.items[operand]));
}

double sy_strip_traffic(const sy_problem *problem, const sy_blocking *blocking) {
  const sy_kernel *kernel = problem->kernel;
  const double down = (double)sy_tile_count(kernel->rows, blocking->m, blocking->strip);
  const double across = count_of(kernel->cols, blocking->n);
  size_t words = 6 + kernel->inputs + kernel->steps;
  double cycles = 0;
  for (size_t i = problem->operands.first_vector; i < problem->operands.count; i++) {
    const sy_view_kind kind = problem->operands.items[i].view.kind;
    if (problem->resident[i] && kind != SY_VIEW_MATRIX) continue;
    const double passes = (kind == SY_VIEW_MATRIX || kind == SY_VIEW_PER_ROW ? 1 : down) *
                          (kind == SY_VIEW_MATRIX || kind == SY_VIEW_PER_COL ? 1 : across);
    cycles += passes * move_cycles(problem, i, kernel->rows, kernel->cols, blocking);
    words += problem->loads[i] ? 4 : 0;
  }
  return cycles + down * across * (double)words * problem->target->word_cycles;
}

int64_t sy_cost_of_steps(const sy_problem *problem, const sy_blocking *blocking) {
  const sy_kernel *kernel = problem->kernel;
  const double traffic = sy_strip_traffic(problem, blocking);
  const double cycles = count_of(kernel->rows, blocking->m) * count_of(kernel->cols, blocking->n) *
                        (double)sy_vector_cycles(problem->target, kernel, blocking->m, blocking->n);
  return sy_whole_cycles(fmax(cycles, traffic) + traffic / (double)HIDDEN_SHARE);
}

static double array_cycles(const sy_problem *problem, const sy_blocking *blocking) {
  const sy_kernel *kernel = problem->kernel;
  const sy_target *target = problem->target;
  const int64_t m = blocking->m, rest = kernel->rows % m;
  const int64_t n = sy_unmasked(&kernel->mask, kernel->cols, kernel->rows, m);
  const int64_t k = sy_unmasked(&kernel->a_zeros, kernel->k, kernel->rows, m);
  const int64_t tile = kernel->rows / m * sy_tile_cycles(target, m, kernel->w_transposed) +
                       (rest ? sy_tile_cycles(target, rest, kernel->w_transposed) : 0);
  const int64_t run = sy_run_length(kernel);
  const int64_t deep = k / run * sy_tile_count(run, blocking->k, target->geometry.rows) +
                       sy_tile_count(k % run, blocking->k, target->geometry.rows);
  const double across = (double)sy_tile_count(n, blocking->n, target->geometry.cols);
  const double drains = count_of(kernel->rows, m) * count_of(k, blocking->k);
  return across * (double)deep * (double)tile +
         across * drains * (double)sy_sums_drain_cycles(target, m);
}

double sy_least_cost(const sy_problem *problem, const sy_blocking *blocking) {
  const double array = array_cycles(problem, blocking);
  return array + array / (double)HIDDEN_SHARE;
}

// How far apart the rows of A or W lie in SRAM.
static int64_t pitch_of(const sy_problem *problem, const sy_blocking *blocking, size_t operand) {
  const sy_kernel *kernel = problem->kernel;
  if (blocking->reuse[operand].count > 0) return blocking->reuse[operand].pitch;
  const sy_rect rect =
      problem->resident[operand]
          ? sy_operand_part(problem, operand, kernel->rows, kernel->cols, kernel->k)
          : sy_operand_part(problem, operand, blocking->m, blocking->n, blocking->k);
  return sy_sram_pitch(problem->target, sy_width(rect), true);
}

// Of all blocks' drains, while the array runs for `array` cycles.
static double drain_cycles(const sy_problem *problem, const sy_blocking *blocking, double array) {
  const sy_kernel *kernel = problem->kernel;
  const int64_t strips = sy_tile_count(kernel->rows, blocking->m, blocking->strip);
  const int64_t height = sy_ceil_div(kernel->rows, strips), rest = kernel->cols % blocking->n;
  const int64_t whole = kernel->cols / blocking->n;
  const double down = (double)kernel->rows / (double)height;
  sy_strip_context context = {
      .pressure = sy_array_pressure(problem->target, blocking->m, pitch_of(problem, blocking, SY_A),
                                    pitch_of(problem, blocking, SY_W)),
      .array_cycles = array / down * (double)blocking->n / (double)kernel->cols};
  for (size_t i = 0; i < problem->operands.count; i++) {
    const sy_kernel_operand *operand = &problem->operands.items[i];
    if (operand->kind == SY_OPERAND_OUT) context.out_bytes = operand->bits / 8;
  }
  const int64_t last = rest ? sy_strip_cycles(problem->target, kernel, height, rest, context) : 0;
  const int64_t each = sy_strip_cycles(problem->target, kernel, height, blocking->n, context);
  return down * ((double)whole * (double)each + (double)last);
}

// How often each byte of A and of W is loaded.
static int64_t a_passes(const sy_trial *t, const sy_blocking *blocking) {
  if (t->problem->resident[SY_A]) return 1;
  if (blocking->reuse[SY_A].count == 0) return t->columns_of_blocks;
  return blocking->reuse[SY_A].extent >= blocking->panel_rows
             ? 1
             : sy_ceil_div(t->problem->kernel->cols, blocking->panel_cols);
}

static int64_t w_passes(const sy_trial *t, const sy_blocking *blocking) {
  const sy_kernel *kernel = t->problem->kernel;
  if (t->problem->resident[SY_W]) return 1;
  if (blocking->reuse[SY_W].count == 0) return t->rows_of_blocks;
  return blocking->panel_cols >= kernel->cols ? 1 : sy_ceil_div(kernel->rows, blocking->panel_rows);
}

// The times of an average block.
typedef struct {
  double a, w;  // to load
  double array, drain, drain_traffic;
  double period;  // from one block to the next, if no load were late
} block_times;

// How far the loads fall behind the array at the start. The first row or column of blocks loads one
// operand once and the other for every block, and the next begins with the first operand again.
static double start_lag(const sy_trial *t, const sy_blocking *blocking, const block_times *block) {
  const bool by_rows = blocking->panel_cols > blocking->n;
  const double blocks = by_rows ? count_of(blocking->panel_cols, blocking->n)
                                : count_of(blocking->panel_rows, blocking->m);
  const double spare = block->period - block->drain_traffic;  // DRAM time that a drain leaves
  const double first = block->a + block->w - block->period;
  const double sweep = first + (blocks - 1) * ((by_rows ? block->w : block->a) - fmax(spare, 0));
  const bool more = (double)t->rows_of_blocks * (double)t->columns_of_blocks > blocks;
  const double next = more ? sweep + (by_rows ? block->a : block->w) - spare : 0;
  const double chunk =
      fmin(block->a + block->w, block->array) / count_of(t->problem->kernel->k, blocking->k);
  return fmax(fmax(first, sweep), fmax(next, 0)) + chunk / 2;
}

// Cycles in which the array waits for loads into a reuse buffer that is still being read. A buffer
// of one block is free chunk by chunk, and each chunk then has to come all the way from DRAM.
static double refill_cycles(const sy_trial *t, const sy_blocking *blocking,
                            const block_times *block, size_t operand) {
  const sy_kernel *kernel = t->problem->kernel;
  const sy_reuse_buffers *buffers = &blocking->reuse[operand];
  if (buffers->count == 0 || buffers->extent >= (operand == SY_A ? kernel->rows : kernel->cols))
    return 0;
  const double load = operand == SY_A ? block->a : block->w;
  const double fills = (double)(operand == SY_A ? t->rows_of_blocks * a_passes(t, blocking)
                                                : t->columns_of_blocks * w_passes(t, blocking));
  double stall = buffers->count == 1 ? load - block->period / 2 : 0;
  if (buffers->extent == (operand == SY_A ? blocking->m : blocking->n)) {
    const double uses = (double)t->rows_of_blocks * (double)t->columns_of_blocks / fills;
    const double away =
        (double)(t->problem->target->dram_latency + t->problem->target->array_latency) +
        (load + block->array) / count_of(kernel->k, blocking->k);
    stall = fmax(stall, away - block->period * (buffers->count == 1 ? 1 : 1 + uses));
  }
  return fills * fmax(stall, 0);
}

// The least time of a block that the ring allows. A task holds its bytes from the start of its
// loads until it retires or its stores do, and only so many tasks fit.
static double ring_cycles(const sy_problem *problem, const sy_blocking *blocking,
                          const block_times *block) {
  const double chunks = count_of(problem->kernel->k, blocking->k);
  const double strips = count_of(blocking->m, blocking->strip);
  const double latency = (double)problem->target->dram_latency;
  const int64_t chunk = sy_chunk_bytes(problem, blocking, blocking->k);
  const int64_t strip = blocking->strip_bytes;
  const double summing = (blocking->reuse[SY_A].count ? 0 : block->a) +
                         (blocking->reuse[SY_W].count ? 0 : block->w) + block->array +
                         chunks * (latency + (double)problem->target->array_latency);
  const double draining = block->drain + block->drain_traffic + strips * latency;
  const int64_t ring = problem->ring_bytes;
  return (chunk ? summing / (double)(int64_t)(ring / chunk) : 0) +
         (strip ? draining / (double)(int64_t)(ring / strip) : 0);
}

// Cycles that the loads of W lose to the weight port, where they have none to spare. Both go
// through the banks in step, and so hardly ever meet, if each row of W starts one bank after the
// last.
static double collision_cycles(const sy_problem *problem, const sy_blocking *blocking,
                               double loading) {
  const sy_target *target = problem->target;
  if (!target->port_bound || sy_is_kept(problem, blocking, SY_W)) return 0;
  const int64_t lines = sy_ceil_div(pitch_of(problem, blocking, SY_W), target->line);
  const int64_t banks = target->geometry.banks;
  return (lines - 1) % banks == 0 ? 0 : loading / (double)banks;
}

bool sy_estimate_product(const sy_trial *t, sy_blocking *blocking) {
  const sy_problem *problem = t->problem;
  const sy_kernel *kernel = problem->kernel;
  const double blocks = (double)t->rows_of_blocks * (double)t->columns_of_blocks;
  const double chunks = count_of(kernel->k, blocking->k);
  const double a = move_cycles(problem, SY_A, kernel->rows, kernel->cols, blocking);
  const double w = move_cycles(problem, SY_W, kernel->rows, kernel->cols, blocking);
  const double all_w = w * (double)w_passes(t, blocking);
  const double traffic = a * (double)a_passes(t, blocking) + all_w +
                         collision_cycles(problem, blocking, all_w) + t->drain_traffic +
                         blocks * chunks * (double)CHUNK_WORDS * problem->target->word_cycles;
  const double array = array_cycles(problem, blocking);
  if (fmax(array, traffic) + (array + traffic) / (double)HIDDEN_SHARE >= (double)t->best->cost)
    return false;

  const double vector = drain_cycles(problem, blocking, array);
  block_times block = {.a = a / (double)t->rows_of_blocks,
                       .w = w / (double)t->columns_of_blocks,
                       .array = array / blocks,
                       .drain = vector / blocks,
                       .drain_traffic = t->drain_traffic / blocks};
  // Each half of the accumulators is filled, waited for and drained in turn.
  const double turn = block.array + block.drain + (double)problem->target->array_latency;
  block.period = blocking->both_halves ? turn : fmax(fmax(block.array, block.drain), turn / 2);
  const double busy = blocks * block.period + refill_cycles(t, blocking, &block, SY_A) +
                      refill_cycles(t, blocking, &block, SY_W) +
                      fmax(start_lag(t, blocking, &block) - (double)problem->head_start, 0);
  const double ring = blocks * ring_cycles(problem, blocking, &block);
  // The last block's drain overlaps nothing. Where the DRAM is the limit, the stores are part of
  // the traffic, and the array ends a chunk after the loads, or after the blocks that share the
  // last.
  const double tail = fmax(block.drain, problem->last ? block.drain_traffic : 0);
  const double sharing =
      !problem->last || blocking->reuse[SY_W].count == 0 ? 1
      : blocking->panel_cols == blocking->n ? count_of(blocking->panel_rows, blocking->m)
      : blocking->reuse[SY_A].count > 0     ? count_of(blocking->panel_cols, blocking->n)
                                            : 1;
  const double late = block.array / chunks / 2 + fmax(block.drain - block.drain_traffic, 0) +
                      (sharing - 1) * fmax(block.period - block.drain_traffic, 0);
  const double cycles = sy_slower_stage(fmax(busy + tail, traffic + late), ring);
  const int64_t grain = sy_min(sy_blocking_grain(blocking, kernel), kernel->rows);
  const double exposed =
      (double)problem->neighbour_cycles * (double)grain / (double)kernel->rows / 2;
  blocking->spare_dram = sy_whole_cycles(fmax(busy - traffic, 0));
  blocking->cramped = a_passes(t, blocking) + w_passes(t, blocking) > 2 || 2 * ring > cycles ||
                      blocking->k < sy_min(sy_run_length(kernel), problem->target->geometry.rows);
  blocking->cost = sy_whole_cycles(
      cycles + exposed + (traffic + array + (double)VECTOR_WEIGHT * vector) / (double)HIDDEN_SHARE);
  if (problem->target->geometry.output_stationary && blocking->k < sy_run_length(kernel)) {
    blocking->cost += blocking->cost / CUT_SUM_SHARE;
    blocking->cramped = true;
  }
  return blocking->cost < t->best->cost;
}
