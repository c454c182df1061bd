#include "harness/run/system/shards.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/compiler/lower/lower.h"

typedef struct {
  sy_sets *sets;
  const sy_shard_request *request;
  int64_t first_chip;
  int32_t *handed_on;
  sy_shard *shards;  // by place
} ring_run;

typedef enum { FILL_CACHES, MERGE, COMPARE } action;

// Where a tensor of a shard lies in the whole graph's.
typedef struct {
  uint8_t *first;
  int64_t pitch;
  int64_t runs;  // in each row: two for values whose low bytes follow the high ones
} whole_place;

// A cache has the same number of tensors for each sequence: keys, values, and key peaks by head.
static whole_place place_of(const ring_run *r, const sy_shard_result *result, const sy_tensor *own,
                            size_t index, size_t count) {
  if (!result->whole) {
    const int64_t pitch = own->cols * (int64_t)sizeof *r->handed_on;
    return (whole_place){(uint8_t *)r->handed_on + result->first_row * pitch, pitch, 1};
  }
  const sy_microbatch *part = &r->request->part;
  const sy_operator *op = sy_operator_at(r->request->whole, result->whole);
  size_t tensor = sy_first_tensor_of(r->sets->graph, result->whole) + index;
  int64_t row = result->first_row, col = 0;
  if (op->kind == SY_OPERATOR_CACHE) {
    tensor += count / (size_t)part->pass.sequences * (size_t)part->first_sequence;
    if (own->type == SY_TYPE_S32) row = result->first_kv_head;
    if (own->type != SY_TYPE_S32) col = result->first_kv_head * op->attention.head_width;
  }
  const int64_t runs = op->kind == SY_OPERATOR_CACHE && op->split && index % 3 == 1 ? 2 : 1;
  const int64_t pitch = r->sets->graph->tensors[tensor].cols * sy_type_bytes(own->type);
  return (whole_place){(uint8_t *)r->sets->part->outputs[tensor] + row * pitch + col, pitch / runs,
                       runs};
}

// Takes each result of a shard with its place in the whole. Returns the first that differs, or
// NULL.
static const sy_tensor *match_tensors(const ring_run *r, const sy_shard *shard,
                                      const sy_member *member, action what) {
  const sy_kernel_graph *kernels = &member->kernels;
  for (const sy_shard_result *result = shard->results.items;
       result < shard->results.items + shard->results.count; result++) {
    const size_t first = sy_first_tensor_of(kernels, result->own);
    size_t count = 1;
    while (first + count < kernels->tensor_count &&
           kernels->tensors[first + count].origin == result->own)
      count++;
    for (size_t i = 0; i < count; i++) {
      const sy_tensor *own = &kernels->tensors[first + i];
      const whole_place place = place_of(r, result, own, i, count);
      const size_t bytes = (size_t)(own->cols / place.runs * sy_type_bytes(own->type));
      uint8_t *data = what == FILL_CACHES ? own->data : member->result.outputs[first + i];
      for (int64_t row = 0; data != NULL && row < own->rows * place.runs; row++, data += bytes) {
        uint8_t *whole = place.first + row * place.pitch;
        if (what == FILL_CACHES) memcpy(data, whole, bytes);
        if (what == MERGE) memcpy(whole, data, bytes);
        if (what == COMPARE && memcmp(whole, data, bytes) != 0) return own;
      }
    }
  }
  return NULL;
}

static sy_status make(void *context, size_t index, sy_member *member, sy_error *error) {
  const ring_run *r = context;
  sy_shard *shard = &r->shards[index];
  sy_shard_request request = *r->request;
  request.ring.place = (int64_t)index;
  SY_TRY(sy_shard_make(&request, shard, error));
  SY_TRY(sy_lower(&shard->graph, request.array_cols, !shard->graph.with_data, &member->kernels,
                  error));
  if (shard->graph.with_data) match_tensors(r, shard, member, FILL_CACHES);
  return SY_OK;
}

static sy_status take(void *context, const sy_member *members, sy_error *error) {
  const ring_run *r = context;
  for (int64_t i = r->request->ring.size; i-- > 0;)
    match_tensors(r, &r->shards[i], &members[i], MERGE);
  for (int64_t i = 0; i < r->request->ring.size; i++) {
    const sy_tensor *wrong = match_tensors(r, &r->shards[i], &members[i], COMPARE);
    if (!wrong) continue;
    sy_failure *failure = &r->sets->part->failure;
    *failure = (sy_failure){.kind = "mismatch"};
    snprintf(failure->tensor, sizeof failure->tensor, "%s", wrong->name);
    return sy_fail(error, SY_ERROR_HARDWARE,
                   "mismatch between chips: chip %" PRId64
                   "'s copy of %s differs from an earlier chip's of its ring",
                   r->first_chip + i, wrong->name);
  }
  return SY_OK;
}

sy_status sy_run_shards(sy_sets *sets, const sy_shard_request *request, int64_t first_chip,
                        int32_t *handed_on, uint64_t *cycles, sy_error *error) {
  const size_t count = (size_t)request->ring.size;
  ring_run r = {sets, request, first_chip, handed_on, calloc(count, sizeof *r.shards)};
  if (!r.shards) return sy_out_of_memory(error);
  const sy_status status =
      sy_run_set(sets, &(sy_set){count, false, make, take, &r, first_chip, 1}, cycles, error);
  for (size_t i = 0; i < count; i++) sy_shard_free(&r.shards[i]);
  free(r.shards);
  return status;
}
