#include "csim/predict/flow/throughput.h"

#include <math.h>
#include <string.h>

// A throughput in use for N cycles is sampled for EFFORT * sqrt(N) of them. That share of a given
// effort makes the variance of the total smallest. These trade time for noise, and shift no figure.
enum { EFFORT = 12, SHORTEST_SAMPLE = 128, LONGEST_SAMPLE = 8192 };

static uint64_t mix(uint64_t key, uint64_t value) {
  key = (key ^ value) * UINT64_C(0x9e3779b97f4a7c15);
  return key ^ key >> 32;
}

static uint64_t octave(uint64_t value) { return (uint64_t)(63 - __builtin_clzll(value)); }

// Lengths up to four grains are told apart, and longer ones by their octave.
static uint64_t length_class(uint32_t length, uint32_t grain) {
  return length <= 4 * grain ? length : 4 * grain + octave(length);
}

// Banks repeat after this many bytes.
static uint64_t in_banks(const sy_sizes *sizes, uint32_t bytes) {
  return bytes & ((sizes->banks << sizes->line_bits) - 1);
}

static uint64_t matmul_kind(const sy_sizes *sizes, const sy_matmul_outline *matmul) {
  uint64_t key = mix(matmul->m, in_banks(sizes, matmul->a_pitch) << 32);
  key = mix(key, in_banks(sizes, matmul->w_pitch));
  key = mix(key, length_class(matmul->k, sizes->rows) << 32 | length_class(matmul->n, sizes->cols));
  return mix(key, (uint64_t)(matmul->serial | matmul->transposed << 1 | matmul->int4 << 2));
}

static uint64_t vector_kind(const sy_sizes *sizes, const sy_vector_outline *vector, uint64_t work) {
  uint64_t key = mix(length_class(vector->cols, sizes->lanes), octave(work) << 32);
  key = mix(key, (uint64_t)vector->by_row << 32 | (uint64_t)vector->by_group << 8 | vector->steps);
  for (unsigned slots = vector->by_group; slots; slots &= slots - 1) {
    key = mix(key, vector->slots[__builtin_ctz(slots)].bytes);
  }
  key = mix(key, vector->stores ? vector->out.bytes : 0);
  return mix(key, (uint64_t)(vector->narrow | vector->from_acc << 1 | vector->reduces << 2 |
                             vector->resumes << 3 | (vector->mask_length <= 0) << 4));
}

static uint64_t transfer_kind(const sy_sizes *sizes, const sy_transfer_outline *transfer) {
  const uint64_t pitch = transfer->rows > 1 ? in_banks(sizes, transfer->sram_pitch) : 0;
  return mix(length_class(transfer->bytes, sizes->bus_bytes), pitch << 32);
}

uint64_t sy_kind_of(const sy_sizes *sizes, const sy_outline *outline, uint64_t work) {
  const uint64_t key = outline->unit == SY_UNIT_MATMUL ? matmul_kind(sizes, &outline->matmul)
                       : outline->unit == SY_UNIT_VECTOR
                           ? vector_kind(sizes, &outline->vector, work)
                           : transfer_kind(sizes, &outline->transfer);
  return mix(key, outline->unit);
}

static bool share_a_half(const sy_sizes *sizes, const sy_outline *first, const sy_outline *second) {
  return first->unit == SY_UNIT_MATMUL && second->unit == SY_UNIT_VECTOR &&
         second->vector.from_acc &&
         (first->matmul.acc < sizes->acc_half) ==
             (second->vector.slots[0].address < sizes->acc_half);
}

static sy_throughput *find(sy_throughputs *throughputs, uint64_t key) {
  if (throughputs->count > SY_THROUGHPUT_SLOTS / 2) {
    memset(throughputs->slots, 0, sizeof throughputs->slots);
    throughputs->count = 0;
  }
  size_t slot = (size_t)(key >> 1) % SY_THROUGHPUT_SLOTS;
  while (throughputs->slots[slot].key != key && throughputs->slots[slot].key)
    slot = (slot + 1) % SY_THROUGHPUT_SLOTS;
  throughputs->count += !throughputs->slots[slot].key;
  throughputs->slots[slot].key = key;
  return &throughputs->slots[slot];
}

sy_throughput *sy_throughput_of(sy_throughputs *throughputs, const sy_outline *const *running,
                                const uint64_t *kinds, size_t count, double work) {
  uint64_t key = count > 1 && share_a_half(&throughputs->sampler.sizes, running[0], running[1]);
  for (size_t i = 0; i < count; i++) key = mix(key, kinds[i]);
  sy_throughput *throughput = find(throughputs, key | 1);
  const double wanted = EFFORT * EFFORT * (throughput->used_cycles + work);
  while (throughput->sample.cycles == 0 ||
         throughput->sample.cycles * throughput->sample.cycles < wanted) {
    const int64_t length = sy_clamp((int64_t)sqrt(wanted) / 8, SHORTEST_SAMPLE, LONGEST_SAMPLE);
    sy_sample_add(&throughputs->sampler, running, count, (uint32_t)length, &throughput->sample);
  }
  return throughput;
}
