// Chooses the iterations that stand for others.
#include "harness/compiler/schedule/repeats.h"

// Instructions that the chip and the emitter may have under way, at the least and at the most.
enum { SHORTEST_REACH = SY_QUEUE_DEPTH, LONGEST_REACH = 512 };

// The instructions that stand for others. Fewer would not average out the jitter between
// iterations.
enum { SHORTEST_STRETCH = 2048 };

// Where a block stands in one loop, in rows or in columns.
typedef struct {
  int64_t at, first, limit, step;
  bool down;
  sy_rect ahead;  // the blocks from this iteration to the loop's end
} position;

static void locate(const sy_loop_nest *nest, sy_rect block, position *loops) {
  const sy_blocking *b = nest->blocking;
  const int64_t rows = nest->kernel->rows, cols = nest->kernel->cols;
  const sy_rect p = sy_panels_around(nest, block);
  loops[0] = (position){p.top, 0, rows, b->panel_rows, true, {p.top, 0, rows, cols}};
  loops[1] = (position){p.left, 0, cols, b->panel_cols, false, {p.top, p.left, p.bottom, cols}};
  loops[2] = (position){block.top, p.top, p.bottom, b->m, true, p};
  loops[2].ahead.top = block.top;
  loops[3] = (position){block.left, p.left, p.right, b->n, false, block};
  loops[3].ahead.right = p.right;
}

static int64_t count_instructions(const sy_mover *mover) {
  int64_t count = 0;
  for (int s = 0; s < SY_STREAM_COUNT; s++) count += sy_emitter_count(mover->emitter, (sy_stream)s);
  return count;
}

// The iterations over which one of them can be felt: loads run ahead by a reuse buffer and a lap of
// the ring, as far as the queues let them.
static int64_t reach_of(int64_t instructions, int64_t ring_bytes, const sy_ring_buffer *ring) {
  const int64_t lap = ring_bytes > 0 ? sy_ceil_div(ring->bytes, ring_bytes) : 0;
  return sy_min(sy_max(1 + lap, sy_ceil_div(SHORTEST_REACH, instructions)),
                sy_ceil_div(LONGEST_REACH, instructions));
}

static bool contains(sy_rect outer, sy_rect inner) {
  return outer.top <= inner.top && outer.left <= inner.left && outer.bottom >= inner.bottom &&
         outer.right >= inner.right;
}

static bool holds(const sy_buffer *buffer, const sy_loop_nest *nest, size_t operand,
                  sy_rect blocks) {
  const sy_rect bytes =
      sy_operand_bytes(&nest->operands.items[operand], blocks, 0, nest->kernel->k);
  for (size_t i = 0; i < buffer->valid_count; i++) {
    if (contains(buffer->valid[i], bytes)) return true;
  }
  return buffer->complete;
}

// What stays in SRAM loads when it is first read, so whatever was left out would load again later.
static bool is_loaded(const sy_loop_nest *nest, const position *where) {
  for (size_t i = 0; i < nest->operands.count; i++) {
    if (nest->buffers[i] && !holds(nest->buffers[i], nest, i, where->ahead)) return false;
  }
  const size_t operand = where->down ? SY_A : SY_W;
  const sy_reuse_buffers *reuse = &nest->blocking->reuse[operand];
  return reuse->count == 0 || reuse->extent <= where->step ||
         holds(nest->reuse[operand][0], nest, operand, where->ahead);
}

// The iterations that stand for others are as far from both ends of the calm as anything reaches.
// Their number is even, since reuse buffers and accumulators alternate.
static void begin_iteration(sy_loop_repeats *loop, const position *where, const sy_mover *mover,
                            const sy_loop_nest *nest, sy_others others) {
  // Rows that are left out could be the ones that a waiting kernel has yet to make.
  const int64_t interruptions = others.turns + (where->down ? others.offers : 0);
  const int64_t instructions = count_instructions(mover);
  const bool calm = where->at > where->first && interruptions == loop->interruptions;
  loop->calm = calm ? loop->calm + 1 : 0;
  if (calm && loop->times == 0) {
    const int64_t each = sy_max(instructions - loop->instructions, 1);
    const int64_t reach =
        reach_of(each, mover->ring_buffer.position - loop->ring_position, &mover->ring_buffer);
    const int64_t length = 2 * sy_ceil_div(SHORTEST_STRETCH, 2 * each) * where->step;
    const int64_t times = (where->limit - where->at - reach * where->step) / length;
    if (loop->calm >= reach && times > 1 && is_loaded(nest, where)) {
      loop->times = times;
      loop->end = where->at + length;
      loop->skip = (times - 1) * length;
    }
  }
  loop->instructions = instructions;
  loop->ring_position = mover->ring_buffer.position;
  loop->interruptions = interruptions;
}

static void skip_if_due(sy_loop_repeats *loop, bool down, sy_rect *next) {
  if ((down ? next->top : next->left) != loop->end) return;
  *(down ? &next->top : &next->left) += loop->skip;
  *(down ? &next->bottom : &next->right) += loop->skip;
  loop->times = 0;
}

int64_t sy_repeats_begin_block(sy_repeats *repeats, const sy_mover *mover, const sy_loop_nest *nest,
                               sy_others others, sy_rect block, sy_rect *next) {
  if (nest->kernel->mask.on || nest->kernel->a_zeros.on) return 1;  // its blocks differ
  position where[SY_BLOCK_LOOPS];
  locate(nest, block, where);
  int64_t times = 1;
  bool begins = true;
  for (int i = SY_BLOCK_LOOPS; i-- > 0;) {
    sy_loop_repeats *loop = &repeats->loops[i];
    if (begins) begin_iteration(loop, &where[i], mover, nest, others);
    begins &= where[i].at == where[i].first;
    if (loop->times == 0) continue;
    times *= loop->times;
    skip_if_due(loop, where[i].down, next);
  }
  return times;
}
