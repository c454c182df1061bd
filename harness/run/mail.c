// The mail has the result, its ops, and its outputs if the chip got that far. A pointer to a static
// string holds in both processes.
#include "harness/run/mail.h"

#include <stdlib.h>

static size_t ops_bytes(const sy_kernel_graph *graph) {
  return graph->op_count * sizeof(sy_op_figures);
}

size_t sy_mail_bytes(const sy_kernel_graph *graph) {
  size_t bytes = sizeof(sy_simulation_result) + ops_bytes(graph);
  for (size_t i = 0; i < graph->tensor_count; i++) bytes += sy_output_bytes(&graph->tensors[i]);
  return bytes;
}

bool sy_mail_send(sy_channel *channel, sy_team *team, const sy_kernel_graph *graph,
                  const sy_simulation_result *result) {
  bool sent = sy_channel_write(channel, team, result, sizeof *result) &&
              sy_channel_write(channel, team, result->ops, ops_bytes(graph));
  for (size_t i = 0; sent && result->checked_elements > 0 && i < graph->tensor_count; i++) {
    sent = sy_channel_write(channel, team, result->outputs[i], sy_output_bytes(&graph->tensors[i]));
  }
  return sent;
}

bool sy_mail_receive(sy_channel *channel, sy_team *team, const sy_kernel_graph *graph,
                     sy_simulation_result *result) {
  sy_simulation_result sent;
  if (!sy_channel_read(channel, team, &sent, sizeof sent)) return false;
  sent.ops = result->ops;
  sent.outputs = result->outputs;
  *result = sent;
  if (!sy_channel_read(channel, team, result->ops, ops_bytes(graph))) return false;
  for (size_t i = 0; result->checked_elements > 0 && i < graph->tensor_count; i++) {
    const size_t bytes = sy_output_bytes(&graph->tensors[i]);
    if (bytes == 0) continue;
    result->outputs[i] = malloc(bytes);
    if (!result->outputs[i] || !sy_channel_read(channel, team, result->outputs[i], bytes))
      return false;
  }
  return true;
}
