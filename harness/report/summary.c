// A run's result as JSON.
#include "harness/report/summary.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "base/version.h"
#include "csim/predict/validated.h"
#include "golden/isa/format.h"
#include "harness/machine/settings.h"
#include "harness/report/chips.h"
#include "harness/report/estimate.h"
#include "harness/report/figures.h"
#include "harness/report/limit/bottleneck.h"
#include "harness/report/operands.h"
#include "harness/report/rates.h"
#include "harness/report/trace/address_trace.h"

bool sy_summary_failed(const json_t *summary) { return sy_member_is(summary, "status", "fail"); }

bool sy_summary_predicted(const json_t *summary) {
  return sy_member_is(summary, "status", "predicted");
}

int64_t sy_chips_in(const json_t *summary) {
  return sy_max(sy_json_integer_at(summary, "system.chips"), 1);
}

static void put(json_t *object, const char *key, json_t *value) {
  json_object_set_new(object, key, value);
}

static void put_count(json_t *object, const char *key, uint64_t count) {
  put(object, key, json_integer((json_int_t)count));
}

static void put_known(json_t *object, const char *key, bool known, int64_t number) {
  put(object, key, known ? json_integer(number) : json_null());
}

json_t *sy_failure_json(const sy_failure *failure, const char *message) {
  json_t *object = json_object();
  put(object, "kind", sy_json_text_or_null(failure->kind));
  put(object, "op", sy_json_text_or_null(failure->op));
  put_known(object, "cycle", failure->has_cycle, (int64_t)failure->cycle);
  put(object, "tensor", sy_json_text_or_null(failure->tensor));
  put_known(object, "row", failure->tensor[0], failure->row);
  put_known(object, "col", failure->tensor[0], failure->col);
  put_known(object, "expected", failure->has_values, failure->expected);
  put_known(object, "actual", failure->has_values, failure->actual);
  put(object, "message", sy_json_text_or_null(message));
  return object;
}

static json_t *workload_json(const sy_run_spec *spec) {
  json_t *object = json_pack("{ss}", "name", spec->workload->name);
  for (size_t i = 0; i < spec->workload->option_count; i++) {
    const sy_option *option = &spec->workload->options[i];
    put(object, sy_option_key(option).text, sy_option_json(option, &spec->options[i]));
  }
  return object;
}

// What was asked for, and what answered. `spec` may be NULL.
static json_t *origin_json(const sy_run_spec *spec, const sy_run_result *result) {
  json_t *summary = json_pack("{siss}", "format", SY_SUMMARY_FORMAT, "version", SY_VERSION);
  if (!spec) return summary;
  const sy_device_info *device = &result->device;
  const bool predicted = result->predictor != SY_PREDICTOR_AUTO;
  const char *predictor = result->predictor == SY_PREDICTOR_FLOW ? "flow" : "cycle";
  const char *grid = device->grid == SY_GRID_FLAT ? "flat" : "cells";
  put(summary, "rtl_hash",
      sy_json_text_or_null(predicted ? SY_PREDICTOR_RTL_HASH : device->rtl_hash));
  put(summary, "verilator", sy_json_text_or_null(device->verilator));
  put(summary, "backend", sy_run_spec_backend_json(spec));
  put(summary, "predictor", sy_json_text_or_null(predicted ? predictor : NULL));
  put(summary, "grid", sy_json_text_or_null(device->grid != SY_GRID_AUTO ? grid : NULL));
  json_t *machine = sy_machine_json(&spec->machine);
  put(machine, "name", sy_json_text_or_null(spec->machine_name));
  put(summary, "machine", machine);
  sy_put_system(summary, spec);
  put(summary, "workload", workload_json(spec));
  put_count(summary, "seed", spec->seed);
  sy_text replay = {0};
  sy_run_spec_replay(spec, &replay);
  put(summary, "replay", sy_take_text(&replay));
  return summary;
}

static json_t *states_json(const uint64_t *cycles_by_state) {
  json_t *object = json_object();
  for (int i = 0; i < SY_STATE_COUNT; i++) put_count(object, sy_state_names[i], cycles_by_state[i]);
  return object;
}

void sy_put_counters(json_t *object, const uint64_t *counters, bool predicted) {
  for (int i = 0; i < SY_COUNTER_COUNT; i++) {
    if (i >= SY_COUNTER_STATE_COMPUTE && i <= SY_COUNTER_STATE_IDLE) continue;
    if (i >= SY_COUNTER_DRAM_WEIGHT_BYTES && i <= SY_COUNTER_DRAM_INSTRUCTION_BYTES) continue;
    put_count(object, sy_counter_names[i], counters[i]);
  }
  if (predicted) put(object, sy_counter_names[SY_COUNTER_SATURATIONS], json_null());
  put(object, "cycles_by_state", states_json(&counters[SY_COUNTER_STATE_COMPUTE]));
  json_t *classes = json_object();
  put_count(classes, "weights", counters[SY_COUNTER_DRAM_WEIGHT_BYTES]);
  put_count(classes, "activations", counters[SY_COUNTER_DRAM_ACTIVATION_BYTES]);
  put_count(classes, "kv_cache", counters[SY_COUNTER_DRAM_KV_CACHE_BYTES]);
  put_count(classes, "instructions", counters[SY_COUNTER_DRAM_INSTRUCTION_BYTES]);
  put(object, "dram_bytes_by_class", classes);
}

// Of what all chips could have done in those cycles.
static json_t *share_json(uint64_t done, uint64_t cycles, double each_cycle) {
  return json_real(sy_ratio((double)done, (double)cycles * each_cycle));
}

static void put_ratios(json_t *summary, const sy_run_spec *spec, const uint64_t *counters) {
  const uint64_t cycles = counters[SY_COUNTER_CYCLES], macs = counters[SY_COUNTER_MACS];
  const uint64_t bytes =
      counters[SY_COUNTER_DRAM_READ_BYTES] + counters[SY_COUNTER_DRAM_WRITE_BYTES];
  put(summary, "seconds", json_real(sy_machine_seconds(&spec->machine, cycles)));
  put(summary, "utilization",
      share_json(macs, cycles, sy_peak_macs(&spec->machine, &spec->system)));
  put(summary, "dram_utilization", share_json(bytes, cycles, sy_dram_bandwidth(spec)));
  put(summary, "macs_per_dram_byte", bytes ? json_real((double)macs / (double)bytes) : json_null());
}

static void put_explanation(json_t *summary, const sy_bottleneck *limit) {
  const sy_run_result *result = limit->run;
  put(summary, "floor_cycles",
      json_pack("{sIsIsI}", "array", (json_int_t)result->floor.array, "vector",
                (json_int_t)result->floor.vector, "dram", (json_int_t)result->floor.dram));
  put(summary, "spilled_bytes", json_integer(result->spilled_bytes));
  put(summary, "reloaded_bytes", json_integer(sy_reloaded_bytes(result)));
  put(summary, "limited_by", sy_json_text_or_null(sy_bottleneck_name(limit, NULL)));
  sy_text words = {0};
  if (result->counters[SY_COUNTER_CYCLES] > 0) sy_bottleneck_explain(limit, &words);
  put(summary, "explanation", sy_take_text(&words));
}

static json_t *op_json(const sy_bottleneck *limit, const sy_op_total *total) {
  const double peak = sy_peak_macs(&limit->spec->machine, &limit->spec->system);
  const sy_op_figures *figures = &total->figures;
  json_t *object = json_object();
  put(object, "name", sy_json_text(total->op.name));
  if (total->op.k > 0) {
    put(object, "m", json_integer(total->op.m));
    put(object, "n", json_integer(total->op.n));
    put(object, "k", json_integer(total->op.k));
  }
  put_count(object, "cycles", figures->cycles);
  put_count(object, "macs", figures->macs);
  put(object, "utilization", share_json(figures->macs, figures->cycles, peak));
  put_count(object, "dram_bytes", figures->dram_bytes);
  if (total->is_layer) {
    put_count(object, "array_cycles", total->array_cycles);
    put(object, SY_OPERANDS_FIELD, sy_operands_json(&total->operands));
  }
  put(object, "cycles_by_state", states_json(figures->cycles_by_state));
  put(object, "limited_by", sy_json_text_or_null(sy_bottleneck_name(limit, total)));
  return object;
}

// The run's own, and that its logs are one chip's.
static json_t *notes_json(const sy_run_spec *spec, const sy_run_result *result) {
  json_t *notes = json_copy(result->findings.lines);
  const bool observed = sy_writes_logs(spec) || spec->dump_program;
  if (observed && sy_chip_count(&spec->system) > 1) {
    sy_findings_say(notes,
                    "Logs, waves and dumped programs are of the first chip alone. Their cycles "
                    "count its programs end to end, and are not the system's.");
  }
  return notes;
}

static json_t *warnings_json(const sy_run_spec *spec, const sy_run_result *result) {
  json_t *warnings = json_copy(result->findings.warnings);
  if (spec->system.ffn_chips == 0) return warnings;
  json_auto_t *of_second = json_array();
  sy_machine_warn(&spec->system.ffn_machine, of_second);
  SY_JSON_EACH(warning, of_second)
  sy_findings_say(warnings, "--ffn-machine: %s", json_string_value(warning));
  const double first = fmax(1, spec->machine.real_chip.scale);
  const double second = fmax(1, spec->system.ffn_machine.real_chip.scale);
  if (first != second) {
    sy_findings_say(warnings,
                    "the two machines are 1/%g and 1/%g of their chips, so their speeds do not "
                    "relate as those chips' do, and no time is extrapolated",
                    first, second);
  }
  return warnings;
}

json_t *sy_summary_of_run(const sy_run_spec *spec, const sy_run_result *result) {
  SY_AUTO(sy_bottleneck) limit = {0};
  if (!sy_bottleneck_find(spec, result, &limit)) return NULL;
  const bool predicted = result->predictor != SY_PREDICTOR_AUTO;
  json_t *summary = origin_json(spec, result), *failure = json_null(), *ops = json_array();
  if (result->failed) {
    failure = sy_failure_json(&result->failure, result->message.message);
    sy_divergence_add_json(&result->divergence, failure);
  }
  put(summary, "status", json_string(predicted ? "predicted" : result->failed ? "fail" : "pass"));
  put(summary, "failure", failure);
  put_count(summary, "checked_elements", result->checked_elements);
  put(summary, "output_hash",
      result->checked_elements ? json_sprintf("%016" PRIx64, result->output_hash) : json_null());
  put_known(summary, "wrapped_sums", !predicted, (int64_t)result->wrapped_sums);
  sy_put_counters(summary, result->counters, predicted);
  put_ratios(summary, spec, result->counters);
  put_explanation(summary, &limit);
  put(summary, "estimates",
      sy_estimates_json(&spec->machine, &spec->system, result->counters[SY_COUNTER_CYCLES]));
  put(summary, "sim_seconds", json_real(result->sim_seconds));
  put(summary, "golden_seconds", json_real(result->golden_seconds));
  json_object_update_recursive(summary, result->findings.fields);
  sy_put_chips(summary, spec, result);
  sy_figures_put(summary, &spec->machine);
  put(summary, SY_OPERANDS_FIELD, sy_operands_json(&result->operands));
  if (spec->address_trace) put(summary, "address_trace", sy_address_trace_json());
  put(summary, "notes", notes_json(spec, result));
  put(summary, "warnings", warnings_json(spec, result));
  for (size_t i = 0; i < result->ops.count; i++) {
    json_array_append_new(ops, op_json(&limit, &result->ops.items[i]));
  }
  put(summary, "ops", ops);
  return summary;
}

json_t *sy_summary_without_figures(const sy_run_spec *spec, const char *kind, const char *message) {
  json_t *summary = origin_json(spec, &(sy_run_result){0});
  put(summary, "status", json_string("fail"));
  put(summary, "failure", sy_failure_json(&(sy_failure){.kind = kind}, message));
  return summary;
}
