#include "csim/predict/cycle/array.h"

// The tag of a row of A holds its op above these bits. A row of W has ENDS, SERIAL and TRANSPOSED.
enum {
  VALID = 1,
  LAST = 2,  // of its instruction
  ACCUMULATES = 4,
  SECOND_HALF = 8,
  ENDS = 16,  // its tile, or its weight port's part of that
  SERIAL = 32,
  TRANSPOSED = 64,
  ENDS_SUMS = 128,  // a row of A: its tile is the last along K
  OP_SHIFT = 8,
};

// What a wavefront decides.
typedef struct {
  bool row, load;
} entry;

void sy_array_reset(sy_array_timing *array, const sy_sizes *sizes) {
  for (uint32_t b = 0; b < sizes->weight_ports; b++) {
    array->weight_ports[b] =
        (sy_weight_port){.rows = sy_smaller(sizes->port_rows, sizes->rows - b * sizes->port_rows)};
  }
}

// Moves the rows in flight. `entering` is the tag of one whose sums will leave, or 0.
static inline void step_flight(sy_array_timing *array, const sy_sizes *sizes, bool hold,
                               uint8_t entering, sy_signals *signals) {
  signals->retired |= (uint8_t)((array->retiring & 1) << SY_UNIT_MATMUL);
  array->retiring >>= 1;
  signals->busy_halves = array->busy_halves;
  array->busy_halves = 0;
  if (signals->occupied && !hold) {
    const uint32_t now = array->enabled_cycles++;
    const uint8_t leaving = array->leaving[now % SY_FLIGHT_SLOTS];
    array->leaving[(now + sy_array_depth(sizes)) % SY_FLIGHT_SLOTS] = entering;
    array->in_flight += (uint32_t)((entering & VALID) - (leaving & VALID));
    if (leaving & LAST) array->retiring |= 1 << (SY_LANDING_CYCLES - 1);
    if (leaving & ACCUMULATES) array->busy_halves = leaving & SECOND_HALF ? 2 : 1;
  }
}

// wavefront.sv. It sets the state.
static entry step_wavefront(sy_array_timing *array, const sy_sizes *sizes, sy_signals *signals) {
  const sy_weight_port *first = &array->weight_ports[0];
  const bool has_act = sy_reader_has_answer(&array->reader), hold = array->holding;
  const bool has_weight = sy_reader_has_answer(&first->reader);
  const uint32_t act = array->tags[array->reader.head % SY_READER_DEPTH];
  const bool serial = first->tags[first->reader.head % SY_WEIGHT_READER_DEPTH] & SERIAL;

  const bool may_swap = array->shadow_full && !(act & SERIAL && array->waving);
  const bool row = !hold && has_act && (array->streaming || may_swap);
  const bool swap = row && !array->streaming;
  const bool may_load = serial ? !array->shadow_full && !array->streaming && !array->in_flight
                               : !array->shadow_full || swap;
  const bool load = !hold && has_weight && !first->supplying && may_load;

  signals->occupied = load || array->waving || row || array->in_flight;
  signals->row_op = act >> OP_SHIFT;
  signals->state = row                                      ? SY_STATE_COMPUTE
                   : hold || (array->streaming && !has_act) ? SY_STATE_BANK_CONFLICT
                   : has_weight && serial && !array->shadow_full && array->in_flight
                       ? SY_STATE_DRAIN
                   : array->feeding ? SY_STATE_WEIGHT_SHIFT
                                    : SY_STATE_IDLE;

  step_flight(array, sizes, hold, row ? (uint8_t)act : 0, signals);
  array->shadow_full = load || (array->shadow_full && !swap);
  return (entry){row, load};
}

// os_wavefront.sv. Its one weight port follows a wave as the other's first does.
static entry step_os_wavefront(sy_array_timing *array, const sy_sizes *sizes, sy_signals *signals) {
  const sy_weight_port *port = &array->weight_ports[0];
  const bool has_act = sy_reader_has_answer(&array->reader);
  const uint32_t act = array->tags[array->reader.head % SY_READER_DEPTH];
  const bool waving = array->term > 0 || port->supplying;
  const bool hold = array->holding |= array->streaming && !has_act;
  const bool supplied = !waving && has_act && sy_reader_has_answer(&port->reader);
  const bool draining = supplied && act & SERIAL && !array->summing && array->in_flight;
  const bool starts = supplied && !draining, row = starts || (array->streaming && !hold);
  const bool starved = hold || (array->summing && !waving && !supplied);

  signals->occupied = starts || waving || array->summing || array->in_flight;
  signals->row_op = act >> OP_SHIFT;
  signals->state = row              ? SY_STATE_COMPUTE
                   : starved        ? SY_STATE_BANK_CONFLICT
                   : draining       ? SY_STATE_DRAIN
                   : array->feeding ? SY_STATE_WEIGHT_SHIFT
                                    : SY_STATE_IDLE;
  if (starts) array->completes = act & ENDS_SUMS;
  step_flight(array, sizes, hold, row && array->completes ? (uint8_t)act : 0, signals);
  if (starts || (array->term > 0 && !hold)) {
    array->term = (array->term + 1) % sizes->rows;
    array->summing = array->term > 0 || !array->completes;
  }
  return (entry){row, starts};
}

static void step_act_port(sy_array_timing *array, const sy_sizes *sizes, bool pop,
                          sy_signals *signals) {
  const bool ready = sy_reader_step(&array->reader, SY_READER_DEPTH, sizes, signals);
  if (pop) {
    const uint32_t act = array->tags[array->reader.head++ % SY_READER_DEPTH];
    array->streaming = !(act & ENDS);
    array->feeding -= (act & LAST) != 0;
  }
  if (!ready || array->pushed == array->popped) return;
  const sy_act_tile *tile = &array->tiles[array->popped % SY_ACT_TILES];
  const uint32_t row = array->act_row;
  const bool ends = row + 1 == tile->m;
  const uint32_t slot = sy_reader_take(&array->reader, SY_READER_DEPTH, sizes,
                                       tile->address + row * tile->pitch, tile->bytes);
  array->tags[slot] = (ends ? tile->tag | ENDS : tile->tag & ~(uint32_t)LAST) |
                      (tile->acc_row + row >= sizes->acc_half ? SECOND_HALF : 0);
  array->act_row = ends ? 0 : row + 1;
  array->popped += ends;
}

static bool has_room(const sy_weight_port *port) {
  return port->pushed - port->popped < SY_WEIGHT_TILES;
}

// Returns whether it put the rest of a tile into the next port, for that port's next cycle.
static bool read_weights(sy_weight_port *port, sy_weight_port *next, const sy_sizes *sizes) {
  const sy_weight_tile *tile = &port->tiles[port->popped % SY_WEIGHT_TILES];
  const bool transposed = tile->tag & TRANSPOSED;
  const uint32_t row = port->row;
  const bool ends = row + 1 == (transposed ? sizes->cols : port->rows);
  if (ends && next && !has_room(next)) return false;
  const uint32_t address = tile->address + row * tile->pitch;
  const uint32_t slot = sy_reader_take(&port->reader, SY_WEIGHT_READER_DEPTH, sizes, address,
                                       row < tile->rows ? tile->bytes : 0);
  port->tags[slot] = tile->tag | (ends ? ENDS : 0);
  port->row = ends ? 0 : row + 1;
  port->popped += ends;
  if (!ends || !next || transposed) return false;
  sy_weight_tile *rest = &next->tiles[next->pushed % SY_WEIGHT_TILES];
  *rest = *tile;
  rest->address = address + tile->pitch;
  rest->rows -= sy_smaller(rest->rows, port->rows);
  return true;
}

static void step_weight_ports(sy_array_timing *array, const sy_sizes *sizes, bool load,
                              sy_signals *signals) {
  const bool hold = array->holding;
  bool tile_comes = false, wave_comes = false, waving = false, holding = false;
  sy_weight_port *const last = &array->weight_ports[sizes->weight_ports - 1];
  array->weight_ports[0].supplying |= load;
  for (sy_weight_port *port = array->weight_ports; port <= last; port++) {
    const uint8_t tag = port->tags[port->reader.head % SY_WEIGHT_READER_DEPTH];
    const bool ready = sy_reader_step(&port->reader, SY_WEIGHT_READER_DEPTH, sizes, signals);
    const bool hands_on = ready && port->pushed != port->popped &&
                          read_weights(port, port < last ? port + 1 : NULL, sizes);
    port->pushed += tile_comes;
    tile_comes = hands_on;
    if (!hold) {
      const bool pop = port->supplying;
      port->reader.head += pop;
      port->supplying = (pop && !(tag & ENDS)) || wave_comes;
      wave_comes = pop && (tag & (ENDS | TRANSPOSED)) == ENDS;
    }
    waving |= port->supplying;
    holding |= port->supplying && !sy_reader_has_answer(&port->reader);
  }
  array->waving = waving;
  array->holding = holding;
}

static void push_tile(sy_array_timing *array, const sy_sizes *sizes) {
  const sy_matmul_outline *matmul = &array->walking->matmul;
  const uint32_t row = array->row, col = array->col;
  const uint32_t rows = sy_smaller(matmul->k - row, sizes->rows);
  const uint32_t cols = sy_smaller(matmul->n - col, sizes->cols);
  const uint32_t strip = array->strip;
  const uint32_t m =
      sizes->output_stationary ? sy_smaller(matmul->m - strip, sizes->rows) : matmul->m;
  const bool last_row = row + rows == matmul->k, last_strip = strip + m == matmul->m;
  const bool last = last_row && last_strip && col + cols == matmul->n;
  const bool adds = matmul->accumulate || (row > 0 && !sizes->output_stationary);
  const uint8_t serial = matmul->serial ? SERIAL : 0;

  array->tiles[array->pushed++ % SY_ACT_TILES] =
      (sy_act_tile){.address = matmul->a + strip * matmul->a_pitch + row,
                    .pitch = matmul->a_pitch,
                    .m = m,
                    .bytes = rows,
                    .acc_row = array->acc_row,
                    .tag = array->walking->op << OP_SHIFT | VALID | serial | (last ? LAST : 0) |
                           (adds ? ACCUMULATES : 0) | (last_row ? ENDS_SUMS : 0)};
  sy_weight_port *port = &array->weight_ports[0];
  sy_weight_tile *tile = &port->tiles[port->pushed++ % SY_WEIGHT_TILES];
  if (matmul->transposed) {
    *tile = (sy_weight_tile){matmul->w + col * matmul->w_pitch + row, matmul->w_pitch, cols, rows,
                             serial | TRANSPOSED};
  } else {
    *tile =
        (sy_weight_tile){matmul->w + row * matmul->w_pitch + (col >> matmul->int4), matmul->w_pitch,
                         rows, matmul->int4 ? (cols + col % 2 + 1) / 2 : cols, serial};
  }

  array->row = last_row ? 0 : row + rows;
  if (last_row) {
    array->strip = last_strip ? 0 : strip + m;
    array->col += last_strip ? cols : 0;
    array->acc_row += m;
  }
  if (last) array->walking = NULL;
}

void sy_array_step(sy_array_timing *array, const sy_sizes *sizes, const sy_outline *offer,
                   sy_signals *signals) {
  const bool next_tile = array->walking && array->pushed - array->popped < SY_ACT_TILES &&
                         has_room(&array->weight_ports[0]);
  const entry enters = sizes->output_stationary ? step_os_wavefront(array, sizes, signals)
                                                : step_wavefront(array, sizes, signals);
  step_act_port(array, sizes, enters.row, signals);
  step_weight_ports(array, sizes, enters.load, signals);
  if (next_tile) push_tile(array, sizes);
  if (offer && !array->walking) {
    array->walking = offer;
    array->row = array->col = 0;
    array->acc_row = offer->matmul.acc;
    array->feeding++;
    signals->started |= 1 << SY_UNIT_MATMUL;
  }
  signals->moved = true;
}
