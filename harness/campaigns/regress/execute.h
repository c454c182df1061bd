// Runs one case in lockstep, with every other check that applies to it.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_EXECUTE_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_EXECUTE_H

#include "harness/campaigns/regress/case.h"
#include "harness/campaigns/regress/coverage.h"
#include "harness/check/lockstep/divergence.h"

typedef struct {
  sy_device *device;  // a model with `monitor`, of the case's geometry
  const char *data_dir;
  sy_job job;  // only its waves are used
} sy_testbench;

typedef struct {
  sy_status status;
  sy_error error;
  sy_divergence divergence;  // when the status is SY_ERROR_HARDWARE
  uint64_t cycles;           // from start to done
  uint64_t hash;             // of the outputs, whatever the timing
  uint64_t activity;         // a hash of every counter, and of the probe in every cycle
  sy_fault fault;
  sy_coverage coverage;
  struct {
    bool made;
    uint64_t rtl, cycle, flow;  // counted cycles
  } predicted;
} sy_verdict;

void sy_case_run(const sy_case *test, const sy_testbench *testbench, sy_verdict *verdict);

#endif
