#include "harness/cli/print.h"

#include <stdio.h>

#include "base/json.h"
#include "harness/report/terminal.h"

void sy_print_text(sy_text *text) {
  fputs(sy_text_string(text), stdout);
  sy_text_free(text);
}

void sy_print_json(const json_t *value) {
  json_dumpf(value, stdout, SY_JSON_FLAGS);
  putchar('\n');
}

static void notify_troubles(const sy_notices *notices, const json_t *summary) {
  const json_t *warnings = json_object_get(summary, "warnings");
  for (size_t i = 0; i < json_array_size(warnings); i++) {
    sy_notify(notices, "warning: %s", json_string_value(json_array_get(warnings, i)));
  }
  const json_t *failure = json_object_get(summary, "failure");
  if (!json_is_object(failure)) return;
  sy_notify(notices, "%s", sy_json_string_at(failure, "message"));
  sy_notify(notices, "replay: %s", sy_json_string_at(summary, "replay"));
}

void sy_print_runs(const sy_invocation *invocation, json_t *runs, const char *folder) {
  json_t *list = json_is_array(runs) ? json_incref(runs) : json_pack("[O]", runs);
  if (invocation->json) {
    sy_print_json(runs);
    for (size_t i = 0; i < json_array_size(list); i++) {
      notify_troubles(&invocation->notices, json_array_get(list, i));
    }
    sy_notify(&invocation->notices, "results are in %s", folder);
  } else {
    sy_text text = {0};
    sy_describe_runs(list, &text);
    sy_text_printf(&text, "Results: %s\n", folder);
    sy_print_text(&text);
  }
  json_decref(list);
}
