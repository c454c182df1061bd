// Makes a failing case small: it drops stress, instructions and size for as long as the case still
// fails with the same kind of failure.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_SHRINK_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_SHRINK_H

#include "harness/campaigns/regress/execute.h"

// Takes a case and its failure, and leaves the smallest that it found and that one's failure.
void sy_shrink(sy_case *test, const sy_testbench *testbench, sy_verdict *verdict);

#endif
