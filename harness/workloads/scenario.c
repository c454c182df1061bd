#include "harness/workloads/scenario.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/table.h"

// Attention has several kernels for each head of each sequence, and a kernel takes about 2 KiB.
#define MAX_ATTENTION_HEADS (INT64_C(1) << 16)

// A model that reads images or features has one length.
static sy_status fit_reals(const sy_transformer *model, const char *option, bool given,
                           int64_t *length, sy_error *error) {
  if (!sy_reads_reals(model)) return SY_OK;
  if (given && *length != model->positions) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s: this model's input is always %" PRId64 " tokens long. Leave the option out",
                   option, model->positions);
  }
  *length = model->positions;
  return SY_OK;
}

sy_status sy_scenario_read(const sy_request *request, sy_scenario *scenario, sy_error *error) {
  const sy_option_value *options = request->options;
  sy_transformer *model = &scenario->model;
  SY_TRY(sy_transformer_find(options[SY_SCENARIO_MODEL].text, model, error));
  int64_t length = options[SY_SCENARIO_SEQ].number;
  SY_TRY(fit_reals(model, "--seq", options[SY_SCENARIO_SEQ].given, &length, error));
  const int64_t batch = options[SY_SCENARIO_BATCH].number;
  if (batch * model->attention.heads > MAX_ATTENTION_HEADS) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--batch may be at most %" PRId64 " for a model with %" PRId64 " heads",
                   MAX_ATTENTION_HEADS / model->attention.heads, model->attention.heads);
  }
  scenario->decode = options[SY_SCENARIO_PHASE].number == 1;
  if (scenario->decode && !sy_is_decoder(model) && !request->as_stimulus) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--phase decode: %s is an encoder. Its tokens all attend to each other, so it "
                   "has no KV cache and cannot add one token. Use --phase prefill",
                   options[SY_SCENARIO_MODEL].text);
  }
  scenario->pass = scenario->decode ? (sy_pass){batch, 1, length} : (sy_pass){batch, length, 0};
  if (sy_pass_rows(&scenario->pass) > (INT64_C(1) << 24)) {
    return sy_fail(error, SY_ERROR_INPUT, "--batch times --seq may be at most %d", 1 << 24);
  }
  return sy_check_window(model, sy_pass_context(&scenario->pass), error);
}

sy_status sy_scenario_read_source(const sy_option_value *source, sy_scenario *scenario,
                                  sy_error *error) {
  if (!sy_has_encoder(&scenario->model)) {
    if (!source->given) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "--source is for a model with an encoder and a decoder");
  }
  const sy_pass *pass = &scenario->pass;
  const sy_transformer encoder = sy_encoder_of(&scenario->model);
  scenario->source_tokens = source->given      ? source->number
                            : scenario->decode ? pass->past
                                               : pass->tokens;
  SY_TRY(fit_reals(&encoder, "--source", source->given, &scenario->source_tokens, error));
  if (pass->sequences * scenario->source_tokens <= (INT64_C(1) << 24)) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "--batch times --source may be at most %d", 1 << 24);
}

static sy_status check_count(const char *option, int64_t count, int64_t most, const char *why,
                             sy_error *error) {
  if (count <= most) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "--%s may be at most %" PRId64 ", %s", option, most, why);
}

sy_status sy_check_split(const sy_system *system, const sy_transformer *model, int64_t layers,
                         sy_error *error) {
  const bool encodes = sy_has_encoder(model);
  const int64_t heads =
      sy_min(model->attention.heads, encodes ? model->encoder.attention.heads : INT32_MAX);
  if (model->attention.latent_width > 0) {
    SY_TRY(check_count("tensor-parallel", system->tensor, 1,
                       "since latent attention is not split by heads", error));
  }
  if (encodes) {
    SY_TRY(check_count("pipeline-parallel", system->pipeline, 1,
                       "since every stage would need the encoder's result", error));
  }
  SY_TRY(check_count("tensor-parallel", system->tensor, heads, "the number of heads", error));
  return check_count("pipeline-parallel", system->pipeline, layers, "the number of layers", error);
}

int64_t sy_model_macs(const sy_kernel_graph *graph) {
  int64_t macs = 0;
  for (size_t i = 0; i < graph->op_count; i++) macs += graph->ops[i].macs;
  return macs;
}

void sy_report_model_macs(const sy_request *request, int64_t model_macs, const uint64_t *counters,
                          sy_findings *findings) {
  const double peak =
      (double)counters[SY_COUNTER_CYCLES] * sy_peak_macs(request->machine, &request->system);
  const double utilization = peak > 0 ? (double)model_macs / peak : 0;
  json_object_set_new(findings->fields, "model_macs", json_integer(model_macs));
  json_object_set_new(findings->fields, "model_utilization", json_real(utilization));
  if (counters[SY_COUNTER_MACS] > (uint64_t)model_macs) {
    sy_findings_say(
        findings->lines,
        "The model needs %.1f%% of these MACs. Counting only those, utilization is %.1f%%.",
        100 * (double)model_macs / (double)counters[SY_COUNTER_MACS], 100 * utilization);
  }
}

void sy_report_rate(const char *subject, double seconds, int64_t tokens, sy_findings *findings) {
  const double rate = (double)tokens / seconds;
  json_object_set_new(findings->fields, "latency_seconds", json_real(seconds));
  json_object_set_new(findings->fields, "tokens_per_second", json_real(rate));
  const char *unit = seconds >= 1 ? "s" : seconds >= 1e-3 ? "ms" : "us";
  const double scale = seconds >= 1 ? 1 : seconds >= 1e-3 ? 1e3 : 1e6;
  sy_cell shown = sy_grouped(llround(rate));
  if (rate < 100) snprintf(shown.text, sizeof shown.text, "%.3g", rate);
  sy_findings_say(findings->lines, "%s takes %.1f %s, which is %s tokens a second.", subject,
                  seconds * scale, unit, shown.text);
}

void sy_report_layer(const sy_request *request, const sy_graph_result *result, int64_t tokens,
                     sy_findings *findings) {
  sy_report_model_macs(request, sy_model_macs(result->graph), result->counters, findings);
  sy_report_rate("This one layer", result->seconds, tokens, findings);
}

void sy_report_head(const sy_transformer *model, sy_findings *findings) {
  if (model->other_task.text[0] == '\0') return;
  sy_findings_say(findings->warnings, "config.json names %s, but what ran ends in %s",
                  model->other_task.text,
                  model->head == SY_HEAD_MEAN ? "the mean of its rows" : "the next token's logits");
}

void sy_report_noise(double decibels, sy_findings *findings) {
  json_object_set_new(findings->fields, "snr_db", json_real(decibels));
  sy_findings_say(findings->lines, "Quantization error against float: %.1f dB of signal to noise.",
                  decibels);
}
