#include "csim/predict/flow/flows.h"

#include <math.h>

#include "csim/predict/flow/channel.h"

static void catch_up(sy_flows *flows, sy_flow *flow, double now) {
  const double cycles = now - flow->since;
  if (cycles == 0) return;
  flow->work = sy_later(flow->work - flow->rate * cycles, 0);
  flow->since = now;
  flow->throughput->used_cycles += cycles * flows->times;
  flows->conflicts += flow->conflicts * cycles * flows->times;
}

void sy_flow_begin(sy_flows *flows, sy_rank rank, const sy_outline *outline, uint64_t kind,
                   double work, double now) {
  if (rank == SY_FLOW_MATMUL && flows->times != (double)outline->times) {
    for (sy_flow *flow = flows->flows; flow < flows->flows + SY_FLOW_COUNT; flow++) {
      if (flow->outline) catch_up(flows, flow, now);
    }
    flows->times = (double)outline->times;
  }
  flows->flows[rank] = (sy_flow){.outline = outline, .kind = kind, .work = work, .since = now};
  flows->stale |= ~0U << rank;
}

void sy_flow_end(sy_flows *flows, sy_rank rank, double now) {
  catch_up(flows, &flows->flows[rank], now);
  flows->flows[rank].outline = NULL;
  flows->stale |= ~0U << rank;
}

static void set_rate(sy_flow *flow, sy_throughput *throughput, double now) {
  const sy_sample *sample = &throughput->sample;
  const double cycles = sample->work > 0 ? flow->work * sample->cycles / sample->work : INFINITY;
  const double waiting = flow->not_before - now;
  const double duty = cycles < waiting ? cycles / waiting : 1, each = duty / sample->cycles;
  flow->throughput = throughput;
  flow->end = sy_later(now + cycles, flow->not_before);
  flow->hurries = 2 * duty > 1;
  flow->rate = sample->work * each;
  flow->conflicts = sample->conflicts * each;
  flow->starved = sample->starved_cycles * each;
}

void sy_flows_update(sy_flows *flows, double now) {
  const sy_outline *running[SY_FLOW_COUNT];
  uint64_t kinds[SY_FLOW_COUNT];
  size_t count = 0;
  for (int rank = 0; rank < SY_FLOW_COUNT; rank++) {
    sy_flow *flow = &flows->flows[rank];
    if (!flow->outline) continue;
    running[count] = flow->outline;
    kinds[count] = flow->kind;
    if (flows->stale >> rank & 1) {
      catch_up(flows, flow, now);
      const double work = flow->work * flows->times;
      set_rate(flow, sy_throughput_of(&flows->throughputs, running, kinds, count + 1, work), now);
    }
    count += flow->hurries;
  }
  flows->stale = 0;
}
