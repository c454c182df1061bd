#include "harness/models/onnx/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/json.h"

// protobuf-c recurses once for each nested message, with no limit of its own, and allocates each
// time. So its allocator is where to stop it. A model needs under 10 levels.
#define MAX_STACK_BYTES (128 << 10)
#define BLOCK_OVERHEAD_BYTES 32

sy_status sy_onnx_take(sy_onnx_file *file, int64_t count, size_t item_bytes, void *result,
                       sy_error *error) {
  file->arena.bytes += BLOCK_OVERHEAD_BYTES;
  if (count > (file->max_memory - file->arena.bytes) / (int64_t)item_bytes)
    return SY_REFUSE(error, "it needs more memory than --max-memory");
  void *taken = sy_arena_take(&file->arena, count, item_bytes);
  memcpy(result, &taken, sizeof taken);
  return sy_arena_status(&file->arena, error);
}

typedef struct {
  sy_onnx_file *file;
  intptr_t stack;
  sy_status status;
  sy_error *error;
} unpacker;

static void *allocate(void *context, size_t bytes) {
  unpacker *self = context;
  void *taken = NULL;
  if (self->status != SY_OK) return NULL;
  self->status = imaxabs(self->stack - (intptr_t)__builtin_frame_address(0)) > MAX_STACK_BYTES
                     ? SY_REFUSE(self->error, "its messages are nested too deeply")
                     : sy_onnx_take(self->file, (int64_t)bytes, 1, (void *)&taken, self->error);
  return taken;
}

static void leave_to_arena(void *context, void *taken) {
  (void)context;
  (void)taken;
}

sy_status sy_onnx_unpack(sy_onnx_file *file, const sy_text *bytes, sy_error *error) {
  if (sy_starts_with(sy_text_string(bytes), "version https://git-lfs"))
    return SY_REFUSE(error, "it is a Git LFS pointer. Fetch the model with `git lfs pull`");
  unpacker self = {file, (intptr_t)__builtin_frame_address(0), SY_OK, error};
  ProtobufCAllocator allocator = {allocate, leave_to_arena, &self};
  file->model =
      onnx__model_proto__unpack(&allocator, bytes->length, (const uint8_t *)sy_text_string(bytes));
  SY_TRY(self.status);
  // The operator sets follow the graph, so a file that is cut between two fields lacks them.
  if (file->model && file->model->graph && file->model->n_opset_import > 0) return SY_OK;
  return SY_REFUSE(error, "it is truncated or damaged, or it is not an ONNX model");
}

sy_onnx_name sy_onnx_shown(const char *string) {
  sy_onnx_name name;
  snprintf(name.text, sizeof name.text, "%s", string ? string : "");
  json_auto_t *as_utf8 = json_string(name.text);
  for (unsigned char *c = (unsigned char *)name.text; *c; c++) {
    if (*c < ' ' || *c == 127 || (*c > 127 && !as_utf8)) *c = '?';
  }
  return name;
}

const char *sy_onnx_type_name(int type) {
  const ProtobufCEnumValue *known =
      protobuf_c_enum_descriptor_get_value(&onnx__tensor_proto__data_type__descriptor, type);
  return known ? known->name : "a newer type";
}

// 0 for a type that cannot be read.
static int64_t bytes_of(int type) {
  if (type == SY_ONNX_TYPE(INT8) || type == SY_ONNX_TYPE(UINT8) || type == SY_ONNX_TYPE(BOOL))
    return 1;
  if (type == SY_ONNX_TYPE(FLOAT) || type == SY_ONNX_TYPE(INT32)) return 4;
  return type == SY_ONNX_TYPE(INT64) ? 8 : 0;
}

static const char *external_entry(const Onnx__TensorProto *tensor, const char *key) {
  for (size_t i = 0; i < tensor->n_external_data; i++) {
    const Onnx__StringStringEntryProto *entry = tensor->external_data[i];
    if (entry->key && strcmp(entry->key, key) == 0) return entry->value;
  }
  return NULL;
}

static bool lies_in(const sy_path *path, const sy_path *folder) {
  return sy_starts_with(path->text, folder->text) &&
         (path->text[strlen(folder->text)] == '/' || strcmp(folder->text, "/") == 0);
}

// A model may name only files in its own folder. In a hub's cache both are links, into one folder.
static sy_status find_external(const char *model, const char *location, sy_path *path,
                               sy_error *error) {
  const sy_onnx_name name = sy_onnx_shown(location);
  sy_path folder, beside_target;
  const bool climbs = sy_starts_with(name.text, "../") || strstr(name.text, "/../");
  if (name.text[0] != '/' && !climbs) {
    SY_TRY(sy_path_format(&folder, error, "%s", model));
    sy_path_to_parent(&folder);
    SY_TRY(sy_path_resolve(&folder, folder.text, error));
    SY_TRY(sy_path_resolve(&beside_target, model, error));
    sy_path_to_parent(&beside_target);
    SY_TRY(sy_path_join(path, folder.text, location ? location : "", error));
    if (!sy_is_file(path->text))
      return SY_REFUSE(error, "its weights are in '%s', which is not beside it", name.text);
    SY_TRY(sy_path_resolve(path, path->text, error));
    if (lies_in(path, &folder) || lies_in(path, &beside_target)) return SY_OK;
  }
  return SY_REFUSE(error, "its weights are in '%s', which is outside its folder", name.text);
}

static sy_status read_external(sy_onnx_file *file, sy_onnx_array *array, int64_t bytes,
                               sy_error *error) {
  const char *offset = external_entry(array->stored, "offset");
  const char *length = external_entry(array->stored, "length");
  int64_t first = 0, stated = bytes;
  if ((offset && !sy_parse_integer(offset, &first)) || first < 0 ||
      (length && !sy_parse_integer(length, &stated)) || stated != bytes)
    return SY_REFUSE(error, "an external tensor's offset or length does not fit its shape");
  sy_path path;
  struct stat facts;
  SY_TRY(find_external(file->path, external_entry(array->stored, "location"), &path, error));
  if (stat(path.text, &facts) != 0) return sy_cannot_read(path.text, errno, error);
  if (first > facts.st_size - bytes) return SY_REFUSE(error, "%s is truncated", path.text);
  uint8_t *elements = NULL;
  SY_TRY(SY_ONNX_TAKE(file, bytes, elements, error));
  FILE *stream = fopen(path.text, "rb");
  if (!stream) return sy_cannot_read(path.text, errno, error);
  const bool whole = fseeko(stream, first, SEEK_SET) == 0 &&
                     fread(elements, 1, (size_t)bytes, stream) == (size_t)bytes;
  fclose(stream);
  array->elements = elements;
  return whole ? SY_OK : sy_cannot_read(path.text, EIO, error);
}

// Without raw bytes, the narrow integers are stored as int32.
static bool find_listed(sy_onnx_array *array) {
  const Onnx__TensorProto *tensor = array->stored;
  const int type = tensor->data_type;
  if (type == SY_ONNX_TYPE(FLOAT)) {
    array->elements = tensor->float_data;
    return (int64_t)tensor->n_float_data == array->count;
  }
  if (type == SY_ONNX_TYPE(INT64)) {
    array->elements = tensor->int64_data;
    return (int64_t)tensor->n_int64_data == array->count;
  }
  array->elements = tensor->int32_data;
  array->held_as = SY_ONNX_TYPE(INT32);
  const int32_t lowest = type == SY_ONNX_TYPE(INT8) ? INT8_MIN : 0;
  for (size_t i = 0; bytes_of(type) == 1 && i < tensor->n_int32_data; i++) {
    if (tensor->int32_data[i] < lowest || tensor->int32_data[i] > lowest + UINT8_MAX) return false;
  }
  return (int64_t)tensor->n_int32_data == array->count;
}

sy_status sy_onnx_array_load(sy_onnx_file *file, sy_onnx_array *array, sy_error *error) {
  const Onnx__TensorProto *tensor = array->stored;
  if (array->elements) return SY_OK;
  if (!tensor) return SY_REFUSE(error, "it needs the values of a tensor that has only a shape");
  const int64_t bytes = array->count * bytes_of(tensor->data_type);
  array->held_as = tensor->data_type;
  if (bytes_of(tensor->data_type) == 0) {
    return SY_REFUSE(error, "the tensor '%s' holds %s, which cannot be read",
                     sy_onnx_shown(tensor->name).text, sy_onnx_type_name(tensor->data_type));
  }
  if (tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
    return read_external(file, array, bytes, error);
  array->elements = tensor->raw_data.data;
  if (tensor->raw_data.len > 0 ? (int64_t)tensor->raw_data.len == bytes : find_listed(array))
    return SY_OK;
  return SY_REFUSE(error, "the values of the tensor '%s' do not fit its shape and type",
                   sy_onnx_shown(tensor->name).text);
}

double sy_onnx_array_at(const sy_onnx_array *array, int64_t index) {
  if (array->count == 1) index = 0;
  switch (array->held_as) {
    case SY_ONNX_TYPE(FLOAT):
      return ((const float *)array->elements)[index];
    case SY_ONNX_TYPE(INT8):
      return ((const int8_t *)array->elements)[index];
    case SY_ONNX_TYPE(INT32):
      return ((const int32_t *)array->elements)[index];
    case SY_ONNX_TYPE(INT64):
      return (double)((const int64_t *)array->elements)[index];
    default:
      return ((const uint8_t *)array->elements)[index];
  }
}
