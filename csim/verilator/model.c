#include "csim/verilator/model.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "csim/verilator/build.h"
#include "csim/verilator/cache.h"
#include "csim/verilator/interface.h"

// Raise it with any change to the builder that changes a model and not its options.
#define BUILDER_REVISION "1"

void sy_recipe_free(sy_recipe *recipe) {
  sy_strings_free(&recipe->sources);
  sy_strings_free(&recipe->include_dirs);
  sy_strings_free(&recipe->parameters);
  sy_strings_free(&recipe->defines);
  sy_strings_free(&recipe->flags);
  sy_strings_free(&recipe->bench);
}

static sy_status check_lists(const sy_recipe *recipe, sy_error *error) {
  const sy_strings *lists[] = {&recipe->sources, &recipe->include_dirs, &recipe->parameters,
                               &recipe->defines, &recipe->flags,        &recipe->bench};
  for (size_t i = 0; i < SY_LENGTH(lists); i++) SY_TRY(sy_strings_status(lists[i], error));
  return SY_OK;
}

// The program and a model share structs, so a header that was edited since would make them crash.
static sy_status check_interface(const sy_build *build, sy_error *error) {
  for (const sy_header_text *header = sy_interface_headers; header->name; header++) {
    if (!sy_strings_contain(&build->snapshot.names, header->name) ||
        strcmp(sy_snapshot_text(&build->snapshot, header->name), (const char *)header->text) == 0) {
      continue;
    }
    return sy_fail(error, SY_ERROR_ENVIRONMENT,
                   "this program was built with another version of %s/%s, so it cannot drive a "
                   "model built from that one. Run make",
                   build->recipe->data_dir, header->name);
  }
  return SY_OK;
}

static sy_status make_key(const sy_build *build, sy_digest *key, sy_error *error) {
  sy_strings options = {0};
  sy_verilator_options(build->recipe, &options);
  if (build->recipe->systemc) {
    const char *systemc = getenv("SYSTEMC_LIBDIR");
    sy_strings_add(&options, "%s", systemc ? systemc : "");
  }
  *key = build->tools.identity;
  sy_digest_add_string(key, BUILDER_REVISION);
  sy_digest_add_string(key, build->snapshot.hash.text);
  sy_digest_add_strings(key, &options);
  sy_compiler_options_digest(build->recipe, key);
  const sy_status status = sy_strings_status(&options, error);
  sy_strings_free(&options);
  return status;
}

static sy_status make_library(void *context, const char *staging, sy_cache_entry *entry,
                              sy_error *error) {
  sy_build *build = context;
  const sy_recipe *recipe = build->recipe;
  if (recipe->before_build) SY_TRY(recipe->before_build(recipe->context, error));
  sy_notify(&recipe->notices, "Building %s, which later runs will find cached", recipe->title);
  build->staging = staging;
  SY_TRY(sy_snapshot_write(&build->snapshot, staging, error));
  sy_verilated verilated;
  sy_status status = sy_verilate(build, &verilated, error);
  if (status == SY_OK) status = sy_build_library(build, &verilated, error);
  memcpy(entry->verilator, verilated.version, sizeof entry->verilator);
  sy_verilated_free(&verilated);
  return status;
}

// Every model has the same class names, so its symbols must stay local. It is never unloaded,
// because Verilator's runtime leaves destructors with the thread.
static sy_status open_library(const char *path, sy_model *model, sy_error *error) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  model->entry = library ? dlsym(library, "sy_model_entry") : NULL;
  if (model->entry) return SY_OK;
  const char *cause = dlerror();
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot load a model: %s", cause ? cause : path);
}

static sy_status load(sy_build *build, sy_model *model, sy_error *error) {
  const sy_recipe *recipe = build->recipe;
  SY_TRY(check_lists(recipe, error));
  SY_TRY(sy_snapshot_take(recipe, &build->snapshot, error));
  SY_TRY(check_interface(build, error));
  SY_TRY(sy_tools_find(&build->tools, error));
  SY_TRY(sy_cache_folder(recipe->cache_dir, &build->cache, error));
  sy_cache_request request = {.folder = build->cache.text,
                              .suffix = ".so",
                              .title = recipe->title,
                              .notices = recipe->notices,
                              .make = make_library,
                              .context = build};
  sy_cache_entry entry;
  SY_TRY(make_key(build, &request.key, error));
  SY_TRY(sy_cache_get(&request, &entry, error));
  memcpy(model->source_hash, build->snapshot.source_hash.text, sizeof model->source_hash);
  memcpy(model->verilator, entry.verilator, sizeof model->verilator);
  return open_library(entry.file.text, model, error);
}

sy_status sy_model_load(const sy_recipe *recipe, sy_model *model, sy_error *error) {
  sy_build build = {.recipe = recipe};
  const sy_status status = load(&build, model, error);
  sy_snapshot_free(&build.snapshot);
  sy_tools_free(&build.tools);
  return status;
}
