// Networks on images: a builder with seeded constants, and the shapes of three well-known ones.
#ifndef SY_TESTS_COMPILER_NETWORKS_H
#define SY_TESTS_COMPILER_NETWORKS_H

#include <array>
#include <cmath>

#include "tests/compiler/random_graph.h"

extern "C" {
#include "harness/compiler/lower/lower.h"
}

// Padded so that a stride of 1 keeps an odd window's image as large.
inline sy_slide centred(int64_t taps, int64_t stride) {
  return {0, 0, taps, stride, 1, taps / 2, taps / 2};
}

class Network {
 public:
  // Without dice it has no data.
  explicit Network(Dice *dice = nullptr) : dice_(dice) { g.with_data = dice != nullptr; }
  Network(const Network &) = delete;
  Network &operator=(const Network &) = delete;
  ~Network() {
    sy_kernel_graph_free(&kernels);
    sy_operator_graph_free(&g);
  }

  sy_operator at(sy_value value) const { return *sy_operator_at(&g, value); }

  sy_value input(sy_image_form form, int64_t channels) {
    return sy_images(&g, "image", form, channels,
                     draw<int8_t>(form.count * form.height * form.width * channels, -128, 127));
  }

  // The filters' scales spread the sums over about the result's range.
  sy_value convolve(sy_value x, sy_slide down, sy_slide across, int64_t count, int64_t groups,
                    sy_levels result, bool zero_points = false) {
    const int64_t k = down.taps * across.taps * at(x).cols / groups, most = g.int4 ? 7 : 127;
    auto *scales = draw<float>(count, 1, 20);
    for (int64_t i = 0; scales && i < count; i++) {
      scales[i] *= static_cast<float>(result.scale / at(x).image.levels.scale / 10 /
                                      static_cast<double>(most) / std::sqrt(k));
    }
    const sy_filters filters = {
        count,
        groups,
        draw<int8_t>(count * k, -most - 1, most),
        zero_points ? draw<int8_t>(count, -most - 1, most) : nullptr,
        scales,
        dice_ && dice_->one_in(4) ? nullptr : draw<int32_t>(count, -999, 999)};
    return sy_convolve(&g, name("conv"), x, down, across, filters, result);
  }

  const char *name(const char *kind) {
    auto *text = static_cast<char *>(sy_arena_take(&g.arena, 32, 1));
    std::snprintf(text, 32, "%s %zu", kind, g.operators.count + 1);
    return text;
  }

  sy_status lower(int64_t array_cols) { return sy_lower(&g, array_cols, false, &kernels, &error); }

  void resnet(int64_t batch, std::array<int, 4> blocks, bool bottlenecks) {
    sy_value x = square(input({batch, 224, 224, kSigned}, 3), 7, 2, 64, kRelu);
    x = sy_pool_images(&g, "pool", x, centred(3, 2), centred(3, 2), SY_POOL_MAX, kRelu);
    for (size_t stage = 0; stage < blocks.size(); stage++) {
      const int64_t width = 64 << stage, out = bottlenecks ? 4 * width : width;
      for (int block = 0; block < blocks.at(stage); block++) {
        const int64_t stride = stage > 0 && block == 0 ? 2 : 1;
        sy_value y =
            square(bottlenecks ? square(x, 1, 1, width, kRelu) : x, 3, stride, width, kRelu);
        y = square(y, bottlenecks ? 1 : 3, 1, out, kSigned);
        if (at(x).cols != out) x = square(x, 1, stride, out, kSigned);
        x = sy_rescale(&g, name("add"), y, x, kRelu);
      }
    }
    classify(x);
  }

  void mobilenet_v2(int64_t batch) {
    // Expansion, channels, blocks, and the first one's stride.
    const std::array<std::array<int64_t, 4>, 7> stages = {{{1, 16, 1, 1},
                                                           {6, 24, 2, 2},
                                                           {6, 32, 3, 2},
                                                           {6, 64, 4, 2},
                                                           {6, 96, 3, 1},
                                                           {6, 160, 3, 2},
                                                           {6, 320, 1, 1}}};
    sy_value x = square(input({batch, 224, 224, kSigned}, 3), 3, 2, 32, kRelu);
    for (const auto &[expansion, out, blocks, stride] : stages) {
      for (int64_t block = 0; block < blocks; block++) {
        const int64_t width = expansion * at(x).cols;
        sy_value y = expansion > 1 ? square(x, 1, 1, width, kRelu) : x;
        y = square(square(y, 3, block == 0 ? stride : 1, width, kRelu, width), 1, 1, out, kSigned);
        x = block == 0 ? y : sy_rescale(&g, name("add"), y, x, kSigned);
      }
    }
    classify(square(x, 1, 1, 1280, kRelu));
  }

  sy_operator_graph g{};
  sy_kernel_graph kernels{};
  sy_error error{};

  static constexpr sy_levels kRelu = {SY_TYPE_U8, 0.02, 0, 0, 255};
  static constexpr sy_levels kSigned = {SY_TYPE_U8, 0.03, 120, 0, 255};

 private:
  template <typename T>
  T *draw(int64_t count, int64_t low, int64_t high) {
    T *values = static_cast<T *>(sy_operator_data(&g, count, sizeof(T)));
    for (int64_t i = 0; values && i < count; i++)
      values[i] = static_cast<T>(dice_->range(low, high));
    return values;
  }

  sy_value square(sy_value x, int64_t taps, int64_t stride, int64_t count, sy_levels result,
                  int64_t groups = 1) {
    return convolve(x, centred(taps, stride), centred(taps, stride), count, groups, result);
  }

  void classify(sy_value x) {
    const sy_slide all = {0, 0, at(x).image.height, 1, 1, 0, 0};
    x = sy_pool_images(&g, "average", x, all, all, SY_POOL_AVERAGE, kRelu);
    sy_mark_output(&g, square(x, 1, 1, 1000, kSigned));
  }

  Dice *dice_;
};

#endif
