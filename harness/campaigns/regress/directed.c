// Directed cases, each aimed at a kind of fault that other accelerators have shipped with.
// docs/verification.md lists them. The programs fit the smallest machine: 1 KiB and 2 rows of sums.
#include "harness/campaigns/regress/case.h"
#include "harness/campaigns/regress/random_program.h"

enum { RESULTS = SY_DATA_BYTES / 2 };  // where programs store

static int64_t ragged_extent(int64_t side, int64_t choice) {
  const int64_t extents[] = {1, side - 1, side + 1, 2 * side + 1};
  return extents[choice % 4];
}

static void ragged(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)assembler;
  const sy_geometry *g = &test->machine.geometry;
  sy_case_gemm(test, ragged_extent(g->rows, number / 16), ragged_extent(g->cols, number / 4),
               ragged_extent(g->rows, number),
               number % 3 ? "" : "--bias -70 --multiplier 77 --shift 14");
}

// Every small offset, length and gap between rows, to SRAM and back. The number is the offset in
// DRAM, from a bus word's start or, past 3, back from its end.
static void transfers(sy_case *test, int64_t number, sy_assembler *assembler) {
  const int64_t bus = test->machine.geometry.bus_bytes;
  const int64_t offset = number < 4 ? number : bus - (number - 3);
  const int64_t lengths[] = {1, 2, 3, 4, 5, 7, 8, 9, bus - 1, bus, bus + 1, 2 * bus + 1};
  int64_t page = 0;
  for (size_t i = 0; i < SY_LENGTH(lengths); i++) {
    for (int64_t sram = 0; sram < 4; sram++) {
      for (int64_t gap = 0; gap < 3; gap++, page++) {
        const int64_t bytes = lengths[i];
        const int64_t dram = 128 * (1 + page) + offset;
        sy_transfer t = {dram,  3,  bytes + gap, sram + 64 * gap, bytes + (gap + sram) % 3,
                         bytes, gap};
        sy_assemble_load(assembler, t);
        t.dram += RESULTS;
        sy_assemble_store(assembler, t);
      }
    }
  }
}

// Rows that end on a 4 KiB boundary, start on it, and straddle it by little and by much.
static void boundary(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;
  const int64_t bus = test->machine.geometry.bus_bytes;
  const int64_t sides[] = {0, 1, bus - 1, bus, bus + 1, 250};
  for (size_t before = 0; before < SY_LENGTH(sides); before++) {
    for (size_t after = before == 0; after < SY_LENGTH(sides); after++) {
      const int64_t bytes = sides[before] + sides[after];
      sy_transfer t = {4096 - sides[before], 2, 4096, (int64_t)after, bytes, bytes, 0};
      sy_assemble_load(assembler, t);
      t.dram += RESULTS;
      sy_assemble_store(assembler, t);
    }
  }
  // The longest bursts: whole pages, as far as SRAM has room.
  const int64_t bytes = sy_min(1024 * test->machine.geometry.sram_kib, 3 * 4096 + 5);
  sy_assemble_load(assembler, sy_one_row(4096, 0, bytes));
  sy_assemble_store(assembler, sy_one_row(RESULTS + 4 * 4096 - 1, 0, bytes));
}

static void assemble_stores(sy_assembler *assembler) {
  sy_assemble_load(assembler, sy_one_row(128, 0, 1024));
  for (int64_t i = 0; i < 12; i++) {
    sy_assemble_store(assembler, (sy_transfer){RESULTS + 2049 * i, 3, 600, i, 100, 1 + 43 * i, 1});
  }
}

static void write_stalls(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;
  test->stress.stall_percent = 95;
  assemble_stores(assembler);
}

static void both_valids(sy_case *test, int64_t number, sy_assembler *assembler) {
  test->stress.wait_for_both = true;
  test->stress.stall_percent = number ? 50 : 0;
  assemble_stores(assembler);
}

// Partners that use every freedom that AXI gives them, while loads and stores overlap. The last
// case looks for combinational paths, in the states that stalls and the register test bring about.
static void handshakes(sy_case *test, int64_t number, sy_assembler *assembler) {
  sy_stress *stress = &test->stress;
  stress->wait_for_valid = number < 2;
  stress->wait_for_both = stress->early_ready = number == 1;
  stress->one_at_a_time = number == 2;
  stress->flip_inputs = stress->test_registers = number == 3;
  stress->stall_percent = number == 3 ? 70 : 0;
  for (int64_t i = 0; i < 8; i++) {
    sy_assemble_load(assembler, (sy_transfer){300 * i, 4, 70, 256 * (i % 4), 64, 1 + 9 * i, 0});
    sy_assemble_store(assembler,
                      (sy_transfer){RESULTS + 300 * i, 4, 70, 256 * (i % 4), 64, 1 + 9 * i, 0});
  }
  sy_assemble_random(assembler, test->seed, 20);
}

// The last instruction is a store to a slow memory, and DRAM is compared as `done` rises.
static void early_done(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;
  test->machine.dram = (sy_dram_timing){1, 2, 300};
  sy_assemble_load(assembler, sy_one_row(128, 0, 100));
  sy_assemble_store(assembler, sy_one_row(RESULTS, 0, 100));
}

static sy_instruction vector_of(int64_t rows, int64_t cols, int64_t inputs, sy_operand out) {
  return (sy_instruction){
      .header.opcode = SY_OPCODE_VECTOR,
      .vector = {.rows = rows, .cols = cols, .inputs = inputs, .steps = 1, .store = 1},
      .out = out};
}

// Stores accumulator row 0 plus a bias.
static void assemble_drain(sy_assembler *assembler, int64_t bias, int64_t dram) {
  const int64_t cols = sy_min(assembler->hazards.geometry.cols, 64);
  sy_instruction drain = vector_of(1, cols, 1, (sy_operand){768, 0, 4, SY_TYPE_S32, SY_SPACE_SRAM});
  drain.in[0] = (sy_operand){.type = SY_TYPE_S32, .space = SY_SPACE_ACC};
  drain.step[0] = (sy_step){.function = SY_FUNCTION_ADD, .b = SY_SOURCE_IMM, .imm = bias};
  sy_assemble(assembler, drain);
  sy_assemble_store(assembler, sy_one_row(dram, 768, 4 * cols));
}

// One or two rows are updated over and over, within an instruction and from one to the next.
static void accumulate(sy_case *test, int64_t number, sy_assembler *assembler) {
  const sy_geometry *g = &test->machine.geometry;
  sy_assemble_load(assembler, sy_one_row(128, 0, 768));
  sy_matmul m = {.a_pitch = 1, .w = 3, .w_pitch = 1, .m = 1 + number, .n = g->cols};
  for (int64_t i = 0; i < 12; i++) {
    m.k = i % 4 ? g->rows : sy_min(20 * g->rows, 500);
    m.a = i;
    m.accumulate = i > 0;
    sy_assemble_matmul(assembler, m);
  }
  assemble_drain(assembler, 0, RESULTS);
}

// The array accumulates into the two halves by turns, a row in each, while the vector unit reads
// another row of one half in every cycle that it may. The number picks that half.
static void shared_half(sy_case *test, int64_t number, sy_assembler *assembler) {
  const sy_geometry *g = &test->machine.geometry;
  const int64_t row = number ? g->acc_rows - 1 : 0;
  sy_assemble_load(assembler, sy_one_row(128, 0, 1024));
  sy_assemble_matmul(assembler, (sy_matmul){.m = 1, .n = g->cols, .k = 2, .acc = row});
  sy_matmul m = {.a_pitch = 1, .w_pitch = 1, .m = 2, .n = 1, .acc = g->acc_rows / 2 - 1};
  // An output with gaps takes a read for each element.
  sy_instruction reads = vector_of(1, 64, 1, (sy_operand){768, 0, 4, SY_TYPE_S16, SY_SPACE_SRAM});
  reads.in[0] = (sy_operand){.address = row, .type = SY_TYPE_S32, .space = SY_SPACE_ACC};
  for (int64_t i = 0; i < 8; i++) {
    m.k = sy_min((12 + i) * g->rows, 500);
    sy_assemble_matmul(assembler, m);
    sy_assemble(assembler, reads);
  }
  sy_assemble_store(assembler, sy_one_row(RESULTS, 768, 256));
}

static void assemble_fill(sy_assembler *assembler, int64_t address, int64_t bytes, int64_t value) {
  sy_instruction fill =
      vector_of(1, bytes, 0, (sy_operand){address, 0, 1, SY_TYPE_S8, SY_SPACE_SRAM});
  fill.step[0] =
      (sy_step){.a = SY_SOURCE_IMM, .b = SY_SOURCE_IMM, .s = SY_SOURCE_IMM, .imm = value};
  sy_assemble(assembler, fill);
}

// The largest products, -128 * -128 or 255 * -128, summed until they wrap. On the way, a bias
// near the limit makes the sum saturate.
static void overflow(sy_case *test, int64_t number, sy_assembler *assembler) {
  enum { K = 512 };
  const bool is_unsigned = number == 1;
  assemble_fill(assembler, 0, K, is_unsigned ? -1 : -128);
  assemble_fill(assembler, K, 256, -128);
  sy_matmul m = {
      .a_unsigned = is_unsigned, .w = K, .m = 1, .n = test->machine.geometry.cols, .k = K};
  const int64_t to_wrap = (INT64_C(1) << 31) / (K * INT64_C(128) * (is_unsigned ? 255 : 128)) + 1;
  for (int64_t i = 0; i < to_wrap; i++) {
    m.accumulate = i > 0;
    sy_assemble_matmul(assembler, m);
    if (i == 0) assemble_drain(assembler, is_unsigned ? INT32_MIN + 9 : INT32_MAX - 9, RESULTS);
  }
  assemble_drain(assembler, 0, RESULTS + 1024);
}

// One function on every pair of corner values, with every corner as the shift. Each row of results
// is also reduced.
static void arithmetic(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)test;
  enum {
    ROWS = 6,
    ROW = 4 * SY_CORNERS,
    OUT = 256,
    HALVES = OUT + ROWS * ROW,
    END = HALVES + 8 * ROWS
  };
  sy_assemble_load(assembler, sy_one_row(0, 0, 1024));
  if (number == SY_FUNCTION_TABLE) {
    sy_instruction fill =
        vector_of(SY_TABLES, SY_TABLE_ENTRIES, 1,
                  (sy_operand){0, SY_TABLE_ENTRIES, 1, SY_TYPE_S16, SY_SPACE_TABLE});
    fill.in[0] = (sy_operand){0, 100, 1, SY_TYPE_S16, SY_SPACE_SRAM};
    sy_assemble(assembler, fill);
  }
  const bool shifts = number == SY_FUNCTION_MUL;
  for (int64_t i = 0; i < (shifts ? 9 : 2) * (int64_t)(SY_CORNERS / ROWS); i++) {
    const int64_t pass = i / (SY_CORNERS / ROWS);
    const int64_t type = shifts || pass == 0 ? SY_TYPE_S32 : i % SY_TYPE_S32;
    const int64_t size = sy_type_bytes(type);
    sy_instruction x =
        vector_of(ROWS, SY_CORNERS, 3, (sy_operand){OUT, ROW, size, type, SY_SPACE_SRAM});
    x.in[0] = (sy_operand){0, 0, 4, SY_TYPE_S32, SY_SPACE_SRAM};
    x.in[1] = (sy_operand){4 * (i * ROWS % SY_CORNERS), 4, 0, SY_TYPE_S32, SY_SPACE_SRAM};
    x.in[2] = (sy_operand){4 * pass, 0, 0, SY_TYPE_S32, SY_SPACE_SRAM};
    x.step[0] = (sy_step){.function = number,
                          .b = SY_SOURCE_IN1,
                          .s = shifts ? SY_SOURCE_IN2 : SY_SOURCE_IN1,
                          .table = i % SY_TABLES};
    x.vector.reduction = 1 + (i + pass) % (SY_REDUCTION_COUNT - 1);
    x.vector.reduce_from = SY_SOURCE_R0;
    x.vector.finish = pass % 2;
    x.low = (sy_operand){.address = HALVES, .row_stride = 8};
    x.high = (sy_operand){.address = HALVES + 4, .row_stride = 8};
    sy_assemble(assembler, x);
    sy_assemble_store(assembler, sy_one_row(RESULTS + i * (END - OUT), OUT, END - OUT));
  }
}

// A vector instruction that reads one byte, right behind one that writes: at and beside each end of
// that one's output, of its low words and of its high words. Then the same through a table.
static void read_after_write(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)test;
  enum { ROWS = 3, COLS = 5, PITCH = 24, OUT = 256, LOW = 384, HIGH = 512, SEEN = 640 };
  const int64_t type = number, last = (int64_t)(ROWS - 1) * PITCH, size = sy_type_bytes(type);
  const int64_t edges[] = {OUT,  OUT + last + COLS * size, LOW, LOW + last + 4,
                           HIGH, HIGH + last + 4};
  sy_assemble_load(assembler, sy_one_row(128, 0, 1024));
  sy_instruction writer =
      vector_of(ROWS, COLS, 1, (sy_operand){OUT, PITCH, size, type, SY_SPACE_SRAM});
  writer.vector.reduce_from = SY_SOURCE_R0;
  writer.low = (sy_operand){.address = LOW, .row_stride = PITCH};
  writer.high = (sy_operand){.address = HIGH, .row_stride = PITCH};
  sy_instruction reader = vector_of(1, 1, 1, (sy_operand){SEEN, 0, 1, SY_TYPE_S8, SY_SPACE_SRAM});
  for (int64_t i = 0; i < 4 * (int64_t)SY_LENGTH(edges); i++, reader.out.address += 2) {
    writer.vector.reduction = i < 8 ? SY_REDUCTION_NONE : SY_REDUCTION_SUM;
    writer.in[0] = (sy_operand){3 * i, PITCH, size, type, SY_SPACE_SRAM};
    // Every other time, the byte is the second of a row.
    reader.vector.cols = 1 + i % 2;
    reader.in[0] =
        (sy_operand){edges[i / 4] - i / 2 % 2 - i % 2, 0, i % 2, SY_TYPE_S8, SY_SPACE_SRAM};
    sy_assemble(assembler, writer);
    sy_assemble(assembler, reader);
  }
  // The lookup loads nothing, and needs the entry that is written last.
  writer = vector_of(1, SY_TABLE_ENTRIES, 1, (sy_operand){0, 0, 1, SY_TYPE_S16, SY_SPACE_TABLE});
  reader = vector_of(1, 1, 0, (sy_operand){reader.out.address, 0, 4, SY_TYPE_S32, SY_SPACE_SRAM});
  reader.step[0] = (sy_step){.function = SY_FUNCTION_TABLE, .imm = INT16_MAX};
  reader.step[0].a = reader.step[0].b = reader.step[0].s = SY_SOURCE_IMM;
  writer.in[0] = (sy_operand){0, 0, 1, SY_TYPE_S8, SY_SPACE_SRAM};
  sy_assemble(assembler, writer);
  sy_assemble(assembler, reader);
  sy_assemble_store(assembler, sy_one_row(RESULTS, SEEN, 64));
}

// Long random programs, with no stress: the coverage report shows that every field moves.
static void fields(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;
  sy_assemble_random(assembler, test->seed, 150);
}

static void back_pressure(sy_case *test, int64_t number, sy_assembler *assembler) {
  test->stress.stall_percent = number ? 85 : 40;
  test->stress.extra_latency = number ? 20 : 400;
  test->stress.reorder = true;
  sy_assemble_random(assembler, test->seed, 60);
}

// A GEMM of several tiles each way, in each mode of the machine. Its counters are checked against
// the shapes, the probe and the bus, as those of every workload are.
static void counters(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)assembler;
  sy_machine *machine = &test->machine;
  const sy_geometry *g = &machine->geometry;
  machine->overlap = number != 1;
  machine->weight_bits = number == 2 ? 4 : 8;
  machine->weights_in_sram = machine->activations_in_sram = number == 3 && g->sram_kib >= g->cols;
  sy_case_gemm(test, 11, 3 * g->cols + 1, 2 * g->rows + 2, "");
}

static void scaling(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)assembler;
  const sy_geometry *g = &test->machine.geometry;
  const bool small = number == 2 || g->sram_kib < 32;
  test->property = (sy_property)(SY_PROPERTY_BANDWIDTH + number);
  sy_case_gemm(test, small ? 6 : 48, (small ? 4 : 12) * g->cols, (small ? 4 : 16) * g->rows, "");
}

// Each family of transformer in both phases.
static void layers(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)assembler;
  const bool decode = number >= SY_CASE_MODELS;
  sy_case_layer(test, number % SY_CASE_MODELS, decode, decode ? 17 : 3, decode ? 2 : 1);
}

// What random programs never reach, as coverage and surviving mutants show it.

static void registers(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;
  test->stress.test_registers = true;
  sy_assemble_random(assembler, test->seed, 40);
}

// Half of them after a program that ended in a fault.
static void rerun(sy_case *test, int64_t number, sy_assembler *assembler) {
  test->stress.rerun = true;
  sy_assemble_random(assembler, test->seed, 12);
  if (number % 2) sy_assemble_fault(assembler, 1 + (uint64_t)number / 2 % 2 + 4 * test->seed);
}

// The DRAM lies across a multiple of a large power of two, so that addresses carry into that bit.
static void far(sy_case *test, int64_t number, sy_assembler *assembler) {
  sy_random random = {test->seed};
  const int bit = (int)(47 - 3 * number);
  const uint64_t middle = (sy_random_next(&random) >> 16 >> bit | 1) << bit;
  test->stress.dram_base = middle - 4096;
  sy_assemble_load(assembler, (sy_transfer){4096 - 70, 3, 50, 0, 64, 64, 0});
  sy_assemble_store(assembler, (sy_transfer){4096 - 90, 3, 70, 0, 64, 64, 0});
  sy_assemble_random(assembler, test->seed, 8);
}

// Extents that need the top bit of their fields. Strides of 0 keep them in little memory.
static void long_extent(sy_case *test, int64_t number, sy_assembler *assembler) {
  enum { EXTENT = 32768 + 3, LOW = 256, HIGH = 260 };
  const bool tall = number == 1;
  test->machine.dram = (sy_dram_timing){test->machine.geometry.bus_bytes, 1, 2};
  sy_assemble_load(assembler, sy_one_row(128, 0, 512));
  if (number == 0) {
    sy_assemble_load(assembler,
                     (sy_transfer){.dram = 99, .rows = EXTENT, .dram_pitch = 1, .bytes = 1});
  } else {
    const sy_instruction sum = {.header.opcode = SY_OPCODE_VECTOR,
                                .vector = {.rows = tall ? EXTENT : 1,
                                           .cols = tall ? 1 : EXTENT,
                                           .inputs = 1,
                                           .steps = 1,
                                           .store = tall,
                                           .reduction = tall ? SY_REDUCTION_NONE : SY_REDUCTION_SUM,
                                           .masked = 1,
                                           .mask_length = tall ? 2 - EXTENT : EXTENT - 1,
                                           .mask_step = 1},
                                .out = {LOW, 0, 0, SY_TYPE_S32, SY_SPACE_SRAM},
                                .low = {LOW, 0, 0, SY_TYPE_S32, SY_SPACE_SRAM},
                                .high = {HIGH, 0, 0, SY_TYPE_S32, SY_SPACE_SRAM},
                                .in = {{0, 0, 0, SY_TYPE_S32, SY_SPACE_SRAM}}};
    sy_assemble(assembler, sum);
  }
  sy_assemble_store(assembler, sy_one_row(0, 0, 512));
}

// A row as long as its field allows, summed with no mask, and with one whose length is beyond it.
static void widest(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)test;
  (void)number;
  sy_assemble_load(assembler, sy_one_row(0, 0, 64));
  for (int64_t masked = 0; masked < 2; masked++) {
    sy_instruction sum = vector_of(1, SY_VECTOR_COLS_MAX, 1, (sy_operand){0});
    sum.vector.store = 0;
    sum.vector.reduction = SY_REDUCTION_SUM;
    sum.vector.masked = masked;
    sum.vector.mask_length = 1 << 20;
    sum.in[0] = (sy_operand){.address = 4, .type = SY_TYPE_S32};  // the corner 1
    sum.low.address = 32 + 8 * masked;
    sum.high.address = sum.low.address + 4;
    sy_assemble(assembler, sum);
  }
  sy_assemble_store(assembler, sy_one_row(RESULTS, 0, 64));
}

// A long vector instruction holds back a queue of tiny ones for each unit, so that they then retire
// as often as they can, and now and then all four in one cycle. Each round has another phase.
static void simultaneous(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;
  enum { ROUNDS = 12, EACH = SY_QUEUE_DEPTH - 2, GATE = 1000 };
  const sy_geometry *g = &test->machine.geometry;
  test->machine.dram = (sy_dram_timing){2 * g->bus_bytes, 1, 2};
  sy_assemble_load(assembler, sy_one_row(128, 0, 256));
  sy_instruction fill = vector_of(1, 1, 0, (sy_operand){.address = 512, .col_stride = 1});
  fill.step[0] = (sy_step){.a = SY_SOURCE_IMM, .b = SY_SOURCE_IMM, .s = SY_SOURCE_IMM};
  for (int64_t round = 0; round < ROUNDS; round++) {
    sy_assemble(assembler, (sy_instruction){.header.opcode = SY_OPCODE_BARRIER});
    fill.vector.rows = GATE;
    fill.vector.store = 0;
    sy_assemble(assembler, fill);
    const sy_instruction tiny[3] = {
        {.header.opcode = SY_OPCODE_LOAD, .transfer = sy_one_row(0, 256 + round, 1)},
        {.header.opcode = SY_OPCODE_MATMUL, .matmul = {.w = 8, .m = 1, .n = 1, .k = 1}},
        {.header.opcode = SY_OPCODE_STORE, .transfer = sy_one_row(RESULTS, 16 + round / 2, 1)}};
    for (int64_t i = 0; i < 3 * (int64_t)EACH; i++) {
      sy_instruction x = tiny[i % 3];
      x.header.wait_load = x.header.wait_matmul = x.header.wait_store = SY_NO_WAIT;
      if (x.header.opcode != SY_OPCODE_MATMUL) x.transfer.dram += i;
      if (x.header.opcode == SY_OPCODE_LOAD) x.transfer.sram += 2 * i;
      sy_assemble_with_waits(assembler, x);
    }
    for (int64_t i = 0; i < 4; i++) {  // each waits for the one before to retire
      sy_instruction x = fill;
      x.vector.rows = 1 + (round + i) % ROUNDS;
      x.header.wait_load = x.header.wait_matmul = x.header.wait_store = SY_NO_WAIT;
      sy_assemble_with_waits(assembler, x);
    }
  }
}

// The quickest come first, for those who stop at the first failure.
const sy_case_family sy_directed_families[] = {
    {"fields", fields, 2, false},
    {"ragged", ragged, 64, true},
    {"accumulate", accumulate, 2, false},
    {"shared-half", shared_half, 2, false},
    {"read-after-write", read_after_write, SY_TYPE_S32 + 1, false},
    {"handshakes", handshakes, 4, false},
    {"counters", counters, 4, false},
    {"arithmetic", arithmetic, SY_FUNCTION_COUNT, true},
    {"transfers", transfers, 6, true},
    {"boundary", boundary, 1, false},
    {"write-stalls", write_stalls, 1, false},
    {"both-valids", both_valids, 2, true},
    {"early-done", early_done, 1, false},
    {"back-pressure", back_pressure, 2, false},
    {"scaling", scaling, 3, false},
    {"layer", layers, 6, true},
    {"overflow", overflow, 2, true},
    {NULL, NULL, 0, false},
};

const sy_case_family sy_corner_families[] = {
    {"registers", registers, 5, true},
    {"rerun", rerun, 10, true},
    {"far", far, 10, true},
    {"long", long_extent, 3, true},
    {"widest", widest, 1, true},
    {"simultaneous", simultaneous, 2, true},
    {NULL, NULL, 0, false},
};
