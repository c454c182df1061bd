// Helps callers to fill a model's spec.
#include <string.h>

#include "csim/verilator/model.h"

void sy_model_spec_free(sy_model_spec *spec) {
  sy_strings_free(&spec->sources);
  sy_strings_free(&spec->include_dirs);
  sy_strings_free(&spec->defines);
  sy_strings_free(&spec->flags);
  sy_strings_free(&spec->bench);
}

size_t sy_identifier_length(const char *text) {
  return strchr("0123456789$", text[0]) ? 0 : strspn(text, SY_IDENTIFIER_CHARACTERS);
}

sy_status sy_add_define(sy_strings *defines, const char *define, sy_error *error) {
  const size_t length = sy_identifier_length(define);
  if (length == 0 || (define[length] != '\0' && define[length] != '=')) {
    return sy_fail(error, SY_ERROR_INPUT, "a macro is NAME or NAME=VALUE, not '%s'", define);
  }
  sy_strings_add(defines, "%s", define);
  return SY_OK;
}
