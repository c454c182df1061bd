#include "harness/compiler/block/pin.h"

#include <inttypes.h>

// Padding gives way when it would leave less than this share of the SRAM to everything else.
enum { WORKING_SHARE = 16 };

static int64_t lay_out(const sy_kernel_graph *graph, const sy_target *target,
                       sy_tensor_mapping *tensors, bool padded) {
  int64_t end = 0;
  for (size_t i = 0; i < graph->tensor_count; i++) {
    sy_tensor_mapping *tensor = &tensors[i];
    const int64_t rows = sy_height(tensor->rect);
    const int64_t bytes = sy_width(tensor->rect);
    if (rows == 0 || !sy_is_pinned(target->machine, &graph->tensors[i])) continue;
    tensor->residency = SY_PINNED;
    tensor->pitch =
        padded ? sy_tensor_pitch(target, &graph->tensors[i], bytes, tensor->feeds_array) : bytes;
    tensor->range.address = padded ? sy_round_up(end, target->line) : end;
    end = tensor->range.address + (rows - 1) * tensor->pitch + bytes;
  }
  return sy_round_up(end, target->line);
}

static sy_status refuse(const sy_target *target, int64_t pinned, int64_t working, sy_error *error) {
  const sy_machine *machine = target->machine;
  const char *settings = !machine->activations_in_sram ? "weights=sram needs"
                         : !machine->weights_in_sram   ? "activations=sram needs"
                                                       : "weights=sram and activations=sram need";
  const int64_t kib = sy_ceil_div(pinned + working, 1024);
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s %" PRId64 " KiB of SRAM (%.1f MiB), but sram_kib is %" PRId64
                 ": it would take %" PRId64 " such chips. Raise sram_kib, or use dram",
                 settings, kib, (double)kib / 1024, target->geometry.sram_kib,
                 sy_ceil_div(pinned, target->sram_bytes - working));
}

sy_status sy_pin_tensors(const sy_kernel_graph *graph, const sy_target *target,
                         sy_tensor_mapping *tensors, int64_t *end, sy_error *error) {
  const int64_t working = sy_round_up(SY_MIN_TASK_BYTES, target->line);
  *end = lay_out(graph, target, tensors, false);
  if (*end > target->sram_bytes - working) return refuse(target, *end, working, error);
  *end = lay_out(graph, target, tensors, true);
  if (*end > target->sram_bytes - sy_max(working, target->sram_bytes / WORKING_SHARE)) {
    *end = lay_out(graph, target, tensors, false);
  }
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const sy_tensor_mapping *tensor = &tensors[i];
    if (sy_height(tensor->rect) > 1 && tensor->pitch > SY_TRANSFER_SRAM_PITCH_MAX) {
      return sy_fail(error, SY_ERROR_INPUT,
                     "%s cannot stay in SRAM: its rows are %" PRId64
                     " bytes apart, and an instruction can step over %" PRId64 ". Use dram",
                     graph->tensors[i].name, tensor->pitch, SY_TRANSFER_SRAM_PITCH_MAX);
    }
  }
  return SY_OK;
}
