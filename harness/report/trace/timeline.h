// timeline.json: the probe's samples in the Trace Event format, which Perfetto opens. It has a
// track for the ops and one for each unit, and is streamed. Several chips add one for each ring.
// One nanosecond in it is one cycle.
#ifndef SY_HARNESS_REPORT_TRACE_TIMELINE_H
#define SY_HARNESS_REPORT_TRACE_TIMELINE_H

#include <stddef.h>

#include "base/error.h"
#include "harness/graph/kernels.h"
#include "harness/machine/system.h"
#include "harness/run/result.h"

enum { SY_OP_TRACK = 1, SY_FIRST_UNIT_TRACK = 2 };  // the `tid` of their events

typedef struct sy_timeline sy_timeline;

// Free the timeline also after a failure.
sy_status sy_timeline_open(const char *folder, sy_timeline **timeline, sy_error *error);

// Call it once, before the first graph, for the tracks of the probe.
void sy_timeline_name_units(sy_timeline *timeline, const sy_system *system);

// Call it before each graph's cycles.
sy_status sy_timeline_name_ops(sy_timeline *timeline, const sy_kernel_graph *graph,
                               sy_error *error);
void sy_timeline_add(sy_timeline *timeline, const sy_probe *cycles, size_t count);

void sy_timeline_add_turns(sy_timeline *timeline, const sy_system *system,
                           const sy_run_result *result);

sy_status sy_timeline_commit(sy_timeline *timeline, sy_error *error);  // only then the file appears
void sy_timeline_free(sy_timeline *timeline);                          // takes NULL too

#endif
