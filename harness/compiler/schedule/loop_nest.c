// Walks a node's blocks, and writes their matmul and vector instructions.
#include "harness/compiler/schedule/loop_nest.h"

enum { A, W };

// An eager block's chunks and strips are this much smaller.
enum { EAGER_PARTS = 4 };

static sy_area block_at(const sy_work *work, int64_t top, int64_t left) {
  return (sy_area){top, left, sy_min(top + work->blocking->m, work->node->rows),
                   sy_min(left + work->blocking->n, work->node->cols)};
}

// The band and the panel that a block lies in.
static sy_area surroundings(const sy_work *work, sy_area block) {
  const sy_blocking *blocking = work->blocking;
  const int64_t top = block.top - block.top % blocking->band;
  const int64_t left = block.left - block.left % blocking->panel;
  return (sy_area){top, left, sy_min(top + blocking->band, work->node->rows),
                   sy_min(left + blocking->panel, work->node->cols)};
}

sy_area sy_first_block(const sy_work *work) { return block_at(work, 0, 0); }

bool sy_next_block(const sy_work *work, sy_area *block) {
  const sy_area outer = surroundings(work, *block);
  if (block->right < outer.right) {
    *block = block_at(work, block->top, block->right);
  } else if (block->bottom < outer.bottom) {
    *block = block_at(work, block->bottom, outer.left);
  } else if (outer.right < work->node->cols) {
    *block = block_at(work, outer.top, outer.right);
  } else if (outer.bottom < work->node->rows) {
    *block = block_at(work, outer.bottom, 0);
  } else {
    return false;
  }
  return true;
}

sy_area sy_work_left(const sy_work *work, sy_area block, int64_t row) {
  const sy_area outer = surroundings(work, block);
  sy_area left = sy_node_area(work->node);
  left.top = outer.right < left.right ? outer.top : block.right < left.right ? block.top : row;
  if (outer.bottom == left.bottom) left.left = block.bottom < left.bottom ? outer.left : block.left;
  return left;
}

// Where the valid elements of a block's last row end.
static int64_t mask_end(const sy_mask *mask, sy_area block, int64_t side) {
  return mask->on ? sy_min(mask->length + (block.bottom - 1) * mask->step, side) : side;
}

int64_t sy_block_depth(const sy_work *work, sy_area block) {
  const sy_node *node = work->node;
  if (node->k == 0 || mask_end(&node->mask, block, block.right) <= block.left) return 0;
  // A sum of zeros still needs one term, to clear its accumulators.
  return sy_max(mask_end(&node->a_zeros, block, node->k), 1);
}

static sy_piece make_piece(const sy_work *work, size_t index, sy_area block, int64_t k_from,
                           int64_t k_to) {
  const sy_port *port = &work->ports.items[index];
  // A reduction's running value waits in its mantissa and exponent between the blocks of a row.
  const bool resumes = port->kind == SY_PORT_REDUCTION && block.left > 0;
  return (sy_piece){.tensor = port->view.tensor,
                    .area = sy_port_bytes(port, block, k_from, k_to),
                    .reads = !sy_port_writes(port) || resumes,
                    .writes = sy_port_writes(port),
                    .feeds_array = index < work->ports.first_vector,
                    .buffer = work->buffers[index]};
}

sy_outlook sy_block_outlook(const sy_stage *stage, const sy_work *work, sy_area block) {
  const sy_stream reader = work->node->k > 0 ? SY_STREAM_MATMUL : SY_STREAM_VECTOR;
  sy_outlook outlook = {0};
  for (size_t i = 0; i < work->ports.count && !sy_port_writes(&work->ports.items[i]); i++) {
    const sy_piece piece = make_piece(work, i, block, 0, work->node->k);
    if (stage->graph->tensors[piece.tensor].role != SY_ROLE_INPUT) {
      outlook.ready_time = sy_max(outlook.ready_time, sy_stage_ready_time(stage, &piece, reader));
    }
    if (reader == SY_STREAM_VECTOR && !piece.buffer) {
      outlook.loading +=
          sy_transfer_cycles(stage->target, sy_height(piece.area), sy_width(piece.area));
    }
  }
  return outlook;
}

// The holder for the block's part of A or W, which is turned to that part if it had another.
static sy_buffer *choose_holder(sy_work *work, size_t port, sy_area block) {
  sy_buffer **holders = work->holders[port];
  const int64_t extent = port == A ? work->blocking->a.extent : work->blocking->w.extent;
  const sy_area corner = {block.top - block.top % extent, block.left - block.left % extent, 0, 0};
  const sy_area wanted = sy_port_bytes(&work->ports.items[port], corner, 0, 0);
  if (holders[0]->top == wanted.top && holders[0]->left == wanted.left) return holders[0];
  sy_buffer *holder = holders[1] ? holders[1] : holders[0];
  if (holders[1]) holders[1] = holders[0];
  holders[0] = holder;
  if (holder->top != wanted.top || holder->left != wanted.left) holder->valid_count = 0;
  holder->top = wanted.top;
  holder->left = wanted.left;
  return holder;
}

static int64_t chunk_length(const sy_target *target, const sy_work *work, const sy_block *block) {
  const int64_t k = work->blocking->k;
  if (!block->eager) return k;
  const int64_t tile = target->geometry.rows;
  const int64_t tiles =
      sy_power_of_two_from(sy_max(k / EAGER_PARTS, target->geometry.bus_bytes) / tile);
  return sy_min(k, tiles * tile);
}

void sy_add_chunk(sy_stage *stage, sy_work *work, sy_block *block, const sy_marks *drained) {
  const sy_target *target = stage->target;
  const sy_node *node = work->node;
  sy_area area = block->area;
  area.right = mask_end(&node->mask, area, area.right);
  const int64_t k =
      sy_min(chunk_length(target, work, block), sy_block_depth(work, area) - block->k);

  sy_task task;
  task.op = node->op;
  task.after = *drained;
  task.piece_count = 2;
  for (size_t port = A; port <= W; port++) {
    task.pieces[port] = make_piece(work, port, area, block->k, block->k + k);
    if (work->holders[port][0]) task.pieces[port].buffer = choose_holder(work, port, area);
  }
  sy_stage_before(stage, &task);

  const sy_piece *a = &task.pieces[A];
  const sy_piece *w = &task.pieces[W];
  const int64_t tiles =
      sy_ceil_div(sy_width(area), target->geometry.cols) * sy_ceil_div(k, target->geometry.rows);
  const int64_t cycles = tiles * sy_tile_cycles(target, sy_height(area), node->w_transposed);
  sy_emitter_add(stage->emitter, SY_STREAM_MATMUL, node->op, &task.after, cycles)->matmul =
      (sy_matmul){.a = a->address,
                  .a_pitch = sy_height(a->area) > 1 ? a->pitch : 0,
                  .a_unsigned = stage->graph->tensors[a->tensor].type == SY_TYPE_U8,
                  .accumulate = block->k > 0,
                  .serial = !target->machine->overlap,
                  .w = w->address,
                  .w_pitch = sy_height(w->area) > 1 ? w->pitch : 0,
                  .w_transposed = node->w_transposed,
                  .w_int4 = work->ports.items[W].bits == 4,
                  .m = sy_height(area),
                  .n = sy_width(area),
                  .k = k,
                  .acc = block->acc};
  sy_stage_after(stage, &task, SY_STREAM_MATMUL);
  sy_marks_join(&work->done, &task.done);
  block->sums = task.done;
  block->k += k;
}

static sy_operand make_operand(const sy_stage *stage, const sy_port *port, const sy_piece *piece,
                               bool across_lanes) {
  const sy_view_kind kind = port->view.kind;
  const int64_t bytes = port->bits / 8;
  sy_operand operand = {.address = piece->address,
                        .type = stage->graph->tensors[piece->tensor].type};
  if (across_lanes) {
    operand.col_stride = kind == SY_VIEW_PER_ROW ? bytes : 0;
    return operand;
  }
  if (kind == SY_VIEW_MATRIX && sy_height(piece->area) > 1) operand.row_stride = piece->pitch;
  if (kind == SY_VIEW_PER_ROW) operand.row_stride = bytes;
  if (kind == SY_VIEW_MATRIX || kind == SY_VIEW_PER_COL) operand.col_stride = bytes;
  return operand;
}

static sy_vector make_vector(const sy_node *node, sy_area strip, bool across_lanes) {
  const bool reduces = node->reduction != SY_REDUCTION_NONE;
  const int64_t length = node->mask.length + strip.top * node->mask.step - strip.left;
  return (sy_vector){
      .rows = across_lanes ? 1 : sy_height(strip),
      .cols = across_lanes ? sy_height(strip) : sy_width(strip),
      .inputs = (int64_t)node->inputs,
      .steps = (int64_t)node->steps,
      .store = node->out.kind != SY_VIEW_NONE,
      .reduction = node->reduction,
      .reduce_from = reduces ? node->reduce_from : 0,
      .resume = reduces && strip.left > 0,
      .finish = reduces && strip.right == node->cols,
      .masked = node->mask.on,
      .mask_length = node->mask.on ? sy_clamp(length, -sy_height(strip), sy_width(strip)) : 0,
      .mask_step = node->mask.on ? node->mask.step : 0};
}

static void fill_operands(const sy_stage *stage, const sy_work *work, const sy_task *task,
                          bool across_lanes, sy_body *body) {
  const sy_port *ports = &work->ports.items[work->ports.first_vector];
  sy_operand *in = &body->in[work->node->k > 0];
  sy_operand *reduced = &body->low;
  body->out = body->low = body->high = (sy_operand){0};
  for (size_t i = 0; i < task->piece_count; i++) {
    const sy_operand operand = make_operand(stage, &ports[i], &task->pieces[i], across_lanes);
    if (ports[i].kind == SY_PORT_IN) {
      *in++ = operand;
    } else if (ports[i].kind == SY_PORT_OUT) {
      body->out = operand;
    } else {
      *reduced = operand;
      reduced = &body->high;
    }
  }
}

void sy_add_strip(sy_stage *stage, sy_work *work, sy_block *block) {
  const sy_node *node = work->node;
  int64_t rows = work->blocking->strip;
  if (block->eager) rows = sy_min(rows, sy_ceil_div(work->blocking->m, EAGER_PARTS));
  sy_area strip = block->area;
  strip.top = block->row;
  strip.bottom = sy_min(strip.top + rows, strip.bottom);

  sy_task task;
  task.op = node->op;
  task.after = block->sums;
  task.piece_count = 0;
  for (size_t i = work->ports.first_vector; i < work->ports.count; i++) {
    task.pieces[task.piece_count++] = make_piece(work, i, strip, 0, 0);
  }
  sy_stage_before(stage, &task);

  const bool across_lanes = sy_runs_across_lanes(node);
  const int64_t cycles = sy_vector_cycles(stage->target, node, sy_height(strip), sy_width(strip));
  sy_body *body = sy_emitter_add(stage->emitter, SY_STREAM_VECTOR, node->op, &task.after, cycles);
  body->vector = make_vector(node, strip, across_lanes);
  body->steps = node->step;
  fill_operands(stage, work, &task, across_lanes, body);
  if (node->k > 0) {
    body->in[0] = (sy_operand){.address = block->acc + strip.top - block->area.top,
                               .row_stride = sy_height(block->area),
                               .type = SY_TYPE_S32,
                               .space = SY_SPACE_ACC};
  }
  sy_stage_after(stage, &task, SY_STREAM_VECTOR);
  sy_marks_join(&work->done, &task.done);
  block->row = strip.bottom;
}
