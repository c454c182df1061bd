#include "harness/check/probe.h"

const char *const sy_state_names[SY_STATE_COUNT] = {SY_STATE_NAMES};

sy_state sy_commonest_state(const uint64_t cycles_by_state[SY_STATE_COUNT]) {
  int most = 0;
  for (int i = 1; i < SY_STATE_COUNT; i++) {
    if (cycles_by_state[i] > cycles_by_state[most]) most = i;
  }
  return (sy_state)most;
}

void sy_probe_sums_add(sy_probe_sums *sums, const sy_probe *cycles, size_t count) {
  sy_probe_sums local = *sums;  // stays in registers
  for (const sy_probe *cycle = cycles; cycle < cycles + count; cycle++) {
    sy_op_figures *op = (size_t)cycle->op < local.op_count ? &local.ops[cycle->op] : &local.others;
    op->cycles++;
    op->cycles_by_state[cycle->state]++;
    op->macs += (uint64_t)cycle->row_macs;
    local.active_pes += (uint64_t)cycle->active_pes;
    local.dram_read_bytes += (uint64_t)cycle->dram_read_bytes;
    local.dram_write_bytes += (uint64_t)cycle->dram_write_bytes;
    local.sram_read_bytes += (uint64_t)cycle->sram_read_bytes;
    local.sram_write_bytes += (uint64_t)cycle->sram_write_bytes;
  }
  *sums = local;
}

sy_status sy_probe_watch(void *watcher, const sy_probe *cycles, size_t count, sy_error *error) {
  sy_probe_watcher *self = watcher;
  sy_probe_sums_add(&self->sums, cycles, count);
  if (count > 0) self->last_op = (size_t)cycles[count - 1].op;
  return self->next.see ? self->next.see(self->next.context, cycles, count, error) : SY_OK;
}

void sy_op_figures_add(sy_op_figures *total, const sy_op_figures *part) {
  total->cycles += part->cycles;
  total->macs += part->macs;
  total->dram_bytes += part->dram_bytes;
  for (int i = 0; i < SY_STATE_COUNT; i++) total->cycles_by_state[i] += part->cycles_by_state[i];
}
