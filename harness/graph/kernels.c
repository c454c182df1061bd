// Building and freeing a graph. kernel_rules.c checks it.
#include "harness/graph/kernels.h"

#include <stdlib.h>
#include <string.h>

// Returns `items` with room for one more, or NULL. A capacity is the next power of two, so that the
// graph need not keep it.
static void *with_room(sy_kernel_graph *graph, void *items, size_t count, size_t item_bytes) {
  if (count & (count - 1)) return items;
  void *grown = realloc(items, (count ? 2 * count : 1) * item_bytes);
  if (!grown) graph->out_of_memory = true;
  return grown;
}

size_t sy_kernel_graph_add_tensor(sy_kernel_graph *graph, const sy_tensor *tensor) {
  const sy_tensor copy = *tensor;  // it may be one of the graph's own, which are about to move
  sy_tensor *tensors = with_room(graph, graph->tensors, graph->tensor_count, sizeof *tensors);
  if (!tensors) {
    if (!copy.borrowed) free(copy.data);
    return 0;
  }
  graph->tensors = tensors;
  tensors[graph->tensor_count] = copy;
  return graph->tensor_count++;
}

size_t sy_kernel_graph_add_op(sy_kernel_graph *graph, const char *name) {
  sy_op *ops = with_room(graph, graph->ops, graph->op_count, sizeof *ops);
  if (!ops) return 0;
  graph->ops = ops;
  ops[graph->op_count] = (sy_op){.name = strdup(name)};
  if (!ops[graph->op_count].name) graph->out_of_memory = true;
  return graph->op_count++;
}

size_t sy_kernel_graph_add_kernel(sy_kernel_graph *graph, const sy_kernel *kernel) {
  const sy_kernel copy = *kernel;
  sy_kernel *kernels = with_room(graph, graph->kernels, graph->kernel_count, sizeof *kernels);
  if (!kernels) return 0;
  graph->kernels = kernels;
  kernels[graph->kernel_count] = copy;
  return graph->kernel_count++;
}

void sy_kernel_graph_begin_like(const sy_kernel_graph *other, sy_kernel_graph *graph) {
  for (size_t i = 0; i < other->tensor_count; i++) {
    sy_tensor tensor = other->tensors[i];
    tensor.data = NULL;
    sy_kernel_graph_add_tensor(graph, &tensor);
  }
  for (size_t i = 0; i < other->op_count; i++) sy_kernel_graph_add_op(graph, other->ops[i].name);
  memcpy(graph->tables, other->tables, sizeof other->tables);
  graph->table_count = other->table_count;
  graph->operators = other->operators;
  graph->ring = other->ring;
  graph->sampled = other->sampled;
  graph->array_cols = other->array_cols;
}

void sy_kernel_graph_free(sy_kernel_graph *graph) {
  for (size_t i = 0; i < graph->tensor_count; i++) {
    if (!graph->tensors[i].borrowed) free(graph->tensors[i].data);
  }
  for (size_t i = 0; i < graph->op_count; i++) free(graph->ops[i].name);
  free(graph->tensors);
  free(graph->kernels);
  free(graph->bounds.items);
  free(graph->ops);
  *graph = (sy_kernel_graph){0};
}
