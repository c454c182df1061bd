// Frames: the registers of the grid's PEs, read from the model in the first cycles in which they
// change. An RTL whose registers have other names or sizes gives none.
#ifndef SY_CSIM_DEVICE_FRAMES_H
#define SY_CSIM_DEVICE_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "csim/bus/backend.h"
#include "golden/isa/geometry.h"

#define SY_FRAME_SIDE 32  // a larger array has only its first rows and columns recorded

typedef struct {
  int32_t sum;         // on its way to the PE below
  int16_t activation;  // 0 unless valid
  int8_t weight;
  bool valid, live, swap, load;  // as in rtl/array/pe_pkg.sv
} sy_pe;

// Starts as {0}.
typedef struct sy_frames {
  size_t rows, cols, count;
  bool whole;       // no PE is left out
  int64_t *cycles;  // of each frame, counted from the start of the program
  sy_pe *pes;       // frame by frame, and row by row

  // While it records:
  size_t room;  // frames
  struct sy_pe_registers *registers;
} sy_frames;

// Finds the registers of a chip that is about to start. Frames that were used before stay as they
// are.
void sy_frames_attach(sy_frames *frames, const sy_backend_entry *backend, sy_chip *chip,
                      const sy_geometry *geometry);
static inline bool sy_frames_recording(const sy_frames *frames) {
  return frames && frames->registers;
}
void sy_frames_record(sy_frames *frames, int64_t cycle);  // detaches once it has enough
void sy_frames_detach(sy_frames *frames);                 // before the chip goes

void sy_frames_free(sy_frames *frames);

#endif
