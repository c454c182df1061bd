// A transformer as operators, in stages. A stage has one result, and is what the float reference
// and calibration take at a time, which bounds their memory.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_STAGES_H
#define SY_HARNESS_MODELS_TRANSFORMER_STAGES_H

#include "harness/graph/reference.h"
#include "harness/models/families/family.h"

// A layer with experts goes on after SY_STAGE_LAYER: its router, each expert that has a token, and
// the mix of their results, which also has the experts that all tokens share.
typedef enum {
  SY_STAGE_EMBEDDING,
  SY_STAGE_LAYER,
  SY_STAGE_ROUTER,
  SY_STAGE_EXPERT,
  SY_STAGE_MIX,
  SY_STAGE_HEAD,
} sy_stage_kind;

typedef struct {
  sy_parameters of[32];  // its operators, in order
} sy_stage_parameters;

static inline bool sy_is_decoder(const sy_transformer *model) { return model->attention.causal; }

// Adds what RoPE needs, if the model has it.
sy_value sy_add_positions(sy_operator_graph *g, const sy_transformer *model);

#define SY_MAX_STAGE_INPUTS 3

// What a stage reads: the embeddings, or the stream, and for a mix also the operands of sy_mix.
typedef struct {
  int count;
  struct {
    const char *name;
    int64_t rows, cols;
  } of[SY_MAX_STAGE_INPUTS];
} sy_stage_inputs;

sy_stage_inputs sy_inputs_of(const sy_transformer *model, sy_stage_kind kind, int64_t rows);

// Adds one stage, and returns its result. A head takes all the rows that it is given.
sy_value sy_add_stage(sy_operator_graph *g, const sy_layer *layer, sy_stage_kind kind,
                      sy_stage_parameters *parameters, const sy_value *in);

// One stage as a graph of its own, for the float reference.
typedef struct {
  sy_operator_graph graph;
  sy_value in[SY_MAX_STAGE_INPUTS], cache, source, out;
} sy_stage;
static inline void sy_stage_free(sy_stage *stage) { sy_operator_graph_free(&stage->graph); }

// A pass with a past gets a cache of the length of its context. Free the stage also after a
// failure.
sy_status sy_stage_build(sy_stage *built, sy_layer layer, sy_stage_kind kind,
                         sy_stage_parameters *parameters, sy_pass pass, sy_error *error);

typedef struct {
  int64_t weights;    // in the matrices of linears
  int64_t ffn_bytes;  // among the next, those of a dense feed-forward network
  int64_t bytes;      // of those on the chip, with their scales and biases
} sy_weight_count;

sy_weight_count sy_stage_weights(sy_layer layer, sy_stage_kind kind);

#endif
