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
    .array = 0.48512
        + 0.04132 * f->rows * f->cols
        + 0.047445 * f->weight_ports * f->line_bytes,
    .vector = 2.4685
        + 0.70611 * f->lanes,
    .memory = 0.063101 * f->cols,
    .dma = 0.34477
        + 0.031242 * f->bus_bytes
        + 0.0092732 * f->line_bytes,
    .control = 2.5738
        + 0.033028 * f->log_pes,
    .buffer_bits = 1.0528e+05
        + 40722 * f->lanes,
    .path_ns = 4.7697,
  };
}
// clang-format on

#endif
