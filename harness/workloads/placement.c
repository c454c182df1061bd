#include "harness/workloads/placement.h"

#include <inttypes.h>

#include "base/table.h"
#include "harness/models/families/blocks.h"

// In bytes. The embedding counts with the first layer, and the head with the last.
typedef struct {
  int64_t ffn_weights, other_weights, cache;
  int64_t expert_weights;  // of each, beside the above
} layer_bytes;

typedef struct {
  const sy_machine *machine;
  const sy_transformer *model;
  layer_bytes *layers;
} placement;

// A layer with a window need keep no more than that.
int64_t sy_cache_bytes(const sy_scenario *scenario, int64_t layer) {
  const sy_transformer *model = &scenario->model;
  if (!sy_is_decoder(model)) return 0;
  const sy_attention_form form = sy_own_attention(&(sy_layer){model, .index = layer});
  const int64_t tokens =
      sy_in_window(&form, sy_pass_context(&scenario->pass)) + scenario->source_tokens;
  return scenario->pass.sequences * tokens * sy_cached_token_bytes(&form);
}

// Returns the weights of the head as a multiple of the mean layer's.
static double weigh(const sy_quantized *model, const sy_scenario *scenario, layer_bytes *layers) {
  sy_walk walk = sy_checkpoint_walk(&model->checkpoint, model->form, false);
  sy_weight_count stage = {0};
  int64_t head = 0, rest = 0;
  for (sy_walk_visit_all(&walk); !walk.done; sy_walk_advance(&walk, walk.at, NULL)) {
    const sy_place at = walk.at;
    layer_bytes *layer = &layers[at.in_encoder ? 0 : sy_min(at.layer, scenario->model.layers - 1)];
    if (at.expert == 0) stage = sy_stage_weights(sy_walk_layer(&walk, at), at.kind);
    *(at.kind == SY_STAGE_HEAD ? &head : &rest) += stage.bytes;
    if (at.kind == SY_STAGE_EXPERT) {
      layer->expert_weights = stage.bytes;
    } else if (at.kind == SY_STAGE_ROUTER || at.kind == SY_STAGE_MIX) {
      layer->ffn_weights += stage.bytes;
    } else {
      layer->ffn_weights += stage.ffn_bytes;
      layer->other_weights += stage.bytes - stage.ffn_bytes;
    }
    if (at.kind == SY_STAGE_LAYER && !at.in_encoder)
      layer->cache = sy_cache_bytes(scenario, at.layer);
  }
  return (double)head * (double)scenario->model.layers / (double)rest;
}

// Experts and KV heads are not cut, so the first chip of a ring may have more than its share.
static int64_t bytes_on_chip(const placement *p, const sy_system *system, bool of_ffn,
                             const layer_bytes *layer) {
  const sy_machine *machine = sy_ring_machine(p->machine, system, of_ffn);
  const int64_t chips = sy_ring_size(system, of_ffn), kv_heads = p->model->attention.kv_heads;
  int64_t weights = of_ffn ? 0 : sy_ceil_div(layer->other_weights, chips);
  if (of_ffn || system->ffn_chips == 0) {
    weights += sy_ceil_div(layer->ffn_weights, chips) +
               layer->expert_weights * sy_ceil_div(p->model->experts.count, chips);
  }
  const int64_t cache = of_ffn ? 0 : layer->cache / kv_heads * sy_ceil_div(kv_heads, chips);
  return (machine->weights_in_sram ? weights : 0) + (machine->activations_in_sram ? cache : 0);
}

// Of the fullest chip of that kind.
static int64_t most_kib(const placement *p, const sy_system *system, bool of_ffn) {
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
static sy_status refuse(const placement *p, sy_system system, bool of_ffn, int64_t room,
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
                   " --pipeline-parallel %" PRId64
                   ", if that leaves room for tables and activations",
                   error->message, *ring * system.pipeline,
                   of_ffn ? "ffn-chips" : "tensor-parallel", *ring, system.pipeline);
  }
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s. No split would fit: raise sram_kib, or keep it in DRAM", error->message);
}

sy_status sy_place_model(sy_request *request, const sy_quantized *model,
                         const sy_scenario *scenario, sy_error *error) {
  SY_AUTO(sy_arena) arena = {0};
  const placement p = {request->machine, &scenario->model,
                       sy_arena_take(&arena, scenario->model.layers, sizeof(layer_bytes))};
  SY_TRY(sy_arena_status(&arena, error));
  sy_system *system = &request->system;
  system->head_layers = weigh(model, scenario, p.layers);
  // Unless room is what counts, a head that reads one token of each sequence costs that much less.
  if (!p.machine->weights_in_sram && p.model->head != SY_HEAD_EACH_TOKEN)
    system->head_layers /= (double)scenario->pass.tokens;
  for (int of_ffn = 0; of_ffn <= (system->ffn_chips > 0); of_ffn++) {
    const int64_t room = sy_ring_machine(p.machine, system, of_ffn)->geometry.sram_kib;
    if (most_kib(&p, system, of_ffn) > room) return refuse(&p, *system, of_ffn, room, error);
  }
  return SY_OK;
}
