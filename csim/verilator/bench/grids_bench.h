// What the library that compares the two grids exports.
#ifndef SY_CSIM_VERILATOR_BENCH_GRIDS_BENCH_H
#define SY_CSIM_VERILATOR_BENCH_GRIDS_BENCH_H

#define SY_GRID_PORTS 32       // of each direction, at most
#define SY_GRID_PORT_BITS 512  // at most

typedef struct {
  int cycle;
  int output;  // the first that differs, or -1
} sy_grid_difference;

typedef struct {
  sy_grid_difference (*compare)(int inputs);
} sy_grids_entry;

#endif
