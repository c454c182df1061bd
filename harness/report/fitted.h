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
    .array = 0.63623
        + 0.043695 * f->rows * f->cols,
    .vector = 1.5856
        + 0.80695 * f->lanes,
    .memory = 0.048702 * f->cols
        + 0.00095719 * f->banks * f->line_bytes,
    .dma = 1.3379
        + 0.0096888 * f->line_bytes,
    .control = 2.565
        + 0.034434 * f->log_pes,
    .buffer_bits = 1.1216e+05
        + 39936 * f->lanes,
    .path_ns = 4.766,
  };
}
// clang-format on

#endif
