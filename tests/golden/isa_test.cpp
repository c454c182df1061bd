// Encoding, the text form, and the interpreter with the hazards that it finds.
#include <gtest/gtest.h>

#include <cstring>
#include <set>
#include <string>
#include <vector>

#include "tests/support/machines.h"
#include "tests/support/system.h"

extern "C" {
#include "golden/interpreter/interpreter.h"
#include "golden/isa/format.h"
#include "golden/isa/text.h"
#include "harness/campaigns/regress/random_program.h"
}

namespace {

using Code = std::vector<uint64_t>;
using support::contains;
constexpr sy_geometry kChip = support::k3x5.geometry;

sy_status append(void *code, const sy_instruction *instruction, sy_error *error) {
  uint64_t words[SY_MAX_INSTRUCTION_WORDS];
  SY_TRY(sy_encode(instruction, words, error));
  Code &all = *static_cast<Code *>(code);
  all.insert(all.end(), words, words + sy_instruction_words(instruction));
  return SY_OK;
}

sy_status parse(const std::string &text, Code *code, sy_error *error) {
  const sy_sink sink = {append, code};
  return sy_program_parse(text.data(), text.size(), "p.txt", &sink, error);
}

Code assemble(const std::string &lines) {
  Code code;
  sy_error error;
  support::check(parse(SY_PROGRAM_TEXT_HEAD "\n" + lines, &code, &error), error);
  return code;
}

std::string print(const Code &code) {
  sy_text text = {};
  sy_error error;
  support::check(sy_program_print(code.data(), code.size(), &text, &error), error);
  std::string printed = text.data;
  sy_text_free(&text);
  return printed;
}

std::string refusal(const std::string &text) {
  Code code;
  sy_error error = {"accepted"};
  parse(text, &code, &error);
  return error.message;
}

struct Outcome {
  std::string hazard;  // empty if there is none
  sy_interpreted end;
  std::vector<uint8_t> data;
};

// DRAM byte i starts as i * 7, for 4 KiB.
Outcome interpret(const Code &code) {
  std::vector<uint8_t> dram(4096 + 8 * code.size());
  for (size_t i = 0; i < 4096; i++) dram[i] = static_cast<uint8_t>(i * 7);
  std::memcpy(&dram[4096], code.data(), 8 * code.size());
  const sy_boot boot = {dram.data(), dram.size(), 4096, code.size(), false};
  Outcome outcome = {};
  sy_error error;
  if (sy_interpret(&kChip, &boot, &outcome.end, &error) != SY_OK) outcome.hazard = error.message;
  outcome.data.assign(dram.begin(), dram.begin() + 4096);
  return outcome;
}

std::string hazard(const std::string &lines) { return interpret(assemble(lines)).hazard; }

TEST(Encoding, PutsFieldsWhereTheManualSays) {
  EXPECT_EQ(assemble("store op=3 wait_vector=2 dram=0x123456789abc rows=5 dram_pitch=7 sram=9 "
                     "sram_pitch=11 bytes=13 traffic=kv_cache"),
            (Code{0xff02ffff00000c44, 0x0005123456789abc, 0x0000009000000007, 0x002000000d00000b}));
}

TEST(Encoding, RefusesAValueThatDoesNotFit) {
  sy_instruction x = {{SY_OPCODE_MATMUL}};
  x.matmul.k = 65536;
  uint64_t words[SY_MAX_INSTRUCTION_WORDS];
  sy_error error;
  ASSERT_EQ(sy_encode(&x, words, &error), SY_ERROR_INPUT);
  EXPECT_STREQ(error.message, "matmul.k is 65536, outside 0 to 65535");
}

TEST(Text, RandomProgramsSurviveARoundTrip) {
  for (uint64_t seed = 0; seed < 20; seed++) {
    sy_words words = {};
    sy_assembler assembler;
    sy_error error;
    sy_assembler_open(&assembler, &kChip, &words);
    sy_assemble_random(&assembler, seed, 50);
    support::check(sy_assembler_close(&assembler, &error), error);
    Code canonical;  // without the bits outside every field
    sy_instruction x;
    for (size_t at = 0; at < words.count; at += static_cast<size_t>(x.header.words)) {
      support::check(sy_decode(words.items + at, words.count - at, &x, &error), error);
      support::check(append(&canonical, &x, &error), error);
    }
    Code again;
    support::check(parse(print(Code(words.items, words.items + words.count)), &again, &error),
                   error);
    EXPECT_EQ(again, canonical) << "seed " << seed;
    free(words.items);
  }
}

TEST(Text, TakesCommentsBlanksAndWindowsFiles) {
  Code code;
  sy_error error;
  support::check(
      parse("\xef\xbb\xbf# mine\r\n\r\nsystole-program 1\r\n\tbarrier  counting=stop # x\r\n",
            &code, &error),
      error);
  EXPECT_EQ(print(code), "systole-program 1\n# 0\nbarrier counting=stop\n");
}

TEST(Text, ErrorsGiveTheLineAndTheCause) {
  const std::string head = SY_PROGRAM_TEXT_HEAD "\n";
  const std::pair<std::string, std::string> cases[] = {
      {"", "p.txt:1: a program starts with 'systole-program 1'"},
      {"systole-program 2\n", "p.txt:1: the program is in format 2"},
      {head + "\njump", "p.txt:3: 'jump' is no opcode"},
      {head + "load rows", "p.txt:2: expected FIELD=VALUE, not 'rows'"},
      {head + "load m=1", "p.txt:2: transfer has no field 'm'"},
      {head + "load rows=1 rows=1", "p.txt:2: rows is given twice"},
      {head + "load rows=65536", "p.txt:2: rows must be an integer from 0 to 65535, not '65536'"},
      {head + "load dram=0xffffffffffffffffff", "dram must be an integer"},
      {head + "load traffic=x", "It is one of: weights activations kv_cache"},
      {head + "load rows=1\n\nbarrier", "p.txt:2: rows and bytes must be at least 1"},
      {head + "vector rows=1 cols=1\n in1", "p.txt:3: in1 is out of order"},
      {head + "vector rows=1 cols=1\n out\n out", "p.txt:4: out is given twice"},
      {head + "vector rows=1 cols=1\n step",
       "p.txt:2: in0 is named, but the instruction has 0 inputs"},
      {head + std::string(1, '\0'), "p.txt:2: a zero byte"},
  };
  for (const auto &[text, words] : cases) EXPECT_PRED2(contains, refusal(text), words);
}

const std::string kLoad = "load rows=1 bytes=64\n";
const std::string kMatmul = "matmul m=2 n=2 k=2 a_pitch=2 w=8 w_pitch=2";
const std::string kDrain =
    "\n out address=100 row_stride=8 col_stride=4 type=s32\n in0 type=s32 space=acc\n step\n";

TEST(Interpreter, MultipliesAndCounts) {
  const Outcome outcome = interpret(
      assemble(kLoad + kMatmul + " wait_load=0\nvector rows=2 cols=2 store=1 wait_matmul=0" +
               kDrain + "store dram=1000 sram=100 rows=1 bytes=16 wait_vector=0"));
  ASSERT_EQ(outcome.hazard, "");
  std::vector<int32_t> c(4);
  std::memcpy(c.data(), &outcome.data[1000], 16);
  EXPECT_EQ(c, (std::vector<int32_t>{7 * 70, 7 * 77, 14 * 56 + 21 * 70, 14 * 63 + 21 * 77}));
  EXPECT_EQ(outcome.end.counters[SY_COUNTER_MACS], 8U);
  EXPECT_EQ(outcome.end.counters[SY_COUNTER_SRAM_WRITE_BYTES], 80U);
  EXPECT_EQ(outcome.end.counters[SY_COUNTER_INSTRUCTIONS], 4U);
}

TEST(Interpreter, FindsEachKindOfRace) {
  EXPECT_EQ(hazard(kLoad + kMatmul),
            "instruction 1 (matmul, op 0): a race: a reads SRAM byte 0, which instruction 0 (load) "
            "may still be writing. It needs wait_load=0 or less");
  const std::string multiplied = kLoad + kMatmul + " wait_load=0\n";
  EXPECT_PRED2(contains, hazard(multiplied + "load sram=11 rows=1 bytes=9"),
               "writes SRAM byte 11, which instruction 1 (matmul) may still be reading");
  EXPECT_EQ(hazard(multiplied + "load sram=12 rows=1 bytes=9"), "");
  EXPECT_EQ(hazard(multiplied + "load sram=4 rows=1 bytes=4"), "");  // between A and W
  EXPECT_PRED2(contains, hazard(multiplied + "vector rows=2 cols=2 store=1" + kDrain),
               "reads accumulator byte 0");
  EXPECT_PRED2(
      contains,
      hazard(kLoad + "vector rows=1 cols=1 store=1\n out address=63\n step a=imm b=imm s=imm"),
      "out writes SRAM byte 63");
  EXPECT_PRED2(
      contains,
      hazard(kLoad +
             "store dram=99 rows=1 bytes=1 wait_load=0\nload dram=90 sram=64 rows=1 bytes=10"),
      "reads DRAM byte 99");
}

TEST(Interpreter, KnowsWhatOrdersInstructions) {
  const std::string other = "load sram=200 rows=1 bytes=1\n";
  EXPECT_EQ(hazard(kLoad + other + kMatmul + " wait_load=1"), "");
  EXPECT_PRED2(contains, hazard(kLoad + other + kMatmul + " wait_load=2"),
               "needs wait_load=1 or less");
  EXPECT_EQ(hazard(kLoad + kLoad + "barrier\n" + kMatmul), "");
  // Through an earlier instruction of the same unit, and through one that has retired.
  const std::string multiplied = kLoad + kMatmul + " wait_load=0\n";
  EXPECT_EQ(hazard(multiplied + kMatmul), "");
  EXPECT_EQ(hazard(multiplied + "store dram=99 rows=1 bytes=1 wait_matmul=0"), "");
  EXPECT_NE(hazard(multiplied + "store dram=99 rows=1 bytes=1 wait_matmul=1"), "");
  // A queue cannot hold more.
  std::string queue = kLoad;
  for (int i = 1; i < SY_QUEUE_DEPTH; i++) queue += other;
  EXPECT_NE(hazard(queue + kMatmul), "");
  EXPECT_EQ(hazard(queue + other + kMatmul), "");
}

TEST(Interpreter, FindsOtherUndefinedResults) {
  const std::string copy = kLoad + "vector rows=1 cols=4 store=1 wait_load=0\n in0 col_stride=1\n";
  EXPECT_EQ(hazard(copy + " out col_stride=1\n step"), "");
  EXPECT_PRED2(contains, hazard(copy + " out address=3 col_stride=1\n step"),
               "in0 reads SRAM byte 3, which the same instruction writes");
  EXPECT_PRED2(contains, hazard(copy + " out address=9\n step function=table"),
               "reads table byte 0, which nothing has written");
  EXPECT_PRED2(contains, hazard(kLoad + "store dram=99 rows=1 bytes=65 wait_load=0"),
               "reads SRAM byte 64, which nothing has written");
  EXPECT_PRED2(contains, hazard(kLoad + kMatmul + " wait_load=0 accumulate=1"),
               "accumulator byte 0, which nothing");
  EXPECT_PRED2(contains, hazard(kLoad + "store dram=4090 rows=1 bytes=7 wait_load=0"),
               "writes over the program");
}

TEST(Interpreter, StopsAtAFault) {
  const auto fault = [](const Code &code) {
    const Outcome outcome = interpret(code);
    EXPECT_EQ(outcome.end.instructions, 1U);
    return outcome.end.fault;
  };
  EXPECT_EQ(fault(assemble("load sram=4095 rows=1 bytes=1")), SY_FAULT_NONE);
  EXPECT_EQ(fault(assemble(kLoad + "load sram=4095 rows=1 bytes=2\n" + kLoad)), SY_FAULT_RANGE);
  EXPECT_EQ(fault(assemble(kLoad + kMatmul + " acc=15")), SY_FAULT_RANGE);
  EXPECT_EQ(fault(assemble(kLoad + "load dram=9999 rows=1 bytes=1")), SY_FAULT_LOAD_BUS);
  EXPECT_EQ(fault(assemble(kLoad + "store dram=9999 rows=1 bytes=1")), SY_FAULT_STORE_BUS);
  Code cut = assemble(kLoad + kLoad);
  cut.pop_back();
  EXPECT_EQ(fault(cut), SY_FAULT_ILLEGAL);
}

// A reference that ignored a field would agree with a chip that ignored it too. So changing any one
// field of this program must change what it does, but for those that concern only time and reports.
TEST(Interpreter, IgnoresNoField) {
  const Code code = assemble(R"(
    load rows=1 bytes=2048
    load dram=9 rows=2 dram_pitch=40 sram=2 sram_pitch=6 bytes=3
    vector rows=4 cols=513 store=1 wait_load=0
      out row_stride=513 col_stride=1 type=s16 space=table
      in0 row_stride=9 col_stride=1 type=s16
      step
    matmul m=8 n=5 k=1 a_pitch=1 w=9 wait_load=0
    matmul a=21 a_pitch=6 w=50 w_pitch=9 m=3 n=4 k=4 acc=2 accumulate=1
    vector rows=3 cols=4 store=1 reduction=sum reduce_from=r0 resume=1 masked=1 mask_length=2 mask_step=1 wait_matmul=0
      out address=300 row_stride=20 col_stride=4 type=s32
      low address=400 row_stride=8
      high address=500 row_stride=8
      in0 address=2 type=s32 space=acc
      in1 address=33 row_stride=5 col_stride=1
      step function=table a=in1 dest=1
      step function=mul a=in0 b=imm s=imm imm=77 shift=4
      step function=add a=r0 b=r1
    store dram=3000 rows=1 sram=300 bytes=300 wait_vector=0
    load sram=300 rows=1 bytes=1 wait_store=0
    barrier
    load rows=1 bytes=1)");
  const Outcome plain = interpret(code);
  ASSERT_EQ(plain.hazard, "");
  std::vector<sy_instruction> program;
  sy_error error;
  for (size_t at = 0; at < code.size(); at += static_cast<size_t>(program.back().header.words)) {
    support::check(sy_decode(&code[at], code.size() - at, &program.emplace_back(), &error), error);
  }
  std::set<std::string> ignored, heeded;
  for (sy_instruction &x : program) {
    sy_part parts[SY_MAX_PARTS];
    for (const sy_part *part = parts, *end = parts + sy_instruction_parts(&x, parts); part < end;
         part++) {
      for (const sy_field *f = part->format->fields;
           f < part->format->fields + part->format->field_count; f++) {
        const int64_t value = sy_field_get(&x, part, f);
        for (const int64_t other : {value ^ 1, value ^ 2}) {
          sy_field_set(&x, part, f, other);
          Code changed;
          bool encodes = true;
          for (const sy_instruction &each : program)
            encodes &= append(&changed, &each, &error) == SY_OK;
          if (!encodes) continue;
          const Outcome outcome = interpret(changed);
          const bool same =
              outcome.data == plain.data &&
              !std::memcmp(outcome.end.counters, plain.end.counters, sizeof plain.end.counters);
          (same ? ignored : heeded).insert(f->name);
        }
        sy_field_set(&x, part, f, value);
      }
    }
  }
  for (const std::string &name : heeded) ignored.erase(name);
  EXPECT_EQ(ignored, (std::set<std::string>{"op", "serial", "traffic", "words"}));
}

}  // namespace
