// Writes systole(1) in roff.
#include "base/version.h"
#include "harness/cli/help.h"
#include "harness/machine/settings.h"

// The options of `run` are listed once, for all the commands that share some of them.
static const sy_option_table *const *common_tables(void) { return sy_command_find("run")->tables; }

// Appends a request, and then text in which roff finds nothing to interpret.
static void add(sy_text *page, const char *request, const char *text) {
  sy_text_printf(page, "%s\\&", request);
  for (; *text; text++) {
    if (*text == '\\') {
      sy_text_printf(page, "\\e");
    } else if (*text == '\'') {
      sy_text_printf(page, "\\(aq");
    } else if (*text == '\n') {
      sy_text_printf(page, "%s", text[1] ? "\n\\&" : "");
    } else {
      sy_text_printf(page, *text == '-' ? "\\%c" : "%c", *text);
    }
  }
  sy_text_printf(page, "\n");
}

static void add_options(sy_text *page, const sy_option *options, size_t count, bool are_settings) {
  for (size_t i = 0; i < count; i++) {
    const sy_help_entry entry = sy_help_option(&options[i], are_settings);
    add(page, ".TP\n.B ", entry.head);
    add(page, "", entry.body);
  }
}

static void add_examples(sy_text *page, const char *examples) {
  if (!examples) return;
  add(page, ".PP\n.EX\n", examples);
  sy_text_printf(page, ".EE\n");
}

static void add_command(sy_text *page, const sy_cli_command *command) {
  SY_AUTO(sy_text) usage = {0}, groups = {0};
  sy_help_usage(command, NULL, &usage);
  add(page, ".SS ", sy_text_string(&usage));
  add(page, "", command->help);
  for (const sy_option_table *const *table = command->tables; *table; table++) {
    const sy_option_table *const *common = common_tables();
    while (*common && *common != *table) common++;
    if (*common) {
      sy_text_printf(&groups, "%s%s", groups.length ? ", " : "Common options: ", (*table)->title);
    } else {
      add_options(page, (*table)->options, (*table)->count, false);
    }
  }
  if (groups.length) add(page, ".PP\n", groups.data);
  add_examples(page, command->examples);
}

void sy_man_page(sy_text *text) {
  sy_text_printf(text, ".TH SYSTOLE 1 \"\" \"systole " SY_VERSION "\"\n.nh\n.ad l\n");
  sy_text_printf(text, ".SH NAME\nsystole \\- simulate, check and measure a systolic array\n");
  add(text, ".SH SYNOPSIS\n", "systole COMMAND [OPTIONS]");
  add(text, ".SH DESCRIPTION\n", sy_description_help);
  sy_text_printf(text, ".SH COMMANDS\n");
  for (size_t i = 0; sy_command_at(i); i++) add_command(text, sy_command_at(i));
  sy_text_printf(text, ".SH WORKLOADS\n");
  for (size_t i = 0; sy_workload_at(i); i++) {
    const sy_workload *workload = sy_workload_at(i);
    add(text, ".SS ", workload->name);
    add(text, "", workload->help);
    add_options(text, workload->options, workload->option_count, false);
    add_examples(text, workload->examples);
  }
  sy_text_printf(text, ".SH COMMON OPTIONS\n");
  for (const sy_option_table *const *table = common_tables(); *table; table++) {
    add(text, ".SS ", (*table)->title);
    add_options(text, (*table)->options, (*table)->count, false);
  }
  add(text, ".SH SETTINGS\n", "For --set and for machine files.");
  add_options(text, sy_setting_options, SY_SETTING_COUNT, true);
  add(text, ".SH ENVIRONMENT\n.TP\n.B SYSTOLE_CACHE\n",
      "The folder for built models; by default systole in $XDG_CACHE_HOME or ~/.cache");
  add(text, ".TP\n.B SYSTOLE_CACHE_MIB\n", "The most that they may take; by default 2048");
  add(text, ".TP\n.B SYSTOLE_DATA\n", "The folder that holds rtl/ and csim/");
  add(text, ".TP\n.B VERILATOR, CXX\n", "The programs that build a model");
  add(text, ".SH EXIT STATUS\n", sy_exit_codes_help);
  add(text, ".SH SEE ALSO\n", "The manual, in share/doc/systole under the installation's prefix");
}
