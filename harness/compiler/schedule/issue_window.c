// The kernels that are open to the scheduler. A block may go ahead of earlier kernels when it
// accesses nothing that they have yet to write, and writes nothing that they have yet to read.
#include "harness/compiler/schedule/issue_window.h"

#include <stdlib.h>

static bool has_hazard(const sy_loop_nest *a, sy_rect a_block, const sy_loop_nest *b,
                       sy_rect b_block) {
  if (a->kernel->move.kind != SY_MOVE_NONE && b->kernel->move.kind != SY_MOVE_NONE) return true;
  if (((a->uses & b->writes) | (a->writes & b->uses)) == 0) return false;
  for (size_t i = 0; i < a->operands.count; i++) {
    const sy_kernel_operand *p = &a->operands.items[i];
    for (size_t j = 0; j < b->operands.count; j++) {
      const sy_kernel_operand *q = &b->operands.items[j];
      if (p->original == q->original && (sy_operand_writes(p) || sy_operand_writes(q)) &&
          sy_rects_overlap(sy_operand_bytes(p, a_block, 0, a->kernel->k),
                           sy_operand_bytes(q, b_block, 0, b->kernel->k))) {
        return true;
      }
    }
  }
  return false;
}

static bool uses_addresses(const sy_issue_window *window, const sy_open_kernel *entry,
                           const sy_live_range *range) {
  const sy_live_range *reuse = &window->mapping->kernels[entry->index].range;
  bool uses = reuse->bytes > 0 && sy_share_bytes(reuse, range);
  for (size_t i = 0; i < entry->nest.operands.count; i++) {
    const sy_tensor_mapping *tensor =
        &window->mapping->tensors[entry->nest.operands.items[i].view.tensor];
    uses |= tensor->residency == SY_RESIDENT && sy_share_bytes(&tensor->range, range);
  }
  return uses;
}

// For a buffer of the newest kernel. Only kernels before `free_after` have used its addresses.
static void find_owners(sy_issue_window *window, sy_buffer *buffer, const sy_live_range *range,
                        size_t free_after) {
  buffer->first_kernel = window->end - 1;
  buffer->vacated = window->completed[free_after < window->oldest ? free_after : window->oldest];
  for (size_t i = window->oldest; i < free_after; i++) {
    if (!uses_addresses(window, sy_issue_window_entry(window, i), range)) continue;
    buffer->owners |= UINT64_C(1) << (buffer->first_kernel - i);
  }
}

// A kernel that has yet to finish with the buffer's addresses, or NULL.
static sy_open_kernel *find_owner(sy_issue_window *window, sy_buffer *buffer) {
  for (; buffer && buffer->owners != 0; buffer->owners &= buffer->owners - 1) {
    const size_t index = buffer->first_kernel - (size_t)__builtin_ctzll(buffer->owners);
    sy_open_kernel *owner = index < window->oldest ? NULL : sy_issue_window_entry(window, index);
    if (owner && owner->state != SY_ENTRY_COMPLETE) return owner;
    sy_depend_on_all(&buffer->vacated, owner ? &owner->nest.done : &window->completed[index + 1]);
  }
  return NULL;
}

static sy_status open_tensor(sy_issue_window *window, size_t index, sy_error *error) {
  const sy_tensor_mapping *mapping = &window->mapping->tensors[index];
  sy_mover *mover = window->mover;
  const bool temporary = mover->graph->tensors[index].role == SY_ROLE_TEMPORARY;
  const bool complete =
      mapping->residency == SY_PINNED || (mapping->residency == SY_RESIDENT && temporary);
  const bool changes = mover->graph->tensors[index].role != SY_ROLE_INPUT;
  sy_scoreboard **dram = &mover->dram[sy_original(mover->graph, index)];
  if (changes && !complete && !*dram) {
    *dram = calloc(1, sizeof **dram);
    if (!*dram) return sy_out_of_memory(error);
  }
  if (mapping->residency == SY_STREAMED || window->buffers[index]) return SY_OK;
  sy_buffer *buffer = window->buffers[index] = calloc(1, sizeof *buffer);
  if (!buffer) return sy_out_of_memory(error);
  buffer->address = mapping->range.address;
  buffer->pitch = mapping->pitch;
  buffer->top = mapping->rect.top;
  buffer->left = mapping->rect.left;
  buffer->right = mapping->rect.right;
  buffer->complete = complete;
  find_owners(window, buffer, &mapping->range, mapping->free_after);
  return SY_OK;
}

static void close_tensor(sy_issue_window *window, size_t index) {
  free(window->buffers[index]);
  window->buffers[index] = NULL;
  if (window->mapping->tensors[index].has_aliases && window->oldest < window->end) return;
  free(window->mover->dram[index]);
  window->mover->dram[index] = NULL;
}

static sy_status open_buffers(sy_issue_window *window, sy_loop_nest *nest,
                              const sy_kernel_mapping *mapping, sy_error *error) {
  int64_t address = mapping->range.address;
  for (size_t operand = SY_A; operand <= SY_W; operand++) {
    const sy_reuse_buffers *reuse = &mapping->blocking.reuse[operand];
    for (int64_t i = 0; i < reuse->count; i++) {
      sy_buffer *buffer = nest->reuse[operand][i] = calloc(1, sizeof *buffer);
      if (!buffer) return sy_out_of_memory(error);
      buffer->address = address;
      buffer->pitch = reuse->pitch;
      const sy_live_range range = {.address = address, .bytes = reuse->bytes};
      find_owners(window, buffer, &range, mapping->free_after);
      address += reuse->bytes;
    }
  }
  return SY_OK;
}

static void close_buffers(sy_loop_nest *nest) {
  for (size_t operand = 0; operand < SY_LENGTH(nest->reuse); operand++) {
    for (size_t i = 0; i < SY_LENGTH(nest->reuse[operand]); i++) {
      free(nest->reuse[operand][i]);
      nest->reuse[operand][i] = NULL;
    }
  }
}

static sy_status admit(sy_issue_window *window, sy_error *error) {
  const size_t index = window->end++;
  const sy_kernel_graph *graph = window->mover->graph;
  const sy_kernel_mapping *mapping = &window->mapping->kernels[index];
  sy_open_kernel *entry = sy_issue_window_entry(window, index);
  sy_loop_nest *nest = &entry->nest;
  *entry =
      (sy_open_kernel){.index = index,
                       .left = sy_kernel_rect(&graph->kernels[index]),
                       .nest = {.kernel = &graph->kernels[index], .blocking = &mapping->blocking}};
  entry->next = sy_first_block(nest);
  sy_list_operands(graph, nest->kernel, &nest->operands);
  for (size_t i = 0; i < nest->operands.count; i++) {
    const size_t tensor = nest->operands.items[i].view.tensor;
    SY_TRY(open_tensor(window, tensor, error));
    nest->buffers[i] = window->buffers[tensor];
    const uint64_t bit = UINT64_C(1) << nest->operands.items[i].original % 64;
    nest->uses |= bit;
    nest->writes |= sy_operand_writes(&nest->operands.items[i]) ? bit : 0;
  }
  for (size_t earlier = window->oldest; earlier < index; earlier++) {
    const sy_open_kernel *other = sy_issue_window_entry(window, earlier);
    if (other->state != SY_ENTRY_COMPLETE &&
        has_hazard(nest, entry->left, &other->nest, other->left)) {
      entry->hazards |= UINT64_C(1) << (index - earlier);
    }
  }
  return open_buffers(window, nest, mapping, error);
}

static sy_status refill(sy_issue_window *window, sy_error *error) {
  while (window->end < window->mover->graph->kernel_count &&
         window->end < window->oldest + SY_ISSUE_WINDOW) {
    SY_TRY(admit(window, error));
  }
  return SY_OK;
}

sy_status sy_issue_window_open(sy_issue_window *window, sy_mover *mover, const sy_mapping *mapping,
                               sy_error *error) {
  const sy_kernel_graph *graph = mover->graph;
  window->mover = mover;
  window->mapping = mapping;
  window->buffers = (sy_buffer **)calloc(graph->tensor_count + 1, sizeof(sy_buffer *));
  window->completed = calloc(graph->kernel_count + 1, sizeof *window->completed);
  if (!window->buffers || !window->completed) return sy_out_of_memory(error);
  return refill(window, error);
}

void sy_issue_window_close(sy_issue_window *window) {
  window->oldest = window->end;
  for (size_t i = 0; i < SY_ISSUE_WINDOW; i++) close_buffers(&window->entries[i].nest);
  for (size_t i = 0; window->buffers && i < window->mover->graph->tensor_count; i++) {
    close_tensor(window, i);
  }
  free((void *)window->buffers);
  free(window->completed);
}

static sy_open_kernel *find_blocker(sy_issue_window *window, const sy_open_kernel *entry) {
  const sy_loop_nest *nest = &entry->nest;
  for (size_t i = 0; i < nest->operands.count + 4; i++) {
    sy_open_kernel *owner =
        find_owner(window, i < 4 ? nest->reuse[i / 2][i % 2] : nest->buffers[i - 4]);
    if (owner) return owner;
  }
  for (uint64_t hazards = entry->hazards; hazards != 0; hazards &= hazards - 1) {
    const size_t index = entry->index - (size_t)__builtin_ctzll(hazards);
    if (index < window->oldest) break;
    sy_open_kernel *other = sy_issue_window_entry(window, index);
    if (other->state != SY_ENTRY_COMPLETE &&
        has_hazard(&entry->nest, entry->next, &other->nest, other->left)) {
      return other;
    }
  }
  return NULL;
}

void sy_issue_window_check(sy_issue_window *window, sy_open_kernel *entry) {
  sy_open_kernel *blocker = find_blocker(window, entry);
  entry->state = blocker ? SY_ENTRY_BLOCKED : SY_ENTRY_READY;
  if (blocker) {
    blocker->waiters |= UINT64_C(1) << (entry->index - blocker->index);
  } else {
    entry->estimate = sy_estimate_block(window->mover, &entry->nest, entry->next);
  }
}

sy_rect sy_issue_window_take(sy_open_kernel *entry) {
  const sy_rect block = entry->next;
  entry->state = sy_next_block(&entry->nest, &entry->next) ? SY_ENTRY_UNCHECKED : SY_ENTRY_BEGUN;
  return block;
}

static void retire_oldest(sy_issue_window *window) {
  const size_t index = window->oldest++;
  sy_loop_nest *nest = &sy_issue_window_entry(window, index)->nest;
  window->completed[index + 1] = window->completed[index];
  sy_depend_on_all(&window->completed[index + 1], &nest->done);
  close_buffers(nest);
  for (size_t i = 0; i < nest->operands.count; i++) {
    const size_t tensor = nest->operands.items[i].view.tensor;
    if (window->mapping->tensors[tensor].range.last == index) close_tensor(window, tensor);
  }
}

sy_status sy_issue_window_advance(sy_issue_window *window, sy_open_kernel *entry,
                                  const sy_block *block, sy_error *error) {
  const sy_rect before = entry->left;
  sy_rect rect = block->rect;
  if (block->row < rect.bottom) {
    entry->left = sy_positions_left(&entry->nest, rect, block->row);
  } else if (sy_next_block(&entry->nest, &rect)) {
    entry->left = sy_positions_left(&entry->nest, rect, rect.top);
  } else {
    entry->state = SY_ENTRY_COMPLETE;
  }
  const bool moved = entry->left.top != before.top || entry->left.left != before.left;
  if (!moved && entry->state != SY_ENTRY_COMPLETE) return SY_OK;
  for (; entry->waiters != 0; entry->waiters &= entry->waiters - 1) {
    const size_t index = entry->index + (size_t)__builtin_ctzll(entry->waiters);
    sy_issue_window_entry(window, index)->state = SY_ENTRY_UNCHECKED;
  }
  while (window->oldest < window->end &&
         sy_issue_window_entry(window, window->oldest)->state == SY_ENTRY_COMPLETE) {
    retire_oldest(window);
  }
  return refill(window, error);
}
