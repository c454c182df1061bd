// Seeded random cases for the predictor: programs, GEMMs and layers, on DRAM of any speed. They
// have no stress and no faults, of which the predictor knows nothing.
#include <inttypes.h>
#include <stdio.h>

#include "harness/campaigns/regress/draw.h"
#include "harness/campaigns/regress/prediction.h"
#include "harness/campaigns/regress/random_program.h"

// From a sixteenth of the bus's speed to twice that speed, and latencies up to where the DMAs
// cannot keep enough in flight.
static void draw_dram(sy_generator *gen, sy_dram_timing *dram) {
  if (sy_one_in(gen, 4)) return;
  dram->cycles = 16;
  dram->bytes = sy_draw(gen, 1, 32) * gen->geometry.bus_bytes;
  const int64_t longest = sy_one_in(gen, 4) ? 600 : sy_one_in(gen, 3) ? 2 : 100;
  dram->latency = sy_draw(gen, 0, longest);
}

static void draw_gemm(sy_generator *gen, sy_case *test) {
  const sy_geometry *g = &gen->geometry;
  const int64_t tiles = sy_one_in(gen, 2) ? 24 : 4;
  const int64_t m = sy_draw(gen, 1, sy_one_in(gen, 3) ? g->rows : 20 * tiles);
  const int64_t n = sy_draw(gen, 1, tiles * g->cols);
  const int64_t k = sy_draw(gen, 1, tiles * g->rows);
  test->workload = "gemm";
  test->sizes[0] = (sy_case_size){"m", m};
  test->sizes[1] = (sy_case_size){"n", n};
  test->sizes[2] = (sy_case_size){"k", k};
  if (sy_one_in(gen, 2)) {
    snprintf(test->options, sizeof test->options, "--bias 7 --multiplier 3 --shift 12");
  }
  const int64_t padding = 2 * sy_line_bytes(g);
  const bool roomy = k * (n + padding) + m * (k + 4 * n + 2 * padding) < 512 * g->sram_kib;
  test->machine.weights_in_sram = sy_one_in(gen, 2) && roomy;
  test->machine.activations_in_sram = sy_one_in(gen, 2) && roomy;
}

static void draw_layer(sy_generator *gen, sy_case *test) {
  static const char *const models[] = {"tiny", "tiny-llama", "tiny-bert"};
  const bool decode = sy_one_in(gen, 2);
  test->workload = sy_one_in(gen, 5) ? "tiles" : "layer";
  const int64_t seq = sy_draw(gen, 1, decode ? 40 : gen->geometry.rows + 4);
  const int64_t batch = sy_draw(gen, 1, 3);
  test->sizes[0] = (sy_case_size){"seq", seq};
  test->sizes[1] = (sy_case_size){"batch", batch};
  snprintf(test->options, sizeof test->options, "--model %s --phase %s",
           models[sy_draw(gen, 0, SY_LENGTH(models) - 1)], decode ? "decode" : "prefill");
}

static void make_case(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)number;  // it has become the case's seed
  sy_generator gen = {.random = {~test->seed}, .geometry = test->machine.geometry};
  test->predicted = true;
  draw_dram(&gen, &test->machine.dram);
  const int64_t kind = sy_draw(&gen, 0, 2);
  if (kind == 0) {
    const int64_t length = sy_draw(&gen, 1, 200);
    sy_assemble_random(assembler, sy_random_next(&gen.random), length);
    return;
  }
  test->machine.overlap = !sy_one_in(&gen, 6);
  test->machine.weight_bits = sy_one_in(&gen, 5) ? 4 : 8;
  (kind == 1 ? draw_gemm : draw_layer)(&gen, test);
}

const sy_case_family sy_predictor_family = {"predictor", make_case, 0, true};
