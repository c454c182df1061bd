#include "csim/bus/dram.h"

#include <string.h>

#include "base/integers.h"

enum {
  JUNK = 0xa5,        // on the lanes and in the beats that carry nothing
  STALL_PHASE = 128,  // cycles after which each channel draws a new share of stalls
};

// Stress

static void draw_stall_levels(sy_dram *dram) {
  const int64_t most = dram->config.stress.stall_percent * 256 / 100;
  for (int channel = 0; channel < SY_CHANNEL_COUNT; channel++) {
    // A third of the phases stall not at all, and a third as much as they may.
    const int64_t level = sy_random_range(&dram->random, -most, 2 * most);
    dram->stall_levels[channel] = (uint8_t)sy_clamp(level, 0, most);
  }
}

// A bit for each channel that stalls in the next cycle.
static unsigned draw_stalls(sy_dram *dram) {
  if (dram->cycle % STALL_PHASE == 0) draw_stall_levels(dram);
  const uint64_t dice = sy_random_next(&dram->random);
  unsigned stalls = 0;
  for (int channel = 0; channel < SY_CHANNEL_COUNT; channel++) {
    stalls |= (unsigned)((uint8_t)(dice >> 8 * channel) < dram->stall_levels[channel]) << channel;
  }
  return stalls;
}

static int64_t draw_extra_latency(sy_dram *dram) {
  const int64_t most = dram->config.stress.extra_latency;
  return most > 0 ? sy_random_range(&dram->random, 0, most) : 0;
}

// Reads

static bool has_room(const sy_read_queue *queue) {
  return queue->accepted - queue->sent < SY_DRAM_BURSTS &&
         queue->bytes_accepted - queue->bytes_sent <= SY_DRAM_READ_BYTES - SY_AXI_PAGE_BYTES;
}

static void time_next_beat(const sy_dram *dram, sy_read_burst *burst) {
  const uint64_t bytes = sy_axi_beat_end(burst->address, burst->size) - burst->address;
  burst->through = sy_dram_after(&dram->config.timing, burst->through, (int64_t)bytes);
}

static void accept_read(sy_dram *dram, const sy_axi_request *request) {
  const sy_storage *storage = &dram->config.storage;
  sy_read_queue *queue = &dram->reads[request->id & 1];
  sy_read_burst *burst = &queue->bursts[queue->accepted++ % SY_DRAM_BURSTS];
  const size_t count = (size_t)(sy_axi_end(request) - request->address);
  *burst = (sy_read_burst){
      .address = request->address,
      .end = request->address + count,
      .number = dram->reads[0].accepted + dram->reads[1].accepted,
      .through = sy_dram_queue(&dram->config.timing, &dram->free_at, dram->cycle, (int64_t)count),
      .offset = queue->bytes_accepted % SY_DRAM_READ_BYTES,
      .size = request->size};
  queue->bytes_accepted += count;
  burst->through.cycle += draw_extra_latency(dram);
  time_next_beat(dram, burst);

  uint8_t *bytes = &queue->data[burst->offset];
  int64_t delay = 0;
  burst->failed = burst->number == dram->config.stress.failing_read ||
                  !storage->access(storage->context, false, burst->address, bytes, count, &delay);
  if (burst->failed) memset(bytes, JUNK, count);
  burst->earliest = dram->cycle + delay;
}

static sy_read_burst *oldest_read(sy_read_queue *queue) {
  return queue->sent < queue->accepted ? &queue->bursts[queue->sent % SY_DRAM_BURSTS] : NULL;
}

static bool is_due(const sy_dram *dram, const sy_read_burst *burst) {
  return burst && sy_max(sy_dram_cycle(burst->through), burst->earliest) <= dram->cycle;
}

// The ID whose beat comes next, or -1 if none is due.
static int choose_read(sy_dram *dram) {
  const sy_read_burst *oldest[2] = {oldest_read(&dram->reads[0]), oldest_read(&dram->reads[1])};
  int id = !oldest[0] || (oldest[1] && oldest[1]->number < oldest[0]->number);
  if (dram->config.stress.reorder && is_due(dram, oldest[!id]) &&
      (!is_due(dram, oldest[id]) || sy_random_next(&dram->random) & 1)) {
    id = !id;
  }
  return is_due(dram, oldest[id]) ? id : -1;
}

static void offer_read(sy_dram *dram, sy_chip_inputs *in) {
  const int id = choose_read(dram);
  if (id < 0) return;
  sy_read_queue *queue = &dram->reads[id];
  sy_read_burst *burst = oldest_read(queue);
  const unsigned bus_bytes = dram->config.bus_bytes;
  const unsigned count = (unsigned)(sy_axi_beat_end(burst->address, burst->size) - burst->address);
  if (count < bus_bytes) memset(in->rdata, JUNK, bus_bytes);
  memcpy(in->rdata + (burst->address & (bus_bytes - 1)), &queue->data[burst->offset], count);
  burst->address += count;
  burst->offset += count;
  queue->bytes_sent += count;
  dram->offered_bytes = count;
  in->rvalid = true;
  in->rid = (uint8_t)id;
  in->rresp = burst->failed ? SY_AXI_SLVERR : SY_AXI_OKAY;
  in->rlast = burst->address == burst->end;
  if (in->rlast) {
    queue->sent++;
  } else {
    time_next_beat(dram, burst);
  }
}

// Writes

static void accept_write(sy_dram *dram, const sy_axi_request *request) {
  sy_write_queue *queue = &dram->writes;
  sy_write_burst *burst = &queue->bursts[queue->accepted++ % SY_DRAM_BURSTS];
  *burst = (sy_write_burst){.request = *request,
                            .extra_latency = draw_extra_latency(dram),
                            .failed = queue->accepted == dram->config.stress.failing_write};
  queue->beats_announced += request->len + 1U;
}

static void accept_beat(sy_dram *dram, const sy_chip_outputs *out) {
  sy_write_beat *beat = &dram->writes.beats[dram->writes.beats_accepted++ % SY_DRAM_WRITE_BEATS];
  const unsigned bus_bytes = dram->config.bus_bytes;
  uint64_t strobes[2] = {0};
  memcpy(strobes, out->wstrb, (bus_bytes + 7) / 8);
  memcpy(beat->strobes, strobes, sizeof beat->strobes);
  memcpy(beat->data, out->wdata, bus_bytes);
  beat->count = (unsigned)(__builtin_popcountll(strobes[0]) + __builtin_popcountll(strobes[1]));
  sy_dram_queue(&dram->config.timing, &dram->free_at, dram->cycle, beat->count);
  beat->through = sy_dram_cycle(dram->free_at);
  dram->write_bytes += beat->count;
}

// Consecutive strobed bytes, which reach the storage as one access.
typedef struct {
  uint64_t address;
  size_t count;
  uint8_t bytes[SY_AXI_PAGE_BYTES];
} byte_run;

static void store_run(sy_dram *dram, sy_write_burst *burst, byte_run *pending) {
  const sy_storage *storage = &dram->config.storage;
  int64_t delay = 0;
  if (pending->count > 0 && !burst->failed) {
    burst->failed = !storage->access(storage->context, true, pending->address, pending->bytes,
                                     pending->count, &delay);
  }
  burst->earliest = sy_max(burst->earliest, dram->cycle + delay);
  pending->count = 0;
}

static void extend_run(sy_dram *dram, sy_write_burst *burst, byte_run *pending, uint64_t address,
                       const uint8_t *bytes, size_t count) {
  if (pending->address + pending->count != address) store_run(dram, burst, pending);
  if (pending->count == 0) pending->address = address;
  memcpy(&pending->bytes[pending->count], bytes, count);
  pending->count += count;
}

static void land_burst(sy_dram *dram, sy_write_burst *burst) {
  const unsigned bus_bytes = dram->config.bus_bytes;
  const uint64_t end = sy_axi_end(&burst->request);
  byte_run pending;
  pending.address = pending.count = 0;
  for (uint64_t address = burst->request.address; address < end;) {
    const sy_write_beat *beat =
        &dram->writes.beats[dram->writes.beats_landed++ % SY_DRAM_WRITE_BEATS];
    const unsigned first = (unsigned)address & (bus_bytes - 1);
    const unsigned count = (unsigned)(sy_axi_beat_end(address, burst->request.size) - address);
    if (beat->count == count) extend_run(dram, burst, &pending, address, &beat->data[first], count);
    for (unsigned i = 0; beat->count != count && i < count; i++) {
      if (!sy_strobed(beat->strobes, first + i)) continue;
      extend_run(dram, burst, &pending, address + i, &beat->data[first + i], 1);
    }
    address += count;
  }
  store_run(dram, burst, &pending);
}

// Returns whether a burst that has all its data is still on its way.
static bool land_writes(sy_dram *dram) {
  sy_write_queue *queue = &dram->writes;
  for (; queue->landed < queue->accepted; queue->landed++) {
    sy_write_burst *burst = &queue->bursts[queue->landed % SY_DRAM_BURSTS];
    const size_t last = queue->beats_landed + burst->request.len;
    if (last >= queue->beats_accepted) return false;
    if (queue->beats[last % SY_DRAM_WRITE_BEATS].through + burst->extra_latency > dram->cycle)
      return true;
    land_burst(dram, burst);
  }
  return false;
}

static void offer_response(sy_dram *dram, sy_chip_inputs *in) {
  const sy_write_burst *burst = &dram->writes.bursts[dram->writes.answered % SY_DRAM_BURSTS];
  if (burst->earliest > dram->cycle) return;
  in->bvalid = true;
  in->bid = burst->request.id;
  in->bresp = burst->failed ? SY_AXI_SLVERR : SY_AXI_OKAY;
}

// The cycle

// Only the counts of the queues are cleared: a short run never touches most of their memory.
void sy_dram_reset(sy_dram *dram, const sy_dram_config *config) {
  const sy_dram_config copy = *config;
  memset(dram, 0, offsetof(sy_dram, writes.bursts));
  for (int id = 0; id < 2; id++) memset(&dram->reads[id], 0, offsetof(sy_read_queue, bursts));
  dram->config = copy;
  dram->random.state = copy.stress.seed;
}

static void take_handshakes(sy_dram *dram, sy_pins *pins) {
  const sy_chip_outputs *out = &pins->out;
  sy_chip_inputs *in = &pins->in;
  if (out->ar.valid && in->arready) accept_read(dram, &out->ar);
  if (out->aw.valid && in->awready) accept_write(dram, &out->aw);
  if (out->wvalid && in->wready) accept_beat(dram, out);
  if (in->rvalid && out->rready) {
    dram->read_bytes += dram->offered_bytes;
    in->rvalid = false;
  }
  if (in->bvalid && out->bready) {
    dram->writes.answered++;
    in->bvalid = false;
  }
}

// A bit for each of the channels on which the chip sends.
static unsigned channels(bool ar, bool aw, bool w) {
  return (unsigned)(ar << SY_CHANNEL_AR | aw << SY_CHANNEL_AW | w << SY_CHANNEL_W);
}

// The channels whose READY waits for the chip, in the ways that AXI allows a slave.
static unsigned withheld_readies(const sy_dram *dram, const sy_pins *pins) {
  const sy_stress *stress = &dram->config.stress;
  const bool ar = pins->out.ar.valid && !pins->in.arready;
  const bool aw = pins->out.aw.valid && !pins->in.awready;
  const bool w = pins->out.wvalid && !pins->in.wready;
  const bool in_burst = dram->writes.beats_accepted < dram->writes.beats_announced;
  unsigned withheld = 0;
  if (stress->wait_for_both) withheld |= channels(false, !aw || !w || in_burst, !in_burst);
  if (stress->wait_for_valid || stress->one_at_a_time) withheld |= channels(!ar, !aw, !w);
  if (stress->one_at_a_time) {
    const bool busy = sy_dram_open_reads(dram, pins) + sy_dram_open_writes(dram) > 0;
    withheld |= channels(busy || aw, busy, !in_burst);
  }
  return withheld & ~dram->eager_channels;
}

static void choose_readies(const sy_dram *dram, unsigned stalls, sy_pins *pins) {
  const sy_write_queue *writes = &dram->writes;
  const unsigned low = stalls | withheld_readies(dram, pins);
  sy_chip_inputs *in = &pins->in;
  in->arready =
      has_room(&dram->reads[0]) && has_room(&dram->reads[1]) && !(low >> SY_CHANNEL_AR & 1);
  in->awready = writes->accepted - writes->answered < SY_DRAM_BURSTS && !(low >> SY_CHANNEL_AW & 1);
  in->wready = writes->beats_accepted - writes->beats_landed < SY_DRAM_WRITE_BEATS &&
               !(low >> SY_CHANNEL_W & 1);
}

void sy_dram_step(sy_dram *dram, sy_pins *pins) {
  sy_chip_inputs *in = &pins->in;
  take_handshakes(dram, pins);
  const unsigned stalls = dram->config.stress.stall_percent > 0 ? draw_stalls(dram) : 0;
  dram->cycle++;

  const bool reading = sy_dram_open_reads(dram, pins) > 0;
  if (reading && !in->rvalid && !(stalls >> SY_CHANNEL_R & 1)) offer_read(dram, in);
  const bool landing = land_writes(dram), answering = dram->writes.answered < dram->writes.landed;
  if (answering && !in->bvalid && !(stalls >> SY_CHANNEL_B & 1)) offer_response(dram, in);
  choose_readies(dram, stalls, pins);
  const bool working = (reading || landing || answering) && !in->rvalid && !in->bvalid;
  const unsigned offered = channels(pins->out.ar.valid, pins->out.aw.valid, pins->out.wvalid);
  dram->wait_cycles += working || (stalls & offered) != 0;
}

size_t sy_dram_open_reads(const sy_dram *dram, const sy_pins *pins) {
  return dram->reads[0].accepted - dram->reads[0].sent + dram->reads[1].accepted -
         dram->reads[1].sent + (pins->in.rvalid && pins->in.rlast);
}

size_t sy_dram_open_writes(const sy_dram *dram) {
  const sy_write_queue *writes = &dram->writes;
  return writes->accepted - writes->answered + (writes->beats_accepted > writes->beats_announced);
}
