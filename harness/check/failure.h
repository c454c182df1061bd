// What is known of a hardware failure, for the summary. The sy_error beside it has the words.
#ifndef SY_HARNESS_CHECK_FAILURE_H
#define SY_HARNESS_CHECK_FAILURE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  // NULL for none, or a static string: "mismatch", "stray_write", "counter", "build", or the
  // failure of an sy_outcome.
  const char *kind;
  char op[128];     // empty when unknown
  char tensor[64];  // empty when the failure is not about an element
  int64_t row, col;
  bool has_cycle, has_values;
  uint64_t cycle;
  int64_t expected, actual;
} sy_failure;

static inline sy_failure sy_wrong_value(const char *kind, int64_t expected, int64_t actual) {
  sy_failure failure = {.kind = kind, .has_values = true, .expected = expected, .actual = actual};
  return failure;
}

#endif
