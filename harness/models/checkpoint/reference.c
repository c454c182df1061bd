#include "harness/models/checkpoint/reference.h"

#include <math.h>

static void allocate(sy_reference *r, const sy_pass *pass) {
  const sy_transformer *transformer = &r->checkpoint->transformer;
  const int64_t logits = sy_is_decoder(r->checkpoint) ? transformer->vocabulary : 0;
  r->values = sy_float_values_allocate(&r->arena, &transformer->layer, pass);
  r->layer = sy_float_layer_allocate(&r->arena, &transformer->layer);
  r->norm = sy_float_norm_allocate(&r->arena, transformer->layer.width);
  r->head = sy_float_linear_allocate(&r->arena, transformer->layer.width, logits);
}

int64_t sy_reference_bytes(const sy_checkpoint *checkpoint, const sy_pass *pass) {
  sy_reference counted = {.checkpoint = checkpoint, .arena.counting = true};
  allocate(&counted, pass);
  return counted.arena.bytes;
}

static void normalize(sy_reference *r) {
  sy_float_normalize(&r->checkpoint->transformer.layer, &r->norm, r->values.stream,
                     sy_pass_rows(&r->values.pass), r->values.stream);
}

sy_status sy_reference_start(sy_reference *r, const sy_checkpoint *checkpoint, const sy_pass *pass,
                             const int64_t *tokens, sy_error *error) {
  *r = (sy_reference){.checkpoint = checkpoint};
  allocate(r, pass);
  SY_TRY(sy_arena_status(&r->arena, error));
  SY_TRY(sy_checkpoint_norm(checkpoint, &r->norm, error));
  for (int i = 0; i < sy_embedding_count(checkpoint); i++) {
    SY_TRY(sy_checkpoint_embed(checkpoint, i, pass, tokens, r->values.stream, error));
  }
  if (!sy_is_decoder(checkpoint)) normalize(r);
  return SY_OK;
}

sy_status sy_reference_layer(sy_reference *r, int64_t index, sy_error *error) {
  SY_TRY(sy_checkpoint_layer(r->checkpoint, index, &r->layer, error));
  sy_float_layer_run(&r->checkpoint->transformer.layer, &r->layer, &r->values);
  return SY_OK;
}

sy_status sy_reference_reach_head(sy_reference *r, sy_error *error) {
  normalize(r);
  return sy_checkpoint_head(r->checkpoint, &r->head, error);
}

sy_status sy_reference_finish(sy_reference *r, float **result, sy_error *error) {
  const int64_t rows = sy_pass_rows(&r->values.pass), width = r->head.k;
  const bool decoder = sy_is_decoder(r->checkpoint);
  const int64_t count = decoder ? rows * r->head.n : width;
  float *out = *result = sy_arena_take(&r->arena, count, sizeof(float));
  SY_TRY(sy_arena_status(&r->arena, error));
  if (decoder) {
    SY_TRY(sy_reference_reach_head(r, error));
    sy_float_project(&r->head, r->values.stream, rows, out);
  } else {
    for (int64_t i = 0; i < rows * width; i++) out[i % width] += r->values.stream[i] / (float)rows;
  }
  for (int64_t i = 0; i < count; i++) {
    if (isfinite(out[i])) continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s: the model's values overflow float32",
                   r->checkpoint->tensors.folder.text);
  }
  return SY_OK;
}
