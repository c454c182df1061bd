// A .npy file is a magic string, a version, the length of a header, the header as a Python
// dictionary, and the elements. Formats 1 to 3 are read, with integers or floats of any width, byte
// order and memory order.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#include "base/files.h"
#include "base/integers.h"
#include "golden/isa/instruction.h"
#include "golden/matrix.h"
#include "harness/models/matrix/matrix_file.h"

#define MAGIC_BYTES 6
#define MAX_HEADER_BYTES 65535
#define BLANKS " \t\r\n"

#define REFUSE(file, format, ...) \
  sy_fail(error, SY_ERROR_INPUT, "%s: " format, (file)->path, __VA_ARGS__)

static sy_status bad_header(const sy_matrix_file *file, const char *key, sy_error *error) {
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

static sy_status read_type(sy_matrix_file *file, const char *text, sy_error *error) {
  if (*text == '[') return REFUSE(file, "it holds %s, and only numbers can be read", "records");
  char type[16] = {0};
  if (sscanf(text, "%*1['\"]%15[^'\"]", type) != 1) return bad_header(file, "descr", error);
  const char *kind = type + strspn(type, "<>|=");
  if (strlen(kind) != 2 || !strchr("iubf", kind[0]) ||
      !strchr(kind[0] == 'f' ? "248" : "1248", kind[1])) {
    return REFUSE(file, "it holds elements of type %s, and only integers and floats can be read",
                  type);
  }
  file->big_endian = type[0] == '>';
  file->kind = kind[0];
  file->item_bytes = kind[1] - '0';
  return SY_OK;
}

static sy_status read_shape(sy_matrix_file *file, const char *text, sy_error *error) {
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
    if (file->dimensions < SY_MAX_SIDES) file->sides[file->dimensions] = extent;
    file->rows = sy_min(file->rows * file->cols, INT32_MAX);
    file->cols = extent;
    text = end + strspn(end, "L, ");  // Python 2 wrote 3L
  }
  if (file->dimensions <= 2 || file->role.is_array) return SY_OK;
  return REFUSE(file, "its shape %s has %d dimensions. Reshape it to a matrix", file->shape,
                file->dimensions);
}

static sy_status parse_header(sy_matrix_file *file, const char *header, sy_error *error) {
  SY_TRY(read_type(file, value_of(header, "descr"), error));
  if (file->role.reals && file->kind != 'f') {
    return REFUSE(file, "it holds %s, and the model reads floats, as its processor gives them",
                  "integers");
  }
  const char *order = value_of(header, "fortran_order");
  file->fortran_order = sy_starts_with(order, "True");
  if (!file->fortran_order && !sy_starts_with(order, "False")) {
    return bad_header(file, "fortran_order", error);
  }
  return read_shape(file, value_of(header, "shape"), error);
}

// Reads `count` bytes, or as many as there are. libzip checks a member's CRC on reaching its end.
static sy_status read_some(sy_matrix_file *file, void *bytes, size_t *count, sy_error *error) {
  if (file->stream) {
    *count = fread(bytes, 1, *count, file->stream);
    return ferror(file->stream) ? REFUSE(file, "cannot read it: %s", strerror(errno)) : SY_OK;
  }
  const zip_int64_t got = zip_fread(file->member, bytes, *count);
  *count = (size_t)got;
  return got < 0 ? REFUSE(file, "it is damaged: %s", zip_file_strerror(file->member)) : SY_OK;
}

static sy_status read_bytes(sy_matrix_file *file, void *bytes, size_t count, const char *part,
                            sy_error *error) {
  size_t got = count;
  SY_TRY(read_some(file, bytes, &got, error));
  return got == count ? SY_OK : REFUSE(file, "it is truncated: it ends inside its %s", part);
}

sy_status sy_npy_start(sy_matrix_file *file, int64_t bytes, sy_error *error) {
  uint8_t start[MAGIC_BYTES + 2];
  SY_TRY(read_bytes(file, start, sizeof start, "header", error));
  const int version = start[MAGIC_BYTES], length_bytes = version == 1 ? 2 : 4;
  if (memcmp(start, SY_NPY_MAGIC, MAGIC_BYTES) != 0 || version < 1 || version > 3) {
    return REFUSE(file, "it is not a .npy file of format 1, 2 or 3%s",
                  bytes < 0 ? ", which is all that a pipe may hold" : "");
  }
  uint32_t length = 0;
  SY_TRY(read_bytes(file, &length, (size_t)length_bytes, "header", error));
  if (length > MAX_HEADER_BYTES) {
    return REFUSE(file, "its header of %" PRIu32 " bytes is too long for a plain array", length);
  }
  char header[MAX_HEADER_BYTES + 1];
  SY_TRY(read_bytes(file, header, length, "header", error));
  header[length] = '\0';
  SY_TRY(parse_header(file, header, error));
  if (bytes < 0) return SY_OK;  // a pipe is checked as it is read
  const int64_t elements =
      (bytes - (int64_t)sizeof start - length_bytes - length) / file->item_bytes;
  if (elements >= file->rows * file->cols) return SY_OK;
  return REFUSE(file,
                "it is truncated: the shape %s needs %" PRId64 " elements, and it has %" PRId64,
                file->shape, file->rows * file->cols, elements);
}

// IEEE 754 numbers of 2, 4 and 8 bytes differ only in the widths of their fields.
static double decode_float(uint64_t bits, int size) {
  const int fraction_bits = size == 2 ? 10 : size == 4 ? 23 : 52;
  const int sign_bit = size == 2 ? 15 : size == 4 ? 31 : 63;
  const int highest = (1 << (sign_bit - fraction_bits)) - 1;
  const int exponent = (int)(bits >> fraction_bits) & highest;
  const uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
  if (exponent == highest && fraction != 0) return NAN;
  const double magnitude = exponent == highest
                               ? INFINITY
                               : ldexp((double)(exponent ? one + fraction : 2 * fraction),
                                       exponent - highest / 2 - fraction_bits);
  return bits >> sign_bit & 1 ? -magnitude : magnitude;
}

// Exact for every integer that a role allows.
static double decode(const sy_matrix_file *file, const uint8_t *bytes) {
  const int size = file->item_bytes;
  const bool negative = file->kind == 'i' && bytes[file->big_endian ? 0 : size - 1] >= 0x80;
  uint64_t bits = negative ? UINT64_MAX : 0;
  for (int i = 0; i < size; i++) bits = bits << 8 | bytes[file->big_endian ? i : size - 1 - i];
  if (file->kind == 'f') return decode_float(bits, size);
  return negative ? (double)(int64_t)bits : (double)bits;
}

static sy_status refuse_element(const sy_matrix_file *file, int64_t index, double value,
                                sy_error *error) {
  int64_t place[SY_MAX_SIDES] = {0};
  const int sides = (int)sy_min(file->dimensions, SY_MAX_SIDES);
  for (int i = sides; i-- > 0; index /= file->sides[i]) place[i] = index % file->sides[i];
  SY_AUTO(sy_text) element = {0};
  sy_text_printf(&element, "element [%" PRId64, place[0]);
  for (int i = 1; i < sides; i++) sy_text_printf(&element, ", %" PRId64, place[i]);
  sy_text_printf(&element, "]");
  const char *name = sy_text_string(&element);
  if (file->role.reals && !isfinite(value))
    return REFUSE(file, "%s is %g, which is not a finite number", name, value);
  if (value == floor(value) || file->role.reals) {
    return REFUSE(file, "%s is %.15g, which is out of range: %s, %" PRId64 " to %" PRId64, name,
                  value, file->role.reason, file->role.low, file->role.high);
  }
  const bool looks_whole = fabs(value - round(value)) < 1e-6 * fabs(value);
  return REFUSE(file,
                "%s is %.*g, which is not a whole number. The array computes on integers, so "
                "quantize or round it first",
                name, looks_whole ? 17 : 7, value);
}

// In Fortran's order the first side runs fastest.
static int64_t row_major(const sy_matrix_file *file, int64_t place) {
  int64_t index = 0;
  for (int i = 0; i < sy_min(file->dimensions, SY_MAX_SIDES); i++) {
    index = index * file->sides[i] + place % file->sides[i];
    place /= file->sides[i];
  }
  return index;
}

sy_status sy_matrix_file_read(sy_matrix_file *file, sy_type type, void **array, sy_error *error) {
  const int64_t count = file->rows * file->cols, size = file->item_bytes;
  uint8_t block[1 << 16], *data = *array = malloc((size_t)count * (size_t)sy_type_bytes(type));
  if (!data) return sy_out_of_memory(error);
  file->low = INT64_MAX;
  file->high = INT64_MIN;
  for (int64_t done = 0; done < count;) {
    const int64_t in_block = sy_min(count - done, (int64_t)sizeof block / size);
    SY_TRY(read_bytes(file, block, (size_t)(in_block * size), "data", error));
    for (int64_t i = 0; i < in_block; i++, done++) {
      const int64_t index = file->fortran_order ? row_major(file, done) : done;
      const double value = decode(file, block + i * size);
      const bool in_range = value >= (double)file->role.low && value <= (double)file->role.high;
      if (in_range && file->role.reals) {
        ((float *)*array)[index] = (float)value;
        continue;
      }
      if (!in_range || value != (int32_t)value) return refuse_element(file, index, value, error);
      file->low = sy_min(file->low, (int32_t)value);
      file->high = sy_max(file->high, (int32_t)value);
      sy_element_write(data + index * sy_type_bytes(type), type, (int32_t)value);
    }
  }
  size_t more = 1;
  SY_TRY(read_some(file, block, &more, error));
  if (more == 0) return SY_OK;
  return REFUSE(file, "it is damaged, or holds several arrays: bytes follow the one of shape %s",
                file->shape);
}

sy_status sy_npy_write_array(const char *path, const char *type, const int64_t *sides, int rank,
                             const void *data, sy_error *error) {
  enum { HEADER_BYTES = 128 - MAGIC_BYTES - 4 };  // so that the elements start aligned
  SY_AUTO(sy_text) header = {0};
  int64_t count = 1;
  sy_text_printf(&header, "{'descr': '%s', 'fortran_order': False, 'shape': (", type);
  for (int i = 0; i < rank; count *= sides[i++])
    sy_text_printf(&header, "%s%" PRId64, i ? ", " : "", sides[i]);
  sy_text_printf(&header, "%s), }", rank == 1 ? "," : "");
  SY_TRY(sy_text_status(&header, error));
  sy_output output;
  SY_TRY(sy_output_open(&output, path, error));
  fprintf(output.stream, SY_NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1,
          header.data);
  fwrite(data, (size_t)(type[2] - '0'), (size_t)count, output.stream);
  return sy_output_commit(&output, error);
}

sy_status sy_npy_write(const char *path, sy_type type, int64_t rows, int64_t cols, const void *data,
                       sy_error *error) {
  static const char *const types[SY_TYPE_COUNT] = {
      [SY_TYPE_S8] = "|i1", [SY_TYPE_U8] = "|u1", [SY_TYPE_S16] = "<i2", [SY_TYPE_S32] = "<i4"};
  return sy_npy_write_array(path, types[type], (const int64_t[]){rows, cols}, 2, data, error);
}
