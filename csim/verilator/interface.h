// The headers that this program shares with its models, as they were when it was compiled.
// make/interface.mk writes the definition.
#ifndef SY_CSIM_VERILATOR_INTERFACE_H
#define SY_CSIM_VERILATOR_INTERFACE_H

typedef struct {
  const char *name;  // from the data folder
  const unsigned char *text;
} sy_header_text;

extern const sy_header_text sy_interface_headers[];  // ends with a NULL name

#endif
