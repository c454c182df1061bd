// The host's share of one pass through a model: which stage comes next, and the rows that it reads.
// It only moves rows, and computes nothing. So it serves floats and int32 alike.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_WALK_H
#define SY_HARNESS_MODELS_TRANSFORMER_WALK_H

#include "base/random.h"
#include "harness/models/transformer/stages.h"

// Where a stage stands. The layer of a head is the number of layers.
typedef struct {
  sy_stage_kind kind;
  bool in_encoder;
  int64_t layer, expert;
} sy_place;

// What a pass reads. The arrays hold one sequence after another, and are NULL without values.
typedef struct {
  sy_pass pass;
  int64_t source_tokens;  // that an encoder reads, or has read, of each sequence
  const int64_t *tokens, *source;
  const float *reals;  // in place of those that the model does not read: images, or features
} sy_model_input;

typedef uint32_t sy_element;  // the bits of a float or an int32; 0 is zero in both

// Starts as {0} but for the settings, and is freed also after a failure.
typedef struct {
  const sy_transformer *model, *encoder;
  sy_layer form;  // its options
  bool with_values;
  bool every_row;      // goes through the head, and not only the one that the head is for
  bool every_expert;   // reads every row, for calibration
  bool only_layers;    // whoever walks fills `stream` and `source`
  bool keeps_choices;  // also without values
  uint64_t seed;       // of the routing, without values

  sy_model_input input;
  sy_place at;
  bool done;
  sy_element *stream, *source;
  // Of the layer at hand, with all rows for each of a token's choices.
  sy_element *results, *gates;
  int16_t *choices;
  int64_t routed[SY_MAX_EXPERTS];  // rows
  int64_t drawn_rows;              // of the last seeded routing
  sy_arena arena;
} sy_walk;

// A walk may start again. With a counting arena, it only finds how much memory it would take.
sy_status sy_walk_start(sy_walk *walk, const sy_model_input *input, sy_error *error);
// Starts a walk without values that meets every stage, and so every expert.
void sy_walk_visit_all(sy_walk *walk);
static inline void sy_walk_free(sy_walk *walk) { sy_arena_free(&walk->arena); }

// The tokens that the whole pass reads: its own, and its source's if the encoder runs.
int64_t sy_walk_tokens(const sy_walk *walk);

// Returns false after the last stage. It knows the experts only of the layer at hand.
bool sy_walk_next(const sy_walk *walk, sy_place *place);

sy_layer sy_walk_layer(const sy_walk *walk, sy_place place);
// The stage at hand has these rows.
sy_pass sy_walk_pass(const sy_walk *walk);
// The one token of a sequence that the head reads, or -1 for all.
int64_t sy_walk_head_token(const sy_walk *walk, sy_place place);

// Lists the rows of the pass that the expert at hand reads. The walk must have its `choices`.
void sy_walk_list_rows(const sy_walk *walk, int64_t *rows);
// Fills an input of the stage at hand, which is not the embedding.
void sy_walk_gather(const sy_walk *walk, int which, void *rows);
// Moves past the stage at `place`, which gave `result`. That is NULL without values.
void sy_walk_advance(sy_walk *walk, sy_place place, const void *result);

// Every stage of a model has a number of its own, which is at most that of its head.
int64_t sy_stage_number(const sy_transformer *model, sy_place place);

// Shuffles so that the first `chosen` of the `count` experts in `order` are a uniform draw.
void sy_draw_experts(sy_random *random, int64_t count, int64_t chosen, int64_t *order);

#endif
