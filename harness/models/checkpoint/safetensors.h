// Reads the tensors of a Hugging Face folder: model.safetensors, or the shards that
// model.safetensors.index.json names. Values stay on disk until they are asked for.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_SAFETENSORS_H
#define SY_HARNESS_MODELS_CHECKPOINT_SAFETENSORS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/files.h"

typedef struct {
  sy_path path;
  int descriptor;
  json_t *header;
  int64_t data_start;  // in bytes from the start of the file
} sy_tensor_file;

// Starts as {0}, and is closed also after a failure.
typedef struct {
  sy_path folder;
  SY_ARRAY(sy_tensor_file) files;
} sy_safetensors;

sy_status sy_safetensors_open(const char *folder, sy_safetensors *tensors, sy_error *error);
void sy_safetensors_close(sy_safetensors *tensors);

bool sy_safetensors_has(const sy_safetensors *tensors, const char *name);

typedef struct {
  char name[160];
  const sy_tensor_file *file;
  enum { SY_STORED_F32, SY_STORED_F16, SY_STORED_BF16 } type;
  int64_t start;  // in bytes from the start of the file
} sy_stored_tensor;

// Fails unless the tensor is a float [rows x cols], or with rows = 0 a vector of `cols`.
sy_status sy_safetensors_find(const sy_safetensors *tensors, const char *name, int64_t rows,
                              int64_t cols, sy_stored_tensor *tensor, sy_error *error);

// Reads `count` elements from element `first`, and refuses any that is not finite.
sy_status sy_safetensors_read(const sy_stored_tensor *tensor, int64_t first, int64_t count,
                              float *values, sy_error *error);

#endif
