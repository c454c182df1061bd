// Which files a design reads is known only once Verilator has run. So a look-up takes two steps.
// What is known beforehand selects a record, KEY.inputs, of the last such run's dependencies. What
// those files hold now selects the model.
#include "csim/verilator/model.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "csim/verilator/build.h"
#include "csim/verilator/cache.h"

enum { MOST_ATTEMPTS = 3 };

typedef struct {
  sy_build build;
  sy_digest settings;  // of everything but the design's files
  sy_path record;      // the model's key, and then Verilator's dependency file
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

static sy_status hash_settings(const sy_build *build, sy_digest *key, sy_error *error) {
  const sy_model_spec *spec = build->spec;
  const char *systemc = spec->systemc ? getenv("SYSTEMC_LIBDIR") : NULL;
  sy_strings words = {0};
  sy_verilator_arguments(build, &words);
  sy_strings_add(&words, "%s %s %s", build->snapshot.hash.text, sy_tuning(spec),
                 systemc ? systemc : "");
  words.failed |= spec->sources.failed || spec->include_dirs.failed || spec->defines.failed ||
                  spec->flags.failed || spec->bench.failed;
  *key = build->tools.identity;
  sy_digest_add_strings(key, &words);
  const sy_status status = sy_strings_status(&words, error);
  sy_strings_free(&words);
  return status;
}

static sy_digest key_of(const lookup *self) {
  sy_digest key = self->settings;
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
  return current && (build->hash_only || sy_cache_find(build->cache.text, &key, &self->entry));
}

static sy_status add_library(lookup *self, const sy_digest *key, sy_error *error) {
  const sy_build *build = &self->build;
  if (sy_cache_find(build->cache.text, key, &self->entry)) return SY_OK;
  if (sy_is_file(self->entry.manifest.text)) {
    sy_notify(&build->spec->notices, "The cached copy of %s is damaged", build->spec->title);
  }
  sy_path product;
  SY_TRY(sy_path_join(&product, build->staging, "product", error));
  SY_TRY(sy_compile_library(build, error));
  memcpy(self->entry.verilator, build->version, sizeof self->entry.verilator);
  return sy_cache_publish(product.text, &self->entry, error);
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

static sy_status build_in(void *context, const char *staging, sy_error *error) {
  lookup *self = context;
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

static sy_status find_or_build(lookup *self, sy_error *error) {
  sy_build *build = &self->build;
  const sy_model_spec *spec = build->spec;
  SY_TRY(sy_design_open(spec, &build->design, error));
  if (!build->hash_only) SY_TRY(sy_snapshot_take(spec, &build->snapshot, error));
  SY_TRY(sy_tools_find(&build->tools, error));
  SY_TRY(sy_cache_folder(spec->cache_dir, &build->cache, error));
  SY_TRY(hash_settings(build, &self->settings, error));
  sy_digest key = self->settings;
  sy_digest_add_string(&key, build->design.outline.text);
  SY_TRY(sy_path_format(&self->record, error, "%s/%s.inputs", build->cache.text, key.text));
  if (!is_cached(self)) {
    SY_TRY(sy_cache_take_turn(build->cache.text, &key, spec->title, &spec->notices, build_in, self,
                              error));
  }
  sy_design_warn(&build->design);
  return SY_OK;
}

// Leaves the entry and the design's hashes in `self`.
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

// Every model has the same class names, so its symbols must stay local. It is never unloaded,
// because Verilator's runtime leaves destructors with the thread.
sy_status sy_model_load(const sy_model_spec *spec, sy_model *model, sy_error *error) {
  lookup found;
  SY_TRY(look_up(spec, false, NULL, &found, error));
  model->rtl_hash = found.build.design.rtl_hash;
  memcpy(model->verilator, found.entry.verilator, sizeof model->verilator);
  void *library = dlopen(found.entry.library.text, RTLD_NOW | RTLD_LOCAL);
  model->entry = library ? dlsym(library, "sy_model_entry") : NULL;
  if (model->entry) return SY_OK;
  const char *cause = dlerror();
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot load a model: %s",
                 cause ? cause : found.entry.library.text);
}
