// Chooses a kernel's blocks and loop order: it lists a few dozen that fit, and takes the cheapest.
#include "harness/compiler/block/blocking.h"

enum {
  A = 0,  // operands of a product
  W = 1,
  STRIP_CYCLES = 2048,     // long enough to pay for its fetch, short enough to let a drain in
  CHUNK_FETCH_BYTES = 64,  // a matmul and a load
  HIDDEN_SHARE = 8,        // time that hides behind other work still costs this share of itself
};

// The smallest multiple of `unit` that cuts `total` into as few parts as `most` does.
static int64_t even_part(int64_t total, int64_t most, int64_t unit) {
  if (most >= total) return total;
  if (most < unit) return most;
  return sy_round_up(sy_ceil_div(total, sy_ceil_div(total, most / unit * unit)), unit);
}

// What a piece of an operand takes of the ring, its alignment included.
static int64_t piece_bytes(const sy_target *target, sy_area area, bool feeds_array) {
  const int64_t pitch = sy_sram_pitch(target, sy_width(area), feeds_array);
  return sy_height(area) * pitch + (pitch < target->line ? pitch - 1 : 0);
}

static sy_area part(const sy_problem *problem, size_t operand, int64_t rows, int64_t cols,
                    int64_t k) {
  return sy_operand_bytes(&problem->operands.items[operand], (sy_area){0, 0, rows, cols}, 0, k);
}

static int64_t move_cycles(const sy_problem *problem, size_t operand, int64_t rows, int64_t cols,
                           int64_t k) {
  if (!problem->loads[operand]) return 0;
  const sy_area area = part(problem, operand, rows, cols, k);
  return sy_transfer_cycles(problem->target, sy_height(area), sy_width(area));
}

static bool strip_fits(const sy_problem *problem, int64_t rows, int64_t cols) {
  int64_t bytes = 0;
  for (size_t i = problem->operands.first_vector; i < problem->operands.count; i++) {
    if (!problem->resident[i])
      bytes += piece_bytes(problem->target, part(problem, i, rows, cols, 0), false);
  }
  return bytes <= problem->task_bytes;
}

// The rows of a strip, or 0 if not even one fits.
static int64_t choose_strip(const sy_problem *problem, int64_t rows, int64_t cols) {
  while (rows > 1 &&
         (sy_vector_cycles(problem->target, problem->kernel, rows, cols) > 2 * STRIP_CYCLES ||
          !strip_fits(problem, rows, cols))) {
    rows = sy_power_of_two_from(rows) / 2;
  }
  return strip_fits(problem, rows, cols) ? rows : 0;
}

// DRAM time of one strip: its instructions, and the operands of its steps. A resident operand other
// than a matrix moves once for many strips, and is left out.
static int64_t strip_traffic(const sy_problem *problem, int64_t rows, int64_t cols) {
  int64_t words = 6 + (int64_t)(problem->kernel->inputs + problem->kernel->steps);
  int64_t cycles = 0;
  for (size_t i = problem->operands.first_vector; i < problem->operands.count; i++) {
    if (problem->resident[i] && problem->operands.items[i].view.kind != SY_VIEW_MATRIX) continue;
    cycles += move_cycles(problem, i, rows, cols, 0);
    words += problem->loads[i] ? 4 : 0;
  }
  return cycles + sy_transfer_cycles(problem->target, 1, 8 * words);
}

sy_blocking sy_block_steps(const sy_problem *problem, int64_t grain, bool sideways) {
  const sy_kernel *kernel = problem->kernel;
  int64_t n = sy_min(kernel->cols, sideways ? sy_min(grain, SY_MAX_EXTENT) : SY_MAX_EXTENT);
  while (!strip_fits(problem, 1, n)) n = sy_power_of_two_from(n) / 2;
  const int64_t rows =
      sy_min(kernel->rows, sideways ? SY_MAX_EXTENT : sy_min(grain, SY_MAX_EXTENT));
  const int64_t m = choose_strip(problem, rows, n);
  const int64_t blocks = sy_times(sy_ceil_div(kernel->rows, m), sy_ceil_div(kernel->cols, n));
  const int64_t traffic = sy_times(blocks, strip_traffic(problem, m, n));
  const int64_t cycles = sy_times(blocks, sy_vector_cycles(problem->target, kernel, m, n));
  return (sy_blocking){.panel_rows = m,
                       .panel_cols = n,
                       .m = m,
                       .n = n,
                       .strip = m,
                       .cost = sy_max(cycles, traffic) + traffic / HIDDEN_SHARE};
}

// One size of block, with what all of its loop orders have in common.
typedef struct {
  const sy_problem *problem;
  sy_blocking shape;
  int64_t rows_of_blocks, columns_of_blocks;
  int64_t drain_cycles, drain_traffic;  // of one block
  sy_blocking *best;
} trial;

static bool is_kept(const sy_problem *problem, const sy_blocking *blocking, size_t operand) {
  return problem->resident[operand] || (operand == A ? blocking->a.count : blocking->w.count) > 0;
}

// What a chunk loads must fit one task if it goes through the ring. If it does not, the same limit
// still lets the array start on part of it.
static bool chunk_fits(const sy_problem *problem, const sy_blocking *blocking, int64_t k) {
  int64_t streamed = 0;
  int64_t kept = 0;
  for (size_t operand = A; operand <= W; operand++) {
    const sy_area area = part(problem, operand, blocking->m, blocking->n, k);
    if (!is_kept(problem, blocking, operand)) {
      streamed += piece_bytes(problem->target, area, true);
    } else if (problem->loads[operand]) {
      kept += sy_height(area) * sy_width(area);
    }
  }
  return streamed <= problem->task_bytes &&
         (kept <= problem->task_bytes || k <= problem->target->geometry.rows);
}

// The length of a chunk, or 0 if none fits. Where it can be, it is whole tiles and whole beats.
static int64_t choose_chunk(const sy_problem *problem, const sy_blocking *blocking) {
  const int64_t tile = problem->target->geometry.rows;
  const int64_t most = sy_min(problem->kernel->k, SY_MAX_EXTENT);
  if (most == problem->kernel->k && chunk_fits(problem, blocking, most)) return most;
  int64_t k = most > tile ? tile * (sy_power_of_two_from(sy_ceil_div(most, tile)) / 2) : most;
  while (k > 0 && !chunk_fits(problem, blocking, k)) k /= 2;
  const int64_t longer = k + k / 2;
  const bool whole = k / 2 % tile == 0 && k / 2 >= problem->target->geometry.bus_bytes;
  return whole && longer < most && chunk_fits(problem, blocking, longer) ? longer : k;
}

static int64_t array_cycles(const sy_problem *problem, const sy_blocking *blocking) {
  const sy_kernel *kernel = problem->kernel;
  const sy_target *target = problem->target;
  const int64_t m = blocking->m;
  const int64_t n = sy_unmasked(&kernel->mask, kernel->cols, kernel->rows, m);
  const int64_t k = sy_unmasked(&kernel->a_zeros, kernel->k, kernel->rows, m);
  const int64_t tiles = sy_times(sy_tile_count(n, blocking->n, target->geometry.cols),
                                 sy_tile_count(k, blocking->k, target->geometry.rows));
  const int64_t rest = kernel->rows % m;
  return sy_times(tiles, kernel->rows / m * sy_tile_cycles(target, m, kernel->w_transposed) +
                             (rest ? sy_tile_cycles(target, rest, kernel->w_transposed) : 0));
}

// How often each byte of A and of W is loaded.
static int64_t a_passes(const trial *t, const sy_blocking *blocking) {
  if (t->problem->resident[A]) return 1;
  if (blocking->a.count == 0) return t->columns_of_blocks;
  return blocking->a.extent >= blocking->panel_rows
             ? 1
             : sy_ceil_div(t->problem->kernel->cols, blocking->panel_cols);
}

static int64_t w_passes(const trial *t, const sy_blocking *blocking) {
  const sy_kernel *kernel = t->problem->kernel;
  if (t->problem->resident[W]) return 1;
  if (blocking->w.count == 0) return t->rows_of_blocks;
  return blocking->panel_cols >= kernel->cols ? 1 : sy_ceil_div(kernel->rows, blocking->panel_rows);
}

// How far the loads fall behind the array at the start. The first row or column of blocks loads one
// operand once and the other for every block, and the next begins with the first operand again.
// `a` and `w` are one block's loads.
static int64_t start_lag(const trial *t, const sy_blocking *blocking, int64_t block_cycles,
                         int64_t a, int64_t w) {
  const int64_t across = sy_ceil_div(blocking->panel_cols, blocking->n);
  const int64_t blocks = across > 1 ? across : sy_ceil_div(blocking->panel_rows, blocking->m);
  const int64_t spare = block_cycles - t->drain_traffic;  // DRAM time that a block's drain leaves
  const int64_t first = a + w - block_cycles;
  const int64_t sweep =
      first + sy_times(blocks - 1, across > 1 ? w : a) - sy_times(blocks - 1, sy_max(spare, 0));
  const bool more = sy_times(t->rows_of_blocks, t->columns_of_blocks) > blocks;
  const int64_t next = more ? sweep + (across > 1 ? a : w) - spare : 0;
  return sy_max(sy_max(first, sweep), next);
}

// Cycles in which the array waits for loads that cannot begin earlier: those of the first blocks,
// and those into a reuse buffer that is still being read.
static int64_t stall_cycles(const trial *t, const sy_blocking *blocking, int64_t block_cycles,
                            int64_t a, int64_t w) {
  const sy_kernel *kernel = t->problem->kernel;
  int64_t stall = sy_max(start_lag(t, blocking, block_cycles, a, w) - t->problem->head_start, 0);
  if (blocking->a.count == 1 && blocking->a.extent < kernel->rows) {
    stall += sy_times(sy_times(t->rows_of_blocks, a_passes(t, blocking)),
                      sy_max(a - block_cycles / 2, 0));
  }
  if (blocking->w.count == 1 && blocking->w.extent < kernel->cols) {
    stall += sy_times(sy_times(t->columns_of_blocks, w_passes(t, blocking)),
                      sy_max(w - block_cycles / 2, 0));
  }
  return stall;
}

// Cycles that the loads of W lose to the weight port, where they have none to spare. Both go
// through the banks in step, and so hardly ever meet, if each row of W starts one bank after the
// last.
static int64_t collision_cycles(const sy_problem *problem, const sy_blocking *blocking,
                                int64_t loading) {
  const sy_target *target = problem->target;
  if (!target->port_bound || problem->resident[W] || blocking->w.count > 0) return 0;
  const sy_area chunk = part(problem, W, blocking->m, blocking->n, blocking->k);
  const int64_t lines = sy_ceil_div(sy_sram_pitch(target, sy_width(chunk), true), target->line);
  const int64_t banks = target->geometry.banks;
  return (lines - 1) % banks == 0 ? 0 : loading / banks;
}

static void estimate(const trial *t, sy_blocking *blocking) {
  const sy_problem *problem = t->problem;
  const sy_kernel *kernel = problem->kernel;
  const int64_t blocks = sy_times(t->rows_of_blocks, t->columns_of_blocks);
  const int64_t chunks = sy_ceil_div(kernel->k, blocking->k);
  const int64_t chunk_a = move_cycles(problem, A, blocking->m, blocking->n, blocking->k);
  const int64_t chunk_w = move_cycles(problem, W, blocking->m, blocking->n, blocking->k);
  const int64_t a = sy_times(chunk_a, kernel->k) / blocking->k;
  const int64_t w = sy_times(chunk_w, kernel->k) / blocking->k;
  const int64_t fetch = sy_times(chunks, sy_transfer_cycles(problem->target, 1, CHUNK_FETCH_BYTES));
  const int64_t all_a = sy_times(sy_times(a, a_passes(t, blocking)), kernel->rows) / blocking->m;
  const int64_t all_w = sy_times(sy_times(w, w_passes(t, blocking)), kernel->cols) / blocking->n;
  const int64_t traffic = all_a + all_w + collision_cycles(problem, blocking, all_w) +
                          sy_times(blocks, fetch + t->drain_traffic);

  const int64_t array = array_cycles(problem, blocking);
  const int64_t vector = sy_times(blocks, t->drain_cycles);
  // Each half of the accumulators is filled, waited for and drained in turn.
  const int64_t turns = array + vector + sy_times(blocks, problem->target->array_latency);
  const int64_t busy = blocking->both_halves ? turns : sy_max(sy_max(array, vector), turns / 2);
  const int64_t stall = stall_cycles(t, blocking, busy / blocks, a, w);
  const int64_t tail = sy_max(t->drain_cycles, problem->last ? t->drain_traffic : 0);
  const int64_t grain = sy_min(sy_blocking_grain(blocking, kernel), kernel->rows);
  const int64_t exposed = sy_times(problem->neighbour_cycles, grain) / kernel->rows / 2;
  blocking->spare_dram = sy_max(busy + stall - traffic, 0);
  blocking->cost =
      sy_max(busy + stall, traffic) + tail + exposed + (traffic + array) / HIDDEN_SHARE;
}

static sy_reuse_buffers make_buffers(const trial *t, size_t operand, int64_t count,
                                     int64_t extent) {
  const sy_problem *problem = t->problem;
  const int64_t side = operand == A ? problem->kernel->rows : problem->kernel->cols;
  const bool read_again = (operand == A ? t->columns_of_blocks : t->rows_of_blocks) > 1;
  if (count == 0 || problem->resident[operand] || !read_again) return (sy_reuse_buffers){0};
  const int64_t held = sy_min(extent, side);
  const sy_area area = part(problem, operand, held, held, problem->kernel->k);
  const int64_t pitch = sy_sram_pitch(problem->target, sy_width(area), true);
  const int64_t bytes = sy_round_up(sy_times(sy_height(area), pitch), problem->target->line);
  return (sy_reuse_buffers){extent >= side ? 1 : count, extent, pitch, bytes};
}

static bool buffers_fit(const sy_problem *problem, const sy_blocking *blocking) {
  return sy_reuse_bytes(blocking) <= problem->room && blocking->a.pitch <= SY_MATMUL_A_PITCH_MAX &&
         blocking->w.pitch <= SY_MATMUL_W_PITCH_MAX;
}

static void consider(const trial *t, sy_blocking blocking) {
  if (!buffers_fit(t->problem, &blocking)) return;
  blocking.k = choose_chunk(t->problem, &blocking);
  if (blocking.k == 0) return;
  estimate(t, &blocking);
  if (blocking.cost < t->best->cost) *t->best = blocking;
}

// Row by row: one row of A's blocks is held, and W streams past it.
static void try_rows(const trial *t, int64_t a_count) {
  sy_blocking blocking = t->shape;
  blocking.panel_rows = blocking.m;
  blocking.panel_cols = t->columns_of_blocks * blocking.n;
  blocking.a = make_buffers(t, A, a_count, blocking.m);
  if (a_count == 0 || blocking.a.count == a_count) consider(t, blocking);
}

// As many rows of A as fit are held, up to `down` blocks, and meet one column of W's blocks at a
// time.
static void try_row_panels(const trial *t, int64_t down, int64_t a_count, int64_t w_count) {
  sy_blocking blocking = t->shape;
  blocking.panel_cols = blocking.n;
  blocking.w = make_buffers(t, W, w_count, blocking.n);
  for (; down > 1; down = down * 3 / 4) {
    down = even_part(t->rows_of_blocks, down, 1);
    blocking.panel_rows = down * blocking.m;
    blocking.a = make_buffers(t, A, a_count, blocking.panel_rows);
    if (!buffers_fit(t->problem, &blocking)) continue;
    consider(t, blocking);
    return;
  }
}

// As many columns of W as fit are held, and meet one row of A's blocks at a time.
static void try_column_panels(const trial *t, int64_t a_count, int64_t w_count) {
  sy_blocking blocking = t->shape;
  blocking.panel_rows = t->rows_of_blocks * blocking.m;
  for (int64_t across = t->columns_of_blocks; across > 0; across = across * 3 / 4) {
    across = even_part(t->columns_of_blocks, across, 1);
    blocking.panel_cols = across * blocking.n;
    blocking.a = make_buffers(t, A, across > 1 ? a_count : 0, blocking.m);
    blocking.w = make_buffers(t, W, w_count, blocking.panel_cols);
    if (!buffers_fit(t->problem, &blocking)) continue;
    consider(t, blocking);
    return;
  }
}

static void try_block(const sy_problem *problem, int64_t m, int64_t n, sy_blocking *best) {
  const sy_kernel *kernel = problem->kernel;
  const int64_t acc_rows = m * sy_ceil_div(n, problem->target->geometry.cols);
  trial t = {
      .problem = problem,
      .shape = {.m = m, .n = n, .k = kernel->k, .both_halves = acc_rows > problem->target->half},
      .rows_of_blocks = sy_ceil_div(kernel->rows, m),
      .columns_of_blocks = sy_ceil_div(kernel->cols, n),
      .best = best};
  if (array_cycles(problem, &t.shape) >= best->cost) return;
  t.shape.strip = choose_strip(problem, m, n);
  if (t.shape.strip == 0) return;
  const int64_t strip = t.shape.strip;
  t.drain_cycles = sy_vector_cycles(problem->target, kernel, strip, n) * m / strip;
  t.drain_traffic = sy_times(strip_traffic(problem, strip, n), m) / strip;

  for (int64_t a_count = 0; a_count <= 2; a_count++) try_rows(&t, a_count);
  if (t.rows_of_blocks == 1) return;
  // Where both are resident, the one choice left is the order in which they first load.
  const bool choice = !problem->resident[A] || !problem->resident[W];
  for (int64_t reuse = 4; reuse >= (choice ? 2 : 4); reuse--) {
    try_row_panels(&t, t.rows_of_blocks, reuse / 2, (reuse + 1) / 2);
    try_row_panels(&t, sy_ceil_div(t.rows_of_blocks, 2), reuse / 2, (reuse + 1) / 2);
  }
  for (int64_t w_count = 2; w_count > 0 && !problem->resident[W]; w_count--) {
    try_column_panels(&t, 0, w_count);
    if (!problem->resident[A]) try_column_panels(&t, 2, w_count);
  }
}

// Blocks of m rows that take at most `acc_rows`, from the widest down. They get narrower than the
// array only when the ring cannot hold a tile.
static void try_widths(const sy_problem *problem, int64_t m, int64_t acc_rows, sy_blocking *best) {
  const sy_geometry *geometry = &problem->target->geometry;
  const int64_t cols = problem->kernel->cols;
  const int64_t unit = problem->operands.items[W].bits == 4 ? 2 : 1;  // a block starts on a byte
  const int64_t most = sy_min(acc_rows / m, SY_MAX_EXTENT / geometry->cols) * geometry->cols;
  for (int64_t n = sy_min(most, cols); n > 0;) {
    const int64_t width = n == cols ? n : n / unit * unit;
    if (width > 0) try_block(problem, m, width, best);
    const int64_t tiles = sy_ceil_div(n, geometry->cols);
    if (acc_rows > problem->target->half) return;
    if (tiles == 1 && best->k >= sy_min(problem->kernel->k, geometry->rows)) return;
    n = tiles > 1 ? sy_power_of_two_from(tiles) / 2 * geometry->cols : sy_power_of_two_from(n) / 2;
  }
}

sy_blocking sy_block_product(const sy_problem *problem) {
  const sy_target *target = problem->target;
  const int64_t rows = problem->kernel->rows;
  sy_blocking best = {.cost = INT64_MAX};
  for (int64_t most = sy_min(rows, target->half); most > 0;) {
    const int64_t m = even_part(rows, most, most >= 32 ? 8 : 1);
    try_widths(problem, m, target->half, &best);
    if (!target->machine->overlap && best.m == m) break;
    most = sy_power_of_two_from(m) / 2;
  }
  if (rows > target->half) {
    const int64_t acc_rows = 2 * target->half;
    try_widths(problem, even_part(rows, sy_min(acc_rows, SY_MAX_EXTENT), 1), acc_rows, &best);
  }
  return best;
}
