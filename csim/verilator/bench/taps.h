// Where the monitor's calls go. They carry no context, and a thread runs one chip at a time.
#ifndef SY_CSIM_VERILATOR_BENCH_TAPS_H
#define SY_CSIM_VERILATOR_BENCH_TAPS_H

extern "C" {
#include "csim/bus/backend.h"
}

namespace sy {
inline thread_local const sy_taps *taps = nullptr;
}

#endif
