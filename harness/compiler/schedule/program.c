// Puts around the kernels what a program needs first and last: its tables and its pinned tensors.
#include "harness/compiler/schedule/program.h"

#include <stdlib.h>

#include "harness/compiler/schedule/schedule.h"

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
                                .rect = {0, 2 * first, 1, 2 * (first + count)},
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
                            .rect = tensor->rect,
                            .address = tensor->range.address,
                            .pitch = tensor->pitch};
    sy_mover_transfer(mover, stream, mover->graph->kernels[tensor->range.first].op, &piece,
                      &nothing);
  }
}

static sy_status add_all(sy_mover *mover, const sy_mapping *mapping, bool counters_wait,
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

sy_status sy_write_program(const sy_kernel_graph *graph, const sy_target *target,
                           const sy_mapping *mapping, const sy_sink *sink, int64_t *times,
                           const sy_layout *layout, int64_t *cycles, sy_error *error) {
  sy_mover mover = {
      .graph = graph,
      .target = target,
      .homes = layout->homes,
      .dram = (sy_scoreboard **)calloc(graph->tensor_count + 1, sizeof(sy_scoreboard *)),
      .emitter = sy_emitter_open(target, sink, times, error),
      .ring_buffer = {.address = mapping->ring_address,
                      .bytes = target->sram_bytes - mapping->ring_address}};
  const sy_status status = add_all(&mover, mapping, layout->counters_wait, error);
  if (status == SY_OK) *cycles = sy_emitter_whole_time(mover.emitter);
  sy_emitter_close(mover.emitter);
  free((void *)mover.dram);
  return status;
}
