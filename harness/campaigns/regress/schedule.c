// A pool starts its tasks in order, but here the next job depends on which builds have ended. So
// the pool's tasks are turns, and a turn gets its job when a core is free for it.
#include "harness/campaigns/regress/schedule.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/process.h"

typedef enum { UNUSED, UNBUILT, BUILDING, ENDED } model_state;

typedef struct {
  bool builds;
  size_t number;  // of a machine to build, or else of a task
} job;

typedef struct {
  sy_suite *suite;
  const sy_pool *cases;  // NULL: only build
  sy_begin_cases *begin;
  bool begun;
  size_t cores;
  model_state models[SY_MAX_TEST_MACHINES];
  size_t next_task[SY_MAX_TEST_MACHINES];  // none of that machine's before it is left to start
  SY_ARRAY(job) jobs;                      // by turn, in this round. There is room for all
} schedule;

static json_t *build_model(const sy_suite *suite, size_t machine) {
  const sy_device_config config = sy_suite_config(suite, machine);
  sy_device *device = NULL;
  sy_error error = {{0}};
  const sy_status status = sy_device_open(&config, &device, &error);
  sy_device_close(device);
  return json_pack("{siso}", "status", (int)status, "message", sy_json_text(error.message));
}

// The model is in the cache now, and what its build had to say has been said.
static sy_status open_model(sy_suite *suite, size_t machine, const json_t *result,
                            sy_error *error) {
  const sy_status status = (sy_status)sy_json_integer_at(result, "status");
  if (status != SY_OK) {
    const bool goes_on = status == SY_ERROR_HARDWARE;
    sy_fail(goes_on ? &suite->broken[machine] : error, status, "%s",
            sy_json_string_at(result, "message"));
    return goes_on ? SY_OK : status;
  }
  sy_device_config config = sy_suite_config(suite, machine);
  config.notices = (sy_notices){0};
  return sy_device_open(&config, &suite->devices[machine], error);
}

// A machine's first case that is left to start, or the number of cases.
static size_t next_task(schedule *self, size_t machine) {
  const sy_pool *cases = self->cases;
  size_t *task = &self->next_task[machine];
  while (*task < cases->count && (self->suite->entries.items[*task].machine != machine ||
                                  !cases->wanted(cases->context, *task))) {
    ++*task;
  }
  return *task;
}

// Cases go before builds, so that a failure shows early. But the last builds go first, so that
// there are cases for the other cores while they end.
static bool choose(void *context, size_t turn) {
  schedule *self = context;
  const sy_suite *suite = self->suite;
  size_t task = suite->entries.count, machine = 0, unbuilt = 0;
  for (size_t i = 0; i < suite->machine_count; i++) {
    const bool has_cases = !self->begun || next_task(self, i) < suite->entries.count;
    if (self->models[i] == UNBUILT && (has_cases || !suite->regression->stop)) {
      if (unbuilt++ == 0) machine = i;
    } else if (self->models[i] == ENDED && self->begun && self->next_task[i] < task) {
      task = self->next_task[i];
    }
  }
  const bool has_task = task < suite->entries.count;
  if (turn > self->jobs.count || (!has_task && unbuilt == 0)) return false;
  if (unbuilt > 0 && (!has_task || unbuilt <= self->cores)) {
    self->models[machine] = BUILDING;
    self->jobs.items[self->jobs.count++] = (job){true, machine};
  } else {
    self->next_task[suite->entries.items[task].machine]++;
    self->jobs.items[self->jobs.count++] = (job){false, task};
  }
  return true;
}

static json_t *work(void *context, size_t turn) {
  const schedule *self = context;
  const job chosen = self->jobs.items[turn];
  return chosen.builds ? build_model(self->suite, chosen.number)
                       : self->cases->work(self->cases->context, chosen.number);
}

static sy_status finish(void *context, size_t turn, json_t *result, const char *death,
                        sy_error *error) {
  schedule *self = context;
  const sy_pool *cases = self->cases;
  const job chosen = self->jobs.items[turn];
  if (!chosen.builds) return cases->done(cases->context, chosen.number, result, death, error);
  if (!result) return sy_fail(error, SY_ERROR_ENVIRONMENT, "while building a model, %s", death);
  SY_TRY(open_model(self->suite, chosen.number, result, error));
  self->models[chosen.number] = ENDED;
  const sy_device *device = self->suite->devices[chosen.number];
  if (!cases || self->begun || !device) return SY_OK;
  self->begun = true;
  return self->begin(cases->context, device, error);
}

// A round ends when a turn finds nothing to start, and the jobs that still run have ended.
static sy_status run_rounds(schedule *self, sy_error *error) {
  const sy_suite *suite = self->suite;
  for (size_t i = 0; i < suite->entries.count; i++) {
    self->models[suite->entries.items[i].machine] = UNBUILT;
  }
  self->cores = suite->regression->jobs ? suite->regression->jobs : sy_core_count();
  const size_t turns = suite->machine_count + suite->entries.count;
  const sy_pool pool = {self->cores, turns, choose, work, finish, self};
  sy_status status = SY_RESERVE(&self->jobs, turns, error);
  for (bool started = true; status == SY_OK && started; started = self->jobs.count > 0) {
    self->jobs.count = 0;
    status = sy_pool_run(&pool, error);
  }
  free(self->jobs.items);
  return status;
}

static sy_status report_broken(const sy_suite *suite, sy_error *error) {
  for (size_t machine = 0; machine < suite->machine_count; machine++) {
    const char *why = suite->broken[machine].message;
    if (why[0]) return sy_fail(error, SY_ERROR_HARDWARE, "%s", why);
  }
  return SY_OK;
}

sy_status sy_schedule_builds(sy_suite *suite, sy_error *error) {
  schedule self = {.suite = suite};
  SY_TRY(run_rounds(&self, error));
  return report_broken(suite, error);
}

sy_status sy_schedule_cases(sy_suite *suite, const sy_pool *cases, sy_begin_cases *begin,
                            sy_error *error) {
  schedule self = {.suite = suite, .cases = cases, .begin = begin};
  SY_TRY(run_rounds(&self, error));
  return self.begun ? SY_OK : report_broken(suite, error);
}
