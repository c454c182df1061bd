// Builds every chip's image here, and then simulates and checks each chip in a process of its own.
#include "harness/run/linked.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "csim/device/network.h"
#include "golden/interpreter/linked.h"
#include "harness/run/mail.h"

typedef struct {
  sy_image image;
  sy_channel *mail;  // with room for its whole result, which is read after its process has ended
} chip_run;

typedef struct {
  const sy_linked_chip *chips;
  size_t count;
  const sy_simulation *settings;
  sy_simulation_result *results;
  chip_run *runs;
  sy_node *nodes;
  sy_interpreted_chip *interpreted;  // NULL without lockstep
} linked_run;

static sy_status run_chip(void *context, size_t index, struct sy_wires *links, sy_error *error) {
  const linked_run *self = context;
  const sy_linked_chip *chip = &self->chips[index];
  const sy_simulation *settings = self->settings;
  sy_simulation simulation = *settings;
  if (index > 0) {
    simulation.job =
        (sy_job){.stress = settings->job.stress, .state_seed = settings->job.state_seed};
    simulation.prepare = NULL;
  }
  simulation.graph = chip->graph;
  simulation.machine = chip->machine;
  simulation.device = chip->device;
  simulation.job.links = links;
  const sy_link_streams ports =
      self->interpreted ? sy_recorded_streams(self->interpreted, index) : (sy_link_streams){0};
  chip_run *run = &self->runs[index];
  const sy_status status = sy_simulate_share(
      &simulation, &run->image, self->interpreted ? &ports : NULL, &self->results[index], error);
  if (index > 0) sy_mail_send(run->mail, NULL, chip->graph, &self->results[index]);
  return status;
}

static sy_status build_images(const linked_run *self, sy_error *error) {
  const int64_t limit = sy_simulation_memory_limit(self->settings);
  int64_t room = limit;
  for (size_t i = 0; i < self->count; i++) {
    const sy_linked_chip *chip = &self->chips[i];
    chip_run *run = &self->runs[i];
    SY_TRY(sy_simulation_result_open(&self->results[i], chip->graph, error));
    SY_TRY(sy_image_build_plan(chip->graph, chip->machine, chip->plan, room, &run->image, error));
    room -= (int64_t)run->image.size;
    if (i == 0) continue;
    run->mail = sy_channel_open(i, sy_mail_bytes(chip->graph));
    if (!run->mail) return sy_out_of_memory(error);
  }
  return self->interpreted ? sy_check_lockstep_memory((size_t)(limit - room), limit, error) : SY_OK;
}

// Records what crosses each link, for the interpreters that then follow the chips.
static sy_status interpret(const linked_run *self, sy_error *error) {
  for (size_t i = 0; i < self->count; i++) {
    const sy_image *image = &self->runs[i].image;
    sy_interpreted_chip *chip = &self->interpreted[i];
    chip->geometry = self->chips[i].machine->geometry;
    chip->boot = (sy_boot){image->bytes, image->size, image->program_address, image->program_words,
                           image->layout.counters_wait};
    chip->number = self->chips[i].number;
    memcpy(chip->peers, self->chips[i].links.peers, sizeof chip->peers);
  }
  const sy_status status = sy_interpret_linked(self->interpreted, self->count, error);
  if (status != SY_ERROR_INPUT) return status;
  self->results[0].failure.kind = "race";
  return sy_fail(error, SY_ERROR_HARDWARE, "the programs have no defined result: %s",
                 error->message);
}

static sy_status run_all(linked_run *self, size_t jobs, sy_error *error) {
  for (size_t i = 0; i < self->count; i++) {
    const sy_linked_chip *chip = &self->chips[i];
    self->nodes[i] = (sy_node){chip->links, chip->machine->geometry.bus_bytes, chip->number};
  }
  const sy_network network = {self->nodes, self->count, jobs, run_chip, self};
  SY_TRY(sy_network_check(&network, error));
  SY_TRY(build_images(self, error));
  if (self->interpreted) SY_TRY(interpret(self, error));
  size_t culprit = 0;
  const double started = sy_clock_seconds();
  const sy_status status = sy_network_run(&network, &culprit, error);
  self->results[0].outcome.sim_seconds = sy_clock_seconds() - started;
  for (size_t i = 1; i < self->count; i++) {
    const bool whole =
        sy_mail_receive(self->runs[i].mail, NULL, self->chips[i].graph, &self->results[i]);
    if (!whole && status == SY_OK) return sy_out_of_memory(error);
  }
  if (culprit > 0) self->results[0].failure = self->results[culprit].failure;
  return status;
}

sy_status sy_simulate_linked(const sy_linked_chip *chips, size_t count,
                             const sy_simulation *settings, bool lockstep, int64_t jobs,
                             sy_simulation_result *results, sy_error *error) {
  memset(results, 0, count * sizeof *results);
  linked_run self = {chips,
                     count,
                     settings,
                     results,
                     calloc(count, sizeof *self.runs),
                     calloc(count, sizeof *self.nodes),
                     lockstep ? calloc(count, sizeof *self.interpreted) : NULL};
  const sy_status status = self.runs && self.nodes && (self.interpreted || !lockstep)
                               ? run_all(&self, (size_t)jobs, error)
                               : sy_out_of_memory(error);
  for (size_t i = 0; self.runs && i < count; i++) {
    sy_image_free(&self.runs[i].image);
    sy_channel_free(self.runs[i].mail);
    if (self.interpreted) sy_interpreted_chip_free(&self.interpreted[i]);
  }
  free(self.runs);
  free(self.nodes);
  free(self.interpreted);
  return status;
}
