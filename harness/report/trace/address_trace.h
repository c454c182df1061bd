// The files of --address-trace, streamed. docs/accesses.md defines them.
#ifndef SY_HARNESS_REPORT_TRACE_ADDRESS_TRACE_H
#define SY_HARNESS_REPORT_TRACE_ADDRESS_TRACE_H

#include <jansson.h>
#include <stddef.h>

#include "base/error.h"
#include "csim/bus/accesses.h"

typedef struct sy_address_trace sy_address_trace;

json_t *sy_address_trace_json(void);  // for the summary: the files' format

// Free the trace also after a failure.
sy_status sy_address_trace_open(const char *folder, sy_address_trace **trace, sy_error *error);

// For the next program, whose cycles follow those that the trace has been advanced by.
sy_access_listener sy_address_trace_listen(sy_address_trace *trace);
// Call it for all counted cycles. It fails once a file could not be written.
sy_status sy_address_trace_advance(sy_address_trace *trace, size_t cycles, sy_error *error);

sy_status sy_address_trace_commit(sy_address_trace *trace, sy_error *error);  // the files appear
void sy_address_trace_free(sy_address_trace *trace);                          // takes NULL too

#endif
