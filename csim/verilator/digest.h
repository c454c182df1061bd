// 128-bit hashes as text, for the keys of the cache.
#ifndef SY_CSIM_VERILATOR_DIGEST_H
#define SY_CSIM_VERILATOR_DIGEST_H

#include <stddef.h>

#include "base/text.h"

// Starts as {0}. Each addition hashes the digest so far with the new bytes, so order and
// boundaries count.
typedef struct {
  char text[33];
} sy_digest;

void sy_digest_add(sy_digest *digest, const void *bytes, size_t count);
void sy_digest_add_string(sy_digest *digest, const char *string);
void sy_digest_add_strings(sy_digest *digest, const sy_strings *list);

#endif
