// Reads the JSON files of a Hugging Face folder.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_JSON_FILE_H
#define SY_HARNESS_MODELS_TRANSFORMER_JSON_FILE_H

#include <jansson.h>
#include <stddef.h>

#include "base/error.h"

// The file must hold one object, without a repeated key. Free it with json_decref.
sy_status sy_read_json_object(const char *path, json_t **object, sy_error *error);

// The same for bytes that came from `path`, and are followed by a zero byte.
sy_status sy_parse_json_object(const char *path, const char *bytes, size_t count, json_t **object,
                               sy_error *error);

// Fails when a file that begins with these bytes is only the pointer that Git LFS leaves in a
// clone.
sy_status sy_refuse_lfs_pointer(const char *path, const char *bytes, size_t count, sy_error *error);

#endif
