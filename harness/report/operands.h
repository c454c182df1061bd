// A summary's bytes by memory, operand and direction.
#ifndef SY_HARNESS_REPORT_OPERANDS_H
#define SY_HARNESS_REPORT_OPERANDS_H

#include <jansson.h>

#include "base/table.h"
#include "csim/bus/accesses.h"

#define SY_OPERANDS_FIELD "bytes_by_operand"

json_t *sy_operands_json(const sy_operand_sums *sums);  // null if they are unknown

// Of one sum in a summary or a layer, such as "bytes_by_operand.sram.inputs.read".
sy_cell sy_operand_path(int sum);

// Only an op that is a layer of a list has operands of its own.
static inline bool sy_op_is_layer(const json_t *op) { return json_object_get(op, "array_cycles"); }

#endif
