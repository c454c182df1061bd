// The plans that a search among a layer's bands can start from, and move to.
#ifndef SY_HARNESS_COMPILER_CHOICES_H
#define SY_HARNESS_COMPILER_CHOICES_H

#include "base/random.h"
#include "harness/compiler/plan.h"

// The sizes of sy_bands.
typedef enum {
  SY_SIZE_ROWS,
  SY_SIZE_QUERY_ROWS,
  SY_SIZE_FFN_ROWS,
  SY_SIZE_NORM_ROWS,
  SY_SIZE_KV_HEADS,
  SY_SIZE_HIDDEN_PARTS,
  SY_LAYER_SIZES,
  // Of a network on images. Only sy_plan_scaled takes these.
  SY_SIZE_PIXELS = SY_LAYER_SIZES,
  SY_SIZE_CHAIN,
  SY_SIZE_WINDOW_BYTES,
} sy_size_choice;

// Whether the graph has a layer, which all functions on a layer's sizes and forms need.
bool sy_has_bands(const sy_kernel_graph *graph);

// Whether it has operators on images, and where the search among their bands starts.
bool sy_has_images(const sy_kernel_graph *graph);
sy_plan sy_guess_for_images(const sy_machine *machine);

// The form that only prefill has, or only decode.
unsigned sy_form_of_phase(const sy_kernel_graph *graph);

// What a size comes to, also if it is 0 in the plan.
int64_t sy_band_size(const sy_kernel_graph *graph, const sy_plan *plan, sy_size_choice choice);

// Whether a plan mixes kernels into so many steps of attention that its dry run would be long,
// since none of those can be left out.
bool sy_unrolls_too_much(const sy_kernel_graph *graph, const sy_plan *plan);

// The plan with one size as near below `most`, or below a multiple of itself, as it can be.
sy_plan sy_plan_resized(const sy_kernel_graph *graph, sy_plan plan, sy_size_choice choice,
                        int64_t most);
sy_plan sy_plan_scaled(const sy_kernel_graph *graph, sy_plan plan, sy_size_choice choice,
                       int64_t eighths);

// The plan with two or three random changes.
sy_plan sy_plan_mutated(const sy_kernel_graph *graph, sy_plan plan, sy_random *random);

// The likeliest come first.
size_t sy_guess_count(const sy_kernel_graph *graph);
sy_plan sy_guess(const sy_kernel_graph *graph, const sy_machine *machine, size_t index);

#endif
