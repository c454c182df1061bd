#include "harness/compiler/operands.h"

static sy_operand_kind kind_of(const sy_kernel *kernel, const sy_use *use) {
  if (use->view == &kernel->a) return SY_OPERAND_A;
  if (use->view == &kernel->w) return kernel->w_transposed ? SY_OPERAND_W_TRANSPOSED : SY_OPERAND_W;
  if (use->view == &kernel->out) return SY_OPERAND_OUT;
  return use->writes ? SY_OPERAND_REDUCTION : SY_OPERAND_IN;
}

void sy_list_operands(const sy_kernel_graph *graph, const sy_kernel *kernel,
                      sy_kernel_operands *operands) {
  sy_use uses[SY_MAX_USES];
  operands->count = sy_kernel_uses(kernel, uses);
  operands->first_vector = kernel->k > 0 ? 2 : 0;
  for (size_t i = 0; i < operands->count; i++) {
    const sy_view *view = uses[i].view;
    operands->items[i] =
        (sy_kernel_operand){kind_of(kernel, &uses[i]), *view, sy_original(graph, view->tensor),
                            sy_element_bits(&graph->tensors[view->tensor]), kernel};
  }
}

static sy_rect elements_of_a(const sy_runs *runs, sy_rect block, int64_t k_from, int64_t k_to) {
  if (runs->length == 0 || k_to == 0) return (sy_rect){block.top, k_from, block.bottom, k_to};
  const int64_t first = k_from / runs->length, last = (k_to - 1) / runs->length;
  const int64_t left = first % runs->across * runs->step + k_from % runs->length;
  return (sy_rect){
      block.top + first / runs->across * runs->down, first == last ? left : 0,
      block.bottom + last / runs->across * runs->down,
      first == last ? left + k_to - k_from : (runs->across - 1) * runs->step + runs->length};
}

// A position in the padding counts as the nearest pixel.
static sy_rect elements_unfolded(const sy_unfolding *u, sy_rect block) {
  const sy_slide *across = &u->across;
  const int64_t top = block.top / across->windows, bottom = (block.bottom - 1) / across->windows;
  const int64_t left = block.left / u->channels, right = (block.right - 1) / u->channels;
  const int64_t first = top < bottom ? 0 : sy_pixel_at(across, block.top % across->windows, left);
  const int64_t last = top < bottom
                           ? across->pixels
                           : sy_pixel_at(across, (block.bottom - 1) % across->windows, right);
  return (sy_rect){sy_clamp(top - u->above, 0, u->lines - 1) * u->line_step +
                       sy_clamp(first, 0, across->pixels - 1),
                   left < right ? 0 : block.left % u->channels,
                   sy_clamp(bottom - u->above, 0, u->lines - 1) * u->line_step +
                       sy_clamp(last, 0, across->pixels - 1) + 1,
                   left < right ? u->channels : (block.right - 1) % u->channels + 1};
}

static sy_rect elements(const sy_kernel_operand *operand, sy_rect block, int64_t k_from,
                        int64_t k_to) {
  if (operand->kind == SY_OPERAND_A)
    return elements_of_a(&operand->kernel->runs, block, k_from, k_to);
  if (sy_is_unfolded(operand)) return elements_unfolded(&operand->kernel->unfolding, block);
  if (operand->kind == SY_OPERAND_W) return (sy_rect){k_from, block.left, k_to, block.right};
  if (operand->kind == SY_OPERAND_W_TRANSPOSED)
    return (sy_rect){block.left, k_from, block.right, k_to};
  const int64_t fold = operand->view.fold;
  switch (operand->view.kind) {
    case SY_VIEW_MATRIX:
      if (fold == 0) return block;
      return (sy_rect){0, block.top * fold + block.left, 1,
                       (block.bottom - 1) * fold + block.right};
    case SY_VIEW_PER_ROW:
      return (sy_rect){0, block.top, 1, block.bottom};
    case SY_VIEW_PER_COL:
      return (sy_rect){0, block.left, 1, block.right};
    default:
      return (sy_rect){0, 0, 1, 1};
  }
}

sy_rect sy_operand_bytes(const sy_kernel_operand *operand, sy_rect block, int64_t k_from,
                         int64_t k_to) {
  const sy_rect rect = elements(operand, block, k_from, k_to);
  const sy_view *view = &operand->view;
  return (sy_rect){view->row + rect.top, (view->col + rect.left) * operand->bits >> 3,
                   view->row + rect.bottom, ((view->col + rect.right) * operand->bits + 7) >> 3};
}

int64_t sy_array_cycles(const sy_target *target, const sy_kernel *kernel) {
  const int64_t tiles =
      sy_tile_count(kernel->k, sy_max(sy_run_length(kernel), 1), target->geometry.rows) *
      sy_ceil_div(kernel->cols, target->geometry.cols);
  return sy_times(tiles, sy_tile_cycles(target, kernel->rows, kernel->w_transposed));
}
