#include "harness/check_array/draft/draft.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "csim/verilator/model.h"
#include "harness/check_array/adapter/sources.h"
#include "harness/check_array/vhdl/vhdl.h"

static const char *value_of(const char *parameter) { return strchr(parameter, '=') + 1; }

// A shell drops the quotes of MODE="fast", so a value that starts with a letter is a string.
static const char *quote_for(const char *parameter) {
  return sy_identifier_length(value_of(parameter)) > 0 ? "\"" : "";
}

static sy_status header_of_vhdl(const sy_draft_request *request, const sy_sources *sources,
                                const char *scratch, sy_text *header, sy_error *error) {
  sy_path netlist;
  SY_AUTO(sy_text) ignored = {0};
  SY_AUTO(sy_text) top = {0};
  SY_TRY(sy_path_join(&netlist, scratch, SY_NETLIST_FILE, error));
  const sy_vhdl_design design = {request->top, &sources->files, request->parameters};
  const sy_status status = sy_synthesize_vhdl(&design, netlist.text, &ignored, error);
  if (status != SY_OK && strstr(error->message, "has no default value")) {
    sy_fail(error, status, "%s\nGive each with --parameter NAME=VALUE.", error->message);
  }
  SY_TRY(status);
  sy_netlist_name(request->top, strlen(request->top), &top);
  SY_TRY(sy_text_status(&top, error));
  top.data[top.length - 1] = '\0';  // Verilator's option takes it unescaped
  SY_AUTO(sy_model_spec) spec = {.title = request->top, .top = top.data + 1};
  sy_strings_add(&spec.sources, "%s", netlist.text);
  return sy_model_header(&spec, header, error);
}

static sy_status read_header(const sy_draft_request *request, const sy_sources *sources,
                             sy_text *header, sy_error *error) {
  if (sy_sources_are_vhdl(sources)) {
    sy_path scratch;
    sy_error ignored;
    SY_TRY(sy_model_scratch(&scratch, error));
    const sy_status status = header_of_vhdl(request, sources, scratch.text, header, error);
    sy_remove_tree(scratch.text, &ignored);
    return status;
  }
  SY_AUTO(sy_strings) flags = {0};
  sy_sources_flags(sources, &flags);
  for (size_t i = 0; i < request->parameters->count; i++) {
    const char *parameter = request->parameters->items[i], *value = value_of(parameter);
    sy_strings_add(&flags, "-G%.*s%s%s%s", (int)(value - parameter), parameter,
                   quote_for(parameter), value, quote_for(parameter));
  }
  const sy_model_spec spec = {.title = request->top,
                              .top = request->top,
                              .sources = sources->files,
                              .include_dirs = sources->include_dirs,
                              .defines = sources->defines,
                              .flags = flags};
  const sy_status status = sy_model_header(&spec, header, error);
  if (status != SY_ERROR_HARDWARE || !strstr(error->message, "Specified --top-module"))
    return status;
  return sy_fail(error, SY_ERROR_INPUT, "the sources have no module called %s", request->top);
}

// The adapter's paths start at its own folder.
static sy_status add_sources(const sy_draft_request *request, sy_text *text, sy_error *error) {
  sy_path here;
  SY_TRY(sy_path_resolve(&here, ".", error));
  for (size_t i = 0; i < request->files->count; i++) {
    sy_path path;
    SY_TRY(sy_path_format(&path, error, "%s", request->files->items[i]));
    if (!sy_is_same_file(request->folder, "."))
      SY_TRY(sy_path_join(&path, here.text, path.text, error));
    sy_text_printf(text, strpbrk(path.text, "#;") ? "source = \"%s\"\n" : "source = %s\n",
                   path.text);
  }
  return SY_OK;
}

static sy_status compose(const sy_draft_request *request, sy_declared_ports *ports, bool vhdl,
                         sy_text *text, sy_error *error) {
  sy_text_printf(
      text,
      "# A first adapter for %s. A line marked `guess` follows from the names and widths "
      "of the ports alone.\n# When a check fails, it names the keys that would make it "
      "pass, if it finds them.\n\n[array]\nformat = 1\n",
      request->top);
  SY_TRY(add_sources(request, text, error));
  sy_text_printf(text, "top = %s\n", request->top);
  SY_TRY(sy_guess_adapter(ports, vhdl, text, error));
  if (request->parameters->count > 0) sy_text_printf(text, "\n[parameters]\n");
  for (size_t i = 0; i < request->parameters->count; i++) {
    const char *parameter = request->parameters->items[i], *value = value_of(parameter);
    sy_text_printf(text, "%.*s = %s%s%s\n", (int)(value - parameter - 1), parameter,
                   quote_for(parameter), value, quote_for(parameter));
  }
  return SY_OK;
}

static sy_status check_request(const sy_draft_request *request, sy_path *path, sy_error *error) {
  if (request->top[sy_identifier_length(request->top)] != '\0') {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--init takes the name of a module, and then its files: not '%s'", request->top);
  }
  for (size_t i = 0; i < request->parameters->count; i++) {
    const char *parameter = request->parameters->items[i];
    const size_t length = sy_identifier_length(parameter);
    if (length > 0 && parameter[length] == '=' && parameter[length + 1] != '\0') continue;
    return sy_fail(error, SY_ERROR_INPUT, "--parameter takes NAME=VALUE, not '%s'", parameter);
  }
  SY_TRY(sy_path_format(path, error, "%s.ini", request->top));
  if (strcmp(request->folder, ".") != 0)
    SY_TRY(sy_path_join(path, request->folder, path->text, error));
  if (access(path->text, F_OK) != 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s is there already. Move it, or name another folder with --out", path->text);
}

sy_status sy_write_draft(const sy_draft_request *request, sy_path *path, sy_error *error) {
  SY_TRY(check_request(request, path, error));
  SY_AUTO(sy_sources) sources = {0};
  for (size_t i = 0; i < request->files->count; i++) {
    SY_TRY(sy_sources_add(&sources, ".", request->files->items[i], error));
  }
  SY_TRY(sy_sources_check(&sources, error));
  SY_AUTO(sy_text) header = {0};
  SY_AUTO(sy_text) text = {0};
  SY_TRY(read_header(request, &sources, &header, error));
  sy_declared_ports ports = {0};
  sy_status status = sy_read_declared_ports(sy_text_string(&header), &ports, error);
  if (status == SY_OK)
    status = compose(request, &ports, sy_sources_are_vhdl(&sources), &text, error);
  free(ports.items);
  SY_TRY(status);
  SY_TRY(sy_make_directories(request->folder, error));
  return sy_write_text(NULL, path->text, &text, error);
}
