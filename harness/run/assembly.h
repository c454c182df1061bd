// Programs as text, for people to read, edit and write. Golden's interpreter sees a user's program
// before the chip does, so that its faults are SY_ERROR_INPUT and never blamed on the hardware.
#ifndef SY_HARNESS_RUN_ASSEMBLY_H
#define SY_HARNESS_RUN_ASSEMBLY_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"
#include "csim/device/device.h"
#include "harness/compiler/compiler.h"

typedef struct {
  const char *text;  // NULL for none
  const char *name;  // for messages
} sy_assembly;

// Appends the image's program, after comments that say where each tensor lies.
sy_status sy_assembly_dump(const sy_kernel_graph *graph, const sy_image *image, sy_text *text,
                           sy_error *error);

// Builds an image around the user's program, which must compute the `expected` tensors. They lie
// where its opening comments say, or else where the compiler would put them. The image starts as
// zeros, and is freed also after a failure.
sy_status sy_assembly_build_image(const sy_assembly *source, const sy_kernel_graph *graph,
                                  const sy_machine *machine, int64_t max_bytes,
                                  void *const *expected, sy_image *image, sy_error *error);

// Runs a program on the caller's DRAM, and checks every byte and the counters. `job` gives the
// DRAM, the timing and the observer. The DRAM changes only if the run passes.
sy_status sy_assembly_run(const sy_assembly *source, sy_device *device, const sy_geometry *geometry,
                          const sy_job *job, sy_outcome *outcome, sy_error *error);

#endif
