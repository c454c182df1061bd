// Chooses a kernel's blocks and loop order: it lists a few dozen that fit, and takes the cheapest.
#include "harness/compiler/block/blocking.h"

#include <math.h>
#include <xxhash.h>

enum {
  STRIP_CYCLES = 2048,  // long enough to pay for its fetch, short enough to let a drain in
  CHUNK_WORDS = 8,      // a matmul and a load
  SHORT_CHUNK = 128,    // terms: whole beats, and enough to pay for their instructions
  WASTE_SHARE = 64,     // of a row, below which its waste is not worth a search
  VECTOR_WEIGHT = 3,    // hidden vector time counts this much more, as other kernels want it
  HIDDEN_SHARE = 8,     // time that hides behind other work still costs this share of itself
  CUT_SUM_SHARE = 4,  // of its time, that a block must gain to take unfinished sums out of the PEs
};

// What a piece of an operand takes of the ring, its alignment included.
static int64_t piece_bytes(const sy_target *target, sy_rect rect, bool feeds_array) {
  const int64_t pitch = sy_sram_pitch(target, sy_width(rect), feeds_array);
  return sy_height(rect) * pitch + (pitch < target->line ? pitch - 1 : 0);
}

static sy_rect part(const sy_problem *problem, size_t operand, int64_t rows, int64_t cols,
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

// DRAM time of the operand's part of rows x cols of the kernel, when blocks and chunks cut it up.
static double move_cycles(const sy_problem *problem, size_t operand, int64_t rows, int64_t cols,
                          const sy_blocking *blocking) {
  if (!problem->loads[operand]) return 0;
  const sy_rect rect = part(problem, operand, rows, cols, problem->kernel->k);
  const sy_rect piece = part(problem, operand, blocking->strip, blocking->n, blocking->k);
  return (double)sy_height(rect) *
         sy_row_cycles(problem->target, sy_width(rect), sy_width(piece),
                       !sy_operand_writes(&problem->operands.items[operand]));
}

static int64_t strip_bytes(const sy_problem *problem, int64_t rows, int64_t cols) {
  int64_t bytes = 0;
  for (size_t i = problem->operands.first_vector; i < problem->operands.count; i++) {
    if (!problem->resident[i])
      bytes += piece_bytes(problem->target, part(problem, i, rows, cols, 0), false);
  }
  return bytes;
}

static bool strip_fits(const sy_problem *problem, int64_t rows, int64_t cols) {
  return strip_bytes(problem, rows, cols) <= problem->task_bytes;
}

// The rows of a strip, or 0 if not even one fits.
static int64_t choose_strip(const sy_problem *problem, int64_t rows, int64_t cols) {
  while (rows > 1 &&
         (!strip_fits(problem, rows, cols) ||
          sy_vector_cycles(problem->target, problem->kernel, rows, cols) > 2 * STRIP_CYCLES)) {
    rows = sy_power_of_two_from(rows) / 2;
  }
  return strip_fits(problem, rows, cols) ? rows : 0;
}

static double count_of(int64_t total, int64_t part) { return (double)sy_ceil_div(total, part); }

// DRAM time of all strips: their instructions, and the operands of their steps. A resident operand
// other than a matrix moves once for many strips, and is left out.
static double strip_traffic(const sy_problem *problem, const sy_blocking *blocking) {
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

sy_blocking sy_block_steps(const sy_problem *problem, int64_t grain, bool sideways) {
  const sy_kernel *kernel = problem->kernel;
  int64_t n = sy_min(kernel->cols, sideways ? sy_min(grain, SY_MAX_EXTENT) : SY_MAX_EXTENT);
  if (kernel->unfolding.channels > 0 && n < kernel->cols) n = sy_power_of_two_from(n) / 2;
  while (!strip_fits(problem, 1, n)) n = sy_power_of_two_from(n) / 2;
  const int64_t rows =
      sy_min(kernel->rows, sideways ? SY_MAX_EXTENT : sy_min(grain, SY_MAX_EXTENT));
  const int64_t m = choose_strip(problem, rows, n);
  sy_blocking blocking = {.panel_rows = m, .panel_cols = n, .m = m, .n = n, .strip = m};
  const double traffic = strip_traffic(problem, &blocking);
  const double cycles = count_of(kernel->rows, m) * count_of(kernel->cols, n) *
                        (double)sy_vector_cycles(problem->target, kernel, m, n);
  blocking.cost = sy_whole_cycles(fmax(cycles, traffic) + traffic / (double)HIDDEN_SHARE);
  return blocking;
}

// One size of block, with what all of its loop orders have in common.
typedef struct {
  const sy_problem *problem;
  sy_blocking shape;
  int64_t rows_of_blocks, columns_of_blocks;
  double drain_traffic;  // of all blocks
  sy_blocking *best;
} trial;

static bool is_kept(const sy_problem *problem, const sy_blocking *blocking, size_t operand) {
  return problem->resident[operand] || blocking->reuse[operand].count > 0;
}

// What a chunk takes of the ring.
static int64_t chunk_bytes(const sy_problem *problem, const sy_blocking *blocking, int64_t k) {
  int64_t bytes = 0;
  for (size_t operand = SY_A; operand <= SY_W; operand++) {
    if (is_kept(problem, blocking, operand)) continue;
    bytes +=
        piece_bytes(problem->target, part(problem, operand, blocking->m, blocking->n, k), true);
  }
  return bytes;
}

// What a chunk loads must fit one task if it goes through the ring. If it does not, the same limit
// still lets the array start on part of it.
static bool chunk_fits(const sy_problem *problem, const sy_blocking *blocking, int64_t k) {
  int64_t kept = 0;
  for (size_t operand = SY_A; operand <= SY_W; operand++) {
    if (!is_kept(problem, blocking, operand) || !problem->loads[operand]) continue;
    const sy_rect rect = part(problem, operand, blocking->m, blocking->n, k);
    kept += sy_height(rect) * sy_width(rect);
  }
  return chunk_bytes(problem, blocking, k) <= problem->task_bytes &&
         (kept <= problem->task_bytes || k <= problem->target->geometry.rows);
}

// The length of a chunk, or 0 if none fits. Where it can be, it is whole tiles and whole beats.
static int64_t choose_chunk(const sy_problem *problem, const sy_blocking *blocking) {
  const int64_t tile = problem->target->geometry.rows;
  const int64_t most = sy_min(sy_run_length(problem->kernel), SY_MAX_EXTENT);
  if (most == sy_run_length(problem->kernel) && chunk_fits(problem, blocking, most)) return most;
  int64_t k = most > tile ? tile * (sy_power_of_two_from(sy_ceil_div(most, tile)) / 2) : most;
  while (k > 0 && !chunk_fits(problem, blocking, k)) k /= 2;
  const int64_t longer = k + k / 2;
  const bool whole = k / 2 % tile == 0 && k / 2 >= problem->target->geometry.bus_bytes;
  return whole && longer < most && chunk_fits(problem, blocking, longer) ? longer : k;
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

// How far apart the rows of A or W lie in SRAM.
static int64_t pitch_of(const sy_problem *problem, const sy_blocking *blocking, size_t operand) {
  const sy_kernel *kernel = problem->kernel;
  if (blocking->reuse[operand].count > 0) return blocking->reuse[operand].pitch;
  const sy_rect rect = problem->resident[operand]
                           ? part(problem, operand, kernel->rows, kernel->cols, kernel->k)
                           : part(problem, operand, blocking->m, blocking->n, blocking->k);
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
static int64_t a_passes(const trial *t, const sy_blocking *blocking) {
  if (t->problem->resident[SY_A]) return 1;
  if (blocking->reuse[SY_A].count == 0) return t->columns_of_blocks;
  return blocking->reuse[SY_A].extent >= blocking->panel_rows
             ? 1
             : sy_ceil_div(t->problem->kernel->cols, blocking->panel_cols);
}

static int64_t w_passes(const trial *t, const sy_blocking *blocking) {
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
static double start_lag(const trial *t, const sy_blocking *blocking, const block_times *block) {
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
static double refill_cycles(const trial *t, const sy_blocking *blocking, const block_times *block,
                            size_t operand) {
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
  const int64_t chunk = chunk_bytes(problem, blocking, blocking->k);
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
  if (!target->port_bound || is_kept(problem, blocking, SY_W)) return 0;
  const int64_t lines = sy_ceil_div(pitch_of(problem, blocking, SY_W), target->line);
  const int64_t banks = target->geometry.banks;
  return (lines - 1) % banks == 0 ? 0 : loading / (double)banks;
}

static void estimate(const trial *t, sy_blocking *blocking) {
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
    return;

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
  if (blocking->cost < t->best->cost) *t->best = *blocking;
}

static sy_reuse_buffers make_buffers(const trial *t, size_t operand, int64_t count,
                                     int64_t extent) {
  const sy_problem *problem = t->problem;
  const int64_t side = operand == SY_A ? problem->kernel->rows : problem->kernel->cols;
  const bool read_again = (operand == SY_A ? t->columns_of_blocks : t->rows_of_blocks) > 1;
  const bool in_runs = operand == SY_A && problem->kernel->runs.length > 0;
  if (count == 0 || problem->resident[operand] || !read_again || in_runs)
    return (sy_reuse_buffers){0};
  const int64_t held = sy_min(extent, side);
  const sy_rect rect = part(problem, operand, held, held, problem->kernel->k);
  const int64_t pitch = sy_sram_pitch(problem->target, sy_width(rect), true);
  const int64_t bytes = sy_round_up(sy_times(sy_height(rect), pitch), problem->target->line);
  return (sy_reuse_buffers){extent >= side ? 1 : count, extent, pitch, bytes};
}

static bool buffers_fit(const sy_problem *problem, const sy_blocking *blocking) {
  return sy_reuse_bytes(blocking) <= problem->room &&
         blocking->reuse[SY_A].pitch <= SY_MATMUL_A_PITCH_MAX &&
         blocking->reuse[SY_W].pitch <= SY_MATMUL_W_PITCH_MAX;
}

// A read of part of a beat carries a power of two of bytes. A row that is cut after this many of
// its elements wastes fewer, which can be worth tiles that are partly empty.
static int64_t without_waste(const sy_problem *problem, size_t operand, int64_t elements) {
  const int64_t tail =
      elements % (problem->target->geometry.bus_bytes * 8 / problem->operands.items[operand].bits);
  const int64_t power = sy_power_of_two_from(tail);
  return problem->loads[operand] && (power - tail) * WASTE_SHARE > elements && tail > 0
             ? elements - tail + power / 2
             : elements;
}

static void try_chunk(const trial *t, sy_blocking blocking, int64_t k) {
  if (k == blocking.k || chunk_bytes(t->problem, &blocking, k) > t->problem->ring_bytes) return;
  blocking.k = k;
  estimate(t, &blocking);
}

// A chunk of one whole tile may take more of the ring than a task should. Short chunks end a
// program sooner.
static void consider(const trial *t, sy_blocking blocking) {
  const sy_problem *problem = t->problem;
  if (!buffers_fit(problem, &blocking)) return;
  const int64_t depth = sy_run_length(problem->kernel),
                tile = sy_min(depth, problem->target->geometry.rows);
  blocking.k = choose_chunk(problem, &blocking);
  if (blocking.k > 0) estimate(t, &blocking);
  if (problem->target->geometry.output_stationary && depth <= SY_MAX_EXTENT)
    try_chunk(t, blocking, depth);
  if (blocking.k < tile) try_chunk(t, blocking, tile);
  if (sy_max(blocking.k, tile) == depth)
    try_chunk(t, blocking, without_waste(problem, SY_A, depth));
  const int64_t shorter = tile * (sy_power_of_two_from(blocking.k / tile) / 4);
  if (problem->last && shorter >= SHORT_CHUNK) try_chunk(t, blocking, shorter);
}

// Row by row: one row of A's blocks is held, and W streams past it.
static void try_rows(const trial *t, int64_t a_count) {
  sy_blocking blocking = t->shape;
  blocking.panel_rows = blocking.m;
  blocking.panel_cols = t->columns_of_blocks * blocking.n;
  blocking.reuse[SY_A] = make_buffers(t, SY_A, a_count, blocking.m);
  if (a_count == 0 || blocking.reuse[SY_A].count == a_count) consider(t, blocking);
}

// A panel of so many blocks of A's rows is held, and meets one column of W's blocks at a time. Or
// the same with A and W exchanged.
static sy_blocking with_panel(const trial *t, size_t held, int64_t blocks, const int counts[2]) {
  sy_blocking blocking = t->shape;
  blocking.panel_rows = (held == SY_A ? blocks : t->rows_of_blocks) * blocking.m;
  blocking.panel_cols = (held == SY_A ? 1 : blocks) * blocking.n;
  blocking.reuse[SY_A] = make_buffers(t, SY_A, held == SY_A || blocks > 1 ? counts[SY_A] : 0,
                                      held == SY_A ? blocking.panel_rows : blocking.m);
  blocking.reuse[SY_W] = make_buffers(t, SY_W, counts[SY_W], blocking.panel_cols);
  return blocking;
}

// The fewest panels that fit, of `most` blocks or less.
static void try_panels(const trial *t, size_t held, int64_t most, int a_count, int w_count) {
  const int counts[] = {a_count, w_count};
  int64_t fit = 0;
  for (int64_t blocks = most; fit < most; blocks = (fit + most + 1) / 2) {
    const sy_blocking blocking = with_panel(t, held, blocks, counts);
    if (buffers_fit(t->problem, &blocking)) {
      fit = blocks;
    } else {
      most = blocks - 1;
    }
  }
  if (fit < (held == SY_A ? 2 : 1)) return;
  const int64_t all = held == SY_A ? t->rows_of_blocks : t->columns_of_blocks;
  consider(t, with_panel(t, held, sy_even_part(all, fit, 1), counts));
}

static void try_orders(const sy_problem *problem, int64_t m, int64_t n, sy_blocking *best) {
  const sy_kernel *kernel = problem->kernel;
  const int64_t acc_rows = m * sy_ceil_div(n, problem->target->geometry.cols);
  trial t = {
      .problem = problem,
      .shape = {.m = m, .n = n, .k = kernel->k, .both_halves = acc_rows > problem->target->half},
      .rows_of_blocks = sy_ceil_div(kernel->rows, m),
      .columns_of_blocks = sy_ceil_div(kernel->cols, n),
      .best = best};
  const double array = array_cycles(problem, &t.shape);
  if (array + array / (double)HIDDEN_SHARE >= (double)best->cost) return;
  t.shape.strip = choose_strip(problem, m, n);
  if (t.shape.strip == 0) return;
  t.shape.strip_bytes = strip_bytes(problem, t.shape.strip, n);
  t.drain_traffic = strip_traffic(problem, &t.shape);

  for (int64_t a_count = 0; a_count <= 2; a_count++) try_rows(&t, a_count);
  if (t.rows_of_blocks == 1) return;
  // Where both are resident, the one choice left is the order in which they first load.
  const bool choice = !problem->resident[SY_A] || !problem->resident[SY_W];
  for (int reuse = 4; reuse >= (choice ? 2 : 4); reuse--) {
    try_panels(&t, SY_A, t.rows_of_blocks, reuse / 2, (reuse + 1) / 2);
    try_panels(&t, SY_A, sy_ceil_div(t.rows_of_blocks, 2), reuse / 2, (reuse + 1) / 2);
  }
  for (int w_count = 2; w_count > 0 && !problem->resident[SY_W]; w_count--) {
    try_panels(&t, SY_W, t.columns_of_blocks, 0, w_count);
    if (!problem->resident[SY_A]) try_panels(&t, SY_W, t.columns_of_blocks, 2, w_count);
  }
}

static void try_block(const sy_problem *problem, int64_t m, int64_t n, sy_blocking *best) {
  sy_blocking own = *best;
  try_orders(problem, m, n, &own);
  if (own.cost > problem->above) *best = own;
}

// Blocks of m rows that take at most `acc_rows`, from the widest down. They get narrower than the
// array only when the ring cannot hold a tile.
static void try_widths(const sy_problem *problem, int64_t m, int64_t acc_rows, sy_blocking *best) {
  const sy_geometry *geometry = &problem->target->geometry;
  const int64_t cols = problem->kernel->cols;
  const int64_t unit = problem->operands.items[SY_W].bits == 4 ? 2 : 1;  // a block starts on a byte
  const int64_t most = sy_min(acc_rows / m, SY_MAX_EXTENT / geometry->cols) * geometry->cols;
  const int64_t thrifty = without_waste(problem, SY_W, cols);
  if (thrifty < cols && thrifty <= most) try_block(problem, m, thrifty, best);
  for (int64_t n = sy_min(most, cols); n > 0;) {
    const int64_t width = n == cols ? n : n / unit * unit;
    if (width > 0) try_block(problem, m, width, best);
    const int64_t tiles = sy_ceil_div(n, geometry->cols);
    if (acc_rows > problem->target->half) return;
    if (tiles == 1 && best->k >= sy_min(sy_run_length(problem->kernel), geometry->rows)) return;
    n = tiles > 1 ? sy_step_down(tiles) * geometry->cols : sy_power_of_two_from(n) / 2;
  }
}

static sy_blocking choose_blocking(const sy_problem *problem) {
  const sy_target *target = problem->target;
  const int64_t rows = problem->kernel->rows;
  // The output-stationary grid takes a strip of this many rows as fast as it takes one.
  const int64_t strip = target->geometry.output_stationary ? target->geometry.rows : 0;
  sy_blocking best = {.cost = INT64_MAX};
  for (int64_t most = sy_min(rows, target->half); most > 0;) {
    const int64_t m = sy_even_part(rows, most, strip > 0 ? strip : most >= 32 ? 8 : 1);
    try_widths(problem, m, target->half, &best);
    if (!target->machine->overlap && best.m == m && !best.cramped) break;
    const int64_t unit = strip > 0 && m > strip ? strip : 1;
    most = sy_power_of_two_from(sy_ceil_div(m, unit)) / 2 * unit;
  }
  if (rows > target->half) {
    const int64_t acc_rows = 2 * target->half;
    try_widths(problem, sy_even_part(rows, sy_min(acc_rows, SY_MAX_EXTENT), sy_max(strip, 1)),
               acc_rows, &best);
  }
  return best;
}

// Everything that the choice depends on. Where the operands lie is not among it.
static uint64_t hash_of(const sy_problem *problem) {
  const sy_kernel *kernel = problem->kernel;
  const sy_mask *mask = &kernel->mask, *zeros = &kernel->a_zeros;
  const int64_t fields[] = {kernel->rows,
                            kernel->cols,
                            kernel->k,
                            kernel->runs.length,
                            kernel->runs.across,
                            kernel->runs.step,
                            kernel->runs.down,
                            (int64_t)kernel->steps,
                            mask->on,
                            mask->length,
                            mask->step,
                            zeros->on,
                            zeros->length,
                            zeros->step,
                            problem->task_bytes,
                            problem->ring_bytes,
                            problem->room,
                            problem->neighbour_cycles,
                            problem->head_start,
                            problem->last,
                            problem->above};
  uint64_t hash = XXH3_64bits(fields, sizeof fields);
  for (size_t i = 0; i < problem->operands.count; i++) {
    const sy_kernel_operand *operand = &problem->operands.items[i];
    const int64_t more[] = {operand->kind,
                            operand->bits,
                            operand->view.kind,
                            operand->view.fold,
                            operand->view.col * operand->bits % 8,
                            problem->resident[i],
                            problem->loads[i]};
    hash = XXH3_64bits_withSeed(more, sizeof more, hash);
  }
  return hash;
}

sy_blocking sy_block_product(const sy_problem *problem) {
  sy_blocking_cache *cache = problem->cache;
  const uint64_t hash = hash_of(problem);
  const size_t slot = hash % SY_LENGTH(cache->hashes);
  if (cache->hashes[slot] != hash) cache->blockings[slot] = choose_blocking(problem);
  cache->hashes[slot] = hash;
  return cache->blockings[slot];
}
