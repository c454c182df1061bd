// Chooses a kernel's blocks and loop order: it lists a few dozen that fit, and takes the cheapest.
#include "harness/compiler/block/blocking.h"

#include <xxhash.h>

#include "harness/compiler/block/cost.h"

enum {
  STRIP_CYCLES = 2048,  // long enough to pay for its fetch, short enough to let a drain in
  SHORT_CHUNK = 128,    // terms: whole beats, and enough to pay for their instructions
  WASTE_SHARE = 64,     // of a row, below which its waste is not worth a search
};

static bool strip_fits(const sy_problem *problem, int64_t rows, int64_t cols) {
  return sy_strip_bytes(problem, rows, cols) <= problem->task_bytes;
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

sy_blocking sy_block_steps(const sy_problem *problem, int64_t grain, bool sideways) {
  const sy_kernel *kernel = problem->kernel;
  int64_t n = sy_min(kernel->cols, sideways ? sy_min(grain, SY_MAX_EXTENT) : SY_MAX_EXTENT);
  if (kernel->unfolding.channels > 0 && n < kernel->cols) n = sy_power_of_two_from(n) / 2;
  while (!strip_fits(problem, 1, n)) n = sy_power_of_two_from(n) / 2;
  const int64_t rows =
      sy_min(kernel->rows, sideways ? SY_MAX_EXTENT : sy_min(grain, SY_MAX_EXTENT));
  const int64_t m = choose_strip(problem, rows, n);
  sy_blocking blocking = {.panel_rows = m, .panel_cols = n, .m = m, .n = n, .strip = m};
  blocking.cost = sy_cost_of_steps(problem, &blocking);
  return blocking;
}

// What a chunk loads must fit one task if it goes through the ring. If it does not, the same limit
// still lets the array start on part of it.
static bool chunk_fits(const sy_problem *problem, const sy_blocking *blocking, int64_t k) {
  int64_t kept = 0;
  for (size_t operand = SY_A; operand <= SY_W; operand++) {
    if (!sy_is_kept(problem, blocking, operand) || !problem->loads[operand]) continue;
    const sy_rect rect = sy_operand_part(problem, operand, blocking->m, blocking->n, k);
    kept += sy_height(rect) * sy_width(rect);
  }
  return sy_chunk_bytes(problem, blocking, k) <= problem->task_bytes &&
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

static sy_reuse_buffers make_buffers(const sy_trial *t, size_t operand, int64_t count,
                                     int64_t extent) {
  const sy_problem *problem = t->problem;
  const int64_t side = operand == SY_A ? problem->kernel->rows : problem->kernel->cols;
  const bool read_again = (operand == SY_A ? t->columns_of_blocks : t->rows_of_blocks) > 1;
  const bool in_runs = operand == SY_A && problem->kernel->runs.length > 0;
  if (count == 0 || problem->resident[operand] || !read_again || in_runs)
    return (sy_reuse_buffers){0};
  const int64_t held = sy_min(extent, side);
  const sy_rect rect = sy_operand_part(problem, operand, held, held, problem->kernel->k);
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

static void try_blocking(const sy_trial *t, sy_blocking blocking) {
  if (sy_estimate_product(t, &blocking)) *t->best = blocking;
}

static void try_chunk(const sy_trial *t, sy_blocking blocking, int64_t k) {
  if (k == blocking.k || sy_chunk_bytes(t->problem, &blocking, k) > t->problem->ring_bytes) return;
  blocking.k = k;
  try_blocking(t, blocking);
}

// A chunk of one whole tile may take more of the ring than a task should, and so may a whole sum
// that then stays in an output-stationary array. Short chunks end a program sooner.
static void try_chunks(const sy_trial *t, sy_blocking blocking) {
  const sy_problem *problem = t->problem;
  if (!buffers_fit(problem, &blocking)) return;
  const int64_t depth = sy_run_length(problem->kernel),
                tile = sy_min(depth, problem->target->geometry.rows);
  blocking.k = choose_chunk(problem, &blocking);
  if (blocking.k > 0) try_blocking(t, blocking);
  if (problem->target->geometry.output_stationary && depth <= SY_MAX_EXTENT)
    try_chunk(t, blocking, depth);
  if (blocking.k < tile) try_chunk(t, blocking, tile);
  if (sy_max(blocking.k, tile) == depth)
    try_chunk(t, blocking, without_waste(problem, SY_A, depth));
  const int64_t shorter = tile * (sy_power_of_two_from(blocking.k / tile) / 4);
  if (problem->last && shorter >= SHORT_CHUNK) try_chunk(t, blocking, shorter);
}

// Row by row: one row of A's blocks is held, and W streams past it.
static void try_rows(const sy_trial *t, int64_t a_count) {
  sy_blocking blocking = t->shape;
  blocking.panel_rows = blocking.m;
  blocking.panel_cols = t->columns_of_blocks * blocking.n;
  blocking.reuse[SY_A] = make_buffers(t, SY_A, a_count, blocking.m);
  if (a_count == 0 || blocking.reuse[SY_A].count == a_count) try_chunks(t, blocking);
}

// A panel of so many blocks of A's rows is held, and meets one column of W's blocks at a time. Or
// the same with A and W exchanged.
static sy_blocking with_panel(const sy_trial *t, size_t held, int64_t blocks, const int counts[2]) {
  sy_blocking blocking = t->shape;
  blocking.panel_rows = (held == SY_A ? blocks : t->rows_of_blocks) * blocking.m;
  blocking.panel_cols = (held == SY_A ? 1 : blocks) * blocking.n;
  blocking.reuse[SY_A] = make_buffers(t, SY_A, held == SY_A || blocks > 1 ? counts[SY_A] : 0,
                                      held == SY_A ? blocking.panel_rows : blocking.m);
  blocking.reuse[SY_W] = make_buffers(t, SY_W, counts[SY_W], blocking.panel_cols);
  return blocking;
}

// The fewest panels that fit, of `most` blocks or less.
static void try_panels(const sy_trial *t, size_t held, int64_t most, int a_count, int w_count) {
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
  try_chunks(t, with_panel(t, held, sy_even_part(all, fit, 1), counts));
}

static void try_orders(const sy_problem *problem, int64_t m, int64_t n, sy_blocking *best) {
  const sy_kernel *kernel = problem->kernel;
  const int64_t acc_rows = m * sy_ceil_div(n, problem->target->geometry.cols);
  sy_trial t = {
      .problem = problem,
      .shape = {.m = m, .n = n, .k = kernel->k, .both_halves = acc_rows > problem->target->half},
      .rows_of_blocks = sy_ceil_div(kernel->rows, m),
      .columns_of_blocks = sy_ceil_div(kernel->cols, n),
      .best = best};
  if (sy_least_cost(problem, &t.shape) >= (double)best->cost) return;
  t.shape.strip = choose_strip(problem, m, n);
  if (t.shape.strip == 0) return;
  t.shape.strip_bytes = sy_strip_bytes(problem, t.shape.strip, n);
  t.drain_traffic = sy_strip_traffic(problem, &t.shape);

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
  // The output-stationary array takes this many rows as fast as one. 0 for the other array.
  const int64_t rows_at_once = target->geometry.output_stationary ? target->geometry.rows : 0;
  sy_blocking best = {.cost = INT64_MAX};
  for (int64_t most = sy_min(rows, target->half); most > 0;) {
    const int64_t m = sy_even_part(rows, most,
                                   rows_at_once > 0 ? rows_at_once
                                   : most >= 32     ? 8
                                                    : 1);
    try_widths(problem, m, target->half, &best);
    if (!target->machine->overlap && best.m == m && !best.cramped) break;
    const int64_t unit = rows_at_once > 0 && m > rows_at_once ? rows_at_once : 1;
    most = sy_power_of_two_from(sy_ceil_div(m, unit)) / 2 * unit;
  }
  if (rows > target->half) {
    const int64_t acc_rows = 2 * target->half;
    try_widths(problem,
               sy_even_part(rows, sy_min(acc_rows, SY_MAX_EXTENT), sy_max(rows_at_once, 1)),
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
