// What a summary says of each chip and link, and the words on it. docs/chips.md defines the fields.
#ifndef SY_HARNESS_REPORT_CHIPS_H
#define SY_HARNESS_REPORT_CHIPS_H

#include <jansson.h>

#include "base/table.h"
#include "base/text.h"
#include "harness/run/result.h"
#include "harness/run/spec.h"

// In bytes for each cycle of the first machine: all chips' DRAM, and one way of a chip's link.
double sy_dram_bandwidth(const sy_run_spec *spec);
double sy_link_bandwidth(const sy_run_spec *spec, bool of_ffn, sy_link_port port);

// A chip's own cycles, as the first machine's.
double sy_first_cycles(const sy_run_spec *spec, bool of_ffn, uint64_t cycles);

// Sets `system`, and `ffn_machine` if there is one.
void sy_put_system(json_t *summary, const sy_run_spec *spec);

// Sets `chips`, the links' totals and the steady rate, in a summary that has the workload's fields.
void sy_put_chips(json_t *summary, const sy_run_spec *spec, const sy_run_result *result);

// 1 also for a summary that an earlier release stored.
int64_t sy_chips_in(const json_t *summary);

// These append nothing for one chip. The first gives a line on the arrangement, the second a table
// of a few rows however many chips there are, and the third strings on the links and the pipeline.
void sy_describe_system(const json_t *summary, sy_text *text);
void sy_describe_chips(const json_t *summary, sy_text *text);
void sy_describe_links(const json_t *summary, json_t *lines);

sy_cell sy_place_of(const json_t *summary, const json_t *chip);  // "stage 2, FFN 3"

#endif
