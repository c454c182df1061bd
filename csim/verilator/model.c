// Finds a model in the cache, under the key of what it is built from, or else builds it.
//
// Which files a design reads is known only once Verilator has run. So a look-up takes two steps.
// What is known beforehand selects a record, KEY.inputs, of the last such run's dependencies. What
// those files hold now selects the model.
#define _DARWIN_C_SOURCE  // for RTLD_NOLOAD
#include "csim/verilator/model.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <utime.h>

#include "csim/verilator/build.h"
#include "csim/verilator/entry.h"

enum { MOST_ATTEMPTS = 3 };

typedef struct {
  sy_build build;
  sy_path record;  // the model's key, and then Verilator's dependency file
  sy_cache_entry entry;
  bool edited;  // while Verilator ran
} lookup;

void sy_model_spec_free(sy_model_spec *spec) {
  sy_strings_free(&spec->sources);
  sy_strings_free(&spec->include_dirs);
  sy_strings_free(&spec->defines);
  sy_strings_free(&spec->flags);
  sy_strings_free(&spec->bench);
}

size_t sy_identifier_length(const char *text) {
  return strchr("0123456789$", text[0]) ? 0 : strspn(text, SY_IDENTIFIER_CHARACTERS);
}

sy_status sy_add_define(sy_strings *defines, const char *define, sy_error *error) {
  const size_t length = sy_identifier_length(define);
  if (length == 0 || (define[length] != '\0' && define[length] != '=')) {
    return sy_fail(error, SY_ERROR_INPUT, "a macro is NAME or NAME=VALUE, not '%s'", define);
  }
  sy_strings_add(defines, "%s", define);
  return SY_OK;
}

static sy_status hash_settings(sy_build *build, sy_error *error) {
  const sy_model_spec *spec = build->spec;
  const char *systemc = spec->systemc ? getenv("SYSTEMC_LIBDIR") : NULL;
  sy_strings words = {0};
  sy_verilator_arguments(build, &words);
  sy_strings_add(&words, "%s %s %s", build->snapshot.hash.text, sy_tuning(spec),
                 systemc ? systemc : "");
  words.failed |= spec->sources.failed || spec->include_dirs.failed || spec->defines.failed ||
                  spec->flags.failed || spec->bench.failed;
  build->settings = build->tools.identity;
  sy_digest_add_strings(&build->settings, &words);
  const sy_status status = sy_strings_status(&words, error);
  sy_strings_free(&words);
  return status;
}

static sy_digest key_of(const lookup *self) {
  sy_digest key = self->build.settings;
  sy_digest_add_string(&key, self->build.design.contents.text);
  return key;
}

static bool is_cached(lookup *self) {
  sy_build *build = &self->build;
  sy_error ignored;
  sy_text record;
  if (sy_read_file(self->record.text, SY_TEXT_FILE_LIMIT, &record, &ignored) != SY_OK) return false;
  const bool read = sy_design_read(&build->design, sy_text_string(&record), &ignored) == SY_OK;
  const sy_digest key = key_of(self);
  const bool current = read && sy_starts_with(sy_text_string(&record), key.text);
  sy_text_free(&record);
  if (current) utime(self->record.text, NULL);  // which counts as a use
  if (!current || build->hash_only) return current;
  return sy_cache_entry_find(&build->cache, &key, &self->entry) &&
         (!build->spec->warnings || sy_is_file(self->entry.log.text));
}

static sy_status add_library(lookup *self, const sy_digest *key, sy_error *error) {
  const sy_build *build = &self->build;
  const bool found = sy_cache_entry_find(&build->cache, key, &self->entry);
  if (build->spec->warnings) {
    SY_AUTO(sy_text) log = {0};
    SY_TRY(sy_read_staged(build, "log", &log, error));
    SY_TRY(sy_write_text(NULL, self->entry.log.text, &log, error));
  }
  if (found) return SY_OK;
  if (sy_is_file(self->entry.manifest.text)) {
    sy_notify(&build->spec->notices, "The cached copy of %s is damaged", build->spec->title);
  }
  sy_path product;
  SY_TRY(sy_path_join(&product, build->staging, "product", error));
  SY_TRY(sy_compile_library(build, error));
  return sy_cache_entry_publish(&self->entry, product.text, build->version, error);
}

static sy_status add_to_cache(lookup *self, const char *dependencies, sy_error *error) {
  SY_TRY(sy_design_read(&self->build.design, dependencies, error));
  self->edited = sy_design_was_edited(&self->build.design);
  if (self->edited) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "the Verilog changes while %s is being built",
                   self->build.spec->title);
  }
  const sy_digest key = key_of(self);
  if (!self->build.hash_only) SY_TRY(add_library(self, &key, error));
  sy_output record;
  SY_TRY(sy_output_open(&record, self->record.text, error));
  fprintf(record.stream, "%s\n%s", key.text, dependencies);
  return sy_output_commit(&record, error);
}

static sy_status build_in(lookup *self, const char *staging, sy_error *error) {
  const sy_model_spec *spec = self->build.spec;
  if (is_cached(self)) return SY_OK;  // by the process that had its turn before
  if (!self->build.hash_only) {
    if (spec->before_build) SY_TRY(spec->before_build(spec, error));
    sy_notify(&spec->notices, "Building %s, which later runs will find cached", spec->title);
  }
  self->build.staging = staging;
  sy_text dependencies = {0};
  sy_status status = sy_verilate(&self->build, &dependencies, error);
  if (status == SY_OK) status = add_to_cache(self, sy_text_string(&dependencies), error);
  sy_text_free(&dependencies);
  return status;
}

// Processes that give the same key take turns.
// Each attempt has a staging folder of its own, because the compilers of a killed build may still
// be writing in theirs. For the same reason, a failure to clear those away is not an error.
static sy_status build_in_turn(lookup *self, const sy_digest *key, sy_error *error) {
  const sy_cache *cache = &self->build.cache;
  const sy_model_spec *spec = self->build.spec;
  sy_path attempts, staging;
  sy_cache_lock turn;
  sy_error ignored;
  SY_TRY(sy_cache_path(cache, key, "build/", &attempts, error));
  SY_TRY(sy_cache_take_turn(cache, key, &spec->notices, spec->title, &turn, error));
  sy_status status = sy_make_directories(attempts.text, error);
  if (status == SY_OK) status = sy_make_temporary_directory(attempts.text, &staging, error);
  if (status == SY_OK) status = build_in(self, staging.text, error);
  sy_remove_tree(attempts.text, &ignored);
  sy_cache_trim(cache);
  sy_cache_lock_close(&turn);
  return status;
}

static sy_status find_or_build(lookup *self, sy_error *error) {
  sy_build *build = &self->build;
  const sy_model_spec *spec = build->spec;
  SY_TRY(sy_design_open(spec, &build->design, error));
  if (!build->hash_only) SY_TRY(sy_snapshot_take(spec, &build->snapshot, error));
  SY_TRY(sy_tools_find(&build->tools, error));
  SY_TRY(sy_cache_open(&build->cache, error));
  SY_TRY(hash_settings(build, error));
  sy_digest key = self->build.settings;
  sy_digest_add_string(&key, build->design.outline.text);
  SY_TRY(sy_cache_path(&build->cache, &key, "inputs", &self->record, error));
  if (!is_cached(self)) SY_TRY(build_in_turn(self, &key, error));
  sy_design_warn(&build->design);
  if (!spec->warnings || build->hash_only) return SY_OK;
  SY_AUTO(sy_text) log = {0};
  if (sy_read_file(self->entry.log.text, SY_TOOL_OUTPUT_LIMIT, &log, error) != SY_OK)
    return SY_ERROR_ENVIRONMENT;
  sy_list_warnings(build, sy_text_string(&log), spec->warnings);
  return SY_OK;
}

// Leaves the design's hashes in `self`, and after a success the entry, which is locked.
static sy_status look_up(const sy_model_spec *spec, bool hash_only, sy_strings *paths, lookup *self,
                         sy_error *error) {
  for (int attempt = 1;; attempt++) {
    *self = (lookup){.build = {.spec = spec, .hash_only = hash_only}};
    const sy_status status = find_or_build(self, error);
    const sy_strings *read = &self->build.design.paths;
    if (status == SY_OK && paths) sy_strings_add_all(paths, read->items, read->count);
    sy_design_free(&self->build.design);
    sy_snapshot_free(&self->build.snapshot);
    sy_tools_free(&self->build.tools);
    if (status != SY_OK) sy_cache_lock_close(&self->entry.lock);
    if (!self->edited || attempt == MOST_ATTEMPTS) return status;
  }
}

sy_status sy_model_survey(const sy_model_spec *spec, sy_digest *rtl_hash, sy_strings *paths,
                          sy_error *error) {
  lookup found;
  SY_TRY(look_up(spec, true, paths, &found, error));
  *rtl_hash = found.build.design.rtl_hash;
  return SY_OK;
}

// The lock stays until the process ends.
sy_status sy_model_scratch(sy_path *folder, sy_error *error) {
  sy_cache cache;
  sy_cache_lock lock;
  SY_TRY(sy_cache_open(&cache, error));
  return sy_cache_scratch(&cache, folder, &lock, error);
}

sy_status sy_model_header(const sy_model_spec *spec, sy_text *header, sy_error *error) {
  sy_build build = {.spec = spec};
  sy_path staging = {""};
  SY_AUTO(sy_text) dependencies = {0};
  build.staging = staging.text;
  sy_status status = sy_design_open(spec, &build.design, error);
  if (status == SY_OK) status = sy_tools_find(&build.tools, error);
  if (status == SY_OK) status = sy_model_scratch(&staging, error);
  if (status == SY_OK) {
    sy_error ignored;
    status = sy_verilate(&build, &dependencies, error);
    if (status == SY_OK) status = sy_read_staged(&build, "obj/Vmodel.h", header, error);
    sy_remove_tree(staging.text, &ignored);
  }
  sy_design_free(&build.design);
  sy_tools_free(&build.tools);
  return status;
}

// Every model has the same class names, so its symbols must stay local. It is never unloaded,
// because Verilator's runtime leaves destructors with the thread. So the first load keeps its lock:
// on NFS, a library that another host deletes is gone from memory too.
sy_status sy_model_load(const sy_model_spec *spec, sy_model *model, sy_error *error) {
  lookup found;
  SY_TRY(look_up(spec, false, NULL, &found, error));
  model->rtl_hash = found.build.design.rtl_hash;
  memcpy(model->verilator, found.entry.verilator, sizeof model->verilator);
  void *library = dlopen(found.entry.library.text, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
  if (library) sy_cache_lock_close(&found.entry.lock);
  if (!library) library = dlopen(found.entry.library.text, RTLD_NOW | RTLD_LOCAL);
  model->entry = library ? dlsym(library, "sy_model_entry") : NULL;
  if (model->entry) return SY_OK;
  const char *cause = dlerror();
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot load a model: %s",
                 cause ? cause : found.entry.library.text);
}
