// The options that spread a batch over processes and machines.
#include "base/workers/shard.h"

#include <stdio.h>

#include "base/integers.h"

enum { JOBS, SHARD };

static const sy_option options[] = {
    {"jobs", SY_OPTION_INTEGER, "N", NULL, "Processes at once (default: one on each core)",
     .low = 1, .high = 512},
    {"shard", SY_OPTION_TEXT, "I/N",
     .help = "Do only share I of N, counted from 0. `systole merge` joins the shares"},
};

const sy_option_table sy_batch_options = {"Processes and shards", options, SY_LENGTH(options)};

static bool parse_shard(const char *text, sy_batch_shard *shard) {
  char first[24], second[24], extra = 0;
  int64_t index = 0, count = 0;
  if (sscanf(text, "%23[^/]/%23[0-9]%c", first, second, &extra) != 2) return false;
  if (!sy_parse_integer(first, &index) || !sy_parse_integer(second, &count)) return false;
  *shard = (sy_batch_shard){(size_t)index, (size_t)count};
  return index >= 0 && index < count && count <= SY_MAX_SHARDS;
}

sy_status sy_batch_options_read(const sy_arguments *arguments, size_t *jobs, sy_batch_shard *shard,
                                sy_error *error) {
  sy_option_value values[SY_LENGTH(options)];
  SY_TRY(sy_arguments_read(arguments, &sy_batch_options, values, error));
  *jobs = values[JOBS].given ? (size_t)values[JOBS].number : 0;
  *shard = (sy_batch_shard){0, 1};
  if (!values[SHARD].given || parse_shard(values[SHARD].text, shard)) return SY_OK;
  return sy_fail(
      error, SY_ERROR_INPUT,
      "--shard must be I/N with I from 0 to N - 1 and N up to %d, as in 0/4, not '%.40s'",
      SY_MAX_SHARDS, values[SHARD].text);
}
