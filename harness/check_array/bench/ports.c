#include "harness/check_array/bench/ports.h"

#include <stdio.h>
#include <string.h>

#include "base/integers.h"
#include "csim/verilator/model.h"

enum {
  NUMBER_BITS = 32,  // of an address or a length, until it is measured
  WIDTH_BITS = 32,
  MOST_PULSE_BITS = 256,
  FIRST_OFFSET = 96,  // past 64 bits, Verilator makes a port an array of words
};

// Every bit of such a port gets the same value.
static bool is_pulse(sy_key key) {
  return key == SY_KEY_COMMIT || key == SY_KEY_CLEAR || key == SY_KEY_START || key == SY_KEY_READ;
}

static bool is_number(const sy_adapter *adapter, sy_section section, sy_key key) {
  return key == SY_KEY_LENGTH_PORT ||
         (key == SY_KEY_ADDRESS &&
          sy_adapter_get(adapter, section, SY_KEY_ADDRESS_CODE) == SY_ADDRESS_BINARY);
}

// It has one bit, or may have one for each lane.
static bool marks_lanes(const sy_adapter *adapter, sy_section section, sy_key key) {
  return (key == SY_KEY_VALID && !sy_adapter_is_memory(adapter, section)) ||
         (key == SY_KEY_LAST && section != SY_SUMS);
}

static bool is_output(const sy_adapter *adapter, sy_section section, sy_key key) {
  if (section == SY_ARRAY_SECTION) return key == SY_KEY_DONE;
  if (key == SY_KEY_DATA || key == SY_KEY_COMMIT) return section == SY_SUMS;
  if (sy_adapter_is_memory(adapter, section)) return true;
  if (key == SY_KEY_ADDRESS || key == SY_KEY_READ) return false;
  return (section == SY_SUMS) != (key == SY_KEY_READY);
}

static bool parse_slice(const char *text, sy_port *port) {
  char high[8] = "", low[8] = "";
  int end = 0;
  int64_t from = 0, to = 0;
  sscanf(text, "[ %6[0-9] %n: %6[0-9] %n", high, &end, low, &end);
  if (strcmp(text + end, "]") != 0 || !sy_parse_integer(high, &to) ||
      !sy_parse_integer(low[0] ? low : high, &from)) {
    return false;
  }
  port->low = (int)from;
  port->slice = (int)(to - from + 1);
  return port->slice > 0;
}

static bool starts_with_braces(const char *text) {
  return text[0] == '{' && (text[1] == '0' || text[1] == '1') && text[2] == '}';
}

static bool parse_pattern(const char *text, sy_port *port) {
  port->inverted = text[0] == '!';
  port->pattern = text + port->inverted;
  port->shape = SY_PORT_PACKED;
  const char *rest = port->pattern + sy_identifier_length(port->pattern);
  if (rest == port->pattern) return false;
  if (rest[0] == '[' && rest[1] != ']') return parse_slice(rest, port);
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
  port->lanes = port->bits = 1;
  port->is_output = is_output(adapter, section, key);
  if (key == SY_KEY_DATA || marks_lanes(adapter, section, key)) {
    port->lanes = sy_adapter_lanes(adapter, section);
  } else if (is_number(adapter, section, key)) {
    port->bits = NUMBER_BITS;
  } else if (key == SY_KEY_ADDRESS) {
    port->lanes = sy_adapter_beats(adapter, section);
  }
  port->inner = port->lanes;
  if (key != SY_KEY_DATA) return;
  const bool padded = sy_adapter_has(adapter, section, SY_KEY_LANE_BITS);
  port->bits = sy_adapter_get(adapter, section, padded ? SY_KEY_LANE_BITS : SY_KEY_BITS);
  const sy_framing framing = sy_adapter_framing(adapter, section, adapter->longest);
  if (port->indices == 2) port->inner = framing.by_column ? framing.height : framing.width;
}

static sy_status measure_number(const sy_adapter *adapter, sy_section section, int width,
                                sy_port *port, sy_error *error) {
  const bool is_length = section == SY_ARRAY_SECTION;
  const int most = is_length ? adapter->longest : sy_adapter_beats(adapter, section) - 1;
  port->bits = (int)sy_min(width, NUMBER_BITS);
  if (width >= 30 || 1 << width > most) return SY_OK;
  const bool varies = is_length || sy_adapter_framing(adapter, section, 1).beats <= most;
  return sy_fail(error, SY_ERROR_INPUT, "the %d bits of %s cannot hold %s%d%s%s", width,
                 port->pattern, is_length ? "a length of " : "", most + !is_length,
                 is_length ? "" : " addresses",
                 varies ? ". Limit the tiles with `length = 1:N` in [array]" : "");
}

static sy_status measure_port(const sy_adapter *adapter, sy_section section, sy_key key, int width,
                              sy_port *port, sy_error *error) {
  if (is_number(adapter, section, key)) return measure_number(adapter, section, width, port, error);
  if (is_pulse(key)) port->lanes = (int)sy_min(width, MOST_PULSE_BITS);
  if (marks_lanes(adapter, section, key) && port->shape == SY_PORT_PACKED && width == 1) {
    port->lanes = 1;
  }
  if (width == port->lanes * port->bits) return SY_OK;
  if (width == 0) {
    return sy_fail(error, SY_ERROR_INPUT, "%s is no array of %d elements in the Verilog",
                   port->pattern, port->lanes);
  }
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s has %d bits%s, and %d x %d = %d by this file. Compare rows, cols "
                 "and bits with the parameters",
                 port->pattern, width, port->slice ? "" : " in the Verilog", port->lanes,
                 port->bits, port->lanes * port->bits);
}

static sy_status plan_port(const sy_adapter *adapter, sy_section section, sy_key key, sy_port *port,
                           sy_error *error) {
  const char *text = sy_adapter_text(adapter, section, key);
  if (!parse_pattern(text, port)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "'%s' is not a port: write name, name[15:8] for some of its bits, name[] for an "
                   "unpacked array, or name_{0} for a port to each lane, and ! before it if it is "
                   "active low",
                   text);
  }
  if (port->inverted && (key == SY_KEY_CLOCK || key == SY_KEY_RESET)) {
    return sy_fail(error, SY_ERROR_INPUT, "it takes no '!': %s",
                   key == SY_KEY_RESET ? "write reset_level = low" : "invert it in a wrapper");
  }
  if (port->slice && key == SY_KEY_CLOCK) {
    return sy_fail(error, SY_ERROR_INPUT, "it must be a whole port");
  }
  size_port(adapter, section, key, port);
  const bool whole_tile = key == SY_KEY_DATA && sy_adapter_framing(adapter, section, 1).whole &&
                          sy_adapter_beats(adapter, section) == 1;
  const bool has_lanes =
      key == SY_KEY_DATA || marks_lanes(adapter, section, key) || port->lanes > 1;
  const int most_indices = has_lanes + whole_tile;
  if (port->indices > most_indices) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' has too many indices: this port takes %s", text,
                   most_indices == 0   ? "none"
                   : most_indices == 1 ? "one at most"
                                       : "two at most");
  }
  if (is_pulse(key)) port->lanes = MOST_PULSE_BITS;
  return port->slice ? measure_port(adapter, section, key, port->slice, port, error) : SY_OK;
}

enum { PORTS = SY_SECTIONS * SY_PORT_KEYS };

static sy_port *port_at(sy_ports *ports, int index) {
  return &ports->at[index / SY_PORT_KEYS][index % SY_PORT_KEYS];
}

static int end_of(const sy_port *port) {
  return port->slice ? port->low + port->slice : port->lanes * port->bits;
}

static bool is_same_port(const sy_port *a, const sy_port *b) {
  if (a->shape == SY_PORT_ABSENT || a->shape != b->shape || a->is_output != b->is_output)
    return false;
  const size_t length = strcspn(a->pattern, "[");
  return length == strcspn(b->pattern, "[") && strncmp(a->pattern, b->pattern, length) == 0;
}

static void place(sy_ports *ports, int index) {
  sy_port *port = port_at(ports, index);
  port->width_offset = ports->output_bits;
  ports->output_bits += WIDTH_BITS;
  for (int i = 0; i < PORTS; i++) {
    const sy_port *other = port_at(ports, i);
    if (!is_same_port(port, other)) continue;
    if (i < index) {
      port->base = other->base;
      return;
    }
    port->span = (int)sy_max(port->span, end_of(other));
  }
  int *used = port->is_output ? &ports->output_bits : &ports->input_bits;
  port->base = *used;
  *used += port->span;
}

static sy_status check_shared_bus(const sy_adapter *adapter, const sy_ports *ports,
                                  sy_error *error) {
  const sy_port *w = &ports->at[SY_WEIGHTS][SY_KEY_DATA],
                *a = &ports->at[SY_ACTIVATIONS][SY_KEY_DATA];
  const bool at_once = sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_OVERLAP) ||
                       sy_adapter_is_memory(adapter, SY_WEIGHTS) ||
                       sy_adapter_is_memory(adapter, SY_ACTIVATIONS) ||
                       (sy_adapter_is_os(adapter) &&
                        sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_FIRST) == SY_FIRST_BOTH);
  if (!at_once || !is_same_port(w, a) || end_of(w) <= a->low || end_of(a) <= w->low) return SY_OK;
  sy_fail(error, SY_ERROR_INPUT,
          "the weights use the same bits at the same time. Give each a slice, as in name[15:8], or "
          "send one after the other, with `first` in [array]");
  return sy_adapter_blame(adapter, SY_ACTIVATIONS, SY_KEY_DATA, error);
}

sy_status sy_ports_plan(const sy_adapter *adapter, sy_ports *ports, sy_error *error) {
  *ports = (sy_ports){.input_bits = FIRST_OFFSET, .output_bits = FIRST_OFFSET};
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
      if (!sy_adapter_has(adapter, section, key)) continue;
      if (plan_port(adapter, section, key, &ports->at[section][key], error) != SY_OK) {
        return sy_adapter_blame(adapter, section, key, error);
      }
    }
  }
  for (int i = 0; i < PORTS; i++) {
    if (port_at(ports, i)->shape != SY_PORT_ABSENT) place(ports, i);
  }
  return check_shared_bus(adapter, ports, error);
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
  const uint64_t value = read_bits(outputs, port->base + port->low + lane * port->bits, port->bits);
  return port->inverted ? value ^ (UINT64_MAX >> (64 - port->bits)) : value;
}

void sy_port_write(const sy_port *port, int lane, uint64_t value, uint32_t *inputs) {
  if (port->inverted) value = ~value;
  for (int i = 0, at = port->base + port->low + lane * port->bits; i < port->bits; i++, at++) {
    inputs[at / 32] &= ~(UINT32_C(1) << at % 32);
    inputs[at / 32] |= (uint32_t)(value >> i & 1) << at % 32;
  }
}

void sy_port_fill(const sy_port *port, uint64_t value, uint32_t *inputs) {
  for (int lane = 0; lane < port->lanes; lane++) sy_port_write(port, lane, value, inputs);
}

// `last` and `hold` speak of beats, which lanes that come each in its own time do not form.
static sy_status check_whole_beats(const sy_adapter *adapter, const sy_ports *ports,
                                   sy_error *error) {
  const bool last = sy_adapter_has(adapter, SY_SUMS, SY_KEY_LAST);
  const sy_port *valid = &ports->at[SY_SUMS][SY_KEY_VALID];
  if (valid->lanes <= 1 || !(last || sy_adapter_get(adapter, SY_SUMS, SY_KEY_HOLD))) return SY_OK;
  sy_fail(error, SY_ERROR_INPUT, "it needs a `valid` of one bit, and %s has one for each lane",
          valid->pattern);
  return sy_adapter_blame(adapter, SY_SUMS, last ? SY_KEY_LAST : SY_KEY_HOLD, error);
}

sy_status sy_ports_measure(const sy_adapter *adapter, const uint32_t *outputs, sy_ports *ports,
                           sy_error *error) {
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
      sy_port *port = &ports->at[section][key];
      if (port->shape == SY_PORT_ABSENT) continue;
      const int width = (int)read_bits(outputs, port->width_offset, WIDTH_BITS);
      sy_status status = SY_OK;
      if (!port->slice) {
        status = measure_port(adapter, section, key, width, port, error);
      } else if (end_of(port) > width) {
        status = sy_fail(error, SY_ERROR_INPUT, "the port has only %d bits in the Verilog", width);
      }
      if (status != SY_OK) return sy_adapter_blame(adapter, section, key, error);
    }
  }
  return check_whole_beats(adapter, ports, error);
}
