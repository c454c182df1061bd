#include "csim/device/recipe.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "csim/device/sources.h"
#include "csim/verilator/grids.h"

#define FRAMES_FILE "csim/verilator/bench/frames.vlt"
#define TOGGLES_FILE "csim/verilator/bench/toggles.vlt"
#define PARAMETER_FILE "parameters.svh"  // which chip_bench.sv includes

// The length of the Verilog name that a string starts with.
static size_t name_length(const char *string) {
  size_t length = 0;
  if (isdigit((unsigned char)string[0])) return 0;
  while (isalnum((unsigned char)string[length]) || string[length] == '_') length++;
  return length;
}

static sy_status add_user_parameter(const char *parameter, sy_strings *list, sy_error *error) {
  const size_t length = name_length(parameter);
  if (length == 0 || parameter[length] != '=' || parameter[length + 1] == '\0') {
    return sy_fail(error, SY_ERROR_INPUT, "a parameter is NAME=VALUE, not '%s'", parameter);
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
  for (size_t i = 0; i < config->parameter_count; i++) {
    SY_TRY(add_user_parameter(config->parameters[i], list, error));
  }
  return sy_strings_status(list, error);
}

static sy_status write_parameter_file(const sy_strings *list, sy_text *text, sy_error *error) {
  for (size_t i = 0; i < list->count; i++) {
    const int length = (int)name_length(list->items[i]);
    sy_text_printf(text, ".%.*s(%s)%s\n", length, list->items[i], list->items[i] + length + 1,
                   i + 1 < list->count ? "," : "");
  }
  return sy_text_status(text, error);
}

static sy_status add_user_inputs(const sy_device_config *config, sy_recipe *recipe,
                                 sy_error *error) {
  for (size_t i = 0; i < config->define_count; i++) {
    const char *define = config->defines[i];
    const size_t length = name_length(define);
    if (length == 0 || (define[length] != '\0' && define[length] != '=')) {
      return sy_fail(error, SY_ERROR_INPUT, "a macro is NAME or NAME=VALUE, not '%s'", define);
    }
    sy_strings_add(&recipe->defines, "%s", define);
  }
  for (size_t i = 0; i < config->extra_source_count; i++) {
    sy_strings_add(&recipe->sources, "%s", config->extra_sources[i]);
  }
  return SY_OK;
}

static void add_bench(const sy_device_config *config, sy_recipe *recipe) {
  if (recipe->systemc) {
    recipe->top = "systole";
    sy_strings_add_words(&recipe->bench, "csim/systemc/bench.cpp");
    sy_strings_add_words(&recipe->bench, "csim/bus/board.c csim/bus/dram.c csim/bus/rules.c");
  } else {
    // The chip's parameters reach it through PARAMETER_FILE, and the bench needs only this one.
    recipe->top = "chip_bench";
    sy_strings_add_words(&recipe->bench,
                         "csim/verilator/bench/chip_bench.sv csim/verilator/bench/chip_bench.cpp");
    // As a flag it comes before the sources, which it must.
    sy_strings_add(&recipe->bench, FRAMES_FILE);
    sy_strings_add(&recipe->flags, FRAMES_FILE);
    sy_strings_free(&recipe->parameters);
    sy_strings_add(&recipe->parameters, "BusBytes=%" PRId64, config->geometry.bus_bytes);
  }
  if (config->waves) sy_strings_add_words(&recipe->flags, "-DSYSTOLE_WAVES --trace-max-width 8192");
  if (config->coverage && !recipe->systemc) {
    sy_strings_add(&recipe->bench, TOGGLES_FILE);
    sy_strings_add(&recipe->flags, TOGGLES_FILE);
  }
  if (config->monitor) {
    sy_strings_add_words(&recipe->bench,
                         "csim/verilator/bench/monitor.sv csim/verilator/bench/monitor.cpp");
  }
  // Loops stay rolled, for the C++ compiler to vectorize. --unroll-count would limit generate loops
  // too.
  sy_strings_add_words(&recipe->flags, "--unroll-stmts 200");
  // So do operations on wide words. The two passes would turn assignments to slices of a wide word
  // into chains of concatenations, each of which copies it.
  if (recipe->vectorize) {
    sy_strings_add_words(&recipe->flags, "--expand-limit 4 -fno-dfg -fno-assemble");
  }
}

static sy_status compare_grids(void *recipe, sy_error *error) {
  return sy_compare_grids(recipe, error);
}

static sy_status load(const sy_device_config *config, sy_recipe *recipe, sy_text *parameters,
                      sy_model *model, sy_error *error) {
  sy_path rtl_dir;
  SY_TRY(config->rtl_dir ? sy_path_format(&rtl_dir, error, "%s", config->rtl_dir)
                         : sy_path_join(&rtl_dir, config->data_dir, "rtl", error));
  SY_TRY(sy_add_chip_sources(rtl_dir.text, recipe, error));
  SY_TRY(add_user_inputs(config, recipe, error));
  SY_TRY(list_parameters(config, &recipe->parameters, error));
  SY_TRY(write_parameter_file(&recipe->parameters, parameters, error));
  const sy_generated_file parameter_file = {PARAMETER_FILE, parameters->data};
  recipe->generated = &parameter_file;
  recipe->generated_count = 1;
  add_bench(config, recipe);
  const sy_status status = sy_model_load(recipe, model, error);
  if (status == SY_ERROR_HARDWARE && config->parameter_count > 0 &&
      strstr(error->message, PARAMETER_FILE)) {
    return sy_fail(error, SY_ERROR_INPUT, "the module systole does not take a given --param. %s",
                   error->message);
  }
  return status;
}

sy_status sy_load_chip_model(const sy_device_config *config, sy_model *model, sy_error *error) {
  const bool flat = config->grid == SY_GRID_FLAT, systemc = config->backend == SY_BACKEND_SYSTEMC;
  char title[128];
  snprintf(title, sizeof title, "the %" PRId64 "x%" PRId64 " %s%s model%s%s%s",
           config->geometry.rows, config->geometry.cols, flat ? "flat" : "cells",
           systemc ? " SystemC" : "", config->monitor ? " for lockstep" : "",
           config->waves ? " with waves" : "", config->coverage ? " with coverage" : "");
  sy_recipe recipe = {.title = title,
                      .data_dir = config->data_dir,
                      .vectorize = flat,
                      // Junk from a random start would pass for toggles.
                      .random_state = config->monitor && !config->coverage,
                      .waves = config->waves,
                      .coverage = config->coverage,
                      .systemc = systemc,
                      .cache_dir = config->cache_dir,
                      .notices = config->notices,
                      .before_build = flat ? compare_grids : NULL,
                      .context = &recipe};
  sy_text parameters = {0};
  const sy_status status = load(config, &recipe, &parameters, model, error);
  sy_recipe_free(&recipe);
  sy_text_free(&parameters);
  return status;
}
