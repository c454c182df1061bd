// Tells a slip in the adapter from a fault in the array.
#ifndef SY_HARNESS_CHECK_ARRAY_HINTS_H
#define SY_HARNESS_CHECK_ARRAY_HINTS_H

#include "harness/check_array/driver.h"

// Tries other values for each key that needs no new model. Appends the first single change with
// which all tiles pass, as "[section] key = value", or nothing.
sy_status sy_find_adapter_change(const sy_driver_setup *setup, int tiles, sy_text *change,
                                 sy_error *error);

#endif
