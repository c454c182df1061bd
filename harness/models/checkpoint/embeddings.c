// Looks up the rows that a model's first stage sums.
#include <string.h>

#include "harness/models/checkpoint/checkpoint.h"
#include "harness/models/transformer/seeded.h"

int64_t sy_embedding_rows(const sy_transformer *model, int which) {
  switch (model->family->embeddings[which].kind) {
    case SY_EMBED_TOKEN:
      return model->vocabulary;
    case SY_EMBED_POSITION:
    case SY_EMBED_UNPADDED_POSITION:
      return model->positions;
    case SY_EMBED_SEGMENT:
      return model->segments;
    case SY_EMBED_CLASS:
      return 1;
    case SY_EMBED_PATCH:
    case SY_EMBED_FEATURE:
      break;
  }
  return 0;
}

// An image is [channels x side x side]. Pixels beyond the last whole patch are left out.
static void cut_patches(const sy_transformer *model, const float *images, int64_t count,
                        float *out) {
  const int64_t side = model->image.side, patch = model->image.patch, across = side / patch;
  const int64_t channels = model->image.channels, lines = channels * patch;
  for (const float *image = images; count-- > 0; image += channels * side * side) {
    memset(out, 0, (size_t)(lines * patch) * sizeof *out);
    out += lines * patch;
    for (int64_t i = 0; i < across * across * lines; i++, out += patch) {
      const int64_t square = i / lines, channel = i % lines / patch;
      const int64_t y = square / across * patch + i % patch, x = square % across * patch;
      memcpy(out, image + (channel * side + y) * side + x, (size_t)patch * sizeof *out);
    }
  }
}

static sy_status read_row(const sy_checkpoint *checkpoint, const sy_walk *walk, int which,
                          bool others, int64_t entry, float *row, sy_error *error) {
  const int64_t width = checkpoint->transformer.width;
  if (checkpoint->seeded) {
    sy_random random = {~checkpoint->seed};
    random.state =
        sy_random_next(&random) + (uint64_t)((entry * SY_MAX_EMBEDDINGS + which) * 2 + others);
    sy_seed_reals(&random, row, width, 0, 1);
    return SY_OK;
  }
  sy_stored_tensor table;
  SY_TRY(sy_checkpoint_table(checkpoint, walk->at, which, others, &table, error));
  SY_TRY(sy_safetensors_read(&table, entry * width, width, row, error));
  const float factor = (float)sy_stack_at(checkpoint, walk->at)->embedding_factor;
  for (int64_t j = 0; factor > 0 && j < width; j++) row[j] *= factor;
  return SY_OK;
}

sy_status sy_checkpoint_embed(const sy_checkpoint *checkpoint, const sy_walk *walk, int which,
                              float *rows, sy_error *error) {
  const sy_transformer *model = sy_stack_at(checkpoint, walk->at);
  const sy_embedding *embedding = &model->family->embeddings[which];
  const int64_t *tokens = walk->at.in_encoder ? walk->input.source : walk->input.tokens;
  const sy_pass pass = sy_walk_pass(walk);
  if (embedding->kind == SY_EMBED_PATCH)
    cut_patches(model, walk->input.reals, pass.sequences, rows);
  if (embedding->kind == SY_EMBED_FEATURE) {
    memcpy(rows, walk->input.reals, (size_t)(sy_pass_rows(&pass) * model->width) * sizeof *rows);
  }
  for (int64_t i = 0, unpadded = 0; embedding->stored != NULL && i < sy_pass_rows(&pass); i++) {
    const int64_t position = pass.past + i % pass.tokens;
    int64_t entry = embedding->kind == SY_EMBED_POSITION ? position : 0;
    if (embedding->kind == SY_EMBED_TOKEN) entry = tokens[i];
    if (embedding->kind == SY_EMBED_UNPADDED_POSITION) {
      if (position == 0) unpadded = 0;
      entry = model->pad_token + (tokens[i] == model->pad_token ? 0 : ++unpadded);
    }
    SY_TRY(read_row(checkpoint, walk, which, embedding->others && position > 0, entry,
                    rows + i * model->width, error));
  }
  return SY_OK;
}
