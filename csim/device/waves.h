// What a file of waves needs besides Verilator's writer.
#ifndef SY_CSIM_DEVICE_WAVES_H
#define SY_CSIM_DEVICE_WAVES_H

#include "csim/device/device.h"

// That writer ignores a full disk, or dies of it. So ask before it starts, while it runs, and
// after.
sy_status sy_check_room_for_waves(const char *waves_path, sy_error *error);

// Writes NAME.gtkw beside NAME.fst: a GTKWave save file, with the telling signals in place.
sy_status sy_write_view(const char *waves_path, sy_backend backend, sy_grid grid, sy_error *error);

#endif
