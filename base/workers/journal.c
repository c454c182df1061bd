// The results of a batch, a line of JSON each.
#include "base/workers/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"

enum { FORMAT = 1 };

json_t *sy_journal_result(const sy_journal *journal, size_t task) {
  json_t *result = json_array_get(journal->results, task);
  return json_is_object(result) ? result : NULL;
}

void sy_journal_close(sy_journal *journal) {
  if (journal->stream) fclose(journal->stream);
  json_decref(journal->header);
  json_decref(journal->results);
  free(journal->passed);
  *journal = (sy_journal){0};
}

// Takes over the reference to the header.
static sy_status set_header(sy_journal *journal, json_t *header, sy_error *error) {
  json_decref(journal->header);
  journal->header = header;
  if (!header) return sy_out_of_memory(error);
  const size_t tasks = (size_t)sy_json_integer_at(header, "tasks");
  while (journal->results && json_array_size(journal->results) < tasks) {
    if (json_array_append_new(journal->results, json_null()) != 0) return sy_out_of_memory(error);
  }
  return SY_OK;
}

static bool same_member(const json_t *a, const json_t *b, const char *key) {
  const json_t *ours = json_object_get(a, key), *theirs = json_object_get(b, key);
  return ours == theirs || json_equal(ours, theirs);
}

// Says what `folder` holds, if its header is not of the same batch as `ours`.
static sy_status check_same_batch(const json_t *ours, const json_t *theirs, const char *folder,
                                  sy_error *error) {
  const char *command = sy_json_string_at(ours, "command");
  if (!same_member(ours, theirs, "command")) {
    return sy_fail(error, SY_ERROR_INPUT, "%s holds results of `%s`, not of `%s`", folder,
                   sy_json_string_at(theirs, "command"), command);
  }
  if (!same_member(ours, theirs, "rtl_hash")) {
    return sy_fail(error, SY_ERROR_INPUT, "%s holds results of different RTL (%s, not %s)", folder,
                   sy_json_string_at(theirs, "rtl_hash"), sy_json_string_at(ours, "rtl_hash"));
  }
  if (same_member(ours, theirs, "request") && same_member(ours, theirs, "tasks")) return SY_OK;
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(json_object_get(ours, "request"), key, value) {
    if (json_equal(value, json_object_get(json_object_get(theirs, "request"), key))) continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s holds results of a `%s` that differs in `%s`", folder,
                   command, key);
  }
  return sy_fail(error, SY_ERROR_INPUT, "%s holds results of a different `%s`", folder, command);
}

static sy_status take_header(sy_journal *journal, json_t *line, sy_error *error) {
  const int64_t format = sy_json_integer_at(line, "format");
  const int64_t tasks = sy_json_integer_at(line, "tasks");
  const int64_t shard = sy_json_integer_at(line, "shard");
  const int64_t shards = sy_json_integer_at(line, "shards");
  if (format > FORMAT) {
    return sy_fail(error, SY_ERROR_INPUT, "the journal is in format %lld, and this build reads %d",
                   (long long)format, FORMAT);
  }
  if (format != FORMAT || tasks < 0 || tasks > SY_MAX_TASKS || shard < 0 || shard >= shards ||
      shards > SY_MAX_SHARDS || !json_is_object(json_object_get(line, "request"))) {
    return sy_fail(error, SY_ERROR_INPUT, "this is not the first line of a journal");
  }
  if (journal->header) SY_TRY(check_same_batch(journal->header, line, "the journal", error));
  return set_header(journal, json_incref(line), error);
}

// `batch` is NULL unless the results are to be judged for it.
static sy_status take_result(sy_journal *journal, const sy_batch *batch, json_t *line,
                             sy_error *error) {
  const size_t task = (size_t)sy_json_integer_at(line, "task");
  json_t *result = json_object_get(line, "result");
  if (json_is_integer(json_object_get(line, "task")) && json_is_object(result) &&
      task < (size_t)sy_json_integer_at(journal->header, "tasks")) {
    if (journal->results) json_array_set(journal->results, task, result);
    if (batch && task < batch->tasks) journal->passed[task] = batch->passed(batch->context, result);
    return SY_OK;
  }
  return sy_fail(error, SY_ERROR_INPUT, "this is not the result of one of the batch's tasks");
}

// A last line without its newline was cut by an interruption, and is left out of *whole_bytes.
static sy_status read_lines(sy_journal *journal, const sy_batch *batch, off_t *whole_bytes,
                            sy_error *error) {
  char *text = NULL;
  size_t capacity = 0;
  sy_status status = SY_OK;
  *whole_bytes = 0;
  rewind(journal->stream);
  for (size_t number = 1; status == SY_OK; number++) {
    const ssize_t length = getline(&text, &capacity, journal->stream);
    if (length <= 0 || text[length - 1] != '\n') break;
    *whole_bytes += length;
    json_auto_t *line = json_loadb(text, (size_t)length, 0, NULL);
    const bool is_header = number == 1 || json_object_get(line, "format");
    status =
        is_header ? take_header(journal, line, error) : take_result(journal, batch, line, error);
    if (status != SY_OK) {
      sy_fail(error, status, "%s:%zu: %s", journal->path.text, number, error->message);
    }
  }
  free(text);
  if (status != SY_OK || !ferror(journal->stream)) return status;
  return sy_cannot_read(journal->path.text, errno, error);
}

sy_status sy_journal_load(sy_journal *journal, sy_error *error) {
  if (!journal->results) journal->results = json_array();
  off_t whole_bytes = 0;
  return journal->results ? read_lines(journal, NULL, &whole_bytes, error)
                          : sy_out_of_memory(error);
}

static sy_status append(sy_journal *journal, const json_t *line, sy_error *error) {
  if (!line) return sy_out_of_memory(error);
  const bool written = json_dumpf(line, journal->stream, JSON_COMPACT) == 0 &&
                       fputc('\n', journal->stream) != EOF && fflush(journal->stream) == 0;
  return written ? SY_OK : sy_cannot_write(journal->path.text, errno, error);
}

sy_status sy_journal_add(sy_journal *journal, size_t task, json_t *result, sy_error *error) {
  json_auto_t *line = json_pack("{sIsO}", "task", (json_int_t)task, "result", result);
  SY_TRY(append(journal, line, error));
  return take_result(journal, NULL, line, error);
}

static sy_status check_resumable(const json_t *ours, const json_t *theirs, const char *folder,
                                 sy_error *error) {
  SY_TRY(check_same_batch(ours, theirs, folder, error));
  if (same_member(ours, theirs, "shard") && same_member(ours, theirs, "shards")) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s holds results of shard %lld/%lld", folder,
                 (long long)sy_json_integer_at(theirs, "shard"),
                 (long long)sy_json_integer_at(theirs, "shards"));
}

// This lock holds between the machines that share a file system. One without locks is no reason to
// stop.
static sy_status lock(const sy_journal *journal, sy_error *error) {
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(fileno(journal->stream), F_SETLK, &whole) == 0) return SY_OK;
  if (errno != EACCES && errno != EAGAIN) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "another run is writing %s", journal->path.text);
}

static sy_status open_with_header(const char *folder, json_t *header, const sy_batch *batch,
                                  sy_journal *journal, sy_error *error) {
  if (batch) journal->passed = calloc(batch->tasks + 1, sizeof *journal->passed);
  if (!batch) journal->results = json_array();
  if (!header || !(journal->passed || journal->results)) return sy_out_of_memory(error);
  SY_TRY(sy_make_directories(folder, error));
  SY_TRY(sy_path_join(&journal->path, folder, SY_JOURNAL_FILE, error));
  journal->stream = fopen(journal->path.text, "a+");
  if (!journal->stream) return sy_cannot_write(journal->path.text, errno, error);
  SY_TRY(lock(journal, error));
  off_t whole_bytes = 0;
  SY_TRY(read_lines(journal, batch, &whole_bytes, error));
  if (journal->header && check_resumable(header, journal->header, folder, error) != SY_OK) {
    return sy_fail(error, SY_ERROR_INPUT, "cannot resume: %s. Choose another --out, or remove it",
                   error->message);
  }
  if (ftruncate(fileno(journal->stream), whole_bytes) != 0 ||
      fseeko(journal->stream, 0, SEEK_END) != 0) {
    return sy_cannot_write(journal->path.text, errno, error);
  }
  if (!json_equal(journal->header, header)) SY_TRY(append(journal, header, error));
  return set_header(journal, json_incref(header), error);
}

sy_status sy_journal_open(const char *folder, const sy_batch *batch, sy_journal *journal,
                          sy_error *error) {
  *journal = (sy_journal){0};
  if (batch->tasks > SY_MAX_TASKS) {
    return sy_fail(error, SY_ERROR_INPUT, "a batch has at most %d tasks", SY_MAX_TASKS);
  }
  json_auto_t *header =
      json_pack("{sisssssOsIsIsIsO?sO?}", "format", FORMAT, "command", batch->command, "rtl_hash",
                batch->rtl_hash, "request", batch->request, "tasks", (json_int_t)batch->tasks,
                "shard", (json_int_t)batch->shard.index, "shards", (json_int_t)batch->shard.count,
                "criteria", batch->criteria, "notes", batch->notes);
  return open_with_header(folder, header, batch, journal, error);
}

// `all` takes the results of the folder's shard, and the header of the first.
static sy_status add_shard(sy_journal *all, const char *folder, sy_error *error) {
  SY_AUTO_CLOSE(sy_journal) shard = {.results = json_incref(all->results)};
  SY_TRY(sy_path_join(&shard.path, folder, SY_JOURNAL_FILE, error));
  shard.stream = fopen(shard.path.text, "r");
  if (!shard.stream) {
    return sy_fail(error, SY_ERROR_INPUT, "%s holds no results of `regress` or `sweep`: %s: %s",
                   folder, SY_JOURNAL_FILE, strerror(errno));
  }
  SY_TRY(sy_journal_load(&shard, error));
  if (!shard.header) return sy_fail(error, SY_ERROR_INPUT, "%s is empty", shard.path.text);
  if (!all->header) SY_TRY(set_header(all, json_copy(shard.header), error));
  if (check_same_batch(all->header, shard.header, folder, error) != SY_OK) {
    return sy_fail(error, SY_ERROR_INPUT, "cannot merge: %s", error->message);
  }
  if (same_member(all->header, shard.header, "criteria")) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "cannot merge: %s differs from the folders before it in --baseline or --cycles",
                 folder);
}

static sy_status check_complete(const sy_journal *all, sy_error *error) {
  const size_t shards = (size_t)sy_json_integer_at(all->header, "shards");
  SY_AUTO(sy_text) names = {0};
  for (size_t shard = 0; shard < shards; shard++) {
    size_t missing = 0;
    for (size_t task = shard; task < json_array_size(all->results); task += shards) {
      missing += !sy_journal_result(all, task);
    }
    if (missing) sy_text_printf(&names, "\n  --shard %zu/%zu lacks %zu", shard, shards, missing);
  }
  if (names.length == 0) return sy_text_status(&names, error);
  return sy_fail(error, SY_ERROR_INPUT,
                 "results are missing. Run these shards again, and then merge:%s", names.data);
}

sy_status sy_journal_merge(const sy_strings *folders, const char *out, sy_journal *journal,
                           sy_error *error) {
  *journal = (sy_journal){0};
  SY_TRY(sy_strings_status(folders, error));
  if (folders->count == 0) return sy_fail(error, SY_ERROR_INPUT, "there is no folder to merge");
  SY_AUTO_CLOSE(sy_journal) all = {.results = json_array()};
  for (size_t i = 0; i < folders->count; i++) SY_TRY(add_shard(&all, folders->items[i], error));
  SY_TRY(check_complete(&all, error));
  json_object_update_new(all.header, json_pack("{sisi}", "shard", 0, "shards", 1));
  SY_TRY(open_with_header(out, all.header, NULL, journal, error));
  for (size_t task = 0; task < json_array_size(all.results); task++) {
    json_t *result = sy_journal_result(&all, task);
    if (json_equal(result, sy_journal_result(journal, task))) continue;
    SY_TRY(sy_journal_add(journal, task, result, error));
  }
  return SY_OK;
}
