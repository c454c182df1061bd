// An ONNX file as protobuf-c unpacks it, and the arrays of numbers that it stores.
#ifndef SY_HARNESS_MODELS_ONNX_FILE_H
#define SY_HARNESS_MODELS_ONNX_FILE_H

#include <onnx.pb-c.h>

#include "base/arena.h"
#include "base/files.h"

#define SY_ONNX_TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name

// The caller says where: no message names the file or the node.
#define SY_REFUSE(error, ...) \
  (sy_fail(error, SY_ERROR_INPUT, __VA_ARGS__), (sy_status)SY_ERROR_INPUT)

typedef struct {
  const char *path;
  int64_t max_memory;  // bytes, for all that the arena holds
  sy_arena arena;
  Onnx__ModelProto *model;
} sy_onnx_file;

// Unpacks the file's bytes into `model`, which then has a graph.
sy_status sy_onnx_unpack(sy_onnx_file *file, const sy_text *bytes, sy_error *error);

// Zeroed memory that lasts as long as the file. `result` is the address of a pointer.
sy_status sy_onnx_take(sy_onnx_file *file, int64_t count, size_t item_bytes, void *result,
                       sy_error *error);
#define SY_ONNX_TAKE(file, count, pointer, error) \
  sy_onnx_take(file, count, sizeof *(pointer), (void *)&(pointer), error)

// One of the file's strings, which may be NULL, made short and fit for a terminal.
typedef struct {
  char text[128];
} sy_onnx_name;
sy_onnx_name sy_onnx_shown(const char *string);
const char *sy_onnx_type_name(int type);

// Elements are found when they are first needed, so a prediction reads no external weights.
typedef struct {
  const Onnx__TensorProto *stored;  // NULL if the elements were computed, or if there are none
  int64_t count;                    // if 1, that element stands for all
  const void *elements;
  int held_as;  // their type in memory
} sy_onnx_array;

sy_status sy_onnx_array_load(sy_onnx_file *file, sy_onnx_array *array, sy_error *error);
double sy_onnx_array_at(const sy_onnx_array *array, int64_t index);

#endif
