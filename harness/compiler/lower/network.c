#include "harness/compiler/lower/network.h"

#include <math.h>
#include <stdio.h>

void sy_enter_layer(sy_builder *b, int64_t index) {
  b->scope[0] = '\0';
  if (index >= 0) snprintf(b->scope, sizeof b->scope, "layer %d ", (int)index);
}

static sy_slice new_stream(sy_builder *b, sy_slice like) {
  return sy_temporary(b, "stream", like.rows, like.cols, SY_TYPE_S32);
}

static sy_slice embed(sy_builder *b, const sy_network_plan *plan, const sy_slice *embeddings,
                      int count) {
  const sy_layer_shape *shape = plan->layer.shape;
  if (count == 1 && shape->causal) return embeddings[0];
  sy_charge(b, "embedding");
  sy_draft d = sy_draft_over(b, embeddings[0]);
  sy_term x = sy_each(embeddings[0]);
  for (int i = 1; i < count; i++) x = sy_step_add(&d, x, sy_each(embeddings[i]));
  if (!shape->causal) {
    const sy_summed sum = sy_emit_summed(b, &d, x, shape);
    x = sy_normalize(b, &d, sum, shape, &plan->constants->norm);
  }
  const sy_slice stream = new_stream(b, embeddings[0]);
  sy_store(&d, x, stream);
  sy_emit(b, &d);
  return stream;
}

static sy_slice build_head(sy_builder *b, const sy_network_plan *plan, sy_slice stream) {
  const sy_layer_shape *shape = plan->layer.shape;
  if (!plan->every_logit) stream = sy_rows_of(stream, stream.rows - 1, 1);
  sy_charge(b, "final_norm");
  sy_draft d;
  sy_term x = sy_normalize(b, &d, sy_sum_rows(b, stream, shape), shape, &plan->constants->norm);
  const sy_peaked smoothed = sy_emit_peaked(b, &d, x, "smoothed");
  sy_charge(b, "quantize");
  const sy_peaked rows = sy_quantize(b, smoothed);
  const sy_projection_shape size = {"head", shape->width, plan->vocabulary};
  const sy_linear_slices head = sy_add_linear(b, size, &plan->constants->head, false);
  x = sy_project(b, &d, rows, &head, 0, size.n);
  const sy_slice logits = sy_result(b, "logits", stream.rows, size.n, SY_TYPE_S32);
  sy_store(&d, x, logits);
  sy_emit(b, &d);
  return logits;
}

// Reductions run along rows, so the last rows are added onto the first until one is left.
static sy_slice build_mean(sy_builder *b, sy_slice stream) {
  const sy_term share = sy_constant(llround(ldexp(1, 30) / (double)stream.rows));
  sy_charge(b, "pooling");
  for (int64_t left = stream.rows; left > 1; left -= left / 2) {
    const sy_slice first = sy_rows_of(stream, 0, left / 2);
    const sy_slice last = sy_rows_of(stream, left - left / 2, left / 2);
    sy_draft d = sy_draft_over(b, first);
    sy_store(&d, sy_step_add(&d, sy_each(first), sy_each(last)), first);
    sy_emit(b, &d);
  }
  const sy_slice mean = sy_result(b, "embedding", 1, stream.cols, SY_TYPE_S32);
  sy_draft d = sy_draft_over(b, mean);
  sy_store(&d, sy_step_mul(&d, sy_each(stream), share, sy_constant(30)), mean);
  sy_emit(b, &d);
  return mean;
}

sy_slice sy_build_network(sy_builder *b, const sy_network_plan *plan, const sy_slice *embeddings,
                          int embedding_count) {
  sy_layer_plan layer = plan->layer;
  layer.rotations = sy_add_rotations(b, layer.shape, &layer.pass);
  sy_slice stream = embed(b, plan, embeddings, embedding_count);
  for (int64_t i = 0; i < plan->layers; i++) {
    sy_enter_layer(b, i);
    layer.constants = &plan->constants->layers[i];
    layer.caches = plan->layer.caches != NULL ? &plan->layer.caches[i] : NULL;
    const sy_slice out = new_stream(b, stream);
    sy_build_layer(b, &layer, stream, out);
    stream = out;
  }
  sy_enter_layer(b, -1);
  return layer.shape->causal ? build_head(b, plan, stream) : build_mean(b, stream);
}
