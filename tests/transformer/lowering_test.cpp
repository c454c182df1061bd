// Lowered graphs of operators against the float reference, computed by golden without the RTL.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "tests/transformer/small_models.h"

extern "C" {
#include "golden/float/operations.h"
#include "harness/compiler/lower/lower.h"
#include "harness/graph/evaluate.h"
#include "harness/models/transformer/calibrate.h"
#include "harness/models/transformer/seeded.h"
}

namespace {

using Reals = std::vector<double>;
using Integers = std::vector<int32_t>;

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

  Seeded(const char *name, sy_pass pass, uint64_t seed, bool int4 = false)
      : model(built_in_model(name)) {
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
  for (const char *family : kTinyModels) {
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
  for (const char *family : kTinyModels) {
    const double decibels = decibels_of(family, {1, 17, 0}, 1, true);
    EXPECT_GT(decibels, 10) << family;
    EXPECT_LT(decibels, decibels_of(family, {1, 17, 0}, 1, false) - 10) << family;
  }
}

TEST(Layer, OneThatAddsNothingScoresZeroDecibels) {
  for (const char *family : kTinyModels) {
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

  SY_AUTO(sy_arena) arena{};
  const sy_quantizer quantizer{&arena, &arena};
  std::mt19937 random(3);
  const auto fill = [&](float *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) values[i] = static_cast<float>(random() % 257) / 128 - 1;
  };
  sy_reference_allocate_weights(g, &arena);
  for (const sy_parameters &p : parameters.of) {
    fill(p.real.weights, p.real.k * p.real.n);
    fill(p.real.bias, p.real.n);
  }
  const sy_reference reference = sy_reference_allocate(g, last, &arena);
  fill(reference.values[in], 40 * 24);
  sy_encode_stream(reference.values[in], 40 * 24, input.data());
  sy_reference_run(&reference, last, false);
  sy_coding *codings;
  support::check(sy_calibrate(&quantizer, &reference, &codings, &lowered.error), lowered.error);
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
