// A worker writes a claim into its channel as it starts on a graph, and later the result. It
// ends the channel at the first thing that goes wrong.
#include "harness/run/workers.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "csim/verilator/digest.h"
#include "harness/graph/evaluate.h"
#include "harness/run/mail.h"
#include "harness/run/progress.h"

// The results that wait in a channel let its worker go on while an earlier graph takes long.
enum { LEAST_CHANNEL_BYTES = 4096, MOST_CHANNEL_BYTES = 16 << 20 };

typedef struct {
  atomic_size_t unclaimed;        // the first graph that no worker has claimed
  _Atomic uint64_t cycles, macs;  // that the run has not heard of yet
} shared_counts;

typedef struct {
  size_t graph_index;
  sy_digest inputs;
} claim;

typedef struct {
  sy_channel *channel;
  enum { CHOOSING, BUSY, GONE } state;  // as far as the run has read
  claim claim;                          // when busy
} member;

typedef struct sy_crew {
  const sy_workers *workers;
  sy_device *device;
  sy_graphs *graphs;   // at hand when the workers start. Each goes on with its copy
  int64_t max_memory;  // of each process, the run's own too
  shared_counts *shared;
  sy_team *team;
  size_t count;
  member members[];
} crew;

static sy_digest digest_inputs(const sy_kernel_graph *graph) {
  sy_digest digest = {0};
  for (const sy_tensor *t = graph->tensors; t < graph->tensors + graph->tensor_count; t++) {
    if (t->data) sy_digest_add(&digest, t->data, (size_t)sy_tensor_bytes(t));
  }
  return digest;
}

// In a worker

typedef struct {
  const crew *crew;
  sy_team *team;
  sy_channel *channel;
  sy_request request;
  sy_findings findings;  // of which only `again` is read
} worker;

// What the RTL prints belongs in order, and not after a failure. So a worker's streams refuse it,
// and the error that this leaves on them hands the graph back to the run.
static bool refuse_printing(void) {
  const int unwritable = open("/dev/null", O_RDONLY);
  return unwritable >= 0 && dup2(unwritable, STDOUT_FILENO) >= 0 &&
         dup2(unwritable, STDERR_FILENO) >= 0;
}

static sy_status check_silence(sy_error *error) {
  if (fflush(stdout) == 0 && !ferror(stdout) && !ferror(stderr)) return SY_OK;
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "the RTL prints");
}

// The run estimates the time left of a whole list, and otherwise of the first graph.
static sy_status see(void *context, const sy_probe *cycles, size_t count, sy_error *error) {
  const worker *self = context;
  shared_counts *shared = self->crew->shared;
  if (self->request.graph_count > 0 || self->request.graph_index == 0)
    shared->macs += (uint64_t)sy_progress_macs_in(cycles, count);
  shared->cycles += count;
  return check_silence(error);
}

// Nobody reads the figures that the workload makes of this. One cycle keeps its rates finite.
static sy_status finish(worker *self, void *const *outputs, sy_error *error) {
  static const uint64_t counters[SY_COUNTER_COUNT] = {[SY_COUNTER_CYCLES] = 1};
  const sy_graph_result result = {&self->crew->graphs->kernels, outputs, counters, .seconds = 1};
  self->findings.again = false;
  return self->crew->workers->spec->workload->finish(&self->request, &result, &self->findings,
                                                     error);
}

static sy_status simulate(worker *self, sy_error *error) {
  const sy_run_spec *spec = self->crew->workers->spec;
  sy_simulation simulation =
      sy_run_spec_simulation(spec, &self->crew->graphs->kernels, self->crew->device);
  simulation.max_memory = self->crew->max_memory;
  simulation.job.observer = (sy_observer){see, self};
  const claim own = {self->request.graph_index, digest_inputs(simulation.graph)};
  sy_channel_write(self->channel, self->team, &own, sizeof own);
  SY_AUTO(sy_simulation_result) result = {0};
  sy_divergence divergence;
  SY_TRY(spec->device.monitor ? sy_simulate_in_lockstep(&simulation, &result, &divergence, error)
                              : sy_simulate(&simulation, &result, error));
  SY_TRY(check_silence(error));
  sy_mail_send(self->channel, self->team, simulation.graph, &result);
  return finish(self, result.outputs, error);
}

// The layers of a list take nothing from each other.
static sy_status step_over(worker *self, sy_error *error) {
  SY_AUTO(sy_values) golden = {0};
  if (self->request.graph_count == 0)
    SY_TRY(sy_evaluate(&self->crew->graphs->kernels, false, &golden, error));
  return finish(self, golden.data, error);
}

// Refuses a graph that is too large before its data is made.
static sy_status build_next(worker *self, sy_error *error) {
  const sy_workload *workload = self->crew->workers->spec->workload;
  sy_graphs *graphs = self->crew->graphs;
  self->request.graph_index++;
  sy_graphs_free(graphs);
  SY_TRY(sy_workload_build(workload, &self->request, false, graphs, error));
  SY_TRY(sy_simulation_check_memory(&graphs->kernels, self->crew->max_memory, error));
  sy_graphs_free(graphs);
  return sy_workload_build(workload, &self->request, true, graphs, error);
}

static sy_status go_through_graphs(worker *self, sy_error *error) {
  for (;;) {
    size_t index = self->request.graph_index;
    const bool claimed =
        atomic_compare_exchange_strong(&self->crew->shared->unclaimed, &index, index + 1);
    SY_TRY(claimed ? simulate(self, error) : step_over(self, error));
    if (!self->findings.again) return SY_OK;
    SY_TRY(build_next(self, error));
  }
}

static void work(void *context, sy_team *team, size_t number) {
  const crew *c = context;
  worker self = {
      c, team, c->members[number - 1].channel, *c->workers->request,
      .findings = {.fields = json_object(), .lines = json_array(), .warnings = json_array()}};
  self.request.notices = (sy_notices){0};
  self.request.runs_ahead = true;
  sy_error ignored;  // the run meets it again
  if (refuse_printing()) go_through_graphs(&self, &ignored);
  sy_channel_end(self.channel, team);
}

// In the run's own process

void sy_workers_stop(sy_workers *workers) {
  crew *c = workers->crew;
  if (!c) return;
  sy_error death;
  if (c->team && sy_team_end(c->team, &death) != SY_OK)
    sy_notify(&workers->request->notices, "%s: going on with fewer jobs", death.message);
  for (size_t i = 0; i < c->count; i++) sy_channel_free(c->members[i].channel);
  sy_shared_free(c->shared, sizeof *c->shared);
  free(c);
  workers->crew = NULL;
}

// The run holds neither an image nor golden's values, which leaves half its memory for the
// channels.
static sy_status start(sy_workers *workers, int64_t count, sy_device *device, sy_graphs *graphs,
                       sy_error *error) {
  crew *c = workers->crew = calloc(1, sizeof *c + (size_t)count * sizeof *c->members);
  if (!c) return sy_out_of_memory(error);
  *c = (crew){workers,
              device,
              graphs,
              workers->spec->max_memory / (count + 1),
              sy_shared_alloc(sizeof *c->shared),
              .count = (size_t)count};
  if (!c->shared) return sy_out_of_memory(error);
  c->shared->unclaimed = workers->request->graph_index;
  const int64_t capacity =
      sy_clamp(c->max_memory / 2 / count, LEAST_CHANNEL_BYTES, MOST_CHANNEL_BYTES);
  for (size_t i = 0; i < c->count; i++) {
    c->members[i].channel = sy_channel_open(i + 1, (size_t)capacity);
    if (!c->members[i].channel) return sy_out_of_memory(error);
  }
  return sy_team_start(c->count + 1, c->count + 1, work, c, &c->team, error);
}

static bool has_graph_at_hand(const crew *c, const member *m) {
  return m->state == BUSY && m->claim.graph_index == c->workers->request->graph_index;
}

// The team asks this every so often, which keeps the progress going.
static bool is_ready(void *context) {
  const crew *c = context;
  const sy_workers *workers = c->workers;
  workers->advance(workers->context, atomic_exchange(&c->shared->cycles, 0),
                   (double)atomic_exchange(&c->shared->macs, 0));
  for (const member *m = c->members; m < c->members + c->count; m++) {
    if ((m->state == CHOOSING || has_graph_at_hand(c, m)) && sy_channel_is_ready(m->channel))
      return true;
  }
  return false;
}

// Waits until the worker that has the graph at hand has ended it. NULL: none will.
static member *await_owner(crew *c) {
  for (bool may_come = true; may_come;) {
    may_come = false;
    for (member *m = c->members; m < c->members + c->count; m++) {
      if (m->state == CHOOSING && sy_channel_is_ready(m->channel)) {
        m->state = sy_channel_read(m->channel, c->team, &m->claim, sizeof m->claim) ? BUSY : GONE;
      }
      const bool is_owner = has_graph_at_hand(c, m);
      if (is_owner && sy_channel_is_ready(m->channel)) return m;
      may_come |= is_owner || m->state == CHOOSING;
    }
    may_come = may_come && sy_team_wait(c->team, is_ready, c);
  }
  return NULL;
}

static bool receive(crew *c, const sy_kernel_graph *graph, sy_simulation_result *result) {
  const sy_digest inputs = digest_inputs(graph);
  member *owner = await_owner(c);
  if (!owner || strcmp(owner->claim.inputs.text, inputs.text) != 0) return false;
  owner->state = CHOOSING;
  sy_error ignored;
  if (sy_simulation_result_open(result, graph, &ignored) == SY_OK &&
      sy_mail_receive(owner->channel, c->team, graph, result)) {
    return true;
  }
  sy_simulation_result_free(result);
  return false;
}

// No more than have graphs to take, and room for one like this.
static int64_t useful_count(const sy_workers *workers, const sy_graphs *graphs, int64_t needed) {
  const sy_request *request = workers->request;
  const int64_t expected = sy_max((int64_t)request->graph_count, request->passes);
  const int64_t left =
      graphs->operators.goes_on ? INT64_MAX : expected - (int64_t)request->graph_index;
  return sy_min(sy_min(workers->most, left), workers->spec->max_memory / sy_max(needed, 1) - 1);
}

bool sy_workers_take(sy_workers *workers, sy_device *device, sy_graphs *graphs,
                     sy_simulation_result *result) {
  const int64_t needed = sy_simulation_bytes(&graphs->kernels);
  if (workers->crew && needed > workers->crew->max_memory) sy_workers_stop(workers);
  const int64_t count =
      workers->crew ? (int64_t)workers->crew->count : useful_count(workers, graphs, needed);
  if (count < 2) return false;
  sy_error error;
  if (!workers->crew && start(workers, count, device, graphs, &error) != SY_OK) {
    sy_notify(&workers->request->notices, "%s: going on with fewer jobs", error.message);
  } else if (receive(workers->crew, &graphs->kernels, result)) {
    return true;
  }
  // Fewer have more memory each. If that was not what they lacked, this soon leaves none.
  workers->most = count / 2;
  sy_workers_stop(workers);
  return false;
}
