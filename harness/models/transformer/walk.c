#include "harness/models/transformer/walk.h"

#include <string.h>

#include "base/integers.h"

// Layers draw their routing anew until this many tokens are drawn, and then repeat those draws. So
// a small batch averages over all layers, and a large one has few different experts to predict.
enum { DRAWN_TOKENS = 512 };

static sy_pass whole_pass(const sy_walk *walk, sy_place place) {
  const sy_model_input *input = &walk->input;
  return place.in_encoder ? (sy_pass){input->pass.sequences, input->source_tokens, 0} : input->pass;
}

static int64_t rows_at(const sy_walk *walk, sy_place place) {
  const sy_pass pass = whole_pass(walk, place);
  return sy_pass_rows(&pass);
}

static int64_t rows_for(const sy_walk *walk, int64_t expert) {
  return walk->every_expert ? sy_pass_rows(&walk->input.pass) : walk->routed[expert];
}

sy_status sy_walk_start(sy_walk *walk, const sy_model_input *input, sy_error *error) {
  const sy_transformer *model = walk->model;
  const bool encodes = sy_has_encoder(model) && input->pass.past == 0;
  walk->input = *input;
  walk->at = walk->only_layers ? (sy_place){.kind = SY_STAGE_LAYER}
                               : (sy_place){SY_STAGE_EMBEDDING, .in_encoder = encodes};
  walk->done = false;
  if (!walk->with_values && !walk->keeps_choices) return SY_OK;
  if (!walk->arena.counting) sy_arena_free(&walk->arena);
  const int64_t rows = sy_pass_rows(&input->pass), choices = model->experts.routing.chosen * rows;
  walk->choices = sy_arena_take(&walk->arena, choices, sizeof *walk->choices);
  walk->drawn_rows = 0;
  if (!walk->with_values) return sy_arena_status(&walk->arena, error);
  const int64_t source = encodes ? input->pass.sequences * input->source_tokens : 0;
  walk->stream =
      sy_arena_take(&walk->arena, sy_max(rows, source) * model->width, sizeof(sy_element));
  walk->source = sy_arena_take(&walk->arena, source * model->width, sizeof(sy_element));
  walk->results = sy_arena_take(&walk->arena, choices * model->width, sizeof(sy_element));
  walk->gates = sy_arena_take(&walk->arena, choices, sizeof(sy_element));
  return sy_arena_status(&walk->arena, error);
}

void sy_walk_visit_all(sy_walk *walk) {
  sy_error never;
  walk->with_values = false;
  walk->every_expert = true;
  (void)sy_walk_start(walk, &(sy_model_input){.pass = {1, 1, 0}, .source_tokens = 1}, &never);
}

int64_t sy_walk_tokens(const sy_walk *walk) {
  const sy_model_input *input = &walk->input;
  const bool encodes = sy_has_encoder(walk->model) && input->pass.past == 0 && !walk->only_layers;
  return input->pass.sequences * (input->pass.tokens + (encodes ? input->source_tokens : 0));
}

sy_layer sy_walk_layer(const sy_walk *walk, sy_place place) {
  sy_layer layer = walk->form;
  layer.model = place.in_encoder ? walk->encoder : walk->model;
  layer.index = place.kind == SY_STAGE_HEAD ? 0 : place.layer;
  layer.source_tokens = walk->input.source_tokens;
  return layer;
}

bool sy_walk_next(const sy_walk *walk, sy_place *place) {
  const sy_transformer *model = sy_walk_layer(walk, *place).model;
  if (place->kind == SY_STAGE_HEAD) {
    if (!place->in_encoder) return false;
    *place = (sy_place){.kind = SY_STAGE_EMBEDDING};
  } else if (place->kind == SY_STAGE_LAYER && sy_has_experts(model, place->layer)) {
    place->kind = SY_STAGE_ROUTER;
  } else if (place->kind == SY_STAGE_ROUTER || place->kind == SY_STAGE_EXPERT) {
    int64_t next = place->kind == SY_STAGE_EXPERT ? place->expert + 1 : 0;
    while (next < model->experts.count && rows_for(walk, next) == 0) next++;
    place->kind = next < model->experts.count ? SY_STAGE_EXPERT : SY_STAGE_MIX;
    place->expert = next < model->experts.count ? next : 0;
  } else {
    place->layer += place->kind != SY_STAGE_EMBEDDING;
    place->kind = place->layer < model->layers ? SY_STAGE_LAYER : SY_STAGE_HEAD;
  }
  return !(walk->only_layers && place->kind == SY_STAGE_HEAD);
}

int64_t sy_walk_head_token(const sy_walk *walk, sy_place place) {
  const sy_head head = sy_walk_layer(walk, place).model->head;
  if (place.kind != SY_STAGE_HEAD || walk->every_row) return -1;
  return head == SY_HEAD_CLASSES      ? 0
         : head == SY_HEAD_NEXT_TOKEN ? walk->input.pass.tokens - 1
                                      : -1;
}

sy_pass sy_walk_pass(const sy_walk *walk) {
  const sy_pass pass = whole_pass(walk, walk->at);
  if (walk->at.kind == SY_STAGE_EXPERT) return (sy_pass){1, rows_for(walk, walk->at.expert), 0};
  return sy_walk_head_token(walk, walk->at) >= 0 ? (sy_pass){pass.sequences, 1, 0} : pass;
}

// The place in `results` of a row that chose the expert at hand, or -1.
static int64_t choice_of(const sy_walk *walk, int64_t row) {
  const int64_t rows = sy_pass_rows(&walk->input.pass);
  for (int64_t i = row; i < walk->model->experts.routing.chosen * rows; i += rows) {
    if (walk->choices[i] == walk->at.expert) return i;
  }
  return -1;
}

static bool is_read(const sy_walk *walk, int64_t row) {
  if (walk->at.kind == SY_STAGE_EXPERT) return walk->every_expert || choice_of(walk, row) >= 0;
  const int64_t token = sy_walk_head_token(walk, walk->at);
  return token < 0 || row % walk->input.pass.tokens == token;
}

void sy_walk_list_rows(const sy_walk *walk, int64_t *rows) {
  for (int64_t row = 0; row < sy_pass_rows(&walk->input.pass); row++) {
    if (is_read(walk, row)) *rows++ = row;
  }
}

static void copy(void *to, const void *from, int64_t count) {
  memcpy(to, from, (size_t)count * sizeof(sy_element));
}

void sy_walk_gather(const sy_walk *walk, int which, void *rows) {
  const int64_t width = walk->model->width, count = rows_at(walk, walk->at);
  const int64_t choices = walk->model->experts.routing.chosen * count;
  if (which == 1) copy(rows, walk->results, choices * width);
  if (which == 2) copy(rows, walk->gates, choices);
  sy_element *next = rows;
  for (int64_t row = 0; which == 0 && row < count; row++) {
    if (!is_read(walk, row)) continue;
    copy(next, walk->stream + row * width, width);
    next += width;
  }
}

static void read_routing(sy_walk *walk, const sy_element *gates) {
  const int64_t rows = sy_pass_rows(&walk->input.pass), experts = walk->model->experts.count;
  memset(walk->routed, 0, sizeof walk->routed);
  for (int64_t row = 0; row < rows; row++) {
    int64_t choice = row;
    for (int64_t e = 0; e < experts && choice < walk->model->experts.routing.chosen * rows; e++) {
      if (gates[row * experts + e] == 0) continue;
      walk->choices[choice] = (int16_t)e;
      walk->gates[choice] = gates[row * experts + e];
      walk->routed[e]++;
      choice += rows;
    }
  }
}

void sy_draw_experts(sy_random *random, int64_t count, int64_t chosen, int64_t *order) {
  for (int64_t i = 0; i < chosen; i++) {
    const int64_t pick = sy_random_range(random, i, count - 1), expert = order[pick];
    order[pick] = order[i];
    order[i] = expert;
  }
}

static void draw_routing(sy_walk *walk) {
  const int64_t rows = sy_pass_rows(&walk->input.pass), experts = walk->model->experts.count;
  const int64_t chosen = walk->model->experts.routing.chosen;
  if (rows >= DRAWN_TOKENS && walk->drawn_rows == rows) return;
  sy_random random = {walk->seed};
  random.state =
      sy_random_next(&random) + (uint64_t)(walk->at.layer % sy_ceil_div(DRAWN_TOKENS, rows));
  int64_t order[SY_MAX_EXPERTS];
  for (int64_t e = 0; e < SY_MAX_EXPERTS; e++) order[e] = e;
  memset(walk->routed, 0, sizeof walk->routed);
  for (int64_t row = 0; row < rows; row++) {
    sy_draw_experts(&random, experts, chosen, order);
    for (int64_t i = 0; i < chosen; i++) {
      walk->routed[order[i]]++;
      if (walk->choices != NULL) walk->choices[i * rows + row] = (int16_t)order[i];
    }
  }
  walk->drawn_rows = rows;
}

static void keep(sy_walk *walk, const sy_element *result) {
  const int64_t width = walk->model->width, rows = rows_at(walk, walk->at);
  if (walk->at.kind == SY_STAGE_ROUTER) {
    read_routing(walk, result);
  } else if (walk->at.kind == SY_STAGE_EXPERT) {
    for (int64_t row = 0; row < rows; row++) {
      const int64_t choice = choice_of(walk, row);
      if (choice >= 0) copy(walk->results + choice * width, result, width);
      if (is_read(walk, row)) result += width;
    }
  } else if (walk->at.kind != SY_STAGE_HEAD) {
    copy(walk->stream, result, rows * width);
  } else if (walk->at.in_encoder) {
    copy(walk->source, result, rows * width);
  }
}

void sy_walk_advance(sy_walk *walk, sy_place place, const void *result) {
  walk->at = place;
  if (result != NULL) keep(walk, result);
  if (result == NULL && place.kind == SY_STAGE_ROUTER) draw_routing(walk);
  walk->done = !sy_walk_next(walk, &walk->at);
}

int64_t sy_stage_number(const sy_transformer *model, sy_place place) {
  const int64_t per_layer = SY_STAGE_HEAD + 1 + model->experts.count;
  const int64_t layers_before = place.layer + (place.in_encoder ? 0 : model->encoder.layers + 1);
  return layers_before * per_layer +
         (place.kind == SY_STAGE_EXPERT ? SY_STAGE_HEAD + 1 + place.expert : (int64_t)place.kind);
}
