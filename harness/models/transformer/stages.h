// A transformer as operators, in stages: the sum of its embeddings, each layer, and its head. A
// stage is also what the float reference and calibration take at a time, which bounds their memory.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_STAGES_H
#define SY_HARNESS_MODELS_TRANSFORMER_STAGES_H

#include "harness/graph/reference.h"
#include "harness/models/families/family.h"

// The layers are the stages from 0 on, and the head is stage model->layers.
enum { SY_EMBEDDING_STAGE = -1 };

typedef struct {
  sy_parameters of[32];  // its operators, in order
} sy_stage_parameters;

// A decoder ends in logits, and an encoder in one embedding of its whole input.
static inline bool sy_is_decoder(const sy_transformer *model) { return model->attention.causal; }

int sy_embedding_count(const sy_transformer *model);

// Adds what RoPE needs, if the model has it.
sy_value sy_add_positions(sy_operator_graph *g, const sy_transformer *model);

// Adds one stage, and returns its result. `in` is the stream, or for the first stage the
// embeddings. A decoder's head gives the logits of each row, and an encoder's their mean.
sy_value sy_add_stage(sy_operator_graph *g, const sy_layer *layer, int64_t stage,
                      sy_stage_parameters *parameters, const sy_value *in);

// One stage as a graph of its own, for the float reference.
typedef struct {
  sy_operator_graph graph;
  sy_value in[SY_MAX_EMBEDDINGS], cache, out;
} sy_stage;
static inline void sy_stage_free(sy_stage *stage) { sy_operator_graph_free(&stage->graph); }

// A pass with a past gets a cache of the length of its context. Free the stage also after a
// failure.
sy_status sy_stage_build(sy_stage *built, sy_layer layer, int64_t stage,
                         sy_stage_parameters *parameters, sy_pass pass, sy_error *error);

// The weights of one layer's linears.
int64_t sy_layer_weight_count(const sy_transformer *model);

#endif
