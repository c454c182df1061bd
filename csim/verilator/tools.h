// The programs that build a model, found and told apart without starting them.
#ifndef SY_CSIM_VERILATOR_TOOLS_H
#define SY_CSIM_VERILATOR_TOOLS_H

#include "base/files.h"
#include "csim/verilator/digest.h"

typedef struct {
  sy_path verilator;    // $VERILATOR, else verilator
  sy_path ccache;       // empty if there is none
  sy_strings compiler;  // the words of $CXX, else c++; then the words of $SYSTOLE_CXXFLAGS
  size_t first_flag;    // where the latter start
  sy_digest cpu;        // models are compiled for the processor at hand
  sy_digest identity;   // of all the above but ccache
} sy_tools;

// Free the tools also after a failure.
sy_status sy_tools_find(sy_tools *tools, sy_error *error);
void sy_tools_free(sy_tools *tools);

#endif
