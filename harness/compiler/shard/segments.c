#include "harness/compiler/shard/segments.h"

#include "harness/compiler/shard/shares.h"

static sy_segment placed(const sy_system *system, sy_model_part model_part) {
  return (sy_segment){.model_part = model_part,
                      .stage = sy_stage_of_layer(system, model_part.layer, model_part.layers),
                      .of_ffn = model_part.in_ffn && system->ffn_chips > 0};
}

static int64_t wanted_microbatches(const sy_system *system) {
  return system->microbatches > 0 ? system->microbatches
                                  : sy_min(sy_stage_count(system), SY_MAX_MICROBATCHES);
}

static const sy_pass *whole_pass(const sy_operator_graph *g) {
  return g->routed_rows ? &g->routed_pass : &g->pass;
}

// One sequence is cut only if its later tokens can find the earlier ones in a cache.
static int64_t count_microbatches(const sy_operator_graph *g, const sy_system *system,
                                  const sy_segment *segment) {
  const sy_pass *pass = whole_pass(g);
  const bool cuts_tokens = pass->sequences == 1 && !segment->model_part.whole_sequences;
  int64_t most = cuts_tokens ? pass->tokens : pass->sequences;
  for (sy_value value = 1; cuts_tokens && value <= g->operators.count; value++) {
    const sy_operator *op = sy_operator_at(g, value);
    const bool own = value >= segment->first && value <= segment->last;
    if (own && (op->kind == SY_OPERATOR_ROW || op->kind == SY_OPERATOR_MEAN)) most = 1;
    if (op->kind == SY_OPERATOR_ATTENTION && (!sy_attends_in_parts(op) || op->attention.cross))
      most = 1;
  }
  return sy_clamp(most, 1, wanted_microbatches(system));
}

bool sy_next_segment(const sy_operator_graph *g, const sy_system *system, sy_segment *segment) {
  if (segment->is_last) return false;
  sy_value value = segment->last + 1;
  while (sy_is_declaration(sy_operator_at(g, value))) value++;
  *segment = placed(system, sy_operator_at(g, value)->model_part);
  segment->first = value;
  for (; value <= g->operators.count; value++) {
    const sy_operator *op = sy_operator_at(g, value);
    if (sy_is_declaration(op)) continue;
    const sy_segment there = placed(system, op->model_part);
    const bool head_begins =
        op->model_part.kind == SY_MODEL_HEAD && segment->model_part.kind != SY_MODEL_HEAD;
    if (there.stage != segment->stage || there.of_ffn != segment->of_ffn) break;
    if (head_begins && wanted_microbatches(system) > 1) break;
    segment->last = value;
  }
  segment->is_last = value > g->operators.count;
  segment->microbatches = count_microbatches(g, system, segment);
  return true;
}

// Of an expert's rows, how many come before that row of the whole pass.
static int64_t routed_before(const sy_operator_graph *g, int64_t row) {
  int64_t count = 0;
  while (count < g->pass.tokens && g->routed_rows[count] < row) count++;
  return count;
}

sy_microbatch sy_microbatch_of(const sy_operator_graph *g, const sy_segment *segment,
                               int64_t index) {
  if (segment->microbatches == 1) return (sy_microbatch){.pass = g->pass};
  const sy_pass *pass = whole_pass(g);
  const int64_t all = pass->sequences > 1 ? pass->sequences : pass->tokens;
  const int64_t first = sy_share_start(all, segment->microbatches, index);
  const int64_t count = sy_share_start(all, segment->microbatches, index + 1) - first;
  if (g->routed_rows) {
    const int64_t rows = sy_pass_rows(pass) / all, begin = routed_before(g, first * rows);
    return (sy_microbatch){{1, routed_before(g, (first + count) * rows) - begin, 0}, 0, begin};
  }
  if (pass->sequences == 1) return (sy_microbatch){{1, count, pass->past + first}, 0, first};
  return (sy_microbatch){{count, pass->tokens, pass->past}, first, first * pass->tokens};
}

void sy_microbatch_rows(const sy_operator_graph *g, const sy_microbatch *part,
                        const sy_operator *op, int64_t *first, int64_t *count) {
  *first = 0;
  *count = op->rows;
  if (part->pass.sequences < g->pass.sequences) {
    *first = op->rows / g->pass.sequences * part->first_sequence;
    *count = op->rows / g->pass.sequences * part->pass.sequences;
  } else if (part->pass.tokens < g->pass.tokens && op->kind != SY_OPERATOR_CACHE) {
    *first = part->first_row;
    *count = part->pass.tokens;
  }
}
