#include "harness/compiler/lower/tables.h"

#include <math.h>
#include <string.h>

#include "harness/graph/parameters.h"

// A function gives what the step should return. An entry holds 7 bits fewer.
static size_t table_of(sy_builder *b, const char *name, double (*function)(double x)) {
  sy_kernel_graph *graph = b->graph;
  for (size_t i = 0; i < graph->table_count && !graph->out_of_memory; i++) {
    if (strcmp(graph->tensors[graph->tables[i]].name, name) == 0) return i;
  }
  if (graph->table_count == SY_TABLES) return SY_TABLES;  // which sy_kernel_graph_validate reports
  sy_builder unscoped = {.graph = graph, .with_data = b->with_data};
  const sy_slice table = sy_parameter(&unscoped, name, 1, SY_TABLE_ENTRIES, SY_TYPE_S16, NULL);
  int16_t *entries = sy_allocate_data(&unscoped, table);
  for (int i = 0; entries != NULL && i < SY_TABLE_ENTRIES; i++) {
    entries[i] = (int16_t)lround(function(128 * i - 32768) / 128);
  }
  graph->tables[graph->table_count] = table.tensor;
  return graph->table_count++;
}

static double reciprocal(double x) { return ldexp(127, 15) / (1.5 + ldexp(x, -16)); }
static double rsqrt(double x) { return ldexp(1, 20) / sqrt(fmax(0.5 + ldexp(x, -16), 0.25)); }

static double power_or_tanh(double x) {
  if (x <= 0) return ldexp(255, 14) * exp2(ldexp(x, -SY_SCORE_BITS));
  return ldexp(tanh((x - (double)SY_TANH_ZERO) / (double)SY_TANH_ONE), SY_GATE_OUTPUT_BITS);
}

static double logistic(double t) { return ldexp(1, SY_GATE_OUTPUT_BITS) / (1 + exp(-t)); }
static double silu_gate(double x) { return logistic(ldexp(x, -SY_GATE_INPUT_BITS)); }

static double gelu_gate(double x) {
  return ldexp(1 + erf(ldexp(x, -SY_GATE_INPUT_BITS) * M_SQRT1_2), SY_GATE_OUTPUT_BITS - 1);
}

// (1 + tanh(u)) / 2 is the logistic function of 2u.
static double gelu_tanh_gate(double x) {
  const double t = ldexp(x, -SY_GATE_INPUT_BITS);
  return logistic(M_SQRT2 * M_2_SQRTPI * t * (1 + 0.044715 * t * t));
}

size_t sy_reciprocal_table(sy_builder *b) { return table_of(b, "reciprocal table", reciprocal); }
size_t sy_rsqrt_table(sy_builder *b) { return table_of(b, "rsqrt table", rsqrt); }
size_t sy_exp2_table(sy_builder *b) { return table_of(b, "exp2 table", power_or_tanh); }

size_t sy_gate_table(sy_builder *b, sy_activation activation) {
  if (activation == SY_ACTIVATION_SILU) return table_of(b, "SiLU table", silu_gate);
  if (activation == SY_ACTIVATION_GELU) return table_of(b, "GELU table", gelu_gate);
  return table_of(b, "tanh GELU table", gelu_tanh_gate);
}
