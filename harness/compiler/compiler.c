// Runs the passes that follow lower/: block/ maps the graph onto the SRAM, schedule/ orders the
// blocks and moves their data, and emit/ writes the instructions.
#include "harness/compiler/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "harness/compiler/block/mapping.h"
#include "harness/compiler/lower/lower.h"
#include "harness/compiler/lower/swap.h"
#include "harness/compiler/schedule/program.h"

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
        mapping->tensors[i].residency == SY_STREAMED && sy_height(mapping->tensors[i].rect) > 0;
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

static sy_status compile(const sy_kernel_graph *plain, const sy_machine *machine, sy_plan *plan,
                         sy_blocking_cache *cache, const sy_sink *sink, int64_t *times,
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
    status = sy_mapping_make(graph, &target, plan->tactics, cache, &mapping, error);
  if (status == SY_OK)
    status = lay_out(graph, plain->tensor_count, &target, &mapping, layout, error);
  if (status == SY_OK)
    status = sy_write_program(graph, &target, &mapping, sink, times, layout, &plan->cycles, error);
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
  return compile(graph, machine, &own, NULL, sink, times, layout, error);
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
    *bytes = sy_plus(*bytes, sy_times(t->times, transfer->rows * transfer->bytes));
  }
  t->instructions += t->times;
  return --*t->budget >= 0 ? SY_OK : sy_fail(error, SY_ERROR_INPUT, "too long for a dry run");
}

sy_status sy_dry_run(const sy_kernel_graph *graph, const sy_machine *machine, sy_plan *plan,
                     bool sampled, sy_blocking_cache *cache, int64_t *budget, sy_error *error) {
  sy_layout layout;
  tally t = {.budget = budget, .times = 1, .moved_bytes = plan->moved_bytes};
  memset(plan->moved_bytes, 0, sizeof plan->moved_bytes);
  plan->cycles = INT64_MAX / 4;
  const sy_status status = compile(graph, machine, plan, cache, &(sy_sink){count, &t},
                                   sampled ? &t.times : NULL, &layout, error);
  plan->instructions = *budget < 0 ? INT64_MAX : t.instructions;
  free(layout.homes);
  return *budget < 0 ? SY_OK : status;
}
