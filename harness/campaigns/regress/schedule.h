// Spreads the builds of a suite's models, and its cases, over the cores.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_SCHEDULE_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_SCHEDULE_H

#include "base/workers/pool.h"
#include "harness/campaigns/regress/suite.h"

// Both build the models side by side, and open them. They go on past RTL that does not build, which
// may concern one grid only. The first then returns SY_ERROR_HARDWARE.
sy_status sy_schedule_builds(sy_suite *suite, sy_error *error);

// Runs each of the pool's tasks once its machine's build has ended. `begin` comes before any of
// them, with the pool's context and the first model that opens. If none does, nothing runs and the
// result is SY_ERROR_HARDWARE.
typedef sy_status sy_begin_cases(void *context, const sy_device *device, sy_error *error);
sy_status sy_schedule_cases(sy_suite *suite, const sy_pool *cases, sy_begin_cases *begin,
                            sy_error *error);

#endif
