#include "golden/windows.h"

#include "golden/primitives.h"
#include "golden/vectorize.h"

// The channels of one tap's pixel, or NULL in the padding.
static const uint8_t *pixel_of(const sy_windows *w, const sy_matrix *images, int64_t window,
                               int64_t tap) {
  const int64_t line = window / w->across.windows, image = line / w->down.windows;
  const int64_t y = sy_pixel_at(&w->down, line % w->down.windows, tap / w->across.taps);
  const int64_t x = sy_pixel_at(&w->across, window % w->across.windows, tap % w->across.taps);
  if (y < 0 || y >= w->down.pixels || x < 0 || x >= w->across.pixels) return NULL;
  return sy_matrix_at(images, (image * w->down.pixels + y) * w->across.pixels + x, 0);
}

SY_VECTORIZED static int64_t convolve(const sy_windows *w, const int16_t *values, int64_t filter) {
  const int64_t length = w->channels / w->groups * w->down.taps * w->across.taps;
  const int16_t *own = values + filter / (w->filters / w->groups) * length;
  const int8_t *weights = w->weights + filter * length;
  const int32_t zero_point = w->zero_points ? w->zero_points[filter] : 0;
  int64_t sum = 0;
  for (int64_t i = 0; i < length; i++) sum += (int64_t)(own[i] * (weights[i] - zero_point));
  return sum;
}

static int64_t pool(const sy_windows *w, const int16_t *values, int64_t channel) {
  const int64_t taps = w->down.taps * w->across.taps;
  const int16_t *own = values + channel * taps;
  int64_t result = own[0];
  for (int64_t i = 1; i < taps; i++) {
    result = w->function == SY_WINDOWS_MAX ? sy_max(result, own[i]) : result + own[i];
  }
  return result;
}

uint64_t sy_compute_window(const sy_windows *w, const sy_matrix *images, int64_t window,
                           int16_t *values, int32_t *out) {
  const int64_t taps = w->down.taps * w->across.taps;
  for (int64_t tap = 0; tap < taps; tap++) {
    const uint8_t *pixel = pixel_of(w, images, window, tap);
    for (int64_t c = 0; c < w->channels; c++) {
      values[c * taps + tap] =
          (int16_t)(pixel ? sy_element_read(pixel + c, images->type) : w->padding);
    }
  }
  const bool convolves = w->function == SY_WINDOWS_CONVOLVE;
  uint64_t wrapped = 0;
  for (int64_t j = 0; j < (convolves ? w->filters : w->channels); j++) {
    const int64_t exact = convolves ? convolve(w, values, j) : pool(w, values, j);
    out[j] = sy_wrap32(exact);
    wrapped += out[j] != exact;
  }
  return wrapped;
}
