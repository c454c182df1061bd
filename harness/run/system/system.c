#include "harness/run/system/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/check/outputs.h"
#include "harness/run/system/shards.h"

static sy_status list_chips(const sy_system *system, sy_run_result *result, sy_error *error) {
  for (int64_t ring = 0; result->chips.count < (size_t)sy_chip_count(system); ring++) {
    for (int64_t place = 0; place < sy_ring_size(system, ring % 2); place++) {
      SY_TRY(SY_PUSH(&result->chips,
                     ((sy_chip_total){.stage = ring / 2, .place = place, .of_ffn = ring % 2}),
                     error));
    }
  }
  return SY_OK;
}

static sy_status start_outputs(const sy_kernel_graph *graph, sy_simulation_result *part,
                               sy_error *error) {
  part->outputs = (void **)calloc(graph->tensor_count + 1, sizeof(void *));
  if (!part->outputs) return sy_out_of_memory(error);
  part->tensor_count = graph->tensor_count;
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const sy_tensor *tensor = &graph->tensors[i];
    const size_t bytes = sy_output_bytes(tensor);
    if (bytes == 0) continue;
    part->outputs[i] = calloc(bytes, 1);
    if (!part->outputs[i]) return sy_out_of_memory(error);
    if (tensor->role == SY_ROLE_STATE) memcpy(part->outputs[i], tensor->data, bytes);
  }
  return SY_OK;
}

static double hop_cycles(const sy_run_spec *spec, bool of_ffn) {
  const sy_machine *machine = sy_machine_at(spec, of_ffn);
  return (double)machine->link.latency * spec->machine.clock_mhz / machine->clock_mhz;
}

// A transfer is one hop. Other work is the last set's, whose gathers go half way round the ring.
static sy_status add_visit(sy_system_run *run, const sy_segment *segment, int64_t from,
                           int64_t microbatch, uint64_t cycles, sy_error *error) {
  const sy_run_spec *spec = run->sets.spec;
  const double own = hop_cycles(spec, segment->of_ffn);
  const int64_t hops = run->sets.gathers * (sy_ring_size(&spec->system, segment->of_ffn) / 2);
  sy_visit visit = {sy_ring_number(segment->stage, segment->of_ffn), from, segment->microbatches,
                    .hops = {hops, (double)hops * own}};
  if (from != SY_NO_RING) visit.hops = (sy_hops){1, fmax(own, hop_cycles(spec, from % 2))};
  return sy_timetable_add(&run->timetable, visit, microbatch, cycles, run->sets.result, error);
}

static sy_ring_id ring_of(const sy_segment *segment) {
  return (sy_ring_id){segment->stage, segment->of_ffn};
}

// `stream` is an operator with the shape of `rows`.
static sy_status bring_stream(sy_system_run *run, const sy_segment *segment,
                              const sy_operator *stream, const int32_t *rows, sy_error *error) {
  const sy_operator_graph *g = run->sets.graph->operators;
  const sy_ring_id from = run->stream_ring;
  const bool stays = from.stage == segment->stage && from.of_ffn == segment->of_ffn;
  if (!run->in_pass || stays || segment->model_part.kind == SY_MODEL_EMBEDDING) return SY_OK;
  uint64_t sending, gathering[SY_MAX_MICROBATCHES];
  for (int64_t i = 0; i < segment->microbatches; i++) {
    const sy_microbatch part = sy_microbatch_of(g, segment, i);
    int64_t first, count;
    sy_microbatch_rows(g, &part, stream, &first, &count);
    SY_TRY(sy_transfer_bytes(
        &run->sets, from, ring_of(segment), rows ? rows + first * stream->cols : NULL,
        count * stream->cols * (int64_t)sizeof *rows, &sending, &gathering[i], error));
    SY_TRY(add_visit(run, segment, sy_ring_number(from.stage, from.of_ffn), i, sending, error));
  }
  for (int64_t i = 0; i < segment->microbatches; i++)
    SY_TRY(add_visit(run, segment, SY_NO_RING, i, gathering[i], error));
  return SY_OK;
}

// What the graph's last operator has stored, or NULL in a prediction.
static const int32_t *result_of(const sy_system_run *run, const sy_segment *segment) {
  const sy_kernel_graph *graph = run->sets.graph;
  const sy_value place = sy_operator_at(graph->operators, segment->last)->in[1];
  return run->sets.settings ? run->sets.part->outputs[sy_first_tensor_of(graph, place)] : NULL;
}

// Each expert runs whole on one chip, which has the stream as all do. So the ring takes as long as
// its busiest chip.
static sy_status run_expert(sy_system_run *run, sy_shard_request request, int64_t microbatch,
                            int64_t first_chip, sy_error *error) {
  const sy_segment *segment = request.segment;
  const int64_t chips = request.ring.size, place = segment->model_part.expert % chips;
  while (run->loads.count < (size_t)(chips * segment->microbatches))
    SY_TRY(SY_PUSH(&run->loads, (sy_expert_load){0}, error));
  if (request.part.pass.tokens == 0) return SY_OK;
  sy_expert_load *loads = &run->loads.items[microbatch * chips], *load = &loads[place];
  uint64_t cycles, longest = 0;
  for (int64_t i = 0; i < chips; i++)
    longest = loads[i].cycles > longest ? loads[i].cycles : longest;
  request.ring.size = 1;
  SY_TRY(sy_run_shards(&run->sets, &request, first_chip + place, NULL, &cycles, error));
  const int32_t *rows = result_of(run, segment);
  const int64_t cols = sy_operator_at(request.whole, segment->last)->cols;
  const int64_t bytes = request.part.pass.tokens * cols * (int64_t)sizeof *rows;
  load->cycles += cycles;
  load->bytes += bytes;
  if (rows)
    sy_text_append(&load->results, (const char *)(rows + request.part.first_row * cols),
                   (size_t)bytes);
  SY_TRY(sy_text_status(&load->results, error));
  return add_visit(run, segment, SY_NO_RING, microbatch,
                   load->cycles > longest ? load->cycles - longest : 0, error);
}

static void forget_experts(sy_system_run *run) {
  while (run->loads.count > 0) sy_text_free(&run->loads.items[--run->loads.count].results);
}

// Every chip mixes, and so needs every expert's results.
static sy_status gather_experts(sy_system_run *run, const sy_segment *segment, int64_t microbatch,
                                sy_error *error) {
  const int64_t chips = sy_ring_size(&run->sets.spec->system, segment->of_ffn);
  SY_AUTO(sy_text) all = {0};
  int64_t bounds[SY_MAX_RING + 1] = {0};
  for (int64_t i = 0; i < chips; i++) {
    const sy_expert_load *load = &run->loads.items[microbatch * chips + i];
    bounds[i + 1] = bounds[i] + load->bytes;
    sy_text_append(&all, sy_text_string(&load->results), load->results.length);
  }
  SY_TRY(sy_text_status(&all, error));
  uint64_t cycles;
  SY_TRY(sy_gather_bytes(&run->sets, ring_of(segment), run->sets.settings ? all.data : NULL, bounds,
                         &cycles, error));
  return add_visit(run, segment, SY_NO_RING, microbatch, cycles, error);
}

static sy_status run_segment(sy_system_run *run, const sy_segment *segment, const int32_t *handed,
                             int32_t *handed_on, sy_error *error) {
  const sy_run_spec *spec = run->sets.spec;
  const int64_t first_chip = sy_first_chip(&spec->system, segment->stage, segment->of_ffn);
  sy_shard_request request = {run->sets.graph->operators, segment,
                              .ring.size = sy_ring_size(&spec->system, segment->of_ffn),
                              .array_cols = sy_machine_at(spec, segment->of_ffn)->geometry.cols,
                              .handed = handed};
  for (int64_t i = 0; i < segment->microbatches; i++) {
    request.part = sy_microbatch_of(request.whole, segment, i);
    if (segment->model_part.kind == SY_MODEL_EXPERT) {
      SY_TRY(run_expert(run, request, i, first_chip, error));
      continue;
    }
    if (segment->model_part.kind == SY_MODEL_MIX) SY_TRY(gather_experts(run, segment, i, error));
    uint64_t cycles;
    SY_TRY(sy_run_shards(&run->sets, &request, first_chip, handed_on, &cycles, error));
    SY_TRY(add_visit(run, segment, SY_NO_RING, i, cycles, error));
  }
  if (segment->model_part.kind == SY_MODEL_MIX) forget_experts(run);
  return SY_OK;
}

// A graph's first input is the stream, unless it begins a pass.
static sy_status run_segments(sy_system_run *run, sy_error *error) {
  const sy_operator_graph *g = run->sets.graph->operators;
  const sy_operator *stream = sy_operator_at(g, sy_next_of_kind(g, SY_OPERATOR_TENSOR, 0));
  const int32_t *rows = g->with_data ? stream->tensor.data : NULL;
  SY_AUTO(sy_arena) arena = {0};
  sy_segment segment = {0};
  while (sy_next_segment(g, run->system, &segment)) {
    const sy_operator *last = sy_operator_at(g, segment.last);
    int32_t *next = g->with_data && !segment.is_last
                        ? sy_arena_take(&arena, last->rows * last->cols, sizeof *next)
                        : NULL;
    SY_TRY(sy_arena_status(&arena, error));
    SY_TRY(bring_stream(run, &segment, stream, rows, error));
    SY_TRY(run_segment(run, &segment, rows, next, error));
    run->in_pass = true;
    run->stream_ring = ring_of(&segment);
    stream = last;
    rows = next;
  }
  // A single layer ends where the next would begin.
  if (!g->goes_on && segment.of_ffn) {
    segment.of_ffn = false;
    SY_TRY(bring_stream(run, &segment, stream, result_of(run, &segment), error));
  }
  run->in_pass = g->goes_on;
  return SY_OK;
}

static sy_status check(const sy_kernel_graph *graph, sy_simulation_result *part, sy_error *error) {
  SY_AUTO(sy_values) golden = {0};
  SY_TRY(sy_evaluate_for_check(graph, &golden, part, error));
  sy_hash_outputs(graph, part);
  return sy_check_outputs(graph, golden.data, part->outputs, &part->failure, error);
}

sy_status sy_system_run_graph(sy_system_run *run, sy_kernel_graph *graph,
                              const sy_simulation *settings, sy_simulation_result *part,
                              sy_error *error) {
  *part = (sy_simulation_result){.ops = calloc(graph->op_count + 1, sizeof *part->ops)};
  if (!part->ops) return sy_out_of_memory(error);
  run->sets.graph = graph;
  run->sets.settings = settings;
  run->sets.part = part;
  SY_TRY(list_chips(&run->sets.spec->system, run->sets.result, error));
  if (settings) SY_TRY(start_outputs(graph, part, error));
  sy_status status = run_segments(run, error);
  if (status == SY_OK && settings) status = check(graph, part, error);
  if (status != SY_OK && status != SY_ERROR_HARDWARE) return status;
  if (status != SY_OK || !run->in_pass)
    SY_TRY(sy_timetable_settle(&run->timetable, run->sets.result, error));
  part->outcome.counters[SY_COUNTER_CYCLES] = run->timetable.end - run->reported;
  run->reported = run->timetable.end;
  return status;
}

static void take_means(sy_run_result *result) {
  const uint64_t chips = result->chips.count;
  uint64_t *states = &result->counters[SY_COUNTER_STATE_COMPUTE],
           left = result->counters[SY_COUNTER_CYCLES];
  memset(states, 0, SY_STATE_COUNT * sizeof *states);
  for (size_t op = 0; op < result->ops.count; op++) {
    sy_op_figures *figures = &result->ops.items[op].figures;
    figures->cycles = 0;
    for (int i = 0; i < SY_STATE_COUNT; i++) {
      const uint64_t mean = figures->cycles_by_state[i] / chips, cycles = mean < left ? mean : left;
      figures->cycles += figures->cycles_by_state[i] = cycles;
      states[i] += cycles;
      left -= cycles;
    }
  }
  states[SY_STATE_IDLE] += left;
  result->counters[SY_COUNTER_ARRAY_CYCLES] /= chips;
  result->counters[SY_COUNTER_VECTOR_CYCLES] /= chips;
  sy_floor *floor = &result->floor;
  int64_t *const floors[] = {&floor->array, &floor->vector, &floor->dram, &floor->more_lanes,
                             &floor->wider};
  for (size_t i = 0; i < SY_LENGTH(floors); i++) *floors[i] /= (int64_t)chips;
}

void sy_system_run_close(sy_system_run *run) {
  if (run->sets.result->chips.count > 0) take_means(run->sets.result);
  forget_experts(run);
  free(run->loads.items);
  sy_timetable_free(&run->timetable);
  sy_sets_free(&run->sets);
}
