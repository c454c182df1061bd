// The results of a batch of tasks, kept as they arrive in FOLDER/journal.jsonl, so that an
// interrupted batch resumes and shards merge. The first line says what the batch is, and each
// further line is {"task": N, "result": {...}}. A later line for a task replaces an earlier one.
// Resuming with other criteria or notes adds a header, which likewise replaces the first.
#ifndef SY_BASE_WORKERS_JOURNAL_H
#define SY_BASE_WORKERS_JOURNAL_H

#include <jansson.h>
#include <stdio.h>

#include "base/files.h"
#include "base/workers/shard.h"

#define SY_JOURNAL_FILE "journal.jsonl"
#define SY_MAX_TASKS 10000000

typedef struct {
  const char *command;   // "regress" or "sweep": whose report `systole merge` writes
  const char *rtl_hash;  // this, the request and the tasks must match to resume or merge
  json_t *request;       // an object with everything else that decides the results
  size_t tasks;          // in all shards together
  sy_batch_shard shard;
  json_t *criteria;  // what results are judged by, or NULL. They must match to merge
  json_t *notes;     // whatever else the report needs, or NULL
  // Whether an earlier result spares its task another run. Results stay out of memory until
  // sy_journal_load, so that the process stays quick to fork.
  bool (*passed)(const void *context, const json_t *result);
  const void *context;
} sy_batch;

typedef struct {
  json_t *header;   // format, command, rtl_hash, request, tasks, shard, shards, criteria, notes
  json_t *results;  // an array with an object for each task that is done, and null for the others
  bool *passed;     // by task, as the batch judged the results that were there at the start
  FILE *stream;
  sy_path path;
} sy_journal;

// Starts a journal in a folder, which it makes. If the folder has one of the same batch and shard,
// its results are taken over. Any other is refused and left alone, as is one that is in use.
// Close the journal also after a failure.
sy_status sy_journal_open(const char *folder, const sy_batch *batch, sy_journal *journal,
                          sy_error *error);

// Joins the journals of the folders into a new one in `out`. Refuses different batches, and names
// the shards whose results are missing.
sy_status sy_journal_merge(const sy_strings *folders, const char *out, sy_journal *journal,
                           sy_error *error);

// The result is on disk when this returns. The journal takes its own reference.
sy_status sy_journal_add(sy_journal *journal, size_t task, json_t *result, sy_error *error);

sy_status sy_journal_load(sy_journal *journal, sy_error *error);    // fills `results`
json_t *sy_journal_result(const sy_journal *journal, size_t task);  // borrowed; NULL if not done
void sy_journal_close(sy_journal *journal);

#endif
