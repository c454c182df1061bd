// Writes grid.json. Its hundreds of thousands of numbers would be slow as a tree or through printf.
#include "harness/report/trace/grid_log.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"

enum { FORMAT = 1 };
enum { FLAGS, ACTIVATION, WEIGHT, SUM, FIELD_COUNT };

static int64_t field_of(const sy_pe *pe, int field) {
  if (field != FLAGS)
    return field == ACTIVATION ? pe->activation : field == WEIGHT ? pe->weight : pe->sum;
  return pe->valid * SY_PE_VALID | pe->live * SY_PE_LIVE | pe->swap * SY_PE_SWAP |
         pe->load * SY_PE_LOAD;
}

// Writes backward from `start`, and returns the new start.
static char *put_before(char *start, int64_t number) {
  int64_t rest = llabs(number);
  do {
    *--start = (char)('0' + rest % 10);
    rest /= 10;
  } while (rest > 0);
  if (number < 0) *--start = '-';
  return start;
}

static void write_field(FILE *stream, const sy_pe *pes, size_t count, int field) {
  static const char *const names[FIELD_COUNT] = {"flags", "activation", "weight", "sum"};
  char text[SY_FRAME_SIDE * SY_FRAME_SIDE * sizeof "-2147483648"];
  char *const end = text + sizeof text, *start = end;
  for (size_t i = count; i-- > 0;) {
    *--start = i + 1 == count ? ']' : ',';
    start = put_before(start, field_of(&pes[i], field));
  }
  fprintf(stream, ",\"%s\":[", names[field]);
  fwrite(start, 1, (size_t)(end - start), stream);
}

sy_status sy_grid_log_write(const char *folder, const sy_frames *frames, sy_error *error) {
  if (frames->count == 0) return SY_OK;
  sy_output output;
  SY_TRY(sy_output_open_in(&output, folder, SY_GRID_LOG_FILE, error));
  fprintf(output.stream, "{\"format\":%d,\"rows\":%zu,\"cols\":%zu,\"whole\":%s,\"frames\":[",
          FORMAT, frames->rows, frames->cols, frames->whole ? "true" : "false");
  const size_t pes = frames->rows * frames->cols;
  for (size_t i = 0; i < frames->count; i++) {
    fprintf(output.stream, "%s\n{\"cycle\":%" PRId64, i > 0 ? "," : "", frames->cycles[i]);
    for (int field = 0; field < FIELD_COUNT; field++)
      write_field(output.stream, &frames->pes[i * pes], pes, field);
    fputc('}', output.stream);
  }
  fputs("\n]}\n", output.stream);
  return sy_output_commit(&output, error);
}
