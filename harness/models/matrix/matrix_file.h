// A matrix of whole numbers in a user's file: a .npy, an array of a .npz, or a CSV table. The
// contents tell which.
#ifndef SY_HARNESS_MODELS_MATRIX_MATRIX_FILE_H
#define SY_HARNESS_MODELS_MATRIX_MATRIX_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "golden/isa/table.h"

// What the matrix is for.
typedef struct {
  int64_t low, high;   // of its elements, within int32
  const char *reason;  // for the message, such as "weights are int8"
  const char *names;   // that pick it from a .npz of several arrays, such as "w|weights"
  bool reals;          // it holds floats, which are read as such in place of int32
  bool is_array;       // it is no table, and may have up to SY_MAX_SIDES dimensions
} sy_matrix_role;

#define SY_MAX_SIDES 4

// An open file whose shape is known. Unless it is an array, it has at most two dimensions.
typedef struct {
  const char *path;
  sy_matrix_role role;
  int dimensions;
  int64_t sides[SY_MAX_SIDES];
  int64_t rows, cols;  // a vector is one row, and a scalar one element
  char shape[64];      // as NumPy prints it
  const char *doubt;   // NULL, or a warning on how it was read
  int64_t low, high;   // of its elements, once they are read

  // The elements come from the stream or else from the member. A table's stream reads `cells`.
  FILE *stream;
  struct zip *archive;
  struct zip_file *member;
  SY_ARRAY(int32_t) cells;
  int item_bytes;
  char kind;  // NumPy's letter: b, i, u or f
  bool big_endian, fortran_order;
} sy_matrix_file;

// "FILE.npz:NAME" picks an array. Close the file also after a failure. Closing a zeroed one does
// nothing.
sy_status sy_matrix_file_open(const char *path, sy_matrix_role role, sy_matrix_file *file,
                              sy_error *error);
void sy_matrix_file_close(sy_matrix_file *file);

// Reads the elements, once, into a new dense row-major array that the caller frees, also after a
// failure. Each keeps as many low bytes as `type` has.
sy_status sy_matrix_file_read(sy_matrix_file *file, sy_type type, void **array, sy_error *error);

sy_status sy_npy_write(const char *path, sy_type type, int64_t rows, int64_t cols, const void *data,
                       sy_error *error);
// The same for up to 8 sides with less than 2^31 elements. `type` is NumPy's, as in "<f4".
sy_status sy_npy_write_array(const char *path, const char *type, const int64_t *sides, int rank,
                             const void *data, sy_error *error);

// sy_matrix_file_open goes on with one of these. The first reads the header from the stream or the
// member, which has that many bytes, or -1 for a pipe. The second reads the whole table into
// `cells`, and makes them the elements of an int32 array.
#define SY_NPY_MAGIC "\x93NUMPY"
sy_status sy_npy_start(sy_matrix_file *file, int64_t bytes, sy_error *error);
sy_status sy_csv_matrix_start(sy_matrix_file *file, sy_error *error);

#endif
