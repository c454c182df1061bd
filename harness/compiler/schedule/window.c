// The nodes that are open to the scheduler. A block may go ahead of earlier nodes when it touches
// nothing that they have yet to write, and writes nothing that they have yet to read.
#include "harness/compiler/schedule/window.h"

#include <stdlib.h>

static bool clash(const sy_work *a, sy_area a_block, const sy_work *b, sy_area b_block) {
  for (size_t i = 0; i < a->ports.count; i++) {
    const sy_port *p = &a->ports.items[i];
    for (size_t j = 0; j < b->ports.count; j++) {
      const sy_port *q = &b->ports.items[j];
      if (p->view.tensor == q->view.tensor && (sy_port_writes(p) || sy_port_writes(q)) &&
          sy_areas_overlap(sy_port_bytes(p, a_block, 0, a->node->k),
                           sy_port_bytes(q, b_block, 0, b->node->k))) {
        return true;
      }
    }
  }
  return false;
}

static sy_status open_tensor(sy_window *window, size_t index, sy_error *error) {
  const sy_tensor_plan *plan = &window->plan->tensors[index];
  sy_stage *stage = window->stage;
  const bool temporary = stage->graph->tensors[index].role == SY_ROLE_TEMPORARY;
  const bool complete =
      plan->residency == SY_PINNED || (plan->residency == SY_RESIDENT && temporary);
  const bool changes = stage->graph->tensors[index].role != SY_ROLE_INPUT;
  if (changes && !complete && !stage->dram[index]) {
    stage->dram[index] = calloc(1, sizeof **stage->dram);
    if (!stage->dram[index]) return sy_out_of_memory(error);
  }
  if (plan->residency == SY_STREAMED || window->buffers[index]) return SY_OK;
  sy_buffer *buffer = window->buffers[index] = calloc(1, sizeof *buffer);
  if (!buffer) return sy_out_of_memory(error);
  buffer->address = plan->claim.address;
  buffer->pitch = plan->pitch;
  buffer->top = plan->area.top;
  buffer->left = plan->area.left;
  buffer->right = plan->area.right;
  buffer->complete = complete;
  buffer->vacated = &window->completed[plan->gate];
  return SY_OK;
}

static void close_tensor(sy_window *window, size_t index) {
  free(window->buffers[index]);
  free(window->stage->dram[index]);
  window->buffers[index] = NULL;
  window->stage->dram[index] = NULL;
}

static sy_status open_holders(sy_window *window, sy_work *work, const sy_node_plan *plan,
                              sy_error *error) {
  const sy_holders *kinds[] = {&plan->blocking.a, &plan->blocking.w};
  int64_t address = plan->claim.address;
  for (size_t port = 0; port < SY_LENGTH(kinds); port++) {
    for (int64_t i = 0; i < kinds[port]->count; i++) {
      sy_buffer *holder = work->holders[port][i] = calloc(1, sizeof *holder);
      if (!holder) return sy_out_of_memory(error);
      holder->address = address;
      holder->pitch = kinds[port]->pitch;
      holder->vacated = &window->completed[plan->gate];
      address += kinds[port]->bytes;
    }
  }
  return SY_OK;
}

static void close_holders(sy_work *work) {
  for (size_t port = 0; port < SY_LENGTH(work->holders); port++) {
    for (size_t i = 0; i < SY_LENGTH(work->holders[port]); i++) {
      free(work->holders[port][i]);
      work->holders[port][i] = NULL;
    }
  }
}

static sy_status admit(sy_window *window, sy_error *error) {
  const size_t index = window->end++;
  const sy_graph *graph = window->stage->graph;
  const sy_node_plan *plan = &window->plan->nodes[index];
  sy_entry *entry = sy_window_entry(window, index);
  sy_work *work = &entry->work;
  *entry = (sy_entry){.index = index,
                      .left = sy_node_area(&graph->nodes[index]),
                      .gate = plan->gate,
                      .work = {.node = &graph->nodes[index], .blocking = &plan->blocking}};
  entry->next = sy_first_block(work);
  sy_node_ports(graph, work->node, &work->ports);
  for (size_t i = 0; i < work->ports.count; i++) {
    const size_t tensor = work->ports.items[i].view.tensor;
    SY_TRY(open_tensor(window, tensor, error));
    work->buffers[i] = window->buffers[tensor];
    const size_t gate = window->plan->tensors[tensor].gate;
    if (gate > entry->gate) entry->gate = gate;
  }
  for (size_t earlier = window->oldest; earlier < index; earlier++) {
    const sy_entry *other = sy_window_entry(window, earlier);
    if (other->state != SY_ENTRY_COMPLETE && clash(work, entry->left, &other->work, other->left)) {
      entry->rivals |= UINT64_C(1) << (index - earlier);
    }
  }
  return open_holders(window, work, plan, error);
}

static sy_status refill(sy_window *window, sy_error *error) {
  while (window->end < window->stage->graph->node_count &&
         window->end < window->oldest + SY_WINDOW) {
    SY_TRY(admit(window, error));
  }
  return SY_OK;
}

sy_status sy_window_open(sy_window *window, sy_stage *stage, const sy_graph_plan *plan,
                         sy_error *error) {
  const sy_graph *graph = stage->graph;
  window->stage = stage;
  window->plan = plan;
  window->buffers = (sy_buffer **)calloc(graph->tensor_count + 1, sizeof(sy_buffer *));
  window->completed = calloc(graph->node_count + 1, sizeof *window->completed);
  if (!window->buffers || !window->completed) return sy_out_of_memory(error);
  return refill(window, error);
}

void sy_window_close(sy_window *window) {
  for (size_t i = 0; i < SY_WINDOW; i++) close_holders(&window->entries[i].work);
  for (size_t i = 0; window->buffers && i < window->stage->graph->tensor_count; i++) {
    close_tensor(window, i);
  }
  free((void *)window->buffers);
  free(window->completed);
}

static sy_entry *find_blocker(sy_window *window, const sy_entry *entry) {
  if (entry->gate > window->oldest) return sy_window_entry(window, window->oldest);
  for (uint64_t rivals = entry->rivals; rivals != 0; rivals &= rivals - 1) {
    const size_t index = entry->index - (size_t)__builtin_ctzll(rivals);
    if (index < window->oldest) break;
    sy_entry *other = sy_window_entry(window, index);
    if (other->state != SY_ENTRY_COMPLETE &&
        clash(&entry->work, entry->next, &other->work, other->left)) {
      return other;
    }
  }
  return NULL;
}

void sy_window_check(sy_window *window, sy_entry *entry) {
  sy_entry *blocker = find_blocker(window, entry);
  entry->state = blocker ? SY_ENTRY_BLOCKED : SY_ENTRY_READY;
  if (blocker) {
    blocker->waiters |= UINT64_C(1) << (entry->index - blocker->index);
  } else {
    entry->outlook = sy_block_outlook(window->stage, &entry->work, entry->next);
  }
}

sy_area sy_window_take(sy_entry *entry) {
  const sy_area block = entry->next;
  entry->state = sy_next_block(&entry->work, &entry->next) ? SY_ENTRY_UNCHECKED : SY_ENTRY_BEGUN;
  return block;
}

static void retire_oldest(sy_window *window) {
  const size_t index = window->oldest++;
  sy_work *work = &sy_window_entry(window, index)->work;
  window->completed[index + 1] = window->completed[index];
  sy_marks_join(&window->completed[index + 1], &work->done);
  close_holders(work);
  for (size_t i = 0; i < work->ports.count; i++) {
    const size_t tensor = work->ports.items[i].view.tensor;
    if (window->plan->tensors[tensor].claim.last == index) close_tensor(window, tensor);
  }
}

sy_status sy_window_advance(sy_window *window, sy_entry *entry, const sy_block *block,
                            sy_error *error) {
  const sy_area before = entry->left;
  sy_area area = block->area;
  if (block->row < area.bottom) {
    entry->left = sy_work_left(&entry->work, area, block->row);
  } else if (sy_next_block(&entry->work, &area)) {
    entry->left = sy_work_left(&entry->work, area, area.top);
  } else {
    entry->state = SY_ENTRY_COMPLETE;
  }
  const bool moved = entry->left.top != before.top || entry->left.left != before.left;
  if (!moved && entry->state != SY_ENTRY_COMPLETE) return SY_OK;
  for (; entry->waiters != 0; entry->waiters &= entry->waiters - 1) {
    const size_t index = entry->index + (size_t)__builtin_ctzll(entry->waiters);
    sy_window_entry(window, index)->state = SY_ENTRY_UNCHECKED;
  }
  while (window->oldest < window->end &&
         sy_window_entry(window, window->oldest)->state == SY_ENTRY_COMPLETE) {
    retire_oldest(window);
  }
  return refill(window, error);
}
