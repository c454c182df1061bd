// A run's answer. The judgment is the summary's `explanation`, which is only sorted here, so the
// page says what the terminal said, also for a stored run.
#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/report/limit/limit.h"
#include "harness/report/page/views.h"

enum { WHY, ABOVE_FLOOR, CHANGE, REST, PART_COUNT };

// Each sentence goes with the one before it, unless it starts a part.
static void sort_sentences(const char *explanation, sy_text parts[PART_COUNT]) {
  static const struct {
    const char *start;
    int part;
  } starts[] = {{SY_SAYS_FLOOR, ABOVE_FLOOR}, {SY_SAYS_REMEDY, CHANGE},
                {SY_SAYS_NO_REMEDY, CHANGE},  {SY_SAYS_NO_LINK_REMEDY, CHANGE},
                {SY_SAYS_WHICH_CHIP, REST},   {SY_SAYS_TURNS, REST}};
  int part = WHY;
  while (*explanation) {
    const char *stop = strstr(explanation, ". ");
    const size_t length = stop ? (size_t)(stop - explanation) + 2 : strlen(explanation);
    for (size_t i = 0; i < SY_LENGTH(starts); i++) {
      if (sy_starts_with(explanation, starts[i].start)) part = starts[i].part;
    }
    sy_text_append(&parts[part], explanation, length);
    explanation += length;
  }
}

json_t *sy_view_limit(const json_t *summary) {
  const char *words = sy_json_string_at(summary, "explanation");
  if (!sy_starts_with(words, SY_SAYS_LIMIT))
    return json_string(sy_json_string_at(summary, "limited_by"));
  words += strlen(SY_SAYS_LIMIT);
  size_t length = strcspn(words, "(:,.");
  while (length > 0 && words[length - 1] == ' ') length--;
  return json_stringn(words, length);
}

// NULL for a summary without floors.
static json_t *floors_of(const json_t *summary, const char *sentence) {
  json_t *floors = json_object_get(summary, "floor_cycles"), *cycles = NULL;
  const double all = fmax(1, sy_json_number_at(summary, "cycles"));
  const char *unit = NULL;
  double highest = 0;
  json_object_foreach(floors, unit, cycles) highest = fmax(highest, json_number_value(cycles));
  if (highest <= 0) return NULL;
  json_t *bars = json_array();
  json_object_foreach(floors, unit, cycles) {
    json_array_append_new(bars, json_pack("{s{sb}sOsfsb}", "is", unit, true, "cycles", cycles,
                                          "share", json_number_value(cycles) / all, "highest",
                                          json_number_value(cycles) == highest));
  }
  // For several chips the explanation measures the busiest, without its waits.
  const char *stated =
      sy_starts_with(sentence, SY_SAYS_FLOOR) ? sentence + strlen(SY_SAYS_FLOOR) : NULL;
  return json_pack("{soso}", "bars", bars, "times",
                   stated ? json_stringn(stated, strspn(stated, "0123456789."))
                          : json_sprintf("%.2f", all / highest));
}

static bool names(const char *sentence, const char *setting) {
  const size_t length = strlen(setting);
  for (const char *at = sentence; (at = strstr(at, setting)); at += length) {
    if (at > sentence && at[-1] == ' ' && strchr(" ,.=", at[length])) return true;
  }
  return false;
}

json_t *sy_view_answer(const json_t *summary, const json_t *settings) {
  sy_text parts[PART_COUNT] = {0};
  sort_sentences(sy_json_string_at(summary, "explanation"), parts);
  json_t *named = json_array();
  SY_JSON_EACH(setting, settings) {
    if (names(sy_text_string(&parts[CHANGE]), sy_json_string_at(setting, "name")))
      json_array_append(named, setting);
  }
  json_t *floors = floors_of(summary, sy_text_string(&parts[ABOVE_FLOOR]));
  return json_pack("{soso?sosososo}", "why", sy_take_text(&parts[WHY]), "floors", floors,
                   "above_floor", sy_take_text(&parts[ABOVE_FLOOR]), "change",
                   sy_take_text(&parts[CHANGE]), "settings", named, "rest",
                   sy_take_text(&parts[REST]));
}
