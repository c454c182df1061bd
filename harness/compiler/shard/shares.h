// How columns and heads are shared out over a ring. The first chips get the larger shares.
#ifndef SY_HARNESS_COMPILER_SHARD_SHARES_H
#define SY_HARNESS_COMPILER_SHARD_SHARES_H

#include "base/integers.h"
#include "golden/float/forms.h"

// Where share `index` of `count` things begins.
static inline int64_t sy_share_start(int64_t count, int64_t shares, int64_t index) {
  return index * (count / shares) + sy_min(index, count % shares);
}

// In whole tiles, unless that makes them much less even.
int64_t sy_first_column(int64_t cols, int64_t tile, int64_t chips, int64_t place);

// A chip has whole KV heads, or with fewer of those, some of the query heads of one. So every KV
// head on a chip serves equally many of its query heads.
int64_t sy_first_head(const sy_attention_form *form, int64_t chips, int64_t place);

#endif
