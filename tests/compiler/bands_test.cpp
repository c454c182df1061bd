// However a layer is cut into bands, its program gives the bits of the plain lowering.
#include <gtest/gtest.h>

#include "tests/compiler/random_graph.h"
#include "tests/compiler/trial.h"
#include "tests/support/system.h"
#include "tests/transformer/small_models.h"

extern "C" {
#include "harness/compiler/block/mapping.h"
#include "harness/models/transformer/seeded.h"
#include "harness/models/transformer/transformer.h"
#include "harness/workloads/seeded_pass.h"
}

namespace {

// One or two seeded layers of any family, in either phase.
struct RandomLayers {
  sy_transformer model{};
  sy_seeded_layer seeded{};
  sy_operator_graph g{};
  sy_kernel_graph kernels{};

  RandomLayers(Dice &dice, int64_t array_cols) {
    sy_error error;
    model = built_in_model(kTinyModels[dice.range(0, 2)]);
    const bool decode = sy_is_decoder(&model) && dice.one_in(3);
    const int64_t length = dice.range(1, 40), batch = dice.pick({1, 1, 2, 3, 5});
    g.pass = decode ? sy_pass{batch, 1, length} : sy_pass{batch, length, 0};
    g.with_data = true;
    sy_layer layer{&model};
    layer.int4 = dice.one_in(4);
    layer.two_bytes = dice.one_in(3);
    support::check(sy_seed_layer(&layer, &g.pass, 1, &seeded, &error), error);
    const int64_t rows = sy_pass_rows(&g.pass);
    sy_value x = sy_reals(&g, "input", rows, model.width, SY_ROLE_INPUT, seeded.input);
    layer.positions = sy_add_positions(&g, &model);
    for (int64_t left = dice.pick({1, 1, 2}); left > 0; left--) {
      if (dice.one_in(2) || left > 1) sy_set_scope(&g, "layer %d ", static_cast<int>(left));
      const sy_value out = sy_reals(&g, "output", rows, model.width, SY_ROLE_OUTPUT, nullptr);
      if (sy_is_decoder(&model)) layer.cache = sy_cache(&g, model.attention, seeded.cache);
      x = sy_store(&g, sy_add_stage(&g, &layer, SY_STAGE_LAYER, &seeded.parameters, &x), out);
    }
    support::check(sy_lower(&g, array_cols, false, &kernels, &error), error);
  }
  RandomLayers(const RandomLayers &) = delete;
  RandomLayers &operator=(const RandomLayers &) = delete;
  ~RandomLayers() {
    sy_kernel_graph_free(&kernels);
    sy_operator_graph_free(&g);
    sy_arena_free(&seeded.arena);
  }
};

sy_plan random_plan(Dice &dice, int64_t kv_heads) {
  const auto size = [&](int64_t most) { return dice.one_in(3) ? 0 : dice.range(1, most); };
  sy_plan plan{};
  plan.bands = {size(60), size(20), size(20), size(10), size(kv_heads)};
  plan.bands.forms = static_cast<unsigned>(dice.range(0, 2 * SY_FORM_SCORES_TWICE - 1));
  plan.bands.hidden_parts = size(SY_MOST_PARTS);
  plan.tactics = static_cast<unsigned>(dice.range(0, SY_TACTIC_END - 1));
  return plan;
}

TEST(Bands, AnyPlanGivesThePlainLoweringsBits) {
  for (uint64_t seed = 0; seed < seed_count(60); seed++) {
    Dice dice(seed);
    sy_machine machine = random_machine(dice);
    if (machine.geometry.sram_kib < 1024) {
      machine.weights_in_sram = machine.activations_in_sram = false;
    }
    const RandomLayers layers(dice, machine.geometry.cols);
    const sy_plan plan = random_plan(dice, layers.model.attention.kv_heads);
    EXPECT_EQ(Trial(layers.kernels, machine, plan).run(), "") << "seed " << seed;
  }
}

// The first program of a seeded layer with a window, a cap, norms by heads, distances or a source.
TEST(Bands, SoDoTheOtherKindsOfAttention) {
  const support::Folder folder;
  const char *const names[] = {"gemma2", "mistral", "qwen3", "t5", "whisper"};
  for (uint64_t seed = 0; seed < seed_count(40); seed++) {
    Dice dice(seed);
    sy_machine machine = random_machine(dice);
    machine.weights_in_sram = machine.activations_in_sram = false;
    sy_error error;
    sy_scenario scenario{};
    const std::string path = folder.write("config.json", kSmallModels.at(names[seed % 5]));
    support::check(sy_transformer_read(path.c_str(), &scenario.model, &error), error);
    const int64_t length = dice.range(1, 30), batch = dice.pick({1, 1, 2, 3});
    scenario.pass = dice.one_in(3) ? sy_pass{batch, 1, length} : sy_pass{batch, length, 0};
    if (sy_has_encoder(&scenario.model)) scenario.source_tokens = dice.range(1, 23);
    sy_request request{};
    request.machine = &machine;
    request.max_memory = INT64_MAX;
    sy_seeded_pass pass{};
    sy_graphs graphs{};
    graphs.operators.with_data = true;
    support::check(sy_seeded_pass_open(&request, &scenario, dice.one_in(3), true, &pass, &error),
                   error);
    pass.model.form.split = pass.run.walk.form.split =
        seed % 2 == 1 && !pass.model.form.int4 && scenario.model.attention.latent_width == 0;
    support::check(sy_seeded_pass_build(&request, &pass, &graphs.operators, &error), error);
    support::check(
        sy_lower(&graphs.operators, machine.geometry.cols, false, &graphs.kernels, &error), error);
    const sy_plan plan = random_plan(dice, scenario.model.attention.kv_heads);
    EXPECT_EQ(Trial(graphs.kernels, machine, plan).run(), "") << "seed " << seed;
    sy_graphs_free(&graphs);
    sy_seeded_pass_free(&pass);
  }
}

}  // namespace
