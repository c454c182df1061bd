// Walks the operators in order, and each layer band by band.
#include "harness/compiler/lower/lower.h"

#include <stdlib.h>

#include "base/integers.h"
#include "harness/compiler/lower/images.h"
#include "harness/compiler/target.h"

// Declarations, and the work on the source, come before a layer's first band.
static bool is_for_all_bands(const sy_operator *op) {
  return sy_is_declaration(op) || op->of_source;
}

// The operators of one scope. It is a layer if it has an attention, and ends by storing its result.
typedef struct {
  sy_value first, attention, last;
} stage;

static stage stage_from(const sy_lowering *l, sy_value first) {
  stage s = {first, 0, first};
  while (s.last < l->graph->operators.count &&
         sy_at(l, s.last + 1)->scope == sy_at(l, first)->scope) {
    if (sy_at(l, ++s.last)->kind == SY_OPERATOR_ATTENTION) s.attention = s.last;
  }
  const sy_operator *last = sy_at(l, s.last);
  if (last->kind != SY_OPERATOR_STORE && !(last->kind == SY_OPERATOR_GATHER && last->in[1]))
    s.attention = 0;
  return s;
}

static void lower_rows(sy_lowering *l, sy_value first, sy_value last, sy_range rows) {
  l->rows = rows;
  for (sy_value value = first; value <= last; value++) {
    if (!is_for_all_bands(sy_at(l, value))) sy_lower_operator(l, value);
  }
  l->rows = (sy_range){0, 0};
}

// Mixes the last product of the rows before into the kernels that have been added since.
static void pipeline(sy_lowering *l) {
  const sy_target target = sy_target_of(l->machine);
  sy_mixture *mixture = &l->mixture;
  mixture->end = l->last_linear;
  const size_t fillers =
      mixture->hosts > 0 ? sy_interleave(l->b.graph, &target, *mixture) : mixture->end;
  *mixture = (sy_mixture){.fillers = fillers, .hosts = l->b.graph->kernel_count};
}

static void lower_band(sy_lowering *l, stage s, sy_range rows) {
  const bool sampled = l->b.sampled, fills_attention = sy_has_form(l, SY_FORM_PIPELINED) &&
                                                       sy_has_form(l, SY_FORM_FILLS_ATTENTION);
  lower_rows(l, s.first, s.attention - 1, rows);
  l->b.sampled &= !fills_attention;  // kernels that are mixed must all repeat alike
  l->mixture.closed = l->b.graph->kernel_count;
  lower_rows(l, s.attention, s.attention, rows);
  l->mixture.open = fills_attention ? l->mixture.closed : l->b.graph->kernel_count;
  l->b.sampled = sampled;
  const int64_t most = l->bands.ffn_rows > 0 ? l->bands.ffn_rows : rows.count;
  sy_loop part = sy_loop_over(&l->b, sy_ceil_div(rows.count, most));
  while (sy_loop_next(&l->b, &part)) {
    lower_rows(l, s.attention + 1, s.last, sy_part_of(rows, most, part.at));
    if (sy_has_form(l, SY_FORM_PIPELINED)) pipeline(l);
  }
}

// A band is whole sequences, or part of one if its attention can find the earlier tokens in a
// cache.
static void lower_layer(sy_lowering *l, stage s) {
  const sy_operator *attention =
      sy_at(l, sy_next_of_kind(l->graph, SY_OPERATOR_ATTENTION, s.first - 1));
  const int64_t tokens = l->graph->pass.tokens, rows = attention->rows;
  const int64_t most = l->bands.rows > 0 ? l->bands.rows : rows;
  const int64_t together = sy_max(most / tokens, 1) * tokens;
  const int64_t apart = sy_attends_in_parts(attention) ? sy_min(most, together) : together;
  for (sy_value value = s.first; value <= s.last; value++) {
    if (is_for_all_bands(sy_at(l, value))) sy_lower_operator(l, value);
  }
  l->mixture = (sy_mixture){0};
  sy_loop sequences = sy_loop_over(&l->b, sy_ceil_div(rows, together));
  while (sy_loop_next(&l->b, &sequences)) {
    const sy_range whole = sy_part_of((sy_range){0, rows}, together, sequences.at);
    sy_loop band =
        sy_loop_over_tokens(l, &attention->attention, l->graph->pass.past, whole.count, apart);
    while (sy_loop_next(&l->b, &band)) lower_band(l, s, sy_part_of(whole, apart, band.at));
  }
}

// Of a layer that is left out, the next needs only the place of its result.
static void skip_layer(sy_lowering *l, stage s) {
  sy_lower_operator(l, sy_at(l, s.last)->in[1]);
  l->lowered[s.last] = l->lowered[sy_at(l, s.last)->in[1]];
}

// Returns the operator after a run of layers, which all have the operators and the window of its
// first.
static sy_value lower_layers(sy_lowering *l, stage first) {
  const sy_value length = first.last + 1 - first.first;
  sy_value end = first.last + 1;
  while (end <= l->graph->operators.count &&
         stage_from(l, end).attention == end + first.attention - first.first &&
         stage_from(l, end).last == end + length - 1 &&
         sy_at(l, stage_from(l, end).attention)->attention.window ==
             sy_at(l, first.attention)->attention.window) {
    end += length;
  }
  sy_loop layer = sy_loop_over(&l->b, (int64_t)((end - first.first) / length));
  while (sy_loop_next(&l->b, &layer)) {
    const sy_value from = first.first + (sy_value)layer.at * length;
    if (layer.at > 0) skip_layer(l, stage_from(l, from - length));
    lower_layer(l, stage_from(l, from));
  }
  return end;
}

// Returns the operator after those that it lowered.
static sy_value lower_next(sy_lowering *l, sy_value value) {
  const bool gives_images = sy_at(l, value)->image.count > 0;
  if (gives_images && l->machine) return sy_lower_chain(l, value);
  (gives_images ? sy_lower_whole_images : sy_lower_operator)(l, value);
  return value + 1;
}

static sy_status lower_all(sy_lowering *l, sy_error *error) {
  const sy_kernel_graph *kernels = l->b.graph;
  const size_t count = l->graph->operators.count;
  l->lowered = calloc(count + 1, sizeof *l->lowered);
  l->b.declared = calloc(count + 1, sizeof *l->b.declared);
  l->images = calloc(count + 1, sizeof *l->images);
  const bool has_room = l->lowered && l->b.declared && l->images;
  for (size_t i = kernels->tensor_count; has_room && i > 0; i--) {
    l->b.declared[kernels->tensors[i - 1].origin] = i;
  }
  for (sy_value value = 1; has_room && value <= count;) {
    const stage s = stage_from(l, value);
    if (l->machine && s.attention) {
      value = lower_layers(l, s);
    } else {
      while (value <= s.last) value = lower_next(l, value);
    }
  }
  free(l->lowered);
  free(l->images);
  free(l->b.declared);
  return has_room && !kernels->out_of_memory ? SY_OK : sy_out_of_memory(error);
}

sy_status sy_lower(const sy_operator_graph *operators, int64_t array_cols, bool sampled,
                   sy_kernel_graph *kernels, sy_error *error) {
  SY_TRY(sy_operator_graph_validate(operators, error));
  kernels->operators = operators;
  kernels->ring = operators->ring;
  kernels->sampled = sampled;
  kernels->array_cols = array_cols;
  sy_lowering l = {.b = {.graph = kernels,
                         .with_data = operators->with_data,
                         .is_plain = true,
                         .sampled = sampled},
                   .graph = operators,
                   .array_cols = array_cols};
  SY_TRY(lower_all(&l, error));
  return sy_kernel_graph_validate(kernels, error);
}

sy_status sy_lower_in_bands(const sy_kernel_graph *plain, const sy_machine *machine,
                            const sy_bands *bands, bool sampled, sy_kernel_graph *banded,
                            sy_error *error) {
  sy_kernel_graph_begin_like(plain, banded);
  banded->sampled = sampled;
  sy_lowering l = {.b = {.graph = banded, .sampled = sampled},
                   .graph = plain->operators,
                   .array_cols = machine->geometry.cols,
                   .machine = machine,
                   .bands = *bands};
  l.bands.forms &= sy_possible_forms(plain);
  return banded->out_of_memory ? sy_out_of_memory(error) : lower_all(&l, error);
}
