// Names a folder for results, and replaces the results in it.
#include "harness/report/folder.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/json.h"
#include "harness/report/summary.h"

#define DEFAULT_PARENT "out"
#define STAGING_PREFIX "unfinished-"
#define PREVIOUS "previous"

// These are static because a signal handler has no argument.
static _Atomic(sy_results *) open_results;
static sy_folder_lock chosen_lock;

sy_status sy_results_choose(const char *chosen, const char *name, sy_path *folder,
                            sy_error *error) {
  if (chosen && sy_is_file(chosen)) {
    return sy_fail(error, SY_ERROR_INPUT, "--out: %s is a file, and results need a folder", chosen);
  }
  if (chosen) {
    SY_TRY(sy_path_format(folder, error, "%s", chosen));
    return sy_folder_lock_take(&chosen_lock, chosen, error);
  }
  const time_t now = time(NULL);
  struct tm local;
  char stamp[32];
  strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  SY_TRY(sy_make_directories(DEFAULT_PARENT, error));
  SY_TRY(sy_path_format(folder, error, DEFAULT_PARENT "/%s-%s", name, stamp));
  for (int attempt = 2; mkdir(folder->text, 0777) != 0; attempt++) {
    if (errno != EEXIST) {
      return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot make the folder %s: %s", folder->text,
                     strerror(errno));
    }
    SY_TRY(sy_path_format(folder, error, DEFAULT_PARENT "/%s-%s-%d", name, stamp, attempt));
  }
  SY_TRY(sy_folder_lock_take(&chosen_lock, folder->text, error));
  chosen_lock.made = 1;
  return SY_OK;
}

void sy_results_warn_of_report(const char *folder, const sy_notices *notices) {
  sy_path page;
  if (!sy_find_file(folder, SY_PAGE_FILE, &page)) return;
  sy_notify(notices, "%s shows earlier results. `systole report` renews it", page.text);
}

// Removes what killed runs left behind.
static void remove_abandoned(const char *folder) {
  SY_AUTO(sy_strings) names = {0};
  sy_error ignored;
  sy_list_directory(folder, &names, &ignored);
  for (size_t i = 0; i < names.count; i++) {
    int64_t process = 0;
    sy_path path;
    if (sy_starts_with(names.items[i], STAGING_PREFIX) &&
        sy_parse_bounded(names.items[i] + strlen(STAGING_PREFIX), 1, INT32_MAX, "", &process,
                         &ignored) == SY_OK &&
        (process == getpid() || (kill((pid_t)process, 0) != 0 && errno == ESRCH)) &&
        sy_path_join(&path, folder, names.items[i], &ignored) == SY_OK) {
      sy_remove_tree(path.text, &ignored);
    }
  }
}

// A step that changes the folder is not interrupted halfway.
static sigset_t hold_signals(void) {
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  return before;
}

sy_status sy_results_open(sy_results *results, const char *folder, sy_error *error) {
  *results = (sy_results){0};
  SY_TRY(sy_path_format(&results->folder, error, "%s", folder));
  SY_TRY(
      sy_path_format(&results->staging, error, "%s/" STAGING_PREFIX "%ld", folder, (long)getpid()));
  SY_TRY(sy_folder_lock_take(&results->lock, folder, error));
  remove_abandoned(folder);
  const sigset_t before = hold_signals();
  sy_status status = sy_make_directories(results->staging.text, error);
  if (status == SY_OK) results->listing = opendir(results->staging.text);
  if (status == SY_OK && !results->listing) {
    status = sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot read %s: %s", results->staging.text,
                     strerror(errno));
  }
  open_results = results;
  sigprocmask(SIG_SETMASK, &before, NULL);
  return status;
}

// The summary in a folder, or NULL. Another program may have written a file of the same name, and
// `files` then means something else.
static json_t *load_summary(const sy_path *folder) {
  sy_path path;
  if (!sy_find_file(folder->text, SY_SUMMARY_FILE, &path)) return NULL;
  json_auto_t *value = json_load_file(path.text, 0, NULL);
  const bool ours = json_is_integer(json_object_get(value, "format")) &&
                    json_object_get(value, "replay") && json_object_get(value, "status");
  return ours ? json_incref(value) : NULL;
}

// Adds the names of the results in a folder. The summary comes first, so that it goes first and
// never describes another run's files.
static sy_status list_results(const sy_path *folder, sy_strings *names, sy_error *error) {
  json_auto_t *summary = load_summary(folder);
  if (summary) sy_strings_add(names, SY_SUMMARY_FILE);
  SY_JSON_EACH(file, json_object_get(summary, "files")) {
    const char *name = json_string_value(file);
    sy_path path;
    if (name && !strchr(name, '/') && sy_find_file(folder->text, name, &path))
      sy_strings_add(names, "%s", name);
  }
  return sy_strings_status(names, error);
}

// `staging` may be NULL.
static sy_status check_folder(const sy_path *folder, const sy_path *staging, const char *input,
                              sy_error *error) {
  SY_AUTO(sy_strings) names = {0};
  SY_TRY(list_results(folder, &names, error));
  if (staging) SY_TRY(sy_list_directory(staging->text, &names, error));
  for (size_t i = 0; i < names.count; i++) {
    sy_path path;
    SY_TRY(sy_path_join(&path, folder->text, names.items[i], error));
    if (!sy_is_same_file(path.text, input)) continue;
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s is an input of this run, and its results could replace it. Choose "
                   "another folder with --out",
                   input);
  }
  return SY_OK;
}

sy_status sy_results_check_input(const sy_results *results, const char *input, sy_error *error) {
  sy_path previous;
  SY_TRY(sy_path_join(&previous, results->folder.text, PREVIOUS, error));
  SY_TRY(check_folder(&previous, NULL, input, error));
  return check_folder(&results->folder, &results->staging, input, error);
}

static bool exists(const char *path) {
  struct stat facts;
  return lstat(path, &facts) == 0;
}

static sy_status name_backup(const sy_path *path, sy_path *backup, sy_error *error) {
  for (int number = 1;; number++) {
    SY_TRY(sy_path_format(backup, error, "%s.~%d~", path->text, number));
    if (!exists(backup->text)) return SY_OK;
  }
}

static sy_status rename_file(const sy_path *source, const sy_path *target, sy_error *error) {
  if (rename(source->text, target->text) == 0 || errno == ENOENT) return SY_OK;
  return sy_cannot_write(target->text, errno, error);
}

// Removes the file if `to` is NULL. It never overwrites one.
static sy_status move(const char *name, const sy_path *from, const sy_path *to, sy_error *error) {
  sy_path source, target, backup;
  SY_TRY(sy_path_join(&source, from->text, name, error));
  if (!to) return sy_remove_tree(source.text, error);
  SY_TRY(sy_path_join(&target, to->text, name, error));
  if (exists(target.text)) {
    SY_TRY(name_backup(&target, &backup, error));
    SY_TRY(rename_file(&target, &backup, error));
  }
  return rename_file(&source, &target, error);
}

static sy_status move_results(const sy_path *from, const sy_path *to, sy_error *error) {
  SY_AUTO(sy_strings) names = {0};
  SY_TRY(list_results(from, &names, error));
  for (size_t i = 0; i < names.count; i++) SY_TRY(move(names.items[i], from, to, error));
  return SY_OK;
}

static sy_status make_way(const sy_path *folder, const json_t *summary, sy_error *error) {
  json_auto_t *earlier = load_summary(folder);
  const bool keep = earlier && sy_summary_failed(summary) && !sy_summary_failed(earlier);
  if (!keep) return move_results(folder, NULL, error);
  sy_path previous;
  SY_TRY(sy_path_join(&previous, folder->text, PREVIOUS, error));
  SY_TRY(sy_make_directories(previous.text, error));
  SY_TRY(move_results(&previous, NULL, error));
  return move_results(folder, &previous, error);
}

static sy_status warn_of_backups(const sy_path *folder, const sy_strings *names, json_t *warnings,
                                 sy_error *error) {
  SY_AUTO(sy_strings) earlier = {0};
  SY_TRY(list_results(folder, &earlier, error));
  for (size_t i = 0; i < names->count; i++) {
    const char *name = names->items[i];
    sy_path path, backup;
    SY_TRY(sy_path_join(&path, folder->text, name, error));
    if (!exists(path.text) || sy_strings_contain(&earlier, name)) continue;
    SY_TRY(name_backup(&path, &backup, error));
    json_array_append_new(warnings,
                          json_sprintf("the folder's %s was no run's result, and is now %s", name,
                                       sy_base_name(backup.text)));
  }
  return SY_OK;
}

static sy_status publish(const sy_results *results, sy_strings *names, json_t *summary,
                         sy_error *error) {
  SY_TRY(sy_list_directory(results->staging.text, names, error));
  json_t *files = json_array();
  for (size_t i = 0; i < names->count; i++) {
    json_array_append_new(files, sy_json_text(names->items[i]));
  }
  json_object_set_new(summary, "files", files);
  sy_strings_add(names, SY_SUMMARY_FILE);  // last, when all that it lists is in place
  SY_TRY(sy_strings_status(names, error));
  SY_TRY(warn_of_backups(&results->folder, names, json_object_get(summary, "warnings"), error));
  sy_path path;
  SY_TRY(sy_path_join(&path, results->staging.text, SY_SUMMARY_FILE, error));
  SY_TRY(sy_json_write(path.text, summary, error));
  SY_TRY(make_way(&results->folder, summary, error));
  for (size_t i = 0; i < names->count; i++) {
    SY_TRY(move(names->items[i], &results->staging, &results->folder, error));
  }
  return SY_OK;
}

sy_status sy_results_commit(sy_results *results, json_t *summary, sy_error *error) {
  SY_AUTO(sy_strings) names = {0};
  const sigset_t before = hold_signals();
  const sy_status status = publish(results, &names, summary, error);
  sigprocmask(SIG_SETMASK, &before, NULL);
  return status;
}

// Allocates nothing, and reads a stream that nothing else does.
static void drop(sy_results *results) {
  DIR *listing = results->listing;
  if (listing) {
    rewinddir(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
      unlinkat(dirfd(listing), entry->d_name, 0);
    }
  }
  rmdir(results->staging.text);
  sy_folder_lock_release(&results->lock);
}

void sy_results_close(sy_results *results) {
  if (!results->staging.text[0]) return;
  const sigset_t before = hold_signals();
  drop(results);
  open_results = NULL;
  sigprocmask(SIG_SETMASK, &before, NULL);
  if (results->listing) closedir(results->listing);
  *results = (sy_results){.folder = results->folder};
}

void sy_results_release(void) {
  sy_results *results = open_results;
  if (results) drop(results);
  sy_folder_lock_release(&chosen_lock);
}
