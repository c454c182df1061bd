// Comes first in every C++ file of a model, Verilator's runtime included. It takes over the places
// where that runtime would print to standard output or end the process, or is slow.
#ifndef SY_CSIM_VERILATOR_BENCH_HOOKS_H
#define SY_CSIM_VERILATOR_BENCH_HOOKS_H

// Once it has made a memcpy of a wide word's copy, GCC no longer keeps the word in registers. Clang
// would refuse this as an option, and an older GCC would let the pragma undo the other options.
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("no-tree-loop-distribute-patterns")
#endif

#include <cstdarg>

#define SY_MODEL_EXPORT extern "C" __attribute__((visibility("default")))

// model.mk puts this in place of Verilator's `if`. A lower probability would have the compiler
// neglect the guarded code, which may be the whole grid.
#if __GNUC__ >= 9 || __clang_major__ >= 11
#define SY_IF_SELDOM(...) if (__builtin_expect_with_probability(!!(__VA_ARGS__), 1, 0.2))
#else
#define SY_IF_SELDOM(...) if (__VA_ARGS__)
#endif

#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
#define VL_PRINTF sy::print
#define VL_VPRINTF sy::print_list

namespace sy {

int print(const char *format, ...);
int print_list(const char *format, va_list arguments);

void mute();  // this library prints nothing more on this thread

// Why the Verilog stopped on this thread, at its first failed assertion, $stop or $finish. It is
// null until then, and after forget_stop.
const char *stop_reason();
void forget_stop();

// Thrown out of eval where Verilator cannot go on, such as in logic that never settles.
struct Fatal {};

// In the narrowest type that holds the result, for which a vector instruction has the most lanes.
__attribute__((always_inline)) constexpr unsigned extend_sign(int result_bits, int bits,
                                                              unsigned value) {
  if (bits == 8) return static_cast<unsigned>(static_cast<signed char>(value));
  if (bits == 16) return static_cast<unsigned>(static_cast<short>(value));
  if (result_bits <= 16) {
    return static_cast<unsigned>(static_cast<short>(value << (16 - bits)) >> (16 - bits));
  }
  return static_cast<unsigned>(static_cast<int>(value << (32 - bits)) >> (32 - bits));
}

}  // namespace sy

// Verilator extends a sign by negating it, which keeps GCC from multiplying in 16-bit vector lanes
// and makes the PEs' products five times as slow. A product's low bits need no signs at all, and
// Verilator masks off the others. The macros come after the functions that they stand in for.
#include "verilated.h"

#define VL_EXTENDS_II(result_bits, bits, value) sy::extend_sign(result_bits, bits, value)
#define VL_MULS_III(bits, left, right) (static_cast<IData>(left) * static_cast<IData>(right))

#endif
