// SCALE-Sim's layer lists, in GEMM or convolution form. docs/scale-sim.md has the rules.
#ifndef SY_HARNESS_MODELS_LAYER_LIST_LAYER_LIST_H
#define SY_HARNESS_MODELS_LAYER_LIST_LAYER_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "golden/windows.h"

// A row of the file, lowered to matmuls.
typedef struct {
  char *name;
  int64_t m, n, k;  // M includes the batch
  int64_t count;    // of such matmuls: the row's count, times its groups or depthwise channels
  // Of a convolution, whose groups each have N filters.
  sy_slide down, across;
  int64_t groups;
} sy_topology_layer;

typedef struct {
  SY_ARRAY(sy_topology_layer) layers;  // at least one
  bool convolutions;
  int64_t macs;
  sy_strings warnings;
} sy_topology;

// `batch` multiplies every M. Free the topology also after a failure.
sy_status sy_topology_read(const char *path, int64_t batch, sy_topology *topology, sy_error *error);
void sy_topology_free(sy_topology *topology);

#endif
