#include "csim/verilator/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

void sy_digest_add(sy_digest *digest, const void *bytes, size_t count) {
  const XXH128_hash_t pair[2] = {XXH3_128bits(digest->text, strlen(digest->text)),
                                 XXH3_128bits(bytes, count)};
  const XXH128_hash_t hash = XXH3_128bits(pair, sizeof pair);
  snprintf(digest->text, sizeof digest->text, "%016" PRIx64 "%016" PRIx64, (uint64_t)hash.high64,
           (uint64_t)hash.low64);
}

void sy_digest_add_string(sy_digest *digest, const char *string) {
  sy_digest_add(digest, string, strlen(string));
}

void sy_digest_add_strings(sy_digest *digest, const sy_strings *list) {
  for (size_t i = 0; i < list->count; i++) sy_digest_add_string(digest, list->items[i]);
  sy_digest_add(digest, "\n", 1);
}
