// The lookup tables of the lowering. A graph gets each one when it is first asked for.
#ifndef SY_HARNESS_COMPILER_LOWER_TABLES_H
#define SY_HARNESS_COMPILER_LOWER_TABLES_H

#include <stddef.h>

#include "golden/float/forms.h"
#include "harness/compiler/lower/builder.h"

// Each returns the index for sy_step_table. Below, x is the step's argument, from -2^15 to 2^15.

// 127 * 2^15 / u, for u = 1.5 + x / 2^16.
size_t sy_reciprocal_table(sy_builder *b);

// 2^20 / sqrt(u), for u = 0.5 + x / 2^16 from 0.25 up.
size_t sy_rsqrt_table(sy_builder *b);

// 255 * 2^14 * 2^t, for t = x / 2^11 up to 0. The chip has no room for a fifth table, so from
// SY_TANH_LEAST on this one holds 2^21 * tanh(t), for t = (x - SY_TANH_ZERO) / SY_TANH_ONE.
size_t sy_exp2_table(sy_builder *b);

enum { SY_TANH_LEAST = 128, SY_TANH_ZERO = 1 << 14, SY_TANH_ONE = 3072 };

// 2^21 * activation(t) / t, for t = x / 2^11. A graph has room for one activation.
size_t sy_gate_table(sy_builder *b, sy_activation activation);

enum { SY_GATE_INPUT_BITS = 11, SY_GATE_OUTPUT_BITS = 21 };

#endif
