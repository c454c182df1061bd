#include "csim/device/chip_model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "csim/predict/validated.h"
#include "csim/verilator/grids.h"

#define BENCH "csim/verilator/bench/"
// chip_bench.sv includes this, from among the user's headers.
#define PARAMETER_FILE "chip_bench_parameters.svh"

static sy_status add_user_parameter(const char *parameter, sy_strings *list, sy_error *error) {
  const size_t length = sy_identifier_length(parameter);
  if (length == 0 || parameter[length] != '=' || parameter[length + 1] == '\0') {
    return sy_fail(error, SY_ERROR_INPUT, "a parameter is NAME=VALUE, not '%s'", parameter);
  }
  if (sy_starts_with(parameter, "OutputStationary=")) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "OutputStationary follows the machine. Use --set dataflow=os");
  }
  for (size_t i = 0; i < list->count; i++) {
    if (strncmp(list->items[i], parameter, length + 1) != 0) continue;
    return sy_fail(error, SY_ERROR_INPUT,
                   "the parameter %.*s is already set, by the machine or by an earlier --param",
                   (int)length, parameter);
  }
  sy_strings_add(list, "%s", parameter);
  return SY_OK;
}

static sy_status list_parameters(const sy_device_config *config, sy_strings *list,
                                 sy_error *error) {
  const sy_geometry *g = &config->geometry;
  sy_strings_add(list, "Rows=%" PRId64, g->rows);
  sy_strings_add(list, "Cols=%" PRId64, g->cols);
  sy_strings_add(list, "Banks=%" PRId64, g->banks);
  sy_strings_add(list, "SramKib=%" PRId64, g->sram_kib);
  sy_strings_add(list, "AccRows=%" PRId64, g->acc_rows);
  sy_strings_add(list, "Lanes=%" PRId64, g->lanes);
  sy_strings_add(list, "BusBytes=%" PRId64, g->bus_bytes);
  sy_strings_add(list, "WeightPorts=%" PRId64, g->weight_ports);
  sy_strings_add(list, "Flat=%d", config->grid == SY_GRID_FLAT);
  // A user's RTL need not have this parameter, unless it is asked for.
  if (g->output_stationary) sy_strings_add(list, "OutputStationary=1");
  for (size_t i = 0; i < config->parameter_count; i++) {
    SY_TRY(add_user_parameter(config->parameters[i], list, error));
  }
  return sy_strings_status(list, error);
}

static sy_status write_parameter_file(const sy_strings *list, sy_text *text, sy_error *error) {
  for (size_t i = 0; i < list->count; i++) {
    const int length = (int)sy_identifier_length(list->items[i]);
    sy_text_printf(text, ".%.*s(%s)%s\n", length, list->items[i], list->items[i] + length + 1,
                   i + 1 < list->count ? "," : "");
  }
  return sy_text_status(text, error);
}

// The wrapper has only the machine's parameters, and passes the user's own on from a macro.
static sy_status move_to_macro(const sy_device_config *config, sy_strings *list,
                               sy_model_spec *spec, sy_error *error) {
  if (!config->linked || config->parameter_count == 0) return SY_OK;
  SY_AUTO(sy_text) macro = {0};
  for (size_t i = 0; i < config->parameter_count; i++) {
    const char *parameter = config->parameters[i];
    const int length = (int)sy_identifier_length(parameter);
    sy_text_printf(&macro, "%s.%.*s(%s)", i > 0 ? "," : "", length, parameter,
                   parameter + length + 1);
    free(list->items[--list->count]);
    list->items[list->count] = NULL;
  }
  sy_strings_add(&spec->flags, "-DSYSTOLE_CHIP_PARAMETERS=%s", sy_text_string(&macro));
  return sy_text_status(&macro, error);
}

static void add_bench(const sy_device_config *config, const sy_strings *parameters,
                      sy_model_spec *spec) {
  if (spec->systemc) {
    spec->top = config->linked ? "linked_systole" : "systole";
    sy_strings_add_words(&spec->bench, "csim/systemc/bench.cpp");
    sy_strings_add_words(&spec->bench, "csim/bus/board.c csim/bus/dram.c csim/bus/rules.c");
    for (size_t i = 0; i < parameters->count; i++) {
      sy_strings_add(&spec->flags, "-G%s", parameters->items[i]);
    }
  } else {
    // The chip's parameters reach it through PARAMETER_FILE, and the bench needs only this one.
    spec->top = "chip_bench";
    sy_strings_add(&spec->flags, "-GBusBytes=%" PRId64, config->geometry.bus_bytes);
    sy_strings_add_words(&spec->bench,
                         BENCH "chip_bench.sv " BENCH "chip_bench.cpp " BENCH "frames.vlt");
    if (spec->coverage) sy_strings_add(&spec->bench, BENCH "toggles.vlt");
  }
  sy_strings_add(&spec->bench, BENCH "accesses.vlt");
  if (config->linked) sy_strings_add(&spec->flags, "-DSYSTOLE_LINKED");
  if (config->free_clocks) sy_strings_add(&spec->flags, "-DSYSTOLE_FREE_CLOCKS");
  if (config->waves) sy_strings_add_words(&spec->flags, "-DSYSTOLE_WAVES --trace-max-width 8192");
  if (config->monitor) sy_strings_add_words(&spec->bench, BENCH "monitor.sv " BENCH "monitor.cpp");
  // Loops stay rolled, for the C++ compiler to vectorize. --unroll-count would limit generate loops
  // too.
  sy_strings_add_words(&spec->flags, "--unroll-stmts 200");
  // So do operations on wide words.
  if (spec->vectorize || spec->incremental) sy_strings_add_words(&spec->flags, "--expand-limit 4");
  // Logic of any size moves to its one reader, which may be behind an enable. The two passes would
  // compute shared terms in every cycle, and turn assignments to slices of a wide word into chains
  // of concatenations, each of which copies it.
  sy_strings_add_words(&spec->flags, "--gate-stmts 10000 -fno-dfg -fno-assemble");
}

static sy_status load(const sy_device_config *config, sy_model_spec *spec, sy_model *model,
                      sy_error *error) {
  SY_AUTO(sy_strings) parameters = {0};
  SY_AUTO(sy_text) text = {0};
  SY_TRY(list_parameters(config, &parameters, error));
  SY_TRY(move_to_macro(config, &parameters, spec, error));
  SY_TRY(write_parameter_file(&parameters, &text, error));
  spec->generated_name = PARAMETER_FILE;
  spec->generated_text = text.data;
  add_bench(config, &parameters, spec);
  const sy_status status = sy_model_load(spec, model, error);
  if (status != SY_ERROR_HARDWARE) return status;
  if (config->parameter_count > 0 &&
      strstr(error->message, config->linked ? "PINNOTFOUND" : PARAMETER_FILE)) {
    return sy_fail(error, SY_ERROR_INPUT, "the module systole does not take a given --param. %s",
                   error->message);
  }
  // The cause may be a list that is empty, or that leaves a file out, of which this warns.
  sy_error cause;
  sy_digest unused;
  spec->top = "systole";
  sy_strings_free(&spec->flags);
  if (sy_model_survey(spec, &unused, NULL, &cause) != SY_ERROR_INPUT) return status;
  return sy_fail(error, SY_ERROR_INPUT, "%s", cause.message);
}

// The spec borrows `rtl_dir`.
static sy_status add_sources(const sy_device_config *config, sy_path *rtl_dir, sy_model_spec *spec,
                             sy_error *error) {
  SY_TRY(config->rtl_dir ? sy_path_format(rtl_dir, error, "%s", config->rtl_dir)
                         : sy_path_join(rtl_dir, config->data_dir, "rtl", error));
  for (size_t i = 0; i < config->define_count; i++) {
    SY_TRY(sy_add_define(&spec->defines, config->defines[i], error));
  }
  spec->top = "systole";
  spec->source_dir = rtl_dir->text;
  spec->list = "systole.f";
  return SY_OK;
}

sy_status sy_hash_chip_sources(const sy_device_config *config, sy_digest *hash, sy_error *error) {
  sy_path rtl_dir;
  SY_AUTO(sy_model_spec) spec = {.title = "the RTL"};
  sy_status status = add_sources(config, &rtl_dir, &spec, error);
  if (status == SY_OK) status = sy_model_survey(&spec, hash, NULL, error);
  // The predictor needs neither Verilator nor a cache, and stands for the RTL it was validated on.
  if (status != SY_ERROR_ENVIRONMENT || config->backend != SY_BACKEND_PREDICT) return status;
  *hash = (sy_digest){SY_PREDICTOR_RTL_HASH};
  return SY_OK;
}

sy_grid sy_choose_grid(const sy_device_config *config, bool coverage) {
  // Below the first, the flat grid saves less in a run than it adds to the build.
  enum { LEAST_PES_AS_FLAT = 64, MOST_PES_AS_CELLS = 256 };
  const int64_t pes = config->geometry.rows * config->geometry.cols;
  if (config->grid != SY_GRID_AUTO) return config->grid;
  if (pes > MOST_PES_AS_CELLS) return SY_GRID_FLAT;
  if (pes < LEAST_PES_AS_FLAT || config->waves || config->monitor || coverage) return SY_GRID_CELLS;
  sy_path rtl_dir;
  sy_error ignored;  // the build reports it
  SY_AUTO(sy_model_spec) spec = {.title = "the RTL"};
  const bool proven = add_sources(config, &rtl_dir, &spec, &ignored) == SY_OK &&
                      sy_grids_are_proven(&spec, config->geometry.output_stationary);
  return proven ? SY_GRID_FLAT : SY_GRID_CELLS;
}

static sy_status check_grids(const sy_model_spec *chip, bool output_stationary, sy_error *error) {
  if (sy_grids_are_proven(chip, output_stationary)) return SY_OK;
  return sy_compare_grids(chip, output_stationary, error);
}

static sy_status check_ws_grids(const sy_model_spec *chip, sy_error *error) {
  return check_grids(chip, false, error);
}

static sy_status check_os_grids(const sy_model_spec *chip, sy_error *error) {
  return check_grids(chip, true, error);
}

sy_status sy_load_chip_model(const sy_device_config *config, bool coverage, sy_model *model,
                             sy_error *error) {
  const bool flat = config->grid == SY_GRID_FLAT, systemc = config->backend == SY_BACKEND_SYSTEMC;
  char title[128];
  snprintf(title, sizeof title, "the %" PRId64 "x%" PRId64 " %s%s%s%s model%s%s%s",
           config->geometry.rows, config->geometry.cols,
           config->geometry.output_stationary ? "output-stationary " : "", flat ? "flat" : "cells",
           config->linked ? " linked" : "", systemc ? " SystemC" : "",
           config->monitor ? " for lockstep" : "", config->waves ? " with waves" : "",
           coverage ? " with coverage" : "");
  SY_AUTO(sy_model_spec)
  spec = {.title = title,
          .data_dir = config->data_dir,
          // The regression's small chips take longer to compile than to run.
          .incremental =
              config->monitor && !coverage && config->geometry.rows * config->geometry.cols <= 256,
          .vectorize = flat,
          // Junk from a random start would pass for toggles.
          .random_state = config->monitor && !coverage,
          .waves = config->waves,
          .coverage = coverage,
          .systemc = systemc,
          .notices = config->notices,
          .before_build = !flat                                ? NULL
                          : config->geometry.output_stationary ? check_os_grids
                                                               : check_ws_grids};
  sy_path rtl_dir;
  SY_TRY(add_sources(config, &rtl_dir, &spec, error));
  return load(config, &spec, model, error);
}
