// Runs numbered tasks side by side, each in a process of its own, so that one that crashes takes
// nothing with it. A task sees everything that its parent had set up, such as open devices, and
// changes none of it. Starting one costs time in proportion to the parent's memory, so `done`
// should not pile results up there.
#ifndef SY_BASE_WORKERS_POOL_H
#define SY_BASE_WORKERS_POOL_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct {
  size_t jobs;   // processes at once; 0 for sy_core_count()
  size_t count;  // tasks, which start in order
  // In the parent: false leaves the task out. May be NULL.
  bool (*wanted)(void *context, size_t task);
  // In the task's process: returns a new JSON object.
  json_t *(*work)(void *context, size_t task);
  // In the parent, in the order that tasks end. The result is borrowed. It is NULL if the process
  // died, and `death` then says how. Anything but SY_OK ends the running tasks and the pool.
  sy_status (*done)(void *context, size_t task, json_t *result, const char *death, sy_error *error);
  void *context;
} sy_pool;

sy_status sy_pool_run(const sy_pool *pool, sy_error *error);

#endif
