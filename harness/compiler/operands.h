// Which bytes of which tensors a part of a kernel accesses. Columns of these rectangles count
// bytes, so that whatever moves or guards data need not know of types.
#ifndef SY_HARNESS_COMPILER_OPERANDS_H
#define SY_HARNESS_COMPILER_OPERANDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/integers.h"
#include "harness/compiler/target.h"
#include "harness/graph/kernels.h"
#include "harness/graph/rect.h"

typedef enum {
  SY_OPERAND_A,
  SY_OPERAND_W,
  SY_OPERAND_W_TRANSPOSED,
  SY_OPERAND_IN,
  SY_OPERAND_OUT,
  SY_OPERAND_REDUCTION,  // the mantissa, then the exponent
} sy_operand_kind;

// One operand of a kernel.
typedef struct {
  sy_operand_kind kind;
  sy_view view;
  size_t original;  // the view's tensor, or the one that it is an alias of
  int64_t bits;     // of an element
  const sy_kernel *kernel;
} sy_kernel_operand;

// The places of a product's two factors among its operands.
enum { SY_A, SY_W };

// In the order of sy_kernel_uses: a product's A and W come first.
typedef struct {
  sy_kernel_operand items[SY_MAX_USES];
  size_t count;
  size_t first_vector;  // the first that belongs to the vector steps
} sy_kernel_operands;

void sy_list_operands(const sy_kernel_graph *graph, const sy_kernel *kernel,
                      sy_kernel_operands *operands);

// The bytes behind a block of the kernel's positions, and for A and W behind a range of the sum.
// Across runs of A, or lines that are unfolded, they are the rectangle around those.
sy_rect sy_operand_bytes(const sy_kernel_operand *operand, sy_rect block, int64_t k_from,
                         int64_t k_to);

static inline bool sy_is_unfolded(const sy_kernel_operand *operand) {
  return operand->kind == SY_OPERAND_IN && operand->kernel->unfolding.channels > 0;
}

// What the array needs for it, before it is cut into blocks.
int64_t sy_array_cycles(const sy_target *target, const sy_kernel *kernel);

static inline bool sy_operand_writes(const sy_kernel_operand *operand) {
  return operand->kind >= SY_OPERAND_OUT;
}

static inline sy_rect sy_kernel_rect(const sy_kernel *kernel) {
  return (sy_rect){0, 0, kernel->rows, kernel->cols};
}

static inline int64_t sy_element_bits(const sy_tensor *tensor) {
  return tensor->int4 ? 4 : 8 * sy_type_bytes(tensor->type);
}

static inline int64_t sy_row_bytes(const sy_tensor *tensor) {
  return sy_ceil_div(tensor->cols * sy_element_bits(tensor), 8);
}

static inline bool sy_is_packed(const sy_target *target, const sy_tensor *tensor) {
  return tensor->packed && 2 * sy_row_bytes(tensor) <= target->line;
}

// For this many bytes of each of a tensor's rows. It is never more than sy_sram_pitch.
static inline int64_t sy_tensor_pitch(const sy_target *target, const sy_tensor *tensor,
                                      int64_t bytes, bool feeds_array) {
  return sy_is_packed(target, tensor) ? bytes : sy_sram_pitch(target, bytes, feeds_array);
}

#endif
