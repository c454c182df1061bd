// Turns a graph into a program for one machine, and lays its tensors out in DRAM.
#ifndef SY_HARNESS_COMPILER_COMPILER_H
#define SY_HARNESS_COMPILER_COMPILER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"
#include "csim/device/device.h"
#include "golden/isa/instruction.h"
#include "harness/compiler/block/blocking.h"
#include "harness/compiler/plan.h"
#include "harness/graph/kernels.h"
#include "harness/machine/machine.h"

typedef struct {
  bool in_dram;  // false for a temporary that stays on the chip
  int64_t address, pitch;
  bool transposed;  // its columns lie there as rows
} sy_home;

// The tensor with the shape that it has in DRAM. Its data is still that of the workload.
static inline sy_tensor sy_as_stored(const sy_tensor *tensor, const sy_home *home) {
  return home->transposed ? sy_transpose(*tensor) : *tensor;
}

typedef struct {
  int64_t address, end;
} sy_dram_range;

typedef struct {
  sy_home *homes;         // one for each tensor, with unused bytes between and around them
  int64_t spill_address;  // from here to data_bytes lie the compiler's own temporaries
  int64_t data_bytes;     // where the tensors end and the program may begin: a multiple of 256
  bool counters_wait;     // the program starts the counters with a barrier
  sy_bands bands;         // that the program was compiled in
  SY_ARRAY(sy_dram_range) spills;  // only of a user's program: its temporaries, wherever they lie
} sy_layout;

// The end of the temporaries around an address, or 0 if it lies in none.
int64_t sy_spill_end(const sy_layout *layout, int64_t address);

static inline bool sy_counters_wait(const sy_machine *machine) {
  return machine->weights_in_sram || machine->activations_in_sram;
}

// Sends the program to the sink in order. It reads no tensor's data, and its memory does not grow
// with the program's length. The caller frees layout->homes.
sy_status sy_compile(const sy_kernel_graph *graph, const sy_machine *machine, const sy_sink *sink,
                     sy_layout *layout, sy_error *error);

// The same, for a plan that is given. Unless `times` is NULL, a long program
// leaves repeats out, and *times then tells the sink how many instructions each stands for.
// The layout is complete before the sink gets its first instruction.
sy_status sy_compile_plan(const sy_kernel_graph *graph, const sy_machine *machine,
                          const sy_plan *plan, const sy_sink *sink, int64_t *times,
                          sy_layout *layout, sy_error *error);

// Schedules the program of a plan, whole or with repeats left out, only to set the plan's
// estimates. Each instruction takes one from *budget. If that runs out, the estimates are worse
// than any others. `cache` may be NULL.
sy_status sy_dry_run(const sy_kernel_graph *graph, const sy_machine *machine, sy_plan *plan,
                     bool sampled, sy_blocking_cache *cache, int64_t *budget, sy_error *error);

// The chip's whole DRAM at the start of a run.
typedef struct {
  sy_layout layout;
  uint8_t *bytes;
  size_t size;
  uint64_t program_address, program_words;
} sy_image;

// Compiles, and places the program, the inputs and the state. Every other byte is a canary that
// depends on its address. Refuses an image of more than max_bytes before allocating it.
sy_status sy_image_build(const sy_kernel_graph *graph, const sy_machine *machine, int64_t max_bytes,
                         sy_image *image, sy_error *error);
// The same for a plan that is given, or NULL.
sy_status sy_image_build_plan(const sy_kernel_graph *graph, const sy_machine *machine,
                              const sy_plan *plan, int64_t max_bytes, sy_image *image,
                              sy_error *error);
// The same without a program, for an image that has only its layout so far.
sy_status sy_image_place(const sy_kernel_graph *graph, int64_t max_bytes, sy_image *image,
                         sy_error *error);
void sy_image_free(sy_image *image);

// Replaces everything from layout.data_bytes on with a program, and canaries after it.
sy_status sy_image_set_program(sy_image *image, const uint64_t *words, size_t count,
                               sy_error *error);

// Points a job at the image and its program.
void sy_image_aim(const sy_image *image, sy_job *job);

// Copies a tensor that has a home out of the image, dense and row-major.
void sy_image_read(const sy_image *image, const sy_kernel_graph *graph, size_t tensor, void *data);

// Finds the first changed byte among the canaries and the inputs. Returns false if there is none.
bool sy_image_find_damage(const sy_image *image, const sy_kernel_graph *graph, int64_t *address,
                          uint8_t *expected);

#endif
