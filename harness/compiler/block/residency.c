// Finds each tensor's live range, and which tensors get a buffer in SRAM.
#include <stdlib.h>

#include "harness/compiler/block/mapper.h"

enum {
  PRODUCTS_OVERLAPPED = 6,  // that of a head of attention and its projections
  SHORT_LEAD = 2,           // products
};

typedef struct {
  size_t tensor;
  int64_t bytes;
  double worth;  // DRAM bytes saved for each byte of SRAM, and for each cycle that it is held
  bool small;
  bool lasting;   // it is held for most of the graph
  bool favoured;  // by a tactic
  int products;   // that its live range begins early by, or -1 if it is not admitted
} candidate;

static void survey_kernel(sy_mapper *p, size_t index) {
  const sy_kernel *kernel = &p->graph->kernels[index];
  sy_kernel_operands operands;
  sy_list_operands(p->graph, kernel, &operands);
  for (size_t i = 0; i < operands.count; i++) {
    const sy_kernel_operand *operand = &operands.items[i];
    sy_tensor_mapping *tensor = &p->mapping->tensors[operand->view.tensor];
    const sy_rect rect = sy_operand_bytes(operand, sy_kernel_rect(kernel), 0, kernel->k);
    if (sy_height(tensor->rect) == 0) tensor->range.first = index;
    tensor->range.last = index;
    if (sy_end_of(p, index) > tensor->range.until) tensor->range.until = sy_end_of(p, index);
    tensor->rect = sy_rect_around(tensor->rect, rect);
    // Every block reads a row or column of values again.
    const int64_t passes = operand->view.kind == SY_VIEW_MATRIX ? 1 : 4;
    const int64_t bytes =
        sy_times(sy_times(sy_height(rect), sy_width(rect)), passes * (kernel->repeats + 1));
    tensor->use_bytes = sy_plus(tensor->use_bytes, bytes);
    p->mapping->tensors[operand->original].has_aliases |= operand->original != operand->view.tensor;
    tensor->feeds_array |= i < operands.first_vector;
    tensor->per_row |= operand->view.kind == SY_VIEW_PER_ROW;
  }
}

// A sampled graph leaves some uses out, but must get the same SRAM as the whole one.
static void survey_pinned(sy_mapper *p) {
  for (size_t i = 0; p->graph->operators && i < p->graph->tensor_count; i++) {
    const sy_tensor *tensor = &p->graph->tensors[i];
    if (!sy_is_pinned(p->target->machine, tensor)) continue;
    p->mapping->tensors[i].rect = (sy_rect){0, 0, tensor->rows, sy_row_bytes(tensor)};
  }
}

void sy_survey(sy_mapper *p) {
  sy_mapping *mapping = p->mapping;
  const size_t count = p->graph->kernel_count;
  mapping->first_product = mapping->last_product = count;
  for (size_t i = 0; i < count; i++) {
    const sy_kernel *kernel = &p->graph->kernels[i];
    survey_kernel(p, i);
    p->time[i + 1] = p->time[i] + (double)sy_max(sy_array_cycles(p->target, kernel),
                                                 sy_vector_cycles(p->target, kernel, kernel->rows,
                                                                  kernel->cols)) *
                                      (double)(kernel->repeats + 1);
    p->previous_product[i] = mapping->last_product < count ? mapping->last_product : 0;
    if (p->graph->kernels[i].k == 0) continue;
    if (mapping->first_product == count) mapping->first_product = i;
    mapping->last_product = i;
  }
  survey_pinned(p);
}

static int compare_candidates(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  if (a->small != b->small) return a->small ? -1 : 1;
  if (!a->small && a->favoured != b->favoured) return a->favoured ? -1 : 1;
  if (!a->small && a->worth != b->worth) return a->worth > b->worth ? -1 : 1;
  return a->tensor < b->tensor ? -1 : 1;
}

// Returns how many there are, the worthiest first.
static size_t list_candidates(sy_mapper *p, candidate *candidates) {
  size_t count = 0;
  const int64_t room = p->limit - p->bottom;
  for (size_t i = 0; i < p->graph->tensor_count; i++) {
    sy_tensor_mapping *tensor = &p->mapping->tensors[i];
    const int64_t rows = sy_height(tensor->rect);
    if (rows == 0 || tensor->residency == SY_PINNED) continue;
    const int64_t width = sy_width(tensor->rect);
    const bool moves = p->graph->tensors[i].role != SY_ROLE_TEMPORARY;
    const int64_t saved = tensor->use_bytes - (moves ? sy_times(rows, width) : 0);
    tensor->pitch = sy_tensor_pitch(p->target, &p->graph->tensors[i], width, tensor->feeds_array);
    const int64_t bytes = sy_round_up(sy_times(rows, tensor->pitch), p->target->line);
    if (saved <= 0 || bytes > room) continue;
    if (rows > 1 && tensor->pitch > SY_TRANSFER_SRAM_PITCH_MAX) continue;
    tensor->range.bytes = bytes;
    const double held = p->time[tensor->range.last + 1] - p->time[tensor->range.first];
    candidates[count++] = (candidate){i,
                                      bytes,
                                      (double)saved / (double)bytes / held,
                                      bytes <= room / SY_SMALL_SHARE,
                                      2 * held > p->time[p->graph->kernel_count],
                                      !moves && p->tactics & SY_TACTIC_RESULTS_FIRST,
                                      0};
  }
  qsort(candidates, count, sizeof *candidates, compare_candidates);
  return count;
}

// A kernel cannot start while another still uses its addresses. So a live range begins some
// products before its first kernel, when there is room for that.
static size_t early_start(const sy_mapper *p, size_t first, int products) {
  size_t from = first;
  for (int i = 0; i < products; i++) from = p->previous_product[from];
  return first - from > SY_ISSUE_WINDOW ? first - SY_ISSUE_WINDOW : from;
}

bool sy_find_early(const sy_mapper *p, sy_live_range *range, int products) {
  range->from = early_start(p, range->first, products);
  return sy_allocator_find(&p->allocator, range, p->limit);
}

// Adds bytes to those in use during these kernels, unless that passes the limit in one.
static bool book(int64_t *used, size_t from, size_t end, int64_t bytes, int64_t limit) {
  for (size_t i = from; i < end; i++) {
    if (used[i] + bytes > limit) return false;
  }
  for (size_t i = from; i < end; i++) used[i] += bytes;
  return true;
}

static int compare_sizes(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  if (a->favoured != b->favoured) return a->favoured ? -1 : 1;
  if (a->lasting != b->lasting) return a->lasting ? -1 : 1;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  return a->tensor < b->tensor ? -1 : 1;
}

// Worth decides which tensors get a buffer, and the room that is then left how early. Large tensors
// may use only a share of that room. `used` is zeroed, and counts the bytes at each kernel.
static void admit(const sy_mapper *p, candidate *candidates, size_t count, int64_t *used) {
  const int64_t room = p->limit - p->bottom;
  const int64_t eighths = 8 - (p->tactics & SY_TACTIC_SPARE_EIGHTH ? 1 : 0) -
                          (p->tactics & SY_TACTIC_SPARE_HALF ? 4 : 0);
  const int64_t large_room = room * eighths / 8;
  const int fewest = p->tactics & SY_TACTIC_SPILL_EARLY ? 1 : 0;
  for (candidate *c = candidates; c < candidates + count; c++) {
    const sy_live_range *range = &p->mapping->tensors[c->tensor].range;
    c->products = c->small ? 1 : fewest;
    if (!book(used, early_start(p, range->first, c->products), range->until + 1, c->bytes,
              c->small ? room : large_room))
      c->products = -1;
  }
  const int most = p->tactics & SY_TACTIC_SHORT_LEADS ? SHORT_LEAD : 2 * PRODUCTS_OVERLAPPED;
  for (int products = 1; products <= most; products++) {
    for (candidate *c = candidates; c < candidates + count; c++) {
      const size_t first = p->mapping->tensors[c->tensor].range.first;
      const int64_t wanted =
          sy_clamp(room / c->bytes / 2, 1, (c->small ? 2 : 1) * PRODUCTS_OVERLAPPED);
      if (c->products != products - 1 || products > wanted) continue;
      c->products +=
          book(used, early_start(p, first, products), early_start(p, first, products - 1), c->bytes,
               c->small ? room : large_room);
    }
  }
}

// Those that last and then the largest get their addresses first, which wastes least.
static sy_status give_addresses(sy_mapper *p, candidate *candidates, size_t count) {
  qsort(candidates, count, sizeof *candidates, compare_sizes);
  for (const candidate *c = candidates; c < candidates + count; c++) {
    sy_tensor_mapping *tensor = &p->mapping->tensors[c->tensor];
    int products = c->products;
    while (products >= 0 && !sy_find_early(p, &tensor->range, products)) {
      products = products > 0 ? products / 2 : -1;
    }
    tensor->residency = products >= 0 ? SY_RESIDENT : SY_STREAMED;
    if (products >= 0) SY_TRY(sy_allocator_add(&p->allocator, &tensor->range, p->error));
  }
  return SY_OK;
}

sy_status sy_place_tensors(sy_mapper *p) {
  candidate *candidates = calloc(p->graph->tensor_count + 1, sizeof *candidates);
  int64_t *used = calloc(p->graph->kernel_count + 1, sizeof *used);
  sy_status status = candidates && used ? SY_OK : sy_out_of_memory(p->error);
  if (candidates && used) {
    const size_t count = list_candidates(p, candidates);
    admit(p, candidates, count, used);
    status = give_addresses(p, candidates, count);
  }
  free(candidates);
  free(used);
  return status;
}
