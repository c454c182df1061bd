// The words on a summary that the terminal and the page share.
#ifndef SY_HARNESS_REPORT_WORDS_NOTES_H
#define SY_HARNESS_REPORT_WORDS_NOTES_H

#include <jansson.h>

#include "base/table.h"

sy_cell sy_quantity(double number, const char *unit);            // 4.02 ms, 310 uJ
sy_cell sy_rate(double number);                                  // 2.35, 12,345
sy_cell sy_place_of(const json_t *summary, const json_t *chip);  // "stage 2, FFN 3"

// Appends how the chips are arranged, or nothing for one chip.
void sy_describe_system(const json_t *summary, sy_text *text);

// A new array of lines on the links, the real chip and the energy, as far as the summary has those.
json_t *sy_notes_on_figures(const json_t *summary);

// Appends a sentence that names the real chips of these summaries, if there are any.
void sy_describe_scales(const json_t *summaries, sy_text *text);

#endif
