// A bug that the usual cases see only as moved cycles must not be accepted with them. The fresh
// cases are a regression of their own, in a folder of its own, whose failures join the summary.
#include <inttypes.h>
#include <xxhash.h>

#include "harness/campaigns/regress/suite.h"
#include "harness/campaigns/regress/totals.h"

// The seeds follow from the RTL and this program. So every edit to either meets new cases, and a
// baseline that was refused is refused again, however often one asks.
static int64_t first_fresh_seed(const sy_regression *regression, const char *build,
                                const char *rtl_hash) {
  const sy_selection *own = &regression->selection;
  const uint64_t hash = XXH64(rtl_hash, strlen(rtl_hash), XXH64(build, strlen(build) + 1, 0));
  const int64_t first = 1000000 + (int64_t)(hash % 1000000000),
                own_end = own->first_seed + own->seeds;
  return first < own_end && own->first_seed < first + regression->fresh_cases ? own_end : first;
}

sy_status sy_run_fresh_cases(const sy_suite *suite, const char *build, const char *out_dir,
                             json_t *summary, sy_error *error) {
  const sy_regression *regression = suite->regression;
  const int64_t count = regression->fresh_cases;
  const int64_t first = first_fresh_seed(regression, build, sy_json_string_at(summary, "rtl_hash"));
  sy_regression fresh = {.spec = regression->spec,
                         .selection = regression->selection,
                         .jobs = regression->jobs,
                         .shard = regression->shard,
                         .stop = regression->stop};
  fresh.selection.only = (sy_strings){.items = (char *[]){"/random/", NULL}, .count = 1};
  fresh.selection.first_seed = first;
  fresh.selection.seeds = count;
  sy_path folder;
  SY_TRY(sy_path_format(&folder, error, "%s/fresh-%" PRId64 "-%" PRId64, out_dir, first,
                        first + count - 1));
  sy_notify(&fresh.spec->device.notices,
            "running %" PRId64 " fresh random cases before the baseline is accepted", count);
  json_auto_t *theirs = NULL;
  const sy_status status = sy_regress(&fresh, folder.text, &theirs, error);
  if (!theirs) return status;
  sy_text replay = {0};
  sy_suite_command(suite, &replay);
  sy_text_printf(&replay, "%s --only /random/ --seed %" PRId64 " --cases %" PRId64,
                 fresh.selection.quick ? " --quick" : "", first, count);
  // The output-stationary machines have their cases on top.
  const int64_t cases = sy_max(count, (int64_t)json_array_size(json_object_get(theirs, "cases")));
  json_object_set_new(
      summary, "fresh",
      json_pack("{sIsIsOso}", "seed", (json_int_t)first, "cases", (json_int_t)cases, "passed",
                json_object_get(theirs, "passed"), "replay", sy_take_text(&replay)));
  SY_JSON_EACH(result, json_object_get(theirs, "cases")) {
    if (sy_has_status(result, "fail")) json_array_append(json_object_get(summary, "cases"), result);
  }
  json_object_set(summary, "status", json_object_get(theirs, "status"));
  json_object_set(summary, "failed", json_object_get(theirs, "failed"));
  return SY_OK;
}
