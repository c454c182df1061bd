// The model builder and its cache, on a design small enough to build in a second.
#include <gtest/gtest.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <memory>

#include "tests/support/system.h"

extern "C" {
#include "base/process.h"
#include "csim/verilator/model.h"
}

namespace {

namespace fs = std::filesystem;
using support::contains;
using support::Folder;
using support::Variable;

constexpr char kDesign[] = R"(`include "constants/offset.svh"
module adder #(parameter int Scale = 1) (input logic clk_i, input int x_i, output int y_o);
  if (Scale < 0) begin : g_bad_scale
    $error("Scale must not be negative");
  end
  always_ff @(posedge clk_i) begin
    y_o <= x_i * Scale + `OFFSET;
    if (x_i == 11) $display("eleven");
    if (x_i == 12) $finish;
    not_13 : assert (x_i != 13) else $error("unlucky");
  end
  /* verilator lint_off UNOPTFLAT */
  logic ring;
  assign ring = x_i == 14 && !ring;
  always_ff @(posedge ring) $write("");
endmodule
)";

constexpr char kBench[] = R"(#include "csim/verilator/bench/sim.h"
SY_MODEL_EXPORT int sy_model_entry(int x, const char **stopped) {
  sy::Sim sim;
  sim.top.x_i = x;
  for (int level : {0, 1}) {
    sim.top.clk_i = level;
    sim.eval();
  }
  *stopped = sim.stopped();
  return sim.top.y_o;
}
)";

std::string write_script(const Folder &folder, const std::string &name, const std::string &body) {
  const std::string path = folder.write(name, "#!/bin/sh\n" + body);
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

pid_t in_child(const std::function<bool()> &work) {
  const pid_t child = fork();
  if (child == 0) {
    setpgid(0, 0);
    _exit(work() ? 0 : 1);
  }
  return child;
}

bool succeeds(pid_t child) {
  int state = -1;
  return waitpid(child, &state, 0) == child && state == 0;
}

// The tests share one cache, which starts empty, so that Verilator's runtime is compiled once.
class Model : public testing::Test {
 protected:
  // A script in front of Verilator logs each translation, and waits while the file "hold" exists.
  static void SetUpTestSuite() {
    shared = std::make_unique<Folder>();
    sy_path real;
    ASSERT_TRUE(sy_find_program(getenv("VERILATOR") ? getenv("VERILATOR") : "verilator", &real));
    const std::string body = "here=$(dirname \"$0\")\necho \"$1\" >> \"$here/calls\"\n'" +
                             std::string(real.text) +
                             "' \"$@\" || exit\n"
                             "while [ \"$1\" = --cc ] && [ -e \"$here/hold\" ]; do\n"
                             "  touch \"$here/held\"; sleep 1\ndone\n";
    // One in front of the compiler copies each unit of the model that it gets to "compiled".
    const std::string copy =
        "for word; do case $word in fast*.cpp | slow.cpp)\n"
        "  cat $word >> \"$(dirname \"$0\")/compiled\"; esac; done\n"
        "exec " +
        std::string(getenv("CXX") ? getenv("CXX") : "c++") + " \"$@\"\n";
    compiler = std::make_unique<Variable>("CXX", write_script(*shared, "compiler", copy));
    verilator = std::make_unique<Variable>("VERILATOR", write_script(*shared, "verilator", body));
  }
  static void TearDownTestSuite() {
    compiler.reset();
    verilator.reset();
    shared.reset();
  }

  void SetUp() override {
    shared->write("calls", "");
    design = folder.write("my design/adder.sv", kDesign);
    set_offset(100);
  }

  void set_offset(int offset) {
    folder.write("my design/constants/offset.svh",
                 "`define OFFSET " + std::to_string(offset) + "\n");
  }

  sy_status load() {
    sy_model_spec spec = {};
    spec.title = "the adder";
    spec.top = "adder";
    spec.data_dir = support::root().c_str();
    spec.generated_name = "bench.cpp";
    spec.generated_text = kBench;
    spec.incremental = incremental;
    spec.quick_build = !incremental;
    const Variable own_cache("SYSTOLE_CACHE", cache);
    spec.source_dir = source_dir.c_str();
    if (listed) spec.list = "adder.f";
    if (!listed) sy_strings_add(&spec.sources, "%s", design.c_str());
    sy_strings_add_words(&spec.flags, parameters.c_str());
    const sy_status status = sy_model_load(&spec, &model, &error);
    sy_model_spec_free(&spec);
    return status;
  }

  int compute(int x) {
    support::check(load(), error);
    using Entry = int (*)(int, const char **);
    return reinterpret_cast<Entry>(const_cast<void *>(model.entry))(x, &stopped);
  }

  static std::string calls() { return support::read_file(*shared / "calls"); }

  std::vector<fs::path> cached(const std::string &extension) const {
    std::vector<fs::path> paths;
    for (const auto &entry : fs::directory_iterator(cache + "/verilated")) {
      if (entry.path().extension() == extension) paths.push_back(entry.path());
    }
    return paths;
  }

  static constexpr char kOneBuild[] = "--version\n--cc\n";
  static inline std::unique_ptr<Folder> shared;
  static inline std::unique_ptr<Variable> verilator, compiler;
  Folder folder;
  std::string design, parameters, cache = *shared / "a cache";
  std::string source_dir = folder / "my design";
  bool listed = false;  // the sources are those of adder.f
  bool incremental = false;
  sy_model model = {};
  sy_error error = {};
  const char *stopped = nullptr;
};

TEST_F(Model, EightProcessesOnAnEmptyCacheBuildOnce) {
  fs::remove_all(cache);
  std::vector<pid_t> children;
  for (int i = 0; i < 8; i++) children.push_back(in_child([&] { return compute(i) == 100 + i; }));
  for (const pid_t child : children) EXPECT_TRUE(succeeds(child));
  EXPECT_EQ(calls(), kOneBuild);
  EXPECT_EQ(cached(".so").size(), 1U);
  EXPECT_TRUE(cached(".build").empty());
}

TEST_F(Model, ALookUpStartsNothingWhereverTheSourcesAre) {
  ASSERT_EQ(compute(1), 101);
  const std::string hash = model.rtl_hash.text;
  shared->write("calls", "");
  fs::rename(folder / "my design", folder / "moved");
  design = folder / "moved/adder.sv";
  EXPECT_EQ(compute(2), 102);
  EXPECT_EQ(calls(), "");
  EXPECT_EQ(model.rtl_hash.text, hash);
  EXPECT_EQ(model.verilator[0], '5');
}

TEST_F(Model, AnIncludedFileAndAParameterSelectTheModel) {
  ASSERT_EQ(compute(2), 102);
  const std::string hash = model.rtl_hash.text;
  parameters = "-GScale=3";
  EXPECT_EQ(compute(2), 106);
  EXPECT_EQ(model.rtl_hash.text, hash);
  set_offset(200);
  EXPECT_EQ(compute(2), 206);
  EXPECT_NE(model.rtl_hash.text, hash);
}

TEST_F(Model, FollowsAnIncludeThatAMacroNames) {
  support::edit_file(design, "`include \"constants/offset.svh\"",
                     "`define FILE \"named.svh\"\n`include `FILE");
  for (const int offset : {7, 8}) {
    folder.write("my design/named.svh", "`define OFFSET " + std::to_string(offset) + "\n");
    EXPECT_EQ(compute(0), offset);
  }
}

TEST_F(Model, NoticesAHeaderThatHidesAnother) {
  support::edit_file(design, "constants/offset.svh", "offset.svh");
  folder.write("my design/adder.f", "+incdir+first\n+incdir+constants\nadder.sv\n");
  listed = true;
  ASSERT_EQ(compute(1), 101);
  folder.write("my design/first/offset.svh", "`define OFFSET 7\n");
  EXPECT_EQ(compute(1), 8);
}

TEST_F(Model, OfTwoHeadersWithOneNameTakesThatBesideTheSource) {
  support::edit_file(design, "constants/offset.svh", "offset.svh");
  fs::rename(design, folder / "my design/constants/adder.sv");
  folder.write("my design/offset.svh", "`define OFFSET 7\n");
  folder.write("my design/adder.f", "constants/adder.sv\n");
  listed = true;
  EXPECT_EQ(compute(1), 101);
}

TEST_F(Model, VerilatorReadsTheList) {
  listed = true;
  support::edit_file(design, "`OFFSET;", "`OFFSET + `A + `B + one + two;");
  support::edit_file(design, "  if (Scale",
                     "  int one, two; first u1(one); second u2(two);\n  if (Scale");
  const auto module = [&](const std::string &path, const std::string &name, int value) {
    folder.write(path, "module " + name + "(output int y); assign y = " + std::to_string(value) +
                           "; endmodule\n");
  };
  module("library/first.sv", "first", 1000);
  module("cells/all.v", "second", 10000);
  module("spare/all.v", "second", 30000);
  folder.write("my design/adder.f",
               "# ours\n+define+A=1+B=10 /* two\nmacros */ -y ../library // found by name\n"
               "-F more/more.f -Wno-WIDTH\n");
  folder.write("my design/more/more.f", "-v ${ADDER_CELLS}/all.v\n\"../adder.sv\"\n");
  const Variable cells("ADDER_CELLS", folder / "cells");
  EXPECT_EQ(compute(0), 11111);
  shared->write("calls", "");
  EXPECT_EQ(compute(1), 11112);
  EXPECT_EQ(calls(), "");

  // Each of these lies outside the list's folder, or is no Verilog.
  const std::string hash = model.rtl_hash.text;
  module("library/first.sv", "first", 2000);
  EXPECT_EQ(compute(0), 12111);
  EXPECT_NE(model.rtl_hash.text, hash);
  const Variable spare("ADDER_CELLS", folder / "spare");
  EXPECT_EQ(compute(0), 32111);
  support::edit_file(folder / "my design/more/more.f", "-v", "+define+A=2 -v");
  EXPECT_EQ(compute(0), 32112);
}

TEST_F(Model, TakesAListAsEditorsSaveIt) {
  listed = true;
  folder.write("my design/two words.sv", "");
  folder.write("above.sv", "");
  const std::string lines = "two words.sv\r\n../above.sv\r\nadder.sv  # the top\r\n";
  std::string wide = "\xFF\xFE";
  for (const char c : lines) wide += {c, '\0'};
  for (const std::string &list : {"\xEF\xBB\xBF" + lines, wide}) {
    folder.write("my design/adder.f", list);
    EXPECT_EQ(compute(1), 101);
  }
}

TEST_F(Model, ABadListIsBadInput) {
  listed = true;
  for (const std::string cause : {"absent.sv", "-F absent.f", "--absent"}) {
    folder.write("my design/adder.f", "adder.sv\n" + cause + "\n");
    EXPECT_EQ(load(), SY_ERROR_INPUT) << error.message;
    EXPECT_TRUE(contains(error.message, "my design/adder.f") && contains(error.message, "absent"))
        << error.message;
  }
}

// The header changes after Verilator has read it.
TEST_F(Model, AnEditInMidBuildIsNotCachedAsTheOldModel) {
  set_offset(500);
  shared->write("hold", "");
  fs::remove(*shared / "held");
  const pid_t child = in_child([&] { return compute(1) == 601; });
  while (!fs::exists(*shared / "held") && waitpid(child, nullptr, WNOHANG) == 0) usleep(10000);
  set_offset(600);
  fs::remove(*shared / "hold");
  EXPECT_TRUE(succeeds(child));
  fs::remove(*shared / "held");
  EXPECT_EQ(compute(1), 601);
}

TEST_F(Model, HealsAfterAKillInMidBuild) {
  set_offset(300);
  shared->write("hold", "");
  const pid_t child = in_child([&] { return load() == SY_OK; });
  while (!fs::exists(*shared / "held") && waitpid(child, nullptr, WNOHANG) == 0) usleep(10000);
  kill(-child, SIGKILL);
  EXPECT_FALSE(succeeds(child));
  fs::remove(*shared / "hold");
  EXPECT_EQ(cached(".build").size(), 1U);
  EXPECT_EQ(compute(1), 301);
  EXPECT_TRUE(cached(".build").empty());
}

// Children do the loading, so that this process maps no library that is then damaged.
TEST_F(Model, HealsDamagedEntries) {
  set_offset(400);
  const auto works = [&] { return succeeds(in_child([&] { return compute(1) == 401; })); };
  const auto damage = [&](const fs::path &path, const std::string &contents) {
    fs::remove(path);
    support::write_file(path, contents);
    shared->write("calls", "");
  };
  ASSERT_TRUE(works());
  for (const fs::path &library : cached(".so")) {
    std::string bytes = support::read_file(library);
    bytes[bytes.size() / 2] ^= 1;
    damage(library, bytes);
  }
  damage(cached(".runtime").at(0) / "core.runtime.o", "");
  for (const fs::path &objects : cached(".objects")) damage(objects / "all.tar", "");
  EXPECT_TRUE(works());
  EXPECT_EQ(calls(), kOneBuild);
  for (const fs::path &library : cached(".so")) {
    damage(fs::path(library).replace_extension(".manifest"), "systole cache");
  }
  EXPECT_TRUE(works());
  EXPECT_EQ(calls(), kOneBuild);
}

TEST_F(Model, AnEditCompilesOnlyWhatItChanges) {
  incremental = true;
  const auto compiled_for = [&](int x, int y) {
    shared->write("compiled", "");
    EXPECT_EQ(compute(x), y);
    return support::read_file(*shared / "compiled");
  };
  EXPECT_TRUE(contains(compiled_for(1, 101), "bench.cpp"));
  support::edit_file(design, "endmodule", "endmodule  // a comment");
  EXPECT_EQ(compiled_for(1, 101), "");

  set_offset(0x777);
  const std::string patch = compiled_for(1, 0x778);
  EXPECT_TRUE(contains(patch, "0x777U") && !contains(patch, "bench.cpp")) << patch;
  support::edit_file(design, "module adder", "\nmodule adder");
  compute(13);
  ASSERT_NE(stopped, nullptr);
  EXPECT_TRUE(contains(stopped, "adder.sv:11")) << stopped;

  // A new register moves the others.
  support::edit_file(design, "  if (Scale",
                     "  int z = 5;\n  always @(posedge clk_i) z <= z + x_i;\n  if (Scale");
  support::edit_file(design, "`OFFSET;", "z;");
  EXPECT_TRUE(contains(compiled_for(1, 6), "bench.cpp"));
}

// The library that a child loads is in use for as long as the child lives.
TEST_F(Model, AFullCacheKeepsOnlyTheModelsInUse) {
  ASSERT_EQ(compute(1), 101);
  cache = folder / "small";
  fs::create_directories(cache + "/verilated");
  for (const auto &entry : fs::directory_iterator(*shared / "a cache/verilated")) {
    if (entry.path().extension() != ".runtime") continue;
    fs::copy(entry, cache / fs::path("verilated") / entry.path().filename());
  }
  set_offset(700);
  ASSERT_TRUE(succeeds(in_child([&] { return compute(1) == 701; })));
  const fs::path unused = cached(".so").at(0);
  set_offset(800);
  ASSERT_EQ(compute(1), 801);
  // What is newest goes last, so this leaves no room for anything that is not in use.
  const fs::path filler = folder.write("small/verilated/" + std::string(32, 'f') + ".log", "");
  fs::resize_file(filler, 2 << 20);
  fs::last_write_time(filler, fs::last_write_time(filler) + std::chrono::hours(1));
  const Variable limit("SYSTOLE_CACHE_MIB", "1");
  set_offset(900);
  EXPECT_EQ(compute(1), 901);
  EXPECT_FALSE(fs::exists(unused));
  EXPECT_EQ(cached(".so").size(), 2U);
  EXPECT_TRUE(cached(".runtime").empty() && cached(".objects").empty());
}

TEST_F(Model, TheVerilogNeverEndsTheProcess) {
  compute(13);
  ASSERT_NE(stopped, nullptr);
  EXPECT_TRUE(contains(stopped, "adder.sv:10") && contains(stopped, "not_13: unlucky")) << stopped;
  compute(12);
  ASSERT_NE(stopped, nullptr);
  EXPECT_TRUE(contains(stopped, "$finish")) << stopped;
  compute(14);
  ASSERT_NE(stopped, nullptr);
  EXPECT_TRUE(contains(stopped, "converge")) << stopped;
  compute(1);
  EXPECT_EQ(stopped, nullptr);
}

TEST_F(Model, DisplayGoesToStandardError) {
  ASSERT_EQ(load(), SY_OK);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  compute(11);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "eleven\n");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
}

TEST_F(Model, BadVerilogIsTheHardwaresFault) {
  parameters = "-GScale=-1";
  EXPECT_EQ(load(), SY_ERROR_HARDWARE);
  EXPECT_TRUE(contains(error.message, "Scale must not be negative")) << error.message;
  support::edit_file(design, "x_i * Scale", "x_i * * Scale");
  EXPECT_EQ(load(), SY_ERROR_HARDWARE);
  EXPECT_TRUE(contains(error.message, "my design/adder.sv:7")) << error.message;
  EXPECT_TRUE(contains(error.message, "syntax error")) << error.message;
}

TEST_F(Model, AnUnknownParameterOrSourceIsBadInput) {
  parameters = "-GScales=2";
  EXPECT_EQ(load(), SY_ERROR_INPUT);
  EXPECT_TRUE(contains(error.message, "Scales")) << error.message;
  design = folder / "absent.sv";
  EXPECT_EQ(load(), SY_ERROR_INPUT);
  EXPECT_TRUE(contains(error.message, "absent.sv")) << error.message;
}

TEST_F(Model, AMissingOrOldToolIsTheEnvironmentsFault) {
  const std::string old = write_script(folder, "old", "echo Verilator 4.038 2020-07-11\n");
  const struct {
    const char *variable;
    std::string value, message;
  } cases[] = {{"VERILATOR", folder / "absent", "install Verilator"},
               {"VERILATOR", old, "is Verilator 4.038"},
               {"CXX", folder / "absent", "C++ compiler"}};
  for (const auto &each : cases) {
    const Variable variable(each.variable, each.value);
    EXPECT_EQ(load(), SY_ERROR_ENVIRONMENT);
    EXPECT_TRUE(contains(error.message, each.message)) << error.message;
  }
  cache = old + "/cache";
  EXPECT_EQ(load(), SY_ERROR_ENVIRONMENT);
  EXPECT_TRUE(contains(error.message, "SYSTOLE_CACHE")) << error.message;
}

}  // namespace
