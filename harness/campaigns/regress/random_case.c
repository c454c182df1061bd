// Seeded random cases: mostly programs, and also GEMMs and transformer layers, under random stress.
#include <inttypes.h>
#include <stdio.h>

#include "harness/campaigns/regress/draw.h"
#include "harness/campaigns/regress/families.h"
#include "harness/campaigns/regress/random_program.h"

static void draw_stress(sy_generator *gen, sy_case *test) {
  sy_dram_timing *dram = &test->machine.dram;
  const int64_t bus = gen->geometry.bus_bytes;
  if (sy_one_in(gen, 2)) {  // in quarters of a byte, and often the bus's full speed
    dram->bytes = sy_min(4 * bus, sy_draw(gen, bus, 8 * bus));
    dram->cycles = 4;
    dram->latency = sy_draw(gen, 1, sy_one_in(gen, 2) ? 4 : 100);
  }
  sy_stress *stress = &test->stress;
  if (sy_one_in(gen, 2)) stress->stall_percent = (int)sy_draw(gen, 1, 90);
  if (sy_one_in(gen, 3)) stress->extra_latency = sy_draw(gen, 1, 100);
  stress->reorder = sy_one_in(gen, 2);
  stress->wait_for_both = sy_one_in(gen, 4);
  if (sy_one_in(gen, 10)) stress->reset_cycle = (uint64_t)sy_draw(gen, 1, 1500);
}

static void draw_program(sy_generator *gen, sy_case *test, sy_assembler *assembler) {
  const int64_t length = sy_draw(gen, 1, 80);
  sy_assemble_random(assembler, sy_random_next(&gen->random), length);
  if (sy_one_in(gen, 8)) {
    sy_assemble_fault(assembler, sy_random_next(&gen->random));
  } else if (!test->stress.reset_cycle && sy_one_in(gen, 12)) {
    // Each transfer is at least one burst, so the error is sure to happen.
    const bool on_read = sy_one_in(gen, 2);
    const size_t transfers =
        assembler->hazards.order.units[on_read ? SY_UNIT_LOAD : SY_UNIT_STORE].count;
    const uint64_t burst = (uint64_t)sy_draw(gen, 1, sy_max(1, (int64_t)transfers));
    *(on_read ? &test->stress.failing_read : &test->stress.failing_write) = burst;
  }
}

// Often near the array's side, and now and then far beyond it.
static int64_t draw_side(sy_generator *gen, int64_t side) {
  return sy_one_in(gen, 4) ? sy_draw(gen, 1, 4 * side + 40) : sy_draw_extent(gen, side, INT32_MAX);
}

static void draw_gemm(sy_generator *gen, sy_case *test) {
  sy_machine *machine = &test->machine;
  const int64_t m = draw_side(gen, gen->geometry.rows);
  const int64_t n = draw_side(gen, gen->geometry.cols);
  const int64_t k = draw_side(gen, gen->geometry.rows);
  test->workload = "gemm";
  test->sizes[0] = (sy_case_size){"m", m};
  test->sizes[1] = (sy_case_size){"n", n};
  test->sizes[2] = (sy_case_size){"k", k};
  const int64_t bias = sy_draw(gen, -20000, 20000);
  const int64_t multiplier = sy_draw(gen, 1 << 29, INT32_MAX);
  const int64_t shift = sy_draw(gen, 36, 42);
  if (sy_one_in(gen, 2)) {
    snprintf(test->options, sizeof test->options,
             "--bias %" PRId64 " --multiplier %" PRId64 " --shift %" PRId64, bias, multiplier,
             shift);
  }
  // Resident operands must fit with their padding, and leave room to work.
  const int64_t padding = 2 * sy_line_bytes(&gen->geometry);
  const int64_t bytes = k * (n + padding) + m * (k + 4 * n + 2 * padding);
  const bool roomy = 4 * bytes < 1024 * gen->geometry.sram_kib;
  machine->weights_in_sram = sy_one_in(gen, 4) && roomy;
  machine->activations_in_sram = sy_one_in(gen, 4) && roomy;
}

static void draw_layer(sy_generator *gen, sy_case *test) {
  static const char *const models[] = {"tiny", "tiny-llama", "tiny-bert"};
  const bool decode = sy_one_in(gen, 2);
  test->workload = sy_one_in(gen, 4) ? "tiles" : "layer";
  test->sizes[0] = (sy_case_size){"seq", sy_draw(gen, 1, decode ? 40 : gen->geometry.rows / 2 + 2)};
  test->sizes[1] = (sy_case_size){"batch", sy_draw(gen, 1, 2)};
  snprintf(test->options, sizeof test->options, "--model %s --phase %s",
           models[sy_draw(gen, 0, SY_LENGTH(models) - 1)], decode ? "decode" : "prefill");
}

static void random_case(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;  // it has become the case's seed
  sy_generator gen = {.random = {~test->seed}, .geometry = test->machine.geometry};
  draw_stress(&gen, test);
  const int64_t kind = sy_draw(&gen, 0, 99);
  if (kind < 70) {
    draw_program(&gen, test, assembler);
    return;
  }
  test->machine.overlap = !sy_one_in(&gen, 6);
  test->machine.weight_bits = sy_one_in(&gen, 5) ? 4 : 8;
  if (kind < 96) {
    draw_gemm(&gen, test);
  } else {
    draw_layer(&gen, test);
  }
}

const sy_case_family sy_random_family = {"random", random_case, 0, true};
