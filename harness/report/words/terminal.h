// Summaries as text for the terminal.
#ifndef SY_HARNESS_REPORT_WORDS_TERMINAL_H
#define SY_HARNESS_REPORT_WORDS_TERMINAL_H

#include <jansson.h>

#include "base/text.h"

// Takes an array of summaries from one machine. Appends that machine, one table of all their ops,
// what limits each run, and the verdict. A single run is described in more detail.
void sy_describe_runs(const json_t *summaries, sy_text *text);

#endif
