// The limit on the cache's size, on items that the tests make up.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "tests/support/system.h"

extern "C" {
#include "csim/verilator/cache.h"
}

namespace {

namespace fs = std::filesystem;
using support::Variable;

class Cache : public testing::Test {
 protected:
  static sy_digest key(char digit) {
    sy_digest made = {};
    std::string(32, digit).copy(made.text, 32);
    return made;
  }

  static std::string name(char digit, const std::string &suffix) {
    return "verilated/" + std::string(key(digit).text) + "." + suffix;
  }

  // The file, and the folders that it lies in, were last used that many hours ago.
  void add(const std::string &file, size_t kib, int hours) {
    fs::path path = folder.write(file, std::string(kib << 10, 'x'));
    for (; path != folder.path(); path = path.parent_path()) {
      fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(hours));
    }
  }

  // The first digits of the items that are left.
  std::string trim() {
    sy_cache_trim(&cache);
    std::string left;
    for (const auto &entry : fs::directory_iterator(cache.folder.text)) {
      const char digit = entry.path().filename().string()[0];
      if (left.find(digit) == std::string::npos) left += digit;
    }
    std::sort(left.begin(), left.end());
    return left;
  }

  void SetUp() override { support::check(sy_cache_open(&cache, &error), error); }

  support::Folder folder;
  const Variable place{"SYSTOLE_CACHE", folder.path()}, limit{"SYSTOLE_CACHE_MIB", "1"};
  sy_cache cache = {};
  sy_error error = {};
};

TEST_F(Cache, DropsWhatWentUnusedForLongest) {
  add(name('a', "so"), 400, 1);
  add(name('b', "so"), 400, 3);
  add(name('b', "manifest"), 1, 3);
  EXPECT_EQ(trim(), "ab");
  add(name('c', "so"), 400, 2);
  EXPECT_EQ(trim(), "ac");
  const sy_digest used = key('c');
  sy_cache_lock lock = sy_cache_use(&cache, &used);
  sy_cache_lock_close(&lock);
  add(name('d', "so"), 400, 0);
  EXPECT_EQ(trim(), "cd");
}

TEST_F(Cache, CountsLeftoversAndEmptyFiles) {
  add(name('a', "build/attempt/obj/unit.cpp"), 1100, 1);
  add(name('b', "inputs.123-0.partial"), 1100, 2);
  EXPECT_EQ(trim(), "");
  for (int i = 0; i < 300; i++) add(name('c', std::to_string(i)), 0, 1);
  EXPECT_EQ(trim(), "");
}

TEST_F(Cache, KeepsWhatIsLocked) {
  const sy_digest used = key('a'), built = key('b');
  const sy_notices silent = {};
  sy_cache_lock use = sy_cache_use(&cache, &used), turn;
  support::check(sy_cache_take_turn(&cache, &built, &silent, "", &turn, &error), error);
  for (const char digit : {'a', 'b', 'c'}) add(name(digit, "so"), 1100, 1);
  EXPECT_EQ(trim(), "ab");
  sy_cache_lock_close(&use);
  EXPECT_EQ(trim(), "b");
  sy_cache_lock_close(&turn);
  EXPECT_EQ(trim(), "");
}

TEST_F(Cache, LeavesTheUsersFilesAlone) {
  const std::string users[] = {std::string(32, 'a') + ".so", "verilated/notes.txt", "rtl/top.sv"};
  for (const std::string &file : users) add(file, 1100, 9);
  add(name('b', "build/log"), 1, 2);
  fs::create_directory_symlink(folder / "rtl", folder / name('b', "build/rtl"));
  EXPECT_EQ(trim(), "bn");
  add(name('b', "build/log"), 1100, 2);
  EXPECT_EQ(trim(), "n");
  for (const std::string &file : users) EXPECT_TRUE(fs::exists(folder / file)) << file;
}

TEST_F(Cache, RefusesABadLimit) {
  for (const char *value : {"0", "-1", "2G", "1.5", "99999999999999"}) {
    const Variable bad("SYSTOLE_CACHE_MIB", value);
    EXPECT_EQ(sy_cache_open(&cache, &error), SY_ERROR_INPUT) << value;
    EXPECT_TRUE(support::contains(error.message, "SYSTOLE_CACHE_MIB")) << error.message;
  }
}

}  // namespace
