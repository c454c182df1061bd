// The bytes of .npy files, made without the product's writer.
#ifndef SY_TESTS_SUPPORT_NPY_H
#define SY_TESTS_SUPPORT_NPY_H

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace support {

// `type` is as in "<i4", and `shape` as in "(2, 3)". The values are in the file's own order.
inline std::string npy(const std::string &type, const std::string &shape,
                       const std::vector<int64_t> &values, bool fortran_order = false,
                       int version = 1) {
  std::string header = "{'descr': '" + type +
                       "', 'fortran_order': " + (fortran_order ? "True" : "False") +
                       ", 'shape': " + shape + ", }";
  const size_t length_bytes = version == 1 ? 2 : 4;
  header.resize(128 - 8 - length_bytes - 1, ' ');
  header += '\n';
  std::string bytes = std::string("\x93NUMPY") + static_cast<char>(version) + '\0' +
                      static_cast<char>(header.size()) + std::string(length_bytes - 1, '\0') +
                      header;
  const int size = type[2] - '0';
  for (const int64_t value : values) {
    for (int i = 0; i < size; i++) {
      bytes += static_cast<char>(value >> 8 * (type[0] == '>' ? size - 1 - i : i));
    }
  }
  return bytes;
}

// The bits of each value as a float or a double, for npy("<f4", ...) and npy("<f8", ...).
template <typename Float>
std::vector<int64_t> bits_of(const std::vector<Float> &values) {
  std::vector<int64_t> bits(values.size());
  for (size_t i = 0; i < values.size(); i++) std::memcpy(&bits[i], &values[i], sizeof(Float));
  return bits;
}

}  // namespace support

#endif
