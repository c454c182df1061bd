#include "csim/predict/cycle/bus.h"

// Reads

static uint32_t carried_bytes(const sy_sizes *sizes, const sy_burst *burst) {
  return sy_beat_bytes(sizes, burst) + burst->unwanted;
}

static bool fetch_is_oldest(const sy_read_timing *reads) {
  return reads->fetches_done != reads->fetches_issued &&
         reads->fetches[reads->fetches_done % SY_FETCH_BURSTS].loads_before == reads->loads_done;
}

static void find_oldest(sy_read_timing *reads) {
  reads->oldest = fetch_is_oldest(reads) ? &reads->fetches[reads->fetches_done % SY_FETCH_BURSTS]
                  : reads->loads_done != reads->loads_issued
                      ? &reads->loads[reads->loads_done % SY_OPEN_BURSTS]
                      : NULL;
}

static void queue_at_dram(sy_bus_timing *bus, const sy_sizes *sizes, sy_open_read *read) {
  const sy_dram_time start = sy_dram_queue(&sizes->dram, &bus->free_at, bus->cycle,
                                           read->burst.bytes + read->burst.unwanted);
  read->through = sy_dram_after(&sizes->dram, start, carried_bytes(sizes, &read->burst));
}

static void accept_address(sy_bus_timing *bus, const sy_sizes *sizes) {
  queue_at_dram(bus, sizes, bus->reads.addressed);
  if (!bus->reads.oldest) bus->reads.oldest = bus->reads.addressed;
  bus->reads.addressed = NULL;
}

static void write_beat(sy_read_timing *reads, const sy_sizes *sizes, const sy_burst *burst,
                       uint32_t bytes) {
  sy_bank_port_take(&reads->writer, sizes, burst->sram, bytes,
                    burst->last && bytes == burst->bytes);
  reads->writer.runs[(reads->writer.taken - 1) % SY_PORT_RUNS].traffic = (uint16_t)burst->traffic;
  reads->open_beats--;
}

static void take_beat(sy_read_timing *reads, const sy_sizes *sizes, sy_signals *signals) {
  sy_open_read *read = reads->oldest;
  sy_burst *burst = &read->burst;
  const uint32_t bytes = sy_beat_bytes(sizes, burst);
  const bool fetch = fetch_is_oldest(reads);
  signals->fetch_beat = fetch;
  if (!fetch) write_beat(reads, sizes, burst, bytes);
  sy_burst_advance(burst, bytes);
  if (burst->bytes > 0) {
    read->through = sy_dram_after(&sizes->dram, read->through, carried_bytes(sizes, burst));
    return;
  }
  ++*(fetch ? &reads->fetches_done : &reads->loads_done);
  find_oldest(reads);
}

static void issue_fetch(sy_read_timing *reads, const sy_sizes *sizes, uint32_t beats) {
  reads->addressed = &reads->fetches[reads->fetches_issued++ % SY_FETCH_BURSTS];
  reads->addressed->burst = (sy_burst){.bytes = beats * sizes->bus_bytes};
  reads->addressed->loads_before = reads->loads_issued;
}

static void issue_load(sy_read_timing *reads, const sy_sizes *sizes) {
  reads->addressed = &reads->loads[reads->loads_issued++ % SY_OPEN_BURSTS];
  reads->addressed->burst = reads->walker.next;
  reads->open_beats += reads->walker.next.beats;
  sy_burst_walker_advance(&reads->walker, sizes);
}

// Reads on a linked chip

static sy_route route_of(const sy_burst_walker *walker) {
  return (sy_route){walker->transfer->linked, walker->transfer->port};
}

// Call before issue_load.
static void route_load(sy_bus_timing *bus) {
  const sy_burst_walker *walker = &bus->reads.walker;
  sy_linked_reads *linked = &bus->linked;
  const uint32_t slot = bus->reads.loads_issued % SY_OPEN_BURSTS;
  if (walker->row == 0 && walker->done == 0) linked->next_beat = walker->transfer->first_beat;
  linked->loads[slot].route = route_of(walker);
  linked->loads[slot].beat = linked->next_beat;
  linked->loads[slot].known = bus->cycle + 2;
  linked->next_beat += walker->next.beats;
}

static void accept_linked_address(sy_bus_timing *bus, const sy_sizes *sizes) {
  sy_read_timing *reads = &bus->reads;
  sy_linked_reads *linked = &bus->linked;
  const sy_open_read *read = reads->addressed;
  const uint32_t last = (reads->loads_issued - 1) % SY_OPEN_BURSTS;
  const bool fetch = sy_addresses_fetch(reads);
  reads->addressed = NULL;
  if (!fetch && linked->loads[last].route.linked) return;
  const uint32_t slot = linked->accepted++ % SY_DRAM_READS;
  linked->dram[slot].read = *read;
  linked->dram[slot].fetch = fetch;
  queue_at_dram(bus, sizes, &linked->dram[slot].read);
}

static int64_t dram_beat_at(const sy_linked_reads *linked) {
  if (linked->answered == linked->accepted) return INT64_MAX;
  return sy_dram_cycle(linked->dram[linked->answered % SY_DRAM_READS].read.through);
}

// A load's beat counts as parked, even if the chip takes it in the same cycle.
static void take_dram_beat(sy_linked_reads *linked, const sy_sizes *sizes, sy_signals *signals) {
  const uint32_t slot = linked->answered % SY_DRAM_READS;
  sy_open_read *read = &linked->dram[slot].read;
  signals->moved = true;
  signals->fetch_beat = linked->dram[slot].fetch;
  linked->parked += !signals->fetch_beat;
  sy_burst_advance(&read->burst, sy_beat_bytes(sizes, &read->burst));
  read->through = sy_dram_after(&sizes->dram, read->through, carried_bytes(sizes, &read->burst));
  linked->answered += read->burst.bytes == 0;
}

int sy_awaited_port(const sy_bus_timing *bus, sy_unit unit) {
  const sy_store_beat *beat = &bus->writes.offered;
  if (unit == SY_UNIT_STORE) return beat->bytes && beat->route.linked ? beat->route.port : -1;
  const uint32_t slot = bus->reads.loads_done % SY_OPEN_BURSTS;
  const sy_route route = bus->linked.loads[slot].route;
  const bool open = bus->reads.loads_done != bus->reads.loads_issued;
  return open && route.linked && bus->linked.loads[slot].known <= bus->cycle ? route.port : -1;
}

static int64_t link_beat_at(const sy_bus_timing *bus, int port) {
  const int64_t beat = bus->linked.loads[bus->reads.loads_done % SY_OPEN_BURSTS].beat;
  return sy_links_beat_at(bus->links, (sy_link_port)port, beat);
}

static void answer_linked(sy_bus_timing *bus, const sy_sizes *sizes, sy_signals *signals) {
  sy_read_timing *reads = &bus->reads;
  sy_linked_reads *linked = &bus->linked;
  const int port = sy_awaited_port(bus, SY_UNIT_LOAD);
  const bool waits = port >= 0 && link_beat_at(bus, port) > bus->cycle;
  signals->link_wait |= waits;
  if (!reads->writer.ready) return;
  if (dram_beat_at(linked) <= bus->cycle) take_dram_beat(linked, sizes, signals);
  if (signals->fetch_beat || waits || (port < 0 && linked->parked == 0)) return;
  const uint32_t slot = reads->loads_done % SY_OPEN_BURSTS;
  if (port < 0) {
    linked->parked--;
  } else {
    sy_links_take(bus->links, (sy_link_port)port, linked->loads[slot].beat++, bus->cycle);
  }
  sy_burst *burst = &reads->loads[slot].burst;
  const uint32_t bytes = sy_beat_bytes(sizes, burst);
  write_beat(reads, sizes, burst, bytes);
  sy_burst_advance(burst, bytes);
  reads->loads_done += burst->bytes == 0;
  signals->moved = true;
}

void sy_reads_step(sy_bus_timing *bus, const sy_sizes *sizes, const sy_outline *offer,
                   uint32_t fetch_beats, sy_signals *signals) {
  sy_read_timing *reads = &bus->reads;
  const bool loads = sy_load_can_issue(reads);
  signals->moved |= reads->addressed || sy_writer_has_work(&reads->writer) || loads || fetch_beats;
  if (reads->addressed) (bus->links ? accept_linked_address : accept_address)(bus, sizes);
  if (sy_writer_step(&reads->writer, sizes, signals)) signals->retired |= 1 << SY_UNIT_LOAD;
  if (bus->links) {
    answer_linked(bus, sizes, signals);
  } else if (reads->oldest && reads->writer.ready &&
             sy_dram_cycle(reads->oldest->through) <= bus->cycle) {
    take_beat(reads, sizes, signals);
    signals->moved = true;
  }
  if (fetch_beats) {
    issue_fetch(reads, sizes, fetch_beats);
  } else if (loads) {
    if (bus->links) route_load(bus);
    issue_load(reads, sizes);
  }
  if (offer && !reads->walker.transfer) {
    sy_burst_walker_start(&reads->walker, sizes, &offer->transfer);
    signals->started |= 1 << SY_UNIT_LOAD;
  }
}

// Writes

static void step_responses(sy_bus_timing *bus, sy_signals *signals) {
  sy_write_timing *writes = &bus->writes;
  signals->retired |= (uint8_t)(writes->retiring << SY_UNIT_STORE);
  writes->retiring = false;
  while (writes->landed != writes->sent &&
         writes->responses[writes->landed % SY_OPEN_BURSTS].through <= bus->cycle) {
    writes->beats_landed = writes->responses[writes->landed++ % SY_OPEN_BURSTS].beats_sent;
  }
  if (writes->answered == writes->landed) return;
  writes->retiring = writes->responses[writes->answered++ % SY_OPEN_BURSTS].last;
  signals->moved = true;
}

static bool has_room_for_beat(const sy_bus_timing *bus, sy_signals *signals) {
  const sy_write_timing *writes = &bus->writes;
  const sy_route route = writes->offered.route;
  if (!route.linked) return writes->beats_sent - writes->beats_landed < SY_DRAM_WRITE_BEATS;
  const bool room = sy_links_room_at(bus->links, route.port) <= bus->cycle;
  signals->link_wait |= !room;
  return room;
}

static void send_beat(sy_bus_timing *bus, const sy_sizes *sizes, sy_signals *signals) {
  sy_write_timing *writes = &bus->writes;
  const sy_store_beat beat = writes->offered;
  if (beat.route.linked) {
    sy_links_send(bus->links, beat.route.port, bus->cycle);
  } else {
    sy_dram_queue(&sizes->dram, &bus->free_at, bus->cycle, beat.bytes);
    writes->beats_sent++;
  }
  signals->moved = true;
  writes->offered.bytes = 0;
  if (!beat.ends) return;
  const uint32_t slot = writes->sent++ % SY_OPEN_BURSTS;
  writes->responses[slot].through =
      beat.route.linked ? bus->cycle + 1 : sy_dram_cycle(bus->free_at);
  writes->responses[slot].beats_sent = writes->beats_sent;
  writes->responses[slot].last = beat.last;
}

static void read_beat(sy_write_timing *writes, const sy_sizes *sizes) {
  const uint32_t slot = sy_reader_take(&writes->reader, SY_READER_DEPTH, sizes, writes->walked_sram,
                                       writes->walked.bytes);
  writes->tags[slot] = writes->walked;
  writes->walked.bytes = 0;
}

static void walk_beat(sy_write_timing *writes, const sy_sizes *sizes) {
  sy_burst *burst = &writes->bursts[writes->cut % SY_STORE_BURSTS];
  const uint32_t bytes = sy_beat_bytes(sizes, burst);
  writes->walked_sram = burst->sram;
  sy_burst_advance(burst, bytes);
  writes->walked = (sy_store_beat){(uint8_t)bytes, burst->bytes == 0, burst->last,
                                   writes->routes[writes->cut % SY_STORE_BURSTS]};
  writes->cut += burst->bytes == 0;
}

void sy_writes_step(sy_bus_timing *bus, const sy_sizes *sizes, const sy_outline *offer,
                    sy_signals *signals) {
  sy_write_timing *writes = &bus->writes;
  sy_reader *reader = &writes->reader;
  const bool issues = writes->walker.transfer && writes->issued - writes->cut < SY_STORE_BURSTS &&
                      writes->issued - writes->answered < SY_OPEN_BURSTS;
  step_responses(bus, signals);
  if (writes->offered.bytes && has_room_for_beat(bus, signals)) send_beat(bus, sizes, signals);
  const bool offers = sy_reader_has_answer(reader) && !writes->offered.bytes;
  signals->moved |= issues || offers || reader->asked != reader->answered;
  const bool ready = sy_reader_step(reader, SY_READER_DEPTH, sizes, signals);
  if (offers) writes->offered = writes->tags[reader->head++ % SY_READER_DEPTH];
  if (ready && writes->walked.bytes) {
    read_beat(writes, sizes);
    signals->moved = true;
  }
  if (!writes->walked.bytes && writes->cut != writes->issued) {
    walk_beat(writes, sizes);
    signals->moved = true;
  }
  if (issues) {
    writes->routes[writes->issued % SY_STORE_BURSTS] = route_of(&writes->walker);
    writes->bursts[writes->issued++ % SY_STORE_BURSTS] = writes->walker.next;
    sy_burst_walker_advance(&writes->walker, sizes);
  }
  if (offer && !writes->walker.transfer) {
    sy_burst_walker_start(&writes->walker, sizes, &offer->transfer);
    signals->started |= 1 << SY_UNIT_STORE;
  }
}

static int64_t next_linked_answer(const sy_bus_timing *bus) {
  const int from = sy_awaited_port(bus, SY_UNIT_LOAD), to = sy_awaited_port(bus, SY_UNIT_STORE);
  const int64_t beat = from < 0 ? INT64_MAX : link_beat_at(bus, from);
  const int64_t room = to < 0 ? INT64_MAX : sy_links_room_at(bus->links, (sy_link_port)to);
  return sy_min(dram_beat_at(&bus->linked), sy_min(beat, room));
}

int64_t sy_next_answer(const sy_bus_timing *bus) {
  const sy_write_timing *writes = &bus->writes;
  const int64_t read = bus->links          ? next_linked_answer(bus)
                       : bus->reads.oldest ? sy_dram_cycle(bus->reads.oldest->through)
                                           : INT64_MAX;
  if (writes->landed == writes->sent) return read;
  return sy_min(read, writes->responses[writes->landed % SY_OPEN_BURSTS].through);
}
