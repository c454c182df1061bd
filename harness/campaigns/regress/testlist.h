// Which cases a regression has. A case is called MACHINE/FAMILY/NUMBER, as in 3x5/ragged/17, and
// that name decides everything about it: not the jobs, the shard, or what else runs.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_TESTLIST_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_TESTLIST_H

#include "harness/campaigns/regress/families.h"

#define SY_MAX_TEST_MACHINES 13

typedef struct {
  sy_machine machine;
  sy_grid grid;
} sy_test_machine;

typedef struct {
  size_t machine;
  const sy_case_family *family;
  int64_t number;
} sy_entry;

typedef struct {
  char text[64];
} sy_case_name;

typedef struct {
  const sy_machine *machine;  // the only one to use, or NULL for the built-in ones
  bool quick;
  bool predictor;             // the predictor's cases, and no others
  int64_t first_seed, seeds;  // of the random cases
  sy_strings only, skip;  // parts of names: a case needs one of `only`, if any, and none of `skip`
  sy_strings names;       // if there are any, just these cases
} sy_selection;

typedef struct {
  sy_test_machine machines[SY_MAX_TEST_MACHINES];
  size_t machine_count;
  SY_ARRAY(sy_entry) entries;  // the caller frees them
} sy_testlist;

#define SY_PREDICTOR_SEEDS 200

static inline int64_t sy_default_seeds(bool quick) { return quick ? 100 : 500; }

// Whether cases were picked by name, so that one that does not run is not missing.
static inline bool sy_is_filtered(const sy_selection *selection) {
  return selection->only.count || selection->skip.count || selection->names.count;
}

sy_status sy_testlist_make(const sy_selection *selection, sy_testlist *testlist, sy_error *error);
sy_case_name sy_entry_name(const sy_testlist *testlist, const sy_entry *entry);

// Free the case also after a failure.
sy_status sy_entry_make(const sy_testlist *testlist, const sy_entry *entry, sy_case *test,
                        sy_error *error);

#endif
