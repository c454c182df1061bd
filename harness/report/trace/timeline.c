// A unit starts an instruction before the last has retired, but slices on a track must not overlap.
// So an instruction's slice covers the cycles in which it is the oldest that its unit has started.
#include "harness/report/trace/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/json.h"
#include "golden/isa/format.h"

enum { FORMAT = 1 };
enum { CHIP = 1, RINGS = 2 };  // the processes, which group the tracks

typedef struct {
  uint64_t started, retired;  // instructions of this graph
  uint64_t since;             // the cycle in which the open slice began
} unit_track;

struct sy_timeline {
  sy_output output;
  bool begun;  // there is an event
  uint64_t cycle;
  sy_strings names;  // of the ops, as JSON
  int64_t op;
  uint64_t op_since;
  unit_track units[SY_UNIT_COUNT];
};

// Times are in microseconds. The caller adds the name and the closing brace.
static void start_slice(const sy_timeline *self, int process, int64_t track, uint64_t from,
                        uint64_t to) {
  fprintf(self->output.stream,
          ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%" PRId64 ",\"ts\":%" PRIu64 ".%03" PRIu64
          ",\"dur\":%" PRIu64 ".%03" PRIu64 ",\"name\":",
          process, track, from / 1000, from % 1000, (to - from) / 1000, (to - from) % 1000);
}

static void end_op(sy_timeline *self) {
  if (self->cycle > self->op_since && (size_t)self->op < self->names.count) {
    start_slice(self, CHIP, SY_OP_TRACK, self->op_since, self->cycle);
    fprintf(self->output.stream, "%s}", self->names.items[self->op]);
  }
  self->op_since = self->cycle;
}

static void end_instruction(sy_timeline *self, int unit, uint64_t end) {
  unit_track *track = &self->units[unit];
  start_slice(self, CHIP, SY_FIRST_UNIT_TRACK + unit, track->since, end);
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

static void name_process(sy_timeline *self, int process, const char *name) {
  fprintf(self->output.stream,
          "%s{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"%s: 1 ns is 1 "
          "cycle\"}}",
          self->begun ? ",\n" : "", process, name);
  self->begun = true;
}

static void name_track(const sy_timeline *self, int process, int64_t track, const char *name) {
  fprintf(self->output.stream,
          ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%" PRId64
          ",\"name\":\"thread_name\",\"args\":{\"name\":\"%s\"}}",
          process, track, name);
}

sy_status sy_timeline_open(const char *folder, sy_timeline **timeline, sy_error *error) {
  sy_timeline *self = *timeline = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  SY_TRY(sy_output_open_in(&self->output, folder, "timeline.json", error));
  FILE *stream = self->output.stream;
  fprintf(stream, "{\"displayTimeUnit\":\"ns\",\"metadata\":{\"format\":%d},\"traceEvents\":[\n",
          FORMAT);
  return SY_OK;
}

void sy_timeline_name_units(sy_timeline *timeline, const sy_system *system) {
  name_process(timeline, CHIP,
               sy_chip_count(system) > 1 ? "the first chip's programs, end to end" : "systole");
  name_track(timeline, CHIP, SY_OP_TRACK, "op");
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++)
    name_track(timeline, CHIP, SY_FIRST_UNIT_TRACK + unit, sy_unit_names[unit]);
}

// After the first chip's tracks, since Perfetto takes a track's number for the whole file.
static int64_t ring_track(int64_t stage, bool of_ffn) {
  return SY_FIRST_UNIT_TRACK + SY_UNIT_COUNT + 2 * stage + of_ffn;
}

void sy_timeline_add_turns(sy_timeline *timeline, const sy_system *system,
                           const sy_run_result *result) {
  name_process(timeline, RINGS, "the system");
  for (int64_t stage = 0; stage < sy_stage_count(system); stage++) {
    for (int of_ffn = 0; of_ffn <= (system->ffn_chips > 0); of_ffn++) {
      char name[48];
      snprintf(name, sizeof name, "stage %" PRId64 "%s", stage, of_ffn ? " FFN" : "");
      name_track(timeline, RINGS, ring_track(stage, of_ffn), name);
    }
  }
  for (size_t i = 0; i < result->turns.count; i++) {
    const sy_turn *turn = &result->turns.items[i];
    start_slice(timeline, RINGS, ring_track(turn->stage, turn->of_ffn), turn->start,
                turn->start + turn->cycles);
    fprintf(timeline->output.stream, "\"%s %" PRId64 "\"}",
            turn->is_transfer ? "send" : "microbatch", turn->microbatch);
  }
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
