// A unit starts an instruction before the last has retired, but slices on a track must not overlap.
// So an instruction's slice covers the cycles in which it is the oldest that its unit has started.
#include "harness/report/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/json.h"
#include "golden/isa/format.h"

enum { FORMAT = 1, OP_TRACK = 1, FIRST_UNIT_TRACK = 2 };

typedef struct {
  uint64_t started, retired;  // instructions of this graph
  uint64_t since;             // the cycle in which the open slice began
} unit_track;

struct sy_timeline {
  sy_output output;
  uint64_t cycle;
  sy_strings names;  // of the ops, as JSON
  int64_t op;
  uint64_t op_since;
  unit_track units[SY_UNIT_COUNT];
};

// Times are in microseconds. The caller adds the name and the closing brace.
static void start_slice(const sy_timeline *self, int track, uint64_t from, uint64_t to) {
  fprintf(self->output.stream,
          ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":%" PRIu64 ".%03" PRIu64 ",\"dur\":%" PRIu64
          ".%03" PRIu64 ",\"name\":",
          track, from / 1000, from % 1000, (to - from) / 1000, (to - from) % 1000);
}

static void end_op(sy_timeline *self) {
  if (self->cycle > self->op_since && (size_t)self->op < self->names.count) {
    start_slice(self, OP_TRACK, self->op_since, self->cycle);
    fprintf(self->output.stream, "%s}", self->names.items[self->op]);
  }
  self->op_since = self->cycle;
}

static void end_instruction(sy_timeline *self, int unit, uint64_t end) {
  unit_track *track = &self->units[unit];
  start_slice(self, FIRST_UNIT_TRACK + unit, track->since, end);
  fprintf(self->output.stream, "\"%s\",\"args\":{\"instruction\":%" PRIu64 "}}",
          sy_unit_names[unit], track->retired++);
  track->since = end;
}

static void add_events(sy_timeline *self, const sy_probe *cycle) {
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    unit_track *track = &self->units[unit];
    if (cycle->started >> unit & 1) {
      if (track->started++ == track->retired) track->since = self->cycle;
    }
    if (cycle->retired >> unit & 1 && track->retired < track->started)
      end_instruction(self, unit, self->cycle + 1);
  }
}

void sy_timeline_add(sy_timeline *timeline, const sy_probe *cycles, size_t count) {
  for (size_t i = 0; i < count; i++, timeline->cycle++) {
    if (cycles[i].op != timeline->op) {
      end_op(timeline);
      timeline->op = cycles[i].op;
    }
    if (cycles[i].started | cycles[i].retired) add_events(timeline, &cycles[i]);
  }
}

// A run that hangs leaves an instruction open.
static void end_graph(sy_timeline *self) {
  end_op(self);
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    if (self->units[unit].retired < self->units[unit].started)
      end_instruction(self, unit, self->cycle);
    self->units[unit] = (unit_track){0};
  }
}

static void name_track(FILE *stream, int track, const char *name) {
  fprintf(
      stream,
      ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":\"%s\"}}",
      track, name);
}

sy_status sy_timeline_open(const char *folder, sy_timeline **timeline, sy_error *error) {
  sy_timeline *self = *timeline = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  SY_TRY(sy_output_open_in(&self->output, folder, "timeline.json", error));
  FILE *stream = self->output.stream;
  fprintf(stream, "{\"displayTimeUnit\":\"ns\",\"metadata\":{\"format\":%d},\"traceEvents\":[\n",
          FORMAT);
  fputs(
      "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"systole: 1 ns is 1 "
      "cycle\"}}",
      stream);
  name_track(stream, OP_TRACK, "op");
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++)
    name_track(stream, FIRST_UNIT_TRACK + unit, sy_unit_names[unit]);
  return SY_OK;
}

sy_status sy_timeline_name_ops(sy_timeline *timeline, const sy_kernel_graph *graph,
                               sy_error *error) {
  end_graph(timeline);
  sy_strings_free(&timeline->names);
  for (size_t i = 0; i < graph->op_count; i++) {
    json_auto_t *name = sy_json_text(graph->ops[i].name);
    char *quoted = json_dumps(name, JSON_ENCODE_ANY);
    if (!quoted) return sy_out_of_memory(error);
    sy_strings_add(&timeline->names, "%s", quoted);
    free(quoted);
  }
  return sy_strings_status(&timeline->names, error);
}

sy_status sy_timeline_commit(sy_timeline *timeline, sy_error *error) {
  end_graph(timeline);
  fputs("\n]}\n", timeline->output.stream);
  return sy_output_commit(&timeline->output, error);
}

void sy_timeline_free(sy_timeline *timeline) {
  if (!timeline) return;
  sy_output_discard(&timeline->output);
  sy_strings_free(&timeline->names);
  free(timeline);
}
