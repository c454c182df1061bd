#include "harness/report/trace/address_trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"

enum {
  FORMAT = 1,
  REQUEST_BYTES = 64,  // of DRAMsim3's trace: a burst of eight on a channel of 64 bits
};

enum { SRAM, DRAM, DRAMSIM, FILE_COUNT };
static const char *const names[FILE_COUNT] = {"sram_trace.csv", "dram_trace.csv", "dramsim3.trace"};

struct sy_address_trace {
  sy_output files[FILE_COUNT];
  uint64_t cycles, first_cycle;  // so far, and before the program under way
  int failed_file, cause;        // of the first write that failed; the cause is 0 until then
};

json_t *sy_address_trace_json(void) {
  return json_pack("{sisi}", "format", FORMAT, "dramsim3_request_bytes", REQUEST_BYTES);
}

static void note(sy_address_trace *trace, int file, int written) {
  if (written >= 0 || trace->cause != 0) return;
  trace->failed_file = file;
  trace->cause = errno;
}

// DRAMsim3 reads "address kind cycle", takes no header or comment, and gives a request no size.
static void hear(void *context, const sy_port_access *access) {
  sy_address_trace *trace = context;
  const uint64_t cycle = trace->first_cycle + access->cycle;
  const int file = access->dram ? DRAM : SRAM;
  note(trace, file,
       fprintf(trace->files[file].stream, "%" PRIu64 ",%s,%s,%" PRIu64 ",%" PRIu32 ",%s\n", cycle,
               sy_purpose_name(access->purpose), access->write ? "write" : "read", access->address,
               access->bytes, access->port));
  for (uint64_t block = access->address - access->address % REQUEST_BYTES;
       access->dram && block < access->address + access->bytes; block += REQUEST_BYTES) {
    note(trace, DRAMSIM,
         fprintf(trace->files[DRAMSIM].stream, "0x%" PRIX64 " %s %" PRIu64 "\n", block,
                 access->write ? "WRITE" : "READ", cycle));
  }
}

sy_status sy_address_trace_open(const char *folder, sy_address_trace **trace, sy_error *error) {
  sy_address_trace *self = *trace = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  for (int i = 0; i < FILE_COUNT; i++) {
    SY_TRY(sy_output_open_in(&self->files[i], folder, names[i], error));
    if (i != DRAMSIM) fputs("cycle,operand,direction,address,bytes,port\n", self->files[i].stream);
  }
  return SY_OK;
}

sy_access_listener sy_address_trace_listen(sy_address_trace *trace) {
  trace->first_cycle = trace->cycles;
  return (sy_access_listener){.hear = hear, .context = trace};
}

sy_status sy_address_trace_advance(sy_address_trace *trace, size_t cycles, sy_error *error) {
  trace->cycles += cycles;
  if (trace->cause == 0) return SY_OK;
  return sy_cannot_write(trace->files[trace->failed_file].path.text, trace->cause, error);
}

sy_status sy_address_trace_commit(sy_address_trace *trace, sy_error *error) {
  for (int i = 0; i < FILE_COUNT; i++) SY_TRY(sy_output_commit(&trace->files[i], error));
  return SY_OK;
}

void sy_address_trace_free(sy_address_trace *trace) {
  for (int i = 0; trace && i < FILE_COUNT; i++) sy_output_discard(&trace->files[i]);
  free(trace);
}
