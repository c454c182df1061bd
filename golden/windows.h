// The references for convolution and pooling: plain loops over a batch of images, which have a row
// of channels for each pixel (NHWC).
#ifndef SY_GOLDEN_WINDOWS_H
#define SY_GOLDEN_WINDOWS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/integers.h"
#include "golden/matrix.h"

// How a window slides along one side of an image. Tap t of window i lies on pixel
// i * stride + t * dilation - before, which is padding if the image has no such pixel.
typedef struct {
  int64_t pixels, windows;
  int64_t taps, stride, dilation;
  int64_t before, after;  // padding. Windows may pass `after`, which only an average can tell
} sy_slide;

static inline int64_t sy_pixel_at(const sy_slide *slide, int64_t window, int64_t tap) {
  return window * slide->stride + tap * slide->dilation - slide->before;
}

// The pixels from a window's first tap to its last.
static inline int64_t sy_window_span(const sy_slide *slide) {
  return (slide->taps - 1) * slide->dilation + 1;
}

// How far a window can move within the padded side. Negative if not even one fits.
static inline int64_t sy_window_travel(const sy_slide *slide) {
  return slide->before + slide->pixels + slide->after - sy_window_span(slide);
}

static inline int64_t sy_windows_that_fit(const sy_slide *slide) {
  return sy_window_travel(slide) < 0 ? 0 : sy_window_travel(slide) / slide->stride + 1;
}

// The padding, at both ends together, that is called "same": a window for every stride's pixels.
static inline int64_t sy_same_padding(const sy_slide *slide) {
  const int64_t last = (slide->pixels - 1) / slide->stride * slide->stride;
  return sy_max(last + sy_window_span(slide) - slide->pixels, 0);
}

typedef enum { SY_WINDOWS_CONVOLVE, SY_WINDOWS_MAX, SY_WINDOWS_SUM } sy_window_function;

typedef struct {
  sy_window_function function;
  sy_slide down, across;
  int64_t channels;  // of a pixel
  int32_t padding;   // the value of every channel outside the image
  // Of a convolution. A filter reads the channels of its own group.
  int64_t filters, groups;
  const int8_t *weights;      // [filters][channels / groups][down.taps][across.taps]
  const int8_t *zero_points;  // by filter, to subtract from its weights; or NULL
} sy_windows;

// Windows are numbered as the pixels of a batch are. `out` gets a value for each filter, or in a
// pool for each channel. A sum is modulo 2^32. Returns how many did not fit int32. `values` is room
// for one for each tap and channel.
uint64_t sy_compute_window(const sy_windows *w, const sy_matrix *images, int64_t window,
                           int16_t *values, int32_t *out);

#endif
