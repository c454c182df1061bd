// Takes a workload's graphs through their trials, and gathers the results.
#include "harness/run/run.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text_file.h"
#include "harness/machine/settings.h"
#include "harness/run/located.h"
#include "harness/report/record.h"
#include "harness/run/predicted.h"
#include "harness/run/progress.h"
#include "harness/report/folder.h"
#include "harness/run/summarize.h"
#include "harness/run/result.h"
#include "harness/run/trial.h"

typedef struct {
  const sy_plan *plan;
  const char *out_dir;
  sy_request request;
  sy_findings findings;
  const sy_graph *graph;  // of the trial under way
  sy_device *device;
  sy_results results;
  sy_logs logs;
  sy_progress progress;
  sy_path waves_path;  // empty until a graph reaches the window
  uint64_t elapsed_cycles;
  sy_text program;  // the user's own
  sy_tally tally;
  sy_failure failure;
  sy_divergence divergence;
  sy_predictor predictor;  // the coarsest that any graph got; auto when the RTL runs
  sy_predictions predictions;
} run;

static sy_status observe(void *context, const sy_probe *cycles, size_t count, sy_error *error) {
  run *self = context;
  self->progress.steps += count;
  for (size_t i = 0; i < count; i++) self->progress.macs += (double)cycles[i].row_macs;
  sy_progress_report(&self->progress, "simulated", "cycles", sy_clock_seconds());
  return sy_logs_add(&self->logs, cycles, count, error);
}

// The user's own program is not among these, since the results keep a copy of it.
static sy_status check_inputs(const run *self, sy_error *error) {
  for (size_t i = 0; i < self->plan->workload->option_count; i++) {
    const sy_option_value *value = &self->plan->options[i];
    if (value->is_path) SY_TRY(sy_results_check_input(&self->results, value->text, error));
  }
  return SY_OK;
}

static sy_status open_results(run *self, sy_error *error) {
  if (!self->out_dir) return SY_OK;
  SY_TRY(sy_results_open(&self->results, self->out_dir, error));
  return check_inputs(self, error);
}

// Comes after the first graph is built, so that bad input costs no model build and makes no folder.
static sy_status start(run *self, sy_error *error) {
  const sy_plan *plan = self->plan;
  SY_TRY(open_results(self, error));
  const sy_status status = sy_device_open(&plan->device, &self->device, error);
  if (status == SY_ERROR_HARDWARE) self->failure.kind = "build";
  SY_TRY(status);
  if (!self->out_dir || plan->trace_every == 0) return SY_OK;
  return sy_logs_open(&self->logs, plan, self->results.staging.text, error);
}

// The window counts the cycles of all graphs, and ends with the graph that it starts in.
static sy_status aim_waves(run *self, sy_job *job, sy_error *error) {
  const sy_plan *plan = self->plan;
  if (!self->out_dir || !plan->device.waves) return SY_OK;
  if (plan->waves_from < self->elapsed_cycles) return SY_OK;
  SY_TRY(sy_path_join(&self->waves_path, self->results.staging.text, "waves.fst", error));
  job->waves_path = self->waves_path.text;
  job->waves_from = plan->waves_from - self->elapsed_cycles;
  job->waves_to = plan->waves_to - self->elapsed_cycles;
  return SY_OK;
}

// A workload's later graphs get program-2.txt and so on. The user's own program is kept as it was
// written, since it may be the very file that these results replace.
static sy_status dump_program(void *context, const sy_image *image, sy_job *job, sy_error *error) {
  const run *self = context;
  (void)job;
  const size_t number = self->request.graph_index + 1;
  const sy_text *own = number == 1 && self->program.data ? &self->program : NULL;
  if (!self->out_dir || !(own || self->plan->dump_program)) return SY_OK;
  const char *folder = self->results.staging.text;
  sy_path path;
  SY_TRY(number == 1 ? sy_path_join(&path, folder, "program.txt", error)
                     : sy_path_format(&path, error, "%s/program-%zu.txt", folder, number));
  if (own) return sy_write_file(path.text, own->data, own->length, error);
  sy_text text = {0};
  sy_status status = sy_assembly_dump(self->graph, image, &text, error);
  if (status == SY_OK) status = sy_write_file(path.text, text.data, text.length, error);
  sy_text_free(&text);
  return status;
}

static sy_status finish(run *self, const sy_graph *graph, const sy_trial_result *result,
                        sy_error *error) {
  self->findings.again = false;
  if (!self->plan->workload->finish) return SY_OK;
  const uint64_t *counters = result->outcome.counters;
  const sy_graph_result finished = {
      .graph = graph,
      .outputs = result->outputs,
      .counters = counters,
      .seconds = sy_machine_seconds(&self->plan->machine, counters[SY_COUNTER_CYCLES]),
      .out_dir = self->out_dir ? self->results.staging.text : NULL};
  return self->plan->workload->finish(&self->request, &finished, &self->findings, error);
}

static sy_status try_graph(run *self, const sy_graph *graph, sy_error *error) {
  const sy_plan *plan = self->plan;
  if (!self->device) SY_TRY(start(self, error));
  sy_trial trial = {.graph = graph,
                    .machine = &plan->machine,
                    .device = self->device,
                    .max_memory = plan->max_memory,
                    .job.observer = {observe, self},
                    .prepare = dump_program,
                    .context = self};
  if (self->request.graph_index == 0) {
    trial.program = (sy_assembly){self->program.data, plan->program_path};
  }
  SY_TRY(aim_waves(self, &trial.job, error));
  SY_TRY(sy_logs_start_graph(&self->logs, graph, &trial.job, error));
  if (self->request.graph_count == 0) {
    self->progress =
        (sy_progress){.notices = plan->device.notices, .total_macs = sy_progress_macs_of(graph)};
  }

  sy_trial_result result;
  self->graph = graph;
  sy_status status =
      sy_trial_run_located(&trial, plan, self->elapsed_cycles, &result, &self->divergence, error);
  self->graph = NULL;
  self->failure = result.failure;
  self->elapsed_cycles += result.outcome.elapsed_cycles;
  if (status == SY_OK || status == SY_ERROR_HARDWARE) {
    const sy_status added = sy_tally_add(&self->tally, graph, &result, error);
    if (added != SY_OK) status = added;
  }
  if (status == SY_OK) status = finish(self, graph, &result, error);
  sy_trial_result_free(&result);
  return status;
}

static sy_status predict_graph(run *self, const sy_graph *graph, sy_error *error) {
  const sy_kept_prediction *found = NULL;
  if (self->request.graph_count == 0) {  // then nobody knows how many graphs follow the first
    self->progress.total_macs = self->request.graph_index == 0 ? sy_progress_macs_of(graph) : 0;
  }
  SY_TRY(
      sy_predictions_find(&self->predictions, graph, self->plan, &self->progress, &found, error));
  if (self->request.graph_index == 0) SY_TRY(open_results(self, error));
  if (found->predictor > self->predictor) self->predictor = found->predictor;
  SY_TRY(sy_tally_add(&self->tally, graph, &found->result, error));
  return finish(self, graph, &found->result, error);
}

static sy_status check_size(run *self, const sy_graph *graph, sy_error *error) {
  return sy_trial_check_memory(graph, self->plan->max_memory, error);
}

static sy_status size_up(run *self, const sy_graph *graph, sy_error *error) {
  self->progress.total_macs += sy_progress_macs_of(graph);
  return self->request.predicts ? SY_OK : check_size(self, graph, error);
}

static sy_status with_graph(run *self, bool with_data,
                            sy_status (*use)(run *, const sy_graph *, sy_error *),
                            sy_error *error) {
  sy_graph graph = {0};
  self->request.with_data = with_data;
  sy_status status = self->plan->workload->build(&self->request, &graph, error);
  if (status == SY_OK) status = sy_graph_validate(&graph, error);
  if (status == SY_OK) status = use(self, &graph, error);
  sy_graph_free(&graph);
  return status;
}

static sy_status run_graphs(run *self, sy_error *error) {
  const sy_workload *workload = self->plan->workload;
  const char *program = self->plan->program_path;
  if (program) SY_TRY(sy_read_text(program, &self->program, error));
  const bool predicts = self->plan->device.backend == SY_BACKEND_PREDICT;
  if (workload->open) SY_TRY(workload->open(&self->request, error));
  self->tally.ops_stay_apart = self->request.graph_count > 0;
  for (size_t i = self->request.graph_count; i-- > 0;) {
    self->request.graph_index = i;
    SY_TRY(with_graph(self, false, size_up, error));
  }
  do {
    SY_TRY(with_graph(self, false, predicts ? predict_graph : check_size, error));
    if (!predicts) SY_TRY(with_graph(self, true, try_graph, error));
    self->request.graph_index++;
  } while (self->findings.again);
  return SY_OK;
}

static void add_warnings(run *self) {
  json_t *warnings = self->findings.warnings;
  sy_machine_warn(&self->plan->machine, warnings);
  if (self->predictor != SY_PREDICTOR_AUTO) sy_predictor_warn(self->plan, warnings);
  if (self->tally.wrapped_sums > 0) {
    sy_findings_say(warnings, "%" PRIu64 " sums did not fit int32 and wrapped around",
                    self->tally.wrapped_sums);
  }
  if (self->device && self->plan->device.waves && self->plan->waves_from > self->elapsed_cycles) {
    sy_findings_say(warnings, "the run ended in cycle %" PRIu64 ", before the window of --waves",
                    self->elapsed_cycles);
  }
}

// `verdict` is the message of a hardware failure, or NULL.
static sy_status conclude(run *self, const char *verdict, json_t **summary, sy_error *error) {
  add_warnings(self);
  SY_TRY(sy_logs_commit(&self->logs, error));
  const sy_summary_parts parts = {.plan = self->plan,
                                  .device = self->device ? sy_device_describe(self->device) : NULL,
                                  .predictor = self->predictor,
                                  .tally = &self->tally,
                                  .findings = &self->findings,
                                  .failure = verdict ? &self->failure : NULL,
                                  .message = verdict};
  *summary = sy_summary_make(&parts);
  if (!*summary) return sy_out_of_memory(error);
  sy_divergence_add_json(&self->divergence, json_object_get(*summary, "failure"));
  if (!self->results.staging.text[0]) return SY_OK;
  SY_TRY(check_inputs(self, error));  // again, now that the names of the new files are known
  return sy_results_commit(&self->results, *summary, error);
}

static void release(run *self) {
  if (self->plan->workload->close) self->plan->workload->close(self->request.state);
  sy_logs_free(&self->logs);
  sy_results_close(&self->results);
  if (self->device) sy_device_close(self->device);
  sy_text_free(&self->program);
  sy_tally_free(&self->tally);
  sy_predictions_free(&self->predictions);
  json_decref(self->findings.fields);
  json_decref(self->findings.lines);
  json_decref(self->findings.warnings);
}

sy_status sy_run(const sy_plan *plan, const char *out_dir, json_t **summary, sy_error *error) {
  run self = {
      .plan = plan,
      .out_dir = out_dir,
      .request = {.options = plan->options,
                  .machine = &plan->machine,
                  .seed = plan->seed,
                  .data_dir = plan->device.data_dir,
                  .max_memory = plan->max_memory,
                  .predicts = plan->device.backend == SY_BACKEND_PREDICT,
                  .notices = plan->device.notices},
      .progress.notices = plan->device.notices,
      .findings = {.fields = json_object(), .lines = json_array(), .warnings = json_array()}};
  *summary = NULL;
  sy_status status = run_graphs(&self, error);
  if (status == SY_OK || status == SY_ERROR_HARDWARE) {
    const sy_status concluded =
        conclude(&self, status == SY_OK ? NULL : error->message, summary, error);
    if (concluded != SY_OK) {
      status = concluded;
      json_decref(*summary);
      *summary = NULL;
    }
  }
  release(&self);
  return status;
}
