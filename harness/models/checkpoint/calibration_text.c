// Turns calibration text into tokens, by taking the longest entry of the vocabulary that fits at
// each place. That differs from the model's own tokenizer in some rare words, which does no harm
// where only the sizes of the activations count.
#include <ctype.h>
#include <string.h>

#include "base/integers.h"
#include "base/random.h"
#include "base/text_file.h"
#include "harness/models/checkpoint/tokens.h"
#include "harness/models/transformer/json_file.h"

enum {
  FEWEST_TOKENS = 16,
  MOST_TOKENS = 4096,
  DECODER_SEQUENCE = 512,
  ENCODER_SEQUENCE = 6,  // short, since [CLS] and [SEP] then reach their largest values
  TASK_SEQUENCE = 24,    // a sentence
  LONGEST_ENTRY = 32,    // bytes
};

#define VOCABULARY_LIMIT ((size_t)64 << 20)
#define BYTE_LEVEL_SPACE "\xc4\xa0"
#define SENTENCE_PIECE_SPACE "\xe2\x96\x81"

static const char built_in_text[] =
    "The ferry left at six, before the fog had lifted, and Marta stood at the rail with her "
    "brother's letter in her coat. She had read it four times. \"You needn't come,\" it said, "
    "\"unless you want to see the orchard once more.\" Did she? A gull followed them as far as "
    "the lighthouse, then gave up.\n\n"
    "City officials said on Tuesday that the new bridge would cost $48.5 million, about 12% more "
    "than they estimated in March 2019. The mayor blamed the price of steel; her opponents, who "
    "hold 7 of the council's 15 seats, called for an audit.\n\n"
    "A leaf takes in carbon dioxide through small pores on its underside. When the soil is dry, "
    "these pores close, so the plant loses less water but also grows more slowly. Researchers "
    "have measured the effect in wheat, rice and maize (see Table 3).\n\n"
    "To make the soup, fry two onions in butter until they are soft. Add the potatoes, a bay leaf "
    "and enough stock to cover them, and simmer for 20 minutes. Don't let it boil!\n\n"
    "Q: Why does my program crash when the list is empty?\n"
    "A: You're reading items[0] before you check its length. Try this:\n"
    "def first(items):\n    return items[0] if items else None\n\n"
    "By the end of the seventeenth century the kingdom had lost most of its northern ports, and "
    "with them the taxes that paid its army. Historians still disagree about whether the king, a "
    "devout and stubborn man, understood how little time was left to him.\n\n"
    "\"Oh, I'm so sorry,\" said the old doctor, laughing. \"I thought you were somebody else. "
    "Well, come in, come in, and mind the cat.\" He was not at all what I had expected, and I "
    "liked him at once.\n\n"
    "The tenant shall keep the premises in good repair, and may not sublet them without the "
    "owner's written consent. Either party can end this agreement with thirty days' notice.\n\n"
    "We were two goals down at half-time, but honestly nobody panicked. It's a young team, they "
    "love to run, and the crowd was amazing. Next week we go to London - that will be harder.\n\n"
    "What do we owe to people who are not yet born? If their happiness matters as much as ours, "
    "then almost every choice that we make today is more serious than it seems.\n";

typedef struct {
  const json_t *entries;  // the token of each string; NULL without a vocabulary
  int64_t size;
  bool word_piece;
} vocabulary;

// -1 when there is none.
static int64_t token_of(const vocabulary *v, const char *entry) {
  const json_t *number = json_object_get(v->entries, entry);
  const int64_t token = json_is_integer(number) ? json_integer_value(number) : -1;
  return token >= 0 && token < v->size ? token : -1;
}

// A Unigram vocabulary is a list of [entry, score], in the order of the tokens.
static const json_t *entries_of(json_t *model) {
  const json_t *list = json_object_get(model, "vocab");
  if (!json_is_array(list)) return list;
  json_t *entries = json_object();
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *entry = json_string_value(json_array_get(json_array_get(list, i), 0));
    json_object_set_new(entries, entry, json_integer((json_int_t)i));
  }
  return json_object_set_new(model, "vocab", entries) == 0 ? entries : NULL;
}

// vocab.txt has an entry on each line, of which spaces at the end are no part.
static sy_status parse_lines(const char *text, json_t **entries, sy_error *error) {
  *entries = json_object();
  for (json_int_t token = 0; *entries != NULL && *text != '\0'; token++) {
    char entry[2 + LONGEST_ENTRY + 1];
    size_t length = strcspn(text, "\n");
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t')) length--;
    snprintf(entry, sizeof entry, "%.*s", (int)length, text);
    if (length < sizeof entry) json_object_set_new(*entries, entry, json_integer(token));
    text += strcspn(text, "\n");
    text += *text == '\n';
  }
  return *entries != NULL ? SY_OK : sy_out_of_memory(error);
}

// Reading vocab.txt for `bert` would change what its folders give.
static bool reads_list(const sy_checkpoint *checkpoint) {
  return checkpoint->transformer.family != &sy_bert_family;
}

// The entries are borrowed from *file.
static sy_status read_vocabulary(const sy_checkpoint *checkpoint, json_t **file, vocabulary *v,
                                 sy_error *error) {
  static const char *const names[] = {"tokenizer.json", "vocab.json", "vocab.txt"};
  const size_t count = reads_list(checkpoint) ? SY_LENGTH(names) : 2;
  v->size = checkpoint->transformer.vocabulary;
  for (size_t i = 0; i < count && *file == NULL; i++) {
    sy_path path;
    SY_AUTO(sy_text) text = {0};
    SY_TRY(sy_path_join(&path, checkpoint->tensors.folder.text, names[i], error));
    if (!sy_is_file(path.text)) continue;
    SY_TRY(i == 2 ? sy_read_text(path.text, &text, error)
                  : sy_read_file(path.text, VOCABULARY_LIMIT, &text, error));
    SY_TRY(i == 2
               ? parse_lines(sy_text_string(&text), file, error)
               : sy_parse_json_object(path.text, sy_text_string(&text), text.length, file, error));
    v->entries = i == 0 ? entries_of(json_object_get(*file, "model")) : *file;
  }
  if (json_object_size(v->entries) == 0) v->entries = NULL;
  v->word_piece = token_of(v, "[CLS]") >= 0;
  return SY_OK;
}

// A byte-level vocabulary shows each byte as a visible character: as itself where it is one in
// Latin-1, and the others in order from U+0100.
static void append_visible(sy_text *out, unsigned byte) {
  const unsigned code = byte <= 32                   ? 256 + byte
                        : byte >= 127 && byte <= 160 ? 256 + 33 + byte - 127
                        : byte == 173                ? 256 + 33 + 34
                                                     : byte;
  const char utf8[] = {(char)(code < 128 ? code : 0xc0 | code >> 6), (char)(0x80 | (code & 63))};
  sy_text_append(out, utf8, code < 128 ? 1 : 2);
}

// Spells the text as the vocabulary's entries do.
static void respell(const vocabulary *v, const char *text, sy_text *out) {
  const bool byte_level = token_of(v, BYTE_LEVEL_SPACE) >= 0;
  const bool sentence_piece = token_of(v, SENTENCE_PIECE_SPACE) >= 0;
  const bool uncased = token_of(v, "A") < 0;
  for (const unsigned char *c = (const unsigned char *)text; *c != '\0'; c++) {
    if (byte_level && !v->word_piece) {
      append_visible(out, *c);
    } else if (sentence_piece && *c == ' ') {
      sy_text_printf(out, SENTENCE_PIECE_SPACE);
    } else {
      sy_text_printf(out, "%c", uncased ? tolower(*c) : *c);
    }
  }
}

static bool is_letter(char c) { return isalnum((unsigned char)c) || (unsigned char)c >= 128; }

// Characters that the vocabulary lacks are skipped.
static sy_status tokenize(const vocabulary *v, const char *path, sy_tokens *tokens,
                          sy_error *error) {
  SY_AUTO(sy_text) file = {0};
  SY_AUTO(sy_text) text = {0};
  if (path != NULL) SY_TRY(sy_read_text(path, &file, error));
  respell(v, path != NULL ? sy_text_string(&file) : built_in_text, &text);
  SY_TRY(sy_text_status(&text, error));
  for (size_t at = 0; at < text.length && tokens->count < MOST_TOKENS;) {
    const char *here = text.data + at;
    const char *mark =
        v->word_piece && at > 0 && is_letter(here[-1]) && is_letter(*here) ? "##" : "";
    int64_t token = -1;
    int length = (int)sy_min(LONGEST_ENTRY, (int64_t)(text.length - at));
    for (; length > 0; length--) {
      char entry[2 + LONGEST_ENTRY + 1];
      snprintf(entry, sizeof entry, "%s%.*s", mark, length, here);
      token = token_of(v, entry);
      if (token >= 0) break;
    }
    if (token >= 0) SY_TRY(SY_PUSH(tokens, token, error));
    at += (size_t)sy_max(length, 1);
  }
  return SY_OK;
}

static sy_status gather(const sy_checkpoint *checkpoint, const vocabulary *v, const char *path,
                        const sy_notices *notices, sy_tokens *tokens, sy_error *error) {
  const char *folder = checkpoint->tensors.folder.text;
  if (path != NULL && v->entries == NULL) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--calibration needs a vocabulary, but %s has none in tokenizer.json%s", folder,
                   reads_list(checkpoint) ? ", vocab.json or vocab.txt" : " or vocab.json");
  }
  if (v->entries != NULL) SY_TRY(tokenize(v, path, tokens, error));
  if (tokens->count >= FEWEST_TOKENS) return SY_OK;
  if (path != NULL) {
    return sy_fail(
        error, SY_ERROR_INPUT,
        "%s: calibration needs %d tokens, and this text has %zu that are in the vocabulary of %s",
        path, FEWEST_TOKENS, tokens->count, folder);
  }
  sy_notify(notices, "warning: %s has no vocabulary for English, so calibration uses random tokens",
            folder);
  sy_random random = {1};
  while (tokens->count < DECODER_SEQUENCE) {
    SY_TRY(SY_PUSH(tokens, sy_random_range(&random, 0, v->size - 1), error));
  }
  return SY_OK;
}

// Sequences of one length, whose ends get the marks that the model was trained with.
static sy_pass cut(const sy_checkpoint *checkpoint, const vocabulary *v, sy_tokens *tokens) {
  const sy_transformer *model = &checkpoint->transformer;
  const bool writes_alone = sy_is_decoder(model) && !sy_has_encoder(model);
  const int64_t usual = writes_alone                  ? DECODER_SEQUENCE
                        : model->head == SY_HEAD_MEAN ? ENCODER_SEQUENCE
                                                      : TASK_SEQUENCE;
  const int64_t count = (int64_t)tokens->count;
  const int64_t sequences = sy_ceil_div(count, sy_clamp(sy_longest_context(model), 1, usual));
  const sy_pass pass = {sequences, count / sequences, 0};
  const bool closes = !writes_alone && model->family != &sy_bert_family;
  const int64_t first = token_of(v, v->word_piece ? "[CLS]" : "<s>");
  const int64_t last = v->word_piece ? token_of(v, "[SEP]") : closes ? token_of(v, "</s>") : -1;
  for (int64_t i = 0; i < sequences; i++) {
    if (first >= 0) tokens->items[i * pass.tokens] = first;
    if (last >= 0) tokens->items[(i + 1) * pass.tokens - 1] = last;
  }
  return pass;
}

sy_status sy_calibration_tokens(const sy_checkpoint *checkpoint, const char *text_path,
                                const sy_notices *notices, sy_tokens *tokens, sy_pass *pass,
                                sy_error *error) {
  json_auto_t *file = NULL;
  vocabulary v = {0};
  SY_TRY(read_vocabulary(checkpoint, &file, &v, error));
  SY_TRY(gather(checkpoint, &v, text_path, notices, tokens, error));
  *pass = cut(checkpoint, &v, tokens);
  return SY_OK;
}
