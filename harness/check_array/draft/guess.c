// Guesses an adapter from the words in the ports' names, and from their widths.
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/integers.h"
#include "harness/check_array/bench/ports.h"
#include "harness/check_array/draft/draft.h"

enum { UNNAMED = SY_ARRAY_SECTION, USUAL_BITS = 8 };

static const char *const stream_words[SY_STREAMS] = {
    "w|weight|weights|wght|wgt|wt|b|sk|kernel|filter|north|top",
    "a|x|sx|act|acts|activation|activations|ifm|ifmap|feature|west|left",
    "c|y|m|out|output|result|results|sum|sums|psum|ofm|ofmap|acc|crow|cin|cout"};

#define LOAD_WORDS "load|preload|set|take|write|wr|we|wen"
#define VALID_WORDS "valid|tvalid|vld|val"
#define READY_WORDS "ready|tready|rdy"
#define ADDRESS_WORDS "addr|address|raddr|waddr|index|idx|sel|select|crow"

// The first rule that fits a port takes it. A port whose name mentions no stream can still be taken
// by a rule that is `loose`.
static const struct {
  sy_section section;
  sy_key key;
  bool is_output, loose;
  const char *words;
} rules[] = {
    {SY_WEIGHTS, SY_KEY_ADDRESS, true, false, ADDRESS_WORDS},
    {SY_ACTIVATIONS, SY_KEY_ADDRESS, true, false, ADDRESS_WORDS},
    {SY_SUMS, SY_KEY_ADDRESS, true, false, ADDRESS_WORDS},
    {SY_WEIGHTS, SY_KEY_ADDRESS, false, false, ADDRESS_WORDS "|row|col|column"},
    {SY_SUMS, SY_KEY_ADDRESS, false, false, ADDRESS_WORDS "|row|col|column"},
    {SY_WEIGHTS, SY_KEY_COMMIT, false, true, "commit|swap|switch|cswitch|activate"},
    {SY_WEIGHTS, SY_KEY_VALID, false, true, "load|preload|take"},
    {SY_WEIGHTS, SY_KEY_VALID, false, false, VALID_WORDS "|en|" LOAD_WORDS},
    {SY_WEIGHTS, SY_KEY_VALID, false, true, "we|wen|reload"},
    {SY_WEIGHTS, SY_KEY_READY, true, false, READY_WORDS},
    {SY_WEIGHTS, SY_KEY_LAST, false, false, "last|tlast"},
    {SY_WEIGHTS, SY_KEY_VALID, true, false, "read|rd|re|ren"},
    {SY_ACTIVATIONS, SY_KEY_VALID, true, false, "read|rd|re|ren"},
    {SY_ACTIVATIONS, SY_KEY_VALID, false, true, VALID_WORDS},
    {SY_ACTIVATIONS, SY_KEY_READY, true, true, READY_WORDS},
    {SY_ACTIVATIONS, SY_KEY_LAST, false, true, "last|tlast"},
    {SY_SUMS, SY_KEY_VALID, true, true, VALID_WORDS "|write|wr|we|wen"},
    {SY_SUMS, SY_KEY_READY, false, true, READY_WORDS},
    {SY_SUMS, SY_KEY_LAST, true, true, "last|tlast"},
    {SY_SUMS, SY_KEY_READ, false, true, "read|drain|shift|unload|cscan|scan"},
    {SY_ARRAY_SECTION, SY_KEY_CLOCK, false, true, "clk|clock|aclk"},
    {SY_ARRAY_SECTION, SY_KEY_RESET, false, true,
     "rst|reset|rstn|resetn|arst|arstn|areset|aresetn|srst|srstn|nrst|nreset"},
    {SY_ARRAY_SECTION, SY_KEY_CLEAR, false, true, "clear|clr|flush"},
    {SY_ARRAY_SECTION, SY_KEY_START, false, true, "start|go"},
    {SY_ARRAY_SECTION, SY_KEY_DONE, true, true, "done|finish|finished"},
    {SY_ARRAY_SECTION, SY_KEY_DONE, true, true, "busy"},
    {SY_ARRAY_SECTION, SY_KEY_LENGTH_PORT, false, true, "k|len|length|depth"},
};

typedef struct {
  const sy_declared_ports *ports;
  const sy_declared_port *at[SY_SECTIONS][SY_PORT_KEYS];
  bool os, vhdl;
  bool shared;  // one port has both operands, with the weights in its upper half
  int rows, cols;
  int length;  // of whole matrices, or 0
  int bits[SY_STREAMS];
  const char *load[SY_STREAMS];
  sy_text *text;
} draft;

// Words end at an underscore, at a digit, and where a capital follows a small letter.
static bool says(const sy_declared_port *port, const char *words) {
  char word[sizeof port->name] = "";
  size_t length = 0;
  for (const char *c = port->name; *c; c++) {
    if (!isalpha((unsigned char)*c)) continue;
    word[length++] = *c;
    if (isalpha((unsigned char)c[1]) &&
        !(islower((unsigned char)*c) && isupper((unsigned char)c[1])))
      continue;
    word[length] = '\0';
    if (sy_is_one_of(word, words)) return true;
    length = 0;
  }
  return false;
}

static int stream_of(const sy_declared_port *port) {
  int stream = 0;
  while (stream < SY_STREAMS && !says(port, stream_words[stream])) stream++;
  return stream;
}

static int width_of(const sy_declared_port *port) {
  return port->bits * port->sizes[0] * port->sizes[1];
}

static bool is_taken(const draft *d, const sy_declared_port *port) {
  for (int i = 0; i < SY_SECTIONS * SY_PORT_KEYS; i++) {
    if (d->at[i / SY_PORT_KEYS][i % SY_PORT_KEYS] == port) return true;
  }
  return false;
}

// The widest port that is free, and named for the stream or else for none.
static void choose_data(draft *d, sy_section stream, int named) {
  const sy_declared_port **best = &d->at[stream][SY_KEY_DATA];
  if (*best) return;
  for (const sy_declared_port *port = d->ports->items; port < d->ports->items + d->ports->count;
       port++) {
    if (port->is_output != (stream == SY_SUMS) || is_taken(d, port) || stream_of(port) != named)
      continue;
    if (port->bits < 2 || says(port, ADDRESS_WORDS "|tkeep|tstrb") ||
        sy_is_one_of(port->name, "m|n|k"))
      continue;
    if (!*best || width_of(port) > width_of(*best)) *best = port;
  }
}

static void choose_ports(draft *d) {
  for (sy_section stream = 0; (int)stream < SY_STREAMS; stream++)
    choose_data(d, stream, (int)stream);
  choose_data(d, SY_SUMS, UNNAMED);
  choose_data(d, SY_ACTIVATIONS, UNNAMED);
  choose_data(d, SY_WEIGHTS, UNNAMED);
  for (size_t i = 0; i < SY_LENGTH(rules); i++) {
    const sy_declared_port **chosen = &d->at[rules[i].section][rules[i].key];
    for (const sy_declared_port *port = d->ports->items;
         !*chosen && port < d->ports->items + d->ports->count; port++) {
      const int named = stream_of(port);
      const bool fits =
          named == (int)rules[i].section ||
          (rules[i].loose && (named == UNNAMED || rules[i].section == SY_ARRAY_SECTION));
      if (fits && port->is_output == rules[i].is_output && !is_taken(d, port) &&
          says(port, rules[i].words))
        *chosen = port;
    }
  }
}

static bool is_memory(const draft *d, sy_section stream) {
  return d->at[stream][SY_KEY_ADDRESS] && d->at[stream][SY_KEY_ADDRESS]->is_output;
}

// An array that reads its operands itself is started by what looks like their `valid`.
static void settle_control(draft *d) {
  const sy_declared_port **valid = &d->at[SY_ACTIVATIONS][SY_KEY_VALID];
  if (is_memory(d, SY_ACTIVATIONS) && *valid && !(*valid)->is_output) {
    if (!d->at[SY_ARRAY_SECTION][SY_KEY_START]) d->at[SY_ARRAY_SECTION][SY_KEY_START] = *valid;
    *valid = NULL;
  }
  const sy_declared_port *const *weights = d->at[SY_WEIGHTS];
  d->os = !weights[SY_KEY_VALID] || is_memory(d, SY_WEIGHTS) ||
          (weights[SY_KEY_LAST] && !says(weights[SY_KEY_VALID], LOAD_WORDS));
}

static int lanes_of(draft *d, sy_section stream) {
  const sy_declared_port *port = d->at[stream][SY_KEY_DATA];
  const int width = width_of(port) / (d->shared && !port->dimensions ? 2 : 1);
  d->bits[stream] = port->dimensions ? port->bits : width % USUAL_BITS == 0 ? USUAL_BITS : width;
  return width / d->bits[stream];
}

static void choose_shape(draft *d) {
  const sy_declared_port *sums = d->at[SY_SUMS][SY_KEY_DATA],
                         *a = d->at[SY_ACTIVATIONS][SY_KEY_DATA];
  const int weights = lanes_of(d, SY_WEIGHTS), width = width_of(sums);
  d->rows = lanes_of(d, SY_ACTIVATIONS);
  d->cols = weights;
  // The sums that the port holds, at most.
  const int room = sums->dimensions ? width / sums->bits
                                    : width / (d->bits[SY_WEIGHTS] + d->bits[SY_ACTIVATIONS]);
  int lanes = weights;
  if (!d->os) {
    d->load[SY_WEIGHTS] = d->at[SY_WEIGHTS][SY_KEY_ADDRESS] ? "top_row_first" : "bottom_row_first";
    if (sums->dimensions && room != weights && weights == d->rows) {
      d->load[SY_WEIGHTS] = "left_column_first";
      lanes = d->cols = room;
    } else if (weights > room && weights % d->rows == 0 && weights > d->rows) {
      d->load[SY_WEIGHTS] = "all_by_row";
      lanes = d->cols = weights / d->rows;
    }
  } else if (a->dimensions == 2) {
    d->load[SY_WEIGHTS] = d->load[SY_ACTIVATIONS] = d->load[SY_SUMS] = "all_by_row";
    d->rows = a->sizes[0];
    d->length = a->sizes[1];
    d->cols = (int)sy_max(weights / d->length, 1);
    lanes = d->rows * d->cols;
  } else if (room >= d->rows * d->cols && !d->at[SY_SUMS][SY_KEY_ADDRESS]) {
    d->load[SY_SUMS] = "all_by_row";
    lanes = d->rows * d->cols;
  } else {
    const bool by_row = width % d->cols == 0 && (room >= d->cols || d->rows >= d->cols);
    d->load[SY_SUMS] = by_row ? "top_row_first" : "left_column_first";
    lanes = by_row ? d->cols : d->rows;
  }
  d->bits[SY_SUMS] = sums->dimensions ? sums->bits : (int)sy_clamp(width / lanes, 2, 64);
}

// `why` is NULL for a fact, and otherwise what follows the mark.
__attribute__((format(printf, 3, 4))) static void add_line(draft *d, const char *why,
                                                           const char *format, ...) {
  char line[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  if (why) {
    sy_text_printf(d->text, "%-32s # guess%s%s\n", line, *why ? ": " : "", why);
  } else {
    sy_text_printf(d->text, "%s\n", line);
  }
}

static bool is_low(const sy_declared_port *port) {
  return says(port, "n|ni|no|rstn|resetn|arstn|aresetn|srstn|nrst|nreset|busy");
}

static void add_ports(draft *d, sy_section section) {
  for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
    const sy_declared_port *port = d->at[section][key];
    if (!port || key == SY_KEY_DATA) continue;
    add_line(d, "", "%s = %s%s%.*s", sy_adapter_keys[key].option.name,
             key > SY_KEY_DATA && is_low(port) ? "!" : "", port->name,
             port->is_numbered ? 0 : 2 * port->dimensions, "[][]");
    if (key == SY_KEY_RESET) add_line(d, "", "reset_level = %s", is_low(port) ? "low" : "high");
  }
}

static void add_array(draft *d) {
  const sy_declared_port *const *control = d->at[SY_ARRAY_SECTION];
  const sy_declared_port *const *activations = d->at[SY_ACTIVATIONS];
  add_line(d, d->os ? "ws if the weights stay in the array" : "os if the sums stay in the array",
           "dataflow = %s", d->os ? "os" : "ws");
  add_line(d, "", "rows = %d", d->rows);
  add_line(d, "", "cols = %d", d->cols);
  add_ports(d, SY_ARRAY_SECTION);
  if (!control[SY_KEY_CLOCK]) add_line(d, "no port is named like a clock", "clock = clk");
  if (!d->os) return;
  const bool ends = control[SY_KEY_LENGTH_PORT] || activations[SY_KEY_LAST];
  const bool counts = control[SY_KEY_DONE] || d->at[SY_SUMS][SY_KEY_VALID];
  if (control[SY_KEY_LENGTH_PORT]) {
    const int most = (1 << sy_min(control[SY_KEY_LENGTH_PORT]->bits, 8)) - 1;
    add_line(d, "the values of K that it takes", "length = 1:%d", most);
  } else if (d->length > 0 || (counts && !ends)) {
    add_line(d, "K", "length = %d", d->length > 0 ? d->length : d->rows);
  }
  if (!control[SY_KEY_CLEAR] && !control[SY_KEY_START] && !counts && control[SY_KEY_RESET]) {
    add_line(d, "what empties the sums before a tile", "clear = %s%s",
             is_low(control[SY_KEY_RESET]) ? "!" : "", control[SY_KEY_RESET]->name);
  }
}

static void add_stream(draft *d, sy_section stream) {
  const sy_declared_port *const *own = d->at[stream];
  const sy_declared_port *data = own[SY_KEY_DATA];
  sy_text_printf(d->text, "\n[%s]\n", sy_section_names[stream]);
  if (stream != SY_SUMS && d->shared && !data->dimensions) {
    const int half = data->bits / 2, low = stream == SY_WEIGHTS ? half : 0;
    add_line(d, "one port has both operands", "data = %s[%d:%d]", data->name, low + half - 1, low);
  } else {
    add_line(d, "", "data = %s%.*s", data->name, data->is_numbered ? 0 : 2 * data->dimensions,
             "[][]");
  }
  const bool padded = stream != SY_SUMS && d->bits[stream] > SY_MOST_OPERAND_BITS;
  add_line(d, data->dimensions && !padded ? NULL : "", "bits = %d",
           padded ? USUAL_BITS : d->bits[stream]);
  if (padded) add_line(d, NULL, "lane_bits = %d", d->bits[stream]);
  if (stream != SY_SUMS) add_line(d, "", "signed = yes");
  if (d->vhdl) add_line(d, "so it is for an array (0 to N)", "order = high_first");
  if (is_memory(d, stream)) add_line(d, "", "memory = yes");
  add_ports(d, stream);
  if (d->load[stream])
    add_line(d, "", "%s = %s", stream == SY_SUMS ? "unload" : "load", d->load[stream]);
  const bool bare = !d->at[SY_ACTIVATIONS][SY_KEY_VALID] && !is_memory(d, stream) &&
                    !is_memory(d, SY_ACTIVATIONS);
  const bool streams = d->os ? stream != SY_SUMS && !d->load[stream] : stream != SY_WEIGHTS;
  if (streams && bare && !own[SY_KEY_READY]) add_line(d, "0 if the array skews inside", "skew = 1");
}

static void add_constant(draft *d, const sy_declared_port *port, const char *name) {
  if (sy_is_one_of(name, "m|n")) {
    add_line(d, "", "%s = %d", name, sy_is_one_of(name, "m") ? d->rows : d->cols);
  } else if (port->dimensions > 0 && !port->is_numbered) {
    add_line(d, "", "%s = '{default: 0}", name);
  } else {
    const bool on = says(port, "en|enable|ce|signed|tkeep|tstrb") && !says(port, LOAD_WORDS);
    add_line(d, "", "%s = '%d", name, on != is_low(port));
  }
}

static void add_constants(draft *d) {
  const char *heading = "\n[constants]\n";
  for (const sy_declared_port *port = d->ports->items; port < d->ports->items + d->ports->count;
       port++) {
    if (port->is_output || is_taken(d, port)) continue;
    sy_text_printf(d->text, "%s", heading);
    heading = "";
    const sy_port set = {.pattern = port->name,
                         .indices = port->dimensions,
                         .inner = port->sizes[port->dimensions == 2]};
    for (int lane = 0; lane < (port->is_numbered ? port->sizes[0] * port->sizes[1] : 1); lane++) {
      SY_AUTO(sy_text) name = {0};
      sy_port_name(&set, lane, &name);
      add_constant(d, port, sy_text_string(&name));
    }
  }
}

sy_status sy_guess_adapter(sy_declared_ports *ports, bool vhdl, sy_text *text, sy_error *error) {
  draft d = {.ports = ports, .vhdl = vhdl, .text = text};
  for (sy_declared_port *port = ports->items; port < ports->items + ports->count; port++) {
    if (!port->is_undirected || says(port, "i|in|input|cin")) continue;
    port->is_output = stream_of(port) == SY_SUMS || says(port, "o|out");
  }
  choose_ports(&d);
  const sy_declared_port **weights = &d.at[SY_WEIGHTS][SY_KEY_DATA],
                         **activations = &d.at[SY_ACTIVATIONS][SY_KEY_DATA];
  d.shared = !*weights || !*activations;
  if (d.shared) *weights = *activations = *weights ? *weights : *activations;
  if (!*activations || !d.at[SY_SUMS][SY_KEY_DATA]) {
    return sy_fail(error, SY_ERROR_INPUT, "the module has no %s. Is it the array's top?",
                   d.at[SY_SUMS][SY_KEY_DATA] ? "input that could carry operands"
                                              : "output that could carry sums");
  }
  settle_control(&d);
  choose_shape(&d);
  add_array(&d);
  for (sy_section stream = 0; (int)stream < SY_STREAMS; stream++) add_stream(&d, stream);
  add_constants(&d);
  return SY_OK;
}
