#include "csim/predict/cycle/tracer.h"

static void report(const sy_tracer *self, sy_port_access access) {
  access.cycle = self->cycle;
  if (self->counting && access.bytes > 0)
    self->job->accesses.hear(self->job->accesses.context, &access);
}

static void watch_port(const sy_tracer *self, sy_bank_port *port, const char *name,
                       sy_purpose purpose, bool write) {
  if (port->traced == port->taken - port->waiting) return;
  const sy_sram_run *run = &port->runs[port->traced++ % SY_PORT_RUNS];
  report(self, (sy_port_access){.address = run->address,
                                .bytes = run->bytes,
                                .purpose = purpose,
                                .write = write,
                                .port = name});
}

static void watch_reads(sy_tracer *self, const sy_read_timing *reads) {
  if (!reads->addressed) return;
  const sy_burst *burst = &reads->addressed->burst;
  const bool fetch = sy_addresses_fetch(reads);
  report(self,
         (sy_port_access){
             .address = fetch ? (uint64_t)*self->job->program_address + self->fetched : burst->dram,
             .bytes = burst->bytes + burst->unwanted,
             .purpose = fetch ? SY_FOR_INSTRUCTIONS : sy_purpose_of_load(burst->traffic),
             .dram = true,
             .port = fetch ? "fetch" : "load"});
  if (fetch) self->fetched += burst->bytes;
}

void sy_tracer_begin_cycle(sy_tracer *self, const sy_sizes *sizes, sy_array_timing *array,
                           sy_vector_timing *vector, sy_bus_timing *bus) {
  const bool swapped = self->job->operands_swapped;
  watch_port(self, &array->reader.port, "act", sy_purpose_of_factor(false, swapped), false);
  for (sy_weight_port *port = array->weight_ports; port < array->weight_ports + sizes->weight_ports;
       port++)
    watch_port(self, &port->reader.port, "weight", sy_purpose_of_factor(true, swapped), false);
  watch_port(self, &vector->writer, "vector", SY_FOR_OUTPUTS, true);
  watch_port(self, &vector->reader.port, "vector", SY_FOR_INPUTS, false);
  sy_bank_port *load = &bus->reads.writer;
  watch_port(self, load, "load",
             sy_purpose_of_load((sy_traffic)load->runs[load->traced % SY_PORT_RUNS].traffic), true);
  watch_port(self, &bus->writes.reader.port, "store", SY_FOR_OUTPUTS, false);
  watch_reads(self, &bus->reads);
}

void sy_tracer_end_cycle(sy_tracer *self, const sy_write_timing *writes) {
  if (self->writes_issued != writes->issued) {
    const uint32_t number = self->writes_issued++;
    self->writes[number % SY_OPEN_BURSTS] = writes->bursts[number % SY_STORE_BURSTS];
  }
  if (self->writes_sent == writes->sent) return;
  const sy_burst *burst = &self->writes[self->writes_sent++ % SY_OPEN_BURSTS];
  report(self, (sy_port_access){.address = burst->dram,
                                .bytes = burst->bytes,
                                .purpose = SY_FOR_OUTPUTS,
                                .dram = true,
                                .write = true,
                                .port = "store"});
}
