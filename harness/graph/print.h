// Both levels of a graph as text, for people to read. Nothing parses it.
#ifndef SY_HARNESS_GRAPH_PRINT_H
#define SY_HARNESS_GRAPH_PRINT_H

#include "base/text.h"
#include "harness/graph/kernels.h"
#include "harness/graph/operators.h"

void sy_print_operators(const sy_operator_graph *graph, sy_text *text);
void sy_print_kernels(const sy_kernel_graph *graph, sy_text *text);

#endif
