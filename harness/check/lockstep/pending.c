#include "harness/check/lockstep/pending.h"

#include <string.h>

static sy_status allocate(sy_pending *pending, size_t writes, size_t bytes, sy_error *error) {
  pending->write_count = writes;
  pending->writes = sy_arena_take(&pending->arena, (int64_t)writes, sizeof *pending->writes);
  pending->bytes = sy_arena_take(&pending->arena, (int64_t)bytes, 1);
  pending->seen = sy_arena_take(&pending->arena, (int64_t)bytes, sizeof *pending->seen);
  return sy_arena_status(&pending->arena, error);
}

// Takes one tile's products out of a row of sums.
static void subtract_tile(const sy_matmul *matmul, const sy_geometry *geometry, const uint8_t *sram,
                          sy_tile_row at, uint32_t *sums) {
  const int64_t first_col = at.col_tile * geometry->cols;
  const int64_t cols = sy_min(geometry->cols, matmul->n - first_col);
  const int64_t end = sy_min(matmul->k, (at.k_tile + 1) * geometry->rows);
  for (int64_t k = at.k_tile * geometry->rows; k < end; k++) {
    const uint8_t byte = sram[matmul->a + at.row * matmul->a_pitch + k];
    const int32_t a = matmul->a_unsigned ? byte : (int8_t)byte;
    for (int64_t j = 0; j < cols; j++) {
      sums[j] -= (uint32_t)(a * sy_matmul_weight(matmul, sram, k, first_col + j));
    }
  }
}

// The last write of a row is the interpreter's own, and the earlier ones are worked out backward
// from it.
static sy_status expect_partial_sums(sy_pending *pending, const sy_effect *effect,
                                     const sy_geometry *geometry, const uint8_t *sram,
                                     sy_error *error) {
  const sy_matmul *matmul = &effect->instruction->matmul;
  const int64_t k_tiles = sy_writes_of_a_row(matmul, geometry);
  SY_TRY(allocate(pending, effect->write_count * (size_t)k_tiles,
                  effect->byte_count * (size_t)k_tiles, error));
  for (size_t n = 0; n < effect->write_count; n++) {
    sy_write write = effect->writes[n];
    uint32_t sums[256];  // the widest array
    memcpy(sums, effect->bytes + write.offset, write.count);
    sy_tile_row at = {(int64_t)n / matmul->m, k_tiles - 1, (int64_t)n % matmul->m};
    for (; at.k_tile >= 0; at.k_tile--) {
      const size_t place = (size_t)((at.col_tile * k_tiles + at.k_tile) * matmul->m + at.row);
      write.offset = place * write.count;
      pending->writes[place] = write;
      memcpy(pending->bytes + write.offset, sums, write.count);
      if (at.k_tile > 0) subtract_tile(matmul, geometry, sram, at, sums);
    }
  }
  return SY_OK;
}

sy_status sy_pending_open(sy_pending *pending, const sy_interpreter *interpreter,
                          const sy_effect *effect, const sy_geometry *geometry, sy_error *error) {
  const sy_interpreted *progress = sy_interpreter_progress(interpreter);
  *pending = (sy_pending){.instruction = *effect->instruction,
                          .index = progress->instructions - 1,
                          .message = progress->received[progress->port] - 1};
  if (effect->instruction->header.opcode == SY_OPCODE_MATMUL) {
    const uint8_t *sram = sy_interpreter_memory(interpreter, SY_MEMORY_SRAM);
    return expect_partial_sums(pending, effect, geometry, sram, error);
  }
  SY_TRY(allocate(pending, effect->write_count, effect->byte_count, error));
  if (effect->write_count == 0) return SY_OK;
  memcpy(pending->writes, effect->writes, effect->write_count * sizeof *effect->writes);
  memcpy(pending->bytes, effect->bytes, effect->byte_count);
  return SY_OK;
}

// The first write that still owes this byte, or NULL.
static const sy_write *find_write(const sy_pending *pending, sy_memory memory, uint64_t address,
                                  uint8_t value) {
  const sy_write *first = NULL;
  for (size_t n = pending->first_open; n < pending->write_count; n++) {
    const sy_write *write = &pending->writes[n];
    const uint64_t within = address - write->address;  // huge when the byte lies before the write
    if (write->memory != memory || within >= write->count) continue;
    if (pending->seen[write->offset + within]) continue;
    if (!pending->may_skip || pending->bytes[write->offset + within] == value) return write;
    if (!first) first = write;
  }
  return first;
}

// Looks at the last byte first, which settles the usual case of a long write made in order.
static bool is_complete(const sy_pending *pending, const sy_write *write) {
  const bool *seen = pending->seen + write->offset;
  return seen[write->count - 1] && !memchr(seen, false, write->count);
}

bool sy_pending_match(sy_pending *pending, const sy_event *event, sy_expected_byte *wrong) {
  for (size_t i = 0; i < event->count; i++) {
    const uint64_t address = event->address + i;
    const sy_write *write = find_write(pending, event->memory, address, event->bytes[i]);
    const size_t at = write ? write->offset + (size_t)(address - write->address) : 0;
    if (!write || pending->bytes[at] != event->bytes[i]) {
      *wrong = (sy_expected_byte){event->memory, address, write};
      return false;
    }
    pending->seen[at] = true;
  }
  while (pending->first_open < pending->write_count &&
         is_complete(pending, &pending->writes[pending->first_open])) {
    pending->first_open++;
  }
  return true;
}

bool sy_pending_complete(const sy_pending *pending, sy_expected_byte *missing) {
  if (pending->first_open == pending->write_count) return true;
  const sy_write *write = &pending->writes[pending->first_open];
  *missing = (sy_expected_byte){write->memory, write->address, write};
  while (pending->seen[write->offset + (missing->address - write->address)]) missing->address++;
  return false;
}
