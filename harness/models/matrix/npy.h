// NumPy's .npy files of integers: any width, byte order and memory order, in formats 1 to 3.
#ifndef SY_HARNESS_MODELS_MATRIX_NPY_H
#define SY_HARNESS_MODELS_MATRIX_NPY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "golden/isa/table.h"

// An open file whose header has been read. It has at most two dimensions.
typedef struct {
  const char *path;
  FILE *stream;
  int dimensions;
  int64_t rows, cols;  // a vector is one row, and a scalar one element
  char shape[64];      // as NumPy prints it
  int item_bytes;
  bool is_signed, big_endian, fortran_order;
} sy_npy;

// Close the file also after a failure. Closing a zeroed one does nothing.
sy_status sy_npy_open(const char *path, sy_npy *file, sy_error *error);
void sy_npy_close(sy_npy *file);

typedef struct {
  int64_t low, high;
  const char *reason;  // for the message, such as "weights are int8"
} sy_npy_limits;

// Reads the elements, once, into a new dense row-major array that the caller frees. Each must lie
// within the limits, and keeps as many low bytes as `type` has. `found` takes their range.
sy_status sy_npy_read(sy_npy *file, sy_type type, const sy_npy_limits *limits, void **data,
                      sy_npy_limits *found, sy_error *error);

sy_status sy_npy_write(const char *path, sy_type type, int64_t rows, int64_t cols, const void *data,
                       sy_error *error);

#endif
