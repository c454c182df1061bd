// Adds up a regression's results, and writes them to its folder.
#include "harness/campaigns/regress/totals.h"

#include <math.h>

#include "base/version.h"
#include "harness/campaigns/regress/baseline.h"
#include "harness/campaigns/regress/case.h"

enum { FORMAT = 1 };

static bool same(const json_t *a, const json_t *b, const char *key) {
  return json_equal(json_object_get(a, key), json_object_get(b, key));
}

// How a case that passed differs from the baseline: "new", "outputs", "slower", "faster",
// "activity" or NULL. Activity follows timing, so it is compared only where cycles must be exact.
static const char *difference(const json_t *before, const json_t *result, sy_cycles_rule rule) {
  if (!before) return "new";
  if (!same(before, result, "hash")) return "outputs";
  const int64_t change =
      sy_json_integer_at(result, "cycles") - sy_json_integer_at(before, "cycles");
  if (change > 0 && rule != SY_CYCLES_IGNORE) return "slower";
  if (rule != SY_CYCLES_EXACT) return NULL;
  if (change < 0) return "faster";
  return same(before, result, "activity") ? NULL : "activity";
}

static void mark_moved(json_t *result, const char *how, const json_t *before, const json_t *notes) {
  json_object_set_new(result, "status", json_string("moved"));
  json_object_set_new(result, "moved", json_string(how));
  if (before) json_object_set_new(result, "baseline", json_deep_copy(before));
  if (strcmp(how, "missing") == 0) return;
  // A case's name is plain, so it needs no quotes.
  json_object_set_new(result, "replay",
                      json_sprintf("%s --case %s", sy_json_string_at(notes, "compare"),
                                   sy_json_string_at(result, "name")));
}

// A baseline from before there were links knows none of their cases, and still holds for the rest.
static bool is_older_than_links(json_t *baseline) {
  for (void *at = json_object_iter(baseline); at; at = json_object_iter_next(baseline, at)) {
    if (sy_is_linked_case(json_object_iter_key(at))) return false;
  }
  return true;
}

// `complete`: every case has a result, so one that only the baseline has is gone.
static void compare(json_t *cases, json_t *baseline, sy_cycles_rule rule, const json_t *notes,
                    bool complete) {
  const bool skips_links = is_older_than_links(baseline);
  SY_JSON_EACH(result, cases) {
    const char *name = sy_json_string_at(result, "name");
    if (skips_links && sy_is_linked_case(name)) continue;
    const json_t *before = json_object_get(baseline, name);
    const char *how = sy_has_status(result, "pass") ? difference(before, result, rule) : NULL;
    if (sy_has_status(result, "skipped") && before) how = "missing";
    if (how) mark_moved(result, how, before, notes);
    json_object_del(baseline, name);
  }
  const char *name = NULL;
  json_t *before = NULL;
  json_object_foreach(baseline, name, before) {
    if (!complete) break;
    json_t *result = json_pack("{ss}", "name", name);
    mark_moved(result, "missing", before, notes);
    json_array_append_new(cases, result);
  }
}

static json_int_t count(const json_t *cases, const char *status) {
  json_int_t found = 0;
  SY_JSON_EACH(result, cases) found += sy_has_status(result, status);
  return found;
}

static json_t *gather(const sy_journal *journal, sy_coverage *coverage) {
  json_t *cases = json_array();
  for (size_t task = 0; task < json_array_size(journal->results); task++) {
    json_t *result = json_copy(sy_journal_result(journal, task));
    if (!result) continue;
    sy_coverage_merge(coverage, sy_json_string_at(result, "coverage"));
    json_object_del(result, "coverage");
    json_object_del(result, "build");
    json_array_append_new(cases, result);
  }
  return cases;
}

static json_t *errors_of(const json_t *results, const char *model) {
  double sum = 0, largest = 0;
  size_t count = 0;
  SY_JSON_EACH(result, results) {
    const json_t *cycles = json_object_get(result, "counted_cycles");
    const double measured = sy_json_number_at(cycles, "rtl");
    if (measured == 0) continue;
    const double share = fabs(sy_json_number_at(cycles, model) - measured) / measured;
    sum += share;
    largest = fmax(largest, share);
    count++;
  }
  if (count == 0) return NULL;
  return json_pack("{sfsf}", "mean_error", sum / (double)count, "largest_error", largest);
}

// Each model's error over the results, or NULL if none has a prediction.
static json_t *predictor_errors(const json_t *results) {
  json_t *cycle = errors_of(results, "cycle");
  return cycle ? json_pack("{soso}", "cycle", cycle, "flow", errors_of(results, "flow")) : NULL;
}

// A regression that ran nothing must not pass. A shard may, since the others can make up for it.
static sy_status check_something_ran(const json_t *results, sy_error *error) {
  const size_t tasks = json_array_size(results);
  if (tasks == 0 || (size_t)count(results, "skipped") < tasks) return SY_OK;
  const json_t *first = json_array_get(results, 0);
  return sy_fail(error, SY_ERROR_INPUT, "no case fits this machine. %s: %s",
                 sy_json_string_at(first, "name"),
                 sy_json_string_at(json_object_get(first, "failure"), "message"));
}

sy_status sy_regress_summarize(const sy_journal *journal, json_t **summary, sy_error *error) {
  SY_TRY(check_something_ran(journal->results, error));
  const json_t *header = journal->header;
  const json_t *notes = json_object_get(header, "notes");
  const char *baseline_path = json_string_value(json_object_get(notes, "baseline"));
  const json_t *criteria = json_object_get(header, "criteria");
  const sy_cycles_rule rule = (sy_cycles_rule)sy_json_integer_at(criteria, "cycles_rule");
  json_auto_t *baseline = json_copy(json_object_get(criteria, "baseline"));
  if (baseline_path && !baseline) {
    return sy_fail(error, SY_ERROR_INPUT, "%s does not hold the baseline that it names",
                   journal->path.text);
  }

  sy_coverage coverage = {{0}};
  json_t *cases = gather(journal, &coverage);
  const bool complete = json_array_size(cases) == json_array_size(journal->results) &&
                        !json_is_true(json_object_get(notes, "filtered"));
  if (baseline) compare(cases, baseline, rule, notes, complete);

  const json_int_t failed = count(cases, "fail");
  const json_int_t moved = count(cases, "moved");
  *summary = json_pack(
      "{si ss ss sO? sO? sO? sO? ss sI sI sI sI ss? sO? so so* so}", "format", FORMAT, "version",
      SY_VERSION, "command", "regress", "rtl_hash", json_object_get(header, "rtl_hash"), "request",
      json_object_get(header, "request"), "shard", json_object_get(header, "shard"), "shards",
      json_object_get(header, "shards"), "status", failed || moved ? "fail" : "pass", "passed",
      count(cases, "pass"), "failed", failed, "moved", moved, "skipped", count(cases, "skipped"),
      "baseline", baseline_path, "accept", moved ? json_object_get(notes, "accept") : NULL,
      "functional_coverage", sy_coverage_report(&coverage), "predictor", predictor_errors(cases),
      "cases", cases);
  return *summary ? SY_OK : sy_out_of_memory(error);
}

sy_status sy_regress_check_folder(const char *out_dir, sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, out_dir, "summary.json", error));
  if (!sy_is_file(path.text)) return SY_OK;
  json_auto_t *earlier = json_load_file(path.text, 0, NULL);
  if (sy_member_is(earlier, "command", "regress")) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s is not a regression's, and would be lost. Choose another --out", path.text);
}

sy_status sy_regress_publish(const json_t *summary, const char *out_dir, sy_error *error) {
  sy_path path;
  SY_TRY(sy_regress_check_folder(out_dir, error));
  SY_TRY(sy_path_join(&path, out_dir, "junit.xml", error));
  SY_TRY(sy_regress_write_junit(summary, path.text, error));
  SY_TRY(sy_path_join(&path, out_dir, "summary.json", error));
  SY_TRY(sy_json_write(path.text, summary, error));
  error->message[0] = '\0';
  return sy_has_status(summary, "pass") ? SY_OK : SY_ERROR_HARDWARE;
}
