// Gives SRAM addresses to buffers whose lifetimes, counted in nodes, are known in advance.
#ifndef SY_HARNESS_COMPILER_BLOCK_ALLOCATOR_H
#define SY_HARNESS_COMPILER_BLOCK_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

typedef struct {
  int64_t address, bytes;
  size_t from;         // nothing else may use the bytes from this node on
  size_t first, last;  // the nodes that use them
} sy_claim;

typedef SY_ARRAY(sy_claim) sy_claims;

typedef struct {
  sy_claims *periods;  // for each run of nodes: the claims that reach into it, by address
  size_t period_count;
  int64_t bottom, top;  // the addresses in use
} sy_sram_arena;

sy_status sy_sram_arena_open(sy_sram_arena *arena, size_t node_count, int64_t bottom,
                             sy_error *error);
void sy_sram_arena_close(sy_sram_arena *arena);

// Sets claim->address to the lowest that is free. Fails if the claim would then pass `limit`.
bool sy_sram_arena_find(const sy_sram_arena *arena, sy_claim *claim, int64_t limit);
sy_status sy_sram_arena_add(sy_sram_arena *arena, const sy_claim *claim, sy_error *error);

// How many nodes must be complete before a claim's bytes are free. Ask once all are placed.
size_t sy_sram_arena_gate(const sy_sram_arena *arena, const sy_claim *claim);

#endif
