#include "harness/compiler/schedule/scoreboard.h"

#include "harness/compiler/operands.h"

static void consult(const sy_accesses *accesses, sy_area area, sy_dependencies *after) {
  const size_t recent = accesses->count < SY_RECENT_ACCESSES ? accesses->count : SY_RECENT_ACCESSES;
  for (size_t i = 0; i < recent; i++) {
    const sy_tensor_access *access = &accesses->recent[i];
    if (sy_areas_overlap(access->area, area)) sy_depend_on(after, access->stream, access->count);
  }
  if (sy_areas_overlap(accesses->older_area, area)) sy_depend_on_all(after, &accesses->older);
}

void sy_scoreboard_consult(const sy_scoreboard *scoreboard, sy_area area, bool writes,
                           sy_dependencies *after) {
  consult(&scoreboard->writes, area, after);
  if (writes) consult(&scoreboard->reads, area, after);
}

void sy_scoreboard_record(sy_scoreboard *scoreboard, sy_tensor_access access, bool writes) {
  sy_accesses *accesses = writes ? &scoreboard->writes : &scoreboard->reads;
  sy_tensor_access *oldest = &accesses->recent[accesses->count % SY_RECENT_ACCESSES];
  if (accesses->count++ >= SY_RECENT_ACCESSES) {
    accesses->older_area = sy_area_around(accesses->older_area, oldest->area);
    sy_depend_on(&accesses->older, oldest->stream, oldest->count);
  }
  *oldest = access;
}
