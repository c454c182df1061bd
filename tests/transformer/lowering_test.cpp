// The lowering of operators against float64, computed by golden without the RTL.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "tests/support/system.h"

extern "C" {
#include "golden/float/operations.h"
#include "harness/compiler/lower/lower.h"
#include "harness/compiler/lower/rows.h"
#include "harness/graph/evaluate.h"
#include "harness/models/transformer/calibrate.h"
#include "harness/models/transformer/seeded.h"
#include "harness/models/transformer/transformer.h"
}

namespace {

using Reals = std::vector<double>;
using Integers = std::vector<int32_t>;

const char *const kFamilies[] = {"tiny", "tiny-bert", "tiny-llama"};

// A graph that golden evaluates.
struct Bench {
  sy_kernel_graph graph{};
  sy_builder b{&graph, true};
  sy_values values{};
  sy_arena arena{};
  sy_quantizer quantizer{&arena, &arena};

  ~Bench() {
    sy_values_free(&values);
    sy_kernel_graph_free(&graph);
    sy_arena_free(&arena);
  }

  template <typename T>
  sy_slice input(const T *data, int64_t rows, int64_t cols, sy_type type) {
    const sy_slice slice = sy_parameter(&b, "input", rows, cols, type, nullptr);
    std::memcpy(sy_allocate_data(&b, slice), data, static_cast<size_t>(rows * cols) * sizeof(T));
    return slice;
  }

  sy_slice row(const Reals &reals, int bits) {
    Integers fixed;
    for (double x : reals) fixed.push_back(sy_round_to_int32(std::ldexp(x, bits)));
    sy_charge(&b, "test");
    return input(fixed.data(), 1, static_cast<int64_t>(fixed.size()), SY_TYPE_S32);
  }

  void evaluate() {
    sy_error error;
    support::check(sy_kernel_graph_validate(&graph, &error), error);
    support::check(sy_evaluate(&graph, true, &values, &error), error);
  }

  template <typename T>
  std::vector<T> read(sy_slice whole) const {
    const T *data = static_cast<const T *>(values.data[whole.tensor]);
    return {data, data + whole.rows * whole.cols};
  }

  // Ends a kernel, and gives its values divided by `gain`.
  Reals finish(sy_draft *d, sy_term value, double gain) {
    const sy_slice out = sy_store_new(&b, d, value, "result");
    sy_emit(&b, d);
    evaluate();
    EXPECT_EQ(values.saturations, 0u);
    Reals reals;
    for (int32_t x : read<int32_t>(out)) reals.push_back(x / gain);
    return reals;
  }
};

sy_transformer model_of(const char *name) {
  sy_transformer transformer;
  sy_error error;
  support::check(sy_transformer_find(name, &transformer, &error), error);
  return transformer;
}

// The outliers stand first. Every value is exact in the stream's format.
struct Row {
  Reals values;
  size_t outliers;
};

std::vector<Row> test_rows() {
  std::mt19937 random(1);
  std::vector<Row> rows;
  const std::vector<Reals> outlier_sets = {
      {}, {100}, {-3000}, {30000}, {-30000}, {30000, -30000}, {30000, 19000, -2500, 29999}};
  for (size_t width : {17u, 768u, 4096u}) {
    for (double deviation : {0.05, 1.0, 8.0}) {
      for (const Reals &outliers : outlier_sets) {
        Reals values = outliers;
        std::normal_distribution<double> normal(deviation / 4, deviation);
        while (values.size() < width) values.push_back(std::round(normal(random) * 16384) / 16384);
        rows.push_back({values, outliers.size()});
      }
    }
  }
  return rows;
}

// The largest error of any element, in int8 steps of the largest of the ordinary elements.
double error_in_steps(const Reals &actual, const Reals &expected, size_t outliers) {
  double error = 0, peak = 0;
  for (size_t j = 0; j < expected.size(); j++) {
    error = std::max(error, std::abs(actual[j] - expected[j]));
    if (j >= outliers) peak = std::max(peak, std::abs(expected[j]));
  }
  return error / (peak / 127);
}

Reals normalized(Reals x, bool rms, double epsilon, const std::vector<float> &gamma) {
  const double count = static_cast<double>(x.size());
  double mean = 0, variance = 0;
  for (double v : x) mean += rms ? 0 : v / count;
  for (double v : x) variance += (v - mean) * (v - mean) / count;
  for (size_t j = 0; j < x.size(); j++)
    x[j] = (x[j] - mean) / std::sqrt(variance + epsilon) * gamma[j];
  return x;
}

// The result's format is the one that calibration would choose for this row.
Reals chip_norm(const Reals &row, sy_norm_form form, std::vector<float> gamma,
                const Reals &expected) {
  Bench bench;
  Reals peaks;
  for (double x : expected) peaks.push_back(std::abs(x));
  sy_coding coding = sy_fixed_point(&bench.quantizer, static_cast<int64_t>(row.size()), 0);
  sy_fill_range(&coding, peaks.data());
  std::vector<float> beta(gamma.size());
  const sy_real_weights norm = {1, coding.channels, gamma.data(), beta.data()};
  const sy_affine constants = sy_quantize_norm(&bench.quantizer, &norm, norm.n, &coding);
  const sy_slice x = bench.row(row, SY_STREAM_BITS);
  sy_draft d = sy_draft_over(&bench.b, x);
  const sy_reduced total = sy_reduce_for_norm(&bench.b, &d, sy_each(x), form);
  sy_emit(&bench.b, &d);
  const sy_term unit = sy_normalize(&bench.b, &d, x, total, form);
  const sy_affine_slices affine = sy_add_affine(&bench.b, "norm", &constants, norm.n);
  return bench.finish(&d, sy_step_affine(&d, unit, &affine, 0), coding.gain[0]);
}

TEST(Kernels, NormsAreWithinOneStep) {
  for (const char *family : kFamilies) {
    const sy_norm_form form = model_of(family).norm;
    double worst = 0;
    for (const Row &row : test_rows()) {
      std::vector<float> gamma;
      for (size_t j = 0; j < row.values.size(); j++)
        gamma.push_back(0.5f + static_cast<float>(j % 7) / 4);
      const Reals expected = normalized(row.values, form.rms, form.epsilon, gamma);
      const Reals actual = chip_norm(row.values, form, gamma, expected);
      worst = std::max(worst, error_in_steps(actual, expected, row.outliers));
    }
    EXPECT_LT(worst, 1) << family;
    RecordProperty(family, std::to_string(worst));
  }
}

TEST(Kernels, ANormOfAConstantRowIsZero) {
  const sy_norm_form form = model_of("tiny-bert").norm;
  const std::vector<float> gamma(64, 1);
  for (double level : {0.0, -7.25, 30000.0}) {
    EXPECT_EQ(chip_norm(Reals(64, level), form, gamma, Reals(64, 1)), Reals(64, 0)) << level;
  }
}

TEST(Kernels, ActivationsAreWithinOneStep) {
  const struct {
    const char *name;
    sy_activation activation;
    double (*exact)(double);
  } cases[] = {
      {"gelu", SY_ACTIVATION_GELU, [](double x) { return x * (1 + std::erf(x / M_SQRT2)) / 2; }},
      {"gelu_tanh", SY_ACTIVATION_GELU_TANH,
       [](double x) { return x * (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x))) / 2; }},
      {"silu", SY_ACTIVATION_SILU, [](double x) { return x / (1 + std::exp(-x)); }},
  };
  for (const auto &c : cases) {
    double worst = 0;
    for (const Row &row : test_rows()) {
      Bench bench;
      const sy_slice x = bench.row(row.values, SY_STREAM_BITS);
      sy_draft d = sy_draft_over(&bench.b, x);
      const sy_term y = sy_step_activate(&bench.b, &d, sy_each(x), c.activation);
      Reals expected;
      for (double v : row.values) expected.push_back(c.exact(v));
      worst = std::max(worst, error_in_steps(bench.finish(&d, y, 16384), expected, row.outliers));
    }
    EXPECT_LT(worst, 1) << c.name;
    RecordProperty(c.name, std::to_string(worst));
  }
}

// Averages int8 values with the softmax of scores in natural units.
Reals chip_average(const Reals &scores, const std::vector<int8_t> &values, bool two_bytes) {
  Bench bench;
  Reals in_powers_of_two;
  for (double score : scores) in_powers_of_two.push_back(score * M_LOG2E);
  const sy_slice x = bench.row(in_powers_of_two, SY_SCORE_BITS);
  sy_draft d = sy_draft_over(&bench.b, x);
  const sy_slice highest = sy_reduce(&bench.b, &d, SY_REDUCTION_MAX, sy_each(x), "max").mantissa;
  sy_emit(&bench.b, &d);
  const sy_softmax_weights weights =
      sy_softmax(&bench.b, sy_draft_over(&bench.b, x), sy_each(x), highest, two_bytes);
  const auto cols = static_cast<int64_t>(values.size() / scores.size());
  const sy_slice v = bench.input(values.data(), x.cols, cols, SY_TYPE_S8);
  const sy_term y = sy_average(&bench.b, &d, &weights, {}, v, {});
  return bench.finish(&d, y, std::ldexp(127, SY_CONTEXT_BITS));
}

Reals softmax(Reals x) {
  const double highest = *std::max_element(x.begin(), x.end());
  double sum = 0;
  for (double &v : x) sum += v = std::exp(v - highest);
  for (double &v : x) v /= sum;
  return x;
}

// With the identity for V, the average is the probabilities themselves. A high outlier leaves
// nothing to the ordinary elements, so they must then be exactly 0.
TEST(Kernels, SoftmaxIsWithinOneStep) {
  double worst = 0;
  for (const Row &row : test_rows()) {
    const size_t length = row.values.size();
    if (length > 1000) continue;
    std::vector<int8_t> identity(length * length);
    for (size_t j = 0; j < length; j++) identity[j * length + j] = 127;
    Reals actual = chip_average(row.values, identity, true);
    for (double &p : actual) p /= 127;
    const Reals expected = softmax(row.values);
    const bool swamped = row.outliers > 0 && row.values[0] > 0;
    for (size_t j = row.outliers; swamped && j < length; j++) ASSERT_EQ(actual[j], 0);
    worst = std::max(worst, error_in_steps(actual, expected, swamped ? 0 : row.outliers));
  }
  EXPECT_LT(worst, 1);
  RecordProperty("softmax", std::to_string(worst));
}

// One byte drops weights below 1/510 of the largest, so it is judged before the division.
TEST(Kernels, OneByteWeightsAreWithinOneStep) {
  for (const Row &row : test_rows()) {
    Bench bench;
    const double highest = *std::max_element(row.values.begin(), row.values.end());
    const sy_slice x = bench.row(row.values, SY_SCORE_BITS);
    const sy_slice top = bench.row({highest}, SY_SCORE_BITS);
    const sy_softmax_weights weights =
        sy_softmax(&bench.b, sy_draft_over(&bench.b, x), sy_each(x), top, false);
    bench.evaluate();
    const auto actual = bench.read<uint8_t>(weights.high);
    for (size_t j = 0; j < actual.size(); j++) {
      ASSERT_NEAR(actual[j], 255 * std::exp2(row.values[j] - highest), 0.65);
    }
  }
}

TEST(Kernels, AttentionOverOnesIsOne) {
  std::vector<Reals> rows = {{-3}, Reals(65536, 2.5)};
  for (const Row &row : test_rows()) rows.push_back(row.values);
  for (const Reals &scores : rows) {
    for (bool two_bytes : {false, true}) {
      const std::vector<int8_t> ones(scores.size(), 127);
      ASSERT_NEAR(chip_average(scores, ones, two_bytes)[0] / 127, 1, 1e-4) << scores.size();
    }
  }
}

TEST(Kernels, TheSecondPassKeepsALongTail) {
  Reals scores(1024, 0);
  scores[0] = std::log(4 * 1023);  // 80% of the attention
  std::vector<int8_t> values(1024, 100);
  values[0] = 0;
  EXPECT_EQ(chip_average(scores, values, false)[0], 0);
  EXPECT_NEAR(chip_average(scores, values, true)[0], 20, 0.5);
}

TEST(Kernels, QuantizingRoundsToThePeak) {
  for (int32_t peak : {0, 1, 127, 128, 32767, 1 << 30, INT32_MAX}) {
    Bench bench;
    Reals row;
    for (int j = -100; j <= 100; j++) row.push_back(std::round(peak / 100.0 * j));
    const sy_peaked rows = {bench.row(row, 0), bench.row({static_cast<double>(peak)}, 0)};
    const sy_slice out = sy_temporary(&bench.b, "out", 1, rows.values.cols, SY_TYPE_S8);
    sy_quantize_rows(&bench.b, rows, out);
    bench.evaluate();
    EXPECT_EQ(bench.values.saturations, 0u);
    const auto actual = bench.read<int8_t>(out);
    for (size_t j = 0; j < row.size(); j++) {
      ASSERT_NEAR(actual[j], row[j] * 127 / std::max(peak, 1), 0.505) << peak;
    }
  }
}

// A graph of operators, lowered and evaluated by golden.
struct Lowered {
  sy_operator_graph g{};
  sy_kernel_graph kernels{};
  sy_values values{};
  sy_error error{};

  explicit Lowered(sy_pass pass) : g{pass, true} {}
  ~Lowered() {
    sy_values_free(&values);
    sy_kernel_graph_free(&kernels);
    sy_operator_graph_free(&g);
  }

  void evaluate(int64_t array_cols = 16) {
    support::check(sy_lower(&g, array_cols, false, &kernels, &error), error);
    support::check(sy_evaluate(&kernels, false, &values, &error), error);
  }

  // One of the tensors of an operator.
  template <typename T>
  std::vector<T> read(sy_value value, size_t part = 0) const {
    size_t i = 0;
    while (kernels.tensors[i].origin != value) i++;
    const sy_tensor &tensor = kernels.tensors[i + part];
    const void *data = tensor.role == SY_ROLE_INPUT ? tensor.data : values.data[i + part];
    return {static_cast<const T *>(data), static_cast<const T *>(data) + tensor.rows * tensor.cols};
  }
};

struct Seeded {
  sy_transformer model;
  sy_layer form{&model};
  sy_seeded_layer layer{};

  Seeded(const char *name, sy_pass pass, uint64_t seed, bool int4 = false) : model(model_of(name)) {
    sy_error error;
    form.int4 = int4;
    support::check(sy_seed_layer(&form, &pass, seed, &layer, &error), error);
  }
  ~Seeded() { sy_arena_free(&layer.arena); }

  sy_value add(sy_operator_graph *g, int32_t *input, sy_value cache = 0) {
    const int64_t rows = sy_pass_rows(&g->pass);
    sy_layer own = form;
    own.cache = cache;
    own.positions = sy_add_positions(g, &model);
    const sy_value in = sy_reals(g, "input", rows, model.width, SY_ROLE_INPUT, input);
    const sy_value out = sy_reals(g, "output", rows, model.width, SY_ROLE_OUTPUT, nullptr);
    sy_store(g, sy_add_stage(g, &own, SY_STAGE_LAYER, &layer.parameters, &in), out);
    return out;
  }
};

// Splits `tokens` rows of each sequence into all but the last, and the last.
std::pair<Integers, Integers> split_last(const int32_t *rows, sy_pass pass, int64_t width) {
  std::pair<Integers, Integers> parts;
  for (int64_t row = 0; row < sy_pass_rows(&pass); row++) {
    Integers &part = row % pass.tokens < pass.tokens - 1 ? parts.first : parts.second;
    part.insert(part.end(), rows + row * width, rows + (row + 1) * width);
  }
  return parts;
}

void expect_decode_to_continue(const char *family, int64_t batch, int64_t length, bool two_pass) {
  const sy_pass whole = {batch, length + 1, 0};
  Seeded seeded(family, whole, 7);
  seeded.form.two_bytes = two_pass;
  auto inputs = split_last(seeded.layer.input, whole, seeded.model.width);
  Lowered prefill({batch, length, 0}), decode({batch, 1, length}), all(whole);
  const sy_value cache = sy_cache(&prefill.g, seeded.model.attention, seeded.layer.cache);
  seeded.add(&prefill.g, inputs.first.data(), cache);
  prefill.evaluate();
  std::vector<int8_t> keys, values;
  Integers peaks;
  const auto append = [](auto &to, const auto &from) {
    to.insert(to.end(), from.begin(), from.end());
  };
  for (size_t i = 0; i < static_cast<size_t>(batch); i++) {
    append(keys, prefill.read<int8_t>(cache, 3 * i));
    append(values, prefill.read<int8_t>(cache, 3 * i + 1));
    append(peaks, prefill.read<int32_t>(cache, 3 * i + 2));
  }
  const sy_kv_cache filled = {length + 1, keys.data(), values.data(), peaks.data()};
  const sy_value decoded = seeded.add(&decode.g, inputs.second.data(),
                                      sy_cache(&decode.g, seeded.model.attention, filled));
  decode.evaluate();
  const sy_value longer = seeded.add(&all.g, seeded.layer.input);
  all.evaluate(14);
  EXPECT_EQ(decode.read<int32_t>(decoded),
            split_last(all.read<int32_t>(longer).data(), whole, seeded.model.width).second)
      << family << ", batch " << batch << ", length " << length;
}

TEST(Layer, DecodeGivesTheLastRowOfALongerPrefill) {
  for (const char *family : {"tiny", "tiny-llama"}) {
    for (int64_t length : {1, 17, 129}) {
      expect_decode_to_continue(family, 1, length, true);
      expect_decode_to_continue(family, 3, length, false);
    }
  }
}

double decibels_of(const char *name, sy_pass pass, uint64_t seed, bool int4) {
  Seeded seeded(name, pass, seed, int4);
  Lowered lowered(pass);
  const sy_value out = seeded.add(&lowered.g, seeded.layer.input);
  lowered.evaluate();
  const int64_t count = sy_pass_rows(&pass) * seeded.model.width;
  EXPECT_LT(lowered.values.saturations, static_cast<uint64_t>(count / 100));
  return sy_signal_to_noise(seeded.layer.output, seeded.layer.bypassed,
                            lowered.read<int32_t>(out).data(), count);
}

TEST(Layer, IsAtLeast20DecibelsFromFloat) {
  for (const char *family : kFamilies) {
    EXPECT_GE(decibels_of(family, {2, 129, 0}, 1, false), 20) << family;
    // Many seeds, since the rare value beyond V's calibrated range is what costs most.
    for (uint64_t seed = 0; seed < 200; seed++) {
      EXPECT_GE(decibels_of(family, {1, 17, 0}, seed, false), 20) << family << seed;
    }
  }
  for (const char *name : {"bert-base", "gpt2", "smollm2-135m"}) {
    EXPECT_GE(decibels_of(name, {1, 17, 0}, 1, false), 20) << name;
  }
}

TEST(Layer, Int4WeightsLoseMoreButKeepTheSignal) {
  for (const char *family : kFamilies) {
    const double decibels = decibels_of(family, {1, 17, 0}, 1, true);
    EXPECT_GT(decibels, 10) << family;
    EXPECT_LT(decibels, decibels_of(family, {1, 17, 0}, 1, false) - 10) << family;
  }
}

TEST(Layer, OneThatAddsNothingScoresZeroDecibels) {
  for (const char *family : kFamilies) {
    const Seeded seeded(family, {1, 8, 0}, 1);
    Integers idle;
    for (int64_t i = 0; i < 8 * seeded.model.width; i++) {
      idle.push_back(sy_round_to_int32(std::ldexp(seeded.layer.bypassed[i], SY_STREAM_BITS)));
    }
    EXPECT_NEAR(sy_signal_to_noise(seeded.layer.output, seeded.layer.bypassed, idle.data(),
                                   8 * seeded.model.width),
                0, 0.01);
  }
}

// The frequencies of four pairs with a base of 10,000 are 1, 0.1, 0.01 and 0.001, so their periods
// are 6.3, 63, 628 and 6,283 tokens. The third lies between Llama 3's limits, and keeps
// (1000 / 628.3 - 1) / (10 - 1) = 0.065728 of its speed.
TEST(Rope, BothArithmeticsTurnByTheDefinedAngles) {
  const struct {
    sy_rope rope;
    Reals frequencies;
  } cases[] = {{{1e4, 1}, {1, 0.1, 0.01, 0.001}},
               {{1e4, 4}, {0.25, 0.025, 0.0025, 0.00025}},
               {{1e4, 8, 100, 1000}, {1, 0.1, 0.01 * (0.065728 + 0.934272 / 8), 0.000125}}};
  for (const auto &[rope, frequencies] : cases) {
    Lowered lowered({1, 1, 700});
    const sy_value positions = sy_positions(&lowered.g, rope, 8);
    lowered.evaluate();
    float row[8] = {1, 1, 1, 1};
    sy_float_rotate(&rope, 700, 1, 8, row);
    for (size_t i = 0; i < 4; i++) {
      const double angle = 700 * frequencies[i];
      EXPECT_NEAR(row[i], std::cos(angle), 1e-4);
      EXPECT_NEAR(row[i + 4], std::sin(angle), 1e-4);
      EXPECT_NEAR(lowered.read<int16_t>(positions, 0)[i] / 16384.0, std::cos(angle), 1e-4);
      EXPECT_NEAR(lowered.read<int16_t>(positions, 1)[i] / 16384.0, std::sin(angle), 1e-4);
    }
  }
}

// No family has this order: a norm with two readers of its own, a lone activation, and a mean of
// rows that are read again.
TEST(Operators, AnyOrderCalibratesLowersAndFollowsTheReference) {
  Lowered lowered({1, 40, 0});
  sy_operator_graph *g = &lowered.g;
  sy_stage_parameters parameters{};
  g->parameters = parameters.of;
  g->parameters_left = std::size(parameters.of);
  Integers input(40 * 24);
  const sy_value in = sy_reals(g, "input", 40, 24, SY_ROLE_INPUT, input.data());
  const sy_value normed =
      sy_norm(g, "norm", sy_activate(g, in, SY_ACTIVATION_SILU, 0), {true, 1e-5});
  const sy_value first = sy_linear(g, "first", sy_quantize(g, normed, 0), 24);
  const sy_value sum = sy_add(g, "sum", normed, first);
  const sy_value mean = sy_reals(g, "mean", 1, 24, SY_ROLE_OUTPUT, nullptr);
  const sy_value averaged = sy_store(g, sy_mean(g, "pool", sum), mean);
  const sy_value out = sy_reals(g, "output", 40, 24, SY_ROLE_OUTPUT, nullptr);
  const sy_value last = sy_store(g, sy_norm(g, "last", sum, {false, 1e-5}), out);

  Bench bench;
  std::mt19937 random(3);
  const auto fill = [&](float *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) values[i] = static_cast<float>(random() % 257) / 128 - 1;
  };
  sy_reference_allocate_weights(g, &bench.arena);
  for (const sy_parameters &p : parameters.of) {
    fill(p.real.weights, p.real.k * p.real.n);
    fill(p.real.bias, p.real.n);
  }
  const sy_reference reference = sy_reference_allocate(g, last, &bench.arena);
  fill(reference.values[in], 40 * 24);
  sy_encode_stream(reference.values[in], 40 * 24, input.data());
  sy_reference_run(&reference, last, false);
  sy_coding *codings;
  support::check(sy_calibrate(&bench.quantizer, &reference, &codings, &lowered.error),
                 lowered.error);
  lowered.evaluate();
  const std::vector<float> zeros(40 * 24);
  EXPECT_GT(sy_signal_to_noise(reference.values[last], zeros.data(),
                               lowered.read<int32_t>(out).data(), 40 * 24),
            30);
  EXPECT_GT(sy_signal_to_noise(reference.values[averaged], zeros.data(),
                               lowered.read<int32_t>(mean).data(), 24),
            30);
}

TEST(Operators, ABrokenRuleIsRefusedWithItsOperator) {
  using Build = void (*)(sy_operator_graph *, sy_value);
  const std::pair<Build, const char *> cases[] = {
      {[](auto *g, auto x) { sy_linear(g, "up", x, 8); },
       "operator 2, up: a linear reads a quantize"},
      {[](auto *g, auto x) { sy_add(g, "sum", x, sy_row(g, x, 0)); }, "sum: its operands differ"},
      {[](auto *g, auto x) {
         sy_attend(g, x, x, x, 0, {1, 1, 8}, false);
       },
       "must be a linear"},
      {[](auto *g, auto x) { sy_quantize(g, x, 2); }, "outliers need an activation"},
      {[](auto *g, auto x) {
         for (int i = 0; i < 3; i++) sy_norm(g, "norm", x, {});
       },
       "operator 4, norm: no parameters"}};
  for (const auto &[build, message] : cases) {
    Lowered lowered({1, 4, 0});
    sy_parameters parameters[2] = {};
    lowered.g.parameters = parameters;
    lowered.g.parameters_left = 2;
    build(&lowered.g, sy_reals(&lowered.g, "input", 4, 8, SY_ROLE_INPUT, nullptr));
    EXPECT_EQ(sy_lower(&lowered.g, 16, false, &lowered.kernels, &lowered.error), SY_ERROR_INPUT);
    EXPECT_NE(std::strstr(lowered.error.message, message), nullptr) << lowered.error.message;
  }
}

}  // namespace
