// A compiled program on golden's interpreter, which also finds races.
#ifndef SY_TESTS_COMPILER_TRIAL_H
#define SY_TESTS_COMPILER_TRIAL_H

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

extern "C" {
#include "golden/interpreter/interpreter.h"
#include "harness/compiler/compiler.h"
#include "harness/graph/evaluate.h"
}

constexpr int64_t kGibibyte = int64_t{1} << 30;

// Compiles a graph, interprets the program, and compares with the graph's own evaluation.
class Trial {
 public:
  Trial(const sy_kernel_graph &graph, const sy_machine &machine)
      : graph_(graph), machine_(machine) {
    status = sy_kernel_graph_validate(&graph, &error);
    if (status == SY_OK) status = sy_image_build(&graph, &machine, kGibibyte, &image, &error);
  }
  // With this plan, in place of the one that the compiler would find.
  Trial(const sy_kernel_graph &graph, const sy_machine &machine, const sy_plan &plan)
      : graph_(graph), machine_(machine) {
    std::vector<uint64_t> words;
    const sy_sink sink = {encode, &words};
    status = sy_compile_plan(&graph, &machine, &plan, &sink, nullptr, &image.layout, &error);
    if (status == SY_OK) status = sy_image_place(&graph, kGibibyte, &image, &error);
    if (status == SY_OK) status = sy_image_set_program(&image, words.data(), words.size(), &error);
  }
  Trial(const Trial &) = delete;
  Trial &operator=(const Trial &) = delete;
  ~Trial() {
    sy_image_free(&image);
    sy_values_free(&values_);
  }

  // Returns what went wrong, or nothing.
  std::string run() {
    const sy_boot boot = {image.bytes, image.size, image.program_address, image.program_words,
                          image.layout.counters_wait};
    if (status == SY_OK) status = sy_interpret(&machine_.geometry, &boot, &progress, &error);
    if (status == SY_OK) status = sy_evaluate(&graph_, false, &values_, &error);
    if (status != SY_OK) return error.message;
    if (progress.fault != SY_FAULT_NONE) return "fault " + std::to_string(progress.fault);
    for (size_t i = 0; i < graph_.tensor_count; i++) {
      const sy_tensor &tensor = graph_.tensors[i];
      if (tensor.role == SY_ROLE_TEMPORARY) continue;
      std::vector<uint8_t> actual(static_cast<size_t>(sy_tensor_bytes(&tensor)));
      sy_image_read(&image, &graph_, i, actual.data());
      const void *expected = tensor.role == SY_ROLE_INPUT ? tensor.data : values_.data[i];
      if (std::memcmp(actual.data(), expected, actual.size()) != 0) {
        return std::string(tensor.name) + " differs";
      }
    }
    int64_t address = 0;
    uint8_t byte = 0;
    if (sy_image_find_damage(&image, &graph_, &address, &byte)) return "damage";
    return count(SY_COUNTER_SATURATIONS) == static_cast<int64_t>(values_.saturations)
               ? ""
               : "saturations differ";
  }

  int64_t count(sy_counter counter) const {
    return static_cast<int64_t>(progress.counters[counter]);
  }

  sy_status status = SY_OK;
  sy_error error{};
  sy_image image{};
  sy_interpreted progress{};

 private:
  static sy_status encode(void *context, const sy_instruction *instruction, sy_error *error) {
    auto *words = static_cast<std::vector<uint64_t> *>(context);
    uint64_t own[SY_MAX_INSTRUCTION_WORDS];
    SY_TRY(sy_encode(instruction, own, error));
    words->insert(words->end(), own, own + sy_instruction_words(instruction));
    return SY_OK;
  }

  const sy_kernel_graph &graph_;
  sy_machine machine_;
  sy_values values_{};
};

// SYSTOLE_TEST_SEEDS=N makes the random tests a soak.
inline uint64_t seed_count(uint64_t usual) {
  const char *wanted = std::getenv("SYSTOLE_TEST_SEEDS");
  return wanted ? std::strtoull(wanted, nullptr, 10) : usual;
}

#endif
