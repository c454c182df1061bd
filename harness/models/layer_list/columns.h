// Which column of a layer list holds what, by the titles of its header or else by position.
#ifndef SY_HARNESS_MODELS_LAYER_LIST_COLUMNS_H
#define SY_HARNESS_MODELS_LAYER_LIST_COLUMNS_H

#include "harness/models/sheet.h"

#define SY_MAX_TITLES 256      // later columns count as having unknown titles
#define SY_NO_COLUMN SIZE_MAX  // whose cells are all empty

// Up to the stride, and from M to K, these are in SCALE-Sim's order. A height is even, and the
// width that goes with it follows.
// clang-format off
typedef enum {
  HEIGHT, WIDTH, FILTER_HEIGHT, FILTER_WIDTH, CHANNELS, FILTERS, STRIDE_HEIGHT, STRIDE_WIDTH,
  PAD_TOP, PAD_LEFT, PAD_BOTTOM, PAD_RIGHT, DILATION_HEIGHT, DILATION_WIDTH, OUT_HEIGHT, OUT_WIDTH,
  GROUPS, BATCH, COUNT, M, N, K, NAME, TYPE, FIELD_COUNT
} sy_layer_field;
// clang-format on

typedef struct {
  bool known;            // it gives a field, or something that cannot change the work
  uint32_t repeats;      // the fields that its title names, if other columns give them
  const char *harmless;  // for what cannot be honoured: the values that change nothing, as "0|no"
} sy_layer_column;

typedef struct {
  bool convolutions;
  bool reordered;          // SCALE-Sim, which goes by position, would take other columns
  bool overruled;          // positions decided, against what some title seems to say
  size_t of[FIELD_COUNT];  // the column of each field
  sy_layer_column columns[SY_MAX_TITLES];
} sy_layer_columns;

// Whether a row reads as a header, and not as a title above one.
bool sy_names_dimensions(const sy_sheet_row *row);

// The header may be empty. `numbers`, of the first layer, tells the form if the titles do not.
sy_status sy_layer_columns_find(const sy_sheet_row *header, size_t numbers, bool has_names,
                                sy_layer_columns *found, sy_error *error);

// The words of a text in lower case, each followed by "_": "Num Filter" gives "num_filter_".
typedef struct {
  char text[64];
} sy_words;
sy_words sy_words_of(const char *text, size_t length);

#endif
