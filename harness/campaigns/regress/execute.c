// Runs one case.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/options/arguments.h"
#include "base/workers/team.h"
#include "csim/device/network.h"
#include "golden/interpreter/linked.h"
#include "golden/isa/format.h"
#include "harness/campaigns/regress/case.h"
#include "harness/check/counters.h"
#include "harness/check/lockstep/lockstep.h"
#include "harness/run/predicted.h"
#include "harness/workloads/workload.h"

typedef struct {
  const sy_case *test;
  const sy_testbench *testbench;
  sy_verdict *verdict;
  sy_probe_sums sums;
  const sy_link_streams *streams;  // NULL for a chip that is alone
  sy_outcome outcome;              // of a program
  uint64_t accesses;               // a hash of the RTL's, if the case is predicted
} execution;

static sy_status observe(void *context, const sy_probe *cycles, size_t count, sy_error *error) {
  (void)error;
  execution *e = context;
  sy_probe_sums_add(&e->sums, cycles, count);
  sy_cover_cycles(&e->verdict->coverage, cycles, count);
  for (size_t i = 0; i < count; i++) {
    e->verdict->activity = XXH64(&cycles[i], sizeof cycles[i], e->verdict->activity);
  }
  return SY_OK;
}

static void note_outcome(sy_verdict *verdict, const sy_outcome *outcome) {
  verdict->cycles = outcome->elapsed_cycles;
  verdict->fault = outcome->fault;
  verdict->activity = XXH64(outcome->counters, sizeof outcome->counters, verdict->activity);
  verdict->activity ^= outcome->polled;
}

static void hash_access(void *context, const sy_port_access *access) {
  uint64_t *hash = context;
  const uint64_t fields[] = {access->cycle,   access->address, access->bytes,
                             access->purpose, access->dram,    access->write};
  *hash = XXH64(fields, sizeof fields, *hash);
}

static sy_access_listener hashing_into(uint64_t *hash) {
  *hash = 0;
  return (sy_access_listener){hash_access, hash, .optional = true};
}

static sy_job job_for(execution *e) {
  sy_job job = e->testbench->job;
  job.timing = e->test->machine.dram;
  job.stress = e->test->stress;
  job.state_seed = e->test->state_seed;
  job.observer = (sy_observer){observe, e};
  if (e->test->predicted) job.accesses = hashing_into(&e->accesses);
  return job;
}

// The cycle model must equal the RTL in every figure that it gives. The fast prediction is made for
// far longer runs, so its cycles are only recorded.

// `op` is NULL for a figure of the whole run.
static sy_status agree(const char *name, const char *op, uint64_t predicted, uint64_t measured,
                       sy_verdict *verdict, sy_error *error) {
  if (predicted == measured) return SY_OK;
  sy_failure *failure = &verdict->divergence.failure;
  *failure = sy_wrong_value("prediction", (int64_t)measured, (int64_t)predicted);
  if (op) snprintf(failure->op, sizeof failure->op, "%s", op);
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "the predictor gives %" PRIu64 " for %s%s%s, and the RTL %" PRIu64
                 ". A change to the timing of rtl/ needs the same change in csim/predict/",
                 predicted, name, op ? " of " : "", op ? op : "", measured);
}

static sy_status compare_counters(const uint64_t *predicted, const sy_operand_sums *operands,
                                  const sy_outcome *outcome, sy_verdict *verdict, sy_error *error) {
  const uint64_t *measured = outcome->counters;
  verdict->predicted.made = true;
  verdict->predicted.rtl = measured[SY_COUNTER_CYCLES];
  verdict->predicted.cycle = predicted[SY_COUNTER_CYCLES];
  for (int i = 0; i < SY_COUNTER_COUNT; i++) {
    if (i == SY_COUNTER_SATURATIONS) continue;
    SY_TRY(agree(sy_counter_names[i], NULL, predicted[i], measured[i], verdict, error));
  }
  for (int i = 0; !outcome->operands.unknown && i < SY_OPERAND_SUMS; i++) {
    const sy_sum_name sum = sy_name_of_sum(i);
    char name[64];
    snprintf(name, sizeof name, "bytes_by_operand.%s.%s.%s", sum.memory, sum.operand,
             sum.direction);
    SY_TRY(agree(name, NULL, operands->bytes[i], outcome->operands.bytes[i], verdict, error));
  }
  return SY_OK;
}

static sy_status compare_accesses(const execution *e, uint64_t predicted, const sy_outcome *outcome,
                                  sy_error *error) {
  if (outcome->operands.unknown) return SY_OK;
  return agree("the hash of the address trace", NULL, predicted, e->accesses, e->verdict, error);
}

static sy_status compare_op(const char *op, const sy_op_figures *predicted,
                            const sy_op_figures *measured, sy_verdict *verdict, sy_error *error) {
  SY_TRY(agree("cycles", op, predicted->cycles, measured->cycles, verdict, error));
  SY_TRY(agree("macs", op, predicted->macs, measured->macs, verdict, error));
  for (int i = 0; i < SY_STATE_COUNT; i++) {
    SY_TRY(agree(sy_state_names[i], op, predicted->cycles_by_state[i], measured->cycles_by_state[i],
                 verdict, error));
  }
  return agree("dram_bytes", op, predicted->dram_bytes, measured->dram_bytes, verdict, error);
}

static sy_status check_graph_prediction(const execution *e, const sy_kernel_graph *graph,
                                        const sy_machine *machine,
                                        const sy_simulation_result *measured, sy_error *error) {
  sy_verdict *verdict = e->verdict;
  sy_progress progress = {0};
  uint64_t accesses = 0;
  SY_AUTO(sy_simulation_result) flow = {0}, cycle = {0};
  SY_TRY(sy_predict_graph(graph, machine, &progress, (sy_access_listener){0},
                          &(sy_predictor){SY_PREDICTOR_FLOW}, &flow, error));
  verdict->predicted.flow = flow.outcome.counters[SY_COUNTER_CYCLES];
  SY_TRY(sy_predict_graph(graph, machine, &progress, hashing_into(&accesses),
                          &(sy_predictor){SY_PREDICTOR_CYCLE}, &cycle, error));
  SY_TRY(compare_counters(cycle.outcome.counters, &cycle.outcome.operands, &measured->outcome,
                          verdict, error));
  for (size_t i = 0; i < graph->op_count; i++) {
    SY_TRY(compare_op(graph->ops[i].name, &cycle.ops[i], &measured->ops[i], verdict, error));
  }
  return compare_accesses(e, accesses, &measured->outcome, error);
}

// Random programs have millions of op numbers, so all become op 0.
static sy_status write_program(void *context, const sy_sink *sink, int64_t *times,
                               sy_error *error) {
  (void)times;
  const sy_words *words = context;
  sy_instruction instruction;
  for (size_t at = 0; sy_next_instruction(words->items, words->count, &at, &instruction);) {
    instruction.header.op = 0;
    SY_TRY(sink->put(sink->context, &instruction, error));
  }
  return SY_OK;
}

static sy_prediction_job prediction_job(const sy_case *test, sy_words *words,
                                        sy_predictor predictor) {
  return (sy_prediction_job){.geometry = test->machine.geometry,
                             .timing = test->machine.dram,
                             .predictor = predictor,
                             .op_count = 1,
                             .write = write_program,
                             .context = words};
}

static sy_status predict_program(const sy_prediction_job *job, sy_prediction *prediction,
                                 sy_error *error) {
  const sy_status status = sy_predict(job, prediction, error);
  free(prediction->ops);
  return status;
}

static sy_status check_program_prediction(const execution *e, int64_t address, sy_error *error) {
  sy_words words = e->test->program;
  sy_prediction_job job = prediction_job(e->test, &words, SY_PREDICTOR_FLOW);
  sy_prediction prediction;
  SY_TRY(predict_program(&job, &prediction, error));
  e->verdict->predicted.flow = prediction.counters[SY_COUNTER_CYCLES];
  uint64_t accesses = 0;
  job.predictor = SY_PREDICTOR_CYCLE;
  job.accesses = hashing_into(&accesses);
  job.program_address = &address;
  SY_TRY(predict_program(&job, &prediction, error));
  SY_TRY(
      compare_counters(prediction.counters, &prediction.operands, &e->outcome, e->verdict, error));
  return compare_accesses(e, accesses, &e->outcome, error);
}

static sy_status check_program(execution *e, const sy_job *job, sy_error *error) {
  const sy_geometry *geometry = &e->test->machine.geometry;
  sy_verdict *verdict = e->verdict;
  sy_outcome *outcome = &e->outcome;
  sy_interpreted expected;
  const sy_status status = sy_lockstep_run(e->testbench->device, geometry, e->streams, job, outcome,
                                           &expected, &verdict->divergence, error);
  note_outcome(verdict, outcome);
  SY_TRY(status);
  sy_cover_run(&verdict->coverage, job, outcome, expected.wrapped_sums);
  // How far the chip gets before any other fault is a matter of timing.
  const bool exact = outcome->fault == SY_FAULT_NONE || outcome->fault == SY_FAULT_ILLEGAL;
  verdict->hash = XXH64(job->dram, exact ? SY_DATA_BYTES : 0, outcome->fault);
  if (!exact) return SY_OK;
  sy_cover_program(&verdict->coverage, geometry, job);
  return sy_check_counters(outcome, &e->sums, &verdict->divergence.failure, error);
}

static sy_status run_program(execution *e, sy_error *error) {
  sy_job job = job_for(e);
  SY_TRY(sy_place_test_program(&e->test->program, e->test->seed, &job, error));
  const sy_status status = check_program(e, &job, error);
  free(job.dram);
  if (status != SY_OK || !e->test->predicted) return status;
  return check_program_prediction(e, (int64_t)job.program_address, error);
}

// Linked chips run one at a time, since the regression keeps every core busy with cases.

typedef struct {
  sy_verdict verdict;
  sy_outcome outcome;
} chip_report;

typedef struct {
  execution *whole;
  sy_job jobs[SY_CASE_CHIPS];
  sy_interpreted_chip interpreted[SY_CASE_CHIPS];
  chip_report *reports;  // shared
} linked_execution;

static sy_status run_chip(void *context, size_t chip, struct sy_wires *links, sy_error *error) {
  const linked_execution *self = context;
  const sy_testbench *testbench = self->whole->testbench;
  const sy_link_streams streams = sy_recorded_streams(self->interpreted, chip);
  execution e = {.test = self->whole->test,
                 .testbench = testbench,
                 .verdict = &self->reports[chip].verdict,
                 .streams = &streams};
  sy_job job = self->jobs[chip];
  job.observer.context = &e;
  job.links = links;
  job.stress.seed += chip;
  if (chip != testbench->waves_chip) job.waves_path = NULL;
  const sy_status status = check_program(&e, &job, error);
  self->reports[chip].outcome = e.outcome;
  return status;
}

static sy_status compare_chip(const sy_prediction *predicted, const sy_outcome *measured,
                              sy_verdict *verdict, sy_error *error) {
  const sy_link_counts *a = &predicted->links, *b = &measured->links;
  SY_TRY(compare_counters(predicted->counters, &predicted->operands, measured, verdict, error));
  verdict->predicted.flow = verdict->predicted.cycle;  // linked chips are never sampled
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    SY_TRY(agree("the bytes sent", NULL, a->sent_bytes[port], b->sent_bytes[port], verdict, error));
  }
  SY_TRY(agree("the bytes from links", NULL, a->loaded_bytes, b->loaded_bytes, verdict, error));
  SY_TRY(agree("the bytes to links", NULL, a->stored_bytes, b->stored_bytes, verdict, error));
  return agree("link_wait_cycles", NULL, a->wait_cycles, b->wait_cycles, verdict, error);
}

static sy_status check_linked_prediction(const linked_execution *self, sy_error *error) {
  sy_case test = *self->whole->test;
  sy_verdict *verdict = self->whole->verdict;
  sy_prediction_job jobs[SY_CASE_CHIPS];
  sy_prediction predictions[SY_CASE_CHIPS];
  for (size_t i = 0; i < test.chip_count; i++) {
    jobs[i] = prediction_job(&test, &test.chips[i].program, SY_PREDICTOR_CYCLE);
    jobs[i].links = &test.chips[i].ends;
    jobs[i].number = (int64_t)i;
  }
  sy_status status = sy_predict_together(jobs, test.chip_count, predictions, error);
  if (status == SY_ERROR_HARDWARE) verdict->divergence.failure.kind = "prediction";
  for (size_t i = 0; i < test.chip_count; i++) {
    free(predictions[i].ops);
    if (status != SY_OK) continue;
    status = compare_chip(&predictions[i], &self->reports[i].outcome, verdict, error);
    if (status != SY_OK) sy_fail(error, status, "chip %zu: %s", verdict->chip = i, error->message);
  }
  return status;
}

static void add_report(sy_verdict *whole, const chip_report *chip) {
  const uint64_t activity[] = {chip->verdict.activity, chip->outcome.links.wait_cycles};
  if (chip->verdict.cycles > whole->cycles) whole->cycles = chip->verdict.cycles;
  whole->hash = XXH64(&chip->verdict.hash, sizeof whole->hash, whole->hash);
  whole->activity = XXH64(activity, sizeof activity, whole->activity);
  for (int i = 0; i < SY_COVERAGE_WORDS; i++)
    whole->coverage.bins[i] |= chip->verdict.coverage.bins[i];
}

static sy_status check_linked(linked_execution *self, sy_error *error) {
  const sy_case *test = self->whole->test;
  sy_verdict *verdict = self->whole->verdict;
  sy_node nodes[SY_CASE_CHIPS];
  for (size_t i = 0; i < test->chip_count; i++) {
    sy_job *job = &self->jobs[i];
    *job = job_for(self->whole);
    SY_TRY(sy_place_test_program(&test->chips[i].program, test->seed + i, job, error));
    nodes[i] = (sy_node){test->chips[i].ends, test->machine.geometry.bus_bytes, (int64_t)i};
    self->interpreted[i] = (sy_interpreted_chip){
        .geometry = test->machine.geometry,
        .boot = {job->dram, job->dram_bytes, job->program_address, job->program_words, false},
        .number = (int64_t)i};
    memcpy(self->interpreted[i].peers, nodes[i].ends.peers, sizeof nodes[i].ends.peers);
  }
  SY_TRY(sy_interpret_linked(self->interpreted, test->chip_count, error));
  const sy_network network = {nodes, test->chip_count, 1, run_chip, self};
  const sy_status status = sy_network_run(&network, &verdict->chip, error);
  for (size_t i = 0; i < test->chip_count; i++) add_report(verdict, &self->reports[i]);
  verdict->divergence = self->reports[verdict->chip].verdict.divergence;
  return status == SY_OK && test->predicted ? check_linked_prediction(self, error) : status;
}

static sy_status run_linked(execution *e, sy_error *error) {
  const size_t bytes = SY_CASE_CHIPS * sizeof(chip_report);
  linked_execution self = {.whole = e, .reports = sy_shared_alloc(bytes)};
  const sy_status status = self.reports ? check_linked(&self, error) : sy_out_of_memory(error);
  for (size_t i = 0; i < SY_CASE_CHIPS; i++) {
    free(self.jobs[i].dram);
    sy_interpreted_chip_free(&self.interpreted[i]);
  }
  sy_shared_free(self.reports, bytes);
  return status;
}

static sy_status cover_image(void *context, const sy_image *image, sy_job *job, sy_error *error) {
  (void)image;
  (void)error;
  execution *e = context;
  sy_cover_program(&e->verdict->coverage, &e->test->machine.geometry, job);
  return SY_OK;
}

static sy_status simulate(execution *e, const sy_kernel_graph *graph, const sy_machine *machine,
                          sy_outcome *outcome, sy_error *error) {
  const sy_simulation simulation = {.graph = graph,
                                    .machine = machine,
                                    .device = e->testbench->device,
                                    .job = job_for(e),
                                    .prepare = cover_image,
                                    .context = e};
  SY_AUTO(sy_simulation_result) result = {0};
  sy_status status = sy_simulate_in_lockstep(&simulation, &result, &e->verdict->divergence, error);
  if (status == SY_OK && e->test->predicted) {
    status = check_graph_prediction(e, graph, machine, &result, error);
  }
  *outcome = result.outcome;
  note_outcome(e->verdict, outcome);
  e->verdict->hash = result.output_hash;
  sy_cover_run(&e->verdict->coverage, &simulation.job, outcome, result.wrapped_sums);
  return status;
}

static sy_status violate_property(execution *e, uint64_t expected, uint64_t actual) {
  e->verdict->divergence.failure = sy_wrong_value("claim", (int64_t)expected, (int64_t)actual);
  return SY_ERROR_HARDWARE;
}

// A read counts to the end of its bus word, so a row may count up to one word more than it has.
static sy_status check_moves_once(execution *e, const sy_kernel_graph *graph,
                                  const sy_outcome *outcome, sy_error *error) {
  uint64_t once = 0;
  uint64_t slack = 0;
  for (const sy_tensor *t = graph->tensors; t < graph->tensors + graph->tensor_count; t++) {
    once += (uint64_t)sy_tensor_bytes(t);
    if (t->role == SY_ROLE_INPUT)
      slack += (uint64_t)(t->rows * (e->test->machine.geometry.bus_bytes - 1));
  }
  const uint64_t moved = outcome->counters[SY_COUNTER_DRAM_WEIGHT_BYTES] +
                         outcome->counters[SY_COUNTER_DRAM_ACTIVATION_BYTES];
  if (moved >= once && moved <= once + slack) return SY_OK;
  return sy_fail(error, violate_property(e, once, moved),
                 "%" PRIu64 " bytes crossed the bus for tensors of %" PRIu64 ", which fit in SRAM",
                 moved, once);
}

// A program for half the SRAM runs unchanged on the whole, so one model serves both.
static sy_status run_graph(execution *e, const sy_kernel_graph *graph, sy_error *error) {
  const sy_property property = e->test->property;
  sy_machine poorer = e->test->machine;
  if (property == SY_PROPERTY_BANDWIDTH) poorer.dram.cycles *= 2;
  if (property == SY_PROPERTY_SRAM)
    poorer.geometry.sram_kib = sy_ceil_div(poorer.geometry.sram_kib, 2);
  const bool compares = property == SY_PROPERTY_BANDWIDTH || property == SY_PROPERTY_SRAM;
  sy_outcome poor = {0};
  sy_outcome rich = {0};
  if (compares) SY_TRY(simulate(e, graph, &poorer, &poor, error));
  SY_TRY(simulate(e, graph, &e->test->machine, &rich, error));
  if (property == SY_PROPERTY_MOVES_ONCE) return check_moves_once(e, graph, &rich, error);
  if (!compares || rich.elapsed_cycles <= poor.elapsed_cycles + poor.elapsed_cycles / 20)
    return SY_OK;
  return sy_fail(error, violate_property(e, poor.elapsed_cycles, rich.elapsed_cycles),
                 "it takes %" PRIu64 " cycles, but only %" PRIu64 " with half the %s",
                 rich.elapsed_cycles, poor.elapsed_cycles,
                 property == SY_PROPERTY_SRAM ? "SRAM" : "DRAM bandwidth");
}

static sy_status build_and_run(execution *e, const sy_workload *workload,
                               const sy_option_value *options, sy_error *error) {
  sy_request request = {.options = options,
                        .machine = &e->test->machine,
                        .as_stimulus = e->test->stimulus_only,
                        .seed = e->test->seed,
                        .data_dir = e->testbench->data_dir,
                        .max_memory = SY_DEFAULT_MAX_MEMORY};
  sy_graphs graphs = {0};
  sy_status status = workload->open ? workload->open(&request, error) : SY_OK;
  if (status == SY_OK) status = sy_workload_build(workload, &request, true, &graphs, error);
  if (status == SY_OK) status = run_graph(e, &graphs.kernels, error);
  sy_graphs_free(&graphs);
  if (workload->close) workload->close(request.state);
  return status;
}

// The options go through the parser of the command line, so that a replay means the same.
static sy_status run_workload(execution *e, sy_error *error) {
  const sy_workload *workload = sy_workload_find(e->test->workload);
  const sy_option_table table = {workload->name, workload->options, workload->option_count};
  const sy_option_table *const tables[] = {&table, NULL};
  SY_AUTO(sy_text) command = {0};
  SY_AUTO(sy_strings) words = {0};
  SY_AUTO(sy_arguments) arguments = {0};
  sy_option_value options[SY_MAX_OPTIONS];
  sy_case_command(e->test, &command);
  sy_strings_add_words(&words, sy_text_string(&command));
  SY_TRY(sy_strings_status(&words, error));
  SY_TRY(sy_arguments_split((int)words.count, words.items, tables, &arguments, error));
  SY_TRY(sy_arguments_read(&arguments, &table, options, error));
  return build_and_run(e, workload, options, error);
}

void sy_case_run(const sy_case *test, const sy_testbench *testbench, sy_verdict *verdict) {
  *verdict = (sy_verdict){0};
  execution e = {.test = test, .testbench = testbench, .verdict = verdict};
  verdict->status = (test->workload         ? run_workload
                     : test->chip_count > 0 ? run_linked
                                            : run_program)(&e, &verdict->error);
}
