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
#include "harness/models/sheet.h"

enum { M, N, K, GEMM_NUMBERS };
enum { HEIGHT, WIDTH, FILTER_HEIGHT, FILTER_WIDTH, CHANNELS, FILTERS, STRIDE, CONVOLUTION_NUMBERS };
enum { MAX_DEPTHWISE_CHANNELS = 65536, MAX_NAME_BYTES = 1000 };

static const char *const gemm_columns[] = {"M", "N", "K"};
static const char *const convolution_columns[] = {"input height", "input width", "filter height",
                                                  "filter width", "channels",    "filters",
                                                  "stride"};

typedef enum { FORM_UNKNOWN, FORM_GEMM, FORM_CONVOLUTION } form;

// Each is given once, for the first line that earns it.
typedef enum {
  WARN_SPARSITY,
  WARN_UNTITLED,
  WARN_SKIPPED,
  WARN_TOTAL,
  WARN_ORDER,
  WARN_COUNT
} warning;

typedef struct {
  const char *path;
  int64_t batch;
  sy_topology *topology;
  form form;
  sy_sheet_row header;  // line 0: there is none
  bool searched;        // the first pass has met a layer, or a header that tells the form
  size_t name_column, batch_column;  // a batch_column of 0: there is none
  bool warned[WARN_COUNT];
} reading;

static void warn(reading *in, warning kind, int line, const char *text) {
  if (!in->warned[kind]) sy_strings_add(&in->topology->warnings, "%s:%d: %s", in->path, line, text);
  in->warned[kind] = true;
}

static bool is_number(const char *cell) {
  char *end = NULL;
  (void)strtod(cell, &end);
  return strpbrk(cell, "0123456789") != NULL && *end == '\0';
}

static size_t numbers_in(const sy_sheet_row *row, size_t first, size_t end) {
  size_t count = 0;
  for (size_t i = first; i < end; i++) count += is_number(sy_sheet_cell(row, i));
  return count;
}

static bool mentions(const char *cell, const char *word) {
  for (; *cell; cell++) {
    if (strncasecmp(cell, word, strlen(word)) == 0) return true;
  }
  return false;
}

static bool is_extent_title(const char *cell) {
  return cell[0] && strchr("MNKmnk", cell[0]) && !isalnum((unsigned char)cell[1]);
}

static bool is_name_title(const char *cell) {
  return mentions(cell, "layer") || mentions(cell, "name");
}

static form form_of_header(const sy_sheet_row *row) {
  size_t extents = 0, convolution_words = 0;
  for (size_t i = 0; i < row->cells.count; i++) {
    const char *cell = row->cells.items[i];
    extents += is_extent_title(cell);
    convolution_words += mentions(cell, "ifmap") || mentions(cell, "filter") ||
                         mentions(cell, "channel") || mentions(cell, "stride");
  }
  if (convolution_words >= 3) return FORM_CONVOLUTION;
  return extents >= GEMM_NUMBERS ? FORM_GEMM : FORM_UNKNOWN;
}

// The first pass. A header that tells the form wins over one that does not.
static sy_status find_header(void *context, const sy_sheet_row *row, sy_error *error) {
  reading *in = context;
  if (in->searched || row->cells.count <= GEMM_NUMBERS) return SY_OK;
  const size_t numbers = numbers_in(row, 1, row->cells.count);
  const form told = numbers < GEMM_NUMBERS ? form_of_header(row) : FORM_UNKNOWN;
  if (told == FORM_UNKNOWN && row->is_comment) return SY_OK;
  in->searched = told != FORM_UNKNOWN || numbers >= GEMM_NUMBERS;
  if (told == FORM_UNKNOWN && (numbers > 0 || in->header.line != 0)) return SY_OK;
  in->form = told;
  in->header.line = row->line;
  sy_strings_free(&in->header.cells);
  sy_strings_add_all(&in->header.cells, row->cells.items, row->cells.count);
  return sy_strings_status(&in->header.cells, error);
}

static bool titles_are_in_order(const reading *in) {
  const size_t first = in->name_column + 1;
  for (size_t i = 0; in->form == FORM_GEMM && i < GEMM_NUMBERS; i++) {
    const char *title = sy_sheet_cell(&in->header, first + i);
    if (toupper((unsigned char)title[0]) != gemm_columns[i][0]) return false;
  }
  for (size_t i = 0; in->form == FORM_CONVOLUTION && i < CONVOLUTION_NUMBERS; i++) {
    const char *title = sy_sheet_cell(&in->header, first + i);
    if ((mentions(title, "stride") && i != STRIDE) || (mentions(title, "ifmap") && i > WIDTH) ||
        (mentions(title, "channel") && i != CHANNELS && i != FILTERS) || mentions(title, "batch")) {
      return false;
    }
  }
  return true;
}

static sy_status read_header(reading *in, sy_error *error) {
  const sy_sheet_row *header = &in->header;
  // A data frame is saved with its index in front.
  in->name_column =
      !is_name_title(sy_sheet_cell(header, 0)) && is_name_title(sy_sheet_cell(header, 1));
  for (size_t i = header->cells.count; i-- > in->name_column + GEMM_NUMBERS + 1;) {
    if (mentions(header->cells.items[i], "batch")) in->batch_column = i;
  }
  for (size_t i = 1; in->form == FORM_GEMM && i <= GEMM_NUMBERS; i++) {
    if (is_extent_title(sy_sheet_cell(header, in->name_column + i))) continue;
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s:%d: the columns go by position, and must start with name, M, N, K", in->path,
                   header->line);
  }
  if (titles_are_in_order(in)) return SY_OK;
  for (size_t i = in->name_column + 1; i < header->cells.count; i++) {
    if (!is_name_title(header->cells.items[i])) continue;
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s:%d: the columns go by position, and the layer's name must come first",
                   in->path, header->line);
  }
  warn(in, WARN_ORDER, header->line,
       in->form == FORM_GEMM
           ? "the header has another order, but the columns are read as name, M, N, K"
           : "the header has another order, but the columns are read as name, input height and "
             "width, filter height and width, channels, filters, stride");
  return SY_OK;
}

static sy_status read_number(const sy_sheet_row *row, size_t column, const char *what,
                             int64_t *number, sy_error *error) {
  const sy_option option = {.kind = SY_OPTION_INTEGER, .low = 1, .high = INT32_MAX};
  const char *cell = sy_sheet_cell(row, column);
  sy_option_value value;
  if (*cell == '\0') {
    return sy_fail(error, SY_ERROR_INPUT, "column %zu (%s) is empty", column + 1, what);
  }
  if (sy_option_parse(&option, cell, &value, error) != SY_OK) {
    return sy_fail(error, SY_ERROR_INPUT, "column %zu (%s): %s", column + 1, what, error->message);
  }
  *number = value.number;
  return SY_OK;
}

// Multiplies an extent, which must stay within the limit of M, N and K.
static sy_status grow(int64_t *extent, int64_t factor, const char *what, sy_error *error) {
  *extent *= factor;
  if (*extent <= INT32_MAX) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "the layer's %s is over the limit of %d", what, INT32_MAX);
}

static sy_status lower_convolution(const int64_t *x, bool depthwise, sy_topology_layer *layer,
                                   sy_error *error) {
  if (x[FILTER_HEIGHT] > x[HEIGHT] || x[FILTER_WIDTH] > x[WIDTH]) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "the filter (%" PRId64 "x%" PRId64 ") is larger than its input (%" PRId64
                   "x%" PRId64 "), which must include the padding",
                   x[FILTER_HEIGHT], x[FILTER_WIDTH], x[HEIGHT], x[WIDTH]);
  }
  if (depthwise && x[CHANNELS] > MAX_DEPTHWISE_CHANNELS) {
    return sy_fail(error, SY_ERROR_INPUT, "a depthwise layer has at most %d channels",
                   MAX_DEPTHWISE_CHANNELS);
  }
  layer->m = (x[HEIGHT] - x[FILTER_HEIGHT]) / x[STRIDE] + 1;
  layer->n = x[FILTERS];
  layer->k = x[FILTER_HEIGHT];
  layer->count = depthwise ? x[CHANNELS] : 1;
  SY_TRY(grow(&layer->m, (x[WIDTH] - x[FILTER_WIDTH]) / x[STRIDE] + 1, "M", error));
  SY_TRY(grow(&layer->k, x[FILTER_WIDTH], "K", error));
  return grow(&layer->k, depthwise ? 1 : x[CHANNELS], "K", error);
}

static bool is_sparse(const char *cell) {
  char kept[12], block[12];
  return sscanf(cell, "%11[0-9] : %11[0-9]", kept, block) == 2 && strcmp(kept, block) != 0;
}

static sy_status check_extra_cells(reading *in, const sy_sheet_row *row, size_t first,
                                   sy_error *error) {
  size_t untitled = 0;
  for (size_t i = first; i < row->cells.count; i++) {
    const char *cell = row->cells.items[i];
    untitled += is_number(cell) && *sy_sheet_cell(&in->header, i) == '\0';
    if (is_sparse(cell)) warn(in, WARN_SPARSITY, row->line, "sparse layers run dense");
  }
  if (untitled == 0) return SY_OK;
  if (in->form == FORM_GEMM && untitled >= CONVOLUTION_NUMBERS - GEMM_NUMBERS - 1) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "the file is in GEMM form (name, M, N, K), but this row has %zu more numbers",
                   untitled);
  }
  warn(in, WARN_UNTITLED, row->line, "numbers in further columns without a title are ignored");
  return SY_OK;
}

static sy_status read_extents(reading *in, const sy_sheet_row *row, sy_topology_layer *layer,
                              sy_error *error) {
  const bool gemm = in->form == FORM_GEMM;
  const size_t first = in->name_column + 1, count = gemm ? GEMM_NUMBERS : CONVOLUTION_NUMBERS;
  int64_t x[CONVOLUTION_NUMBERS] = {0}, batch = 1;
  for (size_t i = 0; i < count; i++) {
    const char *what = gemm ? gemm_columns[i] : convolution_columns[i];
    SY_TRY(read_number(row, first + i, what, &x[i], error));
  }
  SY_TRY(check_extra_cells(in, row, first + count, error));
  if (in->batch_column >= first + count) {
    SY_TRY(read_number(row, in->batch_column, "batch size", &batch, error));
  }
  *layer = (sy_topology_layer){.line = row->line, .m = x[M], .n = x[N], .k = x[K], .count = 1};
  const bool depthwise = strstr(sy_sheet_cell(row, in->name_column), "DP") != NULL;
  if (!gemm) SY_TRY(lower_convolution(x, depthwise, layer, error));
  SY_TRY(grow(&layer->m, batch, "M", error));
  return grow(&layer->m, in->batch, "M, times --batch,", error);
}

static sy_status add_layer(reading *in, const sy_sheet_row *row, sy_error *error) {
  sy_topology *topology = in->topology;
  sy_topology_layer layer;
  SY_TRY(read_extents(in, row, &layer, error));
  int64_t macs = 0;
  if (__builtin_mul_overflow(layer.m * layer.n, layer.k * layer.count, &macs) ||
      __builtin_add_overflow(topology->macs, macs, &topology->macs)) {
    return sy_fail(error, SY_ERROR_INPUT, "the multiply-accumulates overflow a 64-bit count");
  }
  const char *name = sy_sheet_cell(row, in->name_column);
  if (strlen(name) > MAX_NAME_BYTES) {
    return sy_fail(error, SY_ERROR_INPUT, "a name has at most %d bytes", MAX_NAME_BYTES);
  }
  char unnamed[32];
  snprintf(unnamed, sizeof unnamed, "line %d", row->line);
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
  return row->cells.count > GEMM_NUMBERS;
}

// The second pass.
static sy_status take_row(void *context, const sy_sheet_row *row, sy_error *error) {
  reading *in = context;
  if (row->is_comment || row->line <= in->header.line || repeats_header(in, row)) return SY_OK;
  const size_t first = in->name_column + 1;
  const size_t numbers = numbers_in(row, first, first + CONVOLUTION_NUMBERS);
  const char *name = sy_sheet_cell(row, in->name_column);
  if ((numbers == 0 || strchr(name, '\n')) && hides_a_layer(name)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "this row's numbers are not in columns. Separate them all with commas, all "
                   "with semicolons or all with tabs");
  }
  if (numbers == 0 && row->cells.count < first + GEMM_NUMBERS) {
    if (row->cells.count > first) warn(in, WARN_SKIPPED, row->line, "this row is taken as a title");
    return SY_OK;
  }
  if (strcasecmp(name, "total") == 0 || strcasecmp(name, "totals") == 0) {
    warn(in, WARN_TOTAL, row->line, "this row is taken as a total, and not as a layer");
    return SY_OK;
  }
  if (in->form == FORM_UNKNOWN) {
    in->form = numbers > GEMM_NUMBERS + 1 ? FORM_CONVOLUTION : FORM_GEMM;
  }
  return add_layer(in, row, error);
}

static sy_status read_rows(reading *in, const char *text, sy_error *error) {
  SY_TRY(sy_sheet_parse(in->path, text, find_header, in, error));
  SY_TRY(read_header(in, error));
  const sy_status status = sy_sheet_parse(in->path, text, take_row, in, error);
  if (status != SY_OK && in->warned[WARN_ORDER]) {
    return sy_fail(error, status, "%s\n%s", error->message, in->topology->warnings.items[0]);
  }
  SY_TRY(status);
  in->topology->convolutions = in->form == FORM_CONVOLUTION;
  if (in->topology->layers.count > 0) return sy_strings_status(&in->topology->warnings, error);
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s has no layers. A row is `name, M, N, K`, or `name, input height, input "
                 "width, filter height, filter width, channels, filters, stride`",
                 in->path);
}

sy_status sy_topology_read(const char *path, int64_t batch, sy_topology *topology,
                           sy_error *error) {
  *topology = (sy_topology){0};
  sy_text text;
  SY_TRY(sy_read_text(path, &text, error));
  reading in = {.path = path, .batch = batch, .topology = topology};
  const sy_status status = read_rows(&in, sy_text_string(&text), error);
  sy_strings_free(&in.header.cells);
  sy_text_free(&text);
  return status;
}

void sy_topology_free(sy_topology *topology) {
  for (size_t i = 0; i < topology->layers.count; i++) free(topology->layers.items[i].name);
  free(topology->layers.items);
  sy_strings_free(&topology->warnings);
  *topology = (sy_topology){0};
}
