// The `topology` workload: each layer of a SCALE-Sim list as a graph of its own, from seeded int8
// operands to an int8 result.
#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/models/layer_list/layer_list.h"
#include "harness/workloads/gemm.h"
#include "harness/workloads/workload.h"

enum { PATH, BATCH };

static const sy_option options[] = {
    {"file", SY_OPTION_PATH, "FILE.csv", .help = "A layer list, in GEMM or convolution form",
     .positional = true},
    {"batch", SY_OPTION_INTEGER, "B", "1", "Multiplies every layer's M", .low = 1,
     .high = INT32_MAX},
};

typedef struct {
  sy_topology topology;
  sy_random random;
  void *a, *w;  // of the current layer
} layer_list;

static sy_status open_topology(sy_request *request, sy_error *error) {
  layer_list *self = request->state = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  self->random.state = request->seed;
  SY_TRY(sy_topology_read(request->options[PATH].text, request->options[BATCH].number,
                          &self->topology, error));
  request->graph_count = self->topology.layers.count;
  return SY_OK;
}

// A sum of K uniform products has a deviation of 2^(4.4 + weight bits) * sqrt(K). This shift
// brings that to about 2^5, so that few results are zero and few are clamped.
static int32_t shift_for(int64_t k, int64_t weight_bits) {
  return (int32_t)lround((double)weight_bits - 0.6 + log2((double)k) / 2);
}

static sy_status build_layer(const sy_request *request, sy_operator_graph *g, sy_error *error) {
  layer_list *self = request->state;
  const sy_topology_layer *layer = &self->topology.layers.items[request->graph_index];
  const int64_t weight_bits = request->machine->weight_bits;
  sy_gemm gemm = {.name = layer->name,
                  .m = layer->m,
                  .n = layer->n,
                  .k = layer->k,
                  .count = layer->count,
                  .w_int4 = weight_bits == 4,
                  .multiplier = {.present = true, .value = 1},
                  .shift = {.present = true, .value = shift_for(layer->k, weight_bits)}};
  if (g->with_data) {
    free(self->a);
    free(self->w);
    self->a = self->w = NULL;
    SY_TRY(sy_gemm_draw(&gemm, &self->random, &self->a, &self->w, error));
    gemm.a = self->a;
    gemm.w = self->w;
  }
  sy_gemm_add(g, &gemm);
  return SY_OK;
}

static sy_status finish_layer(const sy_request *request, const sy_graph_result *result,
                              sy_findings *findings, sy_error *error) {
  const sy_topology *topology = &((const layer_list *)request->state)->topology;
  (void)result;
  (void)error;
  findings->again = request->graph_index + 1 < topology->layers.count;
  if (request->graph_index > 0) return SY_OK;
  for (size_t i = 0; i < topology->warnings.count; i++) {
    json_array_append_new(findings->warnings, sy_json_text(topology->warnings.items[i]));
  }
  if (topology->convolutions) {
    sy_findings_say(findings->lines,
                    "Convolutions ran as lowered matmuls, which read an input once for each filter "
                    "position that covers it.");
  }
  return SY_OK;
}

static void close_topology(void *state) {
  layer_list *self = state;
  if (!self) return;
  sy_topology_free(&self->topology);
  free(self->a);
  free(self->w);
  free(self);
}

const sy_workload sy_topology_workload = {
    .name = "topology",
    .help = "The layers of a SCALE-Sim topology file, one after the other",
    .examples =
        "systole run topology examples/topologies/small-cnn.csv\n"
        "systole run topology resnet50.csv --machine scale.cfg --batch 8 --backend predict\n",
    .options = options,
    .option_count = SY_LENGTH(options),
    .open = open_topology,
    .build = build_layer,
    .finish = finish_layer,
    .close = close_topology,
};
