// One interface to a simulated chip, whatever simulates it.
#ifndef SY_CSIM_DEVICE_DEVICE_H
#define SY_CSIM_DEVICE_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/notices.h"
#include "csim/bus/accesses.h"
#include "csim/bus/events.h"
#include "csim/bus/link.h"
#include "csim/bus/stress.h"
#include "csim/bus/timing.h"
#include "golden/isa/geometry.h"
#include "golden/isa/table.h"

// The predictor computes no values, so it is no device: see csim/predict/predict.h.
typedef enum { SY_BACKEND_VERILATOR, SY_BACKEND_SYSTEMC, SY_BACKEND_PREDICT } sy_backend;
typedef enum { SY_GRID_AUTO, SY_GRID_CELLS, SY_GRID_FLAT } sy_grid;  // auto: see sy_choose_grid

// What selects a model.
typedef struct {
  sy_backend backend;
  sy_grid grid;
  sy_geometry geometry;
  const char *data_dir;           // the folder that holds rtl/ and csim/
  const char *rtl_dir;            // NULL: rtl/ in data_dir
  const char *const *parameters;  // the user's own NAME=VALUE
  size_t parameter_count;
  const char *const *defines;
  size_t define_count;
  bool free_clocks;  // no clock gates, as after synthesis
  bool waves;        // a model that can write waves is slower, and is cached apart
  bool monitor;      // the model for regressions: it reports write events and takes a state_seed
  bool linked;       // the chip inside its wrapper, with the link unit
  sy_notices notices;
} sy_device_config;

typedef struct {
  sy_grid grid;  // never auto
  char rtl_hash[33];
  char verilator[32];  // its version
} sy_device_info;

// Sees every counted cycle, in order and in batches. Anything but SY_OK ends the run.
typedef struct {
  sy_status (*see)(void *context, const sy_probe *cycles, size_t count, sy_error *error);
  void *context;
} sy_observer;

// One run of one program, from reset.
typedef struct {
  uint8_t *dram;  // the chip's address 0; an access past dram_bytes gets a bus error
  size_t dram_bytes;
  uint64_t program_address;
  uint64_t program_words;
  bool counters_wait;  // the program starts the counters with a barrier
  sy_dram_timing timing;
  sy_observer observer;           // see may be NULL
  const char *waves_path;         // NULL: no waves. A GTKWave view file is written beside it
  uint64_t waves_from, waves_to;  // cycles from the start, both included
  sy_stress stress;
  sy_listener listener;      // hear may be NULL. Needs a model with `monitor`
  uint64_t state_seed;       // not 0: registers and memories start random. Needs `monitor` too
  struct sy_frames *frames;  // NULL, or where to record the PEs: see frames.h
  struct sy_wires *links;    // NULL, or from network.h. Needs a `linked` model

  bool operands_swapped;        // its matmuls hold the inputs in the grid, and stream the weights
  sy_access_listener accesses;  // hear may be NULL
} sy_job;

typedef struct {
  uint64_t counters[SY_COUNTER_COUNT];       // read from the chip's registers
  uint64_t bus_read_bytes, bus_write_bytes;  // seen by the DRAM model, in counted cycles
  uint64_t elapsed_cycles;                   // from start to done or failure, counted or not
  uint64_t polled;  // a hash of the registers that stress.test_registers read along the way
  sy_link_counts links;
  sy_operand_sums operands;  // seen on the ports and the bus, in counted cycles
  double sim_seconds;
  sy_fault fault;
  // NULL, or static: "hang", "assertion", "bus", "identity", "fault", "link" or "deadlock".
  const char *failure;
} sy_outcome;

typedef struct sy_device sy_device;

// Builds the model, unless the cache has it.
sy_status sy_device_open(const sy_device_config *config, sy_device **device, sy_error *error);
void sy_device_close(sy_device *device);
const sy_device_info *sy_device_describe(const sy_device *device);

// The outcome is filled as far as it is known, also on failure.
sy_status sy_device_run(sy_device *device, const sy_job *job, sy_outcome *outcome, sy_error *error);

#endif
