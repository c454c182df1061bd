// The list of workloads, and what all of them share.
#include "harness/workloads/workload.h"

#include <stdarg.h>
#include <string.h>

#include "harness/compiler/lower/lower.h"

// Each name N stands for an sy_workload called sy_N_workload.
#define SY_WORKLOADS(X) X(gemm) X(tiles) X(layer) X(model) X(topology) X(checkpoint) X(onnx)

#define DECLARE(name) extern const sy_workload sy_##name##_workload;
#define POINT_TO(name) &sy_##name##_workload,

SY_WORKLOADS(DECLARE)
static const sy_workload *const workloads[] = {SY_WORKLOADS(POINT_TO) NULL};

const sy_workload *sy_workload_at(size_t index) {
  size_t i = 0;
  while (i < index && workloads[i] != NULL) i++;
  return workloads[i];
}

const sy_workload *sy_workload_find(const char *name) {
  size_t i = 0;
  while (workloads[i] != NULL && strcmp(workloads[i]->name, name) != 0) i++;
  return workloads[i];
}

sy_status sy_workload_build(const sy_workload *workload, const sy_request *request, bool with_data,
                            sy_graphs *graphs, sy_error *error) {
  *graphs = (sy_graphs){.operators.with_data = with_data};
  SY_TRY(workload->build(request, &graphs->operators, error));
  return sy_lower(&graphs->operators, request->machine->geometry.cols, request->predicts,
                  &graphs->kernels, error);
}

void sy_graphs_free(sy_graphs *graphs) {
  sy_kernel_graph_free(&graphs->kernels);
  sy_operator_graph_free(&graphs->operators);
}

void *const *sy_outputs_of(const sy_graph_result *result, sy_value value) {
  return result->outputs != NULL ? &result->outputs[sy_first_tensor_of(result->graph, value)]
                                 : NULL;
}

void sy_findings_say(json_t *list, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  json_array_append_new(list, json_vsprintf(format, arguments));
  va_end(arguments);
}
