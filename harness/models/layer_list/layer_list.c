// Reads a layer list in two passes: the first finds the header, and the second takes the layers.
#include "harness/models/layer_list/layer_list.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/integers.h"
#include "base/options/option.h"
#include "base/text_file.h"
#include "harness/models/layer_list/columns.h"

enum { GEMM_NUMBERS = 3, CONVOLUTION_NUMBERS = 7, MAX_MATMULS = 65536, MAX_NAME_BYTES = 1000 };
enum { SAME = -1 };  // padding that makes a side ⌈input / stride⌉

// clang-format off
static const char *const field_names[NAME] = {
    "input height", "input width", "filter height", "filter width", "channels", "filters", "stride",
    "stride", "padding", "padding", "padding", "padding", "dilation", "dilation", "output height",
    "output width", "groups", "batch size", "count", "M", "N", "K"};
// clang-format on

typedef struct {
  const char *path;
  int64_t batch;
  sy_topology *topology;
  sy_sheet_row header;  // line 0: there is none
  bool header_is_sure;  // its titles name dimensions
  size_t numbers;       // in the first layer, after its name
  bool nameless;        // the first layer has as many cells as numbers, and there is no header
  bool numbered;        // some layer's name is a number, so "#2" is one that was commented out
  sy_layer_columns layout;
} reading;

static void reading_free(reading *in) { sy_strings_free(&in->header.cells); }

// Each warning is given once, for the first line that earns it.
static void warn(reading *in, int line, const char *text) {
  sy_strings *warnings = &in->topology->warnings;
  for (size_t i = 0; i < warnings->count; i++) {
    if (sy_ends_with(warnings->items[i], text)) return;
  }
  sy_strings_add(warnings, "%s:%d: %s", in->path, line, text);
}

static void warn_of_scale_sim(reading *in) {
  warn(in, in->header.line,
       "the columns are read by their titles. SCALE-Sim goes by position, and would read this "
       "file otherwise");
}

static bool is_number(const char *cell) { return sy_parse_real(cell, NULL); }

static size_t numbers_in(const sy_sheet_row *row, size_t first, size_t end) {
  size_t count = 0;
  for (size_t i = first; i < end; i++) count += is_number(sy_sheet_cell(row, i));
  return count;
}

// "#1" is a name, and "#conv1" a layer that was commented out.
static bool has_hash_name(const sy_sheet_row *row) {
  const char *first = row->cells.items[0];
  const char *end = first + 1 + strspn(first + 1, " ");
  return *first == '#' && isdigit((unsigned char)*end) &&
         !isalpha((unsigned char)end[strspn(end, "0123456789")]);
}

// The first pass. A header that names dimensions wins over one that does not.
static sy_status find_header(void *context, const sy_sheet_row *row, sy_error *error) {
  reading *in = context;
  const size_t cells = row->cells.count, numbers = numbers_in(row, 0, cells);
  const bool is_layer = numbers >= GEMM_NUMBERS && (!row->is_comment || has_hash_name(row));
  in->numbered |= is_layer && is_number(row->cells.items[0]);
  if (in->numbers > 0) return SY_OK;
  if (is_layer) {
    in->nameless = in->header.line == 0 && numbers == cells &&
                   (cells == GEMM_NUMBERS || cells == CONVOLUTION_NUMBERS);
    in->numbers = in->nameless ? cells : numbers_in(row, 1, 1 + CONVOLUTION_NUMBERS);
    if (in->nameless) warn(in, row->line, "the layers are taken to have no names");
    return SY_OK;
  }
  if (in->header_is_sure || numbers >= GEMM_NUMBERS) return SY_OK;
  in->header_is_sure = sy_names_dimensions(row);
  const bool may_be_header = !row->is_comment && numbers == 0 && cells > GEMM_NUMBERS;
  if (!in->header_is_sure && (!may_be_header || in->header.line != 0)) return SY_OK;
  in->header.line = row->line;
  sy_strings_free(&in->header.cells);
  sy_strings_add_all(&in->header.cells, row->cells.items, cells);
  return sy_strings_status(&in->header.cells, error);
}

// Leaves the number as it is if the field may be left out, and is.
static sy_status read_number(const sy_layer_columns *layout, const sy_sheet_row *row, int field,
                             int64_t *number, sy_error *error) {
  const size_t column = layout->of[field];
  const char *cell = sy_sheet_cell(row, column);
  const bool is_padding = field >= PAD_TOP && field <= PAD_RIGHT;
  if (*cell == '\0') {
    if (column == SY_NO_COLUMN || (field > STRIDE_WIDTH && field < M)) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "column %zu (%s) is empty", column + 1,
                   field_names[field]);
  }
  if (is_padding && sy_is_one_of(cell, "same|valid")) {
    *number = sy_is_one_of(cell, "same") ? SAME : 0;
    return SY_OK;
  }
  // A column for both sides may hold "3x5" or "(3, 5)". "3,5" may be a fraction.
  char sides[2][12], extra = 0;
  if (field < GROUPS && column == layout->of[field ^ 1] &&
      (sscanf(cell, "%11[0-9] %*2[xX×] %11[0-9]%c", sides[0], sides[1], &extra) == 2 ||
       sscanf(cell, "%*1[([] %11[0-9] , %11[0-9] %*1[])]%c", sides[0], sides[1], &extra) == 2)) {
    cell = sides[field % 2];
  }
  const sy_option option = {.kind = SY_OPTION_INTEGER, .low = !is_padding, .high = INT32_MAX};
  sy_option_value value;
  if (sy_option_parse(&option, cell, &value, error) != SY_OK) {
    return sy_fail(error, SY_ERROR_INPUT, "column %zu (%s): %s", column + 1, field_names[field],
                   error->message);
  }
  *number = value.number;
  return SY_OK;
}

// Multiplies an extent, which must stay within the limit of M, N and K.
static sy_status grow(int64_t *extent, int64_t factor, const char *what, sy_error *error) {
  if (!__builtin_mul_overflow(*extent, factor, extent) && *extent <= INT32_MAX) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "the layer's %s is over the limit of %d", what, INT32_MAX);
}

// Counts the windows of a side whose input is given. s->windows is the file's own count, or 0.
static sy_status count_windows(const int64_t *x, int side, sy_slide *s, sy_error *error) {
  const int64_t travel = x[PAD_TOP + side] == SAME ? s->pixels - 1 : sy_window_travel(s);
  const int64_t stated = s->windows;
  if (travel < 0) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "the filter (%" PRId64 "x%" PRId64 "%s) is larger than its input (%" PRId64
                   "x%" PRId64 "), which must include any padding that has no column",
                   x[FILTER_HEIGHT], x[FILTER_WIDTH],
                   sy_window_span(s) > s->taps ? ", dilated" : "", x[HEIGHT], x[WIDTH]);
  }
  s->windows = travel / s->stride + 1;
  // SCALE-Sim rounds up.
  if (stated == 0 || stated == s->windows || stated == sy_ceil_div(travel, s->stride) + 1)
    return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "the %s is %" PRId64 ", but the other columns make it %" PRId64
                 ". Is the padding missing?",
                 field_names[OUT_HEIGHT + side], stated, s->windows);
}

// Reads the height (0) or the width (1), and multiplies M by its windows. A file may give only the
// output's side. `same` puts the odd pixel of padding after the image.
static sy_status read_side(const int64_t *x, int side, sy_slide *s, int64_t *m, sy_error *error) {
  const bool same = x[PAD_TOP + side] == SAME;
  *s = (sy_slide){.pixels = x[HEIGHT + side],
                  .windows = x[OUT_HEIGHT + side],
                  .taps = x[FILTER_HEIGHT + side],
                  .stride = x[STRIDE_HEIGHT + side],
                  .dilation = x[DILATION_HEIGHT + side],
                  .before = same ? 0 : x[PAD_TOP + side],
                  .after = same ? 0 : x[PAD_BOTTOM + side]};
  if (s->pixels == 0 && s->windows > 0) {
    const int64_t reach = sy_pixel_at(s, s->windows - 1, same ? 0 : s->taps - 1) + 1;
    s->pixels = sy_max(reach - s->after, 1);
  } else {
    SY_TRY(count_windows(x, side, s, error));
  }
  if (same) s->before = sy_same_padding(s) / 2;
  s->after = 0;  // a convolution needs only the count of its windows
  return grow(m, s->windows, "M", error);
}

// Each group is a matmul of its own, with its share of the channels and of the filters.
static sy_status lower_convolution(int64_t *x, const char *name, const char *type,
                                   sy_topology_layer *layer, sy_error *error) {
  const bool marked = strstr(name, "DP") != NULL;
  if (x[GROUPS] == 1 && (marked || sy_mentions(type, "depthwise|dw|dp"))) {
    x[GROUPS] = x[CHANNELS];
    // SCALE-Sim counts the filters of one channel, and frameworks those of all.
    if (marked || x[FILTERS] % x[GROUPS] != 0) x[FILTERS] *= x[GROUPS];
  }
  if (x[CHANNELS] % x[GROUPS] != 0 || x[FILTERS] % x[GROUPS] != 0) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%" PRId64 " groups must divide both the %" PRId64 " channels and the %" PRId64
                   " filters",
                   x[GROUPS], x[CHANNELS], x[FILTERS]);
  }
  layer->n = x[FILTERS] / x[GROUPS];
  layer->k = x[CHANNELS] / x[GROUPS];
  layer->count *= x[GROUPS];
  SY_TRY(read_side(x, 0, &layer->down, &layer->m, error));
  SY_TRY(read_side(x, 1, &layer->across, &layer->m, error));
  layer->groups = x[GROUPS];
  return grow(&layer->k, x[FILTER_HEIGHT] * x[FILTER_WIDTH], "K", error);
}

static sy_status check_type(reading *in, int line, const char *type, sy_error *error) {
  const bool is_product = sy_mentions(type, "conv|fc|linear|dense|gemm|matmul|fully|wise|dw|dp|pw");
  if ((in->layout.convolutions && sy_mentions(type, "deconv|transpos|separable|3d")) ||
      (!is_product && sy_mentions(type, "pool|upsampl|norm|relu|softmax|concat|add"))) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "a layer of type '%.100s' cannot run: only matmuls and 2-D convolutions can",
                   type);
  }
  if (in->layout.convolutions && !is_product && *type && strcmp(type, "0") != 0) {
    warn(in, line, "this type is unknown, and the layer runs as a plain convolution");
  }
  return SY_OK;
}

static bool is_sparse(const char *cell) {
  char kept[12], block[12];
  return sscanf(cell, "%11[0-9] : %11[0-9]", kept, block) == 2 && strcmp(kept, block) != 0;
}

static sy_status check_other_cells(reading *in, const sy_sheet_row *row, sy_error *error) {
  const sy_layer_columns *layout = &in->layout;
  size_t untitled = 0;
  for (size_t i = 0; i < row->cells.count; i++) {
    const char *cell = row->cells.items[i], *title = sy_sheet_cell(&in->header, i);
    const sy_layer_column column = i < SY_MAX_TITLES ? layout->columns[i] : (sy_layer_column){0};
    if (i != layout->of[NAME] && is_sparse(cell)) warn(in, row->line, "sparse layers run dense");
    if (*cell && column.harmless && !sy_is_one_of(cell, column.harmless)) {
      return sy_fail(error, SY_ERROR_INPUT,
                     "column %zu (%.100s) is '%.100s', which would change the work and cannot be "
                     "honoured. Remove the column to run without it",
                     i + 1, title, cell);
    }
    const size_t twin = column.repeats ? layout->of[__builtin_ctz(column.repeats)] : i;
    if (*cell && strcmp(cell, sy_sheet_cell(row, twin)) != 0) {
      return sy_fail(error, SY_ERROR_INPUT,
                     "column %zu (%.100s) gives the %s a second time, with another value", i + 1,
                     title, field_names[__builtin_ctz(column.repeats)]);
    }
    const bool is_index = i == 0 && !*title;
    if (column.known || column.repeats || is_index || !is_number(cell)) continue;
    untitled += *title == '\0';
    char text[200];
    snprintf(text, sizeof text, "the column '%.100s' is unknown, and is ignored", title);
    if (*title && i < SY_MAX_TITLES) warn(in, row->line, text);
  }
  if (!layout->convolutions && untitled >= CONVOLUTION_NUMBERS - GEMM_NUMBERS - 1) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "the file is in GEMM form (name, M, N, K), but this row has %zu more numbers",
                   untitled);
  }
  if (untitled > 0) warn(in, row->line, "numbers in further columns without a title are ignored");
  return SY_OK;
}

static sy_status read_layer(reading *in, const sy_sheet_row *row, sy_topology_layer *layer,
                            sy_error *error) {
  const sy_layer_columns *layout = &in->layout;
  const char *type = sy_sheet_cell(row, layout->of[TYPE]);
  SY_TRY(check_type(in, row->line, type, error));
  int64_t x[NAME];
  for (int i = 0; i < NAME; i++) {
    const bool starts_at_0 =
        i <= WIDTH || (i >= PAD_TOP && i <= PAD_RIGHT) || i == OUT_HEIGHT || i == OUT_WIDTH;
    x[i] = !starts_at_0;
    SY_TRY(read_number(layout, row, i, &x[i], error));
    const int64_t assumed = i == STRIDE_WIDTH ? x[STRIDE_HEIGHT] : !starts_at_0;
    const bool unknown_there = i >= STRIDE_WIDTH && i < M && i != OUT_HEIGHT && i != OUT_WIDTH;
    if (unknown_there && x[i] != assumed) warn_of_scale_sim(in);
  }
  SY_TRY(check_other_cells(in, row, error));
  *layer = (sy_topology_layer){.m = x[M], .n = x[N], .k = x[K], .count = x[COUNT]};
  if (layout->convolutions) {
    SY_TRY(lower_convolution(x, sy_sheet_cell(row, layout->of[NAME]), type, layer, error));
  }
  if (layer->count > MAX_MATMULS) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "a layer's count, times its groups or depthwise channels, is at most %d",
                   MAX_MATMULS);
  }
  SY_TRY(grow(&layer->m, x[BATCH], "M", error));
  return grow(&layer->m, in->batch, "M, times --batch,", error);
}

static sy_status add_layer(reading *in, const sy_sheet_row *row, sy_error *error) {
  sy_topology *topology = in->topology;
  sy_topology_layer layer;
  SY_TRY(read_layer(in, row, &layer, error));
  int64_t macs = 0;
  if (__builtin_mul_overflow(layer.m * layer.n, layer.k * layer.count, &macs) ||
      __builtin_add_overflow(topology->macs, macs, &topology->macs)) {
    return sy_fail(error, SY_ERROR_INPUT, "the multiply-accumulates overflow a 64-bit count");
  }
  const char *name = sy_sheet_cell(row, in->layout.of[NAME]);
  if (strlen(name) > MAX_NAME_BYTES) {
    return sy_fail(error, SY_ERROR_INPUT, "a name has at most %d bytes", MAX_NAME_BYTES);
  }
  char unnamed[32];
  snprintf(unnamed, sizeof unnamed, "line %d", row->line);
  if (in->layout.of[NAME] == SY_NO_COLUMN) {
    snprintf(unnamed, sizeof unnamed, "layer %zu", topology->layers.count + 1);
  }
  SY_TRY(SY_RESERVE(&topology->layers, topology->layers.count + 1, error));
  layer.name = strdup(*name ? name : unnamed);
  if (!layer.name) return sy_out_of_memory(error);
  topology->layers.items[topology->layers.count++] = layer;
  return SY_OK;
}

// Such a cell is a whole layer that another separator or a stray quote has kept in one piece.
static bool hides_a_layer(const char *cell) {
  size_t run = 0;
  while (*cell && run < GEMM_NUMBERS) {
    const size_t length = strcspn(cell, ",;| \t\n");
    if (length > 0) run = strspn(cell, "0123456789") == length ? run + 1 : 0;
    cell += length + (cell[length] != '\0');
  }
  return run == GEMM_NUMBERS;
}

static bool repeats_header(const reading *in, const sy_sheet_row *row) {
  for (size_t i = 1; i < row->cells.count; i++) {
    if (strcasecmp(row->cells.items[i], sy_sheet_cell(&in->header, i)) != 0) return false;
  }
  return row->cells.count > GEMM_NUMBERS || row->cells.count == in->header.cells.count;
}

static bool is_total(const char *cell) {
  return sy_is_one_of(sy_words_of(cell, strcspn(cell, "([")).text,
                      "total_|totals_|sum_|sums_|grand_total_|subtotal_|sub_total_|sum_total_|"
                      "total_macs_|overall_|average_|summe_|gesamt_|Σ_|∑_");
}

// The second pass.
static sy_status take_row(void *context, const sy_sheet_row *row, sy_error *error) {
  reading *in = context;
  if (row->line <= in->header.line || repeats_header(in, row)) return SY_OK;
  const size_t *of = in->layout.of;
  const char *first = row->cells.items[0], *name = sy_sheet_cell(row, of[NAME]);
  size_t numbers = 0, filled = 0, units = 0;
  for (int i = 0; i < NAME; i++) {
    if (i > 0 && of[i] == of[i - 1]) continue;
    const char *cell = sy_sheet_cell(row, of[i]);
    numbers += is_number(cell);
    filled += *cell != '\0';
    units += sy_is_one_of(cell, "-|[-]|(-)|px|[px]|(px)|pixels|elements|count");
  }
  if (row->is_comment) {
    if (numbers < GEMM_NUMBERS) return SY_OK;
    if (has_hash_name(row) && !in->numbered) return add_layer(in, row, error);
    warn(in, row->line, "this row is taken as a comment, and not as a layer");
    return SY_OK;
  }
  if ((numbers == 0 || strchr(first, '\n')) && hides_a_layer(first)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "this row's numbers are not in columns. Separate them all with commas, all "
                   "with semicolons or all with tabs");
  }
  if (numbers == 0 && filled - units < GEMM_NUMBERS) {
    if (filled > 0) warn(in, row->line, "this row is taken as a title");
    return SY_OK;
  }
  if (!is_total(name) && !is_total(first)) return add_layer(in, row, error);
  warn(in, row->line, "this row is taken as a total, and not as a layer");
  return SY_OK;
}

sy_status sy_topology_read(const char *path, int64_t batch, sy_topology *topology,
                           sy_error *error) {
  *topology = (sy_topology){0};
  SY_AUTO(sy_text) text = {0};
  SY_AUTO(reading) in = {.path = path, .batch = batch, .topology = topology};
  SY_TRY(sy_read_text(path, &text, error));
  SY_TRY(sy_sheet_parse(path, text.data, find_header, &in, error));
  SY_TRY(sy_layer_columns_find(&in.header, in.numbers, !in.nameless, &in.layout, error));
  if (in.layout.overruled) {
    warn(&in, in.header.line,
         "some titles are unknown, so the columns go by position, against what others say");
  }
  if (in.layout.reordered && !in.nameless) warn_of_scale_sim(&in);
  const sy_status status = sy_sheet_parse(path, text.data, take_row, &in, error);
  if (status != SY_OK) {
    return sy_fail(
        error, status, "%s%s", error->message,
        in.layout.overruled ? ". Some titles are unknown, so columns go by position" : "");
  }
  topology->convolutions = in.layout.convolutions;
  if (topology->layers.count > 0) return sy_strings_status(&topology->warnings, error);
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s has no layers. A row is `name, M, N, K`, or `name, input height, input "
                 "width, filter height, filter width, channels, filters, stride`",
                 path);
}

void sy_topology_free(sy_topology *topology) {
  for (size_t i = 0; i < topology->layers.count; i++) free(topology->layers.items[i].name);
  free(topology->layers.items);
  sy_strings_free(&topology->warnings);
  *topology = (sy_topology){0};
}
