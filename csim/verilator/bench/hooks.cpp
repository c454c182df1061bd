#include "csim/verilator/bench/hooks.h"

#include <cstdio>
#include <cstring>
#include <initializer_list>

namespace sy {
namespace {

// Verilator's hooks take no context.
thread_local char reason[1024];
thread_local bool stopped, muted;

void stop(const char *file, int line, const char *what) {
  if (reason[0] == '\0') std::snprintf(reason, sizeof reason, "%s:%d: %s", file, line, what);
  stopped = true;
}

// An assertion prints "[time] %Error: file:line: text" just before it stops.
const char *assertion_text(const char *line) {
  const char *mark = line[0] == '[' ? std::strstr(line, "] %") : nullptr;
  if (mark == nullptr) return nullptr;
  for (const char *severity : {"] %Error: ", "] %Fatal: "}) {
    const size_t length = std::strlen(severity);
    if (std::strncmp(mark, severity, length) == 0) return mark + length;
  }
  return nullptr;
}

}  // namespace

int print_list(const char *format, va_list arguments) {
  if (muted) return 0;
  char line[sizeof reason];
  va_list copy;
  va_copy(copy, arguments);
  const int length = std::vsnprintf(line, sizeof line, format, copy);
  va_end(copy);
  const char *text = assertion_text(line);
  if (text == nullptr) return std::vfprintf(stderr, format, arguments);
  if (reason[0] == '\0') {
    std::snprintf(reason, sizeof reason, "%.*s", static_cast<int>(std::strcspn(text, "\n")), text);
  }
  return length;
}

int print(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = print_list(format, arguments);
  va_end(arguments);
  return length;
}

void mute() { muted = true; }

const char *stop_reason() { return stopped ? reason : nullptr; }

void forget_stop() {
  reason[0] = '\0';
  stopped = false;
}

}  // namespace sy

void vl_finish(const char *file, int line, const char *) { sy::stop(file, line, "$finish"); }

void vl_stop(const char *file, int line, const char *) { sy::stop(file, line, "$stop"); }

void vl_fatal(const char *file, int line, const char *, const char *message) {
  sy::stop(file != nullptr ? file : "", line, message);
  throw sy::Fatal{};
}
