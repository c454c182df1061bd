#include "harness/compiler/plan.h"

#include <stdio.h>
#include <stdlib.h>

#include "harness/compiler/compiler.h"

sy_status sy_plan_search(const sy_kernel_graph *graph, const sy_machine *machine, sy_plan *plan,
                         sy_error *error) {
  *plan = (sy_plan){.bands = {256, 0, 128, 0, true, true}};
  if (getenv("BANDS"))
    sscanf(getenv("BANDS"), "%ld,%ld,%ld,%ld,%u", &plan->bands.rows, &plan->bands.ffn_rows,
           &plan->bands.query_rows, &plan->bands.kv_heads, &plan->tactics);
  return sy_rehearse(graph, machine, plan, &plan->cycles, error);
}
