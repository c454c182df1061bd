#include "harness/compiler/schedule/scoreboard.h"

static void consult(const sy_accesses *accesses, sy_rect rect, sy_dependencies *after) {
  const size_t recent = accesses->count < SY_RECENT_ACCESSES ? accesses->count : SY_RECENT_ACCESSES;
  for (size_t i = 0; i < recent; i++) {
    const sy_tensor_access *access = &accesses->recent[i];
    if (sy_rects_overlap(access->rect, rect)) sy_depend_on(after, access->stream, access->count);
  }
  if (sy_rects_overlap(accesses->older_rect, rect)) sy_depend_on_all(after, &accesses->older);
}

void sy_scoreboard_consult(const sy_scoreboard *scoreboard, sy_rect rect, bool writes,
                           sy_dependencies *after) {
  consult(&scoreboard->writes, rect, after);
  if (writes) consult(&scoreboard->reads, rect, after);
}

void sy_scoreboard_record(sy_scoreboard *scoreboard, sy_tensor_access access, bool writes) {
  sy_accesses *accesses = writes ? &scoreboard->writes : &scoreboard->reads;
  sy_tensor_access *oldest = &accesses->recent[accesses->count % SY_RECENT_ACCESSES];
  if (accesses->count++ >= SY_RECENT_ACCESSES) {
    accesses->older_rect = sy_rect_around(accesses->older_rect, oldest->rect);
    sy_depend_on(&accesses->older, oldest->stream, oldest->count);
  }
  *oldest = access;
}
