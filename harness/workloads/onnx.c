// The `onnx` workload: a convolutional network from an ONNX file, as one graph.
#include <stdlib.h>

#include "base/integers.h"
#include "harness/models/onnx/network.h"
#include "harness/workloads/scenario.h"

enum { PATH, INPUT, BATCH };

static const sy_option options[] = {
    {"file", SY_OPTION_PATH, "FILE.onnx",
     .help = "A quantized network runs with its own values, and any other with seeded ones",
     .positional = true},
    {"input", SY_OPTION_PATH, "X.npy",
     .help = "The network's input, in the file's own type and layout; by default seeded"},
    {"batch", SY_OPTION_INTEGER, "B", NULL, "Images; by default as many as the files have, or 1",
     .low = 1, .high = INT32_MAX},
};

static sy_status open_onnx(sy_request *request, sy_error *error) {
  const sy_option_value *values = request->options;
  sy_onnx_network *network = request->state = calloc(1, sizeof *network);
  if (!network) return sy_out_of_memory(error);
  const sy_onnx_source source = {.path = values[PATH].text,
                                 .input_path = values[INPUT].text,
                                 .batch = values[BATCH].given ? values[BATCH].number : 0,
                                 .max_memory = request->max_memory,
                                 .seed = request->seed};
  return sy_onnx_network_read(&source, network, error);
}

static sy_status build_onnx(const sy_request *request, sy_operator_graph *g, sy_error *error) {
  g->int4 = request->machine->weight_bits == 4;
  return sy_onnx_network_add(request->state, g, error);
}

static sy_status finish_onnx(const sy_request *request, const sy_graph_result *result,
                             sy_findings *findings, sy_error *error) {
  const sy_onnx_network *network = request->state;
  const json_int_t images = network->first->count;
  const double rate = (double)images / result->seconds;
  json_object_update_new(findings->fields,
                         json_pack("{s{sI}sssfsf}", "workload", "batch", images, "values",
                                   network->seeded ? "seeded" : "file", "latency_seconds",
                                   result->seconds, "images_per_second", rate));
  sy_report_model_macs(request, sy_model_macs(result->graph), result->counters, findings);
  sy_findings_say(findings->lines, "The network takes %.4g ms, which is %.1f images a second.",
                  1e3 * result->seconds, rate);
  if (network->seeded) {
    sy_findings_say(findings->warnings,
                    "%s, so this run has seeded values, and only its timing counts",
                    network->seeded);
  }
  if (!result->outputs || !result->out_dir) return SY_OK;
  sy_path path;
  SY_TRY(sy_path_join(&path, result->out_dir, "output.npy", error));
  return sy_onnx_output_write(network, *sy_outputs_of(result, network->output.layer->result),
                              path.text, error);
}

static void close_onnx(void *state) {
  if (state) sy_onnx_network_close(state);
  free(state);
}

const sy_workload sy_onnx_workload = {
    .name = "onnx",
    .help = "A convolutional network from an ONNX file",
    .examples =
        "systole run onnx examples/networks/resnet18.onnx --backend predict\n"
        "systole run onnx quantized.onnx --input photo.npy --out result\n",
    .options = options,
    .option_count = SY_LENGTH(options),
    .open = open_onnx,
    .build = build_onnx,
    .finish = finish_onnx,
    .close = close_onnx,
};
