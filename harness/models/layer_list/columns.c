// Matches titles against a table of spellings, and gives the columns that are left by position.
#include "harness/models/layer_list/columns.h"

#include <ctype.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "base/integers.h"

// Patterns are regular expressions over a title's words, which may also be run together.
#define WORD(words) "(" words ")_?"
#define MAYBE(words) "(" WORD(words) ")?"
#define BOTH(a, b) WORD(a) WORD(b) "|" WORD(b) WORD(a)
#define NUMBER_OF(things) MAYBE("num|number|no|n") MAYBE("of") WORD(things) MAYBE("count|num")
#define INPUT "input|in|ifmap|ifm|image|img|activation|feature_?map|i"
#define OUTPUT "output|out|ofmap|ofm|o"
#define FILTER "filter|filt|kernel|weight|f|k"
#define CHANNEL "channels?|chans?|ch|c|features|planes|depth"
#define STRIDE "strides?|s"
#define PADDING "padding|pads?|p"
#define TALL "height|h|rows?|y|vertical"
#define WIDE "width|w|cols?|columns?|x|horizontal"
#define SIZE "size|shape|dims?|hw"
#define EXTENT(letter) MAYBE("gemm|dim") WORD(letter) MAYBE("dim|size")

#define BIT(field) (1U << (field))
#define SIDES(height) (3U << (height))

typedef enum { ANY, GEMM, CONVOLUTION } form;

// Each rule takes a column that no earlier one took, for those of its fields that have none yet.
// So a letter means what the other titles leave: S is a filter's side beside R, and else a stride.
static const struct rule {
  form form;
  uint32_t fields;  // none: the column is passed over
  const char *pattern;
  uint32_t needs;  // fields that must have a column already
  const char *harmless;
} rules[] = {
    {ANY, 0, NUMBER_OF("heads?|experts|time_?steps|iterations"), .harmless = "1"},
    {ANY, 0,
     .pattern = "(.*_)?" WORD("[kmg]?(macs?|flops?)|ops|params?|parameters?|cycles|bytes|latency|"
                              "time|norm|batchnorm|sparsity|notes?|comments?") "(_.*)?"},
    {ANY, 0, .pattern = WORD("id|index|idx|no|unnamed_0|eh|ew|e2")},
    {ANY, 0, ".*(bits|bit_?width|precision|dtype|data_?type)_", .harmless = "8|int8|uint8|i8"},
    {GEMM, 0, NUMBER_OF("groups"), .harmless = "1"},
    {CONVOLUTION, 0, ".*(depthwise|transpos|deconv|pool|upsampl|out(put)?_?pad).*|d[hw]_",
     .harmless = "0|false|no|none"},
    {ANY, BIT(TYPE), .pattern = MAYBE("layer|op|operator|conv") WORD("type|kind")},
    {ANY, BIT(BATCH), .pattern = ".*batch.*|" WORD("b|bs|mb")},
    {ANY, BIT(COUNT),
     .pattern = NUMBER_OF("count|repeats?|repetitions?|reps|times|copies|instances|occurrences|"
                          "multiplicity|quantity|qty") "|(num|number|n)_?(of_)?layers_|"
                                                       "layer_?count_"},
    {ANY, BIT(NAME), .pattern = MAYBE("layer|op|node") WORD("names?")},
    {ANY, BIT(NAME), .pattern = WORD("layers?|op|operator") MAYBE("id|no|number|index")},
    {ANY, BIT(COUNT), .pattern = WORD("layers")},
    {ANY, BIT(TYPE), .pattern = WORD("op|operator")},
    {GEMM, BIT(M), .pattern = EXTENT("m")},
    {GEMM, BIT(N), .pattern = EXTENT("n")},
    {GEMM, BIT(K), .pattern = EXTENT("k")},
    {GEMM, BIT(M), .pattern = "m_.*"},
    {GEMM, BIT(N), .pattern = "n_.*|out_?features_"},
    {GEMM, BIT(K), .pattern = "k_.*|in_?features_"},
    {CONVOLUTION, BIT(STRIDE_HEIGHT), .pattern = BOTH(STRIDE, TALL)},
    {CONVOLUTION, BIT(STRIDE_WIDTH), .pattern = BOTH(STRIDE, WIDE) "|v_"},
    {CONVOLUTION, SIDES(STRIDE_HEIGHT), .pattern = ".*strid.*|u_"},
    {CONVOLUTION, BIT(PAD_TOP), .pattern = BOTH(PADDING, "top|t")},
    {CONVOLUTION, BIT(PAD_LEFT), .pattern = BOTH(PADDING, "left|l")},
    {CONVOLUTION, BIT(PAD_BOTTOM), .pattern = BOTH(PADDING, "bottom|b")},
    {CONVOLUTION, BIT(PAD_RIGHT), .pattern = BOTH(PADDING, "right|r")},
    {CONVOLUTION, BIT(PAD_TOP) | BIT(PAD_BOTTOM), .pattern = BOTH(PADDING, TALL)},
    {CONVOLUTION, BIT(PAD_LEFT) | BIT(PAD_RIGHT), .pattern = BOTH(PADDING, WIDE)},
    {CONVOLUTION, SIDES(PAD_TOP) | SIDES(PAD_BOTTOM), .pattern = ".*padd?in.*|(.*_)?pads?_.*"},
    {CONVOLUTION, BIT(DILATION_HEIGHT), .pattern = BOTH("dilations?|dil", TALL)},
    {CONVOLUTION, BIT(DILATION_WIDTH), .pattern = BOTH("dilations?|dil", WIDE)},
    {CONVOLUTION, SIDES(DILATION_HEIGHT), .pattern = ".*dilat.*|dil_"},
    {CONVOLUTION, BIT(GROUPS), .pattern = NUMBER_OF("groups?|g")},
    {CONVOLUTION, BIT(FILTER_HEIGHT), .pattern = BOTH(FILTER, TALL) "|r_"},
    {CONVOLUTION, BIT(FILTER_WIDTH), .pattern = BOTH(FILTER, WIDE)},
    {CONVOLUTION, BIT(FILTER_WIDTH), "s_", .needs = BIT(FILTER_HEIGHT)},
    {CONVOLUTION, SIDES(FILTER_HEIGHT), .pattern = WORD(FILTER) WORD(SIZE) "|kernel_|filter_|ks_"},
    {CONVOLUTION, BIT(OUT_HEIGHT), .pattern = BOTH(OUTPUT, TALL) "|e_"},
    {CONVOLUTION, BIT(OUT_WIDTH), .pattern = BOTH(OUTPUT, WIDE) "|q_"},
    {CONVOLUTION, BIT(OUT_WIDTH), "f_", .needs = BIT(OUT_HEIGHT)},
    {CONVOLUTION, BIT(OUT_HEIGHT), "p_", .needs = BIT(OUT_WIDTH)},
    {CONVOLUTION, BIT(HEIGHT), .pattern = BOTH(INPUT, TALL) "|" WORD(TALL)},
    {CONVOLUTION, BIT(WIDTH), .pattern = BOTH(INPUT, WIDE) "|" WORD(WIDE)},
    {CONVOLUTION, SIDES(HEIGHT), .pattern = WORD(INPUT) WORD(SIZE) "|resolution_"},
    {CONVOLUTION, BIT(CHANNELS),
     .pattern = NUMBER_OF(BOTH(INPUT, CHANNEL) "|" CHANNEL) "|in_?filters?_"},
    {CONVOLUTION, BIT(FILTERS),
     .pattern = NUMBER_OF(BOTH(OUTPUT, CHANNEL) "|filters?|kernels?") "|out_?filters?_|nf_|m_"},
    {CONVOLUTION, BIT(FILTERS), "[kf]_", .needs = BIT(FILTER_HEIGHT)},
    {CONVOLUTION, SIDES(FILTER_HEIGHT), .pattern = "k_"},
    {CONVOLUTION, BIT(FILTERS), .pattern = "[nf]_"},
    {CONVOLUTION, BIT(BATCH), .pattern = "n_"},
    {CONVOLUTION, SIDES(STRIDE_HEIGHT), .pattern = "s_"},
    {CONVOLUTION, SIDES(PAD_TOP) | SIDES(PAD_BOTTOM), .pattern = "p_"},
    {CONVOLUTION, 0, ".*depth_|d_", .harmless = "1"},
    {ANY, BIT(NAME), .pattern = ".*(layer|name)s?_"},
};

static const uint32_t extents = BIT(M) | BIT(N) | BIT(K), sizes = BIT(STRIDE_HEIGHT) - 1;

sy_words sy_words_of(const char *text, size_t length) {
  sy_words words = {{0}};
  char *end = words.text;
  for (size_t i = 0; i <= length && end + 1 < words.text + sizeof words.text; i++) {
    const unsigned char c = i < length ? (unsigned char)text[i] : ' ';
    if (isalnum(c) || c >= 0x80) {
      *end++ = (char)tolower(c);
    } else if (end > words.text && end[-1] != '_') {
      *end++ = '_';
    }
  }
  return words;
}

bool sy_names_dimensions(const sy_sheet_row *row) {
  size_t count = 0;
  for (size_t i = 0; i < row->cells.count; i++) {
    const sy_words title = sy_words_of(row->cells.items[i], strlen(row->cells.items[i]));
    count += (title.text[1] == '_' && strchr("mnkhwcrs", title.text[0])) ||
             sy_mentions(title.text, "ifmap|filter|channel|stride|kernel|height|width");
  }
  return count >= 3;
}

// A remark, as in "Channels (C)", need not match.
static bool matches(const regex_t *pattern, const char *title) {
  return regexec(pattern, sy_words_of(title, strlen(title)).text, 0, NULL, 0) == 0 ||
         regexec(pattern, sy_words_of(title, strcspn(title, "([#")).text, 0, NULL, 0) == 0;
}

static uint32_t fields_found(const sy_layer_columns *found) {
  uint32_t fields = 0;
  for (int i = 0; i < FIELD_COUNT; i++) fields |= found->of[i] != SY_NO_COLUMN ? BIT(i) : 0;
  return fields;
}

// Gives the column to those of the fields that have none.
static void take(sy_layer_columns *found, size_t column, uint32_t fields) {
  for (int i = 0; i < FIELD_COUNT; i++) {
    if (!(fields & BIT(i)) || found->of[i] != SY_NO_COLUMN) continue;
    found->of[i] = column;
    if (column < SY_MAX_TITLES) found->columns[column] = (sy_layer_column){.known = true};
  }
}

static sy_status apply(const struct rule *rule, const sy_sheet_row *header, sy_layer_columns *found,
                       sy_error *error) {
  char whole[1024];
  snprintf(whole, sizeof whole, "^(%s)$", rule->pattern);
  regex_t pattern;
  if (regcomp(&pattern, whole, REG_EXTENDED | REG_NOSUB) != 0) return sy_out_of_memory(error);
  size_t count = 0, first = 0;
  for (size_t i = 0; i < header->cells.count && i < SY_MAX_TITLES; i++) {
    if (found->columns[i].known || !matches(&pattern, header->cells.items[i])) continue;
    found->columns[i] = (sy_layer_column){.known = rule->fields == 0,
                                          .repeats = rule->fields & (BIT(M) - 1),
                                          .harmless = rule->harmless};
    if (count++ == 0) first = i;
  }
  regfree(&pattern);
  // Of "IFMAP Width, IFMAP Width", one is misspelt, so positions decide.
  if (count == 1 || (count > 1 && !(rule->fields & sizes))) take(found, first, rule->fields);
  return SY_OK;
}

static sy_status read_titles(const sy_sheet_row *header, form as, sy_layer_columns *found,
                             sy_error *error) {
  for (const struct rule *rule = rules; rule < rules + SY_LENGTH(rules); rule++) {
    const uint32_t have = fields_found(found);
    if ((rule->form != ANY && rule->form != as) || (rule->needs & ~have)) continue;
    // Beside a height or a width, a "size" is something else, such as a count of bytes.
    if (__builtin_popcount(rule->fields & sizes) == 2 && (rule->fields & have)) continue;
    if (header->cells.count > 0) SY_TRY(apply(rule, header, found, error));
  }
  return SY_OK;
}

// The fields that no title names take the columns that no title explains, in SCALE-Sim's order.
static void fill_by_position(const sy_sheet_row *header, bool has_names, sy_layer_columns *found) {
  size_t *of = found->of;
  bool first_is_number = !has_names;
  for (int i = 0; i < NAME; i++) first_is_number |= of[i] == 0;
  if (!first_is_number) take(found, 0, BIT(NAME));
  const int first = found->convolutions ? HEIGHT : M;
  const int last = found->convolutions ? STRIDE_HEIGHT : K;
  const bool filter_titled = (fields_found(found) & SIDES(FILTER_HEIGHT)) != 0;
  size_t column = of[NAME] == 1 ? 2 : 0;  // a data frame is saved with its index in front
  for (int i = first; i <= last; i++) {
    while (column < SY_MAX_TITLES && found->columns[column].known) column++;
    const bool past_titles = column >= header->cells.count;
    if (past_titles && i == M && of[M] == SY_NO_COLUMN) {  // as in "batch, in_features, ..."
      of[M] = of[BATCH];
      of[BATCH] = SY_NO_COLUMN;
    }
    const bool has_output = i <= WIDTH && of[OUT_HEIGHT + i] != SY_NO_COLUMN;
    const bool may_lack = has_output || (i == STRIDE_HEIGHT && filter_titled && past_titles);
    if (!may_lack) take(found, column, BIT(i));
    found->reordered |= of[i] != (size_t)(1 + i - first);
  }
  take(found, of[STRIDE_HEIGHT], BIT(STRIDE_WIDTH));
}

static sy_layer_columns no_columns(bool convolutions) {
  sy_layer_columns none = {.convolutions = convolutions};
  for (int i = 0; i < FIELD_COUNT; i++) none.of[i] = SY_NO_COLUMN;
  return none;
}

// Among titles that are mostly unknown, one that matches may do so by chance, as "Batch" does in
// "Layer, Batch, Outputs, Inputs". So all the dimensions go by position.
static sy_status overrule_titles(const sy_sheet_row *header, bool has_names,
                                 sy_layer_columns *found, sy_error *error) {
  const sy_layer_columns titled = *found;
  *found = no_columns(titled.convolutions);
  size_t column = titled.of[NAME] == 1 ? 2 : has_names;
  for (int i = titled.convolutions ? HEIGHT : M; i <= (titled.convolutions ? FILTERS : K); i++) {
    column += column == titled.of[TYPE];
    found->overruled |= titled.of[i] != SY_NO_COLUMN && titled.of[i] != column;
    take(found, column++, BIT(i));
  }
  if (titled.convolutions) take(found, column, BIT(STRIDE_HEIGHT));
  return read_titles(header, titled.convolutions ? CONVOLUTION : GEMM, found, error);
}

sy_status sy_layer_columns_find(const sy_sheet_row *header, size_t numbers, bool has_names,
                                sy_layer_columns *found, sy_error *error) {
  sy_layer_columns gemm = no_columns(false);
  SY_TRY(read_titles(header, GEMM, &gemm, error));
  // Beside a convolution's own columns, a whole set of M, N and K is what it lowers to.
  const uint32_t titled = fields_found(&gemm) & extents;
  *found = no_columns(true);
  for (int i = M; i <= K && titled == extents; i++) {
    const char *title = header->cells.items[gemm.of[i]];
    found->columns[gemm.of[i]].known = sy_words_of(title, strcspn(title, "([#")).text[2] == '\0';
  }
  SY_TRY(read_titles(header, CONVOLUTION, found, error));
  const uint32_t fields = fields_found(found), outputs = (fields & SIDES(OUT_HEIGHT)) >> OUT_HEIGHT;
  const int untitled = __builtin_popcount(sizes & ~(fields | outputs << HEIGHT));
  const bool convolutions = titled == extents ? untitled <= 1 : untitled <= 3 || numbers > 4;
  if (!convolutions) *found = gemm;
  if (convolutions ? untitled > 1 : titled == 0) {
    SY_TRY(overrule_titles(header, has_names, found, error));
  }
  fill_by_position(header, has_names, found);
  return SY_OK;
}
