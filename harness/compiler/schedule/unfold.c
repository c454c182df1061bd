// A vector instruction has one stride between rows, so each copies along one line of an image.
#include "harness/compiler/schedule/loop_nest.h"

enum { OUT, IN };

// The part of a block that lies in one line, and has all taps or some channels of one.
typedef struct {
  sy_mover *mover;
  const sy_kernel *kernel;
  sy_rect rect;
  sy_task task;  // without a piece IN if the whole line is padding
} line_part;

// Writes some of the part's positions: from `from` on, or else with the padding.
static void put(line_part *p, sy_rect rect, const sy_operand *from) {
  if (sy_width(rect) == 0) return;
  const sy_piece *out = &p->task.pieces[OUT];
  const int64_t type = sy_unfolding_type(&p->kernel->unfolding), bytes = sy_type_bytes(type);
  const int64_t rows = sy_height(rect), cols = sy_width(rect) / bytes;
  sy_body *body = sy_emitter_add(p->mover->emitter, SY_STREAM_VECTOR, p->task.op, &p->task.after,
                                 sy_copy_cycles(p->mover->target, rows, cols, bytes));
  *body = (sy_body){
      .vector = {.rows = rows, .cols = cols, .inputs = from != NULL, .steps = 1, .store = 1},
      .steps = &p->kernel->step[from ? 0 : 1],
      .out = {.address =
                  out->address + (rect.top - p->rect.top) * out->pitch + rect.left - p->rect.left,
              .row_stride = rows > 1 ? out->pitch : 0,
              .col_stride = bytes,
              .type = type}};
  if (!from) return;
  body->in[0] = body->out;
  body->in[0].address = from->address;
  body->in[0].row_stride = rows > 1 ? from->row_stride : 0;
}

// Of `taps` neighbouring pixels, those before `first` and from `end` on are padding.
typedef struct {
  int64_t first, end;
} inside;

static inside inside_of(const sy_slide *across, int64_t pixel, int64_t taps) {
  const int64_t first = sy_clamp(-pixel, 0, taps);
  return (inside){first, sy_clamp(across->pixels - pixel, first, taps)};
}

// Copies `taps` taps that lie end to end in SRAM, of `width` bytes each, from column `left` on.
// Windows that have the same of them inside the image share their instructions.
static void copy_taps(line_part *p, int64_t left, int64_t taps, int64_t width) {
  const sy_unfolding *u = &p->kernel->unfolding;
  const sy_slide *across = &u->across;
  const sy_piece *in = &p->task.pieces[IN];
  const int64_t line = p->rect.top / across->windows - u->above;
  const int64_t origin = p->kernel->in[0].row + line * u->line_step - in->rect.top;
  const int64_t stride = across->stride * in->pitch;
  for (int64_t top = p->rect.top, bottom = top + 1; top < p->rect.bottom; top = bottom++) {
    const int64_t pixel = sy_pixel_at(across, top % across->windows, left / u->channels);
    const inside own = inside_of(across, pixel, taps);
    for (; bottom < p->rect.bottom && stride <= SY_OPERAND_ROW_STRIDE_MAX; bottom++) {
      const inside next = inside_of(across, pixel + (bottom - top) * across->stride, taps);
      if (next.first != own.first || next.end != own.end) break;
    }
    const int64_t first = left + own.first * width, end = left + own.end * width;
    const sy_operand from = {.address = in->address + (origin + pixel + own.first) * in->pitch,
                             .row_stride = stride};
    put(p, (sy_rect){top, left, bottom, first}, NULL);
    put(p, (sy_rect){top, first, bottom, end}, &from);
    put(p, (sy_rect){top, end, bottom, left + taps * width}, NULL);
  }
}

static void add_part(sy_mover *mover, sy_loop_nest *nest, sy_rect rect) {
  const sy_unfolding *u = &nest->kernel->unfolding;
  const int64_t line = rect.top / u->across.windows - u->above;
  const bool is_padding = line < 0 || line >= u->lines;
  line_part p = {
      mover, nest->kernel, rect, {.op = nest->kernel->op, .piece_count = 2 - is_padding}};
  p.task.pieces[OUT] = sy_make_piece(nest, 1, rect, 0, 0);
  p.task.pieces[IN] = sy_make_piece(nest, 0, rect, 0, 0);
  sy_mover_load(mover, &p.task);
  const int64_t width = sy_min(sy_width(rect), u->channels);
  if (is_padding) {
    put(&p, rect, NULL);
  } else if (u->across.dilation == 1 && p.task.pieces[IN].pitch == width) {
    copy_taps(&p, rect.left, sy_width(rect) / width, width);
  } else {
    for (int64_t left = rect.left; left < rect.right; left += width) copy_taps(&p, left, 1, width);
  }
  sy_mover_store(mover, &p.task, SY_STREAM_VECTOR);
  sy_depend_on_all(&nest->done, &p.task.done);
}

void sy_add_unfolding(sy_mover *mover, sy_loop_nest *nest, sy_rect block) {
  const sy_unfolding *u = &nest->kernel->unfolding;
  const int64_t width = sy_width(block) == nest->kernel->cols ? sy_width(block) : u->channels;
  for (sy_rect part = block; part.top < block.bottom; part.top = part.bottom) {
    part.bottom = sy_min(sy_round_up(part.top + 1, u->across.windows), block.bottom);
    for (part.left = block.left; part.left < block.right; part.left = part.right) {
      part.right = sy_min(sy_round_up(part.left + 1, width), block.right);
      add_part(mover, nest, part);
    }
  }
}
