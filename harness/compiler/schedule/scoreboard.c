// Who read and wrote which parts of one copy of a tensor.
#include "harness/compiler/schedule/scoreboard.h"

#include "harness/compiler/operands.h"

static void consult(const sy_touches *touches, sy_area area, sy_marks *after) {
  const size_t recent = touches->count < SY_RECENT_TOUCHES ? touches->count : SY_RECENT_TOUCHES;
  for (size_t i = 0; i < recent; i++) {
    const sy_touch *touch = &touches->recent[i];
    if (sy_areas_overlap(touch->area, area)) sy_marks_raise(after, touch->stream, touch->count);
  }
  if (sy_areas_overlap(touches->older_area, area)) sy_marks_join(after, &touches->older);
}

void sy_history_consult(const sy_history *history, sy_area area, bool writes, sy_marks *after) {
  consult(&history->writes, area, after);
  if (writes) consult(&history->reads, area, after);
}

void sy_history_record(sy_history *history, sy_touch touch, bool writes) {
  sy_touches *touches = writes ? &history->writes : &history->reads;
  sy_touch *oldest = &touches->recent[touches->count % SY_RECENT_TOUCHES];
  if (touches->count++ >= SY_RECENT_TOUCHES) {
    touches->older_area = sy_area_around(touches->older_area, oldest->area);
    sy_marks_raise(&touches->older, oldest->stream, oldest->count);
  }
  *oldest = touch;
}
