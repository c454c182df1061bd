// The recipes against float64, computed by golden without the RTL.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "tests/support/system.h"

extern "C" {
#include "harness/compiler/lower/layer.h"
#include "harness/graph/evaluate.h"
#include "harness/models/transformer/coding.h"
#include "harness/models/transformer/seeded.h"
#include "harness/models/transformer/transformer.h"
}

namespace {

using Reals = std::vector<double>;
using Integers = std::vector<int32_t>;

const char *const kFamilies[] = {"tiny", "tiny-bert", "tiny-llama"};

// A graph that golden evaluates.
struct Bench {
  sy_graph graph{};
  sy_builder b{&graph, true};
  sy_values values{};
  sy_arena arena{};
  sy_quantizer quantizer{&arena, &arena, false};

  ~Bench() {
    sy_values_free(&values);
    sy_graph_free(&graph);
    sy_arena_free(&arena);
  }

  template <typename T>
  sy_slice input(const T *data, int64_t rows, int64_t cols, sy_type type) {
    const sy_slice slice = sy_input(&b, "input", rows, cols, type);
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
    support::check(sy_graph_validate(&graph, &error), error);
    support::check(sy_evaluate(&graph, true, &values, &error), error);
  }

  template <typename T>
  std::vector<T> read(sy_slice whole) const {
    const T *data = static_cast<const T *>(values.data[whole.tensor]);
    return {data, data + whole.rows * whole.cols};
  }

  // Ends a node, and gives its values divided by `gain`.
  Reals finish(sy_draft *d, sy_term value, double gain) {
    const sy_slice out = sy_result(&b, "result", d->node.rows, d->node.cols, SY_TYPE_S32);
    sy_store(d, value, out);
    sy_emit(&b, d);
    evaluate();
    EXPECT_EQ(values.saturations, 0u);
    Reals reals;
    for (int32_t x : read<int32_t>(out)) reals.push_back(x / gain);
    return reals;
  }
};

sy_layer_shape shape_of(const char *name) {
  sy_transformer transformer;
  sy_error error;
  support::check(sy_transformer_find(name, &transformer, &error), error);
  return transformer.layer;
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
Reals chip_norm(const Reals &row, const sy_layer_shape &shape, std::vector<float> gamma,
                const Reals &expected) {
  Bench bench;
  Reals peaks;
  for (double x : expected) peaks.push_back(std::abs(x));
  sy_coding coding = sy_fixed_point(&bench.quantizer, shape.width, 0);
  sy_fill_range(&coding, peaks.data());
  std::vector<float> beta(gamma.size());
  const sy_float_norm norm = {gamma.data(), beta.data()};
  const sy_affine constants = sy_quantize_norm(&bench.quantizer, &norm, &coding);
  sy_draft d;
  const sy_summed summed = sy_sum_rows(&bench.b, bench.row(row, SY_STREAM_BITS), &shape);
  const sy_term y = sy_normalize(&bench.b, &d, summed, &shape, &constants);
  return bench.finish(&d, y, coding.gain[0]);
}

TEST(Recipes, NormsAreWithinOneStep) {
  for (const char *family : kFamilies) {
    sy_layer_shape shape = shape_of(family);
    double worst = 0;
    for (const Row &row : test_rows()) {
      shape.width = static_cast<int64_t>(row.values.size());
      std::vector<float> gamma;
      for (int64_t j = 0; j < shape.width; j++)
        gamma.push_back(0.5f + static_cast<float>(j % 7) / 4);
      const Reals expected = normalized(row.values, shape.rms_norm, shape.epsilon, gamma);
      const Reals actual = chip_norm(row.values, shape, gamma, expected);
      worst = std::max(worst, error_in_steps(actual, expected, row.outliers));
    }
    EXPECT_LT(worst, 1) << family;
    RecordProperty(family, std::to_string(worst));
  }
}

TEST(Recipes, ANormOfAConstantRowIsZero) {
  sy_layer_shape shape = shape_of("tiny-bert");
  const std::vector<float> gamma(64, 1);
  for (double level : {0.0, -7.25, 30000.0}) {
    EXPECT_EQ(chip_norm(Reals(64, level), shape, gamma, Reals(64, 1)), Reals(64, 0)) << level;
  }
}

TEST(Recipes, ActivationsAreWithinOneStep) {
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
  const sy_softmax_weights weights = sy_softmax(&bench.b, x, highest, {}, two_bytes);
  const auto cols = static_cast<int64_t>(values.size() / scores.size());
  const sy_slice v = bench.input(values.data(), x.cols, cols, SY_TYPE_S8);
  const sy_term y = sy_average(&bench.b, &d, &weights, {}, v);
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
TEST(Recipes, SoftmaxIsWithinOneStep) {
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
TEST(Recipes, OneByteWeightsAreWithinOneStep) {
  for (const Row &row : test_rows()) {
    Bench bench;
    const double highest = *std::max_element(row.values.begin(), row.values.end());
    const sy_slice x = bench.row(row.values, SY_SCORE_BITS);
    const sy_slice top = bench.row({highest}, SY_SCORE_BITS);
    const sy_softmax_weights weights = sy_softmax(&bench.b, x, top, {}, false);
    bench.evaluate();
    const auto actual = bench.read<uint8_t>(weights.high);
    for (size_t j = 0; j < actual.size(); j++) {
      ASSERT_NEAR(actual[j], 255 * std::exp2(row.values[j] - highest), 0.65);
    }
  }
}

TEST(Recipes, AttentionOverOnesIsOne) {
  std::vector<Reals> rows = {{-3}, Reals(65536, 2.5)};
  for (const Row &row : test_rows()) rows.push_back(row.values);
  for (const Reals &scores : rows) {
    for (bool two_bytes : {false, true}) {
      const std::vector<int8_t> ones(scores.size(), 127);
      ASSERT_NEAR(chip_average(scores, ones, two_bytes)[0] / 127, 1, 1e-4) << scores.size();
    }
  }
}

TEST(Recipes, TheSecondPassKeepsALongTail) {
  Reals scores(1024, 0);
  scores[0] = std::log(4 * 1023);  // 80% of the attention
  std::vector<int8_t> values(1024, 100);
  values[0] = 0;
  EXPECT_EQ(chip_average(scores, values, false)[0], 0);
  EXPECT_NEAR(chip_average(scores, values, true)[0], 20, 0.5);
}

TEST(Recipes, QuantizingRoundsToThePeak) {
  for (int32_t peak : {0, 1, 127, 128, 32767, 1 << 30, INT32_MAX}) {
    Bench bench;
    Reals row;
    for (int j = -100; j <= 100; j++) row.push_back(std::round(peak / 100.0 * j));
    const sy_peaked rows = {bench.row(row, 0), sy_temporary(&bench.b, "peak", 1, 1, SY_TYPE_S32)};
    sy_find_peaks(&bench.b, rows);
    const sy_slice out = sy_quantize(&bench.b, rows).values;
    bench.evaluate();
    EXPECT_EQ(bench.values.saturations, 0u);
    const auto actual = bench.read<int8_t>(out);
    for (size_t j = 0; j < row.size(); j++) {
      ASSERT_NEAR(actual[j], row[j] * 127 / std::max(peak, 1), 0.505) << peak;
    }
  }
}

struct Seeded {
  sy_layer_shape shape;
  sy_seeded_layer layer{};

  Seeded(const char *name, sy_pass pass, uint64_t seed, bool int4 = false) : shape(shape_of(name)) {
    sy_error error;
    support::check(sy_seed_layer(&shape, &pass, int4, seed, &layer, &error), error);
  }
  ~Seeded() { sy_arena_free(&layer.arena); }

  std::vector<sy_kv> add_caches(Bench &bench, int64_t sequences, int64_t tokens) const {
    std::vector<sy_kv> caches;
    for (int64_t i = 0; i < sequences; i++) {
      const sy_kv kv = sy_add_kv(&bench.b, &shape, tokens, SY_ROLE_STATE);
      for (sy_slice part : {kv.keys, kv.values, kv.key_peaks}) sy_allocate_data(&bench.b, part);
      caches.push_back(kv);
    }
    return caches;
  }

  sy_slice add(Bench &bench, sy_layer_plan plan, const int32_t *input) const {
    const int64_t rows = sy_pass_rows(&plan.pass);
    plan.shape = &shape;
    plan.constants = &layer.constants;
    plan.rotations = sy_add_rotations(&bench.b, &shape, &plan.pass);
    const sy_slice in = bench.input(input, rows, shape.width, SY_TYPE_S32);
    const sy_slice out = sy_result(&bench.b, "output", rows, shape.width, SY_TYPE_S32);
    sy_build_layer(&bench.b, &plan, in, out);
    return out;
  }
};

sy_layer_plan plan_of(sy_pass pass, const sy_kv *caches, bool two_pass, int64_t array_cols = 16) {
  sy_layer_plan plan{};
  plan.pass = pass;
  plan.caches = caches;
  plan.two_pass = two_pass;
  plan.array_cols = array_cols;
  return plan;
}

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
  const Seeded seeded(family, whole, 7);
  Bench bench;
  const auto inputs = split_last(seeded.layer.input, whole, seeded.shape.width);
  const auto caches = seeded.add_caches(bench, batch, length + 1);
  seeded.add(bench, plan_of({batch, length, 0}, caches.data(), two_pass), inputs.first.data());
  const sy_slice decoded =
      seeded.add(bench, plan_of({batch, 1, length}, caches.data(), two_pass), inputs.second.data());
  const sy_slice all = seeded.add(bench, plan_of(whole, nullptr, two_pass, 14), seeded.layer.input);
  bench.evaluate();
  EXPECT_EQ(bench.read<int32_t>(decoded),
            split_last(bench.read<int32_t>(all).data(), whole, seeded.shape.width).second)
      << family << ", batch " << batch << ", length " << length;
}

TEST(Layer, DecodeGivesTheLastRowOfALongerPrefill) {
  for (const char *family : kFamilies) {
    for (int64_t length : {1, 17, 129}) {
      expect_decode_to_continue(family, 1, length, true);
      expect_decode_to_continue(family, 3, length, false);
    }
  }
}

double decibels_of(const char *name, sy_pass pass, uint64_t seed, bool int4) {
  const Seeded seeded(name, pass, seed, int4);
  Bench bench;
  sy_layer_plan plan = plan_of(pass, nullptr, false);
  plan.int4 = int4;
  const sy_slice out = seeded.add(bench, plan, seeded.layer.input);
  bench.evaluate();
  EXPECT_LT(bench.values.saturations, static_cast<uint64_t>(out.rows * out.cols / 100));
  return sy_signal_to_noise(seeded.layer.output, seeded.layer.bypassed,
                            bench.read<int32_t>(out).data(), out.rows * out.cols);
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
    for (int64_t i = 0; i < 8 * seeded.shape.width; i++) {
      idle.push_back(sy_round_to_int32(std::ldexp(seeded.layer.bypassed[i], SY_STREAM_BITS)));
    }
    EXPECT_NEAR(sy_signal_to_noise(seeded.layer.output, seeded.layer.bypassed, idle.data(),
                                   8 * seeded.shape.width),
                0, 0.01);
  }
}

}  // namespace
