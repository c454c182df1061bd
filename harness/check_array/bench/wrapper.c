// Generates the module that connects the bench's two vectors to the array's ports.
#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "harness/check_array/bench/ports.h"
#include "harness/check_array/vhdl/vhdl.h"

typedef struct {
  const sy_adapter *adapter;
  sy_text *source;
  sy_text connections;  // each begins with a comma
} writer;

// Makes Verilator blame the adapter for what follows, such as a port that the array lacks.
static void point_at(const sy_adapter *adapter, int line, sy_text *text) {
  const char *name = sy_base_name(adapter->path);
  sy_text_printf(text, "\n`line %d \"%s\" 0\n", line, strpbrk(name, "\"\\\n") ? "adapter" : name);
}

static void write_name(const sy_adapter *adapter, const char *name, sy_text *text) {
  if (sy_sources_are_vhdl(&adapter->sources)) {
    sy_netlist_name(name, strlen(name), text);
  } else {
    sy_text_printf(text, "%s", name);
  }
}

static void write_port_name(const sy_adapter *adapter, const sy_port *port, int lane,
                            sy_text *text) {
  SY_AUTO(sy_text) name = {0};
  sy_port_name(port, lane, &name);
  write_name(adapter, sy_text_string(&name), text);
  text->failed |= name.failed;
}

static void write_assignment(sy_text *source, const sy_port *port, const char *wire,
                             const char *lane, int bits) {
  if (port->is_output) {
    sy_text_printf(source, "outputs_o[%d + %s * %d +: %d] = %s;", port->base, lane, bits, bits,
                   wire);
  } else {
    sy_text_printf(source, "%s = inputs_i[%d + %s * %d +: %d];", wire, port->base, lane, bits,
                   bits);
  }
}

// Unpacked arrays connect left to right. Lane 0 is to be the lowest index, whichever side that is.
static void write_index(sy_text *text, const char *name, int dimension, int size,
                        const char *position) {
  sy_text_printf(text, "[$left(dut.%s, %d) > $right(dut.%s, %d) ? %d - %s : %s]", name, dimension,
                 name, dimension, size - 1, position, position);
}

// An unpacked port connects only to an array of its own element type, which may be signed or have a
// name. So an output is read inside the array, and an input gets a pattern of its elements.
static void write_unpacked(writer *w, const sy_port *port, const char *wire, const char *name) {
  const int outer = port->lanes / port->inner;
  SY_AUTO(sy_text) element = {0};
  if (port->is_output) {
    sy_text_printf(&element, "dut.%s", name);
    if (port->indices == 2) sy_text_printf(&element, "[$low(dut.%s, 1) + i]", name);
    sy_text_printf(&element, "[$low(dut.%s, %d) + j]", name, port->indices);
  } else {
    sy_text_printf(&element, "%s", wire);
    sy_text_printf(w->source, "logic [%d:0] %s", port->bits - 1, wire);
    if (port->indices == 2) {
      sy_text_printf(w->source, "[%d]", outer);
      write_index(&element, name, 1, outer, "i");
    }
    write_index(&element, name, port->indices, port->inner, "j");
    sy_text_printf(w->source, "[%d]; ", port->inner);
  }
  sy_text_printf(w->source,
                 "always_comb for (int i = 0; i < %d; i++) for (int j = 0; j < %d; j++) ", outer,
                 port->inner);
  char lane[32];
  snprintf(lane, sizeof lane, "(i * %d + j)", port->inner);
  write_assignment(w->source, port, sy_text_string(&element), lane, port->bits);
  w->source->failed |= element.failed;
}

static void write_pattern(const sy_port *port, const char *wire, sy_text *text) {
  const bool nested = port->indices == 2;
  if (nested) sy_text_printf(text, "'{");
  for (int i = 0; i < port->lanes / port->inner; i++) {
    sy_text_printf(text, "%s'{", i > 0 ? ", " : "");
    for (int j = 0; j < port->inner; j++) {
      sy_text_printf(text, "%s%s", j > 0 ? ", " : "", wire);
      if (nested) sy_text_printf(text, "[%d]", i);
      sy_text_printf(text, "[%d]", j);
    }
    sy_text_printf(text, "}");
  }
  if (nested) sy_text_printf(text, "}");
}

static void write_connections(writer *w, const sy_port *port, const char *wire) {
  const bool separate = port->shape == SY_PORT_SEPARATE;
  for (int lane = 0; lane < (separate ? port->lanes : 1); lane++) {
    sy_text_printf(&w->connections, ", .");
    write_port_name(w->adapter, port, lane, &w->connections);
    sy_text_printf(&w->connections, "(");
    if (port->shape != SY_PORT_UNPACKED) {
      sy_text_printf(&w->connections, "%s", wire);
    } else if (!port->is_output) {
      write_pattern(port, wire, &w->connections);
    }
    if (separate) sy_text_printf(&w->connections, "[%d +: %d]", lane * port->bits, port->bits);
    sy_text_printf(&w->connections, ")");
  }
}

static void write_port(writer *w, sy_section section, sy_key key, const sy_port *port) {
  char wire[64];
  snprintf(wire, sizeof wire, "%s_%s", sy_section_names[section], sy_adapter_keys[key].option.name);
  SY_AUTO(sy_text) name = {0};
  write_port_name(w->adapter, port, 0, &name);
  point_at(w->adapter, w->adapter->lines[section][key], w->source);
  point_at(w->adapter, w->adapter->lines[section][key], &w->connections);
  if (port->span > 0) write_connections(w, port, key == SY_KEY_CLOCK ? "clk_i" : wire);
  if (port->span > 0 && port->shape == SY_PORT_UNPACKED) {
    write_unpacked(w, port, wire, sy_text_string(&name));
  } else if (port->span > 0 && key != SY_KEY_CLOCK) {
    sy_text_printf(w->source, "logic [%d:0] %s; assign ", port->span - 1, wire);
    write_assignment(w->source, port, wire, "0", port->span);
  }
  sy_text_printf(w->source, " assign outputs_o[%d +: 32] = ", port->width_offset);
  if (port->shape == SY_PORT_UNPACKED && port->is_output) {  // which no connection has checked
    sy_text_printf(w->source, "$size(dut.%s, %d) != %d ? 0 : ", sy_text_string(&name),
                   port->indices, port->inner);
  }
  sy_text_printf(w->source, "%d * $bits(dut.%s);",
                 port->shape == SY_PORT_SEPARATE ? port->lanes : 1, sy_text_string(&name));
  w->source->failed |= name.failed;
}

// Quotes may also stand around an expression, such as "8'hff", "~0", "1e3" or "pkg::Width". So a
// string needs a letter that cannot be part of one.
static bool is_string(const sy_ini_entry *binding) {
  const char *value = binding->value;
  if (!binding->quoted || strpbrk(value, "'`$") || strstr(value, "::")) return false;
  for (const char *c = value; *c; c++) {
    const bool exponent = strchr("eE", *c) && c > value && isdigit((unsigned char)c[-1]);
    if (isalpha((unsigned char)*c) && !exponent) return true;
  }
  return *value == '\0';
}

static void write_bindings(const sy_adapter *adapter, const sy_bindings *bindings, bool comma_first,
                           sy_text *text) {
  for (size_t i = 0; i < bindings->count; i++) {
    const sy_ini_entry *binding = &bindings->items[i];
    point_at(adapter, binding->line, text);
    sy_text_printf(text, "%s.", i > 0 || comma_first ? ", " : "");
    write_name(adapter, binding->key, text);
    sy_text_printf(text, is_string(binding) ? "(\"%s\")" : "(%s)", binding->value);
  }
}

void sy_write_wrapper(const sy_adapter *adapter, const sy_ports *ports, sy_text *source) {
  writer w = {.adapter = adapter, .source = source};
  sy_text_printf(source,
                 "module " SY_WRAPPER_TOP
                 " (input logic clk_i, input logic [%d:0] inputs_i, output logic [%d:0] "
                 "outputs_o);",
                 ports->input_bits - 1, ports->output_bits - 1);
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
      const sy_port *port = &ports->at[section][key];
      if (port->shape != SY_PORT_ABSENT) write_port(&w, section, key, port);
    }
  }
  write_bindings(adapter, &adapter->constants, true, &w.connections);

  point_at(adapter, adapter->lines[SY_ARRAY_SECTION][SY_KEY_TOP], source);
  write_name(adapter, sy_adapter_top(adapter), source);
  sy_text_printf(source, " #(");
  // GHDL has already set an entity's generics.
  if (!sy_sources_are_vhdl(&adapter->sources))
    write_bindings(adapter, &adapter->parameters, false, source);
  point_at(adapter, adapter->lines[SY_ARRAY_SECTION][SY_KEY_TOP], source);
  sy_text_printf(source, ") dut (");
  source->failed |= w.connections.failed;
  if (!w.connections.failed) {
    // The weights' data comes first. Its line is named again, and its comma is left out.
    point_at(adapter, adapter->lines[SY_WEIGHTS][SY_KEY_DATA], source);
    sy_text_printf(source, "%s);\n", strstr(w.connections.data, "\n, .") + 2);
  }
  if (adapter->constants.count > 0 && !sy_sources_are_vhdl(&adapter->sources)) {
    sy_text_printf(source,
                   "`line 1 \"" SY_WRAPPER_PROBE
                   "\" 0\n/* verilator lint_on PINMISSING */ if (0) %s probe ();\n",
                   sy_adapter_top(adapter));
  }
  sy_text_printf(source, "endmodule\n");
  sy_text_free(&w.connections);
}
