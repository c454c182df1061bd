// The bytes that an instruction reads and writes.
#include "golden/interpreter/footprint.h"

#include "golden/isa/format.h"

typedef struct {
  const sy_geometry *geometry;
  sy_access_visitor *visit;
  void *context;
} walk;

sy_memory sy_operand_memory(const sy_operand *operand) {
  if (operand->space == SY_SPACE_ACC) return SY_MEMORY_ACC;
  return operand->space == SY_SPACE_TABLE ? SY_MEMORY_TABLE : SY_MEMORY_SRAM;
}

int64_t sy_operand_address(const sy_operand *operand, const sy_geometry *geometry, int64_t row,
                           int64_t col) {
  if (operand->space == SY_SPACE_ACC) {
    const int64_t acc_row = operand->address + row + col / geometry->cols * operand->row_stride;
    return 4 * (acc_row * geometry->cols + col % geometry->cols);
  }
  const int64_t at = operand->address + row * operand->row_stride + col * operand->col_stride;
  return operand->space == SY_SPACE_TABLE ? 2 * at : at;
}

// Visits `access` and its repeats, `pitch` bytes apart.
static bool walk_rows(const walk *w, sy_access access, int64_t rows, int64_t pitch) {
  for (int64_t i = 0; i < rows; i++, access.address += pitch) {
    if (!w->visit(w->context, &access)) return false;
  }
  return true;
}

static bool walk_transfer(const walk *w, const sy_transfer *t, bool is_load) {
  const sy_access sram = {"sram", SY_MEMORY_SRAM, is_load, false, t->sram, t->bytes};
  const sy_access dram = {"dram", SY_MEMORY_DRAM, !is_load, false, t->dram, t->bytes};
  if (is_load) {
    return walk_rows(w, sram, t->rows, t->sram_pitch) && walk_rows(w, dram, t->rows, t->dram_pitch);
  }
  return walk_rows(w, dram, t->rows, t->dram_pitch) && walk_rows(w, sram, t->rows, t->sram_pitch);
}

static bool walk_matmul(const walk *w, const sy_matmul *m) {
  const int64_t row_bytes = 4 * w->geometry->cols;
  const int64_t acc_bytes = sy_ceil_div(m->n, w->geometry->cols) * m->m * row_bytes;
  const int64_t w_bytes = m->w_transposed ? m->k : m->w_int4 ? sy_ceil_div(m->n, 2) : m->n;
  const sy_access sums = {"acc", SY_MEMORY_ACC, true, false, m->acc * row_bytes, acc_bytes};
  const sy_access old = {"acc", SY_MEMORY_ACC, false, true, sums.address, acc_bytes};
  const sy_access a = {"a", SY_MEMORY_SRAM, false, false, m->a, m->k};
  const sy_access weights = {"w", SY_MEMORY_SRAM, false, false, m->w, w_bytes};
  return walk_rows(w, sums, 1, 0) && walk_rows(w, old, m->accumulate, 0) &&
         walk_rows(w, a, m->m, m->a_pitch) &&
         walk_rows(w, weights, m->w_transposed ? m->n : m->k, m->w_pitch);
}

// `access` says what kind of access it is. Masked elements are written, but not read.
static bool walk_operand(const walk *w, sy_access access, const sy_operand *operand,
                         const sy_vector *vector) {
  const int64_t size = sy_type_bytes(operand->type);
  const bool is_acc = operand->space == SY_SPACE_ACC;
  const bool dense = operand->col_stride == (operand->space == SY_SPACE_TABLE ? 1 : size);
  const int64_t run = is_acc ? w->geometry->cols : dense ? vector->cols : 1;
  // Reading a byte again adds nothing, and the last row is the longest.
  const bool one_row = !access.writes && !is_acc && operand->row_stride == 0;
  const bool one_col = !access.writes && !is_acc && operand->col_stride == 0;
  access.memory = sy_operand_memory(operand);
  for (int64_t i = one_row ? vector->rows - 1 : 0; i < vector->rows; i++) {
    int64_t cols = access.writes ? vector->cols : sy_valid_elements(vector, i);
    if (one_col) cols = sy_min(cols, 1);
    for (int64_t j = 0; j < cols; j += run) {
      access.address = sy_operand_address(operand, w->geometry, i, j);
      access.count = sy_min(run, cols - j) * size;
      if (!w->visit(w->context, &access)) return false;
    }
  }
  return true;
}

static bool walk_halves(const walk *w, const sy_instruction *x, bool writes) {
  const sy_access low = {"low", SY_MEMORY_SRAM, writes, !writes, x->low.address, 4};
  const sy_access high = {"high", SY_MEMORY_SRAM, writes, !writes, x->high.address, 4};
  return walk_rows(w, low, x->vector.rows, x->low.row_stride) &&
         walk_rows(w, high, x->vector.rows, x->high.row_stride);
}

static bool is_same_view(const sy_vector *vector, const sy_operand *a, const sy_operand *b) {
  return a->space == b->space && a->address == b->address &&
         sy_type_bytes(a->type) == sy_type_bytes(b->type) &&
         (vector->rows == 1 || a->row_stride == b->row_stride) &&
         (vector->cols == 1 || a->col_stride == b->col_stride);
}

// Which entries a step reads depends on the data, so it counts as reading its whole table.
static bool walk_tables(const walk *w, const sy_instruction *x) {
  const int64_t bytes = INT64_C(2) * SY_TABLE_ENTRIES;
  for (int64_t i = 0; i < x->vector.steps; i++) {
    const sy_access table = {"table", SY_MEMORY_TABLE,          false,
                             false,   x->step[i].table * bytes, bytes};
    if (x->step[i].function == SY_FUNCTION_TABLE && !w->visit(w->context, &table)) return false;
  }
  return true;
}

static bool walk_vector(const walk *w, const sy_instruction *x) {
  const sy_vector *vector = &x->vector;
  const bool reduces = vector->reduction != SY_REDUCTION_NONE;
  const sy_access out = {.operand = "out", .writes = true};
  if (vector->store && !walk_operand(w, out, &x->out, vector)) return false;
  if (reduces && !walk_halves(w, x, true)) return false;
  if (reduces && vector->resume && !walk_halves(w, x, false)) return false;
  for (int64_t i = 0; i < vector->inputs; i++) {
    const sy_access in = {.operand = sy_source_names[SY_SOURCE_IN0 + i],
                          .in_place = vector->store && is_same_view(vector, &x->in[i], &x->out)};
    if (!walk_operand(w, in, &x->in[i], vector)) return false;
  }
  return walk_tables(w, x);
}

bool sy_walk_footprint(const sy_instruction *instruction, const sy_geometry *geometry,
                       sy_access_visitor *visit, void *context) {
  const walk w = {geometry, visit, context};
  const int64_t opcode = instruction->header.opcode;
  if (opcode == SY_OPCODE_MATMUL) return walk_matmul(&w, &instruction->matmul);
  if (opcode == SY_OPCODE_VECTOR) return walk_vector(&w, instruction);
  if (opcode != SY_OPCODE_LOAD && opcode != SY_OPCODE_STORE) return true;
  return walk_transfer(&w, &instruction->transfer, opcode == SY_OPCODE_LOAD);
}
