#include "harness/report/page/runs.h"

#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/report/page/views.h"

sy_roof sy_roof_of(const json_t *summary) {
  const json_t *machine = json_object_get(summary, "machine");
  return (sy_roof){fmax(1, sy_json_number_at(machine, "rows") * sy_json_number_at(machine, "cols")),
                   fmax(0.01, sy_json_number_at(machine, "dram_bytes_per_cycle"))};
}

sy_roof sy_roof_of_all_chips(const json_t *summary) {
  if (sy_chips_in(summary) == 1) return sy_roof_of(summary);
  return (sy_roof){fmax(1, sy_json_number_at(summary, "system.peak_macs_per_cycle")),
                   fmax(0.01, sy_json_number_at(summary, "system.dram_bytes_per_cycle"))};
}

double sy_useful_utilization(const json_t *summary) {
  const bool by_model = json_object_get(summary, "model_utilization") != NULL;
  return sy_json_number_at(summary, by_model ? "model_utilization" : "utilization");
}

sy_throughput sy_throughput_of(const json_t *summary) {
  static const char *const rates[][2] = {{"steady_tokens_per_second", "tokens"},
                                         {"tokens_per_second", "tokens"},
                                         {"images_per_second", "images"}};
  for (size_t i = 0; i < SY_LENGTH(rates); i++) {
    const double rate = sy_json_number_at(summary, rates[i][0]);
    if (rate > 0) return (sy_throughput){rate, rates[i][1]};
  }
  const double batch = sy_json_number_at(summary, "workload.batch");
  const double seconds = sy_json_number_at(summary, "seconds");
  return (sy_throughput){seconds > 0 ? batch / seconds : 0, "inputs"};
}

// A label shortens paths, so two groups could share one. The later then gets its number too.
static json_t *add_group(json_t *groups, const json_t *summary, const char *axis) {
  json_t *group = json_array();
  json_auto_t *label = sy_view_label(summary, axis);
  json_auto_t *numbered =
      json_sprintf("%s (%zu)", json_string_value(label), json_object_size(groups) + 1);
  const bool taken = json_object_get(groups, json_string_value(label)) != NULL;
  json_object_set(groups, json_string_value(taken ? numbered : label), group);
  return group;
}

json_t *sy_group_runs(const json_t *runs, const char *axis) {
  json_auto_t *groups = json_object(), *by_values = json_object();
  SY_JSON_EACH(summary, runs) {
    json_auto_t *others = json_copy(json_object_get(summary, "point"));
    if (axis) json_object_del(others, axis);
    char *values = json_dumps(others, JSON_COMPACT);
    const char *key = values ? values : "";
    if (!json_object_get(by_values, key))
      json_object_set_new(by_values, key, add_group(groups, summary, axis));
    json_array_append(json_object_get(by_values, key), summary);
    free(values);
  }
  return json_incref(groups);
}
