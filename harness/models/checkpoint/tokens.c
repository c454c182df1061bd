#include "harness/models/checkpoint/tokens.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/integers.h"

// A spreadsheet may quote a number, and NumPy writes 3 as 3.000000000000000000e+00.
static sy_status parse_token(const char *text, size_t length, int64_t vocabulary, int64_t *token,
                             sy_error *error) {
  const size_t quotes = length > 2 && text[0] == '"' && text[length - 1] == '"';
  const size_t size = length - 2 * quotes;
  char word[32], *end;
  snprintf(word, sizeof word, "%.*s", (int)sy_min((int64_t)size, sizeof word), text + quotes);
  const double number = strtod(word, &end);
  if (strspn(word, "+-.0123456789eE") != size || *end != '\0' || number != floor(number)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not a token's number", word);
  }
  if (number < 0 || number >= (double)vocabulary) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "token %s is outside the vocabulary, which runs from 0 to %" PRId64, word,
                   vocabulary - 1);
  }
  *token = (int64_t)number;
  return SY_OK;
}

sy_status sy_tokens_parse(const char *text, size_t length, const sy_transformer *transformer,
                          sy_tokens *tokens, sy_error *error) {
  // Between semicolons, a comma would be part of a number.
  const bool semicolons = memchr(text, ';', length) != NULL;
  const char *separators = semicolons ? "; \t[]" : ", \t[]";
  size_t empty_cells = 1;  // counting the present one. Those that pad a short row do no harm
  for (size_t start = 0, end = 0; start < length; start = end) {
    while (end < length && strchr(separators, text[end]) == NULL) end++;
    if (end == start) {
      empty_cells += text[end++] == separators[0];
      continue;
    }
    if (empty_cells > 1) {
      return sy_fail(error, SY_ERROR_INPUT, "a %s has no token before it",
                     semicolons ? "semicolon" : "comma");
    }
    int64_t token = 0;
    SY_TRY(parse_token(text + start, end - start, transformer->vocabulary, &token, error));
    SY_TRY(SY_PUSH(tokens, token, error));
    empty_cells = 0;
  }
  return tokens->count > 0 ? SY_OK : sy_fail(error, SY_ERROR_INPUT, "there are no tokens");
}

int64_t sy_longest_context(const sy_transformer *transformer) {
  return sy_clamp(sy_trained_context(transformer), 0, SY_MAX_SUM_LENGTH);
}

sy_status sy_check_context(const sy_transformer *transformer, int64_t tokens, sy_error *error) {
  const int64_t limit = sy_longest_context(transformer);
  if (tokens <= limit) return sy_check_window(transformer, tokens, error);
  return sy_fail(error, SY_ERROR_INPUT,
                 "%" PRId64 " tokens are more than the model's context of %" PRId64, tokens, limit);
}
