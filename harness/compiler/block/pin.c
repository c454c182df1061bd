// Places the tensors that the machine keeps in SRAM for the whole run.
#include <inttypes.h>

#include "harness/compiler/block/mapper.h"

// Padding gives way when it would leave less than this share of the SRAM to everything else.
enum { WORKING_SHARE = 16 };

static int64_t lay_out(const sy_mapper *p, bool padded) {
  const sy_target *target = p->target;
  int64_t end = 0;
  for (size_t i = 0; i < p->graph->tensor_count; i++) {
    sy_tensor_mapping *tensor = &p->mapping->tensors[i];
    const int64_t rows = sy_height(tensor->rect);
    const int64_t bytes = sy_width(tensor->rect);
    if (rows == 0 || !sy_is_pinned(target->machine, &p->graph->tensors[i])) continue;
    tensor->residency = SY_PINNED;
    tensor->pitch =
        padded ? sy_tensor_pitch(target, &p->graph->tensors[i], bytes, tensor->feeds_array) : bytes;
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

sy_status sy_pin_tensors(sy_mapper *p) {
  const sy_target *target = p->target;
  const int64_t working = sy_round_up(SY_MIN_TASK_BYTES, target->line);
  p->bottom = lay_out(p, false);
  if (p->bottom > target->sram_bytes - working) return refuse(target, p->bottom, working, p->error);
  p->bottom = lay_out(p, true);
  if (p->bottom > target->sram_bytes - sy_max(working, target->sram_bytes / WORKING_SHARE)) {
    p->bottom = lay_out(p, false);
  }
  for (size_t i = 0; i < p->graph->tensor_count; i++) {
    const sy_tensor_mapping *tensor = &p->mapping->tensors[i];
    if (sy_height(tensor->rect) > 1 && tensor->pitch > SY_TRANSFER_SRAM_PITCH_MAX) {
      return sy_fail(p->error, SY_ERROR_INPUT,
                     "%s cannot stay in SRAM: its rows are %" PRId64
                     " bytes apart, and an instruction can step over %" PRId64 ". Use dram",
                     p->graph->tensors[i].name, tensor->pitch, SY_TRANSFER_SRAM_PITCH_MAX);
    }
  }
  return SY_OK;
}
