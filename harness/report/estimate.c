// Area and time from the formulas that `make fit-estimates` writes into fitted.h.
#include "harness/report/estimate.h"

#include <math.h>

#include "harness/report/fitted.h"

// Assumed for a 0.18 um SRAM with its periphery. The cell library has no memories to measure.
static const double MM2_PER_RAM_BIT = 7e-6;

json_t *sy_estimates_json(const sy_geometry *geometry, uint64_t cycles) {
  const double rows = (double)geometry->rows, cols = (double)geometry->cols;
  const sy_fitted fitted = sy_fitted_at(&(sy_fit_factors){
      .rows = rows,
      .cols = cols,
      .banks = (double)geometry->banks,
      .lanes = (double)geometry->lanes,
      .bus_bytes = (double)geometry->bus_bytes,
      .weight_ports = (double)geometry->weight_ports,
      .line_bytes = (double)sy_line_bytes(geometry),
      .log_pes = log2(rows * cols),
  });
  const double logic = fitted.array + fitted.vector + fitted.memory + fitted.dma + fitted.control;
  const int64_t bits = geometry->sram_kib * 8192 + geometry->acc_rows * geometry->cols * 32;
  const double ram = ((double)bits + fitted.buffer_bits) * MM2_PER_RAM_BIT;
  return json_pack("{sfsfsfsfsfsfsfsfsfsf}", "area_mm2", logic + ram, "logic_mm2", logic, "ram_mm2",
                   ram, "array_mm2", fitted.array, "vector_mm2", fitted.vector, "memory_mm2",
                   fitted.memory, "dma_mm2", fitted.dma, "control_mm2", fitted.control, "clock_mhz",
                   1000 / fitted.path_ns, "seconds", (double)cycles * fitted.path_ns * 1e-9);
}
