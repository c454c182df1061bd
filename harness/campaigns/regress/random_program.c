// Random legal instructions, and programs of them. Fields that an instruction does not use are
// random too. `small` keeps the extents tiny.
#include "harness/campaigns/regress/random_program.h"

#include "golden/isa/format.h"

int64_t sy_draw_extent(sy_generator *gen, int64_t unit, int64_t most) {
  const int64_t multiple = unit * sy_draw(gen, 1, 2);
  const int64_t anything = sy_draw(gen, 1, 3 * unit);
  const int64_t choices[] = {1, multiple - 1, multiple, multiple, multiple + 1, anything, anything};
  return sy_clamp(choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)], 1, most);
}

// `stripe` is the distance at which the same bank or bus lane comes round again.
static int64_t draw_pitch(sy_generator *gen, int64_t bytes, int64_t stripe) {
  const int64_t overlapping = sy_draw(gen, 0, bytes);
  const int64_t loose = bytes + sy_draw(gen, 1, 9);
  const int64_t choices[] = {bytes, bytes, loose, loose, sy_round_up(bytes, stripe), overlapping};
  return choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)];
}

typedef struct {
  int64_t address, pitch;
} placement;

// Places `rows` rows of `bytes` bytes in the working set, where one row must fit. Rows may overlap.
static placement draw_placement(sy_generator *gen, int64_t rows, int64_t bytes) {
  const int64_t line = sy_line_bytes(&gen->geometry);
  const int64_t stripe = sy_one_in(gen, 2) ? line : line * gen->geometry.banks;
  int64_t pitch = draw_pitch(gen, bytes, stripe);
  if (rows == 1) {
    pitch = sy_draw(gen, 0, SY_TRANSFER_SRAM_PITCH_MAX);
  } else {
    pitch = sy_min(pitch, (gen->sram_bytes - bytes) / (rows - 1));
  }
  const int64_t first = gen->sram;
  const int64_t last = first + gen->sram_bytes - bytes - (rows - 1) * pitch;
  const int64_t anywhere = sy_draw(gen, first, last);
  const int64_t aligned = sy_max(first, anywhere / line * line);
  const int64_t choices[] = {first, last, aligned, aligned, anywhere, anywhere, anywhere, anywhere};
  return (placement){choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)], pitch};
}

// Often across or up to a 4 KiB boundary, and among few enough pages that stores and loads meet.
static int64_t draw_dram_address(sy_generator *gen, int64_t bytes, int64_t span) {
  const int64_t boundary = 4096 * sy_draw(gen, 1, 2);
  const int64_t across = boundary - sy_draw(gen, 0, bytes);
  const int64_t anywhere = sy_draw(gen, 0, SY_DATA_BYTES);
  const int64_t aligned = anywhere / gen->geometry.bus_bytes * gen->geometry.bus_bytes;
  const int64_t choices[] = {boundary - bytes, across, across, anywhere, anywhere, aligned};
  return sy_clamp(choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)], 0, SY_DATA_BYTES - span);
}

static sy_transfer draw_transfer(sy_generator *gen, bool small) {
  const int64_t bus = gen->geometry.bus_bytes;
  sy_transfer t = {.traffic = sy_draw(gen, 0, SY_TRAFFIC_COUNT - 1)};
  t.bytes = sy_draw_extent(gen, sy_one_in(gen, 3) ? 4 : bus, small ? bus : 1024);
  t.rows = sy_draw(gen, 1, small ? 1 : 6);
  if (!small && sy_one_in(gen, 8)) {  // long rows, or more short ones than bursts may be in flight
    const bool tall = sy_one_in(gen, 2);
    t.bytes = sy_draw(gen, 1, tall ? 4 : sy_min(gen->sram_bytes, 4096));
    t.rows = tall ? sy_draw(gen, 100, 200) : sy_draw(gen, 1, 2);
  }
  const placement sram = draw_placement(gen, t.rows, t.bytes);
  t.sram = sram.address;
  t.sram_pitch = sram.pitch;
  t.dram_pitch = draw_pitch(gen, t.bytes, t.rows <= 6 && sy_one_in(gen, 3) ? 4096 : bus);
  if (t.rows == 1) t.dram_pitch = sy_draw(gen, 0, SY_TRANSFER_DRAM_PITCH_MAX);
  t.dram = draw_dram_address(gen, t.bytes, t.bytes + (t.rows - 1) * t.dram_pitch);
  return t;
}

static sy_matmul draw_matmul(sy_generator *gen, bool small) {
  const sy_geometry *g = &gen->geometry;
  sy_matmul m = {.a_unsigned = sy_one_in(gen, 2)};
  m.accumulate = sy_one_in(gen, 2);
  m.serial = sy_one_in(gen, 5);
  m.w_transposed = sy_one_in(gen, 3);
  m.w_int4 = !m.w_transposed && sy_one_in(gen, 3);
  m.k = sy_draw_extent(gen, g->rows, small ? g->rows : 1024);
  m.n = sy_draw_extent(gen, g->cols, small ? g->cols : gen->acc_rows * g->cols);
  const int64_t col_tiles = sy_ceil_div(m.n, g->cols);
  m.m = sy_draw_extent(gen, sy_weight_port_rows(g), small ? 2 : gen->acc_rows / col_tiles);
  m.acc = gen->acc + sy_draw(gen, 0, gen->acc_rows - m.m * col_tiles);
  const placement a = draw_placement(gen, m.m, m.k);
  const placement w = m.w_transposed
                          ? draw_placement(gen, m.n, m.k)
                          : draw_placement(gen, m.k, m.w_int4 ? sy_ceil_div(m.n, 2) : m.n);
  m.a = a.address;
  m.a_pitch = a.pitch;
  m.w = w.address;
  m.w_pitch = w.pitch;
  return m;
}

typedef struct {
  int64_t first, end;  // bytes of SRAM
} span;

static span span_of(const sy_operand *operand, int64_t rows, int64_t cols) {
  const int64_t last = (rows - 1) * operand->row_stride + (cols - 1) * operand->col_stride;
  return (span){operand->address, operand->address + last + sy_type_bytes(operand->type)};
}

// What the instruction writes, which its other operands keep clear of.
typedef struct {
  span spans[3];
  size_t count;
} written;

static bool is_clear(const written *taken, span wanted) {
  for (size_t i = 0; i < taken->count; i++) {
    if (wanted.first < taken->spans[i].end && taken->spans[i].first < wanted.end) return false;
  }
  return true;
}

// Any legal bits, for an operand or a field that is not used.
static sy_operand draw_unused(sy_generator *gen) {
  sy_operand operand = {.address = sy_draw(gen, 0, SY_OPERAND_ADDRESS_MAX)};
  operand.row_stride = sy_draw(gen, 0, SY_OPERAND_ROW_STRIDE_MAX);
  operand.col_stride = sy_draw(gen, 0, SY_OPERAND_COL_STRIDE_MAX);
  operand.type = sy_draw(gen, 0, SY_TYPE_COUNT - 1);
  return operand;
}

static sy_operand draw_in_sram(sy_generator *gen, int64_t rows, int64_t cols) {
  sy_operand operand = draw_unused(gen);
  const int64_t size = sy_type_bytes(operand.type);
  const int64_t strides[] = {size, size, size, size, size, 0, 0, sy_draw(gen, 1, 9)};
  if (cols > 1 || sy_one_in(gen, 2)) {
    operand.col_stride = strides[sy_draw(gen, 0, SY_LENGTH(strides) - 1)];
    operand.col_stride = sy_min(operand.col_stride, (gen->sram_bytes - size) / cols);
  }
  const bool one_row = sy_one_in(gen, 4);
  const placement place =
      draw_placement(gen, one_row ? 1 : rows, (cols - 1) * operand.col_stride + size);
  operand.address = place.address;
  operand.row_stride = one_row ? 0 : place.pitch;
  return operand;
}

static sy_operand draw_in_table(sy_generator *gen, const sy_vector *v) {
  sy_operand operand = {.type = SY_TYPE_S16, .space = SY_SPACE_TABLE};
  operand.col_stride = sy_draw(gen, 0, 2);
  operand.row_stride = sy_draw(gen, 0, 40);
  const int64_t last = (v->rows - 1) * operand.row_stride + (v->cols - 1) * operand.col_stride;
  operand.address = sy_draw(gen, 0, SY_TABLES * SY_TABLE_ENTRIES - 1 - last);
  return operand;
}

// Cuts the extent to what the working set's accumulators hold.
static sy_operand draw_in_accumulators(sy_generator *gen, sy_vector *v) {
  sy_operand operand = draw_unused(gen);
  v->rows = sy_min(v->rows, gen->acc_rows);
  const int64_t more_tiles = (v->cols - 1) / gen->geometry.cols;
  const int64_t spare = gen->acc_rows - v->rows;
  if (more_tiles > 0) operand.row_stride = sy_draw(gen, 0, spare / more_tiles);
  operand.address = gen->acc + sy_draw(gen, 0, spare - more_tiles * operand.row_stride);
  operand.type = SY_TYPE_S32;
  operand.space = SY_SPACE_ACC;
  return operand;
}

static bool draw_half(sy_generator *gen, int64_t rows, written *taken, sy_operand *half) {
  const placement place = draw_placement(gen, rows, 4);
  half->address = place.address;
  half->row_stride = place.pitch;
  const span bytes = {place.address, place.address + (rows - 1) * place.pitch + 4};
  const bool usable = (rows == 1 || place.pitch >= 4) && is_clear(taken, bytes);
  if (usable) taken->spans[taken->count++] = bytes;
  return usable;
}

static bool repeats_an_element(const sy_operand *operand, const sy_vector *v) {
  const span row = span_of(operand, 1, v->cols);
  return (v->cols > 1 && operand->col_stride < sy_type_bytes(operand->type)) ||
         (v->rows > 1 && operand->row_stride < row.end - row.first);
}

static bool draw_input(sy_generator *gen, const sy_instruction *x, const written *taken,
                       sy_operand *input) {
  const sy_vector *v = &x->vector;
  if (v->store && x->out.space == SY_SPACE_SRAM && !repeats_an_element(&x->out, v) &&
      sy_one_in(gen, 8)) {
    *input = x->out;
    return true;
  }
  for (int attempt = 0; attempt < 8; attempt++) {
    *input = draw_in_sram(gen, v->rows, v->cols);
    if (is_clear(taken, span_of(input, v->rows, v->cols))) return true;
  }
  return false;
}

// Returns false if the operands got in each other's way.
static bool draw_operands(sy_generator *gen, sy_instruction *x) {
  sy_vector *v = &x->vector;
  const bool from_accumulators = v->inputs > 0 && sy_one_in(gen, 2);
  if (from_accumulators) x->in[0] = draw_in_accumulators(gen, v);
  x->out = draw_unused(gen);
  x->low = draw_unused(gen);
  x->high = draw_unused(gen);
  written taken = {0};
  if (v->store && sy_one_in(gen, 12)) {
    x->out = draw_in_table(gen, v);
  } else if (v->store) {
    x->out = draw_in_sram(gen, v->rows, v->cols);
    taken.spans[taken.count++] = span_of(&x->out, v->rows, v->cols);
  }
  if (v->reduction != SY_REDUCTION_NONE &&
      !(draw_half(gen, v->rows, &taken, &x->low) && draw_half(gen, v->rows, &taken, &x->high))) {
    return false;
  }
  for (int64_t i = from_accumulators; i < v->inputs; i++) {
    if (!draw_input(gen, x, &taken, &x->in[i])) return false;
  }
  return true;
}

static int64_t draw_source(sy_generator *gen, const sy_vector *v, bool may_be_imm) {
  if (v->inputs > 0 && sy_one_in(gen, 2)) return sy_draw(gen, 0, v->inputs - 1);
  if (may_be_imm && sy_one_in(gen, 2)) return SY_SOURCE_IMM;
  return sy_draw(gen, SY_SOURCE_R0, SY_SOURCE_R3);
}

static sy_step draw_step(sy_generator *gen, const sy_instruction *x) {
  sy_step step = {.table = sy_draw(gen, 0, SY_TABLES - 1)};
  const unsigned tables = x->out.space == SY_SPACE_TABLE ? 0 : gen->tables;
  step.function = sy_draw(gen, 0, SY_FUNCTION_COUNT - (tables ? 1 : 2));
  if (!tables && step.function >= SY_FUNCTION_TABLE) step.function++;
  while (step.function == SY_FUNCTION_TABLE && !(tables >> step.table & 1)) {
    step.table = (step.table + 1) % SY_TABLES;
  }
  step.dest = sy_draw(gen, 0, SY_LANE_REGISTERS - 1);
  step.a = draw_source(gen, &x->vector, true);
  step.b = draw_source(gen, &x->vector, true);
  step.s = sy_one_in(gen, 2) ? SY_SOURCE_IMM : draw_source(gen, &x->vector, false);
  step.shift = sy_draw(gen, 0, sy_one_in(gen, 2) ? 12 : SY_STEP_SHIFT_MAX);
  step.imm = sy_draw(gen, INT32_MIN, INT32_MAX);
  step.imm >>= sy_draw(gen, 0, 31);
  if (sy_one_in(gen, 4)) step.imm = sy_corners[sy_draw(gen, 0, SY_CORNERS - 1)];
  return step;
}

// Few as a rule, and now and then the limit.
static int64_t draw_count(sy_generator *gen, int64_t low, int64_t limit) {
  if (sy_one_in(gen, 12)) return limit;
  return sy_draw(gen, low, sy_one_in(gen, 4) ? limit : 3);
}

static sy_vector draw_shape(sy_generator *gen, bool small) {
  const sy_geometry *g = &gen->geometry;
  sy_vector v = {.rows = sy_draw_extent(gen, 3, small ? 1 : 9)};
  v.cols = sy_draw_extent(gen, sy_one_in(gen, 2) ? g->lanes : g->cols, small ? 4 : 800);
  v.inputs = draw_count(gen, 0, SY_MAX_INPUTS);
  v.steps = draw_count(gen, 1, SY_MAX_STEPS);
  v.store = !sy_one_in(gen, 6);
  if (sy_one_in(gen, 2)) v.reduction = sy_draw(gen, 1, SY_REDUCTION_COUNT - 1);
  v.resume = sy_one_in(gen, 2);
  v.finish = sy_one_in(gen, 2);
  v.masked = sy_one_in(gen, 3);
  v.mask_step = sy_one_in(gen, 2);
  v.mask_length = sy_draw(gen, -v.rows, v.cols + 1);
  if (sy_one_in(gen, 6)) v.mask_length = sy_corners[sy_draw(gen, 0, SY_CORNERS - 1)];
  return v;
}

static void draw_vector(sy_generator *gen, bool small, sy_instruction *instruction) {
  sy_vector *v = &instruction->vector;
  do {
    *v = draw_shape(gen, small);
  } while (!draw_operands(gen, instruction));
  // Most steps take up the one before, so that a wrong result reaches the output.
  for (int64_t i = 0; i < v->steps; i++) {
    sy_step *step = &instruction->step[i];
    *step = draw_step(gen, instruction);
    if (i == 0 || sy_one_in(gen, 4)) continue;
    *(sy_one_in(gen, 4) ? &step->b : &step->a) = SY_SOURCE_R0 + step[-1].dest;
  }
  v->reduce_from = SY_SOURCE_R0 + instruction->step[v->steps - 1].dest;
  if (sy_one_in(gen, 2)) v->reduce_from = draw_source(gen, v, false);
  if (v->reduction == SY_REDUCTION_NONE) v->reduce_from = sy_draw(gen, 0, SY_SOURCE_IMM);
}

// At the start or the end of a memory, across its middle, or anywhere.
static int64_t draw_start(sy_generator *gen, int64_t size, int64_t total) {
  const int64_t choices[] = {0, total - size, (total - size) / 2, sy_draw(gen, 0, total - size)};
  return choices[sy_draw(gen, 0, SY_LENGTH(choices) - 1)];
}

static sy_generator draw_generator(const sy_geometry *g, uint64_t seed) {
  sy_generator gen = {.random = {seed}, .geometry = *g};
  const int64_t roomy = sy_clamp(8 * g->rows * g->cols, 2048, SY_DATA_BYTES / 2);
  gen.sram_bytes = sy_min(sy_draw(&gen, 1024, roomy), 1024 * g->sram_kib);
  gen.sram = draw_start(&gen, gen.sram_bytes, 1024 * g->sram_kib);
  gen.acc_rows = sy_min(sy_draw(&gen, 4, 4 * g->rows + 8), g->acc_rows);
  gen.acc = draw_start(&gen, gen.acc_rows, g->acc_rows);
  // A table takes a cycle for each entry to fill, so most programs have one or none.
  for (int i = 0; i < SY_TABLES; i++) gen.tables |= (unsigned)sy_one_in(&gen, 5) << i;
  return gen;
}

static void fill_working_set(sy_assembler *assembler, sy_generator *gen) {
  // The int32 values of DRAM stay aligned in SRAM.
  const int64_t dram = 4 * sy_draw(gen, 0, (SY_DATA_BYTES - gen->sram_bytes) / 4 - 1);
  sy_assemble_load(assembler, sy_one_row(dram + gen->sram % 4, gen->sram, gen->sram_bytes));
  const int64_t rows_apart = gen->acc_rows < 1024;
  sy_assemble_matmul(assembler, (sy_matmul){.a = gen->sram,
                                            .a_pitch = rows_apart,
                                            .w = gen->sram + 64,
                                            .m = gen->acc_rows,
                                            .n = gen->geometry.cols,
                                            .k = 1,
                                            .acc = gen->acc});
  for (int64_t i = 0; i < SY_TABLES; i++) {
    if (!(gen->tables >> i & 1)) continue;
    const sy_instruction fill = {
        .header.opcode = SY_OPCODE_VECTOR,
        .vector = {.rows = 1, .cols = SY_TABLE_ENTRIES, .inputs = 1, .steps = 1, .store = 1},
        .out = {i * SY_TABLE_ENTRIES, 0, 1, SY_TYPE_S16, SY_SPACE_TABLE},
        .in = {{gen->sram + 100 * i, 0, 1, SY_TYPE_S16, SY_SPACE_SRAM}}};
    sy_assemble(assembler, fill);
  }
}

// Sets bits that belong to no field, in the instruction that ends at `end`.
static void add_junk(sy_generator *gen, const sy_instruction *instruction, uint64_t *end) {
  uint64_t *words = end - sy_instruction_words(instruction);
  sy_part parts[SY_MAX_PARTS];
  const size_t count = sy_instruction_parts(instruction, parts);
  for (const sy_part *part = parts; part < parts + count; part++) {
    for (size_t word = 0; word < part->format->words; word++) {
      uint64_t junk = sy_random_next(&gen->random);
      for (size_t i = 0; i < part->format->field_count; i++) {
        const sy_field *field = &part->format->fields[i];
        if ((size_t)field->first / 64 != word) continue;
        junk &= ~(((UINT64_C(1) << field->bits) - 1) << (field->first % 64));
      }
      *words++ |= junk;
    }
  }
}

// Waits that are not needed, on any unit and of any depth.
static int64_t draw_wait(sy_generator *gen) {
  if (!sy_one_in(gen, 10)) return SY_NO_WAIT;
  return sy_draw(gen, 0, sy_one_in(gen, 4) ? SY_NO_WAIT : 2);
}

static sy_header draw_header(sy_generator *gen, int64_t opcode) {
  sy_header header = {.opcode = opcode, .op = sy_draw(gen, 0, SY_HEADER_OP_MAX)};
  header.wait_load = draw_wait(gen);
  header.wait_matmul = draw_wait(gen);
  header.wait_vector = draw_wait(gen);
  header.wait_store = draw_wait(gen);
  return header;
}

static void add_instruction(sy_assembler *assembler, sy_generator *gen, int64_t opcode,
                            bool small) {
  sy_instruction x = {.header = draw_header(gen, opcode)};
  if (opcode == SY_OPCODE_MATMUL) {
    x.matmul = draw_matmul(gen, small);
  } else if (opcode == SY_OPCODE_VECTOR) {
    draw_vector(gen, small, &x);
  } else if (opcode == SY_OPCODE_BARRIER) {
    x.barrier.counting = sy_one_in(gen, 2) ? SY_COUNTING_START : sy_draw(gen, 0, SY_COUNTING_STOP);
  } else {
    x.transfer = draw_transfer(gen, small);
  }
  sy_assemble_with_waits(assembler, x);
  if (sy_one_in(gen, 8) && assembler->status == SY_OK) {
    add_junk(gen, &x, assembler->words->items + assembler->words->count);
  }
}

void sy_assemble_random_transfer(sy_assembler *assembler, sy_generator *gen, int64_t opcode,
                                 sy_transfer transfer) {
  const sy_header header = draw_header(gen, opcode);
  const placement sram = draw_placement(gen, transfer.rows, transfer.bytes);
  transfer.sram = sram.address;
  transfer.sram_pitch = sram.pitch;
  transfer.traffic = sy_draw(gen, 0, SY_TRAFFIC_COUNT - 1);
  sy_assemble_with_waits(assembler, (sy_instruction){.header = header, .transfer = transfer});
}

sy_generator sy_random_program_open(sy_assembler *assembler, uint64_t seed) {
  sy_generator gen = draw_generator(&assembler->hazards.geometry, seed);
  fill_working_set(assembler, &gen);
  return gen;
}

void sy_random_program_add(sy_assembler *assembler, sy_generator *gen) {
  static const int64_t opcodes[] = {SY_OPCODE_LOAD,   SY_OPCODE_MATMUL, SY_OPCODE_MATMUL,
                                    SY_OPCODE_VECTOR, SY_OPCODE_VECTOR, SY_OPCODE_STORE};
  int64_t opcode = opcodes[sy_draw(gen, 0, SY_LENGTH(opcodes) - 1)];
  if (sy_one_in(gen, 60)) {  // more in a row than the unit's queue holds
    for (int n = 0; n < SY_QUEUE_DEPTH + 4; n++) add_instruction(assembler, gen, opcode, true);
  }
  if (sy_one_in(gen, 20)) opcode = SY_OPCODE_BARRIER;
  add_instruction(assembler, gen, opcode, sy_one_in(gen, 6));
}

void sy_random_program_close(sy_assembler *assembler, const sy_generator *gen) {
  sy_assemble_store(assembler,
                    sy_one_row(SY_DATA_BYTES - gen->sram_bytes, gen->sram, gen->sram_bytes));
}

void sy_assemble_random(sy_assembler *assembler, uint64_t seed, int64_t length) {
  sy_generator gen = sy_random_program_open(assembler, seed);
  for (int64_t i = 0; i < length; i++) sy_random_program_add(assembler, &gen);
  sy_random_program_close(assembler, &gen);
}
