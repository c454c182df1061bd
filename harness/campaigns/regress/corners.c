// Directed cases for what random programs never reach, as coverage and surviving mutants show it.
#include "base/random.h"
#include "harness/campaigns/regress/families.h"
#include "harness/campaigns/regress/random_program.h"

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

const sy_case_family sy_corner_families[] = {
    {"registers", registers, 5, true}, {"rerun", rerun, 10, true}, {"far", far, 10, true},
    {"long", long_extent, 3, true},    {NULL, NULL, 0, false},
};
