// Takes a workload's graphs through the device or the predictor, and adds up their figures.
#include "harness/run/run.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text_file.h"
#include "harness/machine/settings.h"
#include "harness/run/predicted.h"
#include "harness/run/system/system.h"
#include "harness/run/triage.h"
#include "harness/run/workers.h"

typedef struct {
  const sy_run_spec *spec;
  const sy_run_observer *observer;
  sy_run_result *result;
  const char *folder;  // the observer's, or NULL
  sy_request request;
  sy_text assembly;      // the user's own
  sy_graph_start start;  // of the graph under way
  size_t programs;       // that the first chip has started
  sy_path waves;
  sy_device *device;
  sy_progress progress;
  sy_predictions predictions;
  sy_system_run system;
  sy_workers workers;
} run;

static bool has_one_chip(const run *self) { return sy_chip_count(&self->spec->system) == 1; }

// Acts once, after the first graph is built, so that bad input builds no model and makes no folder.
static sy_status begin(run *self, sy_error *error) {
  const sy_run_observer *observer = self->observer;
  if (self->request.graph_index > 0) return SY_OK;
  if (observer->begin) SY_TRY(observer->begin(observer->context, &self->folder, error));
  if (self->request.predicts || !has_one_chip(self)) return SY_OK;
  const sy_status status = sy_device_open(&self->spec->device, &self->device, error);
  if (status == SY_ERROR_HARDWARE) self->result->failure.kind = "build";
  if (status == SY_OK) self->result->device = *sy_device_describe(self->device);
  return status;
}

// The window counts the cycles of all the first chip's programs, and ends with the one that it
// starts in.
static sy_status aim_waves(run *self, sy_job *job, sy_error *error) {
  const sy_run_spec *spec = self->spec;
  const uint64_t elapsed = self->result->elapsed_cycles;
  job->waves_path = NULL;
  if (!self->folder || !spec->device.waves || spec->waves_from < elapsed) return SY_OK;
  job->waves_path = self->waves.text;
  job->waves_from = spec->waves_from - elapsed;
  job->waves_to = spec->waves_to - elapsed;
  return sy_path_join(&self->waves, self->folder, "waves.fst", error);
}

static sy_status start_graph(void *context, const sy_image *image, sy_job *job, sy_error *error) {
  run *self = context;
  const sy_run_observer *observer = self->observer;
  self->start.image = image;
  self->start.index = self->programs++;
  if (!has_one_chip(self)) {  // a graph is then several programs
    self->start.graph = self->system.sets.observed;
    SY_TRY(aim_waves(self, job, error));
  }
  if (!observer->start_graph) return SY_OK;
  return observer->start_graph(observer->context, &self->start, job, error);
}

static void advance(void *context, uint64_t cycles, double macs) {
  run *self = context;
  self->progress.steps += cycles;
  self->progress.macs += macs;
  if (self->progress.steps > 0 && !self->result->findings.streams) {
    sy_progress_report(&self->progress, "simulated", "cycles", sy_clock_seconds());
  }
}

static sy_status see(void *context, const sy_probe *cycles, size_t count, sy_error *error) {
  run *self = context;
  advance(self, count, sy_progress_macs_in(cycles, count));
  const sy_run_observer *observer = self->observer;
  return observer->see ? observer->see(observer->context, cycles, count, error) : SY_OK;
}

// Adds a graph's figures, and hands one that passed back to the workload.
static sy_status finish(run *self, const sy_kernel_graph *graph, const sy_simulation_result *part,
                        bool passed, sy_error *error) {
  SY_TRY(sy_run_result_add(self->result, graph, part, self->request.graph_count == 0, error));
  if (has_one_chip(self)) sy_floor_add(&self->result->floor, graph, &self->spec->machine);
  self->result->findings.again = false;
  if (!passed) return SY_ERROR_HARDWARE;
  if (!self->spec->workload->finish) return SY_OK;
  const uint64_t *counters = part->outcome.counters;
  const sy_graph_result finished = {
      .graph = graph,
      .outputs = part->outputs,
      .counters = counters,
      .seconds = sy_machine_seconds(&self->spec->machine, counters[SY_COUNTER_CYCLES]),
      .out_dir = self->folder};
  return self->spec->workload->finish(&self->request, &finished, &self->result->findings, error);
}

// Unless the graphs are a list, nobody knows how many follow the first.
static void expect_graph(run *self, const sy_kernel_graph *graph) {
  if (self->request.graph_count > 0) return;
  self->progress.total_macs = self->request.graph_index == 0 ? sy_progress_macs_of(graph) : 0;
}

static sy_status simulate_here(run *self, sy_kernel_graph *graph, sy_simulation_result *part,
                               sy_error *error) {
  const sy_run_spec *spec = self->spec;
  const bool edited = self->request.graph_index == 0 && spec->program_path;
  self->start = (sy_graph_start){.graph = graph, .assembly = edited ? &self->assembly : NULL};
  sy_simulation simulation = sy_run_spec_simulation(spec, graph, self->device);
  simulation.job.observer = (sy_observer){see, self};
  simulation.prepare = start_graph;
  simulation.context = self;
  simulation.assembly =
      (sy_assembly){edited ? sy_text_string(&self->assembly) : NULL, spec->program_path};
  SY_TRY(aim_waves(self, &simulation.job, error));
  if (!has_one_chip(self))
    return sy_system_run_graph(&self->system, graph, &simulation, part, error);
  return sy_simulate_and_triage(&simulation, spec, self->result->elapsed_cycles, part,
                                &self->result->divergence, error);
}

static sy_status simulate(run *self, sy_graphs *graphs, sy_error *error) {
  sy_kernel_graph *graph = &graphs->kernels;
  SY_TRY(begin(self, error));
  expect_graph(self, graph);
  SY_AUTO(sy_simulation_result) part = {0};
  const sy_status status = sy_workers_take(&self->workers, self->device, graphs, &part)
                               ? SY_OK
                               : simulate_here(self, graph, &part, error);
  if (status != SY_OK && status != SY_ERROR_HARDWARE) return status;
  return finish(self, graph, &part, status == SY_OK, error);
}

static sy_status predict_system(run *self, sy_kernel_graph *graph, sy_error *error) {
  SY_AUTO(sy_simulation_result) part = {0};
  SY_TRY(sy_system_run_graph(&self->system, graph, NULL, &part, error));
  SY_TRY(begin(self, error));
  return finish(self, graph, &part, true, error);
}

// Every graph runs whole, also one that repeats another.
static sy_status predict_accesses(run *self, sy_kernel_graph *graph, sy_error *error) {
  SY_TRY(begin(self, error));
  self->start = (sy_graph_start){.graph = graph};
  sy_job job = {0};
  SY_TRY(start_graph(self, NULL, &job, error));
  SY_AUTO(sy_simulation_result) part = {0};
  self->result->predictor = SY_PREDICTOR_CYCLE;
  SY_TRY(sy_predict_graph(graph, &self->spec->machine, &self->progress, job.accesses,
                          &self->result->predictor, &part, error));
  const sy_run_observer *observer = self->observer;
  if (observer->see)
    SY_TRY(observer->see(observer->context, NULL, part.outcome.counters[SY_COUNTER_CYCLES], error));
  return finish(self, graph, &part, true, error);
}

static sy_status predict(run *self, sy_kernel_graph *graph, sy_error *error) {
  if (!has_one_chip(self)) return predict_system(self, graph, error);
  expect_graph(self, graph);
  if (self->spec->address_trace) return predict_accesses(self, graph, error);
  const sy_kept_prediction *found = NULL;
  SY_TRY(
      sy_predictions_find(&self->predictions, graph, self->spec, &self->progress, &found, error));
  SY_TRY(begin(self, error));
  if (found->predictor > self->result->predictor) self->result->predictor = found->predictor;
  return finish(self, graph, &found->result, true, error);
}

// Refuses a graph that is too large before its data is made.
static sy_status size_up(run *self, sy_error *error) {
  SY_AUTO(sy_graphs) graphs = {0};
  SY_TRY(sy_workload_build(self->spec->workload, &self->request, false, &graphs, error));
  self->progress.total_macs += sy_progress_macs_of(&graphs.kernels);
  if (self->request.predicts) return SY_OK;
  return sy_simulation_check_memory(&graphs.kernels, self->spec->max_memory, error);
}

static sy_status run_graph(run *self, sy_error *error) {
  const sy_request *request = &self->request;
  if (request->graph_count == 0 && !request->predicts) SY_TRY(size_up(self, error));
  SY_AUTO(sy_graphs) graphs = {0};
  SY_TRY(sy_workload_build(self->spec->workload, request, !request->predicts, &graphs, error));
  SY_TRY(request->predicts ? predict(self, &graphs.kernels, error)
                           : simulate(self, &graphs, error));
  const sy_run_observer *observer = self->observer;
  if (!observer->end_graph) return SY_OK;
  return observer->end_graph(observer->context, request->graph_index, &graphs, error);
}

// Logs and listings come from this process. Several chips have the jobs for themselves.
static int64_t most_workers(const sy_run_spec *spec) {
  const bool is_watched = sy_writes_logs(spec) || spec->dump_program || spec->program_path;
  return is_watched || sy_chip_count(&spec->system) > 1 ? 0 : spec->jobs;
}

static sy_status run_graphs(run *self, sy_error *error) {
  const sy_run_spec *spec = self->spec;
  sy_request *request = &self->request;
  if (spec->program_path) SY_TRY(sy_read_text(spec->program_path, &self->assembly, error));
  if (spec->workload->open) SY_TRY(spec->workload->open(request, error));
  for (size_t i = request->graph_count; i-- > 0;) {
    request->graph_index = i;
    SY_TRY(size_up(self, error));
  }
  do {
    SY_TRY(run_graph(self, error));
    request->graph_index++;
  } while (self->result->findings.again);
  return SY_OK;
}

static void add_warnings(const run *self) {
  const sy_run_result *result = self->result;
  json_t *warnings = result->findings.warnings;
  sy_machine_warn(&self->spec->machine, warnings);
  if (result->predictor != SY_PREDICTOR_AUTO) sy_predictor_warn(self->spec, warnings);
  if (self->spec->stress.stall_percent)
    sy_findings_say(warnings, "--stress slows the DRAM, so these cycles are not the machine's");
  if (result->operands.unknown) {
    sy_findings_say(warnings,
                    "bytes_by_operand is unknown: this RTL lacks a signal or an instance that "
                    "csim/device/meter.c reads");
  }
  if (result->wrapped_sums > 0) {
    sy_findings_say(warnings, "%" PRIu64 " sums did not fit int32 and wrapped around",
                    result->wrapped_sums);
  }
  if (!result->failed && self->spec->system.microbatches > result->microbatches) {
    sy_findings_say(warnings,
                    "--microbatches asks for %" PRId64 ", and the most that a pass had is %" PRId64
                    ". Each needs a sequence of its own, or a token of a single causal prompt",
                    self->spec->system.microbatches, result->microbatches);
  }
  if (self->programs > 0 && self->spec->device.waves &&
      self->spec->waves_from > result->elapsed_cycles) {
    sy_findings_say(warnings, "%s ended in cycle %" PRIu64 ", before the window of --waves",
                    has_one_chip(self) ? "the run" : "the first chip's programs",
                    result->elapsed_cycles);
  }
}

sy_status sy_run(const sy_run_spec *spec, const sy_run_observer *observer, sy_run_result *result,
                 sy_error *error) {
  *result = (sy_run_result){
      .findings = {.fields = json_object(), .lines = json_array(), .warnings = json_array()}};
  run self = {.spec = spec,
              .observer = observer,
              .result = result,
              .request = {.options = spec->options,
                          .machine = &spec->machine,
                          .system = spec->system,
                          .seed = spec->seed,
                          .data_dir = spec->device.data_dir,
                          .max_memory = spec->max_memory,
                          .predicts = spec->device.backend == SY_BACKEND_PREDICT,
                          .notices = spec->device.notices},
              .system = {&self.request.system, .sets = {.spec = spec, .result = result}},
              .workers = {spec, &self.request, most_workers(spec), advance, .context = &self},
              .progress.notices = spec->device.notices};
  const sy_status status = run_graphs(&self, error);
  sy_workers_stop(&self.workers);
  result->failed = status == SY_ERROR_HARDWARE;
  if (result->failed) result->message = *error;
  sy_system_run_close(&self.system);
  add_warnings(&self);
  if (spec->workload->close) spec->workload->close(self.request.state);
  if (self.device) sy_device_close(self.device);
  sy_text_free(&self.assembly);
  sy_predictions_free(&self.predictions);
  return status;
}
