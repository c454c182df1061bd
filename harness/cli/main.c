// Finds the command and its workload, splits the rest of the line, and turns a status into an exit.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/locate.h"
#include "base/version.h"
#include "harness/cli/command.h"
#include "harness/cli/help.h"
#include "harness/cli/manual.h"
#include "harness/cli/print.h"
#include "harness/report/folder.h"
#include "harness/run/spec.h"

#define MAX_TABLES 16

static void say(void *context, const char *line) {
  (void)context;
  fflush(stdout);
  fprintf(stderr, "systole: %s\n", line);
}

static bool asks_for_help(int count, char **words) {
  for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++) {
    if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0) return true;
  }
  return false;
}

static sy_status print_help(const sy_cli_command *command, const sy_workload *workload) {
  sy_text text = {0};
  sy_help(command, workload, &text);
  sy_print_text(&text);
  return SY_OK;
}

static sy_status no_workload(const sy_cli_command *command, const char *word, sy_error *error) {
  if (word && word[0] != '-') {
    sy_fail(error, SY_ERROR_INPUT, "unknown workload '%s'. The workloads are", word);
  } else {
    sy_fail(error, SY_ERROR_INPUT, "a workload must follow '%s'. The workloads are", command->name);
  }
  for (size_t i = 0; sy_workload_at(i); i++) {
    sy_fail(error, SY_ERROR_INPUT, "%s%s %s", error->message, i ? "," : "",
            sy_workload_at(i)->name);
  }
  return SY_ERROR_INPUT;
}

static sy_status read_output_options(sy_invocation *invocation, sy_error *error) {
  sy_option_value values[2];
  SY_TRY(sy_arguments_read(&invocation->arguments, &sy_output_options, values, error));
  invocation->out_dir = values[0].text;
  invocation->json = values[1].given;
  return SY_OK;
}

// words[0] is the name of the command, or of its workload if it takes one.
static sy_status split(const sy_cli_command *command, int count, char **words,
                       sy_invocation *invocation, sy_error *error) {
  const sy_workload *workload = invocation->workload;
  sy_option_table own = {0};
  if (workload) own = (sy_option_table){workload->name, workload->options, workload->option_count};
  const sy_option_table *tables[MAX_TABLES + 2] = {&own};
  for (size_t i = 0; i < MAX_TABLES && command->tables[i]; i++) tables[i + 1] = command->tables[i];
  const sy_status status = sy_arguments_split(count, words, tables, &invocation->arguments, error);
  if (status == SY_OK) return read_output_options(invocation, error);
  return sy_fail(error, status, "%s\nSee: systole %s%s%s --help", error->message, command->name,
                 workload ? " " : "", workload ? workload->name : "");
}

static sy_status invoke(const sy_cli_command *command, int count, char **words, sy_error *error) {
  sy_invocation invocation = {.executable = words[0], .notices = {.say = say}};
  if (command->takes_workload && count > 2) invocation.workload = sy_workload_find(words[2]);
  if (asks_for_help(count, words)) return print_help(command, invocation.workload);
  if (command->takes_workload && !invocation.workload) return no_workload(command, words[2], error);

  sy_path data_dir, self;
  SY_TRY(sy_locate_data(&data_dir, error));
  invocation.data_dir = data_dir.text;
  const bool from_path = !strchr(words[0], '/');
  if (!from_path && sy_locate_self(&self, error) == SY_OK) invocation.executable = self.text;

  const int skipped = command->takes_workload ? 2 : 1;
  sy_status status = split(command, count - skipped, words + skipped, &invocation, error);
  if (status == SY_OK) status = command->execute(&invocation, error);
  sy_results_release();
  free(invocation.arguments.items);
  return status;
}

static sy_status print_manual(bool completion, sy_error *error) {
  sy_text text = {0};
  if (completion) {
    sy_path data_dir;
    SY_TRY(sy_locate_data(&data_dir, error));
    sy_bash_completion(data_dir.text, &text);
  } else {
    sy_man_page(&text);
  }
  sy_print_text(&text);
  return SY_OK;
}

static sy_status dispatch(int count, char **words, sy_error *error) {
  if (count < 2) return sy_fail(error, SY_ERROR_INPUT, "no command. See: systole --help");
  const sy_cli_command *command = sy_command_find(words[1]);
  if (command) return invoke(command, count, words, error);
  if (strcmp(words[1], "--version") == 0) {
    puts("systole " SY_VERSION);
    return SY_OK;
  }
  if (strcmp(words[1], "--man-page") == 0) return print_manual(false, error);
  if (strcmp(words[1], "--bash-completion") == 0) return print_manual(true, error);
  if (strcmp(words[1], "help") == 0 || asks_for_help(2, words)) {
    command = count > 2 ? sy_command_find(words[2]) : NULL;
    const bool of_workload = command && command->takes_workload && count > 3;
    return print_help(command, of_workload ? sy_workload_find(words[3]) : NULL);
  }
  return sy_fail(error, SY_ERROR_INPUT, "unknown %s '%s'. See: systole --help",
                 words[1][0] == '-' ? "option" : "command", words[1]);
}

static void end_by(int number) {
  sy_results_release();
  signal(number, SIG_DFL);
  raise(number);
}

static void handle_signals(void) {
  signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes then fails a write, as a full disk does
  static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  for (size_t i = 0; i < SY_LENGTH(endings); i++) {
    struct sigaction action;
    sigaction(endings[i], NULL, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action = (struct sigaction){.sa_handler = end_by};
    sigfillset(&action.sa_mask);
    sigaction(endings[i], &action, NULL);
  }
}

int main(int count, char **words) {
  handle_signals();
  sy_error error = {{0}};
  sy_status status = dispatch(count, words, &error);
  if ((fflush(stdout) != 0 || ferror(stdout)) && status == SY_OK) {
    status = sy_fail(&error, SY_ERROR_ENVIRONMENT, "cannot write to standard output: %s",
                     strerror(errno));
  }
  if (status != SY_OK && error.message[0]) say(NULL, error.message);
  return (int)status;
}
