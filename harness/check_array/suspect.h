// Finds where in an array a fault lies, from the sums that it gives for tiles made for the purpose.
#ifndef SY_HARNESS_CHECK_ARRAY_SUSPECT_H
#define SY_HARNESS_CHECK_ARRAY_SUSPECT_H

#include "harness/check_array/driver.h"

typedef struct {
  int row, column;   // -1 where the evidence names none
  char reason[256];  // the evidence, as a clause; empty if there is none
} sy_array_suspect;

sy_status sy_find_array_suspect(const sy_driver_setup *setup, sy_array_suspect *suspect,
                                sy_error *error);

#endif
