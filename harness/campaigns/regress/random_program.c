// Seeded random programs.
#include "harness/campaigns/regress/random_program.h"

#include "golden/isa/format.h"
#include "harness/campaigns/regress/draw.h"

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

static void add_instruction(sy_assembler *assembler, sy_generator *gen, int64_t opcode,
                            bool small) {
  sy_instruction x = {.header = {.opcode = opcode, .op = sy_draw(gen, 0, SY_HEADER_OP_MAX)}};
  x.header.wait_load = draw_wait(gen);
  x.header.wait_matmul = draw_wait(gen);
  x.header.wait_vector = draw_wait(gen);
  x.header.wait_store = draw_wait(gen);
  if (opcode == SY_OPCODE_MATMUL) {
    x.matmul = sy_draw_matmul(gen, small);
  } else if (opcode == SY_OPCODE_VECTOR) {
    sy_draw_vector(gen, small, &x);
  } else if (opcode == SY_OPCODE_BARRIER) {
    x.barrier.counting = sy_one_in(gen, 2) ? SY_COUNTING_START : sy_draw(gen, 0, SY_COUNTING_STOP);
  } else {
    x.transfer = sy_draw_transfer(gen, small);
  }
  sy_assemble_with_waits(assembler, x);
  if (sy_one_in(gen, 8) && assembler->status == SY_OK) {
    add_junk(gen, &x, assembler->words->items + assembler->words->count);
  }
}

void sy_assemble_random(sy_assembler *assembler, uint64_t seed, int64_t length) {
  static const int64_t opcodes[] = {SY_OPCODE_LOAD,   SY_OPCODE_MATMUL, SY_OPCODE_MATMUL,
                                    SY_OPCODE_VECTOR, SY_OPCODE_VECTOR, SY_OPCODE_STORE};
  sy_generator gen = draw_generator(&assembler->hazards.geometry, seed);
  fill_working_set(assembler, &gen);
  for (int64_t i = 0; i < length; i++) {
    int64_t opcode = opcodes[sy_draw(&gen, 0, SY_LENGTH(opcodes) - 1)];
    if (sy_one_in(&gen, 60)) {  // more in a row than the unit's queue holds
      for (int n = 0; n < SY_QUEUE_DEPTH + 4; n++) add_instruction(assembler, &gen, opcode, true);
    }
    if (sy_one_in(&gen, 20)) opcode = SY_OPCODE_BARRIER;
    add_instruction(assembler, &gen, opcode, sy_one_in(&gen, 6));
  }
  sy_assemble_store(assembler,
                    sy_one_row(SY_DATA_BYTES - gen.sram_bytes, gen.sram, gen.sram_bytes));
}
