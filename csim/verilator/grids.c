// The bench's Verilog is written from the port list of grid_cells, so that a port which a user adds
// to both grids is driven and compared too. Every port is connected to a wire wider than itself.
#include "csim/verilator/grids.h"

#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "csim/verilator/bench/grids_bench.h"

typedef struct {
  sy_model_spec spec;  // borrows the lists of the chip's
  bool output_stationary;
  const char *cells, *flat, *pe;  // paths
  sy_strings inputs, outputs;
} gate;

// `name` has the prefix of the output-stationary modules, which the others lack.
static const char *named(const gate *g, const char *name) {
  return g->output_stationary ? name : name + strlen("os_");
}

static const char *find_source(const sy_strings *paths, const char *name) {
  for (size_t i = 0; i < paths->count; i++) {
    if (strcmp(sy_base_name(paths->items[i]), name) == 0) return paths->items[i];
  }
  return name;
}

static bool is_word(const char *at, size_t length, const char *word) {
  return strlen(word) == length && strncmp(at, word, length) == 0;
}

static size_t word_length(const char *at) { return strspn(at, SY_IDENTIFIER_CHARACTERS); }

static const char *skip_comments(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n");
    const char *close = sy_starts_with(at, "//") ? "\n" : sy_starts_with(at, "/*") ? "*/" : NULL;
    if (!close) return at;
    const char *end = strstr(at + 2, close);
    at = end ? end + strlen(close) : at + strlen(at);
  }
}

// Outside comments. Every run of a small array asks this of every source, and few have the
// word at all, so comments are followed only up to its last place.
static bool has_word(const char *source, const char *word) {
  const char *last = NULL;
  for (const char *at = strstr(source, word); at; at = strstr(at + 1, word)) {
    const bool starts = at == source || word_length(at - 1) == 0;
    if (starts && is_word(at, word_length(at), word)) last = at;
  }
  if (!last) return false;
  for (const char *at = skip_comments(source); at <= last;) {
    const size_t length = word_length(at);
    if (is_word(at, length, word)) return true;
    at = skip_comments(at + (length > 0 ? length : 1));
  }
  return false;
}

// After a direction, a port's name is the last word before each comma or the closing parenthesis.
static void find_ports(const char *source, gate *g) {
  sy_strings *list = NULL;
  const char *name = source;
  int depth = 0;
  for (const char *at = skip_comments(source); *at && !(list && *at == ';');) {
    const size_t length = word_length(at);
    if (is_word(at, length, "input")) list = &g->inputs;
    if (is_word(at, length, "output")) list = &g->outputs;
    if (length > 0 && depth == 0) name = at;
    depth += (*at == '[') - (*at == ']');
    if (list && depth == 0 && (*at == ',' || *at == ')')) {
      sy_strings_add(list, "%.*s", (int)word_length(name), name);
    }
    at = skip_comments(at + (length > 0 ? length : 1));
  }
}

static void write_instance(const gate *g, const char *grid, sy_text *text) {
  sy_text_printf(text, "    wire [%d:0] %s[%d];\n", SY_GRID_PORT_BITS - 1, grid, SY_GRID_PORTS);
  sy_text_printf(text, "    %s_%s #(.Rows(3), .Cols(5)%s) u_%s (", named(g, "os_grid"), grid,
                 g->output_stationary ? "" : ", .WeightPorts(p)", grid);
  for (size_t i = 0; i < g->inputs.count; i++) {
    const char *name = g->inputs.items[i];
    if (strcmp(name, "clk_i") == 0 || strcmp(name, "rst_ni") == 0) {
      sy_text_printf(text, ".%s, ", name);
    } else {
      sy_text_printf(text, ".%s(noise_i[%zu]), ", name, i);
    }
  }
  for (size_t i = 0; i < g->outputs.count; i++) {
    sy_text_printf(text, "%s.%s(%s[%zu])", i ? ", " : "", g->outputs.items[i], grid, i);
  }
  sy_text_printf(text, ");\n");
}

static void write_bench(const gate *g, sy_text *text) {
  sy_text_printf(text,
                 "module grids_bench (input clk_i, rst_ni, input [%d:0] noise_i[%d],\n"
                 "                    output [%zu:0] differs_o);\n"
                 "  for (genvar p = 1; p <= 2; p++) begin : g_ports\n",
                 SY_GRID_PORT_BITS - 1, SY_GRID_PORTS, g->outputs.count - 1);
  write_instance(g, "cells", text);
  write_instance(g, "flat", text);
  sy_text_printf(text,
                 "  end\n"
                 "  for (genvar i = 0; i < %zu; i++) begin : g_output\n"
                 "    assign differs_o[i] = g_ports[1].cells[i] != g_ports[1].flat[i]\n"
                 "                       || g_ports[2].cells[i] != g_ports[2].flat[i];\n"
                 "  end\n"
                 "endmodule\n",
                 g->outputs.count);
}

static sy_status refuse(const gate *g, const char *cause, sy_error *error) {
  sy_fail(error, SY_ERROR_HARDWARE,
          "the two grids are not the same circuit: %.1000s\n"
          "  cells: %s, with %s\n  flat:  %s\n"
          "Make the same edit in both, or simulate the first with --grid cells.",
          cause, g->cells, g->pe, g->flat);
  return SY_ERROR_HARDWARE;
}

static sy_status load_bench(const gate *g, sy_model *model, sy_error *error) {
  sy_text text = {0};
  write_bench(g, &text);
  sy_model_spec spec = g->spec;
  spec.top = "grids_bench";
  spec.generated_name = "grids_bench.sv";
  spec.generated_text = sy_text_string(&text);
  sy_strings_add(&spec.bench, "csim/verilator/bench/grids_bench.cpp");
  sy_status status = sy_text_status(&text, error);
  if (status == SY_OK) status = sy_model_load(&spec, model, error);
  sy_strings_free(&spec.bench);
  sy_text_free(&text);
  if (status != SY_ERROR_HARDWARE || !strstr(error->message, spec.generated_name)) return status;
  return refuse(g, error->message, error);
}

static sy_status compare(gate *g, sy_error *error) {
  sy_text source;
  SY_TRY(sy_read_file(g->cells, SY_TEXT_FILE_LIMIT, &source, error));
  const char *text = sy_text_string(&source),
             *module =
                 strstr(text, g->output_stationary ? "module os_grid_cells" : "module grid_cells");
  find_ports(module ? module : text, g);
  sy_text_free(&source);
  SY_TRY(sy_strings_status(&g->inputs, error));
  SY_TRY(sy_strings_status(&g->outputs, error));
  if (g->outputs.count == 0 || g->outputs.count > SY_GRID_PORTS ||
      g->inputs.count > SY_GRID_PORTS) {
    return refuse(g, "the port list of grid_cells cannot be followed", error);
  }
  sy_model model;
  SY_TRY(load_bench(g, &model, error));
  const sy_grids_entry *entry = model.entry;
  const sy_grid_difference found = entry->compare((int)g->inputs.count);
  if (found.output < 0) return SY_OK;
  sy_fail(error, SY_ERROR_HARDWARE, "at 3x5, on random inputs, their %s differs in cycle %d",
          g->outputs.items[found.output], found.cycle);
  return refuse(g, error->message, error);
}

// It borrows the chip's lists.
static sy_model_spec sources_of(const sy_model_spec *chip) {
  return (sy_model_spec){.title = "the comparison of the two grids",
                         .top = "systole",
                         .data_dir = chip->data_dir,
                         .source_dir = chip->source_dir,
                         .list = chip->list,
                         .defines = chip->defines};
}

sy_status sy_compare_grids(const sy_model_spec *chip, bool output_stationary, sy_error *error) {
  gate g = {.output_stationary = output_stationary, .spec = sources_of(chip)};
  g.spec.quick_build = true;
  sy_digest unused;
  sy_strings paths = {0};
  sy_status status = sy_model_survey(&g.spec, &unused, &paths, error);
  g.cells = find_source(&paths, named(&g, "os_grid_cells.sv"));
  g.flat = find_source(&paths, named(&g, "os_grid_flat.sv"));
  g.pe = find_source(&paths, named(&g, "os_pe.sv"));
  if (status == SY_OK) {
    status = sy_strings_contain(&paths, g.cells)
                 ? compare(&g, error)
                 : refuse(&g, "systole.f does not list grid_cells.sv", error);
  }
  sy_strings_free(&paths);
  sy_strings_free(&g.inputs);
  sy_strings_free(&g.outputs);
  return status;
}

// By dataflow. tests/csim/grids_test.cpp compares the grids, and then says what the hash must be.
static const struct {
  const char *hash, *files[7];
} proven[] = {
    {"a7d30d334e7b929b45159741b6ac7290",
     {"pe_pkg.sv", "pe.sv", "grid_cells.sv", "grid_flat.sv", "systolic_array.sv"}},
    {"2221b0c2aa8376e1a5fce819b5239b88",
     {"pe_pkg.sv", "os_pkg.sv", "os_pe.sv", "os_grid_cells.sv", "os_grid_flat.sv", "os_array.sv"}},
};

static bool is_of_grids(const char *path, bool output_stationary) {
  for (const char *const *name = proven[output_stationary].files; *name; name++) {
    if (strcmp(sy_base_name(path), *name) == 0) return true;
  }
  return false;
}

// A second definition of a module counts too, since Verilator takes the first that it reads.
static bool names_the_cells(const char *source) {
  static const char *const words[] = {"g_cells", "pe", "grid_cells", "os_pe", "os_grid_cells"};
  for (size_t i = 0; i < SY_LENGTH(words); i++) {
    if (has_word(source, words[i])) return true;
  }
  return false;
}

sy_digest sy_hash_grids(const sy_model_spec *chip, bool output_stationary) {
  const sy_model_spec spec = sources_of(chip);
  sy_digest unused, hash = {0};
  sy_error ignored;
  SY_AUTO(sy_strings) paths = {0};
  if (sy_model_survey(&spec, &unused, &paths, &ignored) != SY_OK) return (sy_digest){0};
  for (size_t i = 0; i < paths.count; i++) {
    if (sy_ends_with(paths.items[i], ".f")) continue;  // a list, which names the grids' files
    SY_AUTO(sy_text) source = {0};
    if (sy_read_file(paths.items[i], SY_TEXT_FILE_LIMIT, &source, &ignored) != SY_OK)
      return (sy_digest){0};
    const char *text = sy_text_string(&source);
    if (is_of_grids(paths.items[i], output_stationary)) {
      sy_digest_add_string(&hash, text);
    } else if (has_word(text, "bind") ||
               (names_the_cells(text) && !is_of_grids(paths.items[i], !output_stationary))) {
      return (sy_digest){0};
    }
  }
  return hash;
}

bool sy_grids_are_proven(const sy_model_spec *chip, bool output_stationary) {
  return strcmp(sy_hash_grids(chip, output_stationary).text, proven[output_stationary].hash) == 0;
}
