// A .npy file is a magic string, a version, the length of a header, the header as a Python
// dictionary, and the elements.
#include "harness/models/matrix/npy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/integers.h"
#include "golden/isa/instruction.h"
#include "golden/matrix.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES 6
#define MAX_HEADER_BYTES 65535
#define BLANKS " \t\r\n"

#define REFUSE(file, format, ...) \
  sy_fail(error, SY_ERROR_INPUT, "%s: " format, (file)->path, __VA_ARGS__)

static sy_status bad_header(const sy_npy *file, const char *key, sy_error *error) {
  return REFUSE(file, "the .npy header has no valid '%s'", key);
}

// Returns the text after `'key':`, or "".
static const char *value_of(const char *header, const char *key) {
  for (const char *at = strstr(header, key); at; at = strstr(at + 1, key)) {
    const char *end = at + strlen(key);
    if (at == header || !strchr("'\"", at[-1]) || *end != at[-1]) continue;
    end += 1 + strspn(end + 1, BLANKS);
    if (*end == ':') return end + 1 + strspn(end + 1, BLANKS);
  }
  return "";
}

static sy_status read_type(sy_npy *file, const char *text, sy_error *error) {
  if (*text == '[') return REFUSE(file, "it holds %s, and only integers can be read", "records");
  char type[16] = {0};
  if (sscanf(text, "%*1['\"]%15[^'\"]", type) != 1) return bad_header(file, "descr", error);
  const char *kind = type + strspn(type, "<>|=");
  if (*kind == 'f' || *kind == 'c') {
    return REFUSE(file,
                  "it holds floating-point numbers (%s), and the array computes on integers. "
                  "Quantize them, and save the result with .astype(numpy.int8)",
                  type);
  }
  if (strlen(kind) != 2 || !strchr("iub", kind[0]) || !strchr("1248", kind[1])) {
    return REFUSE(file, "it holds elements of type %s, and only integers can be read", type);
  }
  file->big_endian = type[0] == '>';
  file->is_signed = kind[0] == 'i';
  file->item_bytes = kind[1] - '0';
  return SY_OK;
}

static sy_status read_shape(sy_npy *file, const char *text, sy_error *error) {
  const size_t length = strcspn(text, ")");
  if (*text != '(' || text[length] != ')' || strspn(text + 1, "0123456789L, ") != length - 1) {
    return bad_header(file, "shape", error);
  }
  snprintf(file->shape, sizeof file->shape, "%.*s", (int)length + 1, text);
  file->rows = file->cols = 1;
  for (text += 1 + strspn(text + 1, " "); *text != ')'; file->dimensions++) {
    char *end = NULL;
    const long long extent = strtoll(text, &end, 10);
    if (end == text) return bad_header(file, "shape", error);
    if (extent < 1 || extent > INT32_MAX) {
      return REFUSE(file, "its shape is %s, and each side must be 1 to %d", file->shape, INT32_MAX);
    }
    file->rows = file->cols;
    file->cols = extent;
    text = end + strspn(end, "L, ");  // Python 2 wrote 3L
  }
  if (file->dimensions <= 2) return SY_OK;
  return REFUSE(file, "its shape %s has %d dimensions. Reshape it to a matrix", file->shape,
                file->dimensions);
}

static sy_status parse_header(sy_npy *file, const char *header, sy_error *error) {
  SY_TRY(read_type(file, value_of(header, "descr"), error));
  const char *order = value_of(header, "fortran_order");
  file->fortran_order = sy_starts_with(order, "True");
  if (!file->fortran_order && !sy_starts_with(order, "False")) {
    return bad_header(file, "fortran_order", error);
  }
  return read_shape(file, value_of(header, "shape"), error);
}

static sy_status read_bytes(sy_npy *file, void *bytes, size_t count, const char *part,
                            sy_error *error) {
  if (fread(bytes, 1, count, file->stream) == count) return SY_OK;
  if (ferror(file->stream)) return REFUSE(file, "cannot read it: %s", strerror(errno));
  return REFUSE(file, "it is truncated: it ends inside its %s", part);
}

static sy_status read_header_length(sy_npy *file, uint32_t *length, sy_error *error) {
  uint8_t start[MAGIC_BYTES + 2] = {0};
  const sy_status status = read_bytes(file, start, sizeof start, "header", error);
  if (start[0] != 0 && memcmp(start, MAGIC, strnlen((const char *)start, MAGIC_BYTES)) != 0) {
    return REFUSE(file, "it is %s. Write it with numpy.save",
                  memcmp(start, "PK", 2) == 0 ? "a zip archive such as .npz, and not a .npy file"
                                              : "not a .npy file");
  }
  SY_TRY(status);
  const int version = start[MAGIC_BYTES];
  if (memcmp(start, MAGIC, MAGIC_BYTES) != 0 || version < 1 || version > 3) {
    return REFUSE(file, "it is not a .npy file of format %s", "1, 2 or 3");
  }
  SY_TRY(read_bytes(file, length, version == 1 ? 2 : 4, "header", error));
  if (*length <= MAX_HEADER_BYTES) return SY_OK;
  return REFUSE(file, "its header of %" PRIu32 " bytes is too long for a plain array", *length);
}

// A pipe has no size, and is checked as it is read.
static sy_status check_size(const sy_npy *file, sy_error *error) {
  struct stat facts;
  if (fstat(fileno(file->stream), &facts) != 0 || !S_ISREG(facts.st_mode)) return SY_OK;
  const int64_t elements = (facts.st_size - ftello(file->stream)) / file->item_bytes;
  if (elements >= file->rows * file->cols) return SY_OK;
  return REFUSE(file,
                "it is truncated: the shape %s needs %" PRId64 " elements, and it has %" PRId64,
                file->shape, file->rows * file->cols, elements);
}

sy_status sy_npy_open(const char *path, sy_npy *file, sy_error *error) {
  *file = (sy_npy){.path = path, .stream = fopen(path, "rb")};
  if (!file->stream) {
    return sy_fail(error, SY_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  }
  uint32_t length = 0;
  SY_TRY(read_header_length(file, &length, error));
  char header[MAX_HEADER_BYTES + 1];
  SY_TRY(read_bytes(file, header, length, "header", error));
  header[length] = '\0';
  SY_TRY(parse_header(file, header, error));
  return check_size(file, error);
}

void sy_npy_close(sy_npy *file) {
  if (file->stream) fclose(file->stream);
  file->stream = NULL;
}

// A uint64 beyond int64 comes out as INT64_MAX, which no limit allows.
static int64_t decode(const sy_npy *file, const uint8_t *bytes) {
  const int size = file->item_bytes;
  const bool negative = file->is_signed && bytes[file->big_endian ? 0 : size - 1] >= 0x80;
  uint64_t bits = negative ? UINT64_MAX : 0;
  for (int i = 0; i < size; i++) bits = bits << 8 | bytes[file->big_endian ? i : size - 1 - i];
  return !negative && bits > INT64_MAX ? INT64_MAX : (int64_t)bits;
}

static sy_status out_of_range(const sy_npy *file, int64_t index, int64_t value,
                              const sy_npy_limits *limits, sy_error *error) {
  char row[32] = "";
  if (file->dimensions == 2) snprintf(row, sizeof row, "%" PRId64 ", ", index / file->cols);
  return REFUSE(file,
                "element [%s%" PRId64 "] is %s%" PRId64 ", which is out of range: %s, %" PRId64
                " to %" PRId64,
                row, index % file->cols, value == INT64_MAX ? "at least " : "", value,
                limits->reason, limits->low, limits->high);
}

static sy_status read_elements(sy_npy *file, sy_type type, const sy_npy_limits *limits,
                               uint8_t *data, sy_npy_limits *found, sy_error *error) {
  uint8_t block[1 << 16];
  const int64_t count = file->rows * file->cols, size = file->item_bytes;
  for (int64_t done = 0; done < count;) {
    const int64_t in_block = sy_min(count - done, (int64_t)sizeof block / size);
    SY_TRY(read_bytes(file, block, (size_t)(in_block * size), "data", error));
    for (int64_t i = 0; i < in_block; i++, done++) {
      const int64_t index =
          file->fortran_order ? done % file->rows * file->cols + done / file->rows : done;
      const int64_t value = decode(file, block + i * size);
      if (value < limits->low || value > limits->high) {
        return out_of_range(file, index, value, limits, error);
      }
      found->low = sy_min(found->low, value);
      found->high = sy_max(found->high, value);
      sy_element_write(data + index * sy_type_bytes(type), type, (int32_t)value);
    }
  }
  if (fgetc(file->stream) == EOF) return SY_OK;
  return REFUSE(file, "it is damaged, or holds several arrays: bytes follow the one of shape %s",
                file->shape);
}

sy_status sy_npy_read(sy_npy *file, sy_type type, const sy_npy_limits *limits, void **data,
                      sy_npy_limits *found, sy_error *error) {
  *found = (sy_npy_limits){.low = INT64_MAX, .high = INT64_MIN};
  *data = malloc((size_t)(file->rows * file->cols) * (size_t)sy_type_bytes(type));
  if (!*data) return sy_out_of_memory(error);
  const sy_status status = read_elements(file, type, limits, *data, found, error);
  if (status != SY_OK) {
    free(*data);
    *data = NULL;
  }
  return status;
}

sy_status sy_npy_write(const char *path, sy_type type, int64_t rows, int64_t cols, const void *data,
                       sy_error *error) {
  static const char *const types[SY_TYPE_COUNT] = {
      [SY_TYPE_S8] = "|i1", [SY_TYPE_U8] = "|u1", [SY_TYPE_S16] = "<i2", [SY_TYPE_S32] = "<i4"};
  enum { HEADER_BYTES = 128 - MAGIC_BYTES - 4 };  // so that the elements start aligned
  char dictionary[HEADER_BYTES];
  snprintf(dictionary, sizeof dictionary,
           "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }",
           types[type], rows, cols);
  sy_output output;
  SY_TRY(sy_output_open(&output, path, error));
  fprintf(output.stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1,
          dictionary);
  fwrite(data, (size_t)sy_type_bytes(type), (size_t)(rows * cols), output.stream);
  return sy_output_commit(&output, error);
}
