// What limits a system of any number of chips: its links, or what limits the chips that hold it up.
#ifndef SY_HARNESS_REPORT_LIMIT_BOTTLENECK_H
#define SY_HARNESS_REPORT_LIMIT_BOTTLENECK_H

#include "base/text.h"
#include "harness/run/result.h"
#include "harness/run/spec.h"

// A ring is as fast as its busiest chip, which is the one that waits least for its links.
// This is the mean of those chips, over the rings of the kind that works longest.
typedef struct {
  const sy_run_spec *spec;
  const sy_run_result *run;
  bool of_ffn;
  const sy_machine *machine;  // of that kind
  sy_run_result chip;  // without the cycles that only links hold up. For one chip, the run itself
  // Shares of that chip's working cycles: those held up, those that its bytes need on the wire, and
  // those that they need for the round trips of their credits.
  double held, sending, crediting;
  bool by_links;
} sy_bottleneck;

// Borrows both arguments. Free the bottleneck also after a failure, which is a lack of memory.
bool sy_bottleneck_find(const sy_run_spec *spec, const sy_run_result *run, sy_bottleneck *found);
void sy_bottleneck_free(sy_bottleneck *found);

// As sy_limit_name, which may also be "link", for the run or one of its ops.
const char *sy_bottleneck_name(const sy_bottleneck *found, const sy_op_total *op_or_null);
void sy_bottleneck_explain(const sy_bottleneck *found, sy_text *text);

#endif
