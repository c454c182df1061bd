// Arrays, text, files and processes.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "tests/support/system.h"

extern "C" {
#include "base/array.h"
#include "base/files.h"
#include "base/process.h"
#include "base/random.h"
#include "base/text.h"
}

namespace {

using support::contains;
using support::Words;

class Base : public testing::Test {
 protected:
  Words names_in(const std::string &directory) {
    sy_strings list = {};
    support::check(sy_list_directory(directory.c_str(), &list, &error), error);
    const Words names(list.items, list.items + list.count);
    sy_strings_free(&list);
    return names;
  }

  support::Folder folder;
  sy_error error = {};
  sy_path path = {};
};

TEST_F(Base, AMessageCanWrapTheOneBefore) {
  sy_fail(&error, SY_ERROR_INPUT, "inner");
  EXPECT_EQ(sy_fail(&error, SY_ERROR_HARDWARE, "outer: %s", error.message), SY_ERROR_HARDWARE);
  EXPECT_STREQ(error.message, "outer: inner");
}

TEST_F(Base, AnArrayGrowsAndSurvivesAnImpossibleSize) {
  SY_ARRAY(int) list = {};
  for (int i = 0; i < 1000; i++) ASSERT_EQ(SY_PUSH(&list, i, &error), SY_OK);
  EXPECT_EQ(SY_RESERVE(&list, SIZE_MAX / 4, &error), SY_ERROR_ENVIRONMENT);
  EXPECT_EQ(list.count, 1000U);
  EXPECT_EQ(list.items[999], 999);
  free(list.items);
}

TEST_F(Base, RandomNumbersAreSplitMix64AndReachBothBounds) {
  sy_random random = {0};
  EXPECT_EQ(sy_random_next(&random), 0xe220a8397b1dcdafU);
  std::set<int64_t> seen;
  for (int i = 0; i < 100; i++) seen.insert(sy_random_range(&random, -1, 1));
  EXPECT_EQ(seen, (std::set<int64_t>{-1, 0, 1}));
}

TEST_F(Base, IntegersAreParsedStrictly) {
  int64_t value = 0;
  EXPECT_TRUE(sy_parse_integer("-9223372036854775808", &value));
  EXPECT_EQ(value, INT64_MIN);
  EXPECT_TRUE(sy_parse_integer("010", &value));
  EXPECT_EQ(value, 10);
  for (const char *bad : {"", "-", "+1", " 1", "1 ", "1.0", "0x10", "9223372036854775808"}) {
    EXPECT_FALSE(sy_parse_integer(bad, &value)) << bad;
  }
  EXPECT_EQ(sy_parse_bounded("9", 1, 8, "rows", &value, &error), SY_ERROR_INPUT);
  EXPECT_STREQ(error.message, "rows must be a whole number from 1 to 8, not '9'");
}

TEST_F(Base, AShellReadsQuotedWordsBack) {
  sy_text line = {};
  std::string expected;
  sy_text_printf(&line, "printf '[%%s]'");
  for (const char *word : {"plain-1.x", "", "a b", "it's", "$HOME `id` *", "a\nb", "~"}) {
    sy_text_append(&line, " ", 1);
    sy_text_quote(&line, word);
    expected += "[" + std::string(word) + "]";
  }
  EXPECT_TRUE(contains(line.data, " plain-1.x "));
  EXPECT_EQ(support::run({"sh", "-c", line.data}).out, expected);
  sy_text_free(&line);
}

TEST_F(Base, AListOfWordsServesAsArguments) {
  sy_strings list = {};
  sy_strings_add_words(&list, " b\ta \n");
  sy_strings_add(&list, "c %d", 1);
  EXPECT_EQ(Words(list.items, list.items + list.count), (Words{"b", "a", "c 1"}));
  EXPECT_EQ(list.items[list.count], nullptr);
  EXPECT_FALSE(sy_strings_contain(&list, "c"));
  sy_strings_free(&list);
}

TEST_F(Base, PathsJoinAndSplit) {
  const char *joins[][3] = {
      {"a", "b", "a/b"}, {"a/", "b", "a/b"}, {"a", "/b", "/b"}, {"", "b", "b"}};
  for (const auto &join : joins) {
    ASSERT_EQ(sy_path_join(&path, join[0], join[1], &error), SY_OK);
    EXPECT_STREQ(path.text, join[2]);
  }
  const char *parents[][2] = {{"a/b", "a"}, {"b", "."}, {"/b", "/"}};
  for (const auto &parent : parents) {
    sy_path_format(&path, &error, "%s", parent[0]);
    sy_path_to_parent(&path);
    EXPECT_STREQ(path.text, parent[1]);
  }
  EXPECT_EQ(sy_path_join(&path, std::string(4095, 'a').c_str(), "b", &error), SY_ERROR_INPUT);
}

TEST_F(Base, ReadingNamesTheFileAndTheCause) {
  sy_text text;
  const std::string file = folder.write("five", std::string("ab\0de", 5));
  ASSERT_EQ(sy_read_file(file.c_str(), 5, &text, &error), SY_OK);
  EXPECT_EQ(text.length, 5U);
  sy_text_free(&text);
  for (const std::string &bad :
       {file, folder / "absent", folder.path(), std::string("/dev/zero")}) {
    EXPECT_EQ(sy_read_file(bad.c_str(), 4, &text, &error), SY_ERROR_INPUT);
    EXPECT_TRUE(contains(error.message, bad)) << error.message;
  }
}

TEST_F(Base, AFileIsReplacedWholeOrNotAtAll) {
  const std::string file = folder.write("result", "old"), large(100000, 'x');
  sy_output output;
  ASSERT_EQ(sy_output_open(&output, file.c_str(), &error), SY_OK);
  fputs("half", output.stream);
  sy_output_discard(&output);

  rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small = {1000, usual.rlim_max};
  const auto handler = signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const sy_status full = sy_write_file(file.c_str(), large.data(), large.size(), &error);
  setrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, handler);
  EXPECT_EQ(full, SY_ERROR_ENVIRONMENT);
  EXPECT_EQ(support::read_file(file), "old");

  EXPECT_EQ(sy_write_file(file.c_str(), "new", 3, &error), SY_OK);
  EXPECT_EQ(support::read_file(file), "new");
  EXPECT_EQ(names_in(folder.path()), Words{"result"});
}

TEST_F(Base, RemovingATreeDoesNotFollowLinks) {
  const std::string kept = folder.write("kept/file", "");
  ASSERT_EQ(sy_make_directories((folder / "gone/a/b").c_str(), &error), SY_OK);
  ASSERT_EQ(symlink((folder / "kept").c_str(), (folder / "gone/a/link").c_str()), 0);
  for (int i = 0; i < 2; i++) EXPECT_EQ(sy_remove_tree((folder / "gone").c_str(), &error), SY_OK);
  EXPECT_EQ(names_in(folder.path()), Words{"kept"});
  EXPECT_TRUE(sy_is_file(kept.c_str()));
  EXPECT_EQ(sy_make_directories((kept + "/below").c_str(), &error), SY_ERROR_ENVIRONMENT);
}

TEST_F(Base, AProgramRunsInItsFolderWithItsOutputInAFile) {
  const std::string log = folder / "log";
  const char *arguments[] = {"sh", "-c", "cat; ls; echo \"$0\" >&2; exit 7", "$a b", nullptr};
  sy_command command = {arguments, folder.path().c_str(), log.c_str(), nullptr};
  int exit_code = 0;
  ASSERT_EQ(sy_process_run(&command, &exit_code, &error), SY_OK);
  EXPECT_EQ(exit_code, 7);
  EXPECT_EQ(support::read_file(log), "log\n$a b\n");

  arguments[2] = "kill -9 $$";
  ASSERT_EQ(sy_process_run(&command, &exit_code, &error), SY_OK);
  EXPECT_EQ(exit_code, 128 + SIGKILL);

  arguments[0] = "no-such-program";
  EXPECT_EQ(sy_process_run(&command, &exit_code, &error), SY_ERROR_ENVIRONMENT);
  EXPECT_TRUE(contains(error.message, "cannot start no-such-program")) << error.message;
}

TEST_F(Base, OnlyExecutableFilesAreFoundAsPrograms) {
  EXPECT_TRUE(sy_find_program("sh", &path));
  EXPECT_TRUE(sy_ends_with(path.text, "/sh"));
  EXPECT_FALSE(sy_find_program_if(
      "sh", [](const char *) { return false; }, &path));
  EXPECT_FALSE(sy_find_program(folder.write("text", "").c_str(), &path));
  EXPECT_FALSE(sy_find_program(folder.path().c_str(), &path));
}

}  // namespace
