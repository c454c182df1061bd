#include "harness/workloads/pinned.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/table.h"

typedef struct {
  const sy_machine *machine;
  const sy_transformer *model;
  const sy_pinned_layer *layers;
} problem;

static int64_t bytes_on_chip(const problem *p, const sy_system *system, bool of_ffn,
                             const sy_pinned_layer *layer) {
  const sy_machine *machine = sy_ring_machine(p->machine, system, of_ffn);
  const int64_t chips = sy_ring_size(system, of_ffn), kv_heads = p->model->attention.kv_heads;
  const int64_t weights = (of_ffn ? 0 : layer->other_weights) +
                          (of_ffn || system->ffn_chips == 0 ? layer->ffn_weights : 0);
  return (machine->weights_in_sram ? sy_ceil_div(weights, chips) : 0) +
         (machine->activations_in_sram && !of_ffn
              ? layer->cache / kv_heads * sy_ceil_div(kv_heads, chips)
              : 0);
}

// Of the fullest chip of that kind.
static int64_t most_kib(const problem *p, const sy_system *system, bool of_ffn) {
  int64_t most = 0, bytes = 0;
  for (int64_t i = 0, stage = 0; i < p->model->layers; i++) {
    const int64_t own = sy_stage_of_layer(system, i, p->model->layers);
    bytes = (own == stage ? bytes : 0) + bytes_on_chip(p, system, of_ffn, &p->layers[i]);
    stage = own;
    most = sy_max(most, bytes);
  }
  return sy_ceil_div(most, 1024);
}

// More stages first, and only then a larger ring.
static sy_status refuse(const problem *p, sy_system system, bool of_ffn, int64_t room,
                        sy_error *error) {
  sy_fail(error, SY_ERROR_INPUT,
          "a chip of %s keeps its part of the model in its SRAM of %s KiB, and that part is %s KiB",
          of_ffn ? "--ffn-machine" : "this machine", sy_grouped(room).text,
          sy_grouped(most_kib(p, &system, of_ffn)).text);
  int64_t *ring = of_ffn ? &system.ffn_chips : &system.tensor;
  const int64_t heads = p->model->attention.latent_width > 0 ? 1 : p->model->attention.heads;
  const int64_t stages = sy_has_encoder(p->model) ? 1 : p->model->layers;
  for (*ring = sy_max(*ring, 1); *ring <= (of_ffn ? SY_MAX_RING : sy_min(heads, SY_MAX_RING));
       ++*ring) {
    system.pipeline = stages;
    if (most_kib(p, &system, of_ffn) > room) continue;
    for (system.pipeline = 1; most_kib(p, &system, of_ffn) > room;) system.pipeline++;
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s. It would fit %" PRId64 " such chips, with --%s %" PRId64
                   " --pipeline-parallel %" PRId64,
                   error->message, *ring * system.pipeline,
                   of_ffn ? "ffn-chips" : "tensor-parallel", *ring, system.pipeline);
  }
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s. No split would fit: raise sram_kib, or keep it in DRAM", error->message);
}

sy_status sy_check_pinned(const sy_machine *machine, const sy_system *system,
                          const sy_transformer *model, const sy_pinned_layer *layers,
                          sy_error *error) {
  const problem p = {machine, model, layers};
  for (int of_ffn = 0; of_ffn <= (system->ffn_chips > 0); of_ffn++) {
    const int64_t room = sy_ring_machine(machine, system, of_ffn)->geometry.sram_kib;
    if (most_kib(&p, system, of_ffn) > room) return refuse(&p, *system, of_ffn, room, error);
  }
  return SY_OK;
}
