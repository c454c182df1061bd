// The reference matrix product.
#ifndef SY_GOLDEN_MATMUL_H
#define SY_GOLDEN_MATMUL_H

#include <stdbool.h>
#include <stdint.h>

// A[m x k] * W[k x n]. Both are row-major, with a pitch in bytes between their stored rows.
typedef struct {
  int64_t m, n, k;
  const uint8_t *a;
  int64_t a_pitch;
  bool a_unsigned;  // else A is int8
  const int8_t *w;
  int64_t w_pitch;
  bool w_transposed;  // W is stored as [n x k]
} sy_product;

// Writes C[m x n], dense, with each sum modulo 2^32. Returns how many sums did not fit int32.
uint64_t sy_multiply_matrices(const sy_product *product, int32_t *c);

// For other people's arrays, whose operands and sums may be wider than the chip's:
// c[m][n] = a[m][k] * w[k][n], exactly, for operands of up to 16 bits.
void sy_wide_matmul(const int64_t *a, const int64_t *w, int m, int n, int k, int64_t *c);

#endif
