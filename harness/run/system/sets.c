#include "harness/run/system/sets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/run/linked.h"
#include "harness/run/predicted.h"

// Up to this many cycles in all, a prediction runs every chip of a ring. Beyond it, one chip of
// each kind stands for a ring of its like.
#define MOST_JOINT_CYCLES 8e6
// The same for a lopsided gather, in bus beats that reach all its chips.
#define MOST_JOINT_BEATS 2e7
#define LOPSIDED 1.1  // the largest share, over the mean

typedef struct {
  sy_sets *sets;
  const sy_set *set;
  sy_member *members;
  sy_linked_chip *chips;
  sy_simulation_result *results;
  sy_plan plans[2];  // a ring has one, since its chips must gather the same bands
  sy_arena arena;
} set_run;

static sy_chip_total *chip_at(const set_run *r, size_t index) {
  return &r->sets->result->chips.items[r->set->first_chip + (int64_t)index * r->set->chip_step];
}

static const sy_machine *machine_of(const set_run *r, size_t index) {
  return sy_machine_at(r->sets->spec, chip_at(r, index)->of_ffn);
}

static sy_link_ends ends_of(const set_run *r, size_t index) {
  const sy_machine *machine = machine_of(r, index);
  const int count = (int)r->set->count, own = (int)index;
  sy_link_ends ends = {
      machine->link, machine->clock_mhz, {SY_NO_PEER, SY_NO_PEER, SY_NO_PEER, SY_NO_PEER}};
  if (r->set->is_transfer) {
    ends.peers[r->members[index].kernels.kernels->move.port] = 1 - own;
  } else if (count > 1) {
    ends.peers[SY_PORT_LEFT] = (own + count - 1) % count;
    ends.peers[SY_PORT_RIGHT] = (own + 1) % count;
  }
  return ends;
}

// A program that only moves bytes has nothing to choose.
static sy_status find_plan(const sy_kernel_graph *graph, const sy_machine *machine, sy_plan *plan,
                           sy_error *error) {
  if (graph->operators) return sy_plan_search(graph, machine, plan, error);
  int64_t budget = INT64_MAX;
  return sy_dry_run(graph, machine, plan, false, NULL, &budget, error);
}

static sy_status prepare(set_run *r, sy_error *error) {
  for (size_t i = 0; i < r->set->count; i++) {
    if (i > 0) SY_TRY(r->set->make(r->set->context, i, &r->members[i], error));
    const sy_kernel_graph *graph = &r->members[i].kernels;
    sy_plan *plan = &r->plans[r->set->is_transfer ? i : 0];
    if (i == 0 || r->set->is_transfer) SY_TRY(find_plan(graph, machine_of(r, i), plan, error));
    r->chips[i] = (sy_linked_chip){graph, machine_of(r, i), plan, ends_of(r, i),
                                   .number = chip_at(r, i) - r->sets->result->chips.items};
  }
  return SY_OK;
}

static sy_status open_device(const set_run *r, size_t index, sy_error *error) {
  const bool of_ffn = chip_at(r, index)->of_ffn, linked = r->set->count > 1;
  sy_device **device = &r->sets->devices[of_ffn][linked];
  sy_device_config config = r->sets->spec->device;
  config.geometry = machine_of(r, index)->geometry;
  config.linked = linked;
  const sy_status status = *device ? SY_OK : sy_device_open(&config, device, error);
  if (status == SY_ERROR_HARDWARE) r->sets->part->failure.kind = "build";
  if (status == SY_OK && !of_ffn) r->sets->result->device = *sy_device_describe(*device);
  r->chips[index].device = *device;
  return status;
}

static sy_status simulate(set_run *r, sy_error *error) {
  const sy_run_spec *spec = r->sets->spec;
  sy_simulation_result *part = r->sets->part;
  for (size_t i = 0; i < r->set->count; i++) SY_TRY(open_device(r, i, error));
  const bool observed = r->set->first_chip == 0;
  r->sets->observed = r->chips->graph;
  const sy_simulation unobserved = sy_run_spec_simulation(spec, NULL, NULL);
  const sy_status status =
      sy_simulate_linked(r->chips, r->set->count, observed ? r->sets->settings : &unobserved,
                         spec->device.monitor, spec->jobs, r->results, error);
  part->failure = r->results->failure;
  part->outcome.sim_seconds += r->results->outcome.sim_seconds;
  if (observed) r->sets->result->elapsed_cycles += r->results->outcome.elapsed_cycles;
  if (status != SY_OK) return status;
  for (size_t i = 0; i < r->set->count; i++) r->members[i].result = r->results[i];
  return r->set->take(r->set->context, r->members, error);
}

static bool have_one_share(const sy_kernel_graph *a, const sy_kernel_graph *b) {
  bool alike = a->tensor_count == b->tensor_count && a->op_count == b->op_count;
  for (size_t i = 0; alike && i < a->tensor_count; i++) {
    alike = a->tensors[i].rows == b->tensors[i].rows && a->tensors[i].cols == b->tensors[i].cols;
  }
  return alike;
}

// No chip is like its ring where a few have most of the bytes, as after a transfer from a smaller
// ring, or after experts.
static bool needs_all_chips(const set_run *r) {
  const sy_kernel_graph *graph = r->chips->graph;
  if (r->set->is_transfer) return true;
  if (graph->operators) return false;
  const int64_t *bounds = graph->bounds.items;
  const double chips = (double)r->set->count, bytes = (double)bounds[r->set->count];
  int64_t largest = 0;
  for (size_t i = 0; i < r->set->count; i++) largest = sy_max(largest, bounds[i + 1] - bounds[i]);
  return (double)largest > LOPSIDED * bytes / chips &&
         chips * bytes <= MOST_JOINT_BEATS * (double)machine_of(r, 0)->geometry.bus_bytes;
}

// Sets each member's `like`: the one whose result stands for its own.
static sy_status predict(set_run *r, size_t *like, sy_error *error) {
  const sy_predictor wanted = r->sets->spec->predictor;
  const size_t count = r->set->count;
  const bool is_long = (double)count * (double)r->plans->cycles > MOST_JOINT_CYCLES;
  const bool joint = count == 1 || needs_all_chips(r) ||
                     (wanted == SY_PREDICTOR_AUTO ? !is_long : wanted == SY_PREDICTOR_CYCLE);
  sy_predictor used = wanted;
  if (joint) SY_TRY(sy_predict_linked(r->chips, count, &used, r->results, error));
  for (size_t i = 0; !joint && i < count; i++) {
    for (like[i] = 0; like[i] < i && !(like[like[i]] == like[i] &&
                                       have_one_share(r->chips[like[i]].graph, r->chips[i].graph));)
      like[i]++;
    sy_linked_chip mirrored = r->chips[i];
    mirrored.links.peers[SY_PORT_LEFT] = mirrored.links.peers[SY_PORT_RIGHT] = 0;
    used = wanted;
    if (like[i] == i) SY_TRY(sy_predict_linked(&mirrored, 1, &used, &r->results[i], error));
    used = SY_PREDICTOR_FLOW;
  }
  if (used > r->sets->result->predictor) r->sets->result->predictor = used;
  return SY_OK;
}

static uint64_t converted(uint64_t cycles, double ratio) {
  return (uint64_t)ceil((double)cycles * ratio);
}

static sy_status add_ops(sy_set_figures *set, const sy_kernel_graph *graph,
                         const sy_op_figures *ops, double ratio, sy_error *error) {
  for (size_t op = 0; op < graph->op_count; op++) {
    sy_named_figures own = {.figures = ops[op]};
    snprintf(own.name, sizeof own.name, "%s", graph->ops[op].name);
    for (int i = 0; i < SY_STATE_COUNT; i++) {
      own.figures.cycles_by_state[i] = converted(own.figures.cycles_by_state[i], ratio);
    }
    size_t at = 0;
    while (at < set->ops.count && strcmp(set->ops.items[at].name, own.name) != 0) at++;
    if (at < set->ops.count) {
      sy_op_figures_add(&set->ops.items[at].figures, &own.figures);
    } else {
      SY_TRY(SY_PUSH(&set->ops, own, error));
    }
  }
  return SY_OK;
}

static void add_floor(sy_floor *total, const sy_floor *part, double ratio) {
  total->array += (int64_t)((double)part->array * ratio);
  total->vector += (int64_t)((double)part->vector * ratio);
  total->dram += (int64_t)((double)part->dram * ratio);
  total->more_lanes += (int64_t)((double)part->more_lanes * ratio);
  total->wider += (int64_t)((double)part->wider * ratio);
  total->read_bytes += part->read_bytes;
}

static sy_status sum_up(const set_run *r, const size_t *like, sy_set_figures *set,
                        sy_error *error) {
  for (size_t i = 0; i < r->set->count; i++) {
    const sy_simulation_result *result = &r->results[like[i]];
    const uint64_t *counters = result->outcome.counters;
    const double ratio = r->sets->spec->machine.clock_mhz / machine_of(r, i)->clock_mhz;
    sy_chip_total own = {.links = result->outcome.links};
    memcpy(own.counters, counters, sizeof own.counters);
    SY_TRY(SY_PUSH(&set->chips, own, error));
    for (int c = 0; c < SY_COUNTER_COUNT; c++) {
      set->counters[c] +=
          sy_counts_cycles((sy_counter)c) ? converted(counters[c], ratio) : counters[c];
    }
    const uint64_t cycles = converted(counters[SY_COUNTER_CYCLES], ratio);
    if (cycles > set->cycles) set->cycles = cycles;
    sy_operand_sums_add(&set->operands, &result->outcome.operands);
    set->spilled_bytes += result->spilled_bytes;
    set->loaded_bytes += result->loaded_bytes;
    sy_floor floor = {0};
    sy_floor_add(&floor, r->chips[i].graph, r->chips[i].machine);
    add_floor(&set->floor, &floor, ratio);
    SY_TRY(add_ops(set, r->chips[like[i]].graph, result->ops, ratio, error));
  }
  return SY_OK;
}

static sy_status account_op(sy_sets *sets, const sy_named_figures *op, sy_error *error) {
  sy_kernel_graph *graph = sets->graph;
  size_t at = 0;
  while (at < graph->op_count && strcmp(graph->ops[at].name, op->name) != 0) at++;
  if (at == graph->op_count) {
    sy_op_figures *ops = realloc(sets->part->ops, (at + 1) * sizeof *ops);
    if (!ops) return sy_out_of_memory(error);
    ops[at] = (sy_op_figures){0};
    sets->part->ops = ops;
    sy_kernel_graph_add_op(graph, op->name);
    if (graph->out_of_memory) return sy_out_of_memory(error);
  }
  sy_op_figures_add(&sets->part->ops[at], &op->figures);
  return SY_OK;
}

static sy_status account(const set_run *r, const sy_set_figures *set, sy_error *error) {
  sy_simulation_result *part = r->sets->part;
  for (size_t i = 0; i < set->chips.count; i++) {
    sy_chip_total *total = chip_at(r, i);
    const sy_chip_total *own = &set->chips.items[i];
    for (int c = 0; c < SY_COUNTER_COUNT; c++) total->counters[c] += own->counters[c];
    for (int p = 0; p < SY_PORT_COUNT; p++) total->links.sent_bytes[p] += own->links.sent_bytes[p];
    total->links.loaded_bytes += own->links.loaded_bytes;
    total->links.stored_bytes += own->links.stored_bytes;
    total->links.wait_cycles += own->links.wait_cycles;
  }
  for (int c = 0; c < SY_COUNTER_COUNT; c++) part->outcome.counters[c] += set->counters[c];
  sy_operand_sums_add(&part->outcome.operands, &set->operands);
  part->spilled_bytes += set->spilled_bytes;
  part->loaded_bytes += set->loaded_bytes;
  add_floor(&r->sets->result->floor, &set->floor, 1);
  for (size_t i = 0; i < set->ops.count; i++)
    SY_TRY(account_op(r->sets, &set->ops.items[i], error));
  return SY_OK;
}

static sy_digest shape_of(const set_run *r) {
  const sy_kernel_graph *graph = &r->members->kernels;
  sy_digest shape = sy_shape_of(graph);
  const size_t kinds[] = {r->set->count, chip_at(r, 0)->of_ffn,
                          chip_at(r, r->set->count - 1)->of_ffn};
  sy_digest_add(&shape, kinds, sizeof kinds);
  if (graph->bounds.count > 0)
    sy_digest_add(&shape, graph->bounds.items, graph->bounds.count * sizeof(int64_t));
  return shape;
}

static void sy_set_figures_free(sy_set_figures *set) {
  free(set->chips.items);
  free(set->ops.items);
}

static sy_status run(set_run *r, uint64_t *cycles, sy_error *error) {
  sy_sets *sets = r->sets;
  size_t *like = sy_arena_take(&r->arena, (int64_t)r->set->count, sizeof *like);
  SY_TRY(sy_arena_status(&r->arena, error));
  SY_TRY(r->set->make(r->set->context, 0, r->members, error));
  const sy_kernel_graph *first = &r->members->kernels;
  sets->gathers = 0;
  for (size_t i = 0; i < first->kernel_count; i++)
    sets->gathers += first->kernels[i].move.kind == SY_MOVE_GATHER;
  SY_AUTO(sy_set_figures) figures = {.shape = shape_of(r)};
  for (size_t i = 0; i < sets->predicted.count; i++) {
    const sy_set_figures *kept = &sets->predicted.items[i];
    if (strcmp(kept->shape.text, figures.shape.text) != 0) continue;
    *cycles = kept->cycles;
    return account(r, kept, error);
  }
  for (size_t i = 0; i < r->set->count; i++) like[i] = i;
  SY_TRY(prepare(r, error));
  SY_TRY(sets->settings ? simulate(r, error) : predict(r, like, error));
  SY_TRY(sum_up(r, like, &figures, error));
  SY_TRY(account(r, &figures, error));
  *cycles = figures.cycles;
  if (sets->settings) return SY_OK;
  SY_TRY(SY_PUSH(&sets->predicted, figures, error));
  figures = (sy_set_figures){0};
  return SY_OK;
}

sy_status sy_run_set(sy_sets *sets, const sy_set *set, uint64_t *cycles, sy_error *error) {
  set_run r = {.sets = sets, .set = set};
  r.members = sy_arena_take(&r.arena, (int64_t)set->count, sizeof *r.members);
  r.chips = sy_arena_take(&r.arena, (int64_t)set->count, sizeof *r.chips);
  r.results = sy_arena_take(&r.arena, (int64_t)set->count, sizeof *r.results);
  const sy_status status = run(&r, cycles, error);
  for (size_t i = 0; !r.arena.failed && i < set->count; i++) {
    sy_kernel_graph_free(&r.members[i].kernels);
    sy_simulation_result_free(&r.results[i]);
  }
  sy_arena_free(&r.arena);
  return status;
}

void sy_sets_free(sy_sets *sets) {
  for (size_t i = 0; i < sets->predicted.count; i++) sy_set_figures_free(&sets->predicted.items[i]);
  free(sets->predicted.items);
  for (int i = 0; i < 4; i++) sy_device_close(sets->devices[i / 2][i % 2]);
}
