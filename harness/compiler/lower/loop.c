#include "harness/compiler/lower/loop.h"

#include "base/integers.h"

sy_loop sy_loop_over(const sy_builder *b, int64_t count) {
  return (sy_loop){.count = count,

                   .outer_times = b->repeats + 1,
                   .first_kernel = b->graph->kernel_count};
}

sy_loop sy_loop_levelling(const sy_builder *b, int64_t count, int64_t growing) {
  sy_loop loop = sy_loop_over(b, sy_clamp(growing, 0, count));
  loop.grows = true;
  loop.after = count - loop.count;
  return loop;
}

// The scheduler mixes the kernels of one window, so the iterations within a window of either end
// differ from the rest. A run of odd length has an exact middle, which is its mean if the work
// grows linearly.
static void choose_samples(const sy_builder *b, sy_loop *loop) {
  const int64_t kernels = sy_max((int64_t)(b->graph->kernel_count - loop->first_kernel), 1);
  loop->reach = sy_ceil_div(SY_ISSUE_WINDOW, kernels);
  loop->end = loop->count - loop->reach;
  const int64_t middle = loop->end - loop->reach;
  const int64_t samples = loop->grows ? 2 + middle % 2 : loop->reach > 1 ? 4 : 1;
  loop->samples = middle > samples ? samples : 0;
}

bool sy_loop_next(sy_builder *b, sy_loop *loop) {
  if (loop->next == loop->count && loop->after > 0) {
    const int64_t before = loop->count;
    b->repeats = loop->outer_times - 1;
    *loop = sy_loop_over(b, loop->after);
    loop->before = before;
  }
  if (loop->next == 1 && b->sampled) choose_samples(b, loop);
  int64_t run = 1;
  if (loop->samples > 0 && loop->next >= loop->reach) {
    run = (loop->end - loop->next) / loop->samples;
    if (loop->grows && run % 2 == 0) run--;
    loop->samples--;
  }
  loop->at = loop->before + loop->next + run / 2;
  loop->next += run;
  b->repeats = loop->outer_times * run - 1;
  return loop->at < loop->before + loop->count;
}
