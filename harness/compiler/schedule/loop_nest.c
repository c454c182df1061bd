// Walks a kernel's blocks, and writes their matmul and vector instructions.
#include "harness/compiler/schedule/loop_nest.h"

// An eager block's chunks and strips are this much smaller.
enum { EAGER_PARTS = 4 };

static sy_rect block_at(const sy_loop_nest *nest, int64_t top, int64_t left) {
  return (sy_rect){top, left, sy_min(top + nest->blocking->m, nest->kernel->rows),
                   sy_min(left + nest->blocking->n, nest->kernel->cols)};
}

sy_rect sy_panels_around(const sy_loop_nest *nest, sy_rect block) {
  const sy_blocking *blocking = nest->blocking;
  const int64_t top = block.top - block.top % blocking->panel_rows;
  const int64_t left = block.left - block.left % blocking->panel_cols;
  return (sy_rect){top, left, sy_min(top + blocking->panel_rows, nest->kernel->rows),
                   sy_min(left + blocking->panel_cols, nest->kernel->cols)};
}

sy_rect sy_first_block(const sy_loop_nest *nest) { return block_at(nest, 0, 0); }

bool sy_next_block(const sy_loop_nest *nest, sy_rect *block) {
  const sy_rect outer = sy_panels_around(nest, *block);
  if (block->right < outer.right) {
    *block = block_at(nest, block->top, block->right);
  } else if (block->bottom < outer.bottom) {
    *block = block_at(nest, block->bottom, outer.left);
  } else if (outer.right < nest->kernel->cols) {
    *block = block_at(nest, outer.top, outer.right);
  } else if (outer.bottom < nest->kernel->rows) {
    *block = block_at(nest, outer.bottom, 0);
  } else {
    return false;
  }
  return true;
}

sy_rect sy_positions_left(const sy_loop_nest *nest, sy_rect block, int64_t row) {
  const sy_rect outer = sy_panels_around(nest, block);
  sy_rect left = sy_kernel_rect(nest->kernel);
  left.top = outer.right < left.right ? outer.top : block.right < left.right ? block.top : row;
  if (outer.bottom == left.bottom) left.left = block.bottom < left.bottom ? outer.left : block.left;
  return left;
}

// Where the valid elements of a block's last row end.
static int64_t mask_end(const sy_mask *mask, sy_rect block, int64_t side) {
  return mask->on ? sy_min(mask->length + (block.bottom - 1) * mask->step, side) : side;
}

int64_t sy_block_depth(const sy_loop_nest *nest, sy_rect block) {
  const sy_kernel *kernel = nest->kernel;
  if (kernel->k == 0 || mask_end(&kernel->mask, block, block.right) <= block.left) return 0;
  // A sum of zeros still needs one term, to clear its accumulators.
  return sy_max(mask_end(&kernel->a_zeros, block, kernel->k), 1);
}

sy_piece sy_make_piece(const sy_loop_nest *nest, size_t index, sy_rect block, int64_t k_from,
                       int64_t k_to) {
  const sy_kernel_operand *operand = &nest->operands.items[index];
  // A reduction's running value waits in its mantissa and exponent between the blocks of a row.
  const bool resumes =
      operand->kind == SY_OPERAND_REDUCTION && (block.left > 0 || nest->kernel->resumes);
  // Between the rows of a narrow block, a folded view has bytes that must stay as they are.
  const bool has_gaps = sy_height(block) > 1 && sy_width(block) < operand->view.fold;
  return (sy_piece){.tensor = operand->original,
                    .rect = sy_operand_bytes(operand, block, k_from, k_to),
                    .reads = !sy_operand_writes(operand) || resumes || has_gaps,
                    .writes = sy_operand_writes(operand),
                    .feeds_array = index < nest->operands.first_vector,
                    .buffer = nest->buffers[index]};
}

sy_estimate sy_estimate_block(const sy_mover *mover, const sy_loop_nest *nest, sy_rect block) {
  const sy_stream reader = nest->kernel->k > 0 ? SY_STREAM_MATMUL : SY_STREAM_VECTOR;
  sy_estimate estimate = {0};
  for (size_t i = 0; i < nest->operands.count && !sy_operand_writes(&nest->operands.items[i]);
       i++) {
    const sy_piece piece = sy_make_piece(nest, i, block, 0, nest->kernel->k);
    if (mover->graph->tensors[piece.tensor].role != SY_ROLE_INPUT) {
      estimate.ready_time = sy_max(estimate.ready_time, sy_mover_ready_time(mover, &piece, reader));
    }
    if (reader == SY_STREAM_VECTOR && !piece.buffer) {
      estimate.loading +=
          sy_transfer_cycles(mover->target, sy_height(piece.rect), sy_width(piece.rect));
    }
  }
  return estimate;
}

int64_t sy_estimate_strip(const sy_target *target, sy_loop_nest *nest, int64_t rows, int64_t cols) {
  if (nest->strip.rows != rows || nest->strip.cols != cols) {
    nest->strip.rows = rows;
    nest->strip.cols = cols;
    nest->strip.cycles = sy_vector_cycles(target, nest->kernel, rows, cols);
  }
  return nest->strip.cycles;
}

// The reuse buffer for the block's part of A or W, which is turned to that part if it had another.
static sy_buffer *choose_buffer(sy_loop_nest *nest, size_t operand, sy_rect block) {
  sy_buffer **reuse = nest->reuse[operand];
  const int64_t extent = nest->blocking->reuse[operand].extent;
  const sy_rect corner = {block.top - block.top % extent, block.left - block.left % extent, 0, 0};
  const sy_rect wanted = sy_operand_bytes(&nest->operands.items[operand], corner, 0, 0);
  if (reuse[0]->top == wanted.top && reuse[0]->left == wanted.left) return reuse[0];
  sy_buffer *buffer = reuse[1] ? reuse[1] : reuse[0];
  if (reuse[1]) reuse[1] = reuse[0];
  reuse[0] = buffer;
  if (buffer->top != wanted.top || buffer->left != wanted.left) buffer->valid_count = 0;
  buffer->top = wanted.top;
  buffer->left = wanted.left;
  return buffer;
}

static int64_t chunk_length(const sy_target *target, const sy_loop_nest *nest,
                            const sy_block *block) {
  const int64_t k = nest->blocking->k;
  const int64_t tile = target->geometry.rows;
  if (target->geometry.output_stationary) return k;  // the sums leave the PEs with each chunk
  if (block->gap > 0) {
    const int64_t each = sy_ceil_div(sy_width(block->rect), target->geometry.cols) *
                         sy_tile_cycles(target, sy_height(block->rect), nest->kernel->w_transposed);
    return sy_min(k, sy_max(sy_min(block->gap / each, k) * tile,
                            sy_round_up(target->geometry.bus_bytes, tile)));
  }
  if (!block->eager) return k;
  const int64_t tiles =
      sy_power_of_two_from(sy_max(k / EAGER_PARTS, target->geometry.bus_bytes) / tile);
  return sy_min(k, tiles * tile);
}

void sy_add_chunk(sy_mover *mover, sy_loop_nest *nest, sy_block *block,
                  const sy_dependencies *drained) {
  const sy_target *target = mover->target;
  const sy_kernel *kernel = nest->kernel;
  sy_rect rect = block->rect;
  rect.right = mask_end(&kernel->mask, rect, rect.right);
  const int64_t run = sy_max(sy_run_length(kernel), 1);
  const int64_t end = sy_min(sy_block_depth(nest, rect), sy_round_up(block->k + 1, run));
  const int64_t k = sy_min(chunk_length(target, nest, block), end - block->k);

  sy_task task;
  task.op = kernel->op;
  task.after = *drained;
  task.piece_count = 2;
  for (size_t operand = SY_A; operand <= SY_W; operand++) {
    task.pieces[operand] = sy_make_piece(nest, operand, rect, block->k, block->k + k);
    if (nest->reuse[operand][0]) task.pieces[operand].buffer = choose_buffer(nest, operand, rect);
  }
  sy_mover_load(mover, &task);

  const sy_piece *a = &task.pieces[SY_A];
  const sy_piece *w = &task.pieces[SY_W];
  const int64_t cycles = sy_ceil_div(sy_width(rect), target->geometry.cols) *
                         (sy_ceil_div(k, target->geometry.rows) *
                              sy_tile_cycles(target, sy_height(rect), kernel->w_transposed) +
                          sy_sums_drain_cycles(target, sy_height(rect)));
  sy_emitter_add(mover->emitter, SY_STREAM_MATMUL, kernel->op, &task.after, cycles)->matmul =
      (sy_matmul){.a = a->address,
                  .a_pitch = sy_height(a->rect) > 1 ? a->pitch : 0,
                  .a_unsigned = mover->graph->tensors[a->tensor].type == SY_TYPE_U8,
                  .accumulate = block->k > 0,
                  .serial = !target->machine->overlap,
                  .w = w->address,
                  .w_pitch = sy_height(w->rect) > 1 ? w->pitch : 0,
                  .w_transposed = kernel->w_transposed,
                  .w_int4 = nest->operands.items[SY_W].bits == 4,
                  .m = sy_height(rect),
                  .n = sy_width(rect),
                  .k = k,
                  .acc = block->acc};
  sy_mover_store(mover, &task, SY_STREAM_MATMUL);
  sy_depend_on_all(&nest->done, &task.done);
  block->sums = task.done;
  block->k += k;
}

static sy_operand make_operand(const sy_mover *mover, const sy_kernel_operand *operand,
                               const sy_piece *piece, bool across_lanes) {
  const sy_view_kind kind = operand->view.kind;
  const int64_t bytes = operand->bits / 8;
  sy_operand encoded = {.address = piece->address,
                        .type = mover->graph->tensors[piece->tensor].type};
  if (across_lanes) {
    encoded.col_stride = kind == SY_VIEW_PER_ROW ? bytes : 0;
    return encoded;
  }
  if (kind == SY_VIEW_MATRIX && sy_height(piece->rect) > 1) encoded.row_stride = piece->pitch;
  if (operand->view.fold > 0) encoded.row_stride = operand->view.fold * bytes;
  if (kind == SY_VIEW_PER_ROW) encoded.row_stride = bytes;
  if (kind == SY_VIEW_MATRIX || kind == SY_VIEW_PER_COL) encoded.col_stride = bytes;
  return encoded;
}

static sy_vector make_vector(const sy_kernel *kernel, sy_rect strip, bool across_lanes) {
  const bool reduces = kernel->reduction != SY_REDUCTION_NONE;
  const int64_t length = kernel->mask.length + strip.top * kernel->mask.step - strip.left;
  return (sy_vector){
      .rows = across_lanes ? 1 : sy_height(strip),
      .cols = across_lanes ? sy_height(strip) : sy_width(strip),
      .inputs = (int64_t)kernel->inputs,
      .steps = (int64_t)kernel->steps,
      .store = kernel->out.kind != SY_VIEW_NONE,
      .reduction = kernel->reduction,
      .reduce_from = reduces ? kernel->reduce_from : 0,
      .resume = reduces && (strip.left > 0 || kernel->resumes),
      .finish = reduces && strip.right == kernel->cols && !kernel->continues,
      .masked = kernel->mask.on,
      .mask_length = kernel->mask.on ? sy_clamp(length, -sy_height(strip), sy_width(strip)) : 0,
      .mask_step = kernel->mask.on ? kernel->mask.step : 0};
}

static void fill_operands(const sy_mover *mover, const sy_loop_nest *nest, const sy_task *task,
                          bool across_lanes, sy_body *body) {
  const sy_kernel_operand *operands = &nest->operands.items[nest->operands.first_vector];
  sy_operand *in = &body->in[nest->kernel->k > 0];
  sy_operand *reduced = &body->low;
  body->out = body->low = body->high = (sy_operand){0};
  for (size_t i = 0; i < task->piece_count; i++) {
    const sy_operand encoded = make_operand(mover, &operands[i], &task->pieces[i], across_lanes);
    if (operands[i].kind == SY_OPERAND_IN) {
      *in++ = encoded;
    } else if (operands[i].kind == SY_OPERAND_OUT) {
      body->out = encoded;
    } else {
      *reduced = encoded;
      reduced = &body->high;
    }
  }
}

void sy_add_strip(sy_mover *mover, sy_loop_nest *nest, sy_block *block) {
  const sy_kernel *kernel = nest->kernel;
  int64_t rows = nest->blocking->strip;
  if (block->eager) rows = sy_min(rows, sy_ceil_div(nest->blocking->m, EAGER_PARTS));
  sy_rect strip = block->rect;
  strip.top = block->row;
  strip.bottom = sy_min(strip.top + rows, strip.bottom);

  sy_task task;
  task.op = kernel->op;
  task.after = block->sums;
  task.piece_count = 0;
  for (size_t i = nest->operands.first_vector; i < nest->operands.count; i++) {
    task.pieces[task.piece_count++] = sy_make_piece(nest, i, strip, 0, 0);
  }
  sy_mover_load(mover, &task);

  const bool across_lanes = sy_runs_across_lanes(kernel);
  const int64_t cycles = sy_estimate_strip(mover->target, nest, sy_height(strip), sy_width(strip));
  sy_body *body = sy_emitter_add(mover->emitter, SY_STREAM_VECTOR, kernel->op, &task.after, cycles);
  body->vector = make_vector(kernel, strip, across_lanes);
  body->steps = kernel->step;
  fill_operands(mover, nest, &task, across_lanes, body);
  if (kernel->k > 0) {
    body->in[0] = (sy_operand){.address = block->acc + strip.top - block->rect.top,
                               .row_stride = sy_height(block->rect),
                               .type = SY_TYPE_S32,
                               .space = SY_SPACE_ACC};
  }
  sy_mover_store(mover, &task, SY_STREAM_VECTOR);
  sy_depend_on_all(&nest->done, &task.done);
  block->row = strip.bottom;
}
