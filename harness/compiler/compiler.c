// Runs the passes that follow lower/: block/ maps the graph onto the SRAM, schedule/ orders the
// blocks and moves their data, and emit/ writes the instructions.
#include "harness/compiler/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "harness/compiler/block/mapping.h"
#include "harness/compiler/lower/lower.h"
#include "harness/compiler/lower/swap.h"
#include "harness/compiler/schedule/mover.h"
#include "harness/compiler/schedule/schedule.h"

// Tensors start on a multiple of this, with at least as many unused bytes before them.
enum { HOME_ALIGNMENT = 256 };

// Unless they are packed, rows start on a beat. Those shorter than a beat never cross one.
static int64_t home_pitch(const sy_tensor *tensor, const sy_target *target) {
  const int64_t bytes = sy_row_bytes(tensor), bus_bytes = target->geometry.bus_bytes;
  if (sy_is_packed(target, tensor)) return bytes;
  return bytes < bus_bytes ? sy_power_of_two_from(bytes) : sy_round_up(bytes, bus_bytes);
}

static sy_status lay_out(const sy_kernel_graph *graph, size_t own_tensors, const sy_target *target,
                         const sy_mapping *mapping, sy_layout *layout, sy_error *error) {
  layout->homes = calloc(graph->tensor_count + 1, sizeof *layout->homes);
  if (!layout->homes) return sy_out_of_memory(error);
  layout->data_bytes = HOME_ALIGNMENT;
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const sy_tensor *tensor = &graph->tensors[i];
    const bool spills =
        mapping->tensors[i].residency == SY_STREAMED && sy_height(mapping->tensors[i].area) > 0;
    if (tensor->alias_of || (tensor->role == SY_ROLE_TEMPORARY && !spills)) continue;
    const int64_t pitch = home_pitch(tensor, target);
    if (i >= own_tensors && !layout->spill_address) layout->spill_address = layout->data_bytes;
    layout->homes[i] = (sy_home){true, layout->data_bytes, pitch, tensor->transposed};
    layout->data_bytes +=
        sy_round_up(sy_times(tensor->rows, pitch), HOME_ALIGNMENT) + HOME_ALIGNMENT;
    if (layout->data_bytes > SY_TRANSFER_DRAM_MAX) {
      return sy_fail(error, SY_ERROR_INPUT,
                     "the tensors do not fit the 256 TiB that the chip can address");
    }
  }
  if (!layout->spill_address) layout->spill_address = layout->data_bytes;
  layout->counters_wait = sy_counters_wait(target->machine);
  return SY_OK;
}

// The first kernel that reads the table, or NULL.
static const sy_kernel *find_reader(const sy_kernel_graph *graph, size_t table) {
  for (const sy_kernel *kernel = graph->kernels; kernel != graph->kernels + graph->kernel_count;
       kernel++) {
    for (size_t i = 0; i < kernel->steps; i++) {
      const sy_step *step = &kernel->step[i];
      if (step->function == SY_FUNCTION_TABLE && (size_t)step->table == table) return kernel;
    }
  }
  return NULL;
}

static void add_table(sy_mover *mover, const sy_mapping *mapping, size_t table, size_t op) {
  static const sy_step copy = {.function = SY_FUNCTION_MOV, .a = SY_SOURCE_IN0};
  const int64_t most = sy_power_of_two_from(mapping->task_bytes) / 4;
  for (int64_t first = 0; first < SY_TABLE_ENTRIES; first += most) {
    const int64_t count = sy_min(most, SY_TABLE_ENTRIES - first);
    sy_task task = {.op = op, .piece_count = 1};
    task.pieces[0] = (sy_piece){.tensor = mover->graph->tables[table],
                                .area = {0, 2 * first, 1, 2 * (first + count)},
                                .reads = true};
    sy_mover_load(mover, &task);
    *sy_emitter_add(mover->emitter, SY_STREAM_VECTOR, op, &task.after, count) = (sy_body){
        .vector = {.rows = 1, .cols = count, .inputs = 1, .steps = 1, .store = 1},
        .steps = &copy,
        .out = {.address = (int64_t)table * SY_TABLE_ENTRIES + first,
                .col_stride = 1,
                .type = SY_TYPE_S16,
                .space = SY_SPACE_TABLE},
        .in = {{.address = task.pieces[0].address, .col_stride = 2, .type = SY_TYPE_S16}}};
    sy_mover_store(mover, &task, SY_STREAM_VECTOR);
  }
}

static void add_tables(sy_mover *mover, const sy_mapping *mapping, bool pinned) {
  const sy_kernel_graph *graph = mover->graph;
  for (size_t table = 0; table < graph->table_count; table++) {
    if (sy_is_pinned(mover->target->machine, &graph->tensors[graph->tables[table]]) != pinned)
      continue;
    const sy_kernel *reader = find_reader(graph, table);
    if (reader) add_table(mover, mapping, table, reader->op);
  }
}

// Loads or stores each pinned tensor, but those of the role `except`.
static void move_pinned(sy_mover *mover, const sy_mapping *mapping, sy_stream stream,
                        sy_role except) {
  const sy_dependencies nothing = {0};
  for (size_t i = 0; i < mover->graph->tensor_count; i++) {
    const sy_tensor_mapping *tensor = &mapping->tensors[i];
    if (tensor->residency != SY_PINNED || mover->graph->tensors[i].role == except) continue;
    const sy_piece piece = {.tensor = i,
                            .area = tensor->area,
                            .address = tensor->range.address,
                            .pitch = tensor->pitch};
    sy_mover_transfer(mover, stream, mover->graph->kernels[tensor->range.first].op, &piece,
                      &nothing);
  }
}

static sy_status write_program(sy_mover *mover, const sy_mapping *mapping, bool counters_wait,
                               sy_error *error) {
  if (!mover->dram || !mover->emitter) return sy_out_of_memory(error);
  if (counters_wait) {
    move_pinned(mover, mapping, SY_STREAM_PREFETCH, SY_ROLE_OUTPUT);
    add_tables(mover, mapping, true);
    sy_emitter_barrier(mover->emitter, SY_COUNTING_START);
  }
  add_tables(mover, mapping, false);
  SY_TRY(sy_schedule(mover, mapping, error));
  if (counters_wait) {
    sy_emitter_barrier(mover->emitter, SY_COUNTING_STOP);
    move_pinned(mover, mapping, SY_STREAM_STORE, SY_ROLE_INPUT);
  }
  sy_emitter_flush(mover->emitter);
  return sy_emitter_status(mover->emitter);
}

// Sets *cycles to an estimate of the program's.
static sy_status emit(const sy_kernel_graph *graph, const sy_target *target,
                      const sy_mapping *mapping, const sy_sink *sink, int64_t *times,
                      sy_layout *layout, int64_t *cycles, sy_error *error) {
  sy_mover mover = {
      .graph = graph,
      .target = target,
      .homes = layout->homes,
      .dram = (sy_scoreboard **)calloc(graph->tensor_count + 1, sizeof(sy_scoreboard *)),
      .emitter = sy_emitter_open(target, sink, times, error),
      .ring = {.address = mapping->ring_address,
               .bytes = target->sram_bytes - mapping->ring_address}};
  const sy_status status = write_program(&mover, mapping, layout->counters_wait, error);
  if (status == SY_OK) *cycles = sy_emitter_whole_time(mover.emitter);
  sy_emitter_close(mover.emitter);
  free((void *)mover.dram);
  return status;
}

static sy_status compile(const sy_kernel_graph *plain, const sy_machine *machine, sy_plan *plan,
                         sy_known_blockings *known, const sy_sink *sink, int64_t *times,
                         sy_layout *layout, sy_error *error) {
  const sy_target target = sy_target_of(machine);
  sy_kernel_graph banded = {0};
  const sy_kernel_graph *graph = plain->operators || machine->input_stationary ? &banded : plain;
  sy_mapping mapping = {0};
  *layout = (sy_layout){.bands = plan->bands};
  if (times) *times = 1;
  sy_status status = SY_OK;
  if (machine->input_stationary) {
    status = sy_swap_operands(plain, &banded, error);
  } else if (plain->operators) {
    status = sy_lower_in_bands(plain, machine, &plan->bands, times != NULL, &banded, error);
  }
  if (status == SY_OK)
    status = sy_mapping_make(graph, &target, plan->tactics, known, &mapping, error);
  if (status == SY_OK)
    status = lay_out(graph, plain->tensor_count, &target, &mapping, layout, error);
  if (status == SY_OK)
    status = emit(graph, &target, &mapping, sink, times, layout, &plan->cycles, error);
  sy_mapping_free(&mapping);
  sy_kernel_graph_free(&banded);
  if (status != SY_OK) {
    free(layout->homes);
    *layout = (sy_layout){0};
  }
  return status;
}

sy_status sy_compile(const sy_kernel_graph *graph, const sy_machine *machine, const sy_sink *sink,
                     sy_layout *layout, sy_error *error) {
  sy_plan plan;
  *layout = (sy_layout){0};
  SY_TRY(sy_plan_search(graph, machine, &plan, error));
  return sy_compile_plan(graph, machine, &plan, sink, NULL, layout, error);
}

sy_status sy_compile_plan(const sy_kernel_graph *graph, const sy_machine *machine,
                          const sy_plan *plan, const sy_sink *sink, int64_t *times,
                          sy_layout *layout, sy_error *error) {
  sy_plan own = *plan;
  sy_known_blockings *known = calloc(1, sizeof *known);
  *layout = (sy_layout){0};
  if (!known) return sy_out_of_memory(error);
  const sy_status status = compile(graph, machine, &own, known, sink, times, layout, error);
  free(known);
  return status;
}

typedef struct {
  int64_t *budget;
  int64_t times, instructions;
  int64_t *moved_bytes;
} tally;

static sy_status count(void *context, const sy_instruction *instruction, sy_error *error) {
  tally *t = context;
  const sy_transfer *transfer = &instruction->transfer;
  if (instruction->header.opcode == SY_OPCODE_LOAD ||
      instruction->header.opcode == SY_OPCODE_STORE) {
    int64_t *bytes = &t->moved_bytes[transfer->traffic];
    *bytes = sy_times(*bytes + sy_times(t->times, transfer->rows * transfer->bytes), 1);
  }
  t->instructions += t->times;
  return --*t->budget >= 0 ? SY_OK : sy_fail(error, SY_ERROR_INPUT, "too long to rehearse");
}

sy_status sy_rehearse(const sy_kernel_graph *graph, const sy_machine *machine, sy_plan *plan,
                      bool sampled, sy_known_blockings *known, int64_t *budget, sy_error *error) {
  sy_layout layout;
  tally t = {.budget = budget, .times = 1, .moved_bytes = plan->moved_bytes};
  memset(plan->moved_bytes, 0, sizeof plan->moved_bytes);
  plan->cycles = INT64_MAX / 4;
  const sy_status status = compile(graph, machine, plan, known, &(sy_sink){count, &t},
                                   sampled ? &t.times : NULL, &layout, error);
  plan->instructions = *budget < 0 ? INT64_MAX : t.instructions;
  free(layout.homes);
  return *budget < 0 ? SY_OK : status;
}
