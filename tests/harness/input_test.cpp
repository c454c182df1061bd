// What users type and bring: options, settings, machine files and matrices.
#include <gtest/gtest.h>

#include "tests/support/machines.h"
#include "tests/support/npy.h"
#include "tests/support/system.h"

extern "C" {
#include "base/options/ini.h"
#include "base/text_file.h"
#include "harness/machine/file.h"
#include "harness/models/matrix/matrix_file.h"
#include "harness/run/spec.h"
}

namespace {

using namespace std::string_literals;
using support::bits_of;
using support::npy;

#define EXPECT_HAS(text, part) EXPECT_PRED2(support::contains, text, part)

// The spec for `systole run NAME LINE`.
struct Spec {
  explicit Spec(const std::string &line, const std::string &name = "gemm")
      : words(support::words(name + " " + line)) {
    const sy_workload *workload = sy_workload_find(name.c_str());
    const sy_option_table own = {workload->name, workload->options, workload->option_count};
    const sy_option_table *tables[] = {&own,
                                       &sy_machine_options,
                                       &sy_system_options,
                                       &sy_jobs_options,
                                       &sy_program_options,
                                       &sy_device_options,
                                       &sy_run_options,
                                       &sy_trace_options,
                                       &sy_output_options,
                                       nullptr};
    std::vector<char *> list;
    for (std::string &word : words) list.push_back(word.data());
    sy_arguments arguments = {};
    sy_error error;
    sy_status status =
        sy_arguments_split(static_cast<int>(list.size()), list.data(), tables, &arguments, &error);
    if (status == SY_OK) {
      status = sy_run_spec_read(workload, &arguments, support::root().c_str(), {}, &spec, &error);
    }
    if (status != SY_OK) refusal = status == SY_ERROR_INPUT ? error.message : "not bad input";
    free(arguments.items);
  }
  ~Spec() { sy_run_spec_free(&spec); }

  std::string replay() const {
    if (!refusal.empty()) return refusal;
    sy_text text = {};
    sy_run_spec_replay(&spec, &text);
    std::string line = sy_text_string(&text);
    sy_text_free(&text);
    return line.substr(("systole run " + words[0] + " ").size());
  }

  support::Words words;
  sy_run_spec spec = {};
  std::string refusal;
};

void expect_valid_defaults(const sy_option *options, size_t count) {
  EXPECT_LE(count, size_t{SY_MAX_OPTIONS});
  for (const sy_option *option = options; option < options + count; option++) {
    sy_option_value value;
    sy_error error;
    EXPECT_NE(option->help, nullptr) << option->name;
    if (!option->fallback) continue;
    EXPECT_EQ(sy_option_parse(option, option->fallback, &value, &error), SY_OK) << option->name;
  }
}

TEST(Options, EveryDefaultIsValid) {
  expect_valid_defaults(sy_setting_options, SY_SETTING_COUNT);
  for (size_t i = 0; sy_workload_at(i); i++) {
    expect_valid_defaults(sy_workload_at(i)->options, sy_workload_at(i)->option_count);
  }
}

TEST(Options, BadOnesAreRefusedWithTheCause) {
  const std::pair<const char *, const char *> cases[] = {
      {"--arr 8x8", "unknown option --arr. Did you mean --array?"},
      {"--se=3", "Did you mean --set or --seed?"},
      {"--jso", "unknown option --jso"},
      {"-m 3", "unknown option -m"},
      {"--trace=1", "--trace takes no value"},
      {"--seed", "--seed needs a value"},
      {"--out --json", "--out needs a value"},
      {"stray", "unexpected argument 'stray'"},
      {"--m 0", "--m: 0 is out of range"},
      {"--m 2147483648", "it must be 1 to 2147483647"},
      {"--m 99999999999999999999999", "out of range"},
      {"--m 1.5", "not a whole number"},
      {"--m 1.000", "not a whole number"},
      {"--m 12x", "not a whole number"},
      {"--m 0x10", "not a whole number"},
      {"--m 1e", "not a whole number"},
      {"--m inf", "not a whole number"},
      {"--m 1e99999", "out of range"},
      {"--seed 9223372036854775808", "out of range"},
      {"--grid yes", "'yes' is not one of"},
      {"--shift 63", "0 to 62"},
      {"--grid round", "not one of auto|cells|flat"},
      {"--waves 9:3", "--waves: '9:3'"},
      {"--max-memory 3Q", "not a size"},
      {"--array 16", "not ROWSxCOLS"},
      {"--array 4x4x4", "not ROWSxCOLS"},
      {"--array 1x4", "rows: 1 is out of range"},
      {"--array 4x257", "cols: 257 is out of range"},
      {"--set banks", "not KEY=VALUE"},
      {"--set bank=2", "unknown setting 'bank'. The settings are rows, cols, banks"},
      {"--set banks=3", "3 is not a power of two"},
      {"--set acc_rows=7", "7 is not even"},
      {"--set weight_bits=6", "not 8 or 4"},
      {"--set weight_ports=17", "only 16 rows"},
      {"--set dram_bytes_per_cycle=0", "out of range"},
      {"--set dram_bytes_per_cycle=nan", "not a number"},
      {"--array 256x256 --set sram_kib=6", "need a multiple of 4"},
      {"--machine nonesuch", "The presets are default"},
  };
  for (const auto &[line, cause] : cases) EXPECT_HAS(Spec(line).refusal, cause) << line;
}

TEST(Options, ValuesReachThePlan) {
  const Spec read("--bias -5 --max-memory=1.5G --waves 10:20 --trace-every 7 --seed 3 --seed 4");
  EXPECT_EQ(read.spec.max_memory, int64_t{3} << 29);
  EXPECT_EQ(read.spec.waves_from, 10u);
  EXPECT_EQ(read.spec.waves_to, 20u);
  EXPECT_EQ(read.spec.trace_every, 7);
  EXPECT_EQ(read.replay(), "--bias -5 --array 16x16 --seed 4");
}

TEST(Options, NumbersAreExactHoweverTheyAreWritten) {
  EXPECT_EQ(Spec("--seed 9223372036854775807").spec.seed, uint64_t{INT64_MAX});
  for (const char *text : {"1200", "+1200", "1200.", "1200.00", "1.2e3", "12000E-1", "01200"}) {
    EXPECT_EQ(Spec("--seed "s + text).spec.seed, 1200u) << text;
  }
}

TEST(Settings, OnAndOffHaveOtherNames) {
  for (const char *text : {"off", "false", "No", "FALSE"}) {
    EXPECT_EQ(Spec("--set overlap="s + text).replay(), "--array 16x16 --set overlap=off --seed 1");
  }
  for (const char *text : {"ON", "True", "yes"}) {
    EXPECT_EQ(Spec("--set overlap=off --set overlap="s + text).replay(), Spec("").replay());
  }
}

TEST(Settings, DefaultsFollowTheArray) {
  for (const auto &[array, lanes, bus] :
       {std::tuple{"3x5", 5, 32}, {"33x8", 8, 64}, {"256x256", 256, 128}}) {
    const sy_geometry geometry = Spec("--array "s + array).spec.machine.geometry;
    EXPECT_EQ(geometry.lanes, lanes);
    EXPECT_EQ(geometry.bus_bytes, bus);
  }
}

TEST(Settings, AFractionalBandwidthIsAnExactRatio) {
  const sy_dram_timing dram = Spec("--set dram_bytes_per_cycle=34.1").spec.machine.dram;
  EXPECT_EQ(dram.bytes, 341);
  EXPECT_EQ(dram.cycles, 10);
}

TEST(Settings, EachOneSurvivesTheReplayCommand) {
  const std::string line =
      "--array 12x7 --set banks=4 --set sram_kib=64 --set acc_rows=10 --set lanes=3 "
      "--set bus_bytes=8 --set weight_ports=5 --set dram_bytes_per_cycle=0.333333 "
      "--set dram_latency=0 --set overlap=off --set weights=sram --set activations=sram "
      "--set weight_bits=4 --set clock_mhz=12.5 --grid flat --param A=1 --define B --seed 9";
  EXPECT_EQ(Spec(line).replay(), line);
}

TEST(System, EachOptionSurvivesTheReplayCommand) {
  const std::string line =
      "--array 3x5 --set link_bytes_per_cycle=0.3 --set link_latency=7 --tensor-parallel 3 "
      "--pipeline-parallel 2 --microbatches 5 --ffn-machine lpu --ffn-chips 4 --seed 1";
  const Spec read(line + " --jobs 3", "model");
  EXPECT_EQ(read.replay(), line);
  EXPECT_EQ(sy_chip_count(&read.spec.system), 14);
  EXPECT_EQ(read.spec.jobs, 3);
  EXPECT_EQ(read.spec.machine.link.bytes * 10, read.spec.machine.link.cycles * 3);
  EXPECT_EQ(read.spec.system.ffn_machine.geometry.rows, 64);
  EXPECT_EQ(read.spec.system.ffn_machine.link.latency, 650);
  EXPECT_EQ(Spec("--tensor-parallel 3 --ffn-machine lpu", "layer").spec.system.ffn_chips, 3);
}

TEST(System, OneChipIsAsItWas) {
  EXPECT_EQ(Spec("--set link_latency=7 --tensor-parallel 1 --pipeline-parallel 1 --microbatches 4 "
                 "--ffn-machine lpu --ffn-chips 0",
                 "model")
                .replay(),
            Spec("", "model").replay());
}

TEST(System, WhatMakesNoSenseIsRefusedByName) {
  for (const auto &[name, line, cause] : {
           std::tuple{"gemm", "--ffn-machine lpu", "gemm does not take --ffn-machine"},
           {"layer", "--pipeline-parallel 2", "The workloads that do are model, checkpoint"},
           {"topology", "a.csv --tensor-parallel 2", "topology does not take --tensor-parallel"},
           {"model", "--ffn-chips 2", "--ffn-chips needs --ffn-machine"},
           {"model", "--microbatches 2 --tensor-parallel 2", "--microbatches needs"},
           {"model", "--tensor-parallel 1025", "--tensor-parallel"},
           {"model", "--tensor-parallel 1024 --pipeline-parallel 65", "allow 64 stages"},
           {"gemm", "--tensor-parallel 2 --program p.txt", "--program is one chip's"},
           {"layer", "--ffn-machine nothing", "--ffn-machine: there is no file or preset"},
           {"layer", "--ffn-machine lpu --set weight_bits=4", "a file with weight_bits = 4"},
           {"gemm", "--set link_latency=0", "link_latency"},
       }) {
    EXPECT_HAS(Spec(line, name).refusal, cause);
  }
}

TEST(Settings, TheDefaultPresetAndTheTestsAgreeWithTheDefaults) {
  std::string shared;
  for (const std::string &word : support::options_for(support::kDefault)) shared += word + " ";
  EXPECT_EQ(Spec(shared).replay(), Spec("").replay());
  EXPECT_EQ(Spec("--machine default").replay(), Spec("").replay());
}

std::string machine_from(const std::string &contents, const std::string &more = "") {
  const support::Folder folder;
  return Spec(more + " --machine " + folder.write("m.ini", contents)).replay();
}

std::string utf16(const std::string &ascii) {
  std::string wide = "\xFF\xFE";
  for (const char c : ascii) wide += {c, '\0'};
  return wide;
}

TEST(MachineFile, OrdinaryHabitsReadAlike) {
  for (const std::string &contents : {
           "rows = 4\ncols = 6\n"s,
           "format = 1\n[about]\nsource = a paper\n[Machine]\nROWS: 4\ncols=6"s,
           "\xEF\xBB\xBF[machine]\r\nrows = 4\r\n\r\ncols = 6\r\n"s,
           "rows = 4\rcols = 6\r"s,
           "[about]\nlink_latency = unknown\n[machine]\nrows = 4\ncols = 6\n"s,
           "rows = 4\n    cols = 6\n"s,
           "rows\t=\t4 # four\ncols = \"6\" ; six\n"s,
           "rows =\xC2\xA0"
           "4\n# caf\xE9\ncols = 6.0\n"s,
           "# " + std::string(900, 'x') + " rows = 9\narray = 4 x 6\n",
           utf16("rows = 4\r\ncols = 6\r\n"),
       }) {
    EXPECT_EQ(machine_from(contents), "--array 4x6 --seed 1") << contents;
  }
}

TEST(MachineFile, OptionsOverrideItWhereverTheyStand) {
  EXPECT_EQ(machine_from("rows = 4\nbanks = 2\n", "--set rows=8"),
            "--array 8x16 --set banks=2 --seed 1");
}

TEST(MachineFile, FaultsNameTheLineAndTheCause) {
  const std::pair<std::string, const char *> cases[] = {
      {"rows = 4\n\ncols = many\n", "m.ini:3: cols: 'many' is not a whole number"},
      {"rows = 4\nrow = 4\n", "m.ini:2: unknown setting 'row'"},
      {"rows 4\nrow = 4\n", "m.ini:1: expected `key = value`"},
      {"[machine\n", "m.ini:1: expected"},
      {"rows =\n", "m.ini:1: rows: the value is empty"},
      {"rows = 4\nrows = 5\n", "m.ini:2: rows already has another value, from line 1"},
      {"format = 2\nrows = 4\n", "m.ini:1: the format is '2'"},
      {"dram_bytes_per_cycle = 34,1\n", "'34,1' is not a number"},
      {"[about]\nrows = 4\n", "m.ini:2: rows is a setting"},
      {"rows = 4\n\0\n"s, "m.ini:2: a zero byte"},
      {"PK\3\4\0"s, "Save a spreadsheet as CSV"},
      {"# nothing\n", "has no settings"},
      {std::string((16 << 20) + 1, '\n'), "larger than the limit"},
  };
  for (const auto &[contents, cause] : cases) EXPECT_HAS(machine_from(contents), cause);
}

TEST(Ini, ALongValueArrivesWhole) {
  const support::Folder folder;
  const std::string value = std::string(5000, 'v') + "=#1";
  std::string seen;
  const auto take = [](void *context, const sy_ini_entry *entry, sy_error *) {
    *static_cast<std::string *>(context) += entry->section + "."s + entry->key + " " + entry->value;
    return SY_OK;
  };
  sy_error error;
  const std::string path = folder.write("long.ini", "[S]\nKey = " + value + "\n");
  support::check(sy_ini_read(path.c_str(), take, &seen, &error), error);
  EXPECT_EQ(seen, "s.Key " + value);
}

TEST(TextFile, EveryEncodingBecomesUtf8) {
  const support::Folder folder;
  for (const auto &[bytes, expected] : {std::pair{"\xE9\r\n"s, "é\n"},
                                        {"é€😀", "é€😀"},
                                        {"é\xE9\xED\xA0\x80\xE2\x82", "ééí \u0080â\u0082"},
                                        {"\xF4\x90\x80\x80", "ô\u0090\u0080\u0080"},
                                        {"\uFEFFx\u00A0y\r\r\n\x1A", "x y\n\n"},
                                        {"\xFF\xFE\x00\xDCx\0y"s, "\uFFFDx\uFFFD"},
                                        {"\xFE\xFF\xD8\x3D\xDE\x00\x20\xAC"s, "😀€"},
                                        {"\xFF\xFE\x3D\xD8"s, "\uFFFD"}}) {
    sy_text text;
    sy_error error;
    support::check(sy_read_text(folder.write("t", bytes).c_str(), &text, &error), error);
    EXPECT_STREQ(sy_text_string(&text), expected);
    sy_text_free(&text);
  }
}

// The int8 elements in row-major order and any warning, or the refusal.
std::string read_matrix(const std::string &bytes, const std::string &suffix = "") {
  const support::Folder folder;
  const std::string path = folder.write("x.npz", bytes) + suffix;  // the name decides nothing
  sy_matrix_file file;
  sy_error error;
  void *data = nullptr;
  sy_status status =
      sy_matrix_file_open(path.c_str(), {-128, 127, "weights are int8", "w"}, &file, &error);
  if (status == SY_OK) status = sy_matrix_file_read(&file, SY_TYPE_S8, &data, &error);
  std::string text;
  for (int64_t i = 0; status == SY_OK && i < file.rows * file.cols; i++) {
    text += std::to_string(static_cast<int8_t *>(data)[i]) + " ";
  }
  if (file.doubt) text += file.doubt;
  free(data);
  sy_matrix_file_close(&file);
  return status == SY_OK ? text : status == SY_ERROR_INPUT ? error.message : "not bad input";
}

TEST(Npy, EveryWidthAndOrderReadsAlike) {
  const char *expected = "-128 2 3 4 -5 127 ";
  for (const char *type : {"|i1", "<i2", ">i2", "<i4", ">i4", "<i8", ">i8"}) {
    for (const int version : {1, 2, 3}) {
      EXPECT_EQ(read_matrix(npy(type, "(2, 3)", {-128, 2, 3, 4, -5, 127}, false, version)),
                expected);
    }
    EXPECT_EQ(read_matrix(npy(type, "(2L,3L)", {-128, 4, 2, -5, 3, 127}, true)), expected);
  }
  EXPECT_EQ(read_matrix(npy("<u8", "(2,)", {0, 127})), "0 127 ");
  EXPECT_EQ(read_matrix(npy("|b1", "(2,)", {0, 1})), "0 1 ");
}

TEST(Npy, FloatsThatAreWholeAreIntegers) {
  EXPECT_EQ(read_matrix(npy("<f8", "(3,)", bits_of<double>({-128, -0.0, 127}))), "-128 0 127 ");
  EXPECT_EQ(read_matrix(npy(">f4", "(3,)", bits_of<float>({-128, 0, 127}))), "-128 0 127 ");
  EXPECT_EQ(read_matrix(npy("<f2", "(3,)", {0xD800, 0, 0x57F0})), "-128 0 127 ");
}

TEST(Npy, FaultsNameTheCause) {
  const std::pair<std::string, const char *> cases[] = {
      {npy("<f8", "(1, 2)", bits_of<double>({1, -2.5})), "[0, 1] is -2.5, which is not a whole"},
      {npy("<f4", "(1,)", bits_of<float>({0.1F})), "element [0] is 0.1, which is not a whole"},
      {npy("<f8", "()", bits_of<double>({3.0000000000000004})), "is 3.0000000000000004,"},
      {npy("<f8", "(1,)", bits_of<double>({1e300})), "is 1e+300, which is out of range"},
      {npy("<f2", "(1,)", {0x7E00}), "is nan"},
      {npy("<f2", "(1,)", {0xFC00}), "is -inf"},
      {npy("<f2", "(1,)", {1}), "is 5.960464e-08"},
      {npy("<c8", "(1,)", {0}), "of type <c8"},
      {npy("<U4", "(1, 1)", {0}), "of type <U4"},
      {npy("<i8", "(2, 2)", {0, 128, 0, 0}, true), "element [1, 0] is 128, which is out of range"},
      {npy("<i8", "(1,)", {(int64_t{1} << 32) + 1}), "is 4294967297"},
      {npy("|u1", "(1,)", {255}), "is 255"},
      {npy("<u8", "(1,)", {-1}), "is 1.84467440737096e+19"},
      {npy("|i1", "(0, 3)", {}), "each side must be 1 to"},
      {npy("|i1", "(99999999999999999999, 3)", {}), "each side must be 1 to"},
      {npy("|i1", "(-1, 3)", {}), "no valid 'shape'"},
      {npy("|i1", "(1, 1, 1)", {0}), "3 dimensions"},
      {npy("<i8", "(2147483647, 2147483647)", {0}), "truncated"},
      {npy("|i1", "(1,)", {1, 2}), "bytes follow"},
      {npy("|i1", "(1,)", {1}, false, 4), "format 1, 2 or 3"},
      {"PK\3\4 and so on", "not a whole zip archive"},
  };
  for (const auto &[bytes, cause] : cases) EXPECT_HAS(read_matrix(bytes), cause);
}

TEST(Npy, EveryTruncationIsFound) {
  const std::string whole = npy("<i2", "(2, 2)", {1, 2, 3, 4});
  for (size_t size = 1; size < whole.size(); size++) {
    EXPECT_HAS(read_matrix(whole.substr(0, size)), "truncated") << size;
  }
}

// tests/fuzz/make_seeds.py writes these.
std::string archive(const std::string &name) {
  return support::read_file(support::root() + "/tests/fuzz/corpus/npz/" + name);
}

TEST(Npz, GivesTheOnlyArrayOrTheOneOfThatName) {
  for (const char *name : {"good-stored", "good-compressed", "good-named"}) {
    EXPECT_EQ(read_matrix(archive(name)), "1 -2 3 4 5 -6 ") << name;
  }
  EXPECT_EQ(read_matrix(archive("good-named"), ":a"), "7 8 ");
  EXPECT_EQ(read_matrix(archive("bad-unnamed"), ":arr_1"), "7 8 ");
}

TEST(Npz, FaultsNameTheCause) {
  EXPECT_HAS(read_matrix(archive("bad-unnamed")), "it holds arr_0, arr_1. Pick one");
  EXPECT_HAS(read_matrix(archive("good-stored"), ":w"), "it holds arr_0. Pick one");
  EXPECT_HAS(read_matrix(archive("bad-spreadsheet")), "Save a spreadsheet as CSV");
  std::string damaged = archive("good-stored");
  damaged[damaged.find("\x01\xFE\x03\x04")] = 9;
  EXPECT_HAS(read_matrix(damaged), "damaged: CRC error");
}

TEST(CsvMatrix, ReadsAlikeHoweverItWasSaved) {
  for (const std::string &contents : {
           "1,-2\n3,4\n"s,
           "\xEF\xBB\xBF\"1\";-2;\r\n\r\n3;4;\r\n;;"s,
           utf16("1\t-2\r\n3\t4"),
           "# saved\n1.000000e+00 -2.000000e+00\n3.000000e+00 4.000000e+00\n"s,
           "1.000, -2.0\n+3, 4. # last\n"s,
           "w;x;y;z\n1,0;-2,0;3,00;4,0\n"s,
           ",0,1\n0,1,-2\n1,3,4\n"s,
           ",x,y\nfirst,1,-2\nsecond,3,4\n"s,
           "```csv\nx,y\n1,−2\n3,4\n```\n"s,
       }) {
    EXPECT_EQ(read_matrix(contents), "1 -2 3 4 ") << contents;
  }
  std::string wide, expected;
  for (int i = 0; i < 300; i++) wide += "7,", expected += "7 ";
  EXPECT_EQ(read_matrix(wide), expected);
}

TEST(CsvMatrix, FaultsAndDoubtsAreNamed) {
  const std::pair<std::string, const char *> cases[] = {
      {"1,2\n3,4.5\n", ":2: column 2 is '4.5', which is not a whole number"},
      {"1,5;2\n3;4,5\n", ":1: column 1 is '1,5'"},
      {"1,5;2,5;3,5;4,5\n1;2;3;4\n", ":1: column 1 is '1,5'"},
      {"1 000;(2)\n3;4\n", ":1: column 1 is '1 000'"},
      {"3;1,000\n3;4\n", ":1: column 2 is '1,000'"},
      {",2\n3,4\n", ":1: column 1 is ''"},
      {"1,2\n#REF!,4\n", ":2: column 1 is '#REF!'"},
      {"1,2\n3,128\n", ":2: column 2 is 128, which is out of range: weights are int8"},
      {"1,2\n3\n", ":2: this row has 1 values, and the first has 2"},
      {"x,y\n", "has no numbers"},
      {"0,1\n3,4\n", "0 1 3 4 its first row, 0, 1 and so on, is taken as data"},
      {"", "has no numbers"},
      {"NaN,nan\n3,4\n", ":1: column 1 is 'NaN'"},
      {"l2\n3\n", "3 the text above its numbers is taken as a title"},
  };
  for (const auto &[contents, cause] : cases) EXPECT_HAS(read_matrix(contents), cause);
}

}  // namespace
