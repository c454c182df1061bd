// Cases of two to four linked chips. Each is written as one order of all the chips' instructions in
// which no link overflows, so it cannot deadlock.
#include "harness/campaigns/regress/case.h"
#include "harness/campaigns/regress/random_program.h"

enum {
  CAPACITY = SY_LINK_SEND_BYTES + SY_LINK_RECEIVE_BYTES,
  ROW_BYTES = 1024,     // of a long transfer. Any working set has as many
  HALF_BYTES = 2048,    // of SRAM: directed cases send from one half, and receive in the other
  MOST_IN_FLIGHT = 16,  // stores, on one port of a random case
};

typedef struct {
  sy_case *test;
  sy_assembler *outer;  // takes the first failure
  sy_assembler chips[SY_CASE_CHIPS];
} linked_writer;

// Lays the chips out as `stages` rings of `ring`. The last ring is also linked to the first.
static void open_chips(linked_writer *w, int ring, int stages, sy_link_timing timing) {
  sy_case *test = w->test;
  const int count = ring * stages;
  test->chip_count = (size_t)count;
  for (int i = 0; i < count; i++) {
    const int first = i / ring * ring;
    test->chips[i].ends =
        (sy_link_ends){timing,
                       test->machine.clock_mhz,
                       {[SY_PORT_LEFT] = ring > 1 ? first + (i + ring - 1) % ring : SY_NO_PEER,
                        [SY_PORT_RIGHT] = ring > 1 ? first + (i + 1) % ring : SY_NO_PEER,
                        [SY_PORT_PREVIOUS] = stages > 1 ? (i + count - ring) % count : SY_NO_PEER,
                        [SY_PORT_NEXT] = stages > 1 ? (i + ring) % count : SY_NO_PEER}};
    sy_assembler_open(&w->chips[i], &test->machine.geometry, &test->chips[i].program);
    w->chips[i].hazards.linked = true;
  }
}

static void linked_writer_close(linked_writer *w) {
  for (size_t i = 0; i < w->test->chip_count; i++) {
    const sy_status status = sy_assembler_close(&w->chips[i], &w->outer->error);
    if (status != SY_OK) w->outer->status = status;
  }
}

static int peer_of(const linked_writer *w, size_t chip, int port) {
  return w->test->chips[chip].ends.peers[port];
}

// Directed cases

// The rows overlap in SRAM, but no two are alike.
static sy_transfer through(int port, int64_t rows, int64_t bytes, int64_t sram) {
  return (sy_transfer){.dram = sy_link_address((sy_link_port)port),
                       .dram_pitch = ROW_BYTES,
                       .rows = rows,
                       .bytes = bytes,
                       .sram = sram,
                       .sram_pitch = 9};
}

static void send_rows(sy_assembler *chip, int port, int64_t rows, int64_t bytes) {
  sy_assemble_store(chip, through(port, rows, bytes, 0));
}

// It starts only when every earlier store has found room.
static void receive_rows(sy_assembler *chip, int port, int64_t rows, int64_t bytes) {
  sy_assemble_with_waits(chip,
                         (sy_instruction){.header = {.opcode = SY_OPCODE_LOAD,
                                                     .wait_load = SY_NO_WAIT,
                                                     .wait_matmul = SY_NO_WAIT,
                                                     .wait_vector = SY_NO_WAIT},
                                          .transfer = through(port, rows, bytes, HALF_BYTES)});
}

static void load_data(sy_assembler *chip) {
  sy_assemble_load(chip, sy_one_row(4096, 0, INT64_C(2) * HALF_BYTES));
}

static void store_received(sy_assembler *chip, int place) {
  sy_assemble_store(chip, sy_one_row((int64_t)place * HALF_BYTES, HALF_BYTES, HALF_BYTES));
}

// Every chip sends on each port that it has: whole beats, and rows that end inside one.
static void ports_case(sy_case *test, int64_t number, sy_assembler *assembler) {
  static const struct {
    int ring, stages;
    sy_link_timing timing;
  } systems[] = {{2, 1, {128, 1, 1}}, {3, 1, {7, 3, 33}}, {1, 2, {8, 1, 2}}, {2, 2, {5, 1, 256}}};
  SY_AUTO_CLOSE(linked_writer) w = {.test = test, .outer = assembler};
  open_chips(&w, systems[number].ring, systems[number].stages, systems[number].timing);
  const int64_t beat = test->machine.geometry.bus_bytes;
  const int64_t sizes[] = {3 * beat, 1, beat + 3, ROW_BYTES - 1};
  for (size_t i = 0; i < test->chip_count; i++) {
    load_data(&w.chips[i]);
    for (size_t n = 0; n < SY_LENGTH(sizes); n++) {
      for (int port = 0; port < SY_PORT_COUNT; port++) {
        if (peer_of(&w, i, port) != SY_NO_PEER) send_rows(&w.chips[i], port, 2 + port, sizes[n]);
      }
      for (int port = 0; port < SY_PORT_COUNT; port++) {
        if (peer_of(&w, i, port) == SY_NO_PEER) continue;
        receive_rows(&w.chips[i], port, 2 + (port ^ 1), sizes[n]);
      }
      store_received(&w.chips[i], (int)n);
    }
  }
}

// After some traffic, two chips each send all that a link holds before either loads. With one
// credit or one place fewer, they deadlock.
static void full_case(sy_case *test, int64_t number, sy_assembler *assembler) {
  SY_AUTO_CLOSE(linked_writer) w = {.test = test, .outer = assembler};
  const bool in_ring = number == 0;
  open_chips(&w, in_ring ? 2 : 1, in_ring ? 1 : 2, (sy_link_timing){128, 1, 90 + number});
  for (int i = 0; i < 2; i++) {
    const int port = (in_ring ? SY_PORT_LEFT : SY_PORT_PREVIOUS) + i;
    const int64_t rows[] = {4, CAPACITY / ROW_BYTES};
    load_data(&w.chips[i]);
    for (int n = 0; n < 2; n++) {
      send_rows(&w.chips[i], port, rows[n], ROW_BYTES);
      receive_rows(&w.chips[i], port, rows[n], ROW_BYTES);
      store_received(&w.chips[i], n);
    }
  }
}

// One chip waits for longer than the watchdog allows any instruction: for a neighbour with slow
// DRAM to make room for more than a link holds, or for a slow link.
static void patience_case(sy_case *test, int64_t number, sy_assembler *assembler) {
  SY_AUTO_CLOSE(linked_writer) w = {.test = test, .outer = assembler};
  open_chips(&w, 2, 1,
             number == 0 ? (sy_link_timing){128, 1, 300} : (sy_link_timing){1, 2000, 999});
  if (number == 0) test->machine.dram = (sy_dram_timing){1, 1, 10};
  const int64_t rows = number == 0 ? CAPACITY / ROW_BYTES + 8 : 1;
  const int64_t bytes = number == 0 ? ROW_BYTES : 16;
  for (int i = 0; i < 2; i++) load_data(&w.chips[i]);
  send_rows(&w.chips[0], SY_PORT_RIGHT, rows, bytes);
  for (int n = 0; number == 0 && n < 7; n++) load_data(&w.chips[1]);
  receive_rows(&w.chips[1], SY_PORT_LEFT, rows, bytes);
  store_received(&w.chips[1], 0);
}

// Random cases

// The stores through one port that have no load yet, oldest first.
typedef struct {
  sy_transfer stores[MOST_IN_FLIGHT];
  int sent, received;
  int64_t bytes;
} in_flight;

typedef struct {
  linked_writer *writer;
  sy_generator *draws;
  sy_generator chips[SY_CASE_CHIPS];
  in_flight ports[SY_CASE_CHIPS][SY_PORT_COUNT];
} traffic;

static int64_t beat_bytes(const traffic *t, const sy_transfer *shape) {
  return shape->rows * sy_round_up(shape->bytes, t->draws->geometry.bus_bytes);
}

// Any bits of the address that do not count, and often a burst that a boundary cuts.
static void add_transfer(traffic *t, size_t chip, int port, int64_t opcode, sy_transfer shape) {
  const int64_t beat = t->draws->geometry.bus_bytes;
  shape.dram = sy_link_address((sy_link_port)port);
  if (sy_one_in(t->draws, 2)) shape.dram += beat * sy_draw(t->draws, 0, INT64_C(1) << 35);
  shape.dram_pitch = beat * sy_draw(t->draws, 0, 300);
  sy_assemble_random_transfer(&t->writer->chips[chip], &t->chips[chip], opcode, shape);
}

static bool add_receive(traffic *t, size_t chip, int port) {
  in_flight *flight = &t->ports[chip][port];
  if (flight->received == flight->sent) return false;
  const sy_transfer *shape = &flight->stores[flight->received++ % MOST_IN_FLIGHT];
  flight->bytes -= beat_bytes(t, shape);
  add_transfer(t, (size_t)peer_of(t->writer, chip, port), port ^ 1, SY_OPCODE_LOAD, *shape);
  return true;
}

static void add_send(traffic *t, size_t chip, int port, bool large) {
  in_flight *flight = &t->ports[chip][port];
  sy_transfer shape = {0};
  shape.bytes = large ? sy_draw(t->draws, ROW_BYTES / 2, ROW_BYTES)
                      : sy_draw_extent(t->draws, t->draws->geometry.bus_bytes, ROW_BYTES);
  shape.rows = sy_draw(t->draws, 1,
                       large                     ? CAPACITY / ROW_BYTES
                       : sy_one_in(t->draws, 10) ? 200
                                                 : 6);
  while (flight->sent - flight->received == MOST_IN_FLIGHT ||
         flight->bytes + beat_bytes(t, &shape) > CAPACITY) {
    if (!add_receive(t, chip, port)) break;
  }
  flight->stores[flight->sent++ % MOST_IN_FLIGHT] = shape;
  flight->bytes += beat_bytes(t, &shape);
  add_transfer(t, chip, port, SY_OPCODE_STORE, shape);
  if (flight->bytes > CAPACITY) add_receive(t, chip, port);
}

static void draw_traffic(linked_writer *w, sy_generator *gen) {
  const size_t count = w->test->chip_count;
  traffic t = {.writer = w, .draws = gen};
  for (size_t i = 0; i < count; i++) {
    t.chips[i] = sy_random_program_open(&w->chips[i], sy_random_next(&gen->random));
  }
  for (int64_t steps = sy_draw(gen, 10, 150), large = sy_one_in(gen, 5) ? 2 : 0; steps > 0;
       steps--) {
    const size_t chip = (size_t)sy_draw(gen, 0, (int64_t)count - 1);
    const int port = (int)sy_draw(gen, 0, SY_PORT_COUNT - 1);
    if (peer_of(w, chip, port) == SY_NO_PEER || sy_one_in(gen, 4)) {
      sy_random_program_add(&w->chips[chip], &t.chips[chip]);
    } else if (sy_one_in(gen, 2) || !add_receive(&t, chip, port)) {
      add_send(&t, chip, port, large-- > 0);
    }
  }
  for (size_t i = 0; i < count * SY_PORT_COUNT; i++) {
    while (add_receive(&t, i / SY_PORT_COUNT, (int)(i % SY_PORT_COUNT))) continue;
  }
  for (size_t i = 0; i < count; i++) sy_random_program_close(&w->chips[i], &t.chips[i]);
}

// From a quarter of the bus's speed to more than it has.
static sy_link_timing draw_timing(sy_generator *gen) {
  sy_link_timing timing = {.cycles = 12};
  timing.bytes = sy_draw(gen, 3 * gen->geometry.bus_bytes, 16 * gen->geometry.bus_bytes);
  timing.latency = sy_one_in(gen, 8) ? sy_draw(gen, 1, 8) : sy_draw(gen, 30, 600);
  return timing;
}

static void draw_system(sy_generator *gen, sy_case *test, sy_assembler *assembler) {
  static const int shapes[][2] = {{2, 1}, {3, 1}, {4, 1}, {1, 2}, {1, 3}, {2, 2}, {2, 2}, {2, 2}};
  SY_AUTO_CLOSE(linked_writer) w = {.test = test, .outer = assembler};
  const int *shape = shapes[sy_draw(gen, 0, SY_LENGTH(shapes) - 1)];
  open_chips(&w, shape[0], shape[1], draw_timing(gen));
  if (sy_one_in(gen, 3)) {  // a chip of another kind
    test->chips[1].ends.timing = draw_timing(gen);
    test->chips[1].ends.clock_mhz *= (double)sy_draw(gen, 50, 200) / 100;
  }
  test->machine.dram.latency = sy_draw(gen, 1, sy_one_in(gen, 2) ? 4 : 100);
  draw_traffic(&w, gen);
}

static void mixed_case(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;  // it has become the case's seed
  sy_generator gen = {.random = {~test->seed}, .geometry = test->machine.geometry};
  sy_stress *stress = &test->stress;
  if (sy_one_in(&gen, 2)) stress->stall_percent = (int)sy_draw(&gen, 1, 90);
  if (sy_one_in(&gen, 3)) stress->extra_latency = sy_draw(&gen, 1, 100);
  stress->reorder = sy_one_in(&gen, 2);
  stress->wait_for_both = sy_one_in(&gen, 4);
  stress->wait_for_valid = sy_one_in(&gen, 8);
  stress->one_at_a_time = sy_one_in(&gen, 8);
  draw_system(&gen, test, assembler);
}

static void predictor_case(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;
  sy_generator gen = {.random = {~test->seed}, .geometry = test->machine.geometry};
  test->predicted = true;
  draw_system(&gen, test, assembler);
}

static void predicted_full_case(sy_case *test, int64_t number, sy_assembler *assembler) {
  test->predicted = true;
  (number == 0 ? full_case : patience_case)(test, 0, assembler);
}

const sy_case_family sy_linked_families[] = {{"link-ports", ports_case, 4, false},
                                             {"link-full", full_case, 2, false},
                                             {"link-patience", patience_case, 2, false},
                                             {"link-mixed", mixed_case, 0, true},
                                             {0}};

const sy_case_family sy_linked_predictor_families[] = {
    {"link-predictor-full", predicted_full_case, 2, false},
    {"link-predictor", predictor_case, 0, true},
    {0}};
