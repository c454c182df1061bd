// A flow: a unit getting through an instruction, or through a slice of a transfer, at the
// throughput that the flows before it at the SRAM leave it.
#ifndef SY_CSIM_PREDICT_FLOW_FLOWS_H
#define SY_CSIM_PREDICT_FLOW_FLOWS_H

#include "csim/predict/flow/throughput.h"

// In the order of priority.
typedef enum { SY_FLOW_MATMUL, SY_FLOW_VECTOR, SY_FLOW_LOAD, SY_FLOW_STORE, SY_FLOW_COUNT } sy_rank;

typedef struct {
  const sy_outline *outline;  // NULL while the unit rests
  uint64_t kind;
  double work;  // left at the time `since`
  double since, end;
  double not_before;  // it cannot end sooner, because its data comes no sooner
  bool hurries;       // it asks for banks in most cycles that it could
  // In each cycle
  double rate, conflicts, starved;
  sy_throughput *throughput;
} sy_flow;

// Starts as zeros, with the throughputs' sampler open.
typedef struct {
  sy_flow flows[SY_FLOW_COUNT];
  unsigned stale;    // a bit for each flow whose company has changed
  double times;      // that each cycle counts: as the latest matmul
  double conflicts;  // so far
  sy_throughputs throughputs;
} sy_flows;

void sy_flow_begin(sy_flows *flows, sy_rank rank, const sy_outline *outline, uint64_t kind,
                   double work, double now);
void sy_flow_end(sy_flows *flows, sy_rank rank, double now);

// Call after flows have begun or ended. It sets the rate and the end of each that they affect.
void sy_flows_update(sy_flows *flows, double now);

#endif
