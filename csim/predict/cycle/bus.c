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

static void accept_address(sy_bus_timing *bus, const sy_sizes *sizes) {
  sy_open_read *read = bus->reads.addressed;
  const sy_dram_time start = sy_dram_queue(&sizes->dram, &bus->free_at, bus->cycle,
                                           read->burst.bytes + read->burst.unwanted);
  read->through = sy_dram_after(&sizes->dram, start, carried_bytes(sizes, &read->burst));
  bus->reads.addressed = NULL;
  if (!bus->reads.oldest) bus->reads.oldest = read;
}

static void take_beat(sy_read_timing *reads, const sy_sizes *sizes, sy_signals *signals) {
  sy_open_read *read = reads->oldest;
  sy_burst *burst = &read->burst;
  const uint32_t bytes = sy_beat_bytes(sizes, burst);
  const bool fetch = fetch_is_oldest(reads);
  signals->fetch_beat = fetch;
  if (!fetch) {
    sy_writer_take(&reads->writer, sizes, burst->sram, bytes, burst->last && bytes == burst->bytes);
    reads->open_beats--;
  }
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

void sy_reads_step(sy_bus_timing *bus, const sy_sizes *sizes, const sy_outline *offer,
                   uint32_t fetch_beats, sy_signals *signals) {
  sy_read_timing *reads = &bus->reads;
  const bool loads = sy_load_can_issue(reads);
  signals->moved |= reads->addressed || sy_writer_has_work(&reads->writer) || loads || fetch_beats;
  if (reads->addressed) accept_address(bus, sizes);
  if (sy_writer_step(&reads->writer, sizes, signals)) signals->retired |= 1 << SY_UNIT_LOAD;
  if (reads->oldest && reads->writer.ready && sy_dram_cycle(reads->oldest->through) <= bus->cycle) {
    take_beat(reads, sizes, signals);
    signals->moved = true;
  }
  if (fetch_beats) {
    issue_fetch(reads, sizes, fetch_beats);
  } else if (loads) {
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

static void send_beat(sy_bus_timing *bus, const sy_sizes *sizes, sy_signals *signals) {
  sy_write_timing *writes = &bus->writes;
  const sy_store_beat beat = writes->offered;
  sy_dram_queue(&sizes->dram, &bus->free_at, bus->cycle, beat.bytes);
  signals->moved = true;
  writes->offered.bytes = 0;
  writes->beats_sent++;
  if (!beat.ends) return;
  const uint32_t slot = writes->sent++ % SY_OPEN_BURSTS;
  writes->responses[slot].through = sy_dram_cycle(bus->free_at);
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
  writes->walked = (sy_store_beat){(uint8_t)bytes, burst->bytes == 0, burst->last};
  writes->cut += burst->bytes == 0;
}

void sy_writes_step(sy_bus_timing *bus, const sy_sizes *sizes, const sy_outline *offer,
                    sy_signals *signals) {
  sy_write_timing *writes = &bus->writes;
  sy_reader *reader = &writes->reader;
  const bool issues = writes->walker.transfer && writes->issued - writes->cut < SY_STORE_BURSTS &&
                      writes->issued - writes->answered < SY_OPEN_BURSTS;
  step_responses(bus, signals);
  if (writes->offered.bytes && writes->beats_sent - writes->beats_landed < SY_DRAM_WRITE_BEATS) {
    send_beat(bus, sizes, signals);
  }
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
    writes->bursts[writes->issued++ % SY_STORE_BURSTS] = writes->walker.next;
    sy_burst_walker_advance(&writes->walker, sizes);
  }
  if (offer && !writes->walker.transfer) {
    sy_burst_walker_start(&writes->walker, sizes, &offer->transfer);
    signals->started |= 1 << SY_UNIT_STORE;
  }
}

int64_t sy_next_answer(const sy_bus_timing *bus) {
  const sy_write_timing *writes = &bus->writes;
  const int64_t read = bus->reads.oldest ? sy_dram_cycle(bus->reads.oldest->through) : INT64_MAX;
  if (writes->landed == writes->sent) return read;
  return sy_min(read, writes->responses[writes->landed % SY_OPEN_BURSTS].through);
}
