#include "harness/compiler/schedule/mover.h"

#include <string.h>

#include "harness/compiler/operands.h"

enum { CONSTANTS_RUN_BYTES = 2048 };

void sy_mover_transfer(sy_mover *mover, sy_stream stream, size_t op, const sy_piece *piece,
                       const sy_dependencies *after) {
  const sy_home *home = &mover->homes[piece->tensor];
  const sy_rect rect = piece->rect;
  // A read of less than a beat carries a power of two of bytes, so short rows' padding comes free.
  const bool padded = stream != SY_STREAM_STORE &&
                      home->pitch <= mover->target->geometry.bus_bytes &&
                      sy_width(rect) == sy_row_bytes(&mover->graph->tensors[piece->tensor]);
  const bool dense = home->pitch == piece->pitch && (sy_width(rect) == home->pitch || padded);
  const int64_t bytes = sy_width(rect) + (dense ? (sy_height(rect) - 1) * home->pitch : 0);
  const int64_t height = dense ? 1 : sy_height(rect);
  for (int64_t row = 0; row < height; row += SY_TRANSFER_ROWS_MAX) {
    const int64_t rows = sy_min(height - row, SY_TRANSFER_ROWS_MAX);
    const int64_t cycles = sy_transfer_cycles(mover->target, rows, bytes);
    sy_emitter_add(mover->emitter, stream, op, after, cycles)->transfer =
        (sy_transfer){.dram = home->address + (rect.top + row) * home->pitch + rect.left,
                      .rows = rows,
                      .dram_pitch = rows > 1 ? home->pitch : 0,
                      .sram = piece->address + row * piece->pitch,
                      .sram_pitch = rows > 1 ? piece->pitch : 0,
                      .bytes = bytes,
                      .traffic = mover->graph->tensors[piece->tensor].traffic};
  }
}

static sy_tensor_access newest(const sy_mover *mover, sy_stream stream, sy_rect rect) {
  return (sy_tensor_access){rect, stream, sy_emitter_count(mover->emitter, stream)};
}

static sy_rect in_buffer(const sy_buffer *buffer, sy_rect rect) {
  return (sy_rect){rect.top - buffer->top, rect.left - buffer->left, rect.bottom - buffer->top,
                   rect.right - buffer->left};
}

static void locate(sy_piece *piece) {
  const sy_rect rect = in_buffer(piece->buffer, piece->rect);
  piece->pitch = piece->buffer->pitch;
  piece->address = piece->buffer->address + rect.top * piece->pitch + rect.left;
}

static void consult_buffer(const sy_piece *piece, bool writes, sy_dependencies *after) {
  const sy_buffer *buffer = piece->buffer;
  sy_scoreboard_consult(&buffer->scoreboard, in_buffer(buffer, piece->rect), writes, after);
  if (writes) sy_depend_on_all(after, &buffer->vacated);
}

static void record_buffer(sy_mover *mover, const sy_piece *piece, sy_stream stream, bool writes) {
  const sy_rect rect = in_buffer(piece->buffer, piece->rect);
  sy_scoreboard_record(&piece->buffer->scoreboard, newest(mover, stream, rect), writes);
}

static void load(sy_mover *mover, sy_task *task, const sy_piece *piece) {
  sy_scoreboard *dram = mover->dram[piece->tensor];
  sy_dependencies after = {0};
  if (dram) sy_scoreboard_consult(dram, piece->rect, false, &after);
  if (piece->buffer) consult_buffer(piece, true, &after);
  const bool held_up = sy_emitter_ready_time(mover->emitter, SY_STREAM_PREFETCH, &after) >
                       sy_emitter_free_time(mover->emitter, SY_STREAM_PREFETCH);
  const sy_stream stream = held_up ? SY_STREAM_LOAD : SY_STREAM_PREFETCH;
  if (!piece->buffer) sy_depend_on_all(&after, &mover->ring_buffer.passed);
  sy_mover_transfer(mover, stream, task->op, piece, &after);

  const sy_tensor_access access = newest(mover, stream, piece->rect);
  sy_depend_on(&task->after, stream, access.count);
  if (dram) sy_scoreboard_record(dram, access, false);
  if (piece->buffer) record_buffer(mover, piece, stream, true);
}

static void store(sy_mover *mover, sy_task *task, const sy_piece *piece) {
  sy_scoreboard *dram = mover->dram[piece->tensor];
  sy_dependencies after = task->done;
  sy_scoreboard_consult(dram, piece->rect, true, &after);
  sy_mover_transfer(mover, SY_STREAM_STORE, task->op, piece, &after);

  const sy_tensor_access access = newest(mover, SY_STREAM_STORE, piece->rect);
  sy_depend_on(&task->done, SY_STREAM_STORE, access.count);
  sy_scoreboard_record(dram, access, true);
  if (piece->buffer) record_buffer(mover, piece, SY_STREAM_STORE, false);
}

// Loads what the buffer's valid rectangles, from the `first` on, leave of `rect`. Says whether any
// was.
static bool load_missing(sy_mover *mover, sy_task *task, const sy_piece *piece, size_t first,
                         sy_rect rect) {
  if (sy_rect_is_empty(rect)) return false;
  for (size_t i = first; i < piece->buffer->valid_count; i++) {
    const sy_rect valid = piece->buffer->valid[i];
    if (!sy_rects_overlap(valid, rect)) continue;
    sy_rect sides[4];
    sy_rect_subtract(rect, valid, sides);
    bool loaded = false;
    for (size_t s = 0; s < SY_LENGTH(sides); s++) {
      loaded |= load_missing(mover, task, piece, i + 1, sides[s]);
    }
    return loaded;
  }
  sy_piece missing = *piece;
  missing.rect = rect;
  locate(&missing);
  load(mover, task, &missing);
  return true;
}

// When the list is full its oldest rectangle is forgotten, which only costs a second load.
static void mark_valid(sy_buffer *buffer, sy_rect rect) {
  sy_rect *valid = buffer->valid;
  for (size_t i = buffer->valid_count; i-- > 0;) {
    if (!sy_union_is_rect(valid[i], rect)) continue;
    rect = sy_rect_around(valid[i], rect);
    memmove(&valid[i], &valid[i + 1], (--buffer->valid_count - i) * sizeof rect);
    i = buffer->valid_count;
  }
  if (buffer->valid_count == SY_VALID_RECTS) {
    memmove(&valid[0], &valid[1], --buffer->valid_count * sizeof rect);
  }
  valid[buffer->valid_count++] = rect;
}

// A row of constants loads in long runs, and not in one short transfer for each block.
static void fill_buffer(sy_mover *mover, sy_task *task, const sy_piece *piece) {
  sy_buffer *buffer = piece->buffer;
  sy_rect rect = piece->rect;
  if (sy_height(rect) == 1 && !piece->feeds_array && !mover->dram[piece->tensor]) {
    rect.right = sy_min(sy_round_up(rect.right, CONSTANTS_RUN_BYTES), buffer->right);
  }
  if (load_missing(mover, task, piece, 0, rect)) mark_valid(buffer, rect);
}

static int64_t take_ring(sy_ring_buffer *ring, int64_t bytes) {
  int64_t offset = ring->position % ring->bytes;
  if (offset + bytes > ring->bytes) {
    ring->position += ring->bytes - offset;
    offset = 0;
  }
  const int64_t overtaken = ring->position + bytes - ring->bytes;
  while (ring->count == SY_RING_TASKS ||
         (ring->count > 0 && ring->tasks[ring->oldest].position < overtaken)) {
    sy_depend_on_all(&ring->passed, &ring->tasks[ring->oldest].users);
    ring->oldest = (ring->oldest + 1) % SY_RING_TASKS;
    ring->count--;
  }
  ring->tasks[(ring->oldest + ring->count++) % SY_RING_TASKS].position = ring->position;
  ring->position += bytes;
  return ring->address + offset;
}

static void place_in_ring(sy_mover *mover, sy_task *task) {
  const int64_t line = mover->target->line;
  int64_t bytes = 0;
  // Pieces of whole lines go first, so that only the narrow ones need room to align.
  for (int narrow = 0; narrow <= 1; narrow++) {
    for (size_t i = 0; i < task->piece_count; i++) {
      sy_piece *piece = &task->pieces[i];
      if (piece->buffer) continue;
      piece->pitch = sy_tensor_pitch(mover->target, &mover->graph->tensors[piece->tensor],
                                     sy_width(piece->rect), piece->feeds_array);
      if ((piece->pitch < line) != narrow) continue;
      piece->address = narrow ? sy_round_up(bytes, piece->pitch) : bytes;
      bytes = piece->address + sy_height(piece->rect) * piece->pitch;
    }
  }
  task->in_ring = bytes > 0;
  if (!task->in_ring) return;
  const int64_t address = take_ring(&mover->ring_buffer, (bytes + line - 1) & -line);
  for (size_t i = 0; i < task->piece_count; i++) task->pieces[i].address += address;
}

void sy_mover_load(sy_mover *mover, sy_task *task) {
  place_in_ring(mover, task);
  for (size_t i = 0; i < task->piece_count; i++) {
    sy_piece *piece = &task->pieces[i];
    sy_buffer *buffer = piece->buffer;
    if (!buffer) {
      if (piece->reads) load(mover, task, piece);
      if (piece->writes) sy_depend_on_all(&task->after, &mover->ring_buffer.passed);
      continue;
    }
    locate(piece);
    if (piece->reads && !buffer->complete) fill_buffer(mover, task, piece);
    consult_buffer(piece, piece->writes, &task->after);
  }
}

void sy_mover_store(sy_mover *mover, sy_task *task, sy_stream stream) {
  task->done = (sy_dependencies){0};
  task->done.count[stream] = sy_emitter_count(mover->emitter, stream);
  for (size_t i = 0; i < task->piece_count; i++) {
    const sy_piece *piece = &task->pieces[i];
    if (piece->buffer) record_buffer(mover, piece, stream, piece->writes);
    if (!piece->writes || (piece->buffer && piece->buffer->complete)) continue;
    if (piece->buffer) mark_valid(piece->buffer, piece->rect);
    store(mover, task, piece);
  }
  sy_ring_buffer *ring = &mover->ring_buffer;
  if (task->in_ring)
    ring->tasks[(ring->oldest + ring->count - 1) % SY_RING_TASKS].users = task->done;
}

int64_t sy_mover_ready_time(const sy_mover *mover, const sy_piece *piece, sy_stream reader) {
  sy_dependencies after = {0};
  if (piece->buffer) {
    consult_buffer(piece, false, &after);
    after.count[SY_STREAM_PREFETCH] = 0;
    if (!piece->buffer->complete) after.count[SY_STREAM_LOAD] = 0;  // or else they are a link's
    return sy_emitter_ready_time(mover->emitter, reader, &after);
  }
  if (!mover->dram[piece->tensor]) return 0;
  sy_scoreboard_consult(mover->dram[piece->tensor], piece->rect, false, &after);
  return sy_emitter_ready_time(mover->emitter, SY_STREAM_LOAD, &after) +
         mover->target->dram_latency;
}
