// Folders, files and programs for tests. A failure throws, which fails the test.
#ifndef SY_TESTS_SUPPORT_SYSTEM_H
#define SY_TESTS_SUPPORT_SYSTEM_H

#include <optional>
#include <string>
#include <vector>

extern "C" {
#include "base/error.h"
}

namespace support {

using Words = std::vector<std::string>;

// Absolute paths of the checkout, and of the build folder that holds this test.
const std::string &root();
const std::string &build_dir();

void check(sy_status status, const sy_error &error);  // throws the message unless SY_OK

std::string read_file(const std::string &path);
void write_file(const std::string &path, const std::string &contents);  // makes its folders too
// Replaces the first `from` in a file, where it must occur.
void edit_file(const std::string &path, const std::string &from, const std::string &to);
bool contains(const std::string &text, const std::string &part);

// A new folder that is removed with this object.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder &) = delete;
  Folder &operator=(const Folder &) = delete;

  const std::string &path() const { return path_; }
  std::string operator/(const std::string &name) const { return path_ + "/" + name; }
  // Both return the path of what they made.
  std::string write(const std::string &name, const std::string &contents) const;
  std::string copy_rtl() const;

 private:
  std::string path_;
};

// Sets a variable of the environment while it lives.
class Variable {
 public:
  Variable(const char *name, const std::string &value);
  ~Variable();

 private:
  const char *name_;
  std::optional<std::string> old_;
};

// While it lives, models build in half the time and run slowly. It suits short runs of a model that
// no other test needs.
struct Unoptimized : Variable {
  Unoptimized() : Variable("SYSTOLE_CXXFLAGS", "-O0") {}
};

struct Result {
  int exit_code;
  std::string out, err;
};

// Both run in `directory`, or else in a temporary one that is gone when they return.
Result run(const Words &arguments, const std::string &directory = "");
Result systole(const Words &arguments, const std::string &directory = "");
Result systole(const Folder &folder, const std::string &line);

Words words(const std::string &line);  // splits at spaces
Words join(Words first, const Words &second);

}  // namespace support

#endif
