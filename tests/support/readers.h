// Every parser of the product behind one signature, for the fuzzer and for the tests that replay
// its findings. A reader's name is also its folder in tests/fuzz/corpus.
#ifndef SY_TESTS_SUPPORT_READERS_H
#define SY_TESTS_SUPPORT_READERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
  const char *folder;  // a scratch folder
  const char *path;    // of the file in it that holds the bytes
  const char *bytes;
  size_t count;
} reader_input;

typedef struct {
  const char *name;
  const char *file;  // what the file must be called
  sy_status (*read)(const reader_input *input, sy_error *error);
  bool follows_paths;  // the input may name other files
} reader;

extern const reader readers[];  // ends with one that has no name

// Writes the bytes to the reader's file in `folder`, and reads them. An input that could name a
// file outside that folder is refused unread.
sy_status reader_run(const reader *self, const char *folder, const uint8_t *bytes, size_t count,
                     sy_error *error);

// Writes what golden computes for an ONNX file, without the chip. `input` may be NULL.
sy_status evaluate_network(const char *path, const char *input, const char *output, bool if_small,
                           sy_error *error);

#endif
