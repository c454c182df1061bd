// Shares the SRAM out between tensors, kernels' reuse buffers and the ring.
#include "harness/compiler/block/mapping.h"

#include <stdlib.h>

#include "harness/compiler/block/pin.h"

enum {
  TASKS_IN_RING = 4,        // so that some load while one is in use
  TASK_BYTES = 64 * 1024,   // beyond which larger tasks only start later and end later
  TASK_TILES = 8,           // the same for a large array
  SMALL_SHARE = 64,         // a tensor below this share of the buffers' SRAM always comes first
  CLOSE_SHARE = 16,         // of a cost, by which its estimate may be off
  PRODUCTS_OVERLAPPED = 6,  // that of a head of attention and its projections
  SHORT_LEAD = 2,           // products
};

typedef struct {
  size_t tensor;
  int64_t bytes;
  double worth;  // DRAM bytes saved for each byte of SRAM, and for each cycle that it is held
  bool small;
  bool lasting;   // it is held for most of the graph
  bool favoured;  // by a tactic
  int products;   // that its live range begins early by, or -1 if it is not admitted
} candidate;

typedef struct {
  const sy_kernel_graph *graph;
  const sy_target *target;
  unsigned tactics;
  sy_mapping *mapping;
  sy_error *error;
  int64_t bottom, limit;  // of the SRAM for buffers
  sy_allocator allocator;
  sy_blocking_cache *cache;
  candidate *candidates;
  size_t candidate_count;
  double *time;              // by kernel: roughly when it starts, if none overlapped
  size_t *previous_product;  // by kernel; 0 if there is none
} mapper;

// A filler is meant to finish late, so the next kernels must not wait for its addresses.
static size_t end_of(const mapper *p, size_t index) {
  const size_t end = index + (p->graph->kernels[index].filler ? SY_ISSUE_WINDOW / 2 : 0);
  return end < p->graph->kernel_count ? end : p->graph->kernel_count - 1;
}

static void survey_kernel(mapper *p, size_t index) {
  const sy_kernel *kernel = &p->graph->kernels[index];
  sy_kernel_operands operands;
  sy_list_operands(p->graph, kernel, &operands);
  for (size_t i = 0; i < operands.count; i++) {
    const sy_kernel_operand *operand = &operands.items[i];
    sy_tensor_mapping *tensor = &p->mapping->tensors[operand->view.tensor];
    const sy_rect rect = sy_operand_bytes(operand, sy_kernel_rect(kernel), 0, kernel->k);
    if (sy_height(tensor->rect) == 0) tensor->range.first = index;
    tensor->range.last = index;
    if (end_of(p, index) > tensor->range.until) tensor->range.until = end_of(p, index);
    tensor->rect = sy_rect_around(tensor->rect, rect);
    // Every block reads a row or column of values again.
    const int64_t passes = operand->view.kind == SY_VIEW_MATRIX ? 1 : 4;
    const int64_t bytes =
        sy_times(sy_times(sy_height(rect), sy_width(rect)), passes * (kernel->repeats + 1));
    tensor->use_bytes = sy_plus(tensor->use_bytes, bytes);
    p->mapping->tensors[operand->original].has_aliases |= operand->original != operand->view.tensor;
    tensor->feeds_array |= i < operands.first_vector;
    tensor->per_row |= operand->view.kind == SY_VIEW_PER_ROW;
  }
}

static void survey(mapper *p) {
  sy_mapping *mapping = p->mapping;
  const size_t count = p->graph->kernel_count;
  mapping->first_product = mapping->last_product = count;
  for (size_t i = 0; i < count; i++) {
    const sy_kernel *kernel = &p->graph->kernels[i];
    survey_kernel(p, i);
    p->time[i + 1] = p->time[i] + (double)sy_max(sy_array_cycles(p->target, kernel),
                                                 sy_vector_cycles(p->target, kernel, kernel->rows,
                                                                  kernel->cols)) *
                                      (double)(kernel->repeats + 1);
    p->previous_product[i] = mapping->last_product < count ? mapping->last_product : 0;
    if (p->graph->kernels[i].k == 0) continue;
    if (mapping->first_product == count) mapping->first_product = i;
    mapping->last_product = i;
  }
}

// A sampled graph leaves some uses out, but must get the same SRAM as the whole one.
static void survey_pinned(mapper *p) {
  for (size_t i = 0; p->graph->operators && i < p->graph->tensor_count; i++) {
    const sy_tensor *tensor = &p->graph->tensors[i];
    if (!sy_is_pinned(p->target->machine, tensor)) continue;
    p->mapping->tensors[i].rect = (sy_rect){0, 0, tensor->rows, sy_row_bytes(tensor)};
  }
}

static void pose_problem(const mapper *p, size_t index, sy_problem *problem);

static void set_ring(mapper *p, int64_t bytes) {
  const sy_target *target = p->target;
  const int64_t ring = sy_max(bytes, SY_MIN_TASK_BYTES);
  const int64_t tasks = ring < 8 * target->geometry.rows * target->line ? 2 : TASKS_IN_RING;
  p->mapping->task_bytes = sy_max(ring / tasks, SY_MIN_TASK_BYTES);
  p->limit = target->sram_bytes - sy_round_up(ring, target->line);
}

// What a graph of nothing but products costs with this ring, or 0 for any other graph.
static int64_t try_ring(mapper *p, int64_t bytes, bool *cramped) {
  set_ring(p, bytes);
  int64_t cost = 0;
  for (size_t i = 0; i < p->graph->kernel_count; i++) {
    if (p->graph->kernels[i].k == 0) return 0;
    sy_problem problem;
    pose_problem(p, i, &problem);
    const sy_blocking blocking = sy_block_product(&problem);
    *cramped |= blocking.cramped;
    cost = sy_plus(cost, sy_times(blocking.cost, problem.kernel->repeats + 1));
  }
  return cost;
}

// Where only reuse buffers compete with the ring, and SRAM is short, the blockings rank its sizes.
static void reserve_ring(mapper *p) {
  const int64_t spare = p->target->sram_bytes - p->bottom;
  const int64_t tile = p->target->geometry.rows * p->target->line;
  const int64_t least = sy_min(spare * 3 / 4, TASKS_IN_RING * sy_max(4 * tile, 1024));
  const int64_t most = TASKS_IN_RING * sy_max(TASK_BYTES, TASK_TILES * tile);
  const int64_t halved = p->tactics & SY_TACTIC_SMALL_RING ? 2 : 1;
  int64_t best = sy_max(sy_clamp(spare / 4, least, most) / halved, least);
  bool cramped = false;
  int64_t best_cost = try_ring(p, best, &cramped);
  for (int64_t ring = sy_min(spare, most); cramped && best_cost > 0 && ring > spare / 32;
       ring = sy_step_down(ring)) {
    const int64_t cost = try_ring(p, ring, &cramped);
    if (cost >= best_cost) continue;
    best_cost = cost;
    best = ring / halved;
  }
  const bool moves =
      p->graph->ring.size > 1 || (p->graph->kernel_count == 1 && p->graph->kernels->move.kind);
  const int64_t for_links = moves ? 2 * sy_link_piece_bytes(p->target) + p->target->line : 0;
  set_ring(p, sy_max(best, sy_min(for_links, spare)));
}

static int compare_candidates(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  if (a->small != b->small) return a->small ? -1 : 1;
  if (!a->small && a->favoured != b->favoured) return a->favoured ? -1 : 1;
  if (!a->small && a->worth != b->worth) return a->worth > b->worth ? -1 : 1;
  return a->tensor < b->tensor ? -1 : 1;
}

static void list_candidates(mapper *p) {
  const int64_t room = p->limit - p->bottom;
  for (size_t i = 0; i < p->graph->tensor_count; i++) {
    sy_tensor_mapping *tensor = &p->mapping->tensors[i];
    const int64_t rows = sy_height(tensor->rect);
    if (rows == 0 || tensor->residency == SY_PINNED) continue;
    const int64_t width = sy_width(tensor->rect);
    const bool moves = p->graph->tensors[i].role != SY_ROLE_TEMPORARY;
    const int64_t saved = tensor->use_bytes - (moves ? sy_times(rows, width) : 0);
    tensor->pitch = sy_tensor_pitch(p->target, &p->graph->tensors[i], width, tensor->feeds_array);
    const int64_t bytes = sy_round_up(sy_times(rows, tensor->pitch), p->target->line);
    if (saved <= 0 || bytes > room) continue;
    if (rows > 1 && tensor->pitch > SY_TRANSFER_SRAM_PITCH_MAX) continue;
    tensor->range.bytes = bytes;
    const double held = p->time[tensor->range.last + 1] - p->time[tensor->range.first];
    p->candidates[p->candidate_count++] =
        (candidate){i,
                    bytes,
                    (double)saved / (double)bytes / held,
                    bytes <= room / SMALL_SHARE,
                    2 * held > p->time[p->graph->kernel_count],
                    !moves && p->tactics & SY_TACTIC_RESULTS_FIRST,
                    0};
  }
  qsort(p->candidates, p->candidate_count, sizeof *p->candidates, compare_candidates);
}

// A kernel cannot start while another still uses its addresses. So a live range begins some
// products before its first kernel, when there is room for that.
static size_t early_start(const mapper *p, size_t first, int products) {
  size_t from = first;
  for (int i = 0; i < products; i++) from = p->previous_product[from];
  return first - from > SY_ISSUE_WINDOW ? first - SY_ISSUE_WINDOW : from;
}

static bool find_early(const mapper *p, sy_live_range *range, int products, int64_t limit) {
  range->from = early_start(p, range->first, products);
  return sy_allocator_find(&p->allocator, range, limit);
}

// Adds bytes to those in use during these kernels, unless that passes the limit in one.
static bool book(int64_t *used, size_t from, size_t end, int64_t bytes, int64_t limit) {
  for (size_t i = from; i < end; i++) {
    if (used[i] + bytes > limit) return false;
  }
  for (size_t i = from; i < end; i++) used[i] += bytes;
  return true;
}

static int compare_sizes(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  if (a->favoured != b->favoured) return a->favoured ? -1 : 1;
  if (a->lasting != b->lasting) return a->lasting ? -1 : 1;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  return a->tensor < b->tensor ? -1 : 1;
}

// Worth decides which tensors get a buffer, and the room that is then left how early. Those that
// last and then the largest get their addresses first, which wastes least.
static sy_status place_tensors(mapper *p, int64_t large_room) {
  int64_t *used = calloc(p->graph->kernel_count + 1, sizeof *used);
  if (!used) return sy_out_of_memory(p->error);
  const int64_t room = p->limit - p->bottom;
  const int fewest = p->tactics & SY_TACTIC_SPILL_EARLY ? 1 : 0;
  qsort(p->candidates, p->candidate_count, sizeof *p->candidates, compare_candidates);
  for (candidate *c = p->candidates; c < p->candidates + p->candidate_count; c++) {
    const sy_live_range *range = &p->mapping->tensors[c->tensor].range;
    c->products = c->small ? 1 : fewest;
    if (!book(used, early_start(p, range->first, c->products), range->until + 1, c->bytes,
              c->small ? room : large_room))
      c->products = -1;
  }
  const int most = p->tactics & SY_TACTIC_SHORT_LEADS ? SHORT_LEAD : 2 * PRODUCTS_OVERLAPPED;
  for (int products = 1; products <= most; products++) {
    for (candidate *c = p->candidates; c < p->candidates + p->candidate_count; c++) {
      const size_t first = p->mapping->tensors[c->tensor].range.first;
      const int64_t wanted =
          sy_clamp(room / c->bytes / 2, 1, (c->small ? 2 : 1) * PRODUCTS_OVERLAPPED);
      if (c->products != products - 1 || products > wanted) continue;
      c->products +=
          book(used, early_start(p, first, products), early_start(p, first, products - 1), c->bytes,
               c->small ? room : large_room);
    }
  }
  free(used);
  qsort(p->candidates, p->candidate_count, sizeof *p->candidates, compare_sizes);
  for (const candidate *c = p->candidates; c < p->candidates + p->candidate_count; c++) {
    sy_tensor_mapping *tensor = &p->mapping->tensors[c->tensor];
    int products = c->products;
    while (products >= 0 && !find_early(p, &tensor->range, products, p->limit)) {
      products = products > 0 ? products / 2 : -1;
    }
    tensor->residency = products >= 0 ? SY_RESIDENT : SY_STREAMED;
    if (products >= 0) SY_TRY(sy_allocator_add(&p->allocator, &tensor->range, p->error));
  }
  return SY_OK;
}

static void pose_problem(const mapper *p, size_t index, sy_problem *problem) {
  *problem = (sy_problem){.target = p->target,
                          .kernel = &p->graph->kernels[index],
                          .cache = p->cache,
                          .ring_bytes = p->target->sram_bytes - p->limit,
                          .task_bytes = p->mapping->task_bytes,
                          .room = p->limit - p->bottom,
                          .last = index == p->mapping->last_product};
  sy_list_operands(p->graph, problem->kernel, &problem->operands);
  for (size_t i = 0; i < problem->operands.count; i++) {
    const sy_kernel_operand *operand = &problem->operands.items[i];
    const sy_tensor_mapping *tensor = &p->mapping->tensors[operand->view.tensor];
    const sy_role role = p->graph->tensors[operand->view.tensor].role;
    const bool fresh = sy_operand_writes(operand) || tensor->range.first == index;
    problem->resident[i] = tensor->residency != SY_STREAMED;
    problem->loads[i] = tensor->residency == SY_STREAMED ||
                        (tensor->residency == SY_RESIDENT && role != SY_ROLE_TEMPORARY && fresh);
  }
}

// A vector kernel takes its steps' time, or the DRAM's for what it streams. A gather takes the
// links'.
static int64_t steps_cycles(const mapper *p, size_t index) {
  sy_problem problem;
  pose_problem(p, index, &problem);
  const sy_kernel *kernel = problem.kernel;
  if (kernel->move.kind == SY_MOVE_GATHER) {
    const int64_t bytes = kernel->rows * kernel->cols * problem.operands.items[0].bits / 8;
    return sy_link_cycles(p->target, (bytes - bytes / p->graph->ring.size) / 2);
  }
  int64_t moving = 0;
  for (size_t i = 0; i < problem.operands.count; i++) {
    const sy_rect rect = sy_operand_bytes(&problem.operands.items[i], sy_kernel_rect(kernel), 0, 0);
    if (problem.loads[i]) moving += sy_transfer_cycles(p->target, sy_height(rect), sy_width(rect));
  }
  return sy_max(moving, sy_vector_cycles(p->target, kernel, kernel->rows, kernel->cols));
}

// The time of the vector kernels between this product and those before and after it, that work on
// its rows or on strips of them.
static int64_t neighbour_cycles(const mapper *p, size_t index) {
  const sy_kernel *kernels = p->graph->kernels;
  size_t from = index;
  while (from > 0 && kernels[from - 1].k == 0) from--;
  int64_t cycles = 0;
  for (size_t i = from; i < p->graph->kernel_count && (i <= index || kernels[i].k == 0); i++) {
    if (i != index && kernels[i].rows <= kernels[index].rows)
      cycles = sy_plus(cycles, steps_cycles(p, i));
  }
  return cycles;
}

static sy_kernel_mapping choose_reuse(const mapper *p, const sy_problem *problem, size_t index) {
  const sy_blocking blocking = sy_block_product(problem);
  return (sy_kernel_mapping){.blocking = blocking,
                             .range = {.bytes = sy_reuse_bytes(&blocking),
                                       .until = end_of(p, index),
                                       .first = index,
                                       .last = index}};
}

static bool buffers_fit(const mapper *p, sy_kernel_mapping *mapping, int products) {
  return mapping->range.bytes == 0 || find_early(p, &mapping->range, products, p->limit);
}

// The best blocking whose reuse buffers are free for this many products before the kernel.
static sy_kernel_mapping choose_in_gap(const mapper *p, sy_problem *problem, size_t index,
                                       int products) {
  sy_live_range range = {.until = end_of(p, index), .first = index, .last = index};
  problem->room = 0;
  for (int64_t step = (p->limit - p->bottom) / 2;
       step >= (p->limit - p->bottom) / SMALL_SHARE && step > 0; step /= 2) {
    range.bytes = problem->room + step;
    if (find_early(p, &range, products, p->limit)) problem->room = range.bytes;
  }
  sy_kernel_mapping mapping = choose_reuse(p, problem, index);
  buffers_fit(p, &mapping, products);
  return mapping;
}

// A kernel stalls for its first loads if its reuse buffers are free only once earlier kernels
// complete.
static sy_kernel_mapping choose_crowded(const mapper *p, sy_problem *problem, size_t index) {
  const sy_target *target = p->target;
  const sy_kernel_mapping early = choose_in_gap(p, problem, index, 1);
  sy_kernel_mapping late = choose_in_gap(p, problem, index, 0);
  late.blocking.cost += 2 * sy_transfer_cycles(target, 1, problem->task_bytes) +
                        target->dram_latency + target->array_latency +
                        problem->neighbour_cycles / 2;
  return late.blocking.cost < early.blocking.cost ? late : early;
}

static sy_status map_product(mapper *p, size_t index) {
  sy_kernel_mapping *mapping = &p->mapping->kernels[index];
  sy_problem problem;
  pose_problem(p, index, &problem);
  // A filler overlaps other bands, and must leave them the DRAM.
  if (!(p->tactics & SY_TACTIC_WHOLE_ROWS) && !problem.kernel->filler)
    problem.neighbour_cycles = neighbour_cycles(p, index);
  if (index > p->mapping->first_product) {
    problem.head_start = p->mapping->kernels[p->previous_product[index]].blocking.spare_dram;
  }
  *mapping = choose_reuse(p, &problem, index);
  const int64_t close = mapping->blocking.cost + mapping->blocking.cost / CLOSE_SHARE +
                        2 * (p->target->dram_latency + p->target->array_latency);
  for (unsigned rank = p->tactics / SY_TACTIC_RUNNER_UP; rank > 0; rank--) {
    problem.above = mapping->blocking.cost;
    const sy_kernel_mapping next = choose_reuse(p, &problem, index);
    if (next.blocking.cost <= close) *mapping = next;
  }
  problem.above = 0;
  if (!buffers_fit(p, mapping, 1)) *mapping = choose_crowded(p, &problem, index);
  const sy_kernel *kernel = problem.kernel;
  mapping->drains_slowly = sy_vector_cycles(p->target, kernel, kernel->rows, kernel->cols) >
                           3 * sy_array_cycles(p->target, kernel) / 2;
  return mapping->range.bytes > 0 ? sy_allocator_add(&p->allocator, &mapping->range, p->error)
                                  : SY_OK;
}

// A kernel that computes one value for each row of others has those rows along its own columns.
static bool is_sideways(mapper *p, const sy_problem *problem) {
  if (problem->kernel->reduction != SY_REDUCTION_NONE) return false;
  bool sideways = false;
  for (size_t i = 0; i < problem->operands.count; i++) {
    const sy_view *view = &problem->operands.items[i].view;
    sideways |= view->kind == SY_VIEW_MATRIX && p->mapping->tensors[view->tensor].per_row;
  }
  if (sideways && problem->kernel->out.kind == SY_VIEW_MATRIX) {
    p->mapping->tensors[problem->kernel->out.tensor].per_row = true;
  }
  return sideways;
}

// Cuts the kernel to the grain of the product that it feeds, or else of the one that feeds it.
static void map_steps(mapper *p, size_t index, size_t consumer) {
  sy_kernel_mapping *mapping = &p->mapping->kernels[index];
  sy_problem problem;
  pose_problem(p, index, &problem);
  *mapping = (sy_kernel_mapping){
      .consumer = consumer, .grain = INT32_MAX, .sideways = is_sideways(p, &problem)};
  const int64_t side = mapping->sideways ? problem.kernel->cols : problem.kernel->rows;
  const size_t products[] = {consumer, p->previous_product[index]};
  for (size_t i = 0; i < SY_LENGTH(products); i++) {
    if (products[i] == p->graph->kernel_count) continue;
    const sy_kernel *product = &p->graph->kernels[products[i]];
    if (product->k == 0 || product->rows != side) continue;
    mapping->grain = sy_min(mapping->grain,
                            sy_blocking_grain(&p->mapping->kernels[products[i]].blocking, product));
  }
  mapping->blocking = sy_block_steps(&problem, mapping->grain, mapping->sideways);
}

// A block of a gather is as many rows as keep the links full. They are the same on every chip.
static sy_status map_move(mapper *p, size_t index, size_t consumer) {
  const sy_kernel *kernel = &p->graph->kernels[index];
  const int64_t piece = sy_link_piece_bytes(p->target);
  if (p->target->sram_bytes - p->limit < piece + p->target->line) {
    return sy_fail(p->error, SY_ERROR_INPUT,
                   "the SRAM has no room left for what passes through the links. Raise sram_kib");
  }
  int64_t rows = 1;
  if (kernel->move.kind == SY_MOVE_GATHER) {
    const int64_t bytes = kernel->cols * sy_type_bytes(p->graph->tensors[kernel->out.tensor].type);
    rows = sy_clamp(SY_PIECES_IN_FLIGHT * piece * p->graph->ring.size / bytes, 1, kernel->rows);
  }
  p->mapping->kernels[index] =
      (sy_kernel_mapping){.blocking = {rows, kernel->cols, rows, kernel->cols, .strip = rows},
                          .consumer = consumer,
                          .grain = rows};
  return SY_OK;
}

// Large tensors may use a share of the SRAM for buffers, and reuse buffers get what is left.
static sy_status allocate(mapper *p) {
  const size_t count = p->graph->kernel_count;
  const int64_t eighths = 8 - (p->tactics & SY_TACTIC_SPARE_EIGHTH ? 1 : 0) -
                          (p->tactics & SY_TACTIC_SPARE_HALF ? 4 : 0);
  SY_TRY(sy_allocator_open(&p->allocator, count, p->bottom, p->error));
  SY_TRY(place_tensors(p, (p->limit - p->bottom) * eighths / 8));
  for (size_t i = 0; i < count; i++) {
    if (p->graph->kernels[i].k > 0) SY_TRY(map_product(p, i));
  }
  for (size_t i = 0, consumer = 0; i < count; i++) {
    while (consumer < i || (consumer < count && p->graph->kernels[consumer].k == 0)) consumer++;
    if (p->graph->kernels[i].move.kind != SY_MOVE_NONE) {
      SY_TRY(map_move(p, i, consumer));
    } else if (consumer != i) {
      map_steps(p, i, consumer);
    }
  }
  return SY_OK;
}

static sy_status map_graph(mapper *p) {
  sy_mapping *mapping = p->mapping;
  if (!mapping->tensors || !mapping->kernels || !p->cache || !p->candidates || !p->time ||
      !p->previous_product) {
    return sy_out_of_memory(p->error);
  }
  survey(p);
  survey_pinned(p);
  SY_TRY(sy_pin_tensors(p->graph, p->target, mapping->tensors, &p->bottom, p->error));
  reserve_ring(p);
  list_candidates(p);
  SY_TRY(allocate(p));
  mapping->ring_address = p->allocator.top;
  for (size_t i = 0; i < p->graph->tensor_count; i++) {
    sy_tensor_mapping *tensor = &mapping->tensors[i];
    if (tensor->residency == SY_RESIDENT)
      tensor->free_after = sy_allocator_free_after(&p->allocator, &tensor->range);
  }
  for (size_t i = 0; i < p->graph->kernel_count; i++) {
    sy_kernel_mapping *kernel = &mapping->kernels[i];
    if (kernel->range.bytes > 0)
      kernel->free_after = sy_allocator_free_after(&p->allocator, &kernel->range);
  }
  return SY_OK;
}

sy_status sy_mapping_make(const sy_kernel_graph *graph, const sy_target *target, unsigned tactics,
                          sy_blocking_cache *cache, sy_mapping *mapping, sy_error *error) {
  *mapping = (sy_mapping){.tensors = calloc(graph->tensor_count + 1, sizeof *mapping->tensors),
                          .kernels = calloc(graph->kernel_count + 1, sizeof *mapping->kernels)};
  sy_blocking_cache *own_cache = cache ? NULL : calloc(1, sizeof *own_cache);
  mapper p = {.graph = graph,
              .target = target,
              .tactics = tactics,
              .mapping = mapping,
              .error = error,
              .cache = cache ? cache : own_cache,
              .candidates = calloc(graph->tensor_count + 1, sizeof *p.candidates),
              .time = calloc(graph->kernel_count + 1, sizeof *p.time),
              .previous_product = calloc(graph->kernel_count + 1, sizeof *p.previous_product)};
  const sy_status status = map_graph(&p);
  sy_allocator_close(&p.allocator);
  free(own_cache);
  free(p.candidates);
  free(p.time);
  free(p.previous_product);
  return status;
}

void sy_mapping_free(sy_mapping *mapping) {
  free(mapping->tensors);
  free(mapping->kernels);
  *mapping = (sy_mapping){0};
}
