// Each faster operation on wide words against Verilator's own, which takes pointers.
#include "csim/verilator/bench/words.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#ifdef SY_HAS_FASTER_WORDS
namespace {

std::mt19937 dice;

template <int Bits>
using Wide = VlWide<VL_WORDS_I(Bits)>;

template <int Bits>
Wide<Bits> draw() {
  Wide<Bits> value;
  for (int i = 0; i < VL_WORDS_I(Bits); i++) value[i] = static_cast<EData>(dice());
  value[VL_WORDS_I(Bits) - 1] &= VL_MASK_E(Bits);
  return value;
}

// Both forms start from the same junk.
template <int Bits, typename Operation>
void compare(Operation operation) {
  Wide<Bits> ours = draw<Bits>(), theirs = ours;
  operation(ours);
  EData *pointer = theirs.data();
  operation(pointer);
  const auto words = [](const EData *at) { return std::vector<EData>(at, at + VL_WORDS_I(Bits)); };
  EXPECT_EQ(words(ours.data()), words(theirs.data())) << Bits << " bits";
}

template <int Bits>
void compare_all() {
  const Wide<Bits> a = draw<Bits>(), b = draw<Bits>();
  const auto large = draw<1000>();
  const auto low = draw<248>();
  const auto odd = draw<101>();
  const IData word = static_cast<IData>(dice());
  compare<Bits>([&](auto &out) { VL_ZERO_W(Bits, out); });
  compare<Bits>([&](auto &out) { VL_ASSIGN_W(Bits, out, a); });
  compare<Bits>([&](auto &out) { VL_ASSIGN_W(70, out, a); });
  compare<Bits>([&](auto &out) { VL_AND_W(VL_WORDS_I(Bits), out, a, b); });
  compare<Bits>([&](auto &out) { VL_OR_W(VL_WORDS_I(Bits), out, a, b); });
  compare<Bits>([&](auto &out) { VL_REPLICATE_WII(32, out, word, Bits / 32); });
  compare<Bits + 248>([&](auto &out) { VL_CONCAT_WWW(Bits + 248, Bits, 248, out, a, low); });
  compare<Bits + 101>([&](auto &out) { VL_CONCAT_WWW(Bits + 101, Bits, 101, out, a, odd); });
  compare<Bits + 5>([&](auto &out) { VL_CONCAT_WWI(Bits + 5, Bits, 5, out, a, word & 31); });
  compare<Bits + 32>([&](auto &out) { VL_CONCAT_WWI(Bits + 32, Bits, 32, out, a, word); });
  for (IData at = 0; at < 1024; at++) {
    SCOPED_TRACE(at);
    compare<Bits>([&](auto &out) { VL_COND_WIWW(Bits, out, at & 1, a, b); });
    compare<Bits>([&](auto &out) { VL_SHIFTR_WWI(Bits, Bits, 32, out, a, at); });
    compare<Bits>([&](auto &out) { VL_SEL_WWII(Bits, 1000, out, large, at, Bits); });
    if (at + 32 > Bits) continue;
    compare<Bits>([&](auto &out) { VL_ASSIGNSEL_WI(Bits, 32, at, out, word); });
    compare<Bits>([&](auto &out) { VL_ASSIGNSEL_WI(Bits, 8, at, out, word & 255); });
  }
}

TEST(Words, GiveTheBitsOfVerilatorsOwn) {
  compare_all<138>();
  compare_all<352>();
}

TEST(Words, ShiftASignInAsVerilatorDoes) {
  for (IData by = 0; by < 64; by++) {
    for (const QData value : {0x8123456789abcdefULL, 0x7edcba9876543210ULL}) {
      EXPECT_EQ(VL_SHIFTRS_QQI(64, 64, 6, value, by), (VL_SHIFTRS_QQI)(64, 64, 6, value, by));
    }
  }
}

}  // namespace
#else
TEST(Words, GiveTheBitsOfVerilatorsOwn) { GTEST_SKIP() << "this Verilator keeps its own"; }
#endif
