// The operators are visited last to first. Each learns from its readers how its result is to be
// coded, and tells its operands how theirs are. A result that nobody asks for in a coding of its
// own has that of the residual stream.
#include "harness/models/transformer/calibrate.h"

#include <math.h>

#include "base/integers.h"
#include "golden/primitives.h"

typedef struct {
  const sy_quantizer *q;
  const sy_operator_graph *graph;
  float *const *sample;  // by value
  sy_coding *codings;    // by value
} calibration;

static const sy_operator *at(const calibration *c, sy_value value) {
  return sy_operator_at(c->graph, value);
}

static sy_coding *coding_of(const calibration *c, sy_value value) {
  sy_coding *coding = &c->codings[value];
  if (coding->channels == 0) *coding = sy_fixed_point(c->q, at(c, value)->cols, SY_STREAM_BITS);
  return coding;
}

static sy_statistics measure(const calibration *c, sy_value value, bool centred) {
  return sy_measure(c->q, c->sample[value], at(c, value)->rows, at(c, value)->cols, centred);
}

// The channel of the keys and values that a channel of the queries or of the context meets.
static int64_t kv_channel(const sy_attention_form *form, int64_t channel) {
  const int64_t width = form->head_width;
  return channel / width / sy_heads_per_kv(form) * width + channel % width;
}

// The first of the channels that must share a gain, because RoPE mixes them. It turns `pairs`
// of each head, which is 0 without it.
static int64_t first_of_pair(const sy_attention_form *form, int64_t pairs, int64_t channel) {
  const int64_t place = channel % form->head_width;
  return place >= pairs && place < 2 * pairs ? channel - pairs : channel;
}

// A score is unchanged when a channel of the keys grows as that of the queries shrinks, so both are
// given the same spread. Unless it is capped, it also survives moving every key alike, so the keys
// are centred.
static void balance(const calibration *c, const sy_operator *op, int64_t pairs, sy_coding *queries,
                    sy_coding *keys) {
  const sy_attention_form *form = &op->attention;
  const sy_statistics q = measure(c, op->in[SY_IN_QUERIES], false);
  const sy_statistics k = measure(c, sy_operand_of(c->graph, op, SY_IN_KEYS), form->cap == 0);
  double *q_power = sy_arena_take(c->q->scratch, keys->channels, sizeof(double));
  double *k_power = sy_arena_take(c->q->scratch, keys->channels, sizeof(double));
  if (sy_quantizer_failed(c->q)) return;
  for (int64_t j = 0; j < queries->channels; j++) {
    const int64_t met = kv_channel(form, j), pair = first_of_pair(form, pairs, met);
    q_power[pair] += q.spread[j] * q.spread[j];
    k_power[pair] += k.spread[met] * k.spread[met];
  }
  for (int64_t j = 0; j < keys->channels; j++) {
    const int64_t pair = first_of_pair(form, pairs, j);
    keys->centre[j] = k.centre[j];
    keys->gain[j] = sqrt(sqrt(q_power[pair] / k_power[pair]));
    // RoPE can turn the centre into any direction, so it needs room too.
    if (pairs > 0) k.peak[j] += fabs(k.centre[j]);
  }
  sy_fill_range(keys, k.peak);
  for (int64_t j = 0; j < queries->channels; j++) {
    queries->gain[j] = 1 / keys->gain[kv_channel(form, j)];
  }
  sy_fill_range(queries, q.peak);
}

static void calibrate_scores(const calibration *c, const sy_operator *op) {
  sy_parameters *out = op->parameters;
  const sy_attention_form *form = &op->attention;
  const sy_value key_value = sy_operand_of(c->graph, op, SY_IN_KEYS);
  sy_coding *queries = coding_of(c, op->in[SY_IN_QUERIES]), *keys = coding_of(c, key_value);
  out->by_distance = sy_arena_take(c->q->kept, form->buckets * form->heads, sizeof(int32_t));
  out->key_offsets = sy_arena_take(c->q->kept, keys->channels, sizeof(int32_t));
  const sy_operator *turn = at(c, key_value);
  balance(c, op, turn->kind == SY_OPERATOR_ROPE ? at(c, turn->in[1])->cols : 0, queries, keys);
  if (sy_quantizer_failed(c->q)) return;
  for (int64_t j = 0; j < keys->channels; j++) {
    out->key_offsets[j] = sy_round_to_int32(-keys->centre[j] * keys->gain[j]);
  }
  for (int64_t i = 0; i < form->buckets * form->heads; i++) {
    out->by_distance[i] = sy_round_to_int32(ldexp(out->real.weights[i] * M_LOG2E, SY_SCORE_BITS));
  }
  // Lowers the queries' gains until two shifts are all that turns a sum into a score.
  const double width = (double)form->head_width;
  const double divisor = form->divisor > 0 ? form->divisor : sqrt(width);
  const double excess =
      queries->gain[0] * keys->gain[0] * 127 * 127 * divisor / ldexp(M_LOG2E, SY_SCORE_BITS);
  out->key_shift = ilogb(127 * 127 * width) + 1;
  out->query_shift = sy_clamp(ilogb(excess) - out->key_shift, 0, SY_MAX_SHIFT);
  const double correction = ldexp(1, (int)(out->key_shift + out->query_shift)) / excess;
  for (int64_t j = 0; j < queries->channels; j++) queries->gain[j] *= correction;
}

static void calibrate_values(const calibration *c, const sy_operator *op, const sy_coding *result) {
  const sy_value value = sy_operand_of(c->graph, op, SY_IN_VALUES);
  sy_coding *values = &c->codings[value];
  *values = sy_fixed_point(c->q, at(c, value)->cols, SY_VALUE_BITS);
  const sy_coding average = sy_fixed_point(c->q, op->cols, SY_CONTEXT_BITS);
  const sy_statistics seen = measure(c, value, true);
  if (sy_quantizer_failed(c->q)) return;
  // Later values are clamped to V's range, which costs far more than a wide range does. The smaller
  // the sample, the further they reach beyond it. A low byte can afford far more room.
  const double margin = (op->split ? 8 : 1) * (1 + 8 / sqrt((double)at(c, value)->rows));
  values->centre = seen.centre;
  for (int64_t j = 0; j < values->channels; j++) {
    values->gain[j] *= 127 / fmax(seen.peak[j] * margin, ldexp(1, -SY_STREAM_BITS));
  }
  for (int64_t j = 0; j < average.channels; j++) {
    const int64_t met = kv_channel(&op->attention, j);
    average.centre[j] = values->centre[met];
    average.gain[j] *= 127 * ldexp(values->gain[met], -SY_VALUE_BITS);
  }
  op->parameters->affine = sy_recode(c->q, &average, NULL, result);
}

// `up` carries the gains of the result, so that the product needs only a shift.
static void calibrate_gate(const calibration *c, const sy_operator *op, const sy_coding *result) {
  const sy_coding *up = coding_of(c, op->in[1]);
  const sy_statistics seen = measure(c, op->in[1], false);
  if (sy_quantizer_failed(c->q)) return;
  double highest = 1;
  for (int64_t j = 0; j < op->cols; j++) highest = fmax(highest, seen.peak[j] * result->gain[j]);
  const int bits = (int)sy_max(24 - (int64_t)ilogb(highest), -SY_STREAM_BITS);
  for (int64_t j = 0; j < op->cols; j++) up->gain[j] = ldexp(result->gain[j], bits);
  op->parameters->affine.shift = SY_STREAM_BITS + bits;
}

// Swaps `count` pairs of elements, each `stride` after the last.
static void swap_all(float *a, float *b, int64_t count, int64_t stride) {
  for (int64_t i = 0; i < count * stride; i += stride) {
    const float kept = a[i];
    a[i] = b[i];
    b[i] = kept;
  }
}

// Swaps two channels of an activation, in the linears before and after it and in the sample.
static void swap_channels(const calibration *c, sy_value hidden, const sy_real_weights *down,
                          int64_t i, int64_t j) {
  const sy_operator *op = at(c, hidden);
  for (int operand = 0; operand < 2 && op->in[operand]; operand++) {
    const sy_real_weights *linear = &at(c, op->in[operand])->parameters->real;
    swap_all(linear->weights + i, linear->weights + j, linear->k, op->cols);
    swap_all(linear->bias + i, linear->bias + j, 1, 1);
    float *values = c->sample[operand == 0 ? hidden : op->in[1]];
    swap_all(values + i, values + j, op->rows, op->cols);
  }
  swap_all(down->weights + i * down->n, down->weights + j * down->n, down->n, 1);
}

// Moves the channels whose peaks stay highest after smoothing to the front.
static void gather_outliers(const calibration *c, const sy_operator *op, bool centred,
                            const sy_real_weights *down) {
  const sy_statistics seen = measure(c, op->in[0], centred);
  const sy_coding coding = sy_smooth(c->q, &seen, down, 1);
  if (sy_quantizer_failed(c->q)) return;
  double *height = seen.peak;
  for (int64_t j = 0; j < seen.channels; j++) height[j] *= coding.gain[j];
  for (int64_t i = 0; i < op->outliers; i++) {
    int64_t highest = i;
    for (int64_t j = i; j < seen.channels; j++) highest = height[j] > height[highest] ? j : highest;
    swap_channels(c, op->in[0], down, i, highest);
    height[highest] = height[i];
  }
}

// The bias goes with the ordinary channels.
static void calibrate_linear(const calibration *c, sy_value value, const sy_coding *from) {
  const sy_operator *op = at(c, value);
  const sy_real_weights *all = &op->parameters->real;
  const sy_coding *to = coding_of(c, value);
  const int64_t count = at(c, op->in[0])->outliers;
  const int bits = op->int4 ? 4 : op->split ? 16 : 8;
  const sy_real_weights first = {count, all->n, all->weights,
                                 sy_arena_take(c->q->scratch, all->n, sizeof(float))};
  if (sy_quantizer_failed(c->q)) return;
  if (count > 0) op->parameters->outlier = sy_quantize_linear(c->q, from, &first, bits, to);
  const sy_real_weights rest = {all->k - count, all->n, all->weights + count * all->n, all->bias};
  const sy_coding ordinary = {rest.k, from->centre + count, from->gain + count};
  op->parameters->integer = sy_quantize_linear(c->q, &ordinary, &rest, bits, to);
}

// The next linear after `after` that reads a quantize, or 0.
static sy_value next_reader(const calibration *c, sy_value quantize, sy_value after) {
  do after = sy_next_of_kind(c->graph, SY_OPERATOR_LINEAR, after);
  while (after && at(c, after)->in[0] != quantize);
  return after;
}

// Its coding depends on the weights of all its readers, and so do their constants.
static void calibrate_quantize(const calibration *c, sy_value value) {
  const sy_operator *op = at(c, value), *source = at(c, op->in[0]);
  sy_real_weights *readers = sy_arena_take(c->q->scratch, (int64_t)op->readers, sizeof *readers);
  if (sy_quantizer_failed(c->q)) return;
  size_t count = 0;
  for (sy_value r = value; (r = next_reader(c, value, r));)
    readers[count++] = at(c, r)->parameters->real;
  // A gated activation only multiplies, so it cannot move the centre.
  const bool centred = source->kind != SY_OPERATOR_ACTIVATION || !source->in[1];
  if (op->outliers > 0) gather_outliers(c, op, centred, readers);
  const sy_statistics seen = measure(c, value, centred);
  const sy_coding coding = c->codings[value] = sy_smooth(c->q, &seen, readers, count);
  for (sy_value r = value; (r = next_reader(c, value, r));) calibrate_linear(c, r, &coding);
  if (sy_quantize_rescales(c->graph, op)) {
    op->parameters->affine = sy_recode(c->q, coding_of(c, op->in[0]), NULL, &coding);
  } else {
    c->codings[op->in[0]] = coding;
  }
}

sy_status sy_calibrate(const sy_quantizer *q, const sy_reference *sample, sy_coding **codings,
                       sy_error *error) {
  const size_t count = sample->graph->operators.count;
  *codings = sy_arena_take(q->scratch, (int64_t)count + 1, sizeof(sy_coding));
  const calibration c = {q, sample->graph, sample->values, *codings};
  for (sy_value value = count; value > 0 && !sy_quantizer_failed(q); value--) {
    const sy_operator *op = at(&c, value);
    if (op->kind == SY_OPERATOR_QUANTIZE) {
      calibrate_quantize(&c, value);
    } else if (op->kind == SY_OPERATOR_NORM) {
      const int64_t width = op->norm.head_width > 0 ? op->norm.head_width : op->cols;
      op->parameters->affine =
          sy_quantize_norm(q, &op->parameters->real, width, coding_of(&c, value));
    } else if (op->kind == SY_OPERATOR_ACTIVATION && op->in[1]) {
      calibrate_gate(&c, op, coding_of(&c, value));
    } else if (op->kind == SY_OPERATOR_ROPE) {  // the centre is taken off after the turn
      coding_of(&c, op->in[0])->gain = coding_of(&c, value)->gain;
    } else if (op->kind == SY_OPERATOR_JOIN) {
      const sy_coding stream = sy_fixed_point(q, op->cols, SY_STREAM_BITS);
      op->parameters->affine = sy_recode(q, &stream, NULL, coding_of(&c, value));
    } else if (op->kind == SY_OPERATOR_ATTENTION) {
      calibrate_scores(&c, op);
      calibrate_values(&c, op, coding_of(&c, value));
    }
  }
  return sy_quantizer_failed(q) ? sy_out_of_memory(error) : SY_OK;
}
