// The public interface. A chip is a list of arguments, from which the next run makes a spec, as the
// command line would.
#include "harness/api/systole.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/locate.h"
#include "base/version.h"
#include "golden/isa/format.h"
#include "harness/check/probe.h"
#include "harness/machine/file.h"
#include "harness/machine/settings.h"
#include "harness/run/simulation.h"
#include "harness/run/spec.h"
#include "harness/workloads/gemm.h"

#define PROGRAM_NAME "program"  // in messages

struct systole_chip {
  sy_error error;
  sy_status opened;  // and if that failed, why
  sy_error refusal;
  sy_path data_dir;
  sy_settings settings;
  sy_arguments arguments;  // for everything but the settings
  sy_strings texts;        // which they point to
  sy_run_spec spec;
  sy_device *device;  // NULL until a run needs it
  sy_outcome outcome;
  systole_cycle_callback callback;
  void *context;
  uint64_t cycle;
  bool stopped;
};

const char *systole_version(void) { return SY_VERSION; }

// A chip that failed to open must not pass for the default machine.
static sy_status check_opened(systole_chip *chip) {
  if (chip->opened != SY_OK) chip->error = chip->refusal;
  return chip->opened;
}

systole_status systole_open(const char *machine, systole_chip **chip) {
  systole_chip *self = *chip = calloc(1, sizeof *self);
  if (!self) return SYSTOLE_ERROR_ENVIRONMENT;
  self->opened = sy_locate_data(&self->data_dir, &self->refusal);
  if (self->opened == SY_OK && machine) {
    self->opened = sy_settings_load(&self->settings, machine, self->data_dir.text, (sy_notices){0},
                                    &self->refusal);
  }
  return (systole_status)check_opened(self);
}

static void drop_device(systole_chip *chip) {
  if (chip->device) sy_device_close(chip->device);
  chip->device = NULL;
}

void systole_close(systole_chip *chip) {
  if (!chip) return;
  drop_device(chip);
  sy_run_spec_free(&chip->spec);
  sy_strings_free(&chip->texts);
  free(chip->arguments.items);
  free(chip);
}

const char *systole_error(const systole_chip *chip) {
  return chip ? chip->error.message : "out of memory";
}

static sy_status read_spec(systole_chip *chip) {
  sy_run_spec_free(&chip->spec);
  return sy_run_spec_read(NULL, &chip->arguments, chip->data_dir.text, (sy_notices){0}, &chip->spec,
                          &chip->error);
}

static sy_status check_name(systole_chip *chip, const char *name, const void *value) {
  if (name && value) return SY_OK;
  sy_fail(&chip->error, SY_ERROR_INPUT, "the name or the value is NULL");
  return SY_ERROR_INPUT;
}

static sy_status set(systole_chip *chip, const char *name, const char *value) {
  sy_error *error = &chip->error;
  SY_TRY(check_opened(chip));
  SY_TRY(check_name(chip, name, value));
  drop_device(chip);
  const sy_option_table *table =
      strcmp(name, "max-memory") == 0 ? &sy_run_options : &sy_device_options;
  const size_t row = sy_options_find(table->options, table->count, name);
  if (row == table->count) {
    sy_settings changed = chip->settings;
    SY_TRY(sy_settings_set(&changed, name, value, error));
    chip->settings = changed;
    return SY_OK;
  }
  sy_strings_add(&chip->texts, "%s", value);
  SY_TRY(sy_strings_status(&chip->texts, error));
  const sy_argument argument = {&table->options[row], chip->texts.items[chip->texts.count - 1]};
  SY_TRY(SY_PUSH(&chip->arguments, argument, error));
  const sy_status status = read_spec(chip);
  if (status != SY_OK) chip->arguments.count--;
  return status;
}

systole_status systole_set(systole_chip *chip, const char *name, const char *value) {
  return (systole_status)set(chip, name, value);
}

static sy_status resolve(systole_chip *chip) {
  if (chip->device) return SY_OK;
  SY_TRY(check_opened(chip));
  SY_TRY(read_spec(chip));
  SY_TRY(sy_settings_resolve(&chip->settings, &chip->spec.machine, &chip->error));
  chip->spec.device.geometry = chip->spec.machine.geometry;
  return SY_OK;
}

systole_status systole_get(systole_chip *chip, const char *name, double *value) {
  sy_status status = check_name(chip, name, value);
  if (status == SY_OK) status = resolve(chip);
  if (status != SY_OK) return (systole_status)status;
  json_auto_t *settings = sy_machine_json(&chip->spec.machine);
  if (json_unpack(settings, "{sF}", name, value) == 0) return SYSTOLE_OK;
  return (systole_status)sy_fail(&chip->error, SY_ERROR_INPUT, "no setting called '%s' is a number",
                                 name);
}

static sy_status call_back(void *context, const sy_probe *cycles, size_t count, sy_error *error) {
  systole_chip *chip = context;
  for (const sy_probe *probe = cycles; chip->callback && probe < cycles + count; probe++) {
    const systole_cycle cycle = {.cycle = chip->cycle++,
                                 .state = sy_state_names[probe->state],
                                 .op = (uint32_t)probe->op,
                                 .active_pes = (uint32_t)probe->active_pes,
                                 .dram_read_bytes = (uint32_t)probe->dram_read_bytes,
                                 .dram_write_bytes = (uint32_t)probe->dram_write_bytes,
                                 .sram_read_bytes = (uint32_t)probe->sram_read_bytes,
                                 .sram_write_bytes = (uint32_t)probe->sram_write_bytes,
                                 .bank_reads = (uint64_t)probe->bank_reads,
                                 .bank_writes = (uint64_t)probe->bank_writes};
    chip->stopped = chip->stopped || chip->callback(chip->context, &cycle) != 0;
    if (chip->stopped) return sy_fail(error, SY_ERROR_INPUT, "the callback stopped the run");
  }
  return SY_OK;
}

void systole_on_cycle(systole_chip *chip, systole_cycle_callback callback, void *context) {
  chip->callback = callback;
  chip->context = context;
}

static sy_status begin_run(systole_chip *chip) {
  chip->outcome = (sy_outcome){0};
  chip->cycle = 0;
  chip->stopped = false;
  return resolve(chip);
}

static sy_status open_device(systole_chip *chip) {
  return chip->device ? SY_OK : sy_device_open(&chip->spec.device, &chip->device, &chip->error);
}

static systole_status end_run(const systole_chip *chip, sy_status status) {
  return chip->stopped ? SYSTOLE_STOPPED : (systole_status)status;
}

// The caller frees the graph, also after a failure.
static sy_status build_gemm(systole_chip *chip, sy_gemm gemm, sy_kernel_graph *graph) {
  if (sy_min(gemm.m, sy_min(gemm.n, gemm.k)) < 1 ||
      sy_max(gemm.m, sy_max(gemm.n, gemm.k)) > INT32_MAX) {
    return sy_fail(&chip->error, SY_ERROR_INPUT, "m, n and k must each be 1 to %d", INT32_MAX);
  }
  gemm.w_int4 = chip->spec.machine.weight_bits == 4;
  SY_TRY(sy_gemm_lower(&gemm, graph, &chip->error));
  return sy_simulation_check_memory(graph, chip->spec.max_memory, &chip->error);
}

static sy_status run_gemm(systole_chip *chip, sy_gemm gemm, const char *program, int32_t *c) {
  SY_AUTO(sy_kernel_graph) graph = {0};
  SY_TRY(begin_run(chip));
  SY_TRY(build_gemm(chip, gemm, &graph));
  SY_TRY(open_device(chip));
  const sy_simulation simulation = {.graph = &graph,
                                    .machine = &chip->spec.machine,
                                    .device = chip->device,
                                    .max_memory = chip->spec.max_memory,
                                    .job.observer = {call_back, chip},
                                    .assembly = {program, PROGRAM_NAME}};
  SY_AUTO(sy_simulation_result) result = {0};
  const sy_status status = sy_simulate(&simulation, &result, &chip->error);
  chip->outcome = result.outcome;
  SY_TRY(status);
  const size_t last = graph.tensor_count - 1;
  memcpy(c, result.outputs[last], (size_t)sy_tensor_bytes(&graph.tensors[last]));
  return SY_OK;
}

systole_status systole_gemm_with(systole_chip *chip, const char *program, int64_t m, int64_t n,
                                 int64_t k, const int8_t *a, const int8_t *w, int32_t *c) {
  if (!a || !w || !c) {
    return (systole_status)sy_fail(&chip->error, SY_ERROR_INPUT, "a matrix is NULL");
  }
  const sy_gemm gemm = {.m = m, .n = n, .k = k, .a = a, .w = w};
  return end_run(chip, run_gemm(chip, gemm, program, c));
}

systole_status systole_gemm(systole_chip *chip, int64_t m, int64_t n, int64_t k, const int8_t *a,
                            const int8_t *w, int32_t *c) {
  return systole_gemm_with(chip, NULL, m, n, k, a, w, c);
}

// A program does not depend on the values, so zeros stand in for them.
static sy_status dump(systole_chip *chip, sy_gemm gemm, sy_text *text) {
  SY_AUTO(sy_kernel_graph) graph = {0};
  SY_TRY(resolve(chip));
  SY_TRY(build_gemm(chip, gemm, &graph));
  for (sy_tensor *tensor = graph.tensors; tensor < graph.tensors + graph.tensor_count; tensor++) {
    if (tensor->role != SY_ROLE_INPUT) continue;
    tensor->borrowed = false;
    tensor->data = calloc(1, (size_t)sy_tensor_bytes(tensor));
    if (!tensor->data) return sy_out_of_memory(&chip->error);
  }
  sy_image image;
  SY_TRY(sy_image_build(&graph, &chip->spec.machine, chip->spec.max_memory, &image, &chip->error));
  const sy_status status = sy_assembly_dump(&graph, &image, text, &chip->error);
  sy_image_free(&image);
  return status;
}

systole_status systole_gemm_program(systole_chip *chip, int64_t m, int64_t n, int64_t k,
                                    char **program) {
  if (!program) {
    return (systole_status)sy_fail(&chip->error, SY_ERROR_INPUT,
                                   "the place for the program is NULL");
  }
  sy_text text = {0};
  const sy_status status = dump(chip, (sy_gemm){.m = m, .n = n, .k = k}, &text);
  if (status != SY_OK) sy_text_free(&text);
  *program = text.data;
  return (systole_status)status;
}

static sy_status run(systole_chip *chip, const char *program, void *dram, size_t dram_bytes) {
  SY_TRY(begin_run(chip));
  if (!program || (!dram && dram_bytes > 0)) {
    return sy_fail(&chip->error, SY_ERROR_INPUT, "the program or the DRAM is NULL");
  }
  if (dram_bytes > (uint64_t)chip->spec.max_memory / 2) {
    return sy_fail(&chip->error, SY_ERROR_INPUT,
                   "two copies of %zu bytes of DRAM do not fit in max-memory", dram_bytes);
  }
  SY_TRY(open_device(chip));
  const sy_machine *machine = &chip->spec.machine;
  const sy_job job = {.dram = dram,
                      .dram_bytes = dram_bytes,
                      .timing = machine->dram,
                      .observer = {call_back, chip}};
  return sy_assembly_run(&(sy_assembly){program, PROGRAM_NAME}, chip->device, &machine->geometry,
                         &job, &chip->outcome, &chip->error);
}

systole_status systole_run(systole_chip *chip, const char *program, void *dram, size_t dram_bytes) {
  return end_run(chip, run(chip, program, dram, dram_bytes));
}

const char *systole_counter_name(size_t index) {
  return index < SY_COUNTER_COUNT ? sy_counter_names[index] : NULL;
}

systole_status systole_counter(systole_chip *chip, const char *name, uint64_t *value) {
  if (check_name(chip, name, value) != SY_OK) return SYSTOLE_ERROR_INPUT;
  for (size_t i = 0; i < SY_COUNTER_COUNT; i++) {
    if (strcmp(sy_counter_names[i], name) != 0) continue;
    *value = chip->outcome.counters[i];
    return SYSTOLE_OK;
  }
  return (systole_status)sy_fail(&chip->error, SY_ERROR_INPUT, "no counter is called '%s'", name);
}
