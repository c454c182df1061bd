// Matrices as spreadsheets, pandas and numpy.savetxt write them.
#ifndef SY_HARNESS_MODELS_MATRIX_CSV_MATRIX_H
#define SY_HARNESS_MODELS_MATRIX_CSV_MATRIX_H

#include "harness/models/matrix/matrix_file.h"

// Reads the file at its path into its cells, and makes them the elements of an int32 array.
sy_status sy_csv_matrix_start(sy_matrix_file *file, sy_error *error);

#endif
