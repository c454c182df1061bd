// Seeded random graphs and machines, which between them use everything that graph.h allows.
#ifndef SY_TESTS_COMPILER_RANDOM_GRAPH_H
#define SY_TESTS_COMPILER_RANDOM_GRAPH_H

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

extern "C" {
#include "base/random.h"
#include "golden/matrix.h"
#include "harness/graph/kernels.h"
#include "harness/machine/machine.h"
}

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_{seed} {}
  int64_t range(int64_t low, int64_t high) { return sy_random_range(&random_, low, high); }
  bool one_in(int64_t n) { return range(1, n) == 1; }
  int64_t pick(std::initializer_list<int64_t> values) {
    return values.begin()[range(0, static_cast<int64_t>(values.size()) - 1)];
  }

 private:
  sy_random random_;
};

inline sy_machine random_machine(Dice &dice) {
  sy_machine machine{};
  sy_geometry &g = machine.geometry;
  g.rows = dice.pick({2, 3, 4, 8, 12, 16, 32, 256});
  g.cols = dice.one_in(2) ? g.rows : dice.pick({2, 3, 5, 8, 14, 16, 64});
  g.sram_kib = dice.pick({1, 2, 4, 16, 64, 256, 1024});
  g.banks = std::min(dice.pick({1, 2, 8, 16}), g.sram_kib * 1024 / sy_line_bytes(&g));
  g.acc_rows = dice.pick({2, 4, 6, 16, 64, 512});
  g.lanes = dice.pick({1, 3, g.cols});
  g.bus_bytes = dice.pick({4, 8, 32, 128});
  g.weight_ports = dice.range(1, g.rows);
  machine.dram = {dice.pick({1, 8, 100}), dice.pick({1, 3}), dice.pick({0, 8, 64, 500})};
  machine.overlap = !dice.one_in(6);
  machine.weights_in_sram = dice.one_in(6);
  machine.activations_in_sram = dice.one_in(6);
  machine.weight_bits = 8;
  machine.clock_mhz = 1000;
  return machine;
}

class RandomGraph {
 public:
  explicit RandomGraph(Dice &dice) : dice_(dice) {
    const int64_t count = dice.one_in(20) ? 700 : dice.pick({1, 2, 5, 12, 30, 100});
    longest_ = count > 12 ? dice.pick({8, 24}) : dice.pick({8, 40, 150});
    for (int64_t &side : sides_) side = dice.range(1, longest_);
    sy_kernel_graph_add_op(&graph, "first");
    sy_kernel_graph_add_op(&graph, "second");
    graph.table_count = static_cast<size_t>(dice.pick({0, 0, 1, 4}));
    for (size_t i = 0; i < graph.table_count; i++) {
      graph.tables[i] = add_tensor(1, SY_TABLE_ENTRIES, SY_TYPE_S16, SY_ROLE_INPUT);
    }
    for (int64_t i = 0; i < count; i++) add_kernel();
  }
  RandomGraph(const RandomGraph &) = delete;
  RandomGraph &operator=(const RandomGraph &) = delete;
  ~RandomGraph() { sy_kernel_graph_free(&graph); }

  sy_kernel_graph graph{};

 private:
  // Sides repeat, so that kernels can read what others wrote.
  int64_t side() {
    return dice_.one_in(4)   ? dice_.range(1, longest_)
           : dice_.one_in(8) ? 1
                             : sides_[dice_.range(0, 2)];
  }
  sy_type any_type() { return static_cast<sy_type>(dice_.pick({0, 0, 1, 2, 3})); }

  size_t add_tensor(int64_t rows, int64_t cols, sy_type type, sy_role role, bool int4 = false) {
    sy_tensor tensor{};
    std::snprintf(tensor.name, sizeof tensor.name, "t%zu", graph.tensor_count);
    tensor.rows = rows;
    tensor.cols = cols;
    tensor.type = type;
    tensor.role = role;
    tensor.int4 = int4;
    tensor.traffic = static_cast<sy_traffic>(dice_.range(0, SY_TRAFFIC_COUNT - 1));
    if (role == SY_ROLE_INPUT || role == SY_ROLE_STATE) {
      auto *data =
          static_cast<uint8_t *>(std::malloc(static_cast<size_t>(sy_tensor_bytes(&tensor))));
      for (int64_t i = 0; i < rows * cols; i++) {
        const int64_t value = int4 ? dice_.range(-8, 7) : dice_.range(-30000, 30000);
        sy_element_write(data + i * sy_type_bytes(type), type, static_cast<int32_t>(value));
      }
      tensor.data = data;
    }
    return sy_kernel_graph_add_tensor(&graph, &tensor);
  }

  // A view of an older tensor if a few tries find one that `suits`, and else of a new one.
  template <typename Suits>
  sy_view view(sy_view_kind kind, int64_t rows, int64_t cols, sy_type type, sy_role role,
               Suits suits) {
    const int64_t height = kind == SY_VIEW_MATRIX ? rows : 1;
    const int64_t width = kind == SY_VIEW_SCALAR ? 1 : kind == SY_VIEW_PER_ROW ? rows : cols;
    size_t index = graph.tensor_count;
    for (int tries = 0; tries < 6 && settled_ > 0 && index == graph.tensor_count; tries++) {
      const int64_t last = static_cast<int64_t>(settled_) - 1;
      const auto old =
          static_cast<size_t>(dice_.range(tries % 2 ? 0 : std::max<int64_t>(last - 8, 0), last));
      const sy_tensor &t = graph.tensors[old];
      if (t.rows >= height && t.cols >= width && !t.int4 && suits(old)) index = old;
    }
    if (index == graph.tensor_count) {
      const bool whole = role == SY_ROLE_TEMPORARY || role == SY_ROLE_OUTPUT;
      add_tensor(height + (whole ? 0 : dice_.pick({0, 0, 1, 9})),
                 width + (whole ? 0 : dice_.pick({0, 0, 3, 20})), type, role);
    }
    const sy_tensor &t = graph.tensors[index];
    return {kind, index, dice_.range(0, t.rows - height), dice_.range(0, t.cols - width)};
  }

  sy_view read(sy_view_kind kind, int64_t rows, int64_t cols, sy_type type, bool exact_type) {
    const sy_role role = dice_.one_in(4) ? SY_ROLE_STATE : SY_ROLE_INPUT;
    return view(kind, rows, cols, type, role,
                [&](size_t i) { return !exact_type || graph.tensors[i].type == type; });
  }

  // Overwrites part of an older tensor that the kernel does not otherwise use, or fills a new one.
  sy_view write(const sy_kernel &kernel, sy_view_kind kind, sy_type type, bool exact_type) {
    const bool overwrite = dice_.one_in(3);
    const auto role = static_cast<sy_role>(
        dice_.pick({SY_ROLE_TEMPORARY, SY_ROLE_TEMPORARY, SY_ROLE_OUTPUT, SY_ROLE_STATE}));
    return view(kind, kernel.rows, kernel.cols, type, role, [&](size_t i) {
      const auto names = [&](const sy_view &v) { return v.kind != SY_VIEW_NONE && v.tensor == i; };
      return overwrite && graph.tensors[i].role != SY_ROLE_INPUT &&
             (!exact_type || graph.tensors[i].type == type) && !names(kernel.a) &&
             !names(kernel.w) && !names(kernel.out) && !names(kernel.mantissa) &&
             std::none_of(std::begin(kernel.in), std::end(kernel.in), names);
    });
  }

  sy_mask mask(int64_t rows, int64_t cols) {
    return {true, dice_.range(-rows, cols + 1), dice_.range(0, 1)};
  }

  void add_product(sy_kernel &kernel) {
    kernel.k = side();
    kernel.inputs = 1;
    const sy_type a_type = dice_.one_in(3) ? SY_TYPE_U8 : SY_TYPE_S8;
    if (dice_.one_in(5)) {
      kernel.a_zeros = mask(kernel.rows, kernel.k);
      kernel.a = {SY_VIEW_MATRIX, add_tensor(kernel.rows, kernel.k, a_type, SY_ROLE_INPUT), 0, 0};
      auto *a = static_cast<uint8_t *>(graph.tensors[kernel.a.tensor].data);
      for (int64_t i = 0; i < kernel.rows * kernel.k; i++) {
        if (i % kernel.k >= kernel.a_zeros.length + i / kernel.k * kernel.a_zeros.step) a[i] = 0;
      }
    } else {
      kernel.a = read(SY_VIEW_MATRIX, kernel.rows, kernel.k, a_type, true);
    }
    kernel.w_transposed = dice_.one_in(4);
    if (kernel.w_transposed) {
      kernel.w = read(SY_VIEW_MATRIX, kernel.cols, kernel.k, SY_TYPE_S8, true);
    } else if (dice_.one_in(4)) {
      const int64_t skipped = 2 * dice_.range(0, 2);
      const int64_t cols = skipped + kernel.cols + dice_.range(0, 1);
      kernel.w = {SY_VIEW_MATRIX, add_tensor(kernel.k, cols, SY_TYPE_S8, SY_ROLE_INPUT, true), 0,
                  skipped};
    } else {
      kernel.w = read(SY_VIEW_MATRIX, kernel.k, kernel.cols, SY_TYPE_S8, true);
    }
  }

  // Every input reaches the result, which is cut to a few bits so that a clamp hides no error.
  void add_steps(sy_kernel &kernel) {
    const auto add = [&](int64_t function, int64_t b, int64_t imm) -> sy_step & {
      return kernel.step[kernel.steps++] = {function, 0, SY_SOURCE_R0, b, SY_SOURCE_IMM, 0, 0, imm};
    };
    for (size_t i = 0; i < kernel.inputs; i++) {
      add(dice_.pick({SY_FUNCTION_ADD, SY_FUNCTION_SUB}), static_cast<int64_t>(i), 0);
    }
    if (graph.table_count > 0 && dice_.one_in(2)) {
      add(SY_FUNCTION_AND, SY_SOURCE_IMM, 0x7fff);
      add(SY_FUNCTION_TABLE, SY_SOURCE_IMM, 0).table =
          dice_.range(0, static_cast<int64_t>(graph.table_count) - 1);
    }
    add(SY_FUNCTION_ADD, SY_SOURCE_IMM, dice_.range(-99, 99));
    if (!dice_.one_in(5)) add(SY_FUNCTION_AND, SY_SOURCE_IMM, 127);
  }

  void add_results(sy_kernel &kernel) {
    const bool reduces = dice_.one_in(3);
    const sy_view last = kernel.inputs > 0 ? kernel.in[kernel.inputs - 1] : sy_view{};
    if (last.kind == SY_VIEW_MATRIX && is_only_use(kernel, last) && dice_.one_in(2)) {
      kernel.out = last;
    } else if (!reduces || dice_.one_in(2)) {
      const bool per_row = kernel.cols == 1 && !dice_.one_in(3);
      kernel.out = write(kernel, per_row ? SY_VIEW_PER_ROW : SY_VIEW_MATRIX, any_type(), false);
    }
    if (!reduces) return;
    kernel.reduction = static_cast<sy_reduction>(dice_.range(1, SY_REDUCTION_COUNT - 1));
    kernel.reduce_from = kernel.inputs > 0 && dice_.one_in(2) ? SY_SOURCE_IN0 : SY_SOURCE_R0;
    kernel.mantissa = write(kernel, SY_VIEW_PER_ROW, SY_TYPE_S32, true);
    kernel.exponent = write(kernel, SY_VIEW_PER_ROW, SY_TYPE_S32, true);
  }

  bool is_only_use(const sy_kernel &kernel, const sy_view &of) const {
    const auto names = [&](const sy_view &v) {
      return v.kind != SY_VIEW_NONE && v.tensor == of.tensor;
    };
    return graph.tensors[of.tensor].role != SY_ROLE_INPUT && !names(kernel.a) && !names(kernel.w) &&
           std::count_if(std::begin(kernel.in), std::end(kernel.in), names) == 1;
  }

  void add_kernel() {
    settled_ = graph.tensor_count;
    sy_kernel kernel{};
    kernel.op = static_cast<size_t>(dice_.range(0, 1));
    kernel.rows = side();
    kernel.cols = side();
    if (dice_.one_in(2)) add_product(kernel);
    const auto inputs = static_cast<size_t>(dice_.pick({0, 1, 2, 2, 3, SY_MAX_INPUTS}));
    for (; kernel.inputs < inputs; kernel.inputs++) {
      const auto kind = static_cast<sy_view_kind>(dice_.pick(
          {SY_VIEW_MATRIX, SY_VIEW_MATRIX, SY_VIEW_PER_ROW, SY_VIEW_PER_COL, SY_VIEW_SCALAR}));
      kernel.in[kernel.inputs] = read(kind, kernel.rows, kernel.cols, any_type(), false);
    }
    if (dice_.one_in(4)) kernel.mask = mask(kernel.rows, kernel.cols);
    add_steps(kernel);
    add_results(kernel);
    sy_kernel_graph_add_kernel(&graph, &kernel);
  }

  Dice &dice_;
  int64_t longest_ = 0;
  int64_t sides_[3] = {};
  size_t settled_ = 0;  // tensors from earlier kernels, which are written in full
};

#endif
