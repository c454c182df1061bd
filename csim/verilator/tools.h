// The programs that build a model, found and told apart without starting them.
#ifndef SY_CSIM_VERILATOR_TOOLS_H
#define SY_CSIM_VERILATOR_TOOLS_H

#include "base/files.h"
#include "csim/verilator/digest.h"

typedef struct {
  sy_path verilator;    // $VERILATOR, else verilator
  sy_strings compiler;  // ccache if there is one, and the words of $CXX, else c++
  sy_strings options;   // the words of $SYSTOLE_CXXFLAGS
  sy_digest identity;   // of all those but ccache, and of the processor, which models are made for
} sy_tools;

// Free the tools also after a failure.
sy_status sy_tools_find(sy_tools *tools, sy_error *error);
void sy_tools_free(sy_tools *tools);

#endif
