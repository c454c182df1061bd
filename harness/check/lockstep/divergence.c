// A divergence in the terms of its instruction: which element, and both values.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "golden/isa/format.h"
#include "golden/isa/text.h"
#include "golden/matrix.h"
#include "harness/check/lockstep/pending.h"

// The element that holds a byte.
typedef struct {
  uint64_t address;
  sy_type type;
} element;

static element describe_sum(const sy_pending *pending, const sy_expected_byte *byte,
                            const sy_geometry *geometry, sy_text *text) {
  const int64_t m = pending->instruction.matmul.m, n = byte->write - pending->writes;
  const int64_t k_tiles = sy_writes_of_a_row(&pending->instruction.matmul, geometry);
  const sy_tile_row at = {n / m / k_tiles, n / m % k_tiles, n % m};
  const int64_t col = (int64_t)(byte->address - byte->write->address) / 4;
  sy_text_printf(text, "C(%" PRId64 ", %" PRId64 ")", at.row, at.col_tile * geometry->cols + col);
  if (!geometry->output_stationary) sy_text_printf(text, " after K tile %" PRId64, at.k_tile);
  sy_text_printf(text, " (accumulator row %" PRId64 ", array column %" PRId64 ")",
                 (int64_t)byte->address / 4 / geometry->cols, col);
  return (element){byte->address / 4 * 4, SY_TYPE_S32};
}

// A vector instruction owes the same writes for each row: the output's, then low and high.
static element describe_result(const sy_pending *pending, const sy_expected_byte *byte,
                               sy_text *text) {
  const sy_instruction *x = &pending->instruction;
  const int64_t per_row = (int64_t)pending->write_count / x->vector.rows;
  const int64_t row = (byte->write - pending->writes) / per_row;
  const int64_t place = (byte->write - pending->writes) % per_row;
  if (x->vector.reduction != SY_REDUCTION_NONE && place >= per_row - 2) {
    sy_text_printf(text, "`%s` of row %" PRId64, place == per_row - 2 ? "low" : "high", row);
    return (element){byte->write->address, SY_TYPE_S32};
  }
  const int64_t size = sy_type_bytes(x->out.type);
  const int64_t within = (int64_t)(byte->address - byte->write->address) / size;
  sy_text_printf(text, "element (%" PRId64 ", %" PRId64 ")", row, place + within);
  return (element){byte->write->address + (uint64_t)(within * size), (sy_type)x->out.type};
}

static element describe_element(const sy_pending *pending, const sy_expected_byte *byte,
                                const sy_geometry *geometry, sy_text *text) {
  const sy_unit unit = sy_unit_of(&pending->instruction);
  if (unit == SY_UNIT_MATMUL) return describe_sum(pending, byte, geometry, text);
  element found = {byte->address, SY_TYPE_U8};
  if (unit == SY_UNIT_VECTOR) {
    found = describe_result(pending, byte, text);
  } else {
    sy_text_printf(text, "byte %" PRIu64 " of row %td", byte->address - byte->write->address,
                   byte->write - pending->writes);
  }
  sy_text_printf(text, " at %s address %" PRIu64, sy_memory_name(byte->memory), found.address);
  return found;
}

// Bytes of the element that the event does not hold are taken as right.
static void read_values(const sy_pending *pending, const sy_event *event, const sy_write *write,
                        element found, sy_failure *failure) {
  uint8_t bytes[4] = {0};
  const size_t size = (size_t)sy_type_bytes(found.type);
  memcpy(bytes, pending->bytes + write->offset + (found.address - write->address), size);
  failure->expected = sy_element_read(bytes, found.type);
  for (size_t i = 0; i < size; i++) {
    const uint64_t within = found.address + i - event->address;
    if (within < event->count) bytes[i] = event->bytes[within];
  }
  failure->actual = sy_element_read(bytes, found.type);
  failure->has_values = true;
}

static void describe_byte(const sy_pending *pending, const sy_event *event,
                          const sy_expected_byte *byte, const sy_geometry *geometry,
                          sy_failure *failure, sy_text *text) {
  if (!byte->write) {
    sy_text_printf(text, "wrote %s byte %" PRIu64 ", which it should not, or not again",
                   sy_memory_name(byte->memory), byte->address);
  } else if (event->kind == SY_EVENT_RETIRE) {
    sy_text_printf(text, "retired without writing ");
    describe_element(pending, byte, geometry, text);
  } else {
    sy_text_printf(text, "wrote a wrong ");
    read_values(pending, event, byte->write, describe_element(pending, byte, geometry, text),
                failure);
    sy_text_printf(text, ": expected %" PRId64 ", got %" PRId64, failure->expected,
                   failure->actual);
  }
}

sy_status sy_divergence_explain(const sy_pending *pending, const sy_event *event,
                                const sy_expected_byte *byte, const sy_geometry *geometry,
                                const sy_kernel_graph *graph, sy_divergence *divergence,
                                sy_error *error) {
  *divergence = (sy_divergence){
      .failure = {.kind = "divergence", .has_cycle = true, .cycle = event->cycle},
      .has_instruction = true,
      .instruction = pending->instruction,
      .index = pending->index,
      .in_array = event->unit == SY_UNIT_MATMUL && event->kind == SY_EVENT_WRITE && byte->write};
  sy_failure *failure = &divergence->failure;
  const int64_t op = pending->instruction.header.op;
  if (graph && (size_t)op < graph->op_count) {
    snprintf(failure->op, sizeof failure->op, "%s", graph->ops[op].name);
  } else {
    snprintf(failure->op, sizeof failure->op, "%" PRId64, op);
  }

  SY_AUTO(sy_text) text = {0};
  sy_text_printf(
      &text, "first divergence in cycle %" PRIu64 ", %s unit, instruction %" PRIu64 ", op %s:\nit ",
      event->cycle, sy_unit_names[event->unit], pending->index, failure->op);
  describe_byte(pending, event, byte, geometry, failure, &text);
  sy_text_printf(&text, "\n");
  sy_instruction_print(&pending->instruction, &text);
  // A long instruction is cut, to leave the message room for a suspect and a replay command.
  return sy_fail(error, SY_ERROR_HARDWARE, "%.*s", (int)sy_min((int64_t)text.length - 1, 1100),
                 sy_text_string(&text));
}

void sy_divergence_add_json(const sy_divergence *divergence, json_t *failure) {
  if (divergence->has_instruction) {
    const sy_unit unit = sy_unit_of(&divergence->instruction);
    json_object_set_new(failure, "unit", json_string(sy_unit_names[unit]));
    json_object_set_new(failure, "instruction", json_integer((json_int_t)divergence->index));
  }
  if (divergence->has_suspect) {
    json_object_set_new(failure, "pe_row", json_integer(divergence->pe_row));
    json_object_set_new(failure, "pe_col", json_integer(divergence->pe_col));
  }
}
