#include "harness/workloads/seeded_pass.h"

#include <inttypes.h>

#include "harness/models/transformer/coding.h"
#include "harness/models/transformer/seeded.h"

#define MANY_WEIGHTS 50000000

static void seed_rows(sy_random *random, int64_t count, sy_element *rows) {
  for (int64_t i = 0; i < count; i++) {
    float real;
    sy_seed_reals(random, &real, 1, 0, 1);
    sy_encode_stream(&real, 1, (int32_t *)&rows[i]);
  }
}

static sy_status check_memory(const sy_request *request, const sy_seeded_pass *pass,
                              const sy_model_input *input, sy_error *error) {
  sy_walk counted = pass->run.walk;
  counted.arena.counting = true;
  SY_TRY(sy_walk_start(&counted, input, error));
  // The prompt's tokens, images or features take at most as much again.
  const int64_t bytes = 2 * counted.arena.bytes + sy_quantized_weights(&pass->model).weights;
  return sy_check_memory(bytes, request->max_memory, "the model", error);
}

sy_status sy_seeded_pass_open(const sy_request *request, const sy_scenario *scenario,
                              bool two_bytes, bool only_layers, sy_seeded_pass *pass,
                              sy_error *error) {
  sy_quantized *model = &pass->model;
  sy_checkpoint_seed(&scenario->model, request->seed, &model->checkpoint);
  model->form = (sy_layer){.int4 = request->machine->weight_bits == 4, .two_bytes = two_bytes};
  pass->run =
      (sy_inference){model, sy_checkpoint_walk(&model->checkpoint, model->form, !request->predicts),
                     .by_stage = true, .capacity = sy_pass_context(&scenario->pass)};
  sy_walk *walk = &pass->run.walk;
  walk->only_layers = only_layers;
  walk->keeps_choices = sy_has_several_rings(&request->system);
  sy_model_input input = {.pass = scenario->pass, .source_tokens = scenario->source_tokens};
  if (request->predicts) return sy_walk_start(walk, &input, error);
  SY_TRY(check_memory(request, pass, &input, error));
  SY_TRY(sy_prompt_seed(&model->checkpoint, request->seed, &pass->prompt, &input, error));
  SY_TRY(sy_walk_start(walk, &input, error));
  if (!only_layers) return SY_OK;
  sy_random random = {request->seed};
  const int64_t sources = input.pass.past == 0 ? input.pass.sequences * input.source_tokens : 0;
  seed_rows(&random, sy_pass_rows(&input.pass) * scenario->model.width, walk->stream);
  seed_rows(&random, sources * scenario->model.width, walk->source);
  return SY_OK;
}

sy_status sy_seeded_pass_build(const sy_request *request, sy_seeded_pass *pass,
                               sy_operator_graph *g, sy_error *error) {
  if (g->with_data && pass->model.parameters == NULL) {
    if (sy_quantized_weights(&pass->model).weights >= MANY_WEIGHTS) {
      sy_notify(&request->notices, "seeding and calibrating the model, before the chip starts");
    }
    const sy_calibration calibration = {NULL, -1, request->max_memory, request->notices};
    SY_TRY(sy_quantized_calibrate(&pass->model, &calibration, error));
  }
  return sy_inference_build(&pass->run, g, error);
}

static void report_experts(const sy_request *request, const sy_seeded_pass *pass,
                           sy_findings *findings) {
  const sy_walk *walk = &pass->run.walk;
  const double active = (double)pass->experts / (double)pass->routers;
  const double rows =
      (double)(sy_pass_rows(&walk->input.pass) * walk->model->experts.routing.chosen) / active;
  json_object_set_new(findings->fields, "active_experts", json_real(active));
  json_object_set_new(findings->fields, "rows_per_expert", json_real(rows));
  json_object_set_new(findings->fields, "routing",
                      json_string(request->predicts ? "seeded" : "router"));
  sy_findings_say(findings->lines,
                  "In a layer, on average %.1f of %" PRId64
                  " experts had work, of %.1f rows each. %s",
                  active, walk->model->experts.count, rows,
                  request->predicts ? SY_SEEDED_ROUTING : "The chip's router chose them.");
}

void sy_seeded_pass_finish(const sy_request *request, sy_seeded_pass *pass, const char *subject,
                           const sy_graph_result *result, sy_findings *findings) {
  for (int i = 0; i < SY_COUNTER_COUNT; i++) pass->counters[i] += result->counters[i];
  pass->model_macs += sy_model_macs(result->graph);
  pass->routers += pass->run.last.kind == SY_STAGE_ROUTER;
  pass->experts += pass->run.last.kind == SY_STAGE_EXPERT;
  sy_inference_finish(&pass->run, result->graph, result->outputs);
  findings->again = !pass->run.walk.done;
  if (findings->again) return;
  sy_report_model_macs(request, pass->model_macs, pass->counters, findings);
  if (pass->routers > 0) report_experts(request, pass, findings);
  const sy_family *family = pass->run.walk.model->family;
  if (family->timing_only != NULL) {
    sy_findings_say(findings->lines, "%s is for timing only: %s.", family->type,
                    family->timing_only);
  }
  sy_report_rate(subject, sy_machine_seconds(request->machine, pass->counters[SY_COUNTER_CYCLES]),
                 sy_walk_tokens(&pass->run.walk), findings);
}

void sy_seeded_pass_free(sy_seeded_pass *pass) {
  sy_inference_free(&pass->run);
  sy_prompt_free(&pass->prompt);
  sy_quantized_close(&pass->model);
}
