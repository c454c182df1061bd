// The result of a simulation, on its way from a copy of this process.
#ifndef SY_HARNESS_RUN_MAIL_H
#define SY_HARNESS_RUN_MAIL_H

#include "base/workers/channel.h"
#include "harness/run/simulation.h"

size_t sy_mail_bytes(const sy_kernel_graph *graph);  // the most that a result of it takes

// `team` is as for the channel. Both return false if the mail does not pass whole, or finds no
// memory. A result is received into one that is open.
bool sy_mail_send(sy_channel *channel, sy_team *team, const sy_kernel_graph *graph,
                  const sy_simulation_result *result);
bool sy_mail_receive(sy_channel *channel, sy_team *team, const sy_kernel_graph *graph,
                     sy_simulation_result *result);

#endif
