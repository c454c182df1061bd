#include "harness/compiler/shard/shares.h"

enum { EVEN_ENOUGH = 8 };  // tiles on each chip

int64_t sy_first_column(int64_t cols, int64_t tile, int64_t chips, int64_t place) {
  const int64_t tiles = sy_ceil_div(cols, tile);
  if (tiles < EVEN_ENOUGH * chips && cols % (tile * chips) != 0)
    return sy_share_start(cols, chips, place);
  return sy_min(sy_share_start(tiles, chips, place) * tile, cols);
}

int64_t sy_first_head(const sy_attention_form *form, int64_t chips, int64_t place) {
  const int64_t group = sy_heads_per_kv(form);
  if (chips <= form->kv_heads) return sy_share_start(form->kv_heads, chips, place) * group;
  for (int64_t kv = 0; kv < form->kv_heads; kv++) {
    // The last KV heads get the spare chips.
    const int64_t own = (chips + kv) / form->kv_heads;
    if (place < own) return kv * group + sy_share_start(group, own, place);
    place -= own;
  }
  return form->heads;
}
