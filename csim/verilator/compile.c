// Compiles and links what Verilator wrote. Its files are joined into a few units, because parsing
// its headers takes longer than compiling most of them. Its runtime is cached, a file at a time.
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/integers.h"
#include "base/process.h"
#include "csim/verilator/build.h"
#include "csim/verilator/cache.h"

#if defined(__x86_64__)
// Tuned for an early Zen, GCC keeps to 128-bit vectors, and the model runs slower.
#define NATIVE " -march=native -mtune=generic -mprefer-vector-width=256"
#elif defined(__aarch64__) || defined(__powerpc64__)
#define NATIVE " -mcpu=native"
#else
#define NATIVE ""
#endif

#define COMMON_OPTIONS "-c -w -pipe -fPIC -fvisibility=hidden"
#define CXX_OPTIONS \
  COMMON_OPTIONS " -std=gnu++17 -faligned-new -DVL_NO_LEGACY -DVL_TIME_CONTEXT -DVERILATOR=1"
#define RUNTIME_OPTIONS CXX_OPTIONS " -O1"
#define C_OPTIONS COMMON_OPTIONS " -x c -std=c11 -D_XOPEN_SOURCE=700 -O2 -I."
#define SLOW_OPTIONS "-O0"
// On code without loops, anything above -O1 takes five times as long to compile and runs no faster.
#define FAST_OPTIONS "-O1 -fno-stack-protector" NATIVE
#define VECTOR_OPTIONS "-O3 -fno-gcse-after-reload -fno-stack-protector" NATIVE
#define HOOKS "csim/verilator/bench/hooks.h"

enum {
  MAX_FAST_UNITS = 8,
  BYTES_WORTH_A_UNIT = 400000,  // of fast C++: some seconds of compiling
};

typedef struct {
  const sy_build *build;
  const sy_verilated *verilated;
  SY_ARRAY(pid_t) running;  // unit i writes i.o and i.log
  sy_strings objects;
} compilation;

static const char *fast_options(const sy_recipe *recipe) {
  if (recipe->quick_build) return SLOW_OPTIONS;
  return recipe->vectorize ? VECTOR_OPTIONS : FAST_OPTIONS;
}

void sy_compiler_options_digest(const sy_recipe *recipe, sy_digest *key) {
  sy_digest_add_string(key, RUNTIME_OPTIONS C_OPTIONS SLOW_OPTIONS);
  sy_digest_add_string(key, fast_options(recipe));
}

// A SystemC outside the compiler's own paths is named by the variables that Verilator uses.
static void add_search_paths(const compilation *c, bool linking, sy_strings *command) {
  const char *root = c->verilated->root.text;
  const char *systemc = getenv(linking ? "SYSTEMC_LIBDIR" : "SYSTEMC_INCLUDE");
  if (!c->build->recipe->systemc || (systemc && systemc[0] == '\0')) systemc = NULL;
  if (linking) {
    if (systemc) sy_strings_add(command, "-L%s", systemc);
    if (systemc) sy_strings_add(command, "-Wl,-rpath,%s", systemc);
    return;
  }
  sy_strings_add(command, "-I%s/include", root);
  sy_strings_add(command, "-I%s/include/vltstd", root);
  if (systemc) sy_strings_add(command, "-I%s", systemc);
}

// The user's flags come last, so that they win.
static sy_status start(const compilation *c, const char *folder, const sy_strings *options,
                       const char *log_name, pid_t *process, sy_error *error) {
  const sy_tools *tools = &c->build->tools;
  sy_path log;
  SY_TRY(sy_strings_status(options, error));
  SY_TRY(sy_path_join(&log, folder, log_name, error));
  sy_strings words = {0};
  if (tools->ccache.text[0] != '\0') sy_strings_add(&words, "%s", tools->ccache.text);
  sy_strings_add_all(&words, tools->compiler.items, tools->first_flag);
  sy_strings_add_all(&words, options->items, options->count);
  // This keeps ccache from serving one processor what was compiled for another.
  sy_strings_add(&words, "-frandom-seed=%s", tools->cpu.text);
  sy_strings_add_all(&words, tools->compiler.items + tools->first_flag,
                     tools->compiler.count - tools->first_flag);
  const sy_command command = {(const char *const *)words.items, folder, log.text, NULL};
  sy_status status = sy_strings_status(&words, error);
  if (status == SY_OK) status = sy_process_start(&command, process, error);
  sy_strings_free(&words);
  return status;
}

static sy_status finish(const compilation *c, pid_t process, const char *folder,
                        const char *log_name, sy_error *error) {
  int exit_code = 0;
  SY_TRY(sy_process_wait(process, &exit_code, error));
  if (exit_code == 0) return SY_OK;
  sy_path path;
  sy_text log;
  SY_TRY(sy_path_join(&path, folder, log_name, error));
  sy_read_file(path.text, SY_TEXT_FILE_LIMIT, &log, error);
  const char *said = sy_text_string(&log);
  // A bench that names a port which the Verilog lacks is the one failure that the Verilog causes.
  const bool verilog = strstr(said, "no member named") != NULL;
  const char *advice = log.length == 0 ? "It wrote nothing. Is the disk full?" : "";
  if (strstr(said, "systemc") && (strstr(said, "No such file") || strstr(said, "not found"))) {
    advice = "\nInstall SystemC (libsystemc-dev), or set SYSTEMC_INCLUDE and SYSTEMC_LIBDIR.";
  } else if (strstr(said, "lz4")) {
    advice = "\nThis Verilator needs liblz4 (liblz4-dev) to write waves.";
  }
  sy_fail(error, SY_OK, "the C++ compiler failed on %s, with exit code %d:\n%.*s%s",
          c->build->recipe->title, exit_code, (int)sy_clamp((int64_t)log.length - 1, 0, 1500), said,
          advice);
  sy_text_free(&log);
  return verilog ? SY_ERROR_HARDWARE : SY_ERROR_ENVIRONMENT;
}

// Frees the options.
static sy_status run(const compilation *c, const char *folder, sy_strings *options,
                     sy_error *error) {
  pid_t process = 0;
  const sy_status status = start(c, folder, options, "product.log", &process, error);
  sy_strings_free(options);
  SY_TRY(status);
  return finish(c, process, folder, "product.log", error);
}

// Frees the options.
static sy_status start_unit(compilation *c, sy_strings *options, const char *source,
                            sy_error *error) {
  char log[32];
  pid_t process = 0;
  snprintf(log, sizeof log, "%zu.log", c->running.count);
  sy_strings_add(options, "%s", source);
  sy_strings_add(options, "-o");
  sy_strings_add(options, "%zu.o", c->running.count);
  sy_strings_add(&c->objects, "%zu.o", c->running.count);
  sy_status status = SY_RESERVE(&c->running, c->running.count + 1, error);
  if (status == SY_OK) status = start(c, c->build->staging, options, log, &process, error);
  if (status == SY_OK) c->running.items[c->running.count++] = process;
  sy_strings_free(options);
  return status;
}

static sy_status start_joined(compilation *c, const sy_text *includes, const char *optimization,
                              sy_error *error) {
  const sy_recipe *recipe = c->build->recipe;
  sy_path path;
  if (includes->length == 0) return SY_OK;
  SY_TRY(sy_text_status(includes, error));
  SY_TRY(sy_path_format(&path, error, "%s/%zu.cpp", c->build->staging, c->running.count));
  SY_TRY(sy_write_file(path.text, includes->data, includes->length, error));
  sy_strings options = {0};
  sy_strings_add_words(&options, CXX_OPTIONS " -I. -Iobj -include " HOOKS);
  sy_strings_add_words(&options, optimization);
  sy_strings_add(&options, "-DVM_SC=%d", recipe->systemc);
  sy_strings_add(&options, "-DVM_COVERAGE=%d", recipe->coverage);
  sy_strings_add(&options, "-DVM_TRACE=%d", recipe->waves);
  sy_strings_add(&options, "-DVM_TRACE_FST=%d", recipe->waves);
  if (c->verilated->timing) sy_strings_add(&options, "-std=gnu++20");
  add_search_paths(c, false, &options);
  return start_unit(c, &options, sy_base_name(path.text), error);
}

static int64_t verilated_bytes(const compilation *c, const char *name) {
  sy_path path;
  sy_error ignored;
  struct stat facts;
  if (sy_path_format(&path, &ignored, "%s/obj/%s", c->build->staging, name) != SY_OK) return 0;
  return stat(path.text, &facts) == 0 ? facts.st_size : 0;
}

// Fast code is one unit, unless there is so much that it pays to spread it over the processors.
static void deal_fast_files(const compilation *c, sy_text *units) {
  const sy_strings *files = &c->verilated->fast;
  int64_t total = 0, bytes[MAX_FAST_UNITS] = {0};
  for (size_t i = 0; i < files->count; i++) total += verilated_bytes(c, files->items[i]);
  const int64_t processors = sy_clamp(sysconf(_SC_NPROCESSORS_ONLN), 1, MAX_FAST_UNITS);
  const int64_t count = sy_clamp(total / BYTES_WORTH_A_UNIT, 1, processors);
  for (size_t i = 0; i < files->count; i++) {
    int64_t least = 0;
    for (int64_t unit = 1; unit < count; unit++) least = bytes[unit] < bytes[least] ? unit : least;
    bytes[least] += verilated_bytes(c, files->items[i]);
    sy_text_printf(&units[least], "#include \"obj/%s\"\n", files->items[i]);
  }
}

static sy_status start_units(compilation *c, sy_error *error) {
  const bool quick = c->build->recipe->quick_build;
  const sy_strings *bench = &c->build->snapshot.bench, *slow_files = &c->verilated->slow;
  sy_text fast[MAX_FAST_UNITS] = {0}, slow = {0};
  sy_status status = SY_OK;
  deal_fast_files(c, fast);
  for (size_t i = 0; i < slow_files->count; i++) {
    sy_text_printf(quick ? &fast[0] : &slow, "#include \"obj/%s\"\n", slow_files->items[i]);
  }
  for (size_t i = 0; status == SY_OK && i < bench->count; i++) {
    if (sy_ends_with(bench->items[i], ".cpp")) {
      sy_text_printf(&fast[0], "#include \"%s\"\n", bench->items[i]);
    } else {
      sy_strings options = {0};
      sy_strings_add_words(&options, C_OPTIONS);
      status = start_unit(c, &options, bench->items[i], error);
    }
  }
  for (size_t i = 0; i < MAX_FAST_UNITS; i++) {
    if (status == SY_OK) {
      status = start_joined(c, &fast[i], fast_options(c->build->recipe), error);
    }
    sy_text_free(&fast[i]);
  }
  if (status == SY_OK) status = start_joined(c, &slow, SLOW_OPTIONS, error);
  sy_text_free(&slow);
  return status;
}

typedef struct {
  const compilation *compilation;
  const char *file;
} runtime_part;

static sy_status make_runtime_part(void *context, const char *staging, sy_cache_entry *entry,
                                   sy_error *error) {
  const runtime_part *part = context;
  const compilation *c = part->compilation;
  const char *hooks = sy_snapshot_text(&c->build->snapshot, HOOKS);
  sy_path path;
  SY_TRY(sy_path_join(&path, staging, "hooks.h", error));
  SY_TRY(sy_write_file(path.text, hooks, strlen(hooks), error));
  memcpy(entry->verilator, c->verilated->version, sizeof entry->verilator);
  sy_strings options = {0};
  sy_strings_add_words(&options, RUNTIME_OPTIONS " -include hooks.h -o product");
  if (strstr(part->file, "timing")) sy_strings_add(&options, "-std=gnu++20");
  add_search_paths(c, false, &options);
  sy_strings_add(&options, "%s/include/%s", c->verilated->root.text, part->file);
  return run(c, staging, &options, error);
}

static sy_status get_runtime(compilation *c, sy_error *error) {
  for (size_t i = 0; i < c->verilated->runtime.count; i++) {
    runtime_part part = {c, c->verilated->runtime.items[i]};
    sy_cache_request request = {.folder = c->build->cache.text,
                                .key = c->build->tools.identity,
                                .suffix = ".o",
                                .title = part.file,
                                .make = make_runtime_part,
                                .context = &part};
    sy_digest_add_string(&request.key, RUNTIME_OPTIONS);
    sy_digest_add_string(&request.key, sy_snapshot_text(&c->build->snapshot, HOOKS));
    sy_digest_add_string(&request.key, part.file);
    sy_cache_entry entry;
    SY_TRY(sy_cache_get(&request, &entry, error));
    sy_strings_add(&c->objects, "%s", entry.file.text);
  }
  return sy_strings_status(&c->objects, error);
}

// Some compilers need this library, and some systems lack it. Verilator's makefile knows.
static bool links_atomic(const compilation *c) {
  sy_path path;
  sy_text makefile = {0};
  sy_error ignored;
  if (sy_path_join(&path, c->verilated->root.text, "include/verilated.mk", &ignored) == SY_OK) {
    sy_read_file(path.text, SY_TEXT_FILE_LIMIT, &makefile, &ignored);
  }
  const bool listed = strstr(sy_text_string(&makefile), "-latomic") != NULL;
  sy_text_free(&makefile);
  return listed;
}

static sy_status link_library(const compilation *c, sy_error *error) {
  const sy_recipe *recipe = c->build->recipe;
  sy_strings options = {0};
  sy_strings_add_words(&options, "-shared -pthread -o product");
  sy_strings_add_all(&options, c->objects.items, c->objects.count);
  add_search_paths(c, true, &options);
  if (links_atomic(c)) sy_strings_add(&options, "-latomic");
  if (recipe->waves) sy_strings_add(&options, "-lz");
  if (recipe->waves && strcmp(c->verilated->version, "5.050") >= 0) {
    sy_strings_add(&options, "-llz4");
  }
  if (recipe->systemc) sy_strings_add(&options, "-lsystemc");
  return run(c, c->build->staging, &options, error);
}

sy_status sy_build_library(const sy_build *build, const sy_verilated *verilated, sy_error *error) {
  compilation c = {.build = build, .verilated = verilated};
  sy_status status = start_units(&c, error);
  if (status == SY_OK) status = get_runtime(&c, error);
  // Every unit is waited for, and the first failure is the one reported.
  for (size_t i = 0; i < c.running.count; i++) {
    char log[32];
    sy_error later;
    snprintf(log, sizeof log, "%zu.log", i);
    const sy_status ended =
        finish(&c, c.running.items[i], build->staging, log, status == SY_OK ? error : &later);
    if (status == SY_OK) status = ended;
  }
  if (status == SY_OK) status = link_library(&c, error);
  free(c.running.items);
  sy_strings_free(&c.objects);
  return status;
}
