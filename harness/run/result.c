#include "harness/run/result.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// Only the first `earlier` ops come from earlier graphs.
static sy_status find_op(sy_tally *tally, size_t earlier, const sy_op *op, sy_tally_op **found,
                         sy_error *error) {
  for (size_t i = 0; i < earlier; i++) {
    *found = &tally->ops.items[i];
    if ((*found)->last_graph != tally->graphs && strcmp((*found)->op.name, op->name) == 0) {
      return SY_OK;
    }
  }
  SY_TRY(SY_RESERVE(&tally->ops, tally->ops.count + 1, error));
  *found = &tally->ops.items[tally->ops.count++];
  **found = (sy_tally_op){.op = {.name = strdup(op->name), .m = op->m, .n = op->n, .k = op->k}};
  return (*found)->op.name ? SY_OK : sy_out_of_memory(error);
}

sy_status sy_tally_add(sy_tally *tally, const sy_graph *graph, const sy_trial_result *result,
                       sy_error *error) {
  for (int i = 0; i < SY_COUNTER_COUNT; i++) tally->counters[i] += result->outcome.counters[i];
  tally->checked_elements += result->checked_elements;
  tally->wrapped_sums += result->wrapped_sums;
  tally->sim_seconds += result->outcome.sim_seconds;
  tally->golden_seconds += result->golden_seconds;
  tally->output_hash = tally->graphs++ == 0 ? result->output_hash
                                            : XXH64(&result->output_hash,
                                                    sizeof result->output_hash, tally->output_hash);
  const size_t earlier = tally->ops_stay_apart ? 0 : tally->ops.count;
  for (size_t i = 0; i < graph->op_count; i++) {
    sy_tally_op *total = NULL;
    SY_TRY(find_op(tally, earlier, &graph->ops[i], &total, error));
    total->last_graph = tally->graphs;
    total->op.macs += graph->ops[i].macs;
    sy_op_figures_add(&total->figures, &result->ops[i]);
  }
  return SY_OK;
}

void sy_tally_free(sy_tally *tally) {
  for (size_t i = 0; i < tally->ops.count; i++) free(tally->ops.items[i].op.name);
  free(tally->ops.items);
  *tally = (sy_tally){0};
}
