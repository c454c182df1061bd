// The Verilog of GHDL 2, which Debian 12 has, does not always mean what the VHDL does. It leaves
// out the `when others` of a selection, writes wide constants as strings and some operators in
// VHDL, forgets signs, and does not escape names. What a later GHDL writes correctly is left as it
// is.
#include <ctype.h>
#include <regex.h>
#include <string.h>

#include "base/integers.h"
#include "csim/verilator/model.h"
#include "harness/check_array/vhdl/vhdl.h"

#define OPERAND "([^ ]+)"

// Whole lines. A digit after % stands for that group.
static const struct {
  const char *pattern, *replacement;
} rewrites[] = {
    {"^(.* = \\$signed\\([^ ]+\\)) >> (.*)$", "%1 >>> %2"},
    {"^(.* = )" OPERAND " ([/%]) " OPERAND "; // s(div|rem)$", "%1$signed(%2) %3 $signed(%4);"},
    {"^(.* = )" OPERAND " % " OPERAND "; // smod$",
     "%1$signed(%2) % $signed(%3) + ($signed(%2) % $signed(%3) != 0 && "
     "($signed(%2) < 0) != ($signed(%3) < 0) ? $signed(%3) : 0);"},
    {"^ *" OPERAND " <= std_logic_vector\\(abs \\$signed\\(" OPERAND "\\)\\);$",
     "  assign %1 = $signed(%2) < 0 ? -%2 : %2;"},
    {"^ *" OPERAND " <= " OPERAND " when (.*) else " OPERAND ";$", "  assign %1 = %3 ? %2 : %4;"},
};
enum { REWRITES = SY_LENGTH(rewrites), GROUPS = 6 };

void sy_netlist_name(const char *name, size_t length, sy_text *text) {
  sy_text_printf(text, "\\");
  for (size_t i = 0; i < length; i++) sy_text_printf(text, "%c", tolower((unsigned char)name[i]));
  sy_text_printf(text, " ");
}

// Words that VHDL reserves cannot be names. The others are keywords only at the start of a line,
// and not if something is assigned to them.
static bool is_keyword(const char *line, const char *at, size_t length) {
  char word[16] = "";
  if (length < sizeof word) memcpy(word, at, length);
  if (sy_is_one_of(word, "begin|end|if|else|case|or|inout|posedge|negedge")) return true;
  const char *next = at + length + strspn(at + length, " ");
  const bool assigned = *next == '=' || *next == '<' || at[length] == '[';
  return at == line + strspn(line, " (") && !assigned &&
         sy_is_one_of(word,
                      "module|endmodule|input|output|wire|reg|localparam|assign|always|initial|"
                      "default|endcase");
}

static void add_words(const char *line, sy_text *text) {
  for (const char *at = line; *at;) {
    size_t length = strspn(at, SY_IDENTIFIER_CHARACTERS "'");
    const size_t bits = *at == '"' ? strspn(at + 1, "01XZ") : 0;
    if (bits > 0 && at[bits + 1] == '"') {
      sy_text_printf(text, "%zu'b%.*s", bits, (int)bits, at + 1);
      length = bits + 2;
    } else if (sy_starts_with(at, "/* ") && sy_ends_with(at, " */")) {
      // A place in the VHDL. Without its folder, a copy of the design shares the model.
      length = strlen(at);
      const char *name = at + length - 2;
      while (name > at + 3 && name[-1] != '/') name--;
      sy_text_printf(text, "/* %s", name);
    } else if (sy_starts_with(at, "//")) {
      length = strlen(at);
    } else if (length == 3 && sy_starts_with(at, "0'b")) {  // for a port with a null range
      sy_text_printf(text, "1'b0");
    } else if (isalpha((unsigned char)*at) && !is_keyword(line, at, length)) {
      sy_netlist_name(at, length, text);
    } else {
      length += length == 0;
      if (*at != '\\') sy_text_append(text, at, length);
    }
    at += length;
  }
  sy_text_append(text, "\n", 1);
}

static void rewrite(const regex_t *patterns, const char *line, sy_text *text) {
  regmatch_t groups[GROUPS];
  const bool may_match =
      strstr(line, "$signed") || strstr(line, "; // s") || strstr(line, " when ");
  for (size_t i = 0; may_match && i < REWRITES; i++) {
    if (regexec(&patterns[i], line, GROUPS, groups, 0) != 0) continue;
    for (const char *c = rewrites[i].replacement; *c; c++) {
      if (c[0] != '%' || !isdigit((unsigned char)c[1])) {
        sy_text_append(text, c, 1);
        continue;
      }
      const regmatch_t group = groups[*++c - '0'];
      sy_text_append(text, line + group.rm_so, (size_t)(group.rm_eo - group.rm_so));
    }
    return;
  }
  sy_text_printf(text, "%s", line);
}

// `arm` is the last line of a case statement, as "2'b01: n36_o <= a;". In VHDL the statement is
// "with s select n36_o <=", a line for each value, and one that ends in "when others;". Both
// netlists have their statements in the same order, so the search goes on from `*vhdl`.
static sy_status add_default(const char *arm, const char **vhdl, sy_text *text, sy_error *error) {
  const char *target = arm + strcspn(arm, ":");
  target += strspn(target, ": ");
  const int length = (int)strcspn(target, " ");
  SY_AUTO(sy_text) line = {0};
  sy_text_printf(&line, " select %.*s <=", length, target);
  const char *statement = strstr(*vhdl, sy_text_string(&line));
  const char *end = statement ? strstr(statement, " when others;") : NULL;
  if (!end) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "GHDL's netlists disagree on %.*s", length, target);
  }
  *vhdl = end;
  const char *value = end;
  while (value[-1] != '\n') value--;
  value += strspn(value, " ");
  sy_text_free(&line);
  sy_text_printf(&line, "      default: %.*s <= ", length, target);
  if (*value == '\'' || *value == '(') {  // '0', or (7 downto 0 => '0')
    sy_text_printf(&line, "'%c;", strchr(value, '\'')[1]);
  } else {
    sy_text_printf(&line, "%.*s;", (int)(end - value), value);
  }
  add_words(sy_text_string(&line), text);
  return sy_text_status(&line, error);
}

sy_status sy_mend_netlist(const char *verilog, const char *vhdl, sy_text *mended, sy_error *error) {
  regex_t patterns[REWRITES];
  size_t compiled = 0;
  while (compiled < REWRITES &&
         regcomp(&patterns[compiled], rewrites[compiled].pattern, REG_EXTENDED) == 0) {
    compiled++;
  }
  sy_status status = compiled == REWRITES ? SY_OK : sy_out_of_memory(error);
  SY_AUTO(sy_text) previous = {0};
  for (const char *at = verilog; status == SY_OK && *at; at += *at == '\n') {
    const size_t length = strcspn(at, "\n");
    SY_AUTO(sy_text) line = {0};
    sy_text_append(&line, at, length);
    at += length;
    const char *last = sy_text_string(&previous);
    if (sy_ends_with(sy_text_string(&line), " endcase") && !strstr(last, " default:")) {
      status = add_default(last, &vhdl, mended, error);
    }
    sy_text_free(&previous);
    rewrite(patterns, sy_text_string(&line), &previous);
    add_words(sy_text_string(&previous), mended);
    mended->failed |= line.failed || previous.failed;
  }
  while (compiled > 0) regfree(&patterns[--compiled]);
  return status;
}
