// The parameters of one chip, as its registers report them.
#ifndef SY_GOLDEN_ISA_GEOMETRY_H
#define SY_GOLDEN_ISA_GEOMETRY_H

#include <stdint.h>

typedef struct {
  int64_t rows, cols;    // 2 to 256 each
  int64_t banks;         // a power of two, 1 to 64
  int64_t sram_kib;      // 1 to 262144
  int64_t acc_rows;      // even, 2 to 65536
  int64_t lanes;         // 1 to 256
  int64_t bus_bytes;     // a power of two, 4 to 128
  int64_t weight_ports;  // 1 to rows
  // 1 if sums stay in the PEs, with one weight port. No register reports it, since it changes only
  // a program's timing.
  int64_t output_stationary;
} sy_geometry;

// Bytes in an SRAM line: the smallest power of two that covers the array's longer side.
static inline int64_t sy_line_bytes(const sy_geometry *geometry) {
  int64_t line = 2;
  while (line < geometry->rows || line < geometry->cols) line *= 2;
  return line;
}

// Array rows that one weight port feeds, which is also the fewest cycles that a tile takes.
static inline int64_t sy_weight_port_rows(const sy_geometry *geometry) {
  return (geometry->rows + geometry->weight_ports - 1) / geometry->weight_ports;
}

#endif
