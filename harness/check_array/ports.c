#include "harness/check_array/ports.h"

#include <string.h>

#include "csim/verilator/model.h"

enum {
  BINARY_ADDRESS_BITS = 32,
  WIDTH_BITS = 32,
  FIRST_OFFSET = 96,  // past 64 bits, Verilator makes a port an array of words
};

static bool starts_with_braces(const char *text) {
  return text[0] == '{' && (text[1] == '0' || text[1] == '1') && text[2] == '}';
}

static bool parse_pattern(const char *text, sy_port *port) {
  port->inverted = text[0] == '!';
  port->pattern = text + port->inverted;
  port->shape = SY_PORT_PACKED;
  const char *rest = port->pattern + sy_identifier_length(port->pattern);
  if (rest == port->pattern) return false;
  for (; sy_starts_with(rest, "[]"); rest += 2, port->indices++) port->shape = SY_PORT_UNPACKED;
  while (port->shape != SY_PORT_UNPACKED && starts_with_braces(rest)) {
    port->shape = SY_PORT_SEPARATE;
    port->indices++;
    rest += 3;
    rest += strspn(rest, SY_IDENTIFIER_CHARACTERS);
  }
  return *rest == '\0';
}

static void size_port(const sy_adapter *adapter, sy_section section, sy_key key, sy_port *port) {
  const bool has_lanes = key == SY_KEY_DATA || key == SY_KEY_VALID;
  port->lanes = has_lanes ? sy_adapter_lanes(adapter, section) : 1;
  port->bits = key == SY_KEY_DATA ? sy_adapter_get(adapter, section, SY_KEY_BITS) : 1;
  port->is_output = (section == SY_SUMS) != (key == SY_KEY_READY);
  const bool by_row = sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_LOAD) == SY_LOAD_ALL_BY_ROW;
  port->inner = port->indices < 2 ? port->lanes : by_row ? adapter->cols : adapter->rows;
  if (key != SY_KEY_ADDRESS) return;
  if (sy_adapter_get(adapter, section, SY_KEY_ADDRESS_CODE) == SY_ADDRESS_ONE_HOT) {
    port->lanes = sy_adapter_beats(adapter);
  } else {
    port->bits = BINARY_ADDRESS_BITS;
  }
}

static sy_status plan_port(const sy_adapter *adapter, sy_section section, sy_key key, sy_port *port,
                           sy_error *error) {
  const char *text = adapter->values[section][key].text;
  if (!parse_pattern(text, port)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "'%s' is not a port: write name, name[] for an unpacked array, or name_{0} for "
                   "a port to each lane, and ! before it if it is active low",
                   text);
  }
  if (port->inverted && (key == SY_KEY_CLOCK || key == SY_KEY_RESET)) {
    return sy_fail(error, SY_ERROR_INPUT, "it takes no '!': %s",
                   key == SY_KEY_RESET ? "write reset_level = low" : "invert it in a wrapper");
  }
  size_port(adapter, section, key, port);
  const bool whole_tile = section == SY_WEIGHTS && key == SY_KEY_DATA &&
                          sy_adapter_get(adapter, section, SY_KEY_LOAD) <= SY_LOAD_ALL_BY_COLUMN;
  const bool has_lanes = key == SY_KEY_DATA || key == SY_KEY_VALID || port->lanes > 1;
  const int most_indices = has_lanes + whole_tile;
  if (port->indices > most_indices) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' has too many indices: this port takes %s", text,
                   most_indices == 0   ? "none"
                   : most_indices == 1 ? "one at most"
                                       : "two at most");
  }
  return SY_OK;
}

sy_status sy_ports_plan(const sy_adapter *adapter, sy_ports *ports, sy_error *error) {
  *ports = (sy_ports){.input_bits = FIRST_OFFSET, .output_bits = FIRST_OFFSET};
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
      if (!sy_adapter_has(adapter, section, key)) continue;
      sy_port *port = &ports->at[section][key];
      if (plan_port(adapter, section, key, port, error) != SY_OK) {
        return sy_adapter_blame(adapter, section, key, error);
      }
      int *used = port->is_output ? &ports->output_bits : &ports->input_bits;
      port->offset = *used;
      *used += port->lanes * port->bits;
      port->width_offset = ports->output_bits;
      ports->output_bits += WIDTH_BITS;
    }
  }
  return SY_OK;
}

void sy_port_name(const sy_port *port, int lane, sy_text *name) {
  int remaining = port->indices;
  for (const char *c = port->pattern; *c && *c != '['; c++) {
    if (*c != '{') {
      sy_text_append(name, c, 1);
      continue;
    }
    const int index = --remaining > 0 ? lane / port->inner : lane % port->inner;
    sy_text_printf(name, "%d", index + (c[1] - '0'));
    c += 2;
  }
}

static uint64_t read_bits(const uint32_t *words, int offset, int count) {
  uint64_t value = 0;
  for (int i = 0, at = offset; i < count; i++, at++) {
    value |= (uint64_t)(words[at / 32] >> at % 32 & 1) << i;
  }
  return value;
}

uint64_t sy_port_read(const sy_port *port, int lane, const uint32_t *outputs) {
  if (port->shape == SY_PORT_ABSENT) return 0;
  const uint64_t value = read_bits(outputs, port->offset + lane * port->bits, port->bits);
  return port->inverted ? value ^ (UINT64_MAX >> (64 - port->bits)) : value;
}

void sy_port_write(const sy_port *port, int lane, uint64_t value, uint32_t *inputs) {
  if (port->inverted) value = ~value;
  for (int i = 0, at = port->offset + lane * port->bits; i < port->bits; i++, at++) {
    inputs[at / 32] &= ~(UINT32_C(1) << at % 32);
    inputs[at / 32] |= (uint32_t)(value >> i & 1) << at % 32;
  }
}

static sy_status measure_port(const sy_adapter *adapter, sy_key key, int width, sy_port *port,
                              sy_error *error) {
  if (key == SY_KEY_VALID && port->shape == SY_PORT_PACKED && width == 1) port->lanes = 1;
  if (key == SY_KEY_ADDRESS && port->bits == BINARY_ADDRESS_BITS) {
    const int places = sy_adapter_beats(adapter);
    if (width >= 16 || 1 << width >= places) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "the %d bits of %s cannot hold %d addresses", width,
                   port->pattern, places);
  }
  if (width == port->lanes * port->bits) return SY_OK;
  if (width == 0) {
    return sy_fail(error, SY_ERROR_INPUT, "%s is no array of %d elements in the Verilog",
                   port->pattern, port->lanes);
  }
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s has %d bits in the Verilog, and %d x %d = %d by this file. Compare rows, cols "
                 "and bits with the parameters",
                 port->pattern, width, port->lanes, port->bits, port->lanes * port->bits);
}

sy_status sy_ports_measure(const sy_adapter *adapter, const uint32_t *outputs, sy_ports *ports,
                           sy_error *error) {
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
      sy_port *port = &ports->at[section][key];
      if (port->shape == SY_PORT_ABSENT) continue;
      const int width = (int)read_bits(outputs, port->width_offset, WIDTH_BITS);
      if (measure_port(adapter, key, width, port, error) != SY_OK) {
        return sy_adapter_blame(adapter, section, key, error);
      }
    }
  }
  return SY_OK;
}
