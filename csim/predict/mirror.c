#include "csim/predict/mirror.h"

static int64_t meet(sy_mirror *mirror) {
  const int64_t beats = mirror->beats[mirror->met++ % SY_MIRRORED_STORES];
  mirror->unmet_beats -= beats;
  return beats;
}

void sy_mirror_match(sy_mirror mirrors[SY_PORT_COUNT], sy_outline *transfer, int64_t beats) {
  const bool stores = transfer->unit == SY_UNIT_STORE;
  sy_mirror *mirror = &mirrors[transfer->transfer.port ^ stores];
  if (stores) {
    if (mirror->stores - mirror->met == SY_MIRRORED_STORES) meet(mirror);
    mirror->beats[mirror->stores++ % SY_MIRRORED_STORES] = beats;
    mirror->unmet_beats += beats;
    return;
  }
  // It meets one store, and then each of which it would take at least half.
  for (int64_t wanted = beats; mirror->met < mirror->stores; wanted -= meet(mirror)) {
    if (wanted < beats && 2 * wanted < mirror->beats[mirror->met % SY_MIRRORED_STORES]) break;
  }
  transfer->transfer.later_beats = mirror->unmet_beats;
}
