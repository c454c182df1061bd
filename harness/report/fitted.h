// Written by `make fit-estimates`. Do not edit.
#ifndef SY_HARNESS_REPORT_FITTED_H
#define SY_HARNESS_REPORT_FITTED_H

// clang-format off
typedef struct {
  double rows, cols, banks, lanes, bus_bytes, weight_ports;
  double line_bytes, log_pes;
} sy_fit_factors;

typedef struct {
  double array, vector, memory, dma, control;  // each unit's cells, in mm2
  double buffer_bits;  // in deep memories other than the SRAM and the accumulators
  double path_ns;
} sy_fitted;

static inline sy_fitted sy_fitted_at(const sy_fit_factors *f) {
  return (sy_fitted){
    .array = 0.48449
        + 0.041246 * f->rows * f->cols
        + 0.047899 * f->weight_ports * f->line_bytes,
    .vector = 2.6968
        + 0.70192 * f->lanes,
    .memory = 0.061606 * f->cols,
    .dma = 0.34476
        + 0.031238 * f->bus_bytes
        + 0.0093079 * f->line_bytes,
    .control = 2.5878
        + 0.034459 * f->log_pes,
    .buffer_bits = 1.0528e+05
        + 40722 * f->lanes,
    .path_ns = 4.8338
        + 0.005226 * f->log_pes,
  };
}
// clang-format on

#endif
