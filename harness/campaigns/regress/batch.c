// Describes a regression to its journal: what must match to resume or merge, and what the summary
// needs besides the results.
#include <inttypes.h>
#include <xxhash.h>

#include "base/version.h"
#include "harness/campaigns/regress/result.h"
#include "harness/campaigns/regress/suite.h"
#include "harness/machine/settings.h"

// What decides the results, besides the RTL. The cases go in as a hash of their names and words.
static json_t *request_of(const sy_suite *suite) {
  const sy_regression *regression = suite->regression;
  const sy_words *program = &suite->program;
  uint64_t hash = XXH64(program->items, 8 * program->count, 0);
  for (size_t task = 0; task < suite->testlist.entries.count; task++) {
    const sy_case_name name = sy_suite_name(suite, task);
    hash = XXH64(name.text, strlen(name.text), hash);
  }
  sy_run_spec anywhere = *regression->spec;
  anywhere.device.rtl_dir = NULL;
  sy_text simulator = {0};
  sy_run_spec_replay_simulator(&anywhere, &simulator);
  const sy_machine *machine = regression->selection.machine;
  return json_pack("{sssososo}", "version", SY_VERSION, "cases", json_sprintf("%016" PRIx64, hash),
                   "simulator", sy_take_text(&simulator), "machine",
                   machine ? sy_machine_json(machine) : json_null());
}

bool sy_is_foreign_baseline(const sy_suite *suite, const json_t *baseline) {
  size_t shared = 0;
  for (size_t task = 0; task < suite->testlist.entries.count; task++) {
    shared += json_object_get(baseline, sy_suite_name(suite, task).text) != NULL;
  }
  return shared * 2 < json_object_size(baseline);
}

// What the summary says about a comparison with the baseline, also after a merge.
static sy_status notes_of(const sy_suite *suite, const json_t *baseline, json_t **notes,
                          sy_error *error) {
  const sy_regression *regression = suite->regression;
  const sy_selection *selection = &regression->selection;
  sy_path path;
  SY_TRY(sy_path_resolve(&path, regression->baseline_path, error));
  sy_text compare = {0};
  sy_text accept = {0};
  sy_suite_command(suite, &compare);
  sy_text_printf(&compare, " --baseline ");
  sy_text_quote(&compare, path.text);
  sy_text_printf(&accept, "%s%s", sy_text_string(&compare), selection->quick ? " --quick" : "");
  if (selection->first_seed != 1)
    sy_text_printf(&accept, " --seed %" PRId64, selection->first_seed);
  if (selection->seeds != sy_default_seeds(selection->quick)) {
    sy_text_printf(&accept, " --cases %" PRId64, selection->seeds);
  }
  sy_text_printf(&accept, " --update-baseline");
  if (sy_is_filtered(selection) || sy_is_foreign_baseline(suite, baseline)) sy_text_free(&accept);
  *notes = json_pack("{sosbsoso}", "baseline", sy_json_text(path.text), "filtered",
                     sy_is_filtered(selection), "compare", sy_take_text(&compare), "accept",
                     sy_take_text(&accept));
  return *notes ? SY_OK : sy_out_of_memory(error);
}

// The journal holds the baseline itself, so that a merge needs nothing but the shards' folders.
static sy_status add_baseline(const sy_suite *suite, json_t *baseline, sy_batch *batch,
                              sy_error *error) {
  batch->criteria =
      json_pack("{sOsi}", "baseline", baseline, "cycles_rule", (int)suite->regression->cycles_rule);
  return batch->criteria ? notes_of(suite, baseline, &batch->notes, error)
                         : sy_out_of_memory(error);
}

// On resuming, a case runs again if it failed, or if another build of this program passed it.
static bool has_passed(const void *build, const json_t *result) {
  return sy_has_status(result, "pass") && sy_member_is(result, "build", build);
}

sy_status sy_regress_open_journal(const sy_suite *suite, json_t *baseline, const char *rtl_hash,
                                  const char *build, const char *out_dir, sy_journal *journal,
                                  sy_error *error) {
  sy_batch batch = {.command = "regress",
                    .rtl_hash = rtl_hash,
                    .request = request_of(suite),
                    .tasks = suite->testlist.entries.count,
                    .shard = suite->regression->shard,
                    .passed = has_passed,
                    .context = build};
  sy_status status = baseline ? add_baseline(suite, baseline, &batch, error) : SY_OK;
  if (status == SY_OK) status = sy_journal_open(out_dir, &batch, journal, error);
  json_decref(batch.criteria);
  json_decref(batch.request);
  json_decref(batch.notes);
  return status;
}
