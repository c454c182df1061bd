// Golden's integer operations, against known values, wide arithmetic and an outside library. Then
// the graph's rules and its evaluation.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#if __has_include(<gemmlowp/fixedpoint/fixedpoint.h>)
#include <gemmlowp/fixedpoint/fixedpoint.h>
#define HAS_GEMMLOWP
#endif

#include "tests/support/system.h"

extern "C" {
#include "base/random.h"
#include "golden/matmul.h"
#include "golden/primitives.h"
#include "golden/vector.h"
#include "harness/graph/evaluate.h"
}

namespace {

using Ints = std::vector<int32_t>;

// Of every magnitude, since uniform values are nearly all huge.
int32_t any_int32(sy_random *random) {
  const auto bits = static_cast<int32_t>(sy_random_next(random));
  return bits >> sy_random_range(random, 0, 31);
}

sy_matrix row_of(Ints &values) {
  return {reinterpret_cast<uint8_t *>(values.data()), 0, 4, SY_TYPE_S32};
}

// The step that requantizes, as golden runs it for a graph or a program.
int32_t multiply(int32_t a, int32_t b, int32_t shift) {
  Ints x = {a}, y = {b}, s = {shift}, out(1);
  const sy_step step = {SY_FUNCTION_MUL, 0, SY_SOURCE_IN0, SY_SOURCE_IN1, SY_SOURCE_IN2};
  const sy_elementwise work = {3, 1, {row_of(x), row_of(y), row_of(s)}, &step, {}, row_of(out)};
  int64_t unused = 0;
  sy_compute_row(&work, 0, 1, 1, &unused);
  return out[0];
}

TEST(Multiply, RoundsOnceWithTiesUpward) {
  EXPECT_EQ(multiply(7984, 1583594044, 40), 11);  // rounding twice gives 12
  EXPECT_EQ(multiply(1, 1 << 30, 32), 0);
  EXPECT_EQ(multiply(-2, 1 << 30, 32), 0);
  EXPECT_EQ(multiply(INT32_MAX, INT32_MAX, 31), 2147483646);
  Ints halves;
  for (const int32_t x : {1, 3, 5, -1, -3, -5}) halves.push_back(multiply(x, 1, 1));
  EXPECT_EQ(halves, (Ints{1, 2, 3, 0, -1, -2}));
}

TEST(Multiply, SaturatesAndClampsItsShift) {
  EXPECT_EQ(multiply(INT32_MIN, INT32_MIN, 31), INT32_MAX);
  EXPECT_EQ(multiply(INT32_MIN, 2, 0), INT32_MIN);
  EXPECT_EQ(multiply(INT32_MIN, INT32_MIN, 62), 1);
  EXPECT_EQ(multiply(INT32_MIN, INT32_MIN, 1000), 1);
  EXPECT_EQ(multiply(3, 5, -7), 15);
}

#ifdef HAS_GEMMLOWP
TEST(Multiply, EqualsGemmlowpAtShift31) {
  sy_random random = {1};
  const Ints edges = {0, 1, -1, 3, -3, 1 << 30, -(1 << 30), INT32_MAX, INT32_MIN};  // with ties
  for (size_t i = 0; i < 100000; i++) {
    const bool edge = i < edges.size() * edges.size();
    const int32_t a = edge ? edges[i / edges.size()] : any_int32(&random);
    const int32_t b = edge ? edges[i % edges.size()] : any_int32(&random);
    ASSERT_EQ(multiply(a, b, 31), gemmlowp::SaturatingRoundingDoublingHighMul(a, b))
        << a << " * " << b;
  }
}

TEST(Multiply, IsWithinOneOfGemmlowpWhereThatRoundsTwice) {
  const auto theirs = [](int32_t a, int32_t b, int shift) {
    return gemmlowp::RoundingDivideByPOT(gemmlowp::SaturatingRoundingDoublingHighMul(a, b),
                                         shift - 31);
  };
  EXPECT_EQ(theirs(7984, 1583594044, 40), 12);
  sy_random random = {2};
  for (int i = 0; i < 100000; i++) {
    const int32_t a = any_int32(&random);
    const int32_t b = any_int32(&random);
    const int shift = 32 + i % 31;
    ASSERT_LE(std::abs(int64_t{multiply(a, b, shift)} - theirs(a, b, shift)), 1);
  }
}
#else
TEST(Multiply, EqualsGemmlowpAtShift31) { GTEST_SKIP() << "gemmlowp's headers are not installed"; }
#endif

TEST(Primitives, ShiftCountAndSplitAtTheirLimits) {
  EXPECT_EQ(sy_saturate32(sy_shift_left(1, 30)), 1 << 30);
  EXPECT_EQ(sy_saturate32(sy_shift_left(1, 31)), INT32_MAX);
  EXPECT_EQ(sy_shift_left(-1, 31), INT32_MIN);
  EXPECT_EQ(sy_saturate32(sy_shift_left(INT32_MIN, 62)), INT32_MIN);
  EXPECT_EQ(sy_shift_left(0, 62), 0);
  EXPECT_EQ(sy_shift_right(-5, 1), -3);
  EXPECT_EQ(sy_shift_right(INT32_MIN, 62), -1);
  EXPECT_EQ((Ints{sy_leading_zeros(0), sy_leading_zeros(1), sy_leading_zeros(-1)}),
            (Ints{32, 31, 0}));
  const auto split = [](int64_t value) {
    return Ints{sy_split(value).mantissa, sy_split(value).exponent};
  };
  EXPECT_EQ(split(INT32_MIN), (Ints{INT32_MIN, 0}));
  EXPECT_EQ(split(int64_t{1} << 31), (Ints{1 << 30, 1}));
  EXPECT_EQ(split(INT64_MAX), (Ints{INT32_MAX, 32}));
  EXPECT_EQ(split(INT64_MIN), (Ints{INT32_MIN, 32}));
}

TEST(Primitives, TableInterpolatesAndClamps) {
  std::vector<int16_t> table(SY_TABLE_ENTRIES);
  table[0] = -7, table[256] = 10, table[257] = -30, table[511] = -32768, table[512] = 32767;
  EXPECT_EQ(sy_table_lookup(table.data(), 0), 1280);
  EXPECT_EQ(sy_table_lookup(table.data(), 32), 0);
  EXPECT_EQ(sy_table_lookup(table.data(), INT32_MIN), -7 * 128);
  EXPECT_EQ(sy_table_lookup(table.data(), INT32_MAX), -32768 * 128 + 65535 * 127);
}

TEST(Matmul, TakesUnsignedActivations) {
  const uint8_t a[] = {255, 255};
  const int8_t w[] = {127, 127};
  const sy_product product = {1, 1, 2, a, 2, true, w, 1, false};
  int32_t c = 0;
  EXPECT_EQ(sy_multiply_matrices(&product, &c), 0U);
  EXPECT_EQ(c, 64770);
}

TEST(Matmul, WrapsAndCountsOnlyWhenTheWholeSumLeavesInt32) {
  const std::vector<uint8_t> a(1 << 17, 0x80);
  const int8_t w = -128;
  int32_t c = 0;
  sy_product product = {1, 1, (1 << 17) - 1, a.data(), 0, false, &w, 0, false};
  EXPECT_EQ(sy_multiply_matrices(&product, &c), 0U);
  EXPECT_EQ(c, INT32_MAX - 16383);
  product.k++;
  EXPECT_EQ(sy_multiply_matrices(&product, &c), 1U);
  EXPECT_EQ(c, INT32_MIN);
}

// The shapes pass every width that the fast loops work in.
TEST(Matmul, EqualsTheTripleLoop) {
  sy_random random = {3};
  std::vector<uint8_t> bytes(40000);
  for (uint8_t &byte : bytes) byte = static_cast<uint8_t>(sy_random_next(&random));
  const auto *w = reinterpret_cast<const int8_t *>(bytes.data() + 1);
  const int64_t shapes[][3] = {{1, 1, 1},    {3, 67, 5},  {2, 1030, 7},  {2, 5, 2051},
                               {5, 33, 130}, {16, 64, 9}, {19, 35, 1027}};
  for (const auto &[m, n, k] : shapes) {
    for (int mode = 0; mode < 4; mode++) {
      const bool transposed = mode & 2;
      const sy_product p = {
          m, n, k, bytes.data(), k + 3, (mode & 1) != 0, w, (transposed ? k : n) + 1, transposed};
      Ints actual(static_cast<size_t>(m * n));
      Ints expected;
      sy_multiply_matrices(&p, actual.data());
      for (int64_t at = 0; at < m * n; at++) {
        int32_t sum = 0;
        for (int64_t t = 0; t < k; t++) {
          const uint8_t a = p.a[at / n * p.a_pitch + t];
          sum += (p.a_unsigned ? a : static_cast<int8_t>(a)) *
                 w[transposed ? at % n * p.w_pitch + t : t * p.w_pitch + at % n];
        }
        expected.push_back(sum);
      }
      EXPECT_EQ(actual, expected) << m << "x" << n << "x" << k << ", mode " << mode;
    }
  }
}

// From the definitions in the manual, in 128 bits.
__int128 defined_result(int function, __int128 a, __int128 b, int32_t shift) {
  const int s = std::clamp(shift, 0, 62);
  const __int128 power = __int128{1} << s;
  const auto floor_div = [&](__int128 x) { return (x - (x % power + power) % power) / power; };
  const __int128 results[] = {
      a,         a + b,        a - b, floor_div(a * b + power / 2), std::min(a, b), std::max(a, b),
      a * power, floor_div(a), a & b};
  return results[function];
}

TEST(Vector, EveryArithmeticStepFollowsItsDefinition) {
  sy_random random = {4};
  Ints a(700), b(700), s(700), out(700);
  for (size_t j = 0; j < a.size(); j++) {
    a[j] = any_int32(&random), b[j] = any_int32(&random);
    s[j] = static_cast<int32_t>(sy_random_range(&random, -2, 66));
  }
  for (int function = SY_FUNCTION_MOV; function <= SY_FUNCTION_AND; function++) {
    const sy_step step = {function, 2, SY_SOURCE_IN0, SY_SOURCE_IN1, SY_SOURCE_IN2};
    const sy_elementwise work = {3, 1, {row_of(a), row_of(b), row_of(s)}, &step, {}, row_of(out)};
    int64_t unused = 0;
    uint64_t saturations = sy_compute_row(&work, 0, 700, 700, &unused);
    for (size_t j = 0; j < a.size(); j++) {
      const __int128 exact = defined_result(function, a[j], b[j], s[j]);
      const auto expected = static_cast<int32_t>(std::clamp<__int128>(exact, INT32_MIN, INT32_MAX));
      ASSERT_EQ(out[j], expected) << "function " << function << ", column " << j;
      saturations -= expected != exact;
    }
    EXPECT_EQ(saturations, 0U) << "function " << function;
  }
}

TEST(Vector, MasksClampsAndReduces) {
  Ints in = {-300, 7, INT32_MIN, 999};
  std::vector<int8_t> out(4, 1);
  const sy_step step = {};
  const int64_t square = int64_t{1} << 62;
  const int64_t reduced[] = {7, INT32_MAX, int64_t{INT32_MIN} - 293, square + 90049};
  for (int reduction = SY_REDUCTION_MAX; reduction < SY_REDUCTION_COUNT; reduction++) {
    const sy_elementwise work = {1,
                                 1,
                                 {row_of(in)},
                                 &step,
                                 {},
                                 {reinterpret_cast<uint8_t *>(out.data()), 0, 1, SY_TYPE_S8},
                                 static_cast<sy_reduction>(reduction),
                                 SY_SOURCE_R0};
    int64_t value = sy_reduction_start(work.reduction);
    EXPECT_EQ(sy_compute_row(&work, 0, 4, 3, &value), 2U);
    EXPECT_EQ(value, reduced[reduction - 1]);
    EXPECT_EQ(out, (std::vector<int8_t>{-128, 7, -128, 0}));
  }
}

// t = A * W + bias, causally masked, with each row's sum. Then y = t - sum.
class Graph : public testing::Test {
 protected:
  enum { A, W, BIAS, T, SUMS, Y };

  void SetUp() override {
    add("a", 2, 2, SY_TYPE_S8, SY_ROLE_INPUT, a_);
    add("w", 2, 2, SY_TYPE_S8, SY_ROLE_INPUT, w_);
    add("bias", 1, 2, SY_TYPE_S32, SY_ROLE_INPUT, bias_);
    add("t", 2, 2, SY_TYPE_S32, SY_ROLE_TEMPORARY, nullptr);
    add("sums", 2, 2, SY_TYPE_S32, SY_ROLE_TEMPORARY, nullptr);
    add("y", 2, 2, SY_TYPE_S8, SY_ROLE_OUTPUT, nullptr);
    sy_kernel product = {sy_kernel_graph_add_op(&graph_, "first"),
                         2,
                         2,
                         2,
                         {SY_VIEW_MATRIX, A},
                         {SY_VIEW_MATRIX, W}};
    product.inputs = 2, product.steps = 1;
    product.in[1] = {SY_VIEW_PER_COL, BIAS};
    product.step[0] = {SY_FUNCTION_ADD, 0, SY_SOURCE_IN0, SY_SOURCE_IN1};
    product.mask = {true, 1, 1};
    product.out = {SY_VIEW_MATRIX, T};
    product.reduction = SY_REDUCTION_SUM, product.reduce_from = SY_SOURCE_R0;
    product.mantissa = {SY_VIEW_PER_ROW, SUMS, 0}, product.exponent = {SY_VIEW_PER_ROW, SUMS, 1};
    sy_kernel_graph_add_kernel(&graph_, &product);
    for (int64_t col = 0; col < 2; col++) {
      sy_kernel rest = {sy_kernel_graph_add_op(&graph_, "second"), 2, 1};
      rest.inputs = 2, rest.steps = 1;
      rest.in[0] = {SY_VIEW_MATRIX, T, 0, col}, rest.in[1] = product.mantissa;
      rest.step[0] = {SY_FUNCTION_SUB, 0, SY_SOURCE_IN0, SY_SOURCE_IN1};
      rest.out = {SY_VIEW_MATRIX, Y, 0, col};
      sy_kernel_graph_add_kernel(&graph_, &rest);
    }
  }
  void TearDown() override { sy_kernel_graph_free(&graph_); }

  void add(const char *name, int64_t rows, int64_t cols, sy_type type, sy_role role, void *data) {
    sy_tensor tensor = {"", rows, cols, type, role, SY_TRAFFIC_WEIGHTS, false, data, true};
    snprintf(tensor.name, sizeof tensor.name, "%s", name);
    sy_kernel_graph_add_tensor(&graph_, &tensor);
  }

  // The message for a copy of the graph with one change.
  std::string refusal(const std::function<void(sy_tensor *, sy_kernel *)> &change) {
    std::vector<sy_tensor> tensors(graph_.tensors, graph_.tensors + graph_.tensor_count);
    std::vector<sy_kernel> kernels(graph_.kernels, graph_.kernels + graph_.kernel_count);
    sy_kernel_graph copy = graph_;
    copy.tensors = tensors.data(), copy.kernels = kernels.data();
    change(copy.tensors, copy.kernels);
    sy_error error = {"accepted"};
    sy_kernel_graph_validate(&copy, &error);
    return error.message;
  }

  int8_t a_[4] = {1, 2, 3, 4}, w_[4] = {5, 6, 7, 8};
  int32_t bias_[2] = {1, 100};
  sy_kernel_graph graph_ = {};
};

TEST_F(Graph, EvaluatesAndFreesTemporaries) {
  sy_values values;
  sy_error error;
  support::check(sy_kernel_graph_validate(&graph_, &error), error);
  support::check(sy_evaluate(&graph_, false, &values, &error), error);
  const auto *y = static_cast<const int8_t *>(values.data[Y]);  // t = 20, 0; 44, 150
  EXPECT_EQ(Ints(y, y + 4), (Ints{0, -20, -128, -44}));
  EXPECT_EQ(values.saturations, 1U);
  EXPECT_EQ(values.data[T], nullptr);
  sy_values_free(&values);
}

TEST_F(Graph, RefusesABrokenPromiseOfZeros) {
  graph_.kernels[0].a_zeros = {true, 1, 1};
  sy_values values;
  sy_error error;
  ASSERT_EQ(sy_evaluate(&graph_, false, &values, &error), SY_ERROR_INPUT);
  EXPECT_STREQ(error.message, "op first: A(0, 1) is not the 0 that its kernel promises");
}

#define EXPECT_REFUSED(change, words)                                                        \
  EXPECT_PRED2(                                                                              \
      support::contains,                                                                     \
      refusal([]([[maybe_unused]] sy_tensor *t, [[maybe_unused]] sy_kernel *n) { change; }), \
      words)

TEST_F(Graph, NamesEachBrokenRule) {
  EXPECT_REFUSED(t[A].rows = 0, "tensor a: it is 0 x 2");
  EXPECT_REFUSED(t[T].rows = t[T].cols = INT32_MAX, "overflows");
  EXPECT_REFUSED(t[W].int4 = true, "is 8, outside the -8 to 7");
  EXPECT_REFUSED(t[A].int4 = true, "only be an untransposed w");
  EXPECT_REFUSED(t[W].type = SY_TYPE_U8, "w must be s8");
  EXPECT_REFUSED(t[SUMS].type = SY_TYPE_S16, "mantissa must be s32");
  EXPECT_REFUSED(t[T].role = SY_ROLE_INPUT, "writes the input t");
  EXPECT_REFUSED(n[0].a.col = 1, "op first, kernel 0: a spans 2 x 2 from (0, 1), outside a");
  EXPECT_REFUSED(n[0].a.row = INT64_MAX, "outside a");
  EXPECT_REFUSED(n[0].steps = 0, "needs a step");
  EXPECT_REFUSED(n[0].step[0].b = SY_SOURCE_IN2, "in2 is named");
  EXPECT_REFUSED(n[0].step[0].function = SY_FUNCTION_TABLE, "which the graph lacks");
  EXPECT_REFUSED(n[0].exponent.row = 0, "exponent overlaps mantissa");
  EXPECT_REFUSED(n[0].rows = 1, "in0 reads elements of t that no earlier kernel wrote");
  EXPECT_REFUSED(n[2].out.col = 0, "the output y has elements that no kernel writes");
  EXPECT_REFUSED(n[2].op = 9, "belongs to no op");
}

}  // namespace
