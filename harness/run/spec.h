// A run's specification: everything that it was asked to do, read from the options and resolved.
#ifndef SY_HARNESS_RUN_SPEC_H
#define SY_HARNESS_RUN_SPEC_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/options/arguments.h"
#include "base/text.h"
#include "csim/device/device.h"
#include "csim/predict/predict.h"
#include "harness/machine/system.h"
#include "harness/run/simulation.h"
#include "harness/workloads/workload.h"

// The common options. A command lists the tables that it accepts.
extern const sy_option_table sy_machine_options;  // --machine --array --set
extern const sy_option_table sy_system_options;   // --tensor-parallel and its like
extern const sy_option_table sy_jobs_options;     // --jobs, as one run means it
extern const sy_option_table sy_device_options;   // --backend --predictor --grid --rtl and its like
extern const sy_option_table sy_run_options;      // --seed --max-memory --lockstep --no-locate
extern const sy_option_table sy_trace_options;    // --trace --trace-every --waves and the like
extern const sy_option_table sy_program_options;  // --dump-graph --dump-program --program
extern const sy_option_table sy_output_options;   // --out --json

typedef struct {
  const sy_workload *workload;  // may be NULL, for a command that wants only the common options
  sy_option_value options[SY_MAX_OPTIONS];  // the workload's
  sy_machine machine;
  const char *machine_name;  // the preset or file, or NULL
  sy_system system;
  const char *ffn_machine_name;  // the same, if the system has such chips
  int64_t jobs;                  // chips, or graphs of one chip, that are simulated at a time
  sy_device_config device;       // with the data folder and the notices
  sy_predictor predictor;        // for --backend predict
  uint64_t seed;
  bool no_locate;
  sy_stress stress;
  int64_t max_memory;   // bytes
  int64_t trace_every;  // cycles in a row of cycles.csv; 0 for no log
  bool address_trace;
  uint64_t waves_from, waves_to;
  bool dump_graph, dump_program;
  const char *program_path;        // a program to run in place of the compiled one, or NULL
  const char *executable;          // the first word of the replay command
  sy_strings parameters, defines;  // what `device` points to
} sy_run_spec;

// Options that the arguments lack take their defaults, and others are ignored. The spec borrows
// the arguments' texts and data_dir. Free it also after a failure.
sy_status sy_run_spec_read(const sy_workload *workload, const sy_arguments *arguments,
                           const char *data_dir, sy_notices notices, sy_run_spec *spec,
                           sy_error *error);
void sy_run_spec_free(sy_run_spec *spec);

static inline bool sy_writes_logs(const sy_run_spec *spec) {
  return spec->trace_every > 0 || spec->address_trace || spec->device.waves;
}

json_t *sy_run_spec_backend_json(const sy_run_spec *spec);  // its name

// Appends the command that repeats the run, from any folder.
void sy_run_spec_replay(const sy_run_spec *spec, sy_text *command);

// Appends only its options that select the machine and the device, each after a space.
void sy_run_spec_replay_device(const sy_run_spec *spec, sy_text *command);
// The same without the machine.
void sy_run_spec_replay_simulator(const sy_run_spec *spec, sy_text *command);

// What every simulation of a run starts from, in whichever process. The graph and the device may be
// filled in later.
sy_simulation sy_run_spec_simulation(const sy_run_spec *spec, const sy_kernel_graph *graph,
                                     sy_device *device);

#endif
