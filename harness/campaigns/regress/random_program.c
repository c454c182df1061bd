// Seeded random programs.
#include "harness/campaigns/regress/random_program.h"

#include "golden/isa/format.h"
#include "harness/campaigns/regress/draw.h"

// At the start or the end of a memory, across its middle, or anywhere.
static int64_t draw_start(sy_arena *arena, int64_t size, int64_t total) {
  const int64_t choices[] = {0, total - size, (total - size) / 2, sy_draw(arena, 0, total - size)};
  return choices[sy_draw(arena, 0, SY_LENGTH(choices) - 1)];
}

static sy_arena draw_arena(const sy_geometry *g, uint64_t seed) {
  sy_arena arena = {.random = {seed}, .geometry = *g};
  const int64_t roomy = sy_clamp(8 * g->rows * g->cols, 2048, SY_DATA_BYTES / 2);
  arena.sram_bytes = sy_min(sy_draw(&arena, 1024, roomy), 1024 * g->sram_kib);
  arena.sram = draw_start(&arena, arena.sram_bytes, 1024 * g->sram_kib);
  arena.acc_rows = sy_min(sy_draw(&arena, 4, 4 * g->rows + 8), g->acc_rows);
  arena.acc = draw_start(&arena, arena.acc_rows, g->acc_rows);
  // A table takes a cycle for each entry to fill, so most programs have one or none.
  for (int i = 0; i < SY_TABLES; i++) arena.tables |= (unsigned)sy_one_in(&arena, 5) << i;
  return arena;
}

static void fill_arena(sy_assembler *assembler, sy_arena *arena) {
  // The int32 values of DRAM stay aligned in SRAM.
  const int64_t dram = 4 * sy_draw(arena, 0, (SY_DATA_BYTES - arena->sram_bytes) / 4 - 1);
  sy_assemble_load(assembler, sy_one_row(dram + arena->sram % 4, arena->sram, arena->sram_bytes));
  const int64_t rows_apart = arena->acc_rows < 1024;
  sy_assemble_matmul(assembler, (sy_matmul){.a = arena->sram,
                                            .a_pitch = rows_apart,
                                            .w = arena->sram + 64,
                                            .m = arena->acc_rows,
                                            .n = arena->geometry.cols,
                                            .k = 1,
                                            .acc = arena->acc});
  for (int64_t i = 0; i < SY_TABLES; i++) {
    if (!(arena->tables >> i & 1)) continue;
    const sy_instruction fill = {
        .header.opcode = SY_OPCODE_VECTOR,
        .vector = {.rows = 1, .cols = SY_TABLE_ENTRIES, .inputs = 1, .steps = 1, .store = 1},
        .out = {i * SY_TABLE_ENTRIES, 0, 1, SY_TYPE_S16, SY_SPACE_TABLE},
        .in = {{arena->sram + 100 * i, 0, 1, SY_TYPE_S16, SY_SPACE_SRAM}}};
    sy_assemble(assembler, fill);
  }
}

// Sets bits that belong to no field, in the instruction that ends at `end`.
static void add_junk(sy_arena *arena, const sy_instruction *instruction, uint64_t *end) {
  uint64_t *words = end - sy_instruction_words(instruction);
  sy_part parts[SY_MAX_PARTS];
  const size_t count = sy_instruction_parts(instruction, parts);
  for (const sy_part *part = parts; part < parts + count; part++) {
    for (size_t word = 0; word < part->format->words; word++) {
      uint64_t junk = sy_random_next(&arena->random);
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
static int64_t draw_wait(sy_arena *arena) {
  if (!sy_one_in(arena, 10)) return SY_NO_WAIT;
  return sy_draw(arena, 0, sy_one_in(arena, 4) ? SY_NO_WAIT : 2);
}

static void add_instruction(sy_assembler *assembler, sy_arena *arena, int64_t opcode, bool small) {
  sy_instruction x = {.header = {.opcode = opcode, .op = sy_draw(arena, 0, SY_HEADER_OP_MAX)}};
  x.header.wait_load = draw_wait(arena);
  x.header.wait_matmul = draw_wait(arena);
  x.header.wait_vector = draw_wait(arena);
  x.header.wait_store = draw_wait(arena);
  if (opcode == SY_OPCODE_MATMUL) {
    x.matmul = sy_draw_matmul(arena, small);
  } else if (opcode == SY_OPCODE_VECTOR) {
    sy_draw_vector(arena, small, &x);
  } else if (opcode == SY_OPCODE_BARRIER) {
    x.barrier.counting =
        sy_one_in(arena, 2) ? SY_COUNTING_START : sy_draw(arena, 0, SY_COUNTING_STOP);
  } else {
    x.transfer = sy_draw_transfer(arena, small);
  }
  sy_assemble_with_waits(assembler, x);
  if (sy_one_in(arena, 8) && assembler->status == SY_OK) {
    add_junk(arena, &x, assembler->words->items + assembler->words->count);
  }
}

void sy_assemble_random(sy_assembler *assembler, uint64_t seed, int64_t length) {
  static const int64_t opcodes[] = {SY_OPCODE_LOAD,   SY_OPCODE_MATMUL, SY_OPCODE_MATMUL,
                                    SY_OPCODE_VECTOR, SY_OPCODE_VECTOR, SY_OPCODE_STORE};
  sy_arena arena = draw_arena(&assembler->hazards.geometry, seed);
  fill_arena(assembler, &arena);
  for (int64_t i = 0; i < length; i++) {
    int64_t opcode = opcodes[sy_draw(&arena, 0, SY_LENGTH(opcodes) - 1)];
    if (sy_one_in(&arena, 60)) {  // more in a row than the unit's queue holds
      for (int n = 0; n < SY_QUEUE_DEPTH + 4; n++) add_instruction(assembler, &arena, opcode, true);
    }
    if (sy_one_in(&arena, 20)) opcode = SY_OPCODE_BARRIER;
    add_instruction(assembler, &arena, opcode, sy_one_in(&arena, 6));
  }
  sy_assemble_store(assembler,
                    sy_one_row(SY_DATA_BYTES - arena.sram_bytes, arena.sram, arena.sram_bytes));
}
