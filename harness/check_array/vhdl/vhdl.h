// VHDL, by way of the Verilog netlist that `ghdl synth` makes of it.
#ifndef SY_HARNESS_CHECK_ARRAY_VHDL_VHDL_H
#define SY_HARNESS_CHECK_ARRAY_VHDL_VHDL_H

#include "base/files.h"

#define SY_NETLIST_FILE "netlist.v"

typedef struct {
  const char *top;
  const sy_strings *files;
  const sy_strings *generics;  // NAME=VALUE
} sy_vhdl_design;

// Writes the netlist as `path`, and appends GHDL's warnings. VHDL that does not compile is
// SY_ERROR_HARDWARE, and a top or a generic that it lacks SY_ERROR_INPUT.
sy_status sy_synthesize_vhdl(const sy_vhdl_design *design, const char *path, sy_text *warnings,
                             sy_error *error);

// netlist.c appends a VHDL name as the netlist spells it: in lower case, since VHDL ignores case,
// and escaped, since it may be a keyword of Verilog.
void sy_netlist_name(const char *name, size_t length, sy_text *text);

// Appends GHDL's Verilog with those names, and with the faults of its version 2 mended. `vhdl` is
// the same netlist as GHDL writes it in VHDL.
sy_status sy_mend_netlist(const char *verilog, const char *vhdl, sy_text *mended, sy_error *error);

#endif
