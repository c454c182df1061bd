// Shares the SRAM out between tensors, nodes' holders and the ring.
#include "harness/compiler/block/mapping.h"

#include <stdlib.h>

#include "harness/compiler/block/pin.h"

enum {
  TASKS_IN_RING = 4,        // so that some load while one is in use
  TASK_BYTES = 64 * 1024,   // beyond which larger tasks only start later and end later
  TASK_TILES = 8,           // the same for a large array
  SMALL_SHARE = 64,         // a tensor below this share of the arena always comes first
  PRODUCTS_OVERLAPPED = 6,  // that of a head of attention and its projections
};

typedef struct {
  size_t tensor;
  int64_t bytes;
  int64_t worth;  // DRAM bytes saved for every 16 of SRAM
  bool small;
} candidate;

typedef struct {
  const sy_graph *graph;
  const sy_target *target;
  unsigned tactics;
  sy_graph_plan *plan;
  sy_error *error;
  int64_t bottom, limit;  // of the arena
  sy_sram_arena arena;
  candidate *candidates;
  size_t candidate_count;
  size_t *previous_product;  // by node; 0 if there is none
  int64_t cost;
  bool crowded;  // a node went without holders that it wanted
} planner;

static void survey_node(planner *p, size_t index) {
  const sy_node *node = &p->graph->nodes[index];
  sy_ports ports;
  sy_node_ports(p->graph, node, &ports);
  for (size_t i = 0; i < ports.count; i++) {
    const sy_port *port = &ports.items[i];
    sy_tensor_plan *tensor = &p->plan->tensors[port->view.tensor];
    const sy_area area = sy_port_bytes(port, sy_node_area(node), 0, node->k);
    if (sy_height(tensor->area) == 0) tensor->claim.first = index;
    tensor->claim.last = index;
    tensor->area = sy_area_around(tensor->area, area);
    // Every block reads a row or column of values again.
    const int64_t passes = port->view.kind == SY_VIEW_MATRIX ? 1 : 4;
    const int64_t bytes = sy_times(sy_times(sy_height(area), sy_width(area)), passes);
    tensor->use_bytes = sy_times(tensor->use_bytes + bytes, 1);
    tensor->feeds_array |= i < ports.first_vector;
    tensor->per_row |= port->view.kind == SY_VIEW_PER_ROW;
  }
}

static void survey(planner *p) {
  sy_graph_plan *plan = p->plan;
  const size_t count = p->graph->node_count;
  plan->first_product = plan->last_product = count;
  for (size_t i = 0; i < count; i++) {
    survey_node(p, i);
    p->previous_product[i] = plan->last_product < count ? plan->last_product : 0;
    if (p->graph->nodes[i].k == 0) continue;
    if (plan->first_product == count) plan->first_product = i;
    plan->last_product = i;
  }
}

static void reserve_ring(planner *p) {
  const sy_target *target = p->target;
  const int64_t spare = target->sram_bytes - p->bottom;
  const int64_t tile = target->geometry.rows * target->line;
  const int64_t least = sy_min(spare * 3 / 4, TASKS_IN_RING * sy_max(4 * tile, 1024));
  const int64_t most = TASKS_IN_RING * sy_max(TASK_BYTES, TASK_TILES * tile);
  const int64_t share = p->tactics & SY_TACTIC_SMALL_RING ? 8 : 4;
  const int64_t ring = sy_max(sy_clamp(spare / share, least, most), SY_MIN_TASK_BYTES);
  p->plan->task_bytes = sy_max(ring / (ring < 8 * tile ? 2 : TASKS_IN_RING), SY_MIN_TASK_BYTES);
  p->limit = target->sram_bytes - sy_round_up(ring, target->line);
}

static int compare_candidates(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  if (a->small != b->small) return a->small ? -1 : 1;
  if (!a->small && a->worth != b->worth) return a->worth > b->worth ? -1 : 1;
  return a->tensor < b->tensor ? -1 : 1;
}

static void list_candidates(planner *p) {
  const int64_t room = p->limit - p->bottom;
  for (size_t i = 0; i < p->graph->tensor_count; i++) {
    sy_tensor_plan *tensor = &p->plan->tensors[i];
    const int64_t rows = sy_height(tensor->area);
    if (rows == 0 || tensor->residency == SY_PINNED) continue;
    const int64_t width = sy_width(tensor->area);
    const bool moves = p->graph->tensors[i].role != SY_ROLE_TEMPORARY;
    const int64_t saved = tensor->use_bytes - (moves ? sy_times(rows, width) : 0);
    tensor->pitch = sy_sram_pitch(p->target, width, tensor->feeds_array);
    const int64_t bytes = sy_round_up(sy_times(rows, tensor->pitch), p->target->line);
    if (saved <= 0 || bytes > room) continue;
    if (rows > 1 && tensor->pitch > SY_TRANSFER_SRAM_PITCH_MAX) continue;
    tensor->claim.bytes = bytes;
    p->candidates[p->candidate_count++] =
        (candidate){i, bytes, saved * 16 / bytes, bytes <= room / SMALL_SHARE};
  }
  qsort(p->candidates, p->candidate_count, sizeof *p->candidates, compare_candidates);
}

// A node cannot start while another still uses its addresses. So a claim begins some products
// before its first node, when there is room for that.
static bool find_early(const planner *p, sy_claim *claim, int products, int64_t limit) {
  claim->from = claim->first;
  for (int i = 0; i < products; i++) claim->from = p->previous_product[claim->from];
  if (claim->first - claim->from > SY_WINDOW) claim->from = claim->first - SY_WINDOW;
  return sy_sram_arena_find(&p->arena, claim, limit);
}

static sy_status place_tensor(planner *p, const candidate *wish, int64_t large_limit) {
  sy_tensor_plan *tensor = &p->plan->tensors[wish->tensor];
  const int64_t limit = wish->small ? p->limit : large_limit;
  const int64_t share = (p->limit - p->bottom) / wish->bytes;
  int products =
      (int)sy_clamp(share / 2, 1, wish->small ? 2 * PRODUCTS_OVERLAPPED : PRODUCTS_OVERLAPPED);
  const int fewest = p->tactics & SY_TACTIC_SPILL_EARLY && !wish->small ? 1 : 0;
  tensor->residency = SY_STREAMED;
  while (!find_early(p, &tensor->claim, products, limit)) {
    if (products == fewest) return SY_OK;
    products /= 2;
  }
  tensor->residency = SY_RESIDENT;
  return sy_sram_arena_add(&p->arena, &tensor->claim, p->error);
}

static void describe_site(const planner *p, size_t index, sy_site *site) {
  *site = (sy_site){.target = p->target,
                    .node = &p->graph->nodes[index],
                    .task_bytes = p->plan->task_bytes,
                    .room = p->limit - p->bottom,
                    .last = index == p->plan->last_product};
  sy_node_ports(p->graph, site->node, &site->ports);
  for (size_t i = 0; i < site->ports.count; i++) {
    const sy_port *port = &site->ports.items[i];
    const sy_tensor_plan *tensor = &p->plan->tensors[port->view.tensor];
    const sy_role role = p->graph->tensors[port->view.tensor].role;
    const bool fresh = sy_port_writes(port) || tensor->claim.first == index;
    site->resident[i] = tensor->residency != SY_STREAMED;
    site->loads[i] = tensor->residency == SY_STREAMED ||
                     (tensor->residency == SY_RESIDENT && role != SY_ROLE_TEMPORARY && fresh);
  }
}

// The time of the vector nodes between this product and those before and after it.
static int64_t neighbour_cycles(const planner *p, size_t index) {
  const sy_node *nodes = p->graph->nodes;
  size_t from = index;
  while (from > 0 && nodes[from - 1].k == 0) from--;
  int64_t cycles = 0;
  for (size_t i = from; i < p->graph->node_count && (i <= index || nodes[i].k == 0); i++) {
    if (i == index || nodes[i].rows != nodes[index].rows) continue;
    cycles =
        sy_times(cycles + sy_vector_cycles(p->target, &nodes[i], nodes[i].rows, nodes[i].cols), 1);
  }
  return cycles;
}

static sy_node_plan choose_holders(const sy_site *site, size_t index) {
  const sy_blocking blocking = sy_block_product(site);
  return (sy_node_plan){
      .blocking = blocking,
      .claim = {.bytes = sy_holder_bytes(&blocking), .first = index, .last = index}};
}

static bool holders_fit(const planner *p, sy_node_plan *plan, int products) {
  return plan->claim.bytes == 0 || find_early(p, &plan->claim, products, p->limit);
}

// The best blocking whose holders are free for this many products before the node.
static sy_node_plan choose_in_gap(const planner *p, sy_site *site, size_t index, int products) {
  sy_claim claim = {.first = index, .last = index};
  site->room = 0;
  for (int64_t step = (p->limit - p->bottom) / 2;
       step >= (p->limit - p->bottom) / SMALL_SHARE && step > 0; step /= 2) {
    claim.bytes = site->room + step;
    if (find_early(p, &claim, products, p->limit)) site->room = claim.bytes;
  }
  sy_node_plan plan = choose_holders(site, index);
  holders_fit(p, &plan, products);
  return plan;
}

// Holders that are free only once earlier nodes are complete make a node wait for its first loads.
static sy_node_plan choose_crowded(const planner *p, sy_site *site, size_t index) {
  const sy_target *target = p->target;
  const sy_node_plan early = choose_in_gap(p, site, index, 1);
  sy_node_plan late = choose_in_gap(p, site, index, 0);
  late.blocking.cost += 2 * sy_transfer_cycles(target, 1, site->task_bytes) + target->dram_latency +
                        target->array_latency + site->neighbour_cycles / 2;
  return late.blocking.cost < early.blocking.cost ? late : early;
}

static sy_status plan_product(planner *p, size_t index) {
  sy_node_plan *plan = &p->plan->nodes[index];
  sy_site site;
  describe_site(p, index, &site);
  if (!(p->tactics & SY_TACTIC_WHOLE_ROWS)) site.neighbour_cycles = neighbour_cycles(p, index);
  if (index > p->plan->first_product) {
    site.head_start = p->plan->nodes[p->previous_product[index]].blocking.spare_dram;
  }
  *plan = choose_holders(&site, index);
  if (!holders_fit(p, plan, 1)) {
    p->crowded = true;
    *plan = choose_crowded(p, &site, index);
  }
  return plan->claim.bytes > 0 ? sy_sram_arena_add(&p->arena, &plan->claim, p->error) : SY_OK;
}

// A node that computes one value for each row of others has those rows along its own columns.
static bool is_sideways(planner *p, const sy_site *site) {
  if (site->node->reduction != SY_REDUCTION_NONE) return false;
  bool sideways = false;
  for (size_t i = 0; i < site->ports.count; i++) {
    const sy_view *view = &site->ports.items[i].view;
    sideways |= view->kind == SY_VIEW_MATRIX && p->plan->tensors[view->tensor].per_row;
  }
  if (sideways && site->node->out.kind == SY_VIEW_MATRIX) {
    p->plan->tensors[site->node->out.tensor].per_row = true;
  }
  return sideways;
}

// Cuts the node to the grain of the product that it feeds, or else of the one that feeds it.
static void plan_steps(planner *p, size_t index, size_t consumer) {
  sy_node_plan *plan = &p->plan->nodes[index];
  sy_site site;
  describe_site(p, index, &site);
  *plan =
      (sy_node_plan){.consumer = consumer, .grain = INT32_MAX, .sideways = is_sideways(p, &site)};
  const int64_t side = plan->sideways ? site.node->cols : site.node->rows;
  const size_t products[] = {consumer, p->previous_product[index]};
  for (size_t i = 0; i < SY_LENGTH(products); i++) {
    if (products[i] == p->graph->node_count) continue;
    const sy_node *product = &p->graph->nodes[products[i]];
    if (product->k == 0 || product->rows != side) continue;
    plan->grain =
        sy_min(plan->grain, sy_blocking_grain(&p->plan->nodes[products[i]].blocking, product));
  }
  plan->blocking = sy_block_steps(&site, plan->grain, plan->sideways);
}

// Resident state, such as a KV cache, still loads once. The nodes that read it do not count that.
static int64_t state_cycles(const planner *p) {
  int64_t cycles = 0;
  for (size_t i = 0; i < p->graph->tensor_count; i++) {
    const sy_tensor_plan *tensor = &p->plan->tensors[i];
    if (tensor->residency != SY_RESIDENT || p->graph->tensors[i].role != SY_ROLE_STATE) continue;
    cycles += sy_transfer_cycles(p->target, sy_height(tensor->area), sy_width(tensor->area));
  }
  return cycles;
}

// Large tensors may use 1 / share of the arena, and holders get what is left.
static sy_status fill_arena(planner *p, int64_t share) {
  const size_t count = p->graph->node_count;
  sy_sram_arena_close(&p->arena);
  SY_TRY(sy_sram_arena_open(&p->arena, count, p->bottom, p->error));
  for (size_t i = 0; i < p->candidate_count; i++) {
    SY_TRY(place_tensor(p, &p->candidates[i], p->bottom + (p->limit - p->bottom) / share));
  }
  p->crowded = false;
  for (size_t i = 0; i < count; i++) {
    if (p->graph->nodes[i].k > 0) SY_TRY(plan_product(p, i));
  }
  p->cost = state_cycles(p);
  for (size_t i = 0, consumer = 0; i < count; i++) {
    while (consumer < i || (consumer < count && p->graph->nodes[consumer].k == 0)) consumer++;
    if (consumer != i) plan_steps(p, i, consumer);
    p->cost = sy_times(p->cost + p->plan->nodes[i].blocking.cost, 1);
  }
  return SY_OK;
}

static sy_status fill_arena_best(planner *p) {
  int64_t best_share = 1;
  int64_t best_cost = INT64_MAX;
  int64_t share = 1;
  for (;; share *= 2) {
    SY_TRY(fill_arena(p, share));
    if (p->cost < best_cost) {
      best_cost = p->cost;
      best_share = share;
    }
    if (!p->crowded || share == 4) break;
  }
  return share == best_share ? SY_OK : fill_arena(p, best_share);
}

static sy_status make_plan(planner *p) {
  sy_graph_plan *plan = p->plan;
  if (!plan->tensors || !plan->nodes || !p->candidates || !p->previous_product) {
    return sy_out_of_memory(p->error);
  }
  survey(p);
  SY_TRY(sy_pin_tensors(p->graph, p->target, plan->tensors, &p->bottom, p->error));
  reserve_ring(p);
  list_candidates(p);
  SY_TRY(fill_arena_best(p));
  plan->ring_address = p->arena.top;
  for (size_t i = 0; i < p->graph->tensor_count; i++) {
    sy_tensor_plan *tensor = &plan->tensors[i];
    if (tensor->residency == SY_RESIDENT)
      tensor->gate = sy_sram_arena_gate(&p->arena, &tensor->claim);
  }
  for (size_t i = 0; i < p->graph->node_count; i++) {
    sy_node_plan *node = &plan->nodes[i];
    if (node->claim.bytes > 0) node->gate = sy_sram_arena_gate(&p->arena, &node->claim);
    plan->tasks =
        sy_times(plan->tasks + sy_blocking_tasks(&node->blocking, &p->graph->nodes[i]), 1);
  }
  return SY_OK;
}

sy_status sy_graph_plan_make(const sy_graph *graph, const sy_target *target, unsigned tactics,
                             sy_graph_plan *plan, sy_error *error) {
  *plan = (sy_graph_plan){.tensors = calloc(graph->tensor_count + 1, sizeof *plan->tensors),
                          .nodes = calloc(graph->node_count + 1, sizeof *plan->nodes)};
  planner p = {.graph = graph,
               .target = target,
               .tactics = tactics,
               .plan = plan,
               .error = error,
               .candidates = calloc(graph->tensor_count + 1, sizeof *p.candidates),
               .previous_product = calloc(graph->node_count + 1, sizeof *p.previous_product)};
  const sy_status status = make_plan(&p);
  sy_sram_arena_close(&p.arena);
  free(p.candidates);
  free(p.previous_product);
  return status;
}

void sy_graph_plan_free(sy_graph_plan *plan) {
  free(plan->tensors);
  free(plan->nodes);
  *plan = (sy_graph_plan){0};
}
