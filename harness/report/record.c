// Observes a run, for the files of --trace, --address-trace, --dump-graph and --dump-program.
#include "harness/report/record.h"

#include <inttypes.h>

#include "harness/graph/print.h"
#include "harness/report/csv.h"
#include "harness/report/folder.h"
#include "harness/report/summary.h"
#include "harness/report/trace/address_trace.h"
#include "harness/report/trace/cycle_log.h"
#include "harness/report/trace/grid_log.h"
#include "harness/report/trace/timeline.h"
#include "harness/run/run.h"

typedef struct {
  const sy_run_spec *spec;
  const char *folder;
  sy_results results;
  sy_cycle_log *cycles;   // NULL unless the run is traced
  sy_timeline *timeline;  // the same, until several chips add their turns
  sy_frames frames;
  sy_address_trace *accesses;  // NULL unless they are traced
} recorder;

// The user's own program is not among these, since the results keep a copy of it.
static sy_status check_inputs(const recorder *self, sy_error *error) {
  for (size_t i = 0; i < self->spec->workload->option_count; i++) {
    const sy_option_value *value = &self->spec->options[i];
    if (value->is_path) SY_TRY(sy_results_check_input(&self->results, value->text, error));
  }
  return SY_OK;
}

static sy_status begin(void *context, const char **folder, sy_error *error) {
  recorder *self = context;
  *folder = self->results.staging.text;
  SY_TRY(sy_results_open(&self->results, self->folder, error));
  return check_inputs(self, error);
}

// A workload's later graphs get program-2.txt and so on.
static sy_status write_listing(const char *folder, const char *stem, size_t index,
                               const sy_text *text, sy_error *error) {
  char name[64];
  snprintf(name, sizeof name, index == 0 ? "%s.txt" : "%s-%zu.txt", stem, index + 1);
  return sy_write_text(folder, name, text, error);
}

static sy_status end_graph(void *context, size_t index, const sy_graphs *graphs, sy_error *error) {
  const recorder *self = context;
  if (!self->spec->dump_graph) return SY_OK;
  SY_AUTO(sy_text) text = {0};
  sy_text_printf(&text, "# Operators\n");
  sy_print_operators(&graphs->operators, &text);
  sy_text_printf(&text, "\n# Kernels\n");
  sy_print_kernels(&graphs->kernels, &text);
  return write_listing(self->results.staging.text, "graph", index, &text, error);
}

// The user's own program is kept as it was written, since it may be the very file that these
// results replace.
static sy_status write_program(const recorder *self, const sy_graph_start *start, sy_error *error) {
  SY_AUTO(sy_text) text = {0};
  const int64_t chips = sy_chip_count(&self->spec->system);
  if (chips > 1) sy_text_printf(&text, "# A program of the first of %" PRId64 " chips\n", chips);
  const sy_text *own = start->assembly;
  if (!own) SY_TRY(sy_assembly_dump(start->graph, start->image, &text, error));
  return write_listing(self->results.staging.text, "program", start->index, own ? own : &text,
                       error);
}

static sy_status start_graph(void *context, const sy_graph_start *start, sy_job *job,
                             sy_error *error) {
  recorder *self = context;
  const sy_run_spec *spec = self->spec;
  const char *folder = self->results.staging.text;
  if (start->assembly || spec->dump_program) SY_TRY(write_program(self, start, error));
  if (spec->address_trace) {
    if (!self->accesses) SY_TRY(sy_address_trace_open(folder, &self->accesses, error));
    job->accesses = sy_address_trace_listen(self->accesses);
  }
  if (spec->trace_every == 0) return SY_OK;
  if (!self->cycles) {
    SY_TRY(sy_cycle_log_open(folder, spec->machine.geometry.banks, spec->trace_every, &self->cycles,
                             error));
    SY_TRY(sy_timeline_open(folder, &self->timeline, error));
    sy_timeline_name_units(self->timeline, &spec->system);
  }
  job->frames = &self->frames;
  SY_TRY(sy_cycle_log_name_ops(self->cycles, start->graph, error));
  return sy_timeline_name_ops(self->timeline, start->graph, error);
}

static sy_status see(void *context, const sy_probe *cycles, size_t count, sy_error *error) {
  const recorder *self = context;
  if (self->accesses) SY_TRY(sy_address_trace_advance(self->accesses, count, error));
  if (!self->cycles) return SY_OK;
  sy_timeline_add(self->timeline, cycles, count);
  return sy_cycle_log_add(self->cycles, cycles, count, error);
}

static sy_status conclude(recorder *self, const sy_run_result *result, json_t **summary,
                          sy_error *error) {
  *summary = sy_summary_of_run(self->spec, result);
  if (!*summary) return sy_out_of_memory(error);
  if (!self->results.staging.text[0]) return SY_OK;
  if (result->turns.count > 0) {
    if (!self->timeline)
      SY_TRY(sy_timeline_open(self->results.staging.text, &self->timeline, error));
    sy_timeline_add_turns(self->timeline, &self->spec->system, result);
  }
  if (self->timeline) SY_TRY(sy_timeline_commit(self->timeline, error));
  if (self->cycles) {
    SY_TRY(sy_cycle_log_commit(self->cycles, error));
    SY_TRY(sy_grid_log_write(self->results.staging.text, &self->frames, error));
  }
  if (self->accesses) SY_TRY(sy_address_trace_commit(self->accesses, error));
  SY_TRY(sy_layers_write_csv(*summary, self->results.staging.text, error));
  SY_TRY(check_inputs(self, error));  // again, now that the names of the new files are known
  return sy_results_commit(&self->results, *summary, error);
}

sy_status sy_record_run(const sy_run_spec *spec, const char *folder, json_t **summary,
                        sy_error *error) {
  recorder self = {.spec = spec, .folder = folder};
  const sy_run_observer writer = {begin, start_graph, see, end_graph, &self}, nobody = {0};
  sy_run_result result;
  *summary = NULL;
  sy_status status = sy_run(spec, folder ? &writer : &nobody, &result, error);
  const sy_status concluded =
      status == SY_OK || result.failed ? conclude(&self, &result, summary, error) : status;
  if (concluded != SY_OK) {
    status = concluded;
    json_decref(*summary);
    *summary = NULL;
  }
  sy_run_result_free(&result);
  sy_cycle_log_free(self.cycles);
  sy_address_trace_free(self.accesses);
  sy_timeline_free(self.timeline);
  sy_frames_free(&self.frames);
  sy_results_close(&self.results);
  return status;
}
