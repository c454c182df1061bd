// Faster forms of Verilator's operations on wide words, for models that are tuned for vectors.
//
// Verilator's functions take pointers and loop over 32-bit words, so each temporary goes through
// memory. These overloads know their sizes, move 32 bytes at a time, and shift by whole bytes with
// an offset. C++ prefers them wherever their arguments match, and they leave every other case to
// Verilator's own.
#ifndef SY_CSIM_VERILATOR_BENCH_WORDS_H
#define SY_CSIM_VERILATOR_BENCH_WORDS_H

#include <cstring>

#include "verilated.h"

// The last version that they were tried with. A later one has made macros of some of these names.
#if VERILATOR_VERSION_INTEGER <= 5020000
#define SY_HAS_FASTER_WORDS

#define SY_INLINE __attribute__((always_inline)) inline

namespace sy {

enum class Keep { kFirst, kBoth, kEither };

template <Keep keep, typename Part>
SY_INLINE void combine(char *out, const char *a, const char *b) {
  Part first, second;
  std::memcpy(&first, a, sizeof first);
  std::memcpy(&second, b, sizeof second);
  if (keep == Keep::kBoth) first &= second;
  if (keep == Keep::kEither) first |= second;
  std::memcpy(out, &first, sizeof first);
}

// Unrolled, so that the compiler can keep a temporary in registers.
template <size_t Words, Keep keep>
SY_INLINE void combine_words(void *out, const void *a, const void *b) {
  using Vector = EData __attribute__((vector_size(32)));
  char *to = static_cast<char *>(out);
  const char *first = static_cast<const char *>(a), *second = static_cast<const char *>(b);
#pragma GCC unroll 16
  for (size_t at = 0; at != Words / 8 * 32; at += 32)
    combine<keep, Vector>(to + at, first + at, second + at);
#pragma GCC unroll 8
  for (size_t at = Words / 8 * 32; at != Words * 4; at += 4)
    combine<keep, EData>(to + at, first + at, second + at);
}

template <size_t Words>
SY_INLINE void copy_words(void *out, const void *in) {
  combine_words<Words, Keep::kFirst>(out, in, in);
}

constexpr bool fills(int bits, size_t words) {
  return static_cast<size_t>(bits + 31) / 32 == words;
}

}  // namespace sy

template <size_t N>
SY_INLINE WDataOutP VL_ZERO_W(int bits, VlWide<N> &out) {
  if (!sy::fills(bits, N)) return VL_ZERO_W(bits, out.data());
  return out = {};
}

template <size_t N>
SY_INLINE WDataOutP VL_ASSIGN_W(int bits, VlWide<N> &out, const VlWide<N> &in) {
  if (!sy::fills(bits, N)) return VL_ASSIGN_W(bits, out.data(), in.data());
  sy::copy_words<N>(&out, &in);
  return out;
}

template <size_t N>
SY_INLINE WDataOutP VL_COND_WIWW(int bits, VlWide<N> &out, int condition, const VlWide<N> &a,
                                 const VlWide<N> &b) {
  return VL_ASSIGN_W(bits, out, condition != 0 ? a : b);
}

template <size_t N>
SY_INLINE WDataOutP VL_AND_W(int words, VlWide<N> &out, const VlWide<N> &a, const VlWide<N> &b) {
  if (words != N) return VL_AND_W(words, out.data(), a.data(), b.data());
  sy::combine_words<N, sy::Keep::kBoth>(&out, &a, &b);
  return out;
}

template <size_t N>
SY_INLINE WDataOutP VL_OR_W(int words, VlWide<N> &out, const VlWide<N> &a, const VlWide<N> &b) {
  if (words != N) return VL_OR_W(words, out.data(), a.data(), b.data());
  sy::combine_words<N, sy::Keep::kEither>(&out, &a, &b);
  return out;
}

template <size_t N>
SY_INLINE WDataOutP VL_REPLICATE_WII(int bits, VlWide<N> &out, IData value, IData times) {
  if (bits != 32 || times != N) return VL_REPLICATE_WII(bits, out.data(), value, times);
  for (size_t i = 0; i < N; i++) out[i] = value;
  return out;
}

template <size_t N, size_t High, size_t Low>
SY_INLINE WDataOutP VL_CONCAT_WWW(int bits, int high_bits, int low_bits, VlWide<N> &out,
                                  const VlWide<High> &high, const VlWide<Low> &low) {
  if (high_bits != 32 * High || low_bits % 8 != 0 || !sy::fills(bits, N) ||
      !sy::fills(low_bits, Low))
    return VL_CONCAT_WWW(bits, high_bits, low_bits, out.data(), high.data(), low.data());
  out[N - 1] = 0;
  sy::copy_words<Low>(&out, &low);
  sy::copy_words<High>(reinterpret_cast<char *>(&out) + low_bits / 8, &high);
  return out;
}

template <size_t N, size_t High>
SY_INLINE WDataOutP VL_CONCAT_WWI(int bits, int high_bits, int low_bits, VlWide<N> &out,
                                  const VlWide<High> &high, IData low) {
  if (!sy::fills(bits, N) || !sy::fills(high_bits, High))
    return VL_CONCAT_WWI(bits, high_bits, low_bits, out.data(), high.data(), low);
  QData carry = low;
#pragma GCC unroll 8
  for (size_t i = 0; i < N; i++) {
    if (i < High) carry |= QData{high[i]} << low_bits;
    out[i] = static_cast<EData>(carry);
    carry >>= 32;
  }
  return out;
}

template <size_t N, size_t In>
SY_INLINE WDataOutP VL_SEL_WWII(int bits, int in_bits, VlWide<N> &out, const VlWide<In> &in,
                                IData first, IData width) {
  if (bits != 32 * N || VL_UNLIKELY(first % 8 != 0 || QData{first} + width > QData(in_bits)))
    return VL_SEL_WWII(bits, in_bits, out.data(), in.data(), first, width);
  sy::copy_words<N>(&out, reinterpret_cast<const char *>(&in) + first / 8);
  return out;
}

template <size_t N>
SY_INLINE WDataOutP VL_SHIFTR_WWI(int bits, int in_bits, int by_bits, VlWide<N> &out,
                                  const VlWide<N> &in, IData by) {
  if (!sy::fills(bits, N) || VL_UNLIKELY(by % 8 != 0 || by >= IData(bits)))
    return VL_SHIFTR_WWI(bits, in_bits, by_bits, out.data(), in.data(), by);
  const VlWide<N> padded[2] = {in, {}};
  sy::copy_words<N>(&out, reinterpret_cast<const char *>(padded) + by / 8);
  return out;
}

// GCC vectorizes a loop over words only if it sees through the index, which takes an unsigned
// shift.
template <size_t N>
SY_INLINE void VL_ASSIGNSEL_WI(int bits, int width, IData first, VlWide<N> &out, IData value) {
  if (bits != 32 * N || width != 32 || first % 32 != 0) {
    VL_ASSIGNSEL_WI(bits, width, static_cast<int>(first), out.data(), value);
  } else {
    out[first >> 5U] = value;
  }
}

// Not a wide word, but Verilator builds this shift from five operations.
#define VL_SHIFTRS_QQI(bits, in_bits, by_bits, value, by)                                      \
  ((in_bits) == 64 && (by_bits) <= 6 ? static_cast<QData>(static_cast<int64_t>(value) >> (by)) \
                                     : (VL_SHIFTRS_QQI)(bits, in_bits, by_bits, value, by))

#endif
#endif
