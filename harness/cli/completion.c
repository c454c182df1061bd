// Writes the bash completion, which works with bash 3.2 and without the bash-completion package.
#include "harness/cli/help.h"
#include "harness/machine/file.h"

static void add_names(const sy_option *options, size_t count, sy_text *text) {
  for (size_t i = 0; i < count; i++) {
    if (!options[i].positional) sy_text_printf(text, " --%s", options[i].name);
  }
}

// After an option that takes a value come its choices, or else bash's own file names.
static void add_values(const char *command, const char *workload, const sy_option *options,
                       size_t count, sy_text *text) {
  for (const sy_option *option = options; option < options + count; option++) {
    if (option->positional || option->kind == SY_OPTION_FLAG) continue;
    sy_text_printf(text, "    %s,%s,--%s) words='", command, workload, option->name);
    for (const char *c = option->form; option->kind == SY_OPTION_CHOICE && *c; c++) {
      sy_text_printf(text, "%c", *c == '|' ? ' ' : *c);
    }
    sy_text_printf(text, "' ;;\n");
  }
}

static void add_machine_values(const char *data_dir, sy_text *text) {
  SY_AUTO(sy_strings) presets = {0};
  sy_error ignored;
  sy_list_presets(data_dir, &presets, &ignored);
  sy_text_printf(text, "    *,--machine | *,--ffn-machine) words='");
  for (size_t i = 0; i < presets.count; i++) sy_text_printf(text, " %s", presets.items[i]);
  sy_text_printf(text, "' ;;\n    *,--set) compopt -o nospace 2>/dev/null; words='");
  for (int i = 0; i < SY_SETTING_COUNT; i++) {
    sy_text_printf(text, " %s=", sy_setting_options[i].name);
  }
  sy_text_printf(text, "' ;;\n");
}

static void add_command(const sy_cli_command *command, sy_text *names, sy_text *values) {
  sy_text_printf(names, "    %s) words='--help", command->name);
  for (const sy_option_table *const *table = command->tables; *table; table++) {
    add_names((*table)->options, (*table)->count, names);
    add_values(command->name, "*", (*table)->options, (*table)->count, values);
  }
  sy_text_printf(names, "' ;;\n");
  if (!command->takes_workload) return;
  sy_text_printf(values, "    %s,*,%s) words=$workloads ;;\n", command->name, command->name);
}

static void add_workload(const sy_workload *workload, sy_text *names, sy_text *values) {
  sy_text_printf(names, "    %s) words=$words'", workload->name);
  add_names(workload->options, workload->option_count, names);
  sy_text_printf(names, "' ;;\n");
  add_values("*", workload->name, workload->options, workload->option_count, values);
}

void sy_bash_completion(const char *data_dir, sy_text *text) {
  SY_AUTO(sy_text) values = {0};
  add_machine_values(data_dir, &values);
  sy_text_printf(text,
                 "# Completion for systole, written by `systole --bash-completion`.\n"
                 "_systole() {\n  local words='' workloads='");
  for (size_t i = 0; sy_workload_at(i); i++) sy_text_printf(text, " %s", sy_workload_at(i)->name);
  sy_text_printf(text, "'\n  case ${COMP_WORDS[1]} in\n");
  for (size_t i = 0; sy_command_at(i); i++) add_command(sy_command_at(i), text, &values);
  sy_text_printf(text, "  esac\n  case ${COMP_WORDS[2]-} in\n");
  for (size_t i = 0; sy_workload_at(i); i++) add_workload(sy_workload_at(i), text, &values);
  sy_text_printf(text,
                 "  esac\n"
                 "  [[ ${COMP_WORDS[COMP_CWORD]} == -* ]] || words=''\n"
                 "  case ${COMP_WORDS[1]},${COMP_WORDS[2]-},${COMP_WORDS[COMP_CWORD - 1]} in\n"
                 "%s  esac\n  ((COMP_CWORD > 1)) || words='--help --version",
                 sy_text_string(&values));
  for (size_t i = 0; sy_command_at(i); i++) sy_text_printf(text, " %s", sy_command_at(i)->name);
  sy_text_printf(text,
                 "'\n  COMPREPLY=($(compgen -W \"$words\" -- \"${COMP_WORDS[COMP_CWORD]}\"))\n}\n"
                 "complete -o default -F _systole systole\n");
  text->failed |= values.failed;
}
