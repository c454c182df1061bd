// A regression: directed and seeded random cases in lockstep, side by side, compared with a
// baseline. It prints nothing, and reports progress through the spec's notices.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_REGRESS_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_REGRESS_H

#include "base/workers/shard.h"
#include "harness/campaigns/regress/baseline.h"
#include "harness/run/spec.h"

typedef struct {
  const sy_machine *machine;  // the only one to use, or NULL for the built-in ones
  bool quick;
  bool predictor;             // the predictor's cases, and no others
  int64_t first_seed, seeds;  // of the random cases
  sy_strings only, skip;  // parts of names: a case needs one of `only`, if any, and none of `skip`
  sy_strings names;       // if there are any, just these cases
} sy_selection;

#define SY_PREDICTOR_SEEDS 200

static inline int64_t sy_default_seeds(bool quick) { return quick ? 100 : 500; }

// Whether cases were picked by name, so that one that does not run is not missing.
static inline bool sy_is_filtered(const sy_selection *selection) {
  return selection->only.count || selection->skip.count || selection->names.count;
}

typedef struct {
  const sy_run_spec *spec;  // the simulator, the notices, and the seed of a user's program
  sy_selection selection;
  const char *program_path;  // a program in text form to run instead of any case, or NULL
  size_t jobs;
  sy_batch_shard shard;
  bool stop;                  // at the first failure, with no shrinking and no waves
  bool build_only;            // build the models, and leave no summary
  const char *baseline_path;  // NULL: compare with none
  bool update_baseline;
  int64_t fresh_cases;  // random cases with other seeds, which must pass too before an update
  sy_cycles_rule cycles_rule;
  const char *junit_path;  // a copy of junit.xml, or NULL
} sy_regression;

// Writes journal.jsonl, summary.json and junit.xml in `out_dir`, and a folder in failures/ for each
// of the first few failures. It resumes from a journal that is there.
//
// There is a summary, which the caller releases, when the status is SY_OK or SY_ERROR_HARDWARE.
sy_status sy_regress(const sy_regression *regression, const char *out_dir, json_t **summary,
                     sy_error *error);

// Appends the name of each case, and what it runs.
sy_status sy_regress_list(const sy_regression *regression, sy_text *text, sy_error *error);

#endif
