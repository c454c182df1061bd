#include "harness/models/checkpoint/float_model.h"

#include <string.h>

#include "base/integers.h"

static sy_status prepare(sy_float_model *m, sy_value *last, sy_error *error) {
  const sy_operator_graph *graph = &m->stage.graph;
  sy_operator_graph_free(&m->stage.graph);
  m->parameters = (sy_stage_parameters){0};
  m->place = m->walk.at;
  SY_TRY(sy_stage_build(&m->stage, sy_walk_layer(&m->walk, m->place), m->place.kind, &m->parameters,
                        sy_walk_pass(&m->walk), error));
  *last = m->stage.out;
  for (sy_value v = 0;
       m->stops_before_logits && (v = sy_next_of_kind(graph, SY_OPERATOR_LINEAR, v));) {
    if (strcmp(sy_operator_at(graph, v)->name, "head") == 0)
      *last = sy_operator_at(graph, v)->in[0];
  }
  sy_reference_allocate_weights(graph, &m->arena);
  m->reference = sy_reference_allocate(graph, *last, &m->arena);
  return sy_arena_status(&m->arena, error);
}

sy_status sy_float_model_start(sy_float_model *model, const sy_model_input *input, int64_t more,
                               int64_t limit, const char *what, sy_error *error) {
  SY_AUTO(sy_float_model)
  counted = {.walk = model->walk, .stops_before_logits = model->stops_before_logits};
  counted.walk.arena = (sy_arena){.counting = true};
  SY_TRY(sy_walk_start(&counted.walk, input, error));
  int64_t largest = 0;
  for (sy_value last; !counted.walk.done; sy_walk_advance(&counted.walk, counted.walk.at, NULL)) {
    counted.arena = (sy_arena){.counting = true};
    SY_TRY(prepare(&counted, &last, error));
    largest = sy_max(largest, counted.arena.bytes);
  }
  SY_TRY(sy_check_memory(largest + counted.walk.arena.bytes + more, limit, what, error));
  return sy_walk_start(&model->walk, input, error);
}

sy_status sy_float_model_step(sy_float_model *m, sy_error *error) {
  sy_arena_free(&m->arena);
  sy_value last;
  SY_TRY(prepare(m, &last, error));
  SY_TRY(sy_checkpoint_read(m->checkpoint, m->place, &m->stage.graph, error));
  for (int i = 0; i < SY_MAX_STAGE_INPUTS && m->stage.in[i]; i++) {
    float *in = m->reference.values[m->stage.in[i]];
    if (m->place.kind == SY_STAGE_EMBEDDING) {
      SY_TRY(sy_checkpoint_embed(m->checkpoint, &m->walk, i, in, error));
    } else {
      sy_walk_gather(&m->walk, i, in);
    }
  }
  if (m->stage.source) {
    const sy_operator *source = sy_operator_at(&m->stage.graph, m->stage.source);
    memcpy(m->reference.values[m->stage.source], m->walk.source,
           (size_t)(source->rows * source->cols) * sizeof(float));
  }
  m->result = sy_reference_run(&m->reference, last, false);
  sy_walk_advance(&m->walk, m->place, m->result);
  return SY_OK;
}

void sy_float_model_free(sy_float_model *model) {
  sy_operator_graph_free(&model->stage.graph);
  sy_arena_free(&model->arena);
  sy_walk_free(&model->walk);
  model->result = NULL;
}
