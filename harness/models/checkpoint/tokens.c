#include "harness/models/checkpoint/tokens.h"

#include <inttypes.h>
#include <string.h>

#include "base/integers.h"

static bool is_separator(char c) { return strchr(", \t[]", c) != NULL; }

static sy_status parse_token(const char *text, size_t length, int64_t vocabulary, int64_t *token,
                             sy_error *error) {
  char word[32];
  snprintf(word, sizeof word, "%.*s", (int)sy_min((int64_t)length, sizeof word), text);
  if (length >= sizeof word || !sy_parse_integer(word, token)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not a token's number", word);
  }
  if (*token >= 0 && *token < vocabulary) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "token %" PRId64 " is outside the vocabulary, which runs from 0 to %" PRId64,
                 *token, vocabulary - 1);
}

sy_status sy_tokens_parse(const char *text, size_t length, const sy_transformer *transformer,
                          sy_tokens *tokens, sy_error *error) {
  bool needs_token = true;
  for (size_t start = 0, end = 0; start < length; start = end) {
    while (end < length && !is_separator(text[end])) end++;
    if (end == start) {
      if (text[end] == ',' && needs_token) {
        return sy_fail(error, SY_ERROR_INPUT, "a comma has no token before it");
      }
      needs_token |= text[end++] == ',';
      continue;
    }
    int64_t token = 0;
    SY_TRY(parse_token(text + start, end - start, transformer->vocabulary, &token, error));
    SY_TRY(SY_PUSH(tokens, token, error));
    needs_token = false;
  }
  return tokens->count > 0 ? SY_OK : sy_fail(error, SY_ERROR_INPUT, "there are no tokens");
}

sy_status sy_check_context(const sy_transformer *transformer, int64_t tokens, sy_error *error) {
  const int64_t limit = sy_min(transformer->positions, SY_MAX_SUM_LENGTH);
  if (tokens <= limit) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%" PRId64 " tokens are more than the model's context of %" PRId64, tokens, limit);
}
