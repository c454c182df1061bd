// Runs a checkpoint in floating point.
#include <string.h>

#include "harness/models/checkpoint/checkpoint.h"

static sy_status prepare(sy_float_model *m, int64_t stage, bool logits, sy_value *last,
                         sy_error *error) {
  const sy_operator_graph *graph = &m->stage.graph;
  sy_operator_graph_free(&m->stage.graph);
  m->parameters = (sy_stage_parameters){0};
  SY_TRY(sy_stage_build(&m->stage, m->layer, stage, &m->parameters, m->pass, error));
  const sy_operator *end = sy_operator_at(graph, m->stage.out);
  *last = end->kind == SY_OPERATOR_LINEAR && !logits ? end->in[0] : m->stage.out;
  sy_reference_allocate_weights(graph, &m->arena);
  m->reference = sy_reference_allocate(graph, *last, &m->arena);
  return sy_arena_status(&m->arena, error);
}

sy_status sy_float_model_check_memory(const sy_float_model *model, int64_t more, int64_t limit,
                                      const char *what, sy_error *error) {
  SY_AUTO(sy_float_model)
  counted = {.layer = model->layer, .pass = model->pass, .arena.counting = true};
  sy_value last;
  SY_TRY(prepare(&counted, 0, false, &last, error));
  SY_TRY(prepare(&counted, model->layer.model->layers, false, &last, error));
  return sy_check_memory(counted.arena.bytes + more, limit, what, error);
}

sy_status sy_float_model_run(sy_float_model *m, int64_t stage, bool logits, sy_error *error) {
  // The stream is the result of the stage before, whose weights must go before these are read.
  SY_AUTO(sy_text) stream = {0};
  const int64_t count = m->result ? sy_pass_rows(&m->pass) * m->layer.model->width : 0;
  sy_text_append(&stream, (const char *)m->result, (size_t)count * sizeof *m->result);
  SY_TRY(sy_text_status(&stream, error));
  sy_arena_free(&m->arena);
  sy_value last;
  SY_TRY(prepare(m, stage, logits, &last, error));
  SY_TRY(sy_checkpoint_read(m->checkpoint, stage, &m->stage.graph, error));
  for (int i = 0; i < SY_MAX_EMBEDDINGS && m->stage.in[i]; i++) {
    float *in = m->reference.values[m->stage.in[i]];
    if (stage == SY_EMBEDDING_STAGE) {
      SY_TRY(sy_checkpoint_embed(m->checkpoint, i, &m->pass, m->tokens, in, error));
    } else {
      memcpy(in, stream.data, stream.length);
    }
  }
  m->result = sy_reference_run(&m->reference, last, false);
  return SY_OK;
}

void sy_float_model_free(sy_float_model *model) {
  sy_operator_graph_free(&model->stage.graph);
  sy_arena_free(&model->arena);
  model->result = NULL;
}
