// Failures and notices: the two ways in which code that never prints speaks to the user.
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/notices.h"

sy_status sy_fail(sy_error *error, sy_status status, const char *format, ...) {
  sy_error fresh;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
  va_end(arguments);
  *error = fresh;
  return status;
}

sy_status sy_out_of_memory(sy_error *error) {
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "out of memory");
}

void sy_notify(const sy_notices *notices, const char *format, ...) {
  if (!notices->say) return;
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  notices->say(notices->context, line);
}
