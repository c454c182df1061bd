// The sizes that timing depends on: the chip's parameters, and the depths that rtl/ fixes.
#ifndef SY_CSIM_PREDICT_SIZES_H
#define SY_CSIM_PREDICT_SIZES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/integers.h"
#include "csim/bus/timing.h"
#include "golden/isa/geometry.h"

enum {
  SY_WORD_BYTES = 8,
  SY_FETCH_BURST_BYTES = 128,    // fetch.sv
  SY_FETCH_BUFFER_BYTES = 1024,  // fetch.sv
  SY_BURST_BEATS = 16,           // dma_pkg.sv
  SY_OPEN_BURSTS = 128,          // load_dma.sv and store_dma.sv, each
  SY_OPEN_LOAD_BEATS = 256,      // load_dma.sv
  SY_LANDING_CYCLES = 3,         // matmul_unit.sv: from a row's leaving the array to its landing
};

typedef struct {
  uint32_t rows, cols, lanes, banks, bus_bytes;
  uint32_t line_bits;     // an SRAM line has 1 << line_bits bytes
  uint32_t port_rows;     // of the array, that a weight port feeds: a "band" in rtl/
  uint32_t weight_ports;  // that have any
  uint32_t acc_half;      // the first row of the second half
  uint64_t all_banks;     // a bit for each
  bool output_stationary;
  sy_dram_timing dram;
  sy_dram_timing link;  // only of a mirrored chip
} sy_sizes;

static inline sy_sizes sy_sizes_of(const sy_geometry *geometry, const sy_dram_timing *dram) {
  return (sy_sizes){
      .rows = (uint32_t)geometry->rows,
      .cols = (uint32_t)geometry->cols,
      .lanes = (uint32_t)geometry->lanes,
      .banks = (uint32_t)geometry->banks,
      .bus_bytes = (uint32_t)geometry->bus_bytes,
      .line_bits = (uint32_t)__builtin_ctzll((uint64_t)sy_line_bytes(geometry)),
      .port_rows = (uint32_t)sy_weight_port_rows(geometry),
      .weight_ports = (uint32_t)sy_ceil_div(geometry->rows, sy_weight_port_rows(geometry)),
      .acc_half = (uint32_t)(geometry->acc_rows / 2),
      .all_banks = UINT64_MAX >> (64 - geometry->banks),
      .output_stationary = geometry->output_stationary != 0,
      .dram = *dram};
}

// Enabled cycles from a row's entering the array to its leaving.
static inline uint32_t sy_array_depth(const sy_sizes *sizes) {
  return sizes->rows + sizes->cols + 1;
}

static inline uint32_t sy_smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }

#endif
