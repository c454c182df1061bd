// What each instruction does to the memories. The arithmetic is that of the tensor operations.
#include "golden/interpreter/execute.h"

#include <string.h>

#include "golden/interpreter/footprint.h"
#include "golden/matmul.h"
#include "golden/primitives.h"
#include "golden/vector.h"

// Every write goes through here.
static sy_status put(sy_chip_state *state, sy_memory memory, int64_t address, const void *bytes,
                     int64_t count, sy_error *error) {
  const sy_write write = {memory, (uint64_t)address, (size_t)count, state->bytes.count};
  memcpy(state->memories[memory] + address, bytes, write.count);
  if (memory == SY_MEMORY_SRAM) state->counters[SY_COUNTER_SRAM_WRITE_BYTES] += write.count;
  if (memory == SY_MEMORY_DRAM) state->counters[SY_COUNTER_DRAM_WRITE_BYTES] += write.count;
  if (!state->recording) return SY_OK;
  SY_TRY(SY_RESERVE(&state->bytes, write.offset + write.count, error));
  memcpy(state->bytes.items + write.offset, bytes, write.count);
  state->bytes.count += write.count;
  return SY_PUSH(&state->writes, write, error);
}

static void send_rows(sy_chip_state *state, const sy_transfer *t) {
  state->counters[SY_COUNTER_DRAM_WRITE_BYTES] += (uint64_t)(t->rows * t->bytes);
  for (int64_t i = 0; state->link.rows && i < t->rows; i++) {
    memcpy(state->link.rows + i * state->link.pitch,
           state->memories[SY_MEMORY_SRAM] + t->sram + i * t->sram_pitch, (size_t)t->bytes);
  }
}

static sy_status transfer(sy_chip_state *state, const sy_transfer *t, bool is_load,
                          sy_error *error) {
  if (state->link.used && !is_load) {
    send_rows(state, t);
    return SY_OK;
  }
  for (int64_t i = 0; i < t->rows; i++) {
    const int64_t sram = t->sram + i * t->sram_pitch;
    const int64_t dram = t->dram + i * t->dram_pitch;
    const uint8_t *source = state->link.used ? state->link.rows + i * state->link.pitch
                            : is_load        ? state->memories[SY_MEMORY_DRAM] + dram
                                             : state->memories[SY_MEMORY_SRAM] + sram;
    SY_TRY(put(state, is_load ? SY_MEMORY_SRAM : SY_MEMORY_DRAM, is_load ? sram : dram, source,
               t->bytes, error));
  }
  return SY_OK;
}

// Adds C[m x n] to the accumulators, or replaces them.
static sy_status put_sums(sy_chip_state *state, const sy_matmul *m, const int32_t *c,
                          sy_error *error) {
  const int64_t cols = state->geometry.cols;
  for (int64_t first = 0; first < m->n; first += cols) {
    for (int64_t i = 0; i < m->m; i++) {
      const int64_t address = 4 * cols * (m->acc + i + first / cols * m->m);
      int32_t row[256] = {0};  // the widest array
      if (m->accumulate) memcpy(row, state->memories[SY_MEMORY_ACC] + address, 4 * (size_t)cols);
      for (int64_t j = 0; j < sy_min(cols, m->n - first); j++) {
        const int64_t sum = (int64_t)row[j] + c[i * m->n + first + j];
        row[j] = sy_wrap32(sum);
        state->wrapped_sums += row[j] != sum;
      }
      SY_TRY(put(state, SY_MEMORY_ACC, address, row, 4 * cols, error));
    }
  }
  return SY_OK;
}

int32_t sy_matmul_weight(const sy_matmul *matmul, const uint8_t *sram, int64_t k, int64_t j) {
  if (matmul->w_transposed) return (int8_t)sram[matmul->w + j * matmul->w_pitch + k];
  const uint8_t *row = sram + matmul->w + k * matmul->w_pitch;
  if (!matmul->w_int4) return (int8_t)row[j];
  const int32_t nibble = row[j / 2] >> (j % 2 * 4) & 15;
  return nibble < 8 ? nibble : nibble - 16;
}

static sy_status matmul(sy_chip_state *state, const sy_matmul *m, sy_error *error) {
  const uint8_t *sram = state->memories[SY_MEMORY_SRAM];
  sy_product product = {.m = m->m,
                        .n = m->n,
                        .k = m->k,
                        .a = sram + m->a,
                        .a_pitch = m->a_pitch,
                        .a_unsigned = m->a_unsigned,
                        .w = (const int8_t *)sram + m->w,
                        .w_pitch = m->w_pitch,
                        .w_transposed = m->w_transposed};
  // Room for the product, and after it for int4 weights at a byte each.
  SY_TRY(SY_RESERVE(&state->scratch,
                    (size_t)(m->m * m->n + sy_ceil_div(m->w_int4 * m->k * m->n, 4)), error));
  int32_t *c = state->scratch.items;
  if (m->w_int4) {
    int8_t *w = (int8_t *)(c + m->m * m->n);
    for (int64_t k = 0; k < m->k; k++) {
      for (int64_t j = 0; j < m->n; j++) w[k * m->n + j] = (int8_t)sy_matmul_weight(m, sram, k, j);
    }
    product.w = w;
    product.w_pitch = m->n;
  }
  state->wrapped_sums += sy_multiply_matrices(&product, c);
  state->counters[SY_COUNTER_MACS] += (uint64_t)(m->m * m->n * m->k);
  return put_sums(state, m, c, error);
}

// Points `work` at row i of each input. A row of the accumulators is gathered into `sums`.
static void find_inputs(const sy_chip_state *state, const sy_instruction *x, int64_t i,
                        int32_t *sums, sy_elementwise *work) {
  const sy_geometry *geometry = &state->geometry;
  const int64_t valid = sy_valid_elements(&x->vector, i);
  for (int64_t n = 0; n < x->vector.inputs && valid > 0; n++) {
    const sy_operand *in = &x->in[n];
    uint8_t *memory = state->memories[sy_operand_memory(in)];
    if (in->space == SY_SPACE_SRAM) {
      uint8_t *row = memory + sy_operand_address(in, geometry, i, 0);
      work->in[n] = (sy_matrix){row, 0, in->col_stride, (sy_type)in->type};
      continue;
    }
    for (int64_t j = 0; j < valid; j += geometry->cols) {
      memcpy(sums + j, memory + sy_operand_address(in, geometry, i, j),
             4 * (size_t)sy_min(geometry->cols, valid - j));
    }
    work->in[n] = (sy_matrix){(uint8_t *)sums, 0, 4, SY_TYPE_S32};
  }
}

static sy_status put_row(sy_chip_state *state, const sy_instruction *x, int64_t i,
                         const sy_matrix *results, sy_error *error) {
  const int64_t size = results->col_stride;
  const int64_t run =
      x->out.space == SY_SPACE_SRAM && x->out.col_stride == size ? x->vector.cols : 1;
  for (int64_t j = 0; j < x->vector.cols; j += run) {
    SY_TRY(put(state, sy_operand_memory(&x->out),
               sy_operand_address(&x->out, &state->geometry, i, j), sy_matrix_at(results, 0, j),
               run * size, error));
  }
  return SY_OK;
}

static int64_t reduction_start(const sy_chip_state *state, const sy_instruction *x, int64_t i) {
  if (!x->vector.resume || x->vector.reduction == SY_REDUCTION_NONE) {
    return sy_reduction_start((sy_reduction)x->vector.reduction);
  }
  const uint8_t *sram = state->memories[SY_MEMORY_SRAM];
  const int64_t low = sy_element_read(sram + x->low.address + i * x->low.row_stride, SY_TYPE_S32);
  const int64_t high =
      sy_element_read(sram + x->high.address + i * x->high.row_stride, SY_TYPE_S32);
  return high * (INT64_C(1) << 32) + (uint32_t)low;
}

static sy_status put_reduction(sy_chip_state *state, const sy_instruction *x, int64_t i,
                               int64_t value, sy_error *error) {
  const sy_scaled scaled = sy_split(value);
  const int32_t low = x->vector.finish ? scaled.mantissa : sy_wrap32(value);
  const int32_t high = x->vector.finish ? scaled.exponent : (int32_t)(value >> 32);
  SY_TRY(put(state, SY_MEMORY_SRAM, x->low.address + i * x->low.row_stride, &low, 4, error));
  return put(state, SY_MEMORY_SRAM, x->high.address + i * x->high.row_stride, &high, 4, error);
}

static sy_status vector(sy_chip_state *state, const sy_instruction *x, sy_error *error) {
  const sy_vector *v = &x->vector;
  SY_TRY(SY_RESERVE(&state->scratch, 2 * (size_t)v->cols, error));
  int32_t *scratch = state->scratch.items;  // a row of sums, and a row of results
  sy_elementwise work = {.inputs = (size_t)v->inputs,
                         .steps = (size_t)v->steps,
                         .step = x->step,
                         .reduction = (sy_reduction)v->reduction,
                         .reduce_from = (sy_source)v->reduce_from};
  const int16_t *tables = (const void *)state->memories[SY_MEMORY_TABLE];
  for (size_t t = 0; t < SY_TABLES; t++) work.tables[t] = tables + t * SY_TABLE_ENTRIES;
  if (v->store) {
    uint8_t *results = (uint8_t *)(scratch + v->cols);
    work.out = (sy_matrix){results, 0, sy_type_bytes(x->out.type), (sy_type)x->out.type};
  }
  for (int64_t i = 0; i < v->rows; i++) {
    find_inputs(state, x, i, scratch, &work);
    int64_t reduced = reduction_start(state, x, i);
    state->counters[SY_COUNTER_SATURATIONS] +=
        sy_compute_row(&work, 0, v->cols, sy_valid_elements(v, i), &reduced);
    if (v->store) SY_TRY(put_row(state, x, i, &work.out, error));
    if (v->reduction != SY_REDUCTION_NONE) SY_TRY(put_reduction(state, x, i, reduced, error));
  }
  return SY_OK;
}

sy_status sy_execute(sy_chip_state *state, const sy_instruction *instruction, sy_error *error) {
  const int64_t opcode = instruction->header.opcode;
  if (opcode == SY_OPCODE_BARRIER) return SY_OK;
  state->counters[SY_COUNTER_INSTRUCTIONS]++;
  if (opcode == SY_OPCODE_MATMUL) return matmul(state, &instruction->matmul, error);
  if (opcode == SY_OPCODE_VECTOR) return vector(state, instruction, error);
  return transfer(state, &instruction->transfer, opcode == SY_OPCODE_LOAD, error);
}
