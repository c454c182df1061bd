// Decodes text files into UTF-8.
#include "base/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"

// What is no character of the encoding becomes U+FFFD, or in UTF-8 is taken as Latin-1.
static void append_converted(sy_text *text, const char *encoding, const char *bytes, size_t count) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1) {
    text->failed = true;
    return;
  }
  for (char *rest = (char *)bytes; count > 0;) {
    char block[256], *end = block;
    size_t room = sizeof block;
    bool stuck = iconv(converter, &rest, &count, &end, &room) == SIZE_MAX && errno != E2BIG;
    // glibc lets through UTF-8 for codes beyond Unicode's last.
    for (char *c = block; c + 1 < end; c++) {
      if (memcmp(c, "\xF4\x90", 2) < 0) continue;
      rest -= end - c;
      count += (size_t)(end - c);
      end = c;
      stuck = true;
    }
    sy_text_append(text, block, (size_t)(end - block));
    if (!stuck) continue;
    const bool wide = strcmp(encoding, "UTF-8") != 0;
    const char latin[] = {(char)(0xC0 | (uint8_t)*rest >> 6), (char)(*rest & 0xBF), '\0'};
    sy_text_printf(text, "%s", wide ? "\uFFFD" : latin);
    const size_t skipped = wide && count > 1 ? 2 : 1;
    rest += skipped;
    count -= skipped;
  }
  iconv_close(converter);
}

void sy_text_append_utf8(sy_text *text, const char *string) {
  append_converted(text, "UTF-8", string, strlen(string));
}

// Works in place, since no replacement is longer than what it replaces.
static sy_status tidy(const char *path, sy_text *text, sy_error *error) {
  static const char *const replacements[][2] = {
      {"\r\n", "\n"}, {"\r", "\n"}, {"\uFEFF", ""}, {"\u00A0", " "}};
  const char *end = text->data + text->length;
  if (text->length > 0 && end[-1] == '\x1A') end--;  // DOS marks the end of a file
  char *to = text->data;
  size_t line = 1;
  for (const char *from = text->data; from < end;) {
    if (*from == '\0') {
      return sy_fail(error, SY_ERROR_INPUT, "%s:%zu: a zero byte: this is not a text file", path,
                     line);
    }
    line += *from == '\r' || *from == '\n';
    size_t i = 0;
    while (i < SY_LENGTH(replacements) && !sy_starts_with(from, replacements[i][0])) i++;
    const char *kept = i < SY_LENGTH(replacements) ? replacements[i][1] : from;
    from += kept == from ? 1 : strlen(replacements[i][0]);
    if (*kept) *to++ = *kept;
  }
  *to = '\0';
  text->length = (size_t)(to - text->data);
  return SY_OK;
}

sy_status sy_read_text(const char *path, sy_text *text, sy_error *error) {
  SY_AUTO(sy_text) raw = {0};
  *text = (sy_text){0};
  SY_TRY(sy_read_file(path, SY_TEXT_FILE_LIMIT, &raw, error));
  const char *bytes = sy_text_string(&raw);
  if (sy_starts_with(bytes, "PK\3\4") || sy_starts_with(bytes, "\xD0\xCF\x11\xE0")) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s is a spreadsheet or an archive, and not a text file. Save a spreadsheet as "
                   "CSV",
                   path);
  }
  const char *encoding = sy_starts_with(bytes, "\xFE\xFF")   ? "UTF-16BE"
                         : sy_starts_with(bytes, "\xFF\xFE") ? "UTF-16LE"
                                                             : "UTF-8";
  sy_text_append(text, "", 0);
  append_converted(text, encoding, bytes, raw.length);
  const sy_status status = text->failed ? sy_out_of_memory(error) : tidy(path, text, error);
  if (status != SY_OK) sy_text_free(text);
  return status;
}
