// A seeded matrix product: its program and data for one chip, and the check of its result.
#ifndef SY_EXAMPLES_PLATFORM_MATMUL_H
#define SY_EXAMPLES_PLATFORM_MATMUL_H

#include <cstring>
#include <stdexcept>
#include <vector>

extern "C" {
#include "base/random.h"
#include "harness/compiler/compiler.h"
#include "harness/graph/evaluate.h"
#include "harness/workloads/gemm.h"
}

struct Shape {
  int64_t m, n, k;
};

class Matmul {
 public:
  Matmul(const Shape &shape, uint64_t seed, const sy_machine &machine, int64_t max_bytes)
      : shape_(shape), operands_(static_cast<size_t>((shape.m + shape.n) * shape.k)) {
    sy_random random = {seed};
    for (int8_t &value : operands_) value = static_cast<int8_t>(sy_random_next(&random));
    sy_gemm gemm = {};
    gemm.m = shape.m;
    gemm.n = shape.n;
    gemm.k = shape.k;
    gemm.a = operands_.data();
    gemm.w = operands_.data() + shape.m * shape.k;
    check(sy_gemm_lower(&gemm, &graph_, &error_));
    check(sy_image_build(&graph_, &machine, max_bytes, &image_, &error_));
  }
  Matmul(const Matmul &) = delete;
  Matmul &operator=(const Matmul &) = delete;
  ~Matmul() {
    sy_image_free(&image_);
    sy_kernel_graph_free(&graph_);
  }

  const sy_image &image() const { return image_; }

  // Compares the product that the chip left in its memory with golden's.
  bool is_right(const uint8_t *memory) {
    const size_t product = graph_.tensor_count - 1;
    std::vector<int32_t> actual(static_cast<size_t>(shape_.m * shape_.n));
    std::memcpy(image_.bytes, memory, image_.size);
    sy_image_read(&image_, &graph_, product, actual.data());
    sy_values golden;
    check(sy_evaluate(&graph_, false, &golden, &error_));
    const bool right =
        std::memcmp(actual.data(), golden.data[product], actual.size() * sizeof actual[0]) == 0;
    sy_values_free(&golden);
    return right;
  }

 private:
  void check(sy_status status) const {
    if (status != SY_OK) throw std::runtime_error(error_.message);
  }

  const Shape shape_;
  std::vector<int8_t> operands_;
  sy_kernel_graph graph_ = {};
  sy_image image_ = {};
  sy_error error_ = {};
};

#endif
