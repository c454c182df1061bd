// Finds races and undefined reads, byte by byte.
#include "golden/interpreter/hazards.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "golden/isa/format.h"
#include "golden/isa/links.h"
#include "golden/vectorize.h"

sy_status sy_hazards_open(sy_hazards *hazards, const sy_geometry *geometry, size_t dram_bytes,
                          sy_error *error) {
  *hazards = (sy_hazards){.geometry = *geometry};
  hazards->bytes[SY_MEMORY_SRAM] = (size_t)geometry->sram_kib * 1024;
  hazards->bytes[SY_MEMORY_ACC] = (size_t)(4 * geometry->acc_rows * geometry->cols);
  hazards->bytes[SY_MEMORY_TABLE] = sizeof(int16_t) * SY_TABLES * SY_TABLE_ENTRIES;
  hazards->bytes[SY_MEMORY_DRAM] = dram_bytes;
  for (int memory = 0; memory < SY_MEMORY_DRAM; memory++) {
    hazards->written[memory] = calloc(hazards->bytes[memory], 1);
    if (!hazards->written[memory]) return sy_out_of_memory(error);
  }
  return SY_OK;
}

void sy_hazards_close(sy_hazards *hazards) {
  for (int memory = 0; memory < SY_MEMORY_COUNT; memory++) {
    free(hazards->written[memory]);
    for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
      free(hazards->last_access[memory][unit][0]);
      free(hazards->last_access[memory][unit][1]);
    }
  }
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) free(hazards->order.units[unit].items);
  *hazards = (sy_hazards){0};
}

typedef struct {
  sy_access_visitor *visit;
  void *context;
} visitor;

static bool skip_links(void *context, const sy_access *access) {
  const visitor *next = context;
  return (access->memory == SY_MEMORY_DRAM && sy_is_link_address((uint64_t)access->address)) ||
         next->visit(next->context, access);
}

static bool walk_memories(const sy_hazards *hazards, const sy_instruction *instruction,
                          sy_access_visitor *visit, void *context) {
  if (!hazards->linked) return sy_walk_footprint(instruction, &hazards->geometry, visit, context);
  return sy_walk_footprint(instruction, &hazards->geometry, skip_links, &(visitor){visit, context});
}

typedef struct {
  const sy_hazards *hazards;
  sy_memory memory;  // of the latest access
} range_walk;

static bool visit_range(void *context, const sy_access *access) {
  range_walk *walk = context;
  walk->memory = access->memory;
  return (uint64_t)(access->address + access->count) <= walk->hazards->bytes[access->memory];
}

bool sy_hazards_in_range(const sy_hazards *hazards, const sy_instruction *instruction,
                         sy_memory *memory) {
  range_walk walk = {hazards, SY_MEMORY_SRAM};
  const bool inside = walk_memories(hazards, instruction, visit_range, &walk);
  *memory = walk.memory;
  return inside;
}

// The number of the latest instruction to have accessed any of these bytes, or 0.
SY_VECTORIZED static uint32_t latest(const uint32_t *last_access, const sy_access *access) {
  uint32_t number = 0;
  if (!last_access) return 0;
  for (int64_t i = access->address; i < access->address + access->count; i++) {
    number = last_access[i] > number ? last_access[i] : number;
  }
  return number;
}

SY_VECTORIZED static void record(uint32_t *last_access, const sy_access *access, uint32_t number) {
  for (int64_t i = access->address; i < access->address + access->count; i++)
    last_access[i] = number;
}

static int64_t first_byte_of(const uint32_t *last_access, const sy_access *access,
                             uint32_t number) {
  int64_t address = access->address;
  while (last_access[address] != number) address++;
  return address;
}

typedef struct {
  const sy_hazards *hazards;
  uint32_t numbers[SY_UNIT_COUNT];  // of each unit's latest conflicting instruction
} conflict_walk;

static bool visit_conflicts(void *context, const sy_access *access) {
  conflict_walk *walk = context;
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    for (int wrote = !access->writes; wrote < 2; wrote++) {
      const uint32_t number =
          latest(walk->hazards->last_access[access->memory][unit][wrote], access);
      if (number > walk->numbers[unit]) walk->numbers[unit] = number;
    }
  }
  return true;
}

void sy_hazards_needed_waits(const sy_hazards *hazards, const sy_instruction *instruction,
                             int64_t waits[SY_UNIT_COUNT]) {
  conflict_walk walk = {.hazards = hazards};
  walk_memories(hazards, instruction, visit_conflicts, &walk);
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    const int64_t later = (int64_t)hazards->order.units[unit].count - walk.numbers[unit];
    const bool conflicts = walk.numbers[unit] > 0 && unit != (int)sy_unit_of(instruction);
    waits[unit] = conflicts ? sy_min(later, SY_NO_WAIT) : SY_NO_WAIT;
  }
}

typedef struct {
  sy_hazards *hazards;
  sy_unit unit;
  uint32_t number;  // of the instruction in its unit, from 1
  sy_start start;
  // Whether it writes a byte again, which spoils a read in place. The output is written first, so
  // the halves of a reduction are spoilt only by a write of their own.
  bool rewrites, halves_rewrite;
  sy_status status;
  sy_error *error;
} hazard_walk;

static bool is_half(const sy_access *access) {
  return !strcmp(access->operand, "low") || !strcmp(access->operand, "high");
}

static sy_status check_race(const hazard_walk *walk, const sy_access *access, int unit, int wrote) {
  const sy_order *order = &walk->hazards->order;
  const uint32_t *last_access = walk->hazards->last_access[access->memory][unit][wrote];
  const uint32_t number = latest(last_access, access);
  if (number <= walk->start.retired[unit]) return SY_OK;
  return sy_fail(walk->error, SY_ERROR_INPUT,
                 "a race: %s %s %s byte %" PRId64 ", which instruction %" PRIu64
                 " (%s) may still be %s. It needs wait_%s=%zu or less",
                 access->operand, access->writes ? "writes" : "reads",
                 sy_memory_name(access->memory), first_byte_of(last_access, access, number),
                 order->units[unit].items[number - 1].index, sy_unit_names[unit],
                 wrote ? "writing" : "reading", sy_unit_names[unit],
                 order->units[unit].count - number);
}

static sy_status check_read(const hazard_walk *walk, const sy_access *access) {
  const uint32_t *own = walk->hazards->last_access[access->memory][walk->unit][1];
  const bool spoilt = is_half(access) ? walk->halves_rewrite : walk->rewrites;
  if ((!access->in_place || spoilt) && latest(own, access) == walk->number) {
    return sy_fail(walk->error, SY_ERROR_INPUT,
                   "%s reads %s byte %" PRId64 ", which the same instruction writes",
                   access->operand, sy_memory_name(access->memory),
                   first_byte_of(own, access, walk->number));
  }
  const uint8_t *written = walk->hazards->written[access->memory];
  const uint8_t *hole =
      written ? memchr(written + access->address, 0, (size_t)access->count) : NULL;
  if (!hole) return SY_OK;
  return sy_fail(walk->error, SY_ERROR_INPUT, "%s reads %s byte %td, which nothing has written",
                 access->operand, sy_memory_name(access->memory), hole - written);
}

static sy_status check_and_record(hazard_walk *walk, const sy_access *access) {
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    if (unit == (int)walk->unit) continue;  // a unit applies its own instructions in order
    SY_TRY(check_race(walk, access, unit, 1));
    if (access->writes) SY_TRY(check_race(walk, access, unit, 0));
  }
  if (!access->writes) SY_TRY(check_read(walk, access));
  uint32_t **last_access = &walk->hazards->last_access[access->memory][walk->unit][access->writes];
  if (!*last_access)
    *last_access = calloc(walk->hazards->bytes[access->memory], sizeof **last_access);
  if (!*last_access) return sy_out_of_memory(walk->error);
  if (access->writes && latest(*last_access, access) == walk->number) {
    walk->rewrites = true;
    walk->halves_rewrite |= is_half(access);
  }
  record(*last_access, access, walk->number);
  return SY_OK;
}

static bool visit_hazards(void *context, const sy_access *access) {
  hazard_walk *walk = context;
  walk->status = check_and_record(walk, access);
  return walk->status == SY_OK;
}

static bool visit_written(void *context, const sy_access *access) {
  uint8_t *written = ((sy_hazards *)context)->written[access->memory];
  if (access->writes && written) memset(written + access->address, 1, (size_t)access->count);
  return access->writes;
}

sy_status sy_hazards_add(sy_hazards *hazards, const sy_instruction *instruction, sy_error *error) {
  if (instruction->header.opcode != SY_OPCODE_BARRIER) {
    const sy_unit unit = sy_unit_of(instruction);
    hazard_walk walk = {.hazards = hazards,
                        .unit = unit,
                        .number = (uint32_t)hazards->order.units[unit].count + 1,
                        .start = sy_order_next(&hazards->order, instruction),
                        .error = error};
    if (!walk_memories(hazards, instruction, visit_hazards, &walk)) {
      return walk.status;
    }
    // Only now, so that an instruction's own writes do not make its reads look defined.
    walk_memories(hazards, instruction, visit_written, hazards);
  }
  return sy_order_add(&hazards->order, instruction, error);
}
