// Which cases a regression has. A case is called MACHINE/FAMILY/NUMBER, as in 3x5/ragged/17, and
// that name decides everything about it: not the jobs, the shard, or what else runs.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/files.h"
#include "base/random.h"
#include "harness/campaigns/regress/suite.h"

#define MACHINE(...) \
  { __VA_ARGS__, .overlap = true, .weight_bits = 8, .clock_mhz = 1000 }

// rows, cols, banks, sram_kib, acc_rows, lanes, bus_bytes, weight_ports, output_stationary; then
// the DRAM's bytes, cycles and latency
static const sy_test_machine machines[] = {
    {MACHINE({2, 2, 2, 16, 8, 2, 4, 2, 0}, {4, 1, 8}), SY_GRID_CELLS, .free_clocks = true},
    {MACHINE({3, 5, 4, 4, 16, 5, 8, 1, 0}, {7, 2, 20}), SY_GRID_CELLS, .linked = false},
    {MACHINE({8, 8, 8, 64, 64, 3, 16, 3, 0}, {16, 1, 32}), SY_GRID_CELLS, .free_clocks = true},
    {MACHINE({12, 14, 8, 64, 64, 14, 32, 1, 0}, {8, 1, 64}), SY_GRID_FLAT, .free_clocks = true},
    {MACHINE({16, 16, 16, 1024, 512, 16, 32, 1, 0}, {8, 1, 64}), SY_GRID_CELLS,
     .free_clocks = true},
    // A quick run ends here.
    {MACHINE({7, 3, 1, 8, 2, 1, 64, 7, 0}, {64, 1, 2}), SY_GRID_CELLS, .linked = false},
    {MACHINE({20, 9, 64, 128, 100, 24, 4, 6, 0}, {4, 1, 16}), SY_GRID_FLAT, .free_clocks = true},
    // The next five are for the predictor alone.
    {MACHINE({4, 4, 2, 2, 32, 4, 128, 1, 0}, {5, 1, 30}), SY_GRID_CELLS, .linked = false},
    {MACHINE({5, 9, 16, 32, 24, 2, 16, 2, 0}, {8, 1, 64}), SY_GRID_CELLS, .linked = false},
    {MACHINE({2, 7, 32, 8, 256, 12, 8, 1, 0}, {3, 1, 10}), SY_GRID_CELLS, .linked = false},
    {MACHINE({9, 6, 4, 256, 16, 8, 32, 4, 0}, {24, 1, 100}), SY_GRID_CELLS, .linked = false},
    {MACHINE({6, 4, 1, 16, 40, 6, 4, 1, 0}, {2, 1, 40}), SY_GRID_CELLS, .linked = false},
    // The largest array is slow, so it gets only the cases of largest_cases.
    {MACHINE({256, 256, 16, 1024, 512, 256, 128, 1, 0}, {128, 1, 64}), SY_GRID_AUTO,
     .linked = false},
    // Output-stationary. A quick run has only the first.
    {MACHINE({5, 7, 4, 8, 32, 7, 8, 1, 1}, {8, 1, 20}), SY_GRID_CELLS, .free_clocks = true},
    {MACHINE({8, 3, 8, 32, 24, 4, 16, 1, 1}, {16, 1, 32}), SY_GRID_FLAT, .linked = false},
    {MACHINE({3, 5, 4, 4, 16, 5, 8, 1, 0}, {7, 2, 20}), SY_GRID_CELLS, .linked = true},
};
enum { QUICK_MACHINES = 5, FULL_MACHINES = 7, OS_MACHINES = 2 };
// Counted from the end, where the linked machine is, so that rows may be added above.
enum { FIRST_OS = SY_LENGTH(machines) - 1 - OS_MACHINES, LARGEST = FIRST_OS - 1 };
enum { SEEDS_PER_LINKED_CASE = 8 };

static const char *const largest_cases[] = {"256x256/ragged/6", "256x256/ragged/25",
                                            "256x256/accumulate/0"};

static sy_case_name name_of(const sy_suite *suite, const sy_entry *entry) {
  const sy_geometry *g = &suite->machines[entry->machine].machine.geometry;
  sy_case_name name;
  snprintf(name.text, sizeof name.text, "%" PRId64 "x%" PRId64 "%s/%s/%" PRId64, g->rows, g->cols,
           g->output_stationary ? "-os" : "", entry->family->name, entry->number);
  return name;
}

sy_case_name sy_suite_name(const sy_suite *suite, size_t task) {
  return name_of(suite, &suite->entries.items[task]);
}

static bool has_part(const char *name, const sy_strings *parts) {
  for (size_t i = 0; i < parts->count; i++) {
    if (strstr(name, parts->items[i])) return true;
  }
  return false;
}

// Returns NULL after the last.
static const sy_case_family *family_at(size_t index) {
  const sy_case_family *const lists[] = {sy_directed_families, sy_fault_families,
                                         sy_corner_families, sy_linked_families,
                                         sy_linked_predictor_families};
  for (size_t i = 0; i < SY_LENGTH(lists); i++) {
    for (const sy_case_family *family = lists[i]; family->name; family++) {
      if (index-- == 0) return family;
    }
  }
  const sy_case_family *const last[] = {&sy_swapped_family, &sy_random_family,
                                        &sy_predictor_family};
  return index < SY_LENGTH(last) ? last[index] : NULL;
}

static sy_status add(sy_suite *suite, sy_entry entry, sy_error *error) {
  const sy_selection *selection = &suite->regression->selection;
  const sy_case_name name = name_of(suite, &entry);
  const bool wanted = selection->only.count == 0 || has_part(name.text, &selection->only);
  if (!wanted || has_part(name.text, &selection->skip)) return SY_OK;
  return SY_PUSH(&suite->entries, entry, error);
}

static sy_status add_named(sy_suite *suite, const char *name, sy_error *error) {
  const char *last = strrchr(name, '/');
  sy_entry entry = {0};
  const bool numbered = last && sy_parse_integer(last + 1, &entry.number) && entry.number >= 0;
  for (size_t i = 0; numbered && (entry.family = family_at(i)) != NULL; i++) {
    if (entry.family->count > 0 && entry.number >= entry.family->count) continue;
    for (entry.machine = 0; entry.machine < suite->machine_count; entry.machine++) {
      if (strcmp(name, name_of(suite, &entry).text) != 0) continue;
      if (suite->machines[entry.machine].linked != sy_is_linked_case(name)) continue;
      return add(suite, entry, error);
    }
  }
  return sy_fail(error, SY_ERROR_INPUT,
                 "there is no case '%.80s'. A name is MACHINE/FAMILY/NUMBER, and --list shows them",
                 name);
}

static sy_status add_family(sy_suite *suite, const sy_case_family *family, size_t machine_count,
                            sy_error *error) {
  const sy_selection *selection = &suite->regression->selection;
  const bool seeded = family->count == 0;
  const int64_t first = seeded ? selection->first_seed : 0;
  for (int64_t i = 0; i < (seeded ? selection->seeds : family->count); i++) {
    // The start depends on the family, so that short families do not all land on the first machine.
    const size_t dealt = ((size_t)(first + i) + (size_t)family->name[0]) % machine_count;
    for (size_t machine = 0; machine < machine_count; machine++) {
      if (machine != dealt && (seeded || (family->spread && selection->quick))) continue;
      SY_TRY(add(suite, (sy_entry){machine, family, first + i}, error));
    }
  }
  return SY_OK;
}

// RTL of the user's may lack the parts that are an option.
static bool has_source(const sy_regression *regression, const char *file) {
  const char *rtl_dir = regression->spec->device.rtl_dir;
  sy_path path;
  sy_error ignored;
  return !rtl_dir ||
         (sy_path_join(&path, rtl_dir, file, &ignored) == SY_OK && sy_is_file(path.text));
}

// These machines get a share on top of the others', so that those keep their cases.
static sy_status add_output_stationary(sy_suite *suite, const sy_case_family *family,
                                       sy_error *error) {
  const sy_selection *selection = &suite->regression->selection;
  const bool seeded = family->count == 0;
  const size_t end = FIRST_OS + (selection->quick ? 1 : OS_MACHINES);
  const int64_t step = seeded || (family->spread && selection->quick) ? QUICK_MACHINES : 1;
  for (size_t machine = FIRST_OS; machine < end; machine++) {
    for (int64_t i = 0; i < (seeded ? selection->seeds : family->count); i += step) {
      SY_TRY(
          add(suite, (sy_entry){machine, family, seeded ? selection->first_seed + i : i}, error));
    }
  }
  return SY_OK;
}

// They cost a second model, so a machine of the user's gets them only if --only asks for them.
static bool wants_links(const sy_regression *regression) {
  const sy_strings *only = &regression->selection.only;
  for (size_t i = 0; i < only->count; i++) {
    if (strstr(only->items[i], "link")) return true;
  }
  return !regression->selection.machine && has_source(regression, "link/linked_systole.sv");
}

static sy_status add_linked(sy_suite *suite, const sy_case_family *family, sy_error *error) {
  const sy_selection *selection = &suite->regression->selection;
  const bool seeded = family->count == 0;
  const int64_t count =
      seeded ? sy_ceil_div(selection->seeds, SEEDS_PER_LINKED_CASE) : family->count;
  for (int64_t i = 0; i < count; i++) {
    SY_TRY(add(suite,
               (sy_entry){suite->machine_count - 1, family, seeded ? selection->first_seed + i : i},
               error));
  }
  return SY_OK;
}

static sy_status add_all(sy_suite *suite, sy_error *error) {
  const sy_selection *selection = &suite->regression->selection;
  const size_t machine_count = selection->machine     ? 1
                               : selection->quick     ? QUICK_MACHINES
                               : selection->predictor ? LARGEST
                                                      : FULL_MACHINES;
  const bool with_os = !selection->machine && has_source(suite->regression, "os/os_array.sv");
  for (size_t i = 0; family_at(i); i++) {
    if ((family_at(i) == &sy_predictor_family) != selection->predictor) continue;
    if (sy_is_linked_case(family_at(i)->name)) continue;
    const bool swaps = family_at(i) == &sy_swapped_family;
    if (swaps && selection->machine && selection->machine->geometry.output_stationary) continue;
    SY_TRY(add_family(suite, family_at(i), machine_count, error));
    if (with_os && !swaps) SY_TRY(add_output_stationary(suite, family_at(i), error));
  }
  for (size_t i = 0; i < SY_LENGTH(largest_cases) && machine_count == FULL_MACHINES; i++) {
    SY_TRY(add_named(suite, largest_cases[i], error));
  }
  if (!wants_links(suite->regression)) return SY_OK;
  const sy_case_family *family =
      selection->predictor ? sy_linked_predictor_families : sy_linked_families;
  for (; family->name; family++) SY_TRY(add_linked(suite, family, error));
  return SY_OK;
}

sy_status sy_suite_select(sy_suite *suite, sy_error *error) {
  const sy_selection *selection = &suite->regression->selection;
  suite->machine_count = selection->machine ? 2 : SY_LENGTH(machines);
  memcpy(suite->machines, machines, sizeof machines);
  for (size_t i = 0; selection->machine && i < suite->machine_count; i++) {
    suite->machines[i] = (sy_test_machine){*selection->machine, SY_GRID_AUTO, .linked = i == 1};
  }
  for (size_t i = 0; i < selection->names.count; i++) {
    const sy_strings earlier = {.items = selection->names.items, .count = i};
    if (sy_strings_contain(&earlier, selection->names.items[i])) continue;
    SY_TRY(add_named(suite, selection->names.items[i], error));
  }
  if (selection->names.count == 0) SY_TRY(add_all(suite, error));
  if (suite->entries.count > 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "--only and --skip leave no case to run");
}

sy_status sy_suite_make(const sy_suite *suite, size_t task, sy_case *test, sy_error *error) {
  const sy_entry *entry = &suite->entries.items[task];
  const sy_case_name name = name_of(suite, entry);
  sy_random random = {XXH64(name.text, strlen(name.text), 0)};
  *test = (sy_case){.machine = suite->machines[entry->machine].machine};
  if (suite->regression->program_path) {  // with the user's seed, and no stress
    test->seed = (uint64_t)entry->number;
    for (size_t i = 0; i < suite->program.count; i++) {
      SY_TRY(SY_PUSH(&test->program, suite->program.items[i], error));
    }
    return SY_OK;
  }
  test->seed = sy_random_next(&random) >> 33;  // short enough to type
  test->stress.seed = sy_random_next(&random);
  test->state_seed = 1 + (sy_random_next(&random) >> 34);
  sy_assembler assembler;
  sy_assembler_open(&assembler, &test->machine.geometry, &test->program);
  entry->family->make(test, entry->number, &assembler);
  if (!sy_case_can_swap(test)) test->machine.input_stationary = false;
  return sy_assembler_close(&assembler, error);
}
