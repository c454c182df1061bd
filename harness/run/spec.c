// The common options, and the way from arguments to a spec and back to a command.
#include "harness/run/spec.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/process.h"
#include "base/random.h"
#include "harness/machine/file.h"
#include "harness/machine/settings.h"
#include "harness/run/simulation.h"

enum { MACHINE, ARRAY, SET };
static const sy_option machine_options[] = {
    {"machine", SY_OPTION_PATH, "NAME|FILE",
     .help = "A preset, a file of settings, or a SCALE-Sim .cfg"},
    {"array", SY_OPTION_TEXT, "ROWSxCOLS", .help = "The array's size, from 2x2 to 256x256"},
    {"set", SY_OPTION_TEXT, "KEY=VALUE", .help = "Overrides a setting", .repeats = true},
};

enum { TENSOR, PIPELINE, MICROBATCHES, FFN_MACHINE, FFN_CHIPS };
static const sy_option system_options[] = {
    {"tensor-parallel", SY_OPTION_INTEGER, "T", "1", "Splits each layer over a ring of T chips",
     .low = 1, .high = SY_MAX_RING},
    {"pipeline-parallel", SY_OPTION_INTEGER, "P", "1",
     "Splits the layers into P stages, each with its own ring", .low = 1, .high = SY_MAX_CHIPS},
    {"microbatches", SY_OPTION_INTEGER, "N", NULL,
     "Cuts a pass into at most N parts, so that the rings overlap; by default one for each stage",
     .low = 1, .high = SY_MAX_MICROBATCHES},
    {"ffn-machine", SY_OPTION_PATH, "NAME|FILE",
     .help = "Runs the feed-forward networks on a second ring, of this machine. --array and --set "
             "do not change it"},
    {"ffn-chips", SY_OPTION_INTEGER, "N", NULL,
     "Chips in that ring, or 0 for no such ring; by default as many as in the first",
     .high = SY_MAX_RING},
};

static const sy_option jobs_option = {
    "jobs",
    SY_OPTION_INTEGER,
    "N",
    NULL,
    "Chips, or programs of one chip, simulated at a time (default: one on each core)",
    .low = 1,
    .high = 512};

enum { BACKEND, PREDICTOR, GRID, RTL, PARAM, DEFINE };
static const sy_option device_options[] = {
    // The choices follow sy_backend, sy_predictor and sy_grid.
    {"backend", SY_OPTION_CHOICE, "verilator|systemc|predict", "verilator",
     .help = "What simulates the chip; predict gives its timing alone, with no RTL"},
    {"predictor", SY_OPTION_CHOICE, "auto|cycle|flow", "auto",
     .help = "For predict: cycle is exact, flow is fast; auto takes flow for long runs"},
    {"grid", SY_OPTION_CHOICE, "auto|cells|flat", "auto",
     .help = "cells has a module for each PE, flat is faster; auto follows size and edits"},
    {"rtl", SY_OPTION_PATH, "DIR", .help = "An edited copy of rtl/"},
    {"param", SY_OPTION_TEXT, "NAME=VALUE", .help = "A parameter that you added to the top module",
     .repeats = true},
    {"define", SY_OPTION_TEXT, "NAME", .help = "A Verilog macro, or NAME=VALUE", .repeats = true},
};

enum { SEED, MAX_MEMORY, LOCKSTEP, NO_LOCATE, STRESS };
static const sy_option run_options[] = {
    {"seed", SY_OPTION_INTEGER, "N", "1", "Selects the random data", .high = INT64_MAX},
    {"max-memory", SY_OPTION_TEXT, "SIZE", "4GiB",
     .help = "Refuses a run that needs more; bytes, or with K, M, G or T"},
    {"lockstep", SY_OPTION_FLAG, .help = "Checks every write of the chip as it lands"},
    {"no-locate", SY_OPTION_FLAG, .help = "Does not run again in lockstep after a wrong result"},
    {"stress", SY_OPTION_FLAG, .help = "The DRAM stalls, delays and reorders, as --seed selects"},
};

enum { TRACE, TRACE_EVERY, ADDRESS_TRACE, WAVES };
static const sy_option trace_options[] = {
    {"trace", SY_OPTION_FLAG,
     .help = "Writes cycles.csv, with a row for each cycle, and a timeline for Perfetto"},
    {"trace-every", SY_OPTION_INTEGER, "N", NULL, "The same, with each row summed over N cycles",
     .low = 1, .high = INT64_MAX},
    {"address-trace", SY_OPTION_FLAG,
     .help = "Writes each SRAM and DRAM access, by cycle and operand, and a trace for DRAMsim3"},
    {"waves", SY_OPTION_TEXT, "all|FROM:TO", .help = "Writes waves.fst for these cycles"},
};

enum { DUMP_GRAPH, DUMP_PROGRAM, PROGRAM };
static const sy_option program_options[] = {
    {"dump-graph", SY_OPTION_FLAG, .help = "Writes the operators and their kernels to graph.txt"},
    {"dump-program", SY_OPTION_FLAG, .help = "Writes the chip's program to program.txt"},
    {"program", SY_OPTION_PATH, "FILE", .help = "Runs an edited copy of that file instead"},
};

static const sy_option output_options[] = {
    {"out", SY_OPTION_PATH, "DIR", .help = "The folder for results; by default a new one in out/"},
    {"json", SY_OPTION_FLAG, .help = "Prints only JSON on standard output"},
};

const sy_option_table sy_machine_options = {"Machine", machine_options, SY_LENGTH(machine_options)};
const sy_option_table sy_system_options = {"Several chips", system_options,
                                           SY_LENGTH(system_options)};
const sy_option_table sy_jobs_options = {"Cores", &jobs_option, 1};
const sy_option_table sy_device_options = {"Simulator", device_options, SY_LENGTH(device_options)};
const sy_option_table sy_run_options = {"Run", run_options, SY_LENGTH(run_options)};
const sy_option_table sy_trace_options = {"Logs", trace_options, SY_LENGTH(trace_options)};
const sy_option_table sy_program_options = {"Program", program_options, SY_LENGTH(program_options)};
const sy_option_table sy_output_options = {"Output", output_options, SY_LENGTH(output_options)};

// The machine file comes first, and the overrides follow in the order typed.
static sy_status read_machine(const sy_arguments *arguments, sy_run_spec *spec, sy_error *error) {
  sy_option_value values[SY_LENGTH(machine_options)];
  SY_TRY(sy_arguments_read(arguments, &sy_machine_options, values, error));
  sy_settings settings = {0};
  spec->machine_name = values[MACHINE].text;
  if (spec->machine_name) {
    SY_TRY(sy_settings_load(&settings, spec->machine_name, spec->device.data_dir,
                            spec->device.notices, error));
  }
  for (size_t i = 0; i < arguments->count; i++) {
    const char *name = arguments->items[i].option->name, *text = arguments->items[i].text;
    sy_status status = SY_OK;
    if (strcmp(name, "array") == 0) status = sy_settings_set(&settings, name, text, error);
    if (strcmp(name, "set") == 0) status = sy_settings_assign(&settings, text, error);
    if (status != SY_OK) return sy_fail(error, status, "--%s: %s", name, error->message);
  }
  return sy_settings_resolve(&settings, &spec->machine, error);
}

// What a workload must allow, to take each of the options.
static const int splits_needed[SY_LENGTH(system_options)] = {[TENSOR] = SY_SPLITS_TENSORS,
                                                             [PIPELINE] = SY_SPLITS_LAYERS,
                                                             [MICROBATCHES] = SY_SPLITS_HALVES,
                                                             [FFN_MACHINE] = SY_SPLITS_HALVES,
                                                             [FFN_CHIPS] = SY_SPLITS_HALVES};

static sy_status check_splits(const sy_workload *workload, const sy_option_value *values,
                              sy_error *error) {
  for (size_t i = 0; i < SY_LENGTH(system_options); i++) {
    if (!values[i].given || (int)workload->splits >= splits_needed[i]) continue;
    SY_AUTO(sy_text) others = {0};
    for (size_t w = 0; sy_workload_at(w); w++) {
      if ((int)sy_workload_at(w)->splits < splits_needed[i]) continue;
      sy_text_printf(&others, "%s%s", others.length ? ", " : "", sy_workload_at(w)->name);
    }
    return sy_fail(error, SY_ERROR_INPUT, "%s does not take --%s. The workloads that do are %s",
                   workload->name, system_options[i].name, sy_text_string(&others));
  }
  if (values[FFN_MACHINE].given) return SY_OK;
  if (values[FFN_CHIPS].given)
    return sy_fail(error, SY_ERROR_INPUT, "--ffn-chips needs --ffn-machine");
  if (!values[MICROBATCHES].given || values[PIPELINE].given) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "--microbatches needs --pipeline-parallel or --ffn-machine: one ring has no other "
                 "to overlap with");
}

static sy_status read_ffn_machine(const char *name, sy_run_spec *spec, sy_error *error) {
  sy_machine *machine = &spec->system.ffn_machine;
  sy_settings settings = {0};
  sy_status status =
      sy_settings_load(&settings, name, spec->device.data_dir, spec->device.notices, error);
  if (status == SY_OK) status = sy_settings_resolve(&settings, machine, error);
  if (status != SY_OK) return sy_fail(error, status, "--ffn-machine: %s", error->message);
  if (spec->system.ffn_chips == 0) return SY_OK;
  spec->ffn_machine_name = name;
  if (machine->weight_bits == spec->machine.weight_bits) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "--ffn-machine: its weight_bits is %" PRId64 " and the first machine's is %" PRId64
                 ", so the values would not be those of one chip. --set does not change it: give "
                 "a file with weight_bits = %" PRId64,
                 machine->weight_bits, spec->machine.weight_bits, spec->machine.weight_bits);
}

// A count of 1 for the stages, or of 0 for the second ring, lets a sweep start from a system
// without them.
static sy_status read_system(const sy_arguments *arguments, sy_run_spec *spec, sy_error *error) {
  sy_option_value values[SY_LENGTH(system_options)], jobs;
  SY_TRY(sy_arguments_read(arguments, &sy_system_options, values, error));
  SY_TRY(sy_arguments_read(arguments, &sy_jobs_options, &jobs, error));
  SY_TRY(check_splits(spec->workload, values, error));
  spec->jobs = jobs.given ? jobs.number : (int64_t)sy_core_count();
  sy_system *system = &spec->system;
  system->tensor = values[TENSOR].number;
  system->pipeline = values[PIPELINE].number;
  if (values[FFN_MACHINE].given) {
    system->ffn_chips = values[values[FFN_CHIPS].given ? FFN_CHIPS : TENSOR].number;
    SY_TRY(read_ffn_machine(values[FFN_MACHINE].text, spec, error));
  }
  if (sy_has_several_rings(system)) system->microbatches = values[MICROBATCHES].number;
  const int64_t chips = sy_chip_count(system);
  if (chips > SY_MAX_CHIPS) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--pipeline-parallel: that makes %" PRId64
                   " chips, and the most is %d. Rings "
                   "of this size allow %" PRId64 " stages",
                   chips, SY_MAX_CHIPS, SY_MAX_CHIPS / (chips / system->pipeline));
  }
  if (chips == 1 || !spec->program_path) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "--program is one chip's, and this run has %" PRId64 " chips", chips);
}

static sy_status check_dataflow(const sy_run_spec *spec, sy_error *error) {
  if (!spec->machine.input_stationary && !spec->system.ffn_machine.input_stationary) return SY_OK;
  if (spec->workload->swaps) {
    if (sy_chip_count(&spec->system) == 1) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "dataflow=is takes one chip. With several, use ws or os");
  }
  SY_AUTO(sy_text) others = {0};
  for (size_t w = 0; sy_workload_at(w); w++) {
    if (sy_workload_at(w)->swaps)
      sy_text_printf(&others, "%s%s", others.length ? ", " : "", sy_workload_at(w)->name);
  }
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s takes only dataflow=ws or os. The workloads that take is are %s",
                 spec->workload->name, sy_text_string(&others));
}

static sy_status read_device(const sy_arguments *arguments, sy_run_spec *spec, sy_error *error) {
  sy_option_value values[SY_LENGTH(device_options)];
  SY_TRY(sy_arguments_read(arguments, &sy_device_options, values, error));
  sy_arguments_collect(arguments, device_options[PARAM].name, &spec->parameters);
  sy_arguments_collect(arguments, device_options[DEFINE].name, &spec->defines);
  sy_device_config *device = &spec->device;
  device->backend = (sy_backend)values[BACKEND].number;
  spec->predictor = (sy_predictor)values[PREDICTOR].number;
  device->grid = (sy_grid)values[GRID].number;
  device->geometry = spec->machine.geometry;
  device->rtl_dir = values[RTL].text;
  device->parameters = (const char *const *)spec->parameters.items;
  device->parameter_count = spec->parameters.count;
  device->defines = (const char *const *)spec->defines.items;
  device->define_count = spec->defines.count;
  SY_TRY(sy_strings_status(&spec->parameters, error));
  return sy_strings_status(&spec->defines, error);
}

// Units are powers of 1024, however they are spelled: 4G, 4GB and 4GiB are the same.
static bool parse_size(const char *text, int64_t *bytes) {
  static const char *const units[] = {"", "K", "M", "G", "T"};
  const sy_option real = {.kind = SY_OPTION_REAL, .low = 1, .high = INT64_MAX};
  const size_t digits = strspn(text, "0123456789.");
  const char *unit = text + digits + strspn(text + digits, " ");
  char number[32];
  sy_option_value value;
  sy_error ignored;
  if (digits >= sizeof number) return false;
  snprintf(number, sizeof number, "%.*s", (int)digits, text);
  if (sy_option_parse(&real, number, &value, &ignored) != SY_OK) return false;
  for (size_t i = 0; i < SY_LENGTH(units); i++) {
    if (strncasecmp(unit, units[i], strlen(units[i])) != 0) continue;
    const char *rest = unit + strlen(units[i]);
    if (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0) continue;
    const double size = (double)value.number / SY_REAL_ONE * (double)(INT64_C(1) << (10 * i));
    *bytes = size < 0x1p62 ? (int64_t)size : INT64_C(1) << 62;
    return *bytes > 0;
  }
  return false;
}

// It always stalls, so stall_percent tells whether a run has stress.
static sy_stress draw_stress(uint64_t seed) {
  sy_random random = {~seed};
  const uint64_t bits = sy_random_next(&random);
  return (sy_stress){.seed = sy_random_next(&random),
                     .stall_percent = 1 + (int)((bits >> 32) % 90),
                     .extra_latency = bits & 1 ? (int64_t)((bits >> 8) % 101) : 0,
                     .reorder = (bits & 2) != 0,
                     .wait_for_both = (bits & 12) == 0};
}

static sy_status read_run(const sy_arguments *arguments, sy_run_spec *spec, sy_error *error) {
  sy_option_value values[SY_LENGTH(run_options)];
  SY_TRY(sy_arguments_read(arguments, &sy_run_options, values, error));
  spec->seed = (uint64_t)values[SEED].number;
  spec->device.monitor = values[LOCKSTEP].given;
  spec->no_locate = values[NO_LOCATE].given;
  if (values[STRESS].given) spec->stress = draw_stress(spec->seed);
  if (parse_size(values[MAX_MEMORY].text, &spec->max_memory)) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "--max-memory: '%s' is not a size, such as 512M or 8G",
                 values[MAX_MEMORY].text);
}

static sy_status read_window(const char *text, sy_run_spec *spec, sy_error *error) {
  spec->waves_to = UINT64_MAX;
  if (strcmp(text, "all") == 0) return SY_OK;
  char from_text[24], to_text[24], extra = 0;
  int64_t from = 0, to = 0;
  if (sscanf(text, "%23[0-9]:%23[0-9]%c", from_text, to_text, &extra) != 2 ||
      !sy_parse_integer(from_text, &from) || !sy_parse_integer(to_text, &to) || from > to) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--waves: '%s' is neither all nor a first and a last cycle, such as 100:300",
                   text);
  }
  spec->waves_from = (uint64_t)from;
  spec->waves_to = (uint64_t)to;
  return SY_OK;
}

static sy_status read_outputs(const sy_arguments *arguments, sy_run_spec *spec, sy_error *error) {
  sy_option_value program[SY_LENGTH(program_options)], trace[SY_LENGTH(trace_options)];
  SY_TRY(sy_arguments_read(arguments, &sy_program_options, program, error));
  SY_TRY(sy_arguments_read(arguments, &sy_trace_options, trace, error));
  spec->dump_graph = program[DUMP_GRAPH].given;
  spec->dump_program = program[DUMP_PROGRAM].given;
  spec->program_path = program[PROGRAM].text;
  spec->trace_every = trace[TRACE_EVERY].given ? trace[TRACE_EVERY].number : trace[TRACE].number;
  spec->address_trace = trace[ADDRESS_TRACE].given;
  spec->device.waves = trace[WAVES].given;
  return spec->device.waves ? read_window(trace[WAVES].text, spec, error) : SY_OK;
}

static sy_status check_backend(const sy_run_spec *spec, sy_error *error) {
  const sy_device_config *device = &spec->device;
  if (device->backend != SY_BACKEND_PREDICT) {
    if (spec->predictor == SY_PREDICTOR_AUTO) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "--predictor needs --backend predict");
  }
  const char *edit = device->rtl_dir           ? "rtl"
                     : device->parameter_count ? "param"
                     : device->define_count    ? "define"
                                               : NULL;
  if (edit) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--backend predict does not go with --%s: it reads no RTL, and knows only the "
                   "timing of the chip as shipped",
                   edit);
  }
  if (spec->address_trace && spec->predictor == SY_PREDICTOR_FLOW) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--address-trace does not go with --predictor flow, which leaves accesses out");
  }
  if (spec->address_trace && sy_chip_count(&spec->system) > 1) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--backend predict traces the addresses of one chip only. With several, "
                   "--address-trace needs a simulated chip");
  }
  const char *simulated = device->waves                ? "waves"
                          : spec->stress.stall_percent ? "stress"
                          : spec->trace_every          ? "trace"
                          : device->monitor            ? "lockstep"
                          : spec->program_path         ? "program"
                          : spec->dump_program         ? "dump-program"
                                                       : NULL;
  if (!simulated) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "--backend predict does not go with --%s, which needs a simulated chip",
                 simulated);
}

sy_status sy_run_spec_read(const sy_workload *workload, const sy_arguments *arguments,
                           const char *data_dir, sy_notices notices, sy_run_spec *spec,
                           sy_error *error) {
  *spec = (sy_run_spec){.workload = workload,
                        .device = {.data_dir = data_dir, .notices = notices},
                        .jobs = 1,
                        .executable = "systole"};
  if (workload) {
    const sy_option_table table = {workload->name, workload->options, workload->option_count};
    SY_TRY(sy_arguments_read(arguments, &table, spec->options, error));
  }
  SY_TRY(read_machine(arguments, spec, error));
  SY_TRY(read_device(arguments, spec, error));
  SY_TRY(read_run(arguments, spec, error));
  SY_TRY(read_outputs(arguments, spec, error));
  if (workload) SY_TRY(read_system(arguments, spec, error));
  if (workload) SY_TRY(check_dataflow(spec, error));
  return check_backend(spec, error);
}

void sy_run_spec_free(sy_run_spec *spec) {
  sy_strings_free(&spec->parameters);
  sy_strings_free(&spec->defines);
}

json_t *sy_run_spec_backend_json(const sy_run_spec *spec) {
  const sy_option_value value = {.text = "", .number = spec->device.backend};
  return sy_option_json(&device_options[BACKEND], &value);
}

static void append_text(sy_text *command, const sy_option *option, const char *text) {
  if (!option->positional) sy_text_printf(command, " --%s", option->name);
  if (option->kind == SY_OPTION_FLAG) return;
  sy_text_printf(command, " ");
  sy_text_quote(command, text);
}

static void append_path(sy_text *command, const sy_option *option, const char *path) {
  sy_path absolute;
  sy_error ignored;
  // A plain word may be a built-in name, even if a file of that name lies here.
  const bool maybe_name = strchr(option->form, '|') && !strpbrk(path, "./");
  const bool resolved =
      !maybe_name && path[0] != '/' && sy_path_resolve(&absolute, path, &ignored) == SY_OK;
  append_text(command, option, resolved ? absolute.text : path);
}

static void append_choice(sy_text *command, const sy_option *option, int64_t choice) {
  if (choice == 0) return;  // the default
  sy_text_printf(command, " --%s ", option->name);
  sy_option_format(option, choice, command);
}

void sy_run_spec_replay_simulator(const sy_run_spec *spec, sy_text *command) {
  const sy_device_config *device = &spec->device;
  append_choice(command, &device_options[BACKEND], device->backend);
  append_choice(command, &device_options[PREDICTOR], spec->predictor);
  append_choice(command, &device_options[GRID], device->grid);
  if (device->rtl_dir) append_path(command, &device_options[RTL], device->rtl_dir);
  for (size_t i = 0; i < device->parameter_count; i++) {
    append_text(command, &device_options[PARAM], device->parameters[i]);
  }
  for (size_t i = 0; i < device->define_count; i++) {
    append_text(command, &device_options[DEFINE], device->defines[i]);
  }
  if (device->free_clocks) append_text(command, &device_options[DEFINE], "SYSTOLE_FREE_CLOCKS");
}

void sy_run_spec_replay_device(const sy_run_spec *spec, sy_text *command) {
  sy_machine_replay(&spec->machine, command);
  sy_run_spec_replay_simulator(spec, command);
}

static void append_count(sy_text *command, int option, int64_t count, int64_t fallback) {
  if (count > fallback)
    sy_text_printf(command, " --%s %" PRId64, system_options[option].name, count);
}

// The links change nothing for one chip, and --jobs nothing at all.
static void replay_system(const sy_run_spec *spec, sy_text *command) {
  const sy_system *system = &spec->system;
  if (sy_chip_count(system) == 1) return;
  sy_machine_replay_links(&spec->machine, command);
  append_count(command, TENSOR, system->tensor, 1);
  append_count(command, PIPELINE, system->pipeline, 1);
  append_count(command, MICROBATCHES, system->microbatches, 0);
  if (spec->ffn_machine_name)
    append_path(command, &system_options[FFN_MACHINE], spec->ffn_machine_name);
  append_count(command, FFN_CHIPS, system->ffn_chips, 0);
}

void sy_run_spec_replay(const sy_run_spec *spec, sy_text *command) {
  sy_text_quote(command, spec->executable);
  sy_text_printf(command, " run %s", spec->workload->name);
  for (size_t i = 0; i < spec->workload->option_count; i++) {
    const sy_option_value *value = &spec->options[i];
    if (!value->given) continue;
    (value->is_path ? append_path : append_text)(command, &spec->workload->options[i], value->text);
  }
  sy_run_spec_replay_device(spec, command);
  replay_system(spec, command);
  sy_machine_replay_costs(&spec->machine, command);
  if (spec->program_path) append_path(command, &program_options[PROGRAM], spec->program_path);
  sy_text_printf(command, " --seed %" PRIu64, spec->seed);
  if (spec->device.monitor) append_text(command, &run_options[LOCKSTEP], "");
  if (spec->stress.stall_percent) append_text(command, &run_options[STRESS], "");
  if (spec->max_memory > SY_DEFAULT_MAX_MEMORY) {
    sy_text_printf(command, " --max-memory %" PRId64 "M", sy_ceil_div(spec->max_memory, 1 << 20));
  }
}

sy_simulation sy_run_spec_simulation(const sy_run_spec *spec, const sy_kernel_graph *graph,
                                     sy_device *device) {
  return (sy_simulation){.graph = graph,
                         .machine = &spec->machine,
                         .device = device,
                         .max_memory = spec->max_memory,
                         .job.stress = spec->stress};
}
