// NumPy's .npy files of integers or floats: any width, byte order and memory order, in formats 1
// to 3.
#ifndef SY_HARNESS_MODELS_MATRIX_NPY_H
#define SY_HARNESS_MODELS_MATRIX_NPY_H

#include "harness/models/matrix/matrix_file.h"

#define SY_NPY_MAGIC "\x93NUMPY"

// Reads the header from the file's stream or member, which has that many bytes, or -1 for a pipe.
sy_status sy_npy_start(sy_matrix_file *file, int64_t bytes, sy_error *error);
sy_status sy_npy_read(sy_matrix_file *file, sy_type type, uint8_t *data, sy_error *error);

sy_status sy_npy_write(const char *path, sy_type type, int64_t rows, int64_t cols, const void *data,
                       sy_error *error);

#endif
