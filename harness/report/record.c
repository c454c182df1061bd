#include "harness/report/record.h"

#include "base/files.h"
#include "harness/report/grid_log.h"

sy_status sy_logs_open(sy_logs *logs, const sy_plan *plan, const char *folder, sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, folder, "cycles.csv", error));
  SY_TRY(sy_cycle_log_open(path.text, plan->machine.geometry.banks, plan->trace_every,
                           &logs->cycles, error));
  SY_TRY(sy_path_join(&path, folder, SY_TIMELINE_FILE, error));
  SY_TRY(sy_timeline_open(path.text, &logs->timeline, error));
  logs->folder = folder;
  return SY_OK;
}

sy_status sy_logs_start_graph(sy_logs *logs, const sy_graph *graph, sy_job *job, sy_error *error) {
  if (!logs->folder) return SY_OK;
  job->frames = &logs->frames;
  SY_TRY(sy_cycle_log_name_ops(logs->cycles, graph, error));
  return sy_timeline_name_ops(logs->timeline, graph, error);
}

sy_status sy_logs_add(sy_logs *logs, const sy_probe *cycles, size_t count, sy_error *error) {
  if (!logs->folder) return SY_OK;
  sy_timeline_add(logs->timeline, cycles, count);
  return sy_cycle_log_add(logs->cycles, cycles, count, error);
}

sy_status sy_logs_commit(sy_logs *logs, sy_error *error) {
  if (!logs->folder) return SY_OK;
  SY_TRY(sy_cycle_log_commit(logs->cycles, error));
  SY_TRY(sy_timeline_commit(logs->timeline, error));
  sy_path path;
  SY_TRY(sy_path_join(&path, logs->folder, SY_GRID_LOG_FILE, error));
  return sy_grid_log_write(path.text, &logs->frames, error);
}

void sy_logs_free(sy_logs *logs) {
  sy_cycle_log_free(logs->cycles);
  sy_timeline_free(logs->timeline);
  sy_frames_free(&logs->frames);
  *logs = (sy_logs){0};
}
