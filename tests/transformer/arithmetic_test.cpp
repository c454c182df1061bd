// The integer arithmetic of single operators against float64, computed by golden without the RTL.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "tests/transformer/small_models.h"

extern "C" {
#include "harness/compiler/lower/rows.h"
#include "harness/graph/evaluate.h"
#include "harness/models/transformer/coding.h"
}

namespace {

using Reals = std::vector<double>;
using Integers = std::vector<int32_t>;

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
  for (const char *family : kTinyModels) {
    const sy_norm_form form = built_in_model(family).norm;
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
  const sy_norm_form form = built_in_model("tiny-bert").norm;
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

}  // namespace
