// The text form of programs. Both directions walk the table's fields, so a new field needs no code.
#include "golden/isa/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "golden/isa/format.h"

// The first two parts, the header and the opcode's own format, share the instruction's first line.
enum { FIRST_LINE_PARTS = 2 };

// These follow from the lines themselves, and are never written out.
static bool is_implied(const sy_field *field) {
  return sy_is_one_of(field->name, "opcode|words|inputs|steps");
}

static int64_t default_value(const sy_field *field) {
  return sy_starts_with(field->name, "wait_") ? SY_NO_WAIT : 0;
}

// A few fields read better when they are always there.
static bool is_shown(const sy_field *field, int64_t value) {
  if (is_implied(field)) return false;
  return value != default_value(field) ||
         sy_is_one_of(field->name, "dram|sram|traffic|a|w|acc|type|address|function");
}

static void print_fields(const sy_instruction *instruction, const sy_part *part, sy_text *text) {
  for (size_t i = 0; i < part->format->field_count; i++) {
    const sy_field *field = &part->format->fields[i];
    const int64_t value = sy_field_get(instruction, part, field);
    if (!is_shown(field, value)) continue;
    if (value >= 0 && value < field->name_count) {
      sy_text_printf(text, " %s=%s", field->name, field->names[value]);
    } else {
      sy_text_printf(text, " %s=%" PRId64, field->name, value);
    }
  }
}

static bool is_result_operand(const sy_part *part) {
  return part->offset >= offsetof(sy_instruction, out) &&
         part->offset < offsetof(sy_instruction, in);
}

// An operand that the instruction does not use is left out, unless some field of it is set.
static bool is_left_out(const sy_instruction *instruction, const sy_part *part) {
  static const sy_operand zero;
  const bool used = part->offset == offsetof(sy_instruction, out)
                        ? instruction->vector.store
                        : instruction->vector.reduction != SY_REDUCTION_NONE;
  return is_result_operand(part) && !used &&
         !memcmp((const char *)instruction + part->offset, &zero, sizeof zero);
}

void sy_instruction_print(const sy_instruction *instruction, sy_text *text) {
  sy_part parts[SY_MAX_PARTS];
  const size_t count = sy_instruction_parts(instruction, parts);
  sy_text_printf(text, "%s", sy_opcode_names[count > 1 ? instruction->header.opcode : 0]);
  for (size_t i = 0; i < count; i++) {
    if (is_left_out(instruction, &parts[i])) continue;
    if (i >= FIRST_LINE_PARTS) sy_text_printf(text, "\n  %s", parts[i].name);
    print_fields(instruction, &parts[i], text);
  }
  sy_text_printf(text, "\n");
}

sy_status sy_program_print(const uint64_t *words, size_t count, sy_text *text, sy_error *error) {
  sy_text_printf(text, "%s\n", SY_PROGRAM_TEXT_HEAD);
  for (size_t at = 0, index = 0; at < count; index++) {
    sy_instruction instruction;
    if (sy_decode(words + at, count - at, &instruction, error) != SY_OK) {
      return sy_fail(error, SY_ERROR_INPUT, "instruction %zu is illegal: %s", index,
                     error->message);
    }
    sy_text_printf(text, "# %zu\n", index);
    sy_instruction_print(&instruction, text);
    at += (size_t)instruction.header.words;
  }
  return sy_text_status(text, error);
}

typedef struct {
  const sy_sink *sink;
  bool has_head;
  size_t line;                 // where a failure is reported
  sy_instruction instruction;  // being read, unless its opcode is `invalid`
  size_t instruction_line;
  unsigned result_operands;  // a bit for each of out, low and high that it has had
} parser;

// Cuts the next word out of a line. Returns NULL at its end.
static char *next_word(char **rest) {
  static const char blanks[] = " \t\r";
  char *word = *rest + strspn(*rest, blanks);
  *rest = word + strcspn(word, blanks);
  if (**rest) *(*rest)++ = '\0';
  return *word ? word : NULL;
}

static bool parse_number(const char *word, int64_t *value) {
  if (!sy_starts_with(word, "0x")) return sy_parse_integer(word, value);
  if (!isxdigit((unsigned char)word[2])) return false;
  char *end = NULL;
  errno = 0;
  *value = strtoll(word, &end, 16);
  return !errno && !*end;
}

static sy_status parse_name(const sy_field *field, const char *word, int64_t *value,
                            sy_error *error) {
  for (*value = 0; *value < field->name_count; ++*value) {
    if (!strcmp(word, field->names[*value])) return SY_OK;
  }
  sy_fail(error, SY_ERROR_INPUT, "%s cannot be '%.40s'. It is one of:", field->name, word);
  for (int64_t i = 0; i < field->name_count; i++) {
    sy_fail(error, SY_ERROR_INPUT, "%s %s", error->message, field->names[i]);
  }
  return SY_ERROR_INPUT;
}

static sy_status parse_value(const sy_field *field, const char *word, int64_t *value,
                             sy_error *error) {
  if (field->names) return parse_name(field, word, value, error);
  if (parse_number(word, value) && *value >= sy_field_lowest(field) &&
      *value <= sy_field_highest(field)) {
    return SY_OK;
  }
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s must be an integer from %" PRId64 " to %" PRId64 ", not '%.40s'", field->name,
                 sy_field_lowest(field), sy_field_highest(field), word);
}

// `given` has a bit for each field of the parts that the line has already set.
static sy_status parse_field(parser *p, const sy_part *parts, size_t count, char *word,
                             uint64_t *given, sy_error *error) {
  char *equals = strchr(word, '=');
  if (!equals) return sy_fail(error, SY_ERROR_INPUT, "expected FIELD=VALUE, not '%.40s'", word);
  *equals = '\0';
  uint64_t bit = 1;
  for (const sy_part *part = parts; part < parts + count; part++) {
    for (size_t i = 0; i < part->format->field_count; i++, bit <<= 1) {
      const sy_field *field = &part->format->fields[i];
      if (strcmp(word, field->name) != 0 || is_implied(field)) continue;
      if (*given & bit) return sy_fail(error, SY_ERROR_INPUT, "%s is given twice", word);
      *given |= bit;
      int64_t value = 0;
      SY_TRY(parse_value(field, equals + 1, &value, error));
      sy_field_set(&p->instruction, part, field, value);
      return SY_OK;
    }
  }
  return sy_fail(error, SY_ERROR_INPUT, "%s has no field '%.40s'", parts[count - 1].name, word);
}

static sy_status parse_fields(parser *p, const sy_part *parts, size_t count, char *rest,
                              sy_error *error) {
  uint64_t given = 0;
  for (char *word = next_word(&rest); word; word = next_word(&rest)) {
    SY_TRY(parse_field(p, parts, count, word, &given, error));
  }
  return SY_OK;
}

// Hands over the instruction being read, if there is one.
static sy_status finish_instruction(parser *p, sy_error *error) {
  if (p->instruction.header.opcode == SY_OPCODE_INVALID) return SY_OK;
  const size_t line = p->line;
  p->line = p->instruction_line;
  uint64_t words[SY_MAX_INSTRUCTION_WORDS];
  SY_TRY(sy_encode(&p->instruction, words, error));
  SY_TRY(sy_decode(words, SY_MAX_INSTRUCTION_WORDS, &p->instruction, error));
  SY_TRY(p->sink->put(p->sink->context, &p->instruction, error));
  p->line = line;
  return SY_OK;
}

static sy_status start_instruction(parser *p, int64_t opcode, char *rest, sy_error *error) {
  SY_TRY(finish_instruction(p, error));
  p->instruction = (sy_instruction){.header = {.opcode = opcode}};
  p->instruction_line = p->line;
  p->result_operands = 0;
  sy_part parts[SY_MAX_PARTS];
  sy_instruction_parts(&p->instruction, parts);
  for (size_t i = 0; i < parts[0].format->field_count; i++) {
    const sy_field *field = &parts[0].format->fields[i];
    if (!is_implied(field)) sy_field_set(&p->instruction, &parts[0], field, default_value(field));
  }
  return parse_fields(p, parts, FIRST_LINE_PARTS, rest, error);
}

// Makes room for an input or a step, if the line starts with one.
static sy_status count_part(sy_vector *vector, const char *name, sy_error *error) {
  if (!strcmp(name, "step")) {
    if (vector->steps++ < SY_MAX_STEPS) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "an instruction has at most %d steps", SY_MAX_STEPS);
  }
  for (int64_t i = 0; i < SY_MAX_INPUTS; i++) {
    if (strcmp(name, sy_source_names[SY_SOURCE_IN0 + i]) != 0) continue;
    if (vector->inputs++ == i) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "%s is out of order: inputs count up from in0", name);
  }
  return SY_OK;
}

static sy_status parse_vector_part(parser *p, const char *name, char *rest, sy_error *error) {
  SY_TRY(count_part(&p->instruction.vector, name, error));
  sy_part parts[SY_MAX_PARTS];
  for (size_t i = sy_instruction_parts(&p->instruction, parts); i-- > FIRST_LINE_PARTS;) {
    if (strcmp(name, parts[i].name) != 0) continue;
    if (is_result_operand(&parts[i])) {
      if (p->result_operands >> i & 1) {
        return sy_fail(error, SY_ERROR_INPUT, "%s is given twice", name);
      }
      p->result_operands |= 1U << i;
    }
    return parse_fields(p, &parts[i], 1, rest, error);
  }
  return sy_fail(error, SY_ERROR_INPUT, "'%.40s' is no opcode, operand or step", name);
}

static sy_status parse_head(parser *p, const char *first, char *rest, sy_error *error) {
  const char *version = next_word(&rest);
  if (strcmp(first, "systole-program") != 0 || !version || next_word(&rest)) {
    return sy_fail(error, SY_ERROR_INPUT, "a program starts with '%s'", SY_PROGRAM_TEXT_HEAD);
  }
  if (strcmp(version, "1") != 0) {
    return sy_fail(error, SY_ERROR_INPUT, "the program is in format %.20s, and this build reads 1",
                   version);
  }
  p->has_head = true;
  return SY_OK;
}

static sy_status parse_line(parser *p, char *line, sy_error *error) {
  line[strcspn(line, "#")] = '\0';
  const char *first = next_word(&line);
  if (!first) return SY_OK;
  if (!p->has_head) return parse_head(p, first, line, error);
  for (int64_t opcode = SY_OPCODE_LOAD; opcode < SY_OPCODE_COUNT; opcode++) {
    if (!strcmp(first, sy_opcode_names[opcode])) return start_instruction(p, opcode, line, error);
  }
  if (p->instruction.header.opcode == SY_OPCODE_VECTOR) {
    return parse_vector_part(p, first, line, error);
  }
  return sy_fail(error, SY_ERROR_INPUT, "'%.40s' is no opcode", first);
}

// Cuts up `text`, which a zero byte follows.
static sy_status parse_lines(parser *p, char *text, size_t length, sy_error *error) {
  const char *end = text + length;
  if (sy_starts_with(text, "\xef\xbb\xbf")) text += 3;  // an editor's byte order mark
  for (p->line = 1; text < end; p->line++) {
    char *newline = text + strcspn(text, "\n");
    if (newline < end && !*newline) {
      return sy_fail(error, SY_ERROR_INPUT, "a zero byte: a program must be UTF-8 text");
    }
    *newline = '\0';
    SY_TRY(parse_line(p, text, error));
    text = newline + 1;
  }
  if (p->has_head) return finish_instruction(p, error);
  p->line = 1;
  return sy_fail(error, SY_ERROR_INPUT, "a program starts with '%s'", SY_PROGRAM_TEXT_HEAD);
}

sy_status sy_program_parse(const char *text, size_t length, const char *name, const sy_sink *sink,
                           sy_error *error) {
  SY_AUTO(sy_text) copy = {0};
  sy_text_append(&copy, text, length);
  SY_TRY(sy_text_status(&copy, error));
  parser p = {.sink = sink};
  const sy_status status = parse_lines(&p, copy.data, length, error);
  return status == SY_OK ? SY_OK
                         : sy_fail(error, status, "%s:%zu: %s", name, p.line, error->message);
}
