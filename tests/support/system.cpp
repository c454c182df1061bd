#include "tests/support/system.h"

#include <cstdint>
#include <cstdlib>
#include <stdexcept>

extern "C" {
#include "base/files.h"
#include "base/locate.h"
#include "base/process.h"
}

namespace support {
namespace {

std::string locate(sy_status (*finder)(sy_path *, sy_error *)) {
  sy_path path;
  sy_error error;
  check(finder(&path, &error), error);
  return path.text;
}

}  // namespace

const std::string &root() {
  static const std::string path = locate(sy_locate_data);
  return path;
}

const std::string &build_dir() {
  static const std::string program = locate(sy_locate_self);
  static const std::string path = program.substr(0, program.rfind("/tests/"));
  return path;
}

void check(sy_status status, const sy_error &error) {
  if (status != SY_OK) throw std::runtime_error(error.message);
}

std::string read_file(const std::string &path) {
  sy_text text;
  sy_error error;
  check(sy_read_file(path.c_str(), SIZE_MAX / 2, &text, &error), error);
  std::string contents(sy_text_string(&text), text.length);
  sy_text_free(&text);
  return contents;
}

void write_file(const std::string &path, const std::string &contents) {
  sy_path parent;
  sy_error error;
  check(sy_path_format(&parent, &error, "%s", path.c_str()), error);
  sy_path_to_parent(&parent);
  check(sy_make_directories(parent.text, &error), error);
  check(sy_write_file(path.c_str(), contents.data(), contents.size(), &error), error);
}

void edit_file(const std::string &path, const std::string &from, const std::string &to) {
  std::string contents = read_file(path);
  if (!contains(contents, from)) throw std::runtime_error(path + " does not contain " + from);
  write_file(path, contents.replace(contents.find(from), from.size(), to));
}

bool contains(const std::string &text, const std::string &part) {
  return text.find(part) != std::string::npos;
}

Folder::Folder() {
  const char *base = std::getenv("TMPDIR");
  const std::string prefix = std::string(base && *base ? base : "/tmp") + "/systole-test-";
  sy_path made;
  sy_error error;
  check(sy_make_temporary_directory(prefix.c_str(), &made, &error), error);
  path_ = made.text;
}

Folder::~Folder() {
  sy_error ignored;
  sy_remove_tree(path_.c_str(), &ignored);
}

std::string Folder::write(const std::string &name, const std::string &contents) const {
  write_file(*this / name, contents);
  return *this / name;
}

std::string Folder::copy_rtl() const {
  const Result copy = run({"cp", "-R", root() + "/rtl", path_});
  if (copy.exit_code != 0) throw std::runtime_error(copy.err);
  return *this / "rtl";
}

Variable::Variable(const char *name, const std::string &value) : name_(name) {
  if (const char *old = getenv(name)) old_ = old;
  setenv(name, value.c_str(), 1);
}

Variable::~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

Result run(const Words &arguments, const std::string &directory) {
  const Folder scratch;
  const std::string out = scratch / "stdout", err = scratch / "stderr";
  std::vector<const char *> list;
  for (const std::string &argument : arguments) list.push_back(argument.c_str());
  list.push_back(nullptr);
  const std::string &where = directory.empty() ? scratch.path() : directory;
  const sy_command command = {list.data(), where.c_str(), out.c_str(), err.c_str()};
  int exit_code = 0;
  sy_error error;
  check(sy_process_run(&command, &exit_code, &error), error);
  return {exit_code, read_file(out), read_file(err)};
}

Result systole(const Words &arguments, const std::string &directory) {
  return run(join({build_dir() + "/systole"}, arguments), directory);
}

Result systole(const Folder &folder, const std::string &line) {
  return systole(words(line), folder.path());
}

Words words(const std::string &line) {
  sy_strings list = {};
  sy_strings_add_words(&list, line.c_str());
  Words split(list.items, list.items + list.count);
  sy_strings_free(&list);
  return split;
}

Words join(Words first, const Words &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace support
