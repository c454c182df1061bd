#include "harness/cli/help.h"

#include <string.h>

#include "harness/machine/settings.h"

#define BODY_COLUMN 28
#define LINE_WIDTH 100

const char sy_description_help[] =
    "Simulates the RTL of an int8 systolic-array accelerator, checks every result\n"
    "against a C reference, and shows where the cycles went.\n";
const char sy_exit_codes_help[] =
    "0 passed, 1 the hardware failed, 2 bad usage or input, 3 a missing tool or a full disk";

static void add_entry(const char *head, const char *body, sy_text *text) {
  sy_text_printf(text, "  %s", head);
  size_t column = 2 + strlen(head);
  for (bool first = true; *body; first = false) {
    const size_t length = strcspn(body, " ");
    if (first ? column + 2 > BODY_COLUMN : column + 1 + length > LINE_WIDTH) {
      sy_text_printf(text, "\n");
      column = 0;
    }
    const size_t spaces = column < BODY_COLUMN ? BODY_COLUMN - column : 1;
    sy_text_printf(text, "%*s%.*s", (int)spaces, "", (int)length, body);
    column += spaces + length;
    body += length + strspn(body + length, " ");
  }
  sy_text_printf(text, "\n");
}

sy_help_entry sy_help_option(const sy_option *option, bool is_setting) {
  sy_help_entry entry;
  if (option->positional) {
    snprintf(entry.head, sizeof entry.head, "%s%s", option->form, option->repeats ? "..." : "");
  } else if (option->kind == SY_OPTION_FLAG) {
    snprintf(entry.head, sizeof entry.head, "--%s", option->name);
  } else {
    snprintf(entry.head, sizeof entry.head, is_setting ? "%s=%s" : "--%s %s", option->name,
             option->form);
  }
  const char *repeats = option->repeats && !option->positional ? "; may be repeated" : "";
  snprintf(entry.body, sizeof entry.body, option->fallback ? "%s%s (default %s)" : "%s%s",
           option->help, repeats, option->fallback);
  return entry;
}

static void add_table(const sy_option_table *table, bool are_settings, sy_text *text) {
  if (table->count == 0) return;
  sy_text_printf(text, "\n%s:\n", table->title);
  for (size_t i = 0; i < table->count; i++) {
    const sy_help_entry entry = sy_help_option(&table->options[i], are_settings);
    add_entry(entry.head, entry.body, text);
  }
}

static void add_examples(const char *lines, sy_text *text) {
  sy_text_printf(text, "\nExamples:\n");
  while (lines && *lines) {
    const size_t length = strcspn(lines, "\n");
    sy_text_printf(text, "  %.*s\n", (int)length, lines);
    lines += length + (lines[length] == '\n');
  }
}

static void add_workloads(sy_text *text) {
  sy_text_printf(text, "\nWorkloads:\n");
  for (size_t i = 0; sy_workload_at(i); i++) {
    add_entry(sy_workload_at(i)->name, sy_workload_at(i)->help, text);
  }
}

static void add_positionals(const sy_option *options, size_t count, sy_text *text) {
  for (size_t i = 0; i < count; i++) {
    if (options[i].positional) sy_text_printf(text, " %s", sy_help_option(&options[i], false).head);
  }
}

void sy_help_usage(const sy_cli_command *command, const sy_workload *workload, sy_text *text) {
  sy_text_printf(text, "systole %s", command->name);
  if (command->takes_workload) sy_text_printf(text, " %s", workload ? workload->name : "WORKLOAD");
  if (workload) add_positionals(workload->options, workload->option_count, text);
  for (const sy_option_table *const *table = command->tables; *table; table++) {
    add_positionals((*table)->options, (*table)->count, text);
  }
  if (command->tables[0]) sy_text_printf(text, " [OPTIONS]");
}

static void add_overview(sy_text *text) {
  sy_text_printf(text, "Usage: systole COMMAND [OPTIONS]\n\n%s\nCommands:\n", sy_description_help);
  for (size_t i = 0; sy_command_at(i); i++) {
    add_entry(sy_command_at(i)->name, sy_command_at(i)->help, text);
  }
  add_workloads(text);
  add_examples(
      "systole demo\nsystole run gemm --m 256 --n 768 --k 768 --array 32x32\n"
      "systole run gemm --help\nsystole --version\nsource <(systole --bash-completion)\n"
      "systole --man-page | man -l -\n",
      text);
  sy_text_printf(text, "\nExit codes: %s.\n", sy_exit_codes_help);
}

void sy_help(const sy_cli_command *command, const sy_workload *workload, sy_text *text) {
  static const sy_option_table settings = {"Settings, for --set and machine files",
                                           sy_setting_options, SY_SETTING_COUNT};
  if (!command) {
    add_overview(text);
    return;
  }
  sy_text_printf(text, "Usage: ");
  sy_help_usage(command, workload, text);
  sy_text_printf(text, "\n\n%s.\n", command->help);
  if (workload) {
    const sy_option_table own = {workload->help, workload->options, workload->option_count};
    add_table(&own, false, text);
  } else if (command->takes_workload) {
    add_workloads(text);
    sy_text_printf(text, "  For a workload's own options: systole %s WORKLOAD --help\n",
                   command->name);
  }
  bool has_settings = false;
  for (const sy_option_table *const *table = command->tables; *table; table++) {
    add_table(*table, false, text);
    has_settings |= *table == &sy_machine_options;
  }
  if (has_settings) add_table(&settings, true, text);
  const bool own_examples = workload && strcmp(command->name, "run") == 0;
  add_examples(own_examples ? workload->examples : command->examples, text);
}
