// A file is a little-endian 64-bit length, a JSON header of that length, and the tensors' bytes.
#include "harness/models/checkpoint/safetensors.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/integers.h"
#include "base/json.h"
#include "harness/models/transformer/json_file.h"

enum { LENGTH_BYTES = 8 };

static const struct {
  const char *name;
  int64_t bytes;
} types[] = {
    [SY_STORED_F32] = {"F32", 4}, [SY_STORED_F16] = {"F16", 2}, [SY_STORED_BF16] = {"BF16", 2}};

static sy_status read_at(const sy_tensor_file *file, int64_t offset, int64_t count, void *bytes,
                         sy_error *error) {
  for (int64_t done = 0; done < count;) {
    const ssize_t got = pread(file->descriptor, (char *)bytes + done, (size_t)(count - done),
                              (off_t)(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) {
      return sy_fail(error, SY_ERROR_INPUT, "%s: %s", file->path.text,
                     got < 0 ? strerror(errno) : "the file is truncated");
    }
    done += got;
  }
  return SY_OK;
}

static sy_status truncated(const sy_tensor_file *file, int64_t size, const char *what, uint64_t end,
                           sy_error *error) {
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s: the file is truncated: it has %" PRId64
                 " bytes, and %s ends at byte %" PRIu64,
                 file->path.text, size, what, end);
}

static sy_status read_header(sy_tensor_file *file, int64_t size, sy_error *error) {
  char start[32] = {0};
  SY_TRY(read_at(file, 0, sy_min(size, sizeof start), start, error));
  SY_TRY(sy_refuse_lfs_pointer(file->path.text, start, sizeof start, error));
  if (size <= LENGTH_BYTES)
    return truncated(file, size, "the smallest header", LENGTH_BYTES + 2, error);
  uint64_t length;
  memcpy(&length, start, sizeof length);
  if (length > SY_TEXT_FILE_LIMIT || start[LENGTH_BYTES] != '{') {
    return sy_fail(error, SY_ERROR_INPUT, "%s: this is not a safetensors file", file->path.text);
  }
  file->data_start = LENGTH_BYTES + (int64_t)length;
  if (file->data_start > size) {
    return truncated(file, size, "its header", (uint64_t)file->data_start, error);
  }
  SY_AUTO(sy_arena) arena = {0};
  char *text = sy_arena_take(&arena, (int64_t)length + 1, 1);
  SY_TRY(sy_arena_status(&arena, error));
  SY_TRY(read_at(file, LENGTH_BYTES, (int64_t)length, text, error));
  return sy_parse_json_object(file->path.text, text, length, &file->header, error);
}

// -1 for one that is missing or is not an integer.
static int64_t offset_of(const json_t *entry, size_t index) {
  const json_t *offset = json_array_get(json_object_get(entry, "data_offsets"), index);
  return json_is_integer(offset) ? json_integer_value(offset) : -1;
}

// The tensors must fill the file exactly, which catches one that grew or shrank on its way here.
static sy_status check_extents(const sy_tensor_file *file, int64_t size, sy_error *error) {
  const char *name;
  json_t *entry;
  int64_t last = 0;
  json_object_foreach(file->header, name, entry) {
    if (strcmp(name, "__metadata__") == 0) continue;
    const int64_t begin = offset_of(entry, 0), end = offset_of(entry, 1);
    if (begin < 0 || end < begin) {
      return sy_fail(error, SY_ERROR_INPUT, "%s: %s has no valid data_offsets", file->path.text,
                     name);
    }
    if (end > size - file->data_start) {
      return truncated(file, size, name, (uint64_t)end + (uint64_t)file->data_start, error);
    }
    last = sy_max(last, end);
  }
  if (file->data_start + last == size) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s: the file is damaged: it has %" PRId64 " bytes after its last tensor",
                 file->path.text, size - file->data_start - last);
}

static sy_status add_file(sy_safetensors *tensors, const char *name, sy_error *error) {
  SY_TRY(SY_PUSH(&tensors->files, (sy_tensor_file){.descriptor = -1}, error));
  sy_tensor_file *file = &tensors->files.items[tensors->files.count - 1];
  SY_TRY(sy_path_join(&file->path, tensors->folder.text, name, error));
  struct stat facts;
  file->descriptor = open(file->path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0) {
    return sy_fail(error, SY_ERROR_INPUT, "%s: %s", file->path.text, strerror(errno));
  }
  if (!S_ISREG(facts.st_mode)) {
    return sy_fail(error, SY_ERROR_INPUT, "%s: this is not a regular file", file->path.text);
  }
  SY_TRY(read_header(file, facts.st_size, error));
  return check_extents(file, facts.st_size, error);
}

static sy_status add_shards(sy_safetensors *tensors, const char *path, sy_error *error) {
  json_auto_t *index = NULL;
  SY_TRY(sy_read_json_object(path, &index, error));
  json_t *map = json_object_get(index, "weight_map"), *value;
  if (json_object_size(map) == 0) {
    return sy_fail(error, SY_ERROR_INPUT, "%s: \"weight_map\" is missing or empty", path);
  }
  SY_AUTO(sy_strings) shards = {0};
  const char *tensor;
  json_object_foreach(map, tensor, value) {
    const char *shard = json_string_value(value);
    if (shard == NULL || strchr(shard, '/') != NULL) {
      return sy_fail(error, SY_ERROR_INPUT, "%s: the shard of %s must be a file in this folder",
                     path, tensor);
    }
    if (!sy_strings_contain(&shards, shard)) sy_strings_add(&shards, "%s", shard);
  }
  for (size_t i = 0; i < shards.count; i++) SY_TRY(add_file(tensors, shards.items[i], error));
  return sy_strings_status(&shards, error);
}

sy_status sy_safetensors_open(const char *folder, sy_safetensors *tensors, sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_format(&tensors->folder, error, "%s", folder));
  SY_TRY(sy_path_join(&path, folder, "model.safetensors", error));
  if (sy_is_file(path.text)) return add_file(tensors, "model.safetensors", error);
  SY_TRY(sy_path_join(&path, folder, "model.safetensors.index.json", error));
  if (sy_is_file(path.text)) return add_shards(tensors, path.text, error);
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s has neither model.safetensors nor model.safetensors.index.json. Other "
                 "formats, such as pytorch_model.bin, must be converted first",
                 folder);
}

void sy_safetensors_close(sy_safetensors *tensors) {
  for (size_t i = 0; i < tensors->files.count; i++) {
    if (tensors->files.items[i].descriptor >= 0) close(tensors->files.items[i].descriptor);
    json_decref(tensors->files.items[i].header);
  }
  free(tensors->files.items);
  *tensors = (sy_safetensors){0};
}

static const sy_tensor_file *file_with(const sy_safetensors *tensors, const char *name) {
  for (size_t i = 0; i < tensors->files.count; i++) {
    if (json_object_get(tensors->files.items[i].header, name)) return &tensors->files.items[i];
  }
  return NULL;
}

bool sy_safetensors_has(const sy_safetensors *tensors, const char *name) {
  return file_with(tensors, name) != NULL;
}

// A matrix may have a batch of 1 before it, or a convolution's sides as its columns.
static bool is_reshaped(const json_t *shape, int64_t rows, int64_t cols) {
  const size_t count = json_array_size(shape), first = count == 3;
  double rest = 1;
  for (size_t i = first + 1; i < count; i++) rest *= json_number_value(json_array_get(shape, i));
  return count > 2 && (first == 0 || json_integer_value(json_array_get(shape, 0)) == 1) &&
         json_integer_value(json_array_get(shape, first)) == rows && rest == (double)cols;
}

static sy_status check_shape(const sy_stored_tensor *tensor, const json_t *shape, int64_t rows,
                             int64_t cols, sy_error *error) {
  json_auto_t *wanted = rows > 0 ? json_pack("[II]", (json_int_t)rows, (json_int_t)cols)
                                 : json_pack("[I]", (json_int_t)cols);
  if (json_equal(shape, wanted) || is_reshaped(shape, rows, cols)) return SY_OK;
  char found_text[256] = "", wanted_text[64] = "";
  json_dumpb(shape, found_text, sizeof found_text - 1, JSON_ENCODE_ANY);
  json_dumpb(wanted, wanted_text, sizeof wanted_text - 1, 0);
  return sy_fail(error, SY_ERROR_INPUT, "%s: %s has the shape %s, but config.json needs %s",
                 tensor->file->path.text, tensor->name, shape ? found_text : "null", wanted_text);
}

sy_status sy_safetensors_find(const sy_safetensors *tensors, const char *name, int64_t rows,
                              int64_t cols, sy_stored_tensor *tensor, sy_error *error) {
  *tensor = (sy_stored_tensor){.file = file_with(tensors, name)};
  snprintf(tensor->name, sizeof tensor->name, "%s", name);
  if (tensor->file == NULL) {
    return sy_fail(error, SY_ERROR_INPUT, "%s: the tensor %s is missing", tensors->folder.text,
                   name);
  }
  const json_t *entry = json_object_get(tensor->file->header, name);
  const char *path = tensor->file->path.text, *type = sy_json_string_at(entry, "dtype");
  while (strcmp(type, types[tensor->type].name) != 0) {
    if (tensor->type == SY_LENGTH(types) - 1) {
      return sy_fail(error, SY_ERROR_INPUT, "%s: %s has the type '%s', and not F32, F16 or BF16",
                     path, name, type);
    }
    tensor->type++;
  }
  SY_TRY(check_shape(tensor, json_object_get(entry, "shape"), rows, cols, error));
  const int64_t bytes = offset_of(entry, 1) - offset_of(entry, 0);
  if (bytes != sy_max(rows, 1) * cols * types[tensor->type].bytes) {
    return sy_fail(error, SY_ERROR_INPUT, "%s: the %" PRId64 " bytes of %s do not fit its shape",
                   path, bytes, name);
  }
  tensor->start = tensor->file->data_start + offset_of(entry, 0);
  return SY_OK;
}

static float from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static float from_half(uint32_t bits) {
  const uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float magnitude = exponent == 0 ? (float)fraction * 0x1p-24f
                          : exponent == 31
                              ? INFINITY
                              : from_bits((exponent + 127 - 15) << 23 | fraction << 13);
  return bits >> 15 ? -magnitude : magnitude;
}

sy_status sy_safetensors_read(const sy_stored_tensor *tensor, int64_t first, int64_t count,
                              float *values, sy_error *error) {
  const int64_t bytes = types[tensor->type].bytes;
  SY_TRY(read_at(tensor->file, tensor->start + first * bytes, count * bytes, values, error));
  // Going backward, each 16-bit element is widened before a float takes its place.
  for (int64_t i = count - 1; i >= 0; i--) {
    if (tensor->type != SY_STORED_F32) {
      uint16_t bits;
      memcpy(&bits, (const char *)values + 2 * i, sizeof bits);
      values[i] = tensor->type == SY_STORED_F16 ? from_half(bits) : from_bits((uint32_t)bits << 16);
    }
    if (!isfinite(values[i])) {
      return sy_fail(error, SY_ERROR_INPUT, "%s: element %" PRId64 " of %s is not a finite number",
                     tensor->file->path.text, first + i, tensor->name);
    }
  }
  return SY_OK;
}
