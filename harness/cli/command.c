// The list of commands, and what they share.
#include "harness/cli/command.h"

#include <stdio.h>
#include <string.h>

#include "harness/report/words/terminal.h"

// Each name N stands for an sy_cli_command called sy_N_command. This is the order of --help.
#define SY_COMMANDS(X) \
  X(run) X(sweep) X(report) X(machines) X(regress) X(merge) X(check_array) X(score) X(demo)

#define DECLARE(name) extern const sy_cli_command sy_##name##_command;
#define POINT_TO(name) &sy_##name##_command,

SY_COMMANDS(DECLARE)
static const sy_cli_command *const commands[] = {SY_COMMANDS(POINT_TO) NULL};

const sy_cli_command *sy_command_at(size_t index) {
  return index < SY_LENGTH(commands) ? commands[index] : NULL;
}

const sy_cli_command *sy_command_find(const char *name) {
  size_t i = 0;
  while (commands[i] != NULL && strcmp(commands[i]->name, name) != 0) i++;
  return commands[i];
}

sy_status sy_invocation_spec(const sy_invocation *invocation, sy_run_spec *spec, sy_error *error) {
  SY_TRY(sy_run_spec_read(invocation->workload, &invocation->arguments, invocation->data_dir,
                          invocation->notices, spec, error));
  spec->executable = invocation->executable;
  return SY_OK;
}

void sy_print_text(sy_text *text) {
  fputs(sy_text_string(text), stdout);
  sy_text_free(text);
}

void sy_print_json(const json_t *value) {
  json_dumpf(value, stdout, SY_JSON_FLAGS);
  putchar('\n');
}

void sy_print_runs(const sy_invocation *invocation, json_t *runs, const char *folder) {
  json_auto_t *list = json_is_array(runs) ? json_incref(runs) : json_pack("[O]", runs);
  if (!invocation->json) {
    SY_AUTO(sy_text) text = {0};
    sy_describe_runs(list, &text);
    printf("%sResults: %s\n", sy_text_string(&text), folder);
    return;
  }
  const sy_notices *notices = &invocation->notices;
  sy_print_json(runs);
  SY_JSON_EACH(summary, list) {
    SY_JSON_EACH(warning, json_object_get(summary, "warnings")) {
      sy_notify(notices, "warning: %s", json_string_value(warning));
    }
    const json_t *failure = json_object_get(summary, "failure");
    if (!json_is_object(failure)) continue;
    sy_notify(notices, "%s", sy_json_string_at(failure, "message"));
    sy_notify(notices, "replay: %s", sy_json_string_at(summary, "replay"));
  }
  sy_notify(notices, "results are in %s", folder);
}
