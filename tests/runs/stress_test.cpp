// Commands that are killed, that meet in one folder, that have few cores, or that take long.
#include <gtest/gtest.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <utility>

#include "tests/support/machines.h"
#include "tests/support/system.h"

extern "C" {
#include "base/process.h"
#include "base/workers/pool.h"
}

namespace {

namespace fs = std::filesystem;
using support::contains;
using support::Folder;
using support::read_file;
using support::Words;

constexpr int kPatienceMs = 60000;  // only a failing test waits this long
const std::string kEndless =
    " gemm --m 60000 --n 60000 --k 60000 --backend predict --predictor cycle ";

bool eventually(const std::function<bool()> &holds) {
  for (int ms = 0; ms < kPatienceMs && !holds(); ms += 10) poll(nullptr, 0, 10);
  return holds();
}

// A systole that runs beside the test. It and all its descendants inherit the writing end of a
// pipe, which therefore ends when the last of them does.
class Background {
 public:
  Background(const Folder &folder, const std::string &line, const Words &variables = {})
      : log_(folder / "log") {
    Words words = support::join({"env"}, variables);
    words.push_back(support::build_dir() + "/systole");
    words = support::join(words, support::words(line));
    std::vector<const char *> arguments(words.size() + 1);
    for (size_t i = 0; i < words.size(); i++) arguments[i] = words[i].c_str();
    fs::remove(log_);
    if (pipe(ends_) != 0 || (process_ = fork()) < 0) throw std::runtime_error("cannot fork");
    if (process_ == 0) {  // not sy_process_start, whose own clearing up would hide a leak
      for (const int number : {SIGINT, SIGHUP}) signal(number, SIG_DFL);
      if (chdir(folder.path().c_str()) == 0 && freopen("log", "w", stderr)) {
        execvp(arguments[0], const_cast<char *const *>(arguments.data()));
      }
      _exit(127);
    }
    close(ends_[1]);
  }
  ~Background() {
    if (process_ > 0) end(SIGKILL);
    close(ends_[0]);
  }
  Background(const Background &) = delete;
  Background &operator=(const Background &) = delete;

  bool says(const std::string &part) const {
    return eventually([&] { return fs::exists(log_) && contains(read_file(log_), part); });
  }
  int end(int number) {
    int exit_code = 0;
    sy_error error;
    kill(process_, number);
    sy_process_wait(std::exchange(process_, 0), &exit_code, &error);
    return exit_code;
  }
  bool all_are_gone() const {
    pollfd end = {ends_[0], POLLIN};
    return poll(&end, 1, kPatienceMs) == 1;
  }

 private:
  std::string log_;
  int ends_[2] = {};
  pid_t process_ = 0;
};

// The tool starts a program of its own, and both are deaf to all but SIGKILL.
TEST(Killed, ABuildLeavesNoToolRunning) {
  const Folder folder;
  const std::string tool =
      folder.write("tool", "#!/bin/sh\ntrap '' TERM INT HUP\nsleep 100 &\ntouch '" +
                               folder / "started" + "'\nwait\n");
  fs::permissions(tool, fs::perms::owner_all);
  for (const char *line :
       {"run gemm --m 1 --n 1 --k 1", "sweep gemm --m 1,2 --n 1 --k 1", "regress --quick"}) {
    for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGKILL}) {
      fs::remove(folder / "started");
      Background command(folder, line, {"VERILATOR=" + tool, "SYSTOLE_CACHE=" + folder / "cache"});
      ASSERT_TRUE(eventually([&] { return fs::exists(folder / "started"); }))
          << read_file(folder / "log");
      EXPECT_EQ(command.end(number), 128 + number);
      ASSERT_TRUE(command.all_are_gone()) << line << ", after " << strsignal(number);
    }
  }
}

TEST(Killed, ASweepLeavesNoWorkerRunningAndItsFolderFree) {
  const Folder folder;
  Background sweep(folder, "sweep" + kEndless + "--jobs 1 --out s");
  ASSERT_TRUE(sweep.says("predicted"));
  sweep.end(SIGKILL);
  const auto next = support::words("run gemm --m 1 --n 1 --k 1 --backend predict --out s");
  EXPECT_EQ(support::systole(next, folder.path()).exit_code, 0);
  EXPECT_TRUE(sweep.all_are_gone());
}

// Progress shows that the workers have started.
TEST(Killed, ARunLeavesNoWorkerRunning) {
  const Folder folder;
  folder.write("long.csv", "Layer,M,N,K\na,600,600,600\nb,600,600,600\n");
  for (const int number : {SIGINT, SIGKILL}) {
    Background run(folder, "run topology long.csv --jobs 2" + support::small_machine(),
                   {"SYSTOLE_MESSAGES=json"});
    ASSERT_TRUE(run.says("share"));
    EXPECT_EQ(run.end(number), 128 + number);
    EXPECT_TRUE(run.all_are_gone());
  }
}

TEST(OneFolder, EveryCommandIsRefusedWhileAnotherWritesThere) {
  const Folder folder;
  const auto systole = [&](const std::string &line) {
    return support::systole(support::words(line), folder.path());
  };
  const std::string gemm = " gemm --m 1 --n 1 --k 1 --backend predict ";
  ASSERT_EQ(systole("sweep" + gemm + "--out shard").exit_code, 0);
  ASSERT_EQ(systole("run" + gemm + "--out d/gemm").exit_code, 0);
  fs::create_directory_symlink("d/gemm", folder / "link");
  const std::string before = read_file(folder / "link/summary.json");
  Background first(folder, "run" + kEndless + "--out d/gemm");
  ASSERT_TRUE(first.says("predicted"));
  for (const std::string &line :
       Words{"run" + gemm + "--out d/gemm", "run" + gemm + "--out link/", "demo --out link",
             "demo --backend predict --out d", "sweep" + gemm + "--out link",
             "regress --quick --out link", "merge shard --out link", "report link",
             "check-array " + support::root() + "/examples/arrays/plain.ini --out link"}) {
    const support::Result result = systole(line);
    EXPECT_EQ(result.exit_code, 2) << line;
    EXPECT_PRED2(contains, result.err, "another run is writing to");
  }
  EXPECT_EQ(read_file(folder / "link/summary.json"), before);
  EXPECT_EQ(systole("sweep" + gemm + "--shard 0/2 --out d/gemm/shards/0").exit_code, 0);
  EXPECT_EQ(systole("run" + gemm + "--out d/beside").exit_code, 0);
}

TEST(OneFolder, BadInputLeavesNoNewFolderAndRemovesNoOldOne) {
  const Folder folder;
  fs::create_directory(folder / "old");
  for (const std::string out : {"old", "old/a/b/"}) {
    const auto line = support::words("run topology none.csv --backend predict --out " + out);
    EXPECT_EQ(support::systole(line, folder.path()).exit_code, 2);
    EXPECT_TRUE(fs::is_empty(folder / "old"));
  }
}

TEST(Progress, APredictionOfManyShortLayersReportsOnTheWholeList) {
  const Folder folder;
  std::string layers = "Layer,M,N,K\n";
  for (int i = 0; i < 20000; i++) layers += "l," + std::to_string(200 + i % 100) + ",500,500\n";
  folder.write("many.csv", layers);
  const Background run(folder, "run topology many.csv --backend predict");
  EXPECT_TRUE(run.says(" instructions in "));
  EXPECT_TRUE(run.says("% done, about "));
}

#ifdef __linux__
TEST(Jobs, OneAllowedCoreMeansOneTaskAtATime) {
  cpu_set_t all, one;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  EXPECT_EQ(sy_core_count(), static_cast<size_t>(CPU_COUNT(&all)));
  CPU_ZERO(&one);
  CPU_SET(static_cast<size_t>(sched_getcpu()), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  std::string events;
  sy_pool pool = {0, 3};
  pool.wanted = [](void *log, size_t) {
    return !(*static_cast<std::string *>(log) += "(").empty();
  };
  pool.work = [](void *, size_t) { return json_object(); };
  pool.done = [](void *log, size_t, json_t *, const char *, sy_error *) {
    *static_cast<std::string *>(log) += ")";
    return SY_OK;
  };
  pool.context = &events;
  sy_error error;
  EXPECT_EQ(sy_pool_run(&pool, &error), SY_OK);
  sched_setaffinity(0, sizeof all, &all);
  EXPECT_EQ(events, "()()()");
}
#endif

}  // namespace
