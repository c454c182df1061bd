// The SRAM's ports without their data: sram_port.sv, bank_arbiter.sv, sram_reader.sv and
// sram_writer.sv. In each cycle, step a port first, and then give it its next access if it is
// ready.
#ifndef SY_CSIM_PREDICT_CYCLE_PORTS_H
#define SY_CSIM_PREDICT_CYCLE_PORTS_H

#include "csim/predict/cycle/signals.h"
#include "csim/predict/sizes.h"

// What only the tracer needs of an access.
typedef struct {
  uint32_t address;
  uint16_t bytes, traffic;  // the class of a load
} sy_sram_run;

typedef struct {
  uint64_t want;
  uint16_t lines, first_bank;
  bool reports;  // its last round sets a bit of `finished`
} sy_bank_access;

enum {
  SY_PORT_ACCESSES = 2,  // that can wait
  SY_PORT_RUNS = 4,      // room for those, and for one that has just had its banks
  // Cycles from an access's last grant to its landing, or to its answer's being queued.
  SY_WRITE_STAGES = 1,
  SY_READ_STAGES = 3,
};

typedef struct {
  sy_bank_access accesses[SY_PORT_ACCESSES];  // the oldest first
  uint32_t waiting;
  uint32_t finished;  // bit n: an access had its last round n cycles ago
  bool ready, idle;   // in the cycle of the last step
  uint32_t taken, traced;
  sy_sram_run runs[SY_PORT_RUNS];
} sy_bank_port;

static inline uint64_t sy_banks_of(const sy_sizes *sizes, uint32_t first, uint32_t lines) {
  if (lines >= sizes->banks) return sizes->all_banks;
  const uint64_t run = (UINT64_C(1) << lines) - 1;
  return (run << first | run >> 1 >> (sizes->banks - 1 - first)) & sizes->all_banks;
}

static inline void sy_bank_port_take(sy_bank_port *port, const sy_sizes *sizes, uint32_t address,
                                     uint32_t bytes, bool reports) {
  const uint32_t line = address >> sizes->line_bits;
  const uint32_t lines = bytes ? ((address + bytes - 1) >> sizes->line_bits) - line + 1 : 0;
  const uint32_t first = line & (sizes->banks - 1);
  sy_bank_access *access = &port->accesses[port->waiting++];
  access->want = lines == 1 ? UINT64_C(1) << first : sy_banks_of(sizes, first, lines);
  port->runs[port->taken++ % SY_PORT_RUNS] =
      (sy_sram_run){.address = address, .bytes = (uint16_t)bytes};
  access->lines = (uint16_t)lines;
  access->first_bank = (uint16_t)first;
  access->reports = reports;
}

static inline void sy_bank_port_step(sy_bank_port *port, const sy_sizes *sizes,
                                     sy_signals *signals) {
  sy_bank_access *oldest = &port->accesses[0];
  port->ready = port->waiting < SY_PORT_ACCESSES;
  port->idle = port->waiting == 0;
  port->finished <<= 1;
  if (port->idle) return;
  if (oldest->want & signals->taken_banks) {
    signals->conflicts++;
    return;
  }
  signals->taken_banks |= oldest->want;
  if (oldest->lines <= sizes->banks) {
    port->finished |= oldest->reports;
    if (--port->waiting) *oldest = port->accesses[1];
    return;
  }
  oldest->lines -= (uint16_t)sizes->banks;
  oldest->want = sy_banks_of(sizes, oldest->first_bank, oldest->lines);
}

// Returns whether an access that `reports` lands in this cycle.
static inline bool sy_writer_step(sy_bank_port *writer, const sy_sizes *sizes,
                                  sy_signals *signals) {
  sy_bank_port_step(writer, sizes, signals);
  return writer->finished >> SY_WRITE_STAGES & 1;
}

// Whether it must be stepped in the next cycle.
static inline bool sy_writer_has_work(const sy_bank_port *writer) {
  return writer->waiting | (writer->finished & ((1U << SY_WRITE_STAGES) - 1));
}

enum { SY_READER_DEPTH = 8, SY_WEIGHT_READER_DEPTH = 16 };

// Its user keeps the tags, in an array that `asked` and `head` index modulo the depth.
typedef struct {
  sy_bank_port port;
  uint32_t asked, answered, head;
} sy_reader;

static inline bool sy_reader_has_answer(const sy_reader *reader) {
  return reader->answered != reader->head;
}

// Call after sy_reader_has_answer, and before a pop. Returns whether it is ready.
static inline bool sy_reader_step(sy_reader *reader, uint32_t depth, const sy_sizes *sizes,
                                  sy_signals *signals) {
  sy_bank_port_step(&reader->port, sizes, signals);
  reader->answered += reader->port.finished >> SY_READ_STAGES & 1;
  return reader->port.ready && reader->asked - reader->head < depth;
}

// Returns the index of the access's tag.
static inline uint32_t sy_reader_take(sy_reader *reader, uint32_t depth, const sy_sizes *sizes,
                                      uint32_t address, uint32_t bytes) {
  sy_bank_port_take(&reader->port, sizes, address, bytes, true);
  return reader->asked++ % depth;
}

#endif
