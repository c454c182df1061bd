// Sizes the ring, has the tensors placed, and then gives each kernel its blocking and its reuse
// buffers.
#include "harness/compiler/block/mapping.h"

#include <stdlib.h>

#include "harness/compiler/block/mapper.h"

enum {
  TASKS_IN_RING = 4,       // so that some load while one is in use
  TASK_BYTES = 64 * 1024,  // beyond which larger tasks only start later and end later
  TASK_TILES = 8,          // the same for a large array
  CLOSE_SHARE = 16,        // of a cost, by which its estimate may be off
};

static void pose_problem(const sy_mapper *p, size_t index, sy_problem *problem) {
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

static void set_ring(sy_mapper *p, int64_t bytes) {
  const sy_target *target = p->target;
  const int64_t ring = sy_max(bytes, SY_MIN_TASK_BYTES);
  const int64_t tasks = ring < 8 * target->geometry.rows * target->line ? 2 : TASKS_IN_RING;
  p->mapping->task_bytes = sy_max(ring / tasks, SY_MIN_TASK_BYTES);
  p->limit = target->sram_bytes - sy_round_up(ring, target->line);
}

// What a graph of nothing but products costs with this ring, or 0 for any other graph.
static int64_t try_ring(sy_mapper *p, int64_t bytes, bool *cramped) {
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
static void reserve_ring(sy_mapper *p) {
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

// A vector kernel takes its steps' time, or the DRAM's for what it streams. A gather takes the
// links'.
static int64_t steps_cycles(const sy_mapper *p, size_t index) {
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
static int64_t neighbour_cycles(const sy_mapper *p, size_t index) {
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

static sy_kernel_mapping choose_reuse(const sy_mapper *p, const sy_problem *problem, size_t index) {
  const sy_blocking blocking = sy_block_product(problem);
  return (sy_kernel_mapping){.blocking = blocking,
                             .range = {.bytes = sy_reuse_bytes(&blocking),
                                       .until = sy_end_of(p, index),
                                       .first = index,
                                       .last = index}};
}

static bool buffers_fit(const sy_mapper *p, sy_kernel_mapping *mapping, int products) {
  return mapping->range.bytes == 0 || sy_find_early(p, &mapping->range, products);
}

// The best blocking whose reuse buffers are free for this many products before the kernel.
static sy_kernel_mapping choose_in_gap(const sy_mapper *p, sy_problem *problem, size_t index,
                                       int products) {
  sy_live_range range = {.until = sy_end_of(p, index), .first = index, .last = index};
  problem->room = 0;
  for (int64_t step = (p->limit - p->bottom) / 2;
       step >= (p->limit - p->bottom) / SY_SMALL_SHARE && step > 0; step /= 2) {
    range.bytes = problem->room + step;
    if (sy_find_early(p, &range, products)) problem->room = range.bytes;
  }
  sy_kernel_mapping mapping = choose_reuse(p, problem, index);
  buffers_fit(p, &mapping, products);
  return mapping;
}

// A kernel stalls for its first loads if its reuse buffers are free only once earlier kernels
// complete.
static sy_kernel_mapping choose_crowded(const sy_mapper *p, sy_problem *problem, size_t index) {
  const sy_target *target = p->target;
  const sy_kernel_mapping early = choose_in_gap(p, problem, index, 1);
  sy_kernel_mapping late = choose_in_gap(p, problem, index, 0);
  late.blocking.cost += 2 * sy_transfer_cycles(target, 1, problem->task_bytes) +
                        target->dram_latency + target->array_latency +
                        problem->neighbour_cycles / 2;
  return late.blocking.cost < early.blocking.cost ? late : early;
}

static sy_status map_product(sy_mapper *p, size_t index) {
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
static bool is_sideways(sy_mapper *p, const sy_problem *problem) {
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
static void map_steps(sy_mapper *p, size_t index, size_t consumer) {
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
static sy_status map_move(sy_mapper *p, size_t index, size_t consumer) {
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

// Reuse buffers get the SRAM that the tensors leave.
static sy_status allocate(sy_mapper *p) {
  const size_t count = p->graph->kernel_count;
  SY_TRY(sy_allocator_open(&p->allocator, count, p->bottom, p->error));
  SY_TRY(sy_place_tensors(p));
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

static sy_status map_graph(sy_mapper *p) {
  sy_mapping *mapping = p->mapping;
  if (!mapping->tensors || !mapping->kernels || !p->cache || !p->time || !p->previous_product) {
    return sy_out_of_memory(p->error);
  }
  sy_survey(p);
  SY_TRY(sy_pin_tensors(p));
  reserve_ring(p);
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
  sy_mapper p = {.graph = graph,
                 .target = target,
                 .tactics = tactics,
                 .mapping = mapping,
                 .error = error,
                 .cache = cache ? cache : own_cache,
                 .time = calloc(graph->kernel_count + 1, sizeof *p.time),
                 .previous_product = calloc(graph->kernel_count + 1, sizeof *p.previous_product)};
  const sy_status status = map_graph(&p);
  sy_allocator_close(&p.allocator);
  free(own_cache);
  free(p.time);
  free(p.previous_product);
  return status;
}

void sy_mapping_free(sy_mapping *mapping) {
  free(mapping->tensors);
  free(mapping->kernels);
  *mapping = (sy_mapping){0};
}
