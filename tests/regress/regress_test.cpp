// `systole regress`, `merge` and lockstep, as a user runs them, on good RTL and on planted faults.
#include <gtest/gtest.h>
#include <jansson.h>

#include <csignal>
#include <cstdio>
#include <memory>
#include <regex>

#include "tests/support/machines.h"
#include "tests/support/system.h"

extern "C" {
#include "base/files.h"
#include "base/json.h"
#include "base/workers/pool.h"
#include "harness/campaigns/regress/coverage.h"
}

namespace {

using support::contains;
using support::Folder;
using support::join;
using support::read_file;
using support::Result;
using support::words;
using support::Words;

#define EXPECT_SAYS(result, code, part)                      \
  do {                                                       \
    const Result said = (result);                            \
    EXPECT_EQ(said.exit_code, code) << said.out << said.err; \
    EXPECT_PRED2(contains, said.out + said.err, part);       \
  } while (0)

Result regress(const std::string &line, const Words &more = {}) {
  const Words machine = support::options_for(support::k3x5);
  return support::systole(join(join(words("regress " + line), machine), more));
}

// A summary without the host's times.
std::string results_in(const std::string &folder) {
  return std::regex_replace(read_file(folder + "/summary.json"), std::regex("\"seconds\": [^\\n]*"),
                            "");
}

TEST(Pool, ATaskThatDiesTakesNoOtherWithIt) {
  Words ends(3);
  sy_pool pool = {2, ends.size()};
  pool.work = [](void *, size_t task) {
    if (task == 1) raise(SIGKILL);
    return json_pack("{ss}", "text",
                     std::string(task * 100000, 'x').c_str());  // more than a pipe holds
  };
  pool.done = [](void *all, size_t task, json_t *result, const char *death, sy_error *) {
    (*static_cast<Words *>(all))[task] = result ? sy_json_string_at(result, "text") : death;
    return SY_OK;
  };
  pool.context = &ends;
  sy_error error;
  support::check(sy_pool_run(&pool, &error), error);
  EXPECT_EQ(ends[0], "");
  EXPECT_PRED2(contains, ends[1], "ended by a signal");
  EXPECT_EQ(ends[2].size(), 200000U);
}

// Synthesis leaves the gates out, so the chip must do the same without them, in every cycle.
TEST(Regress, ClockGatesChangeNothing) {
  const Folder f;
  const Words baseline = {"--baseline", f / "gated.txt"};
  EXPECT_SAYS(
      regress("--quick --update-baseline --fresh-cases 1", join(baseline, {"--out", f / "gated"})),
      0, "PASS");
  EXPECT_SAYS(
      regress("--quick --define SYSTOLE_FREE_CLOCKS", join(baseline, {"--out", f / "free"})), 0,
      "PASS");
}

// A gated clock would stop this timer before it ran out.
TEST(Regress, ClockGatesHideNoFaultOfAnIdleUnit) {
  const Folder f;
  const std::string rtl = f.copy_rtl();
  support::edit_file(rtl + "/dma/store_dma.sv", "endmodule",
                     "logic [5:0] idle_q;\nalways @(posedge clk_i) begin\n"
                     "  idle_q <= !rst_ni || response_due ? '0 : idle_q + 1'b1;\n"
                     "  if (rst_ni && &idle_q) $error(\"idle for too long\");\nend\nendmodule");
  const Words command = words("regress --quick --stop --case 2x2/fields/0 --rtl");
  EXPECT_SAYS(support::systole(join(command, {rtl, "--out", f / "out"})), 1, "idle for too long");
}

TEST(Regress, PassesAndCoversTheWholePlan) {
  const Folder out;
  EXPECT_SAYS(regress("--cases 150", {"--out", out.path(), "--junit", out / "ci/junit.xml"}), 0,
              "PASS");
  const std::unique_ptr<json_t, decltype(&json_decref)> summary(
      json_load_file((out / "summary.json").c_str(), 0, nullptr), json_decref);
  const json_t *coverage = json_object_get(summary.get(), "functional_coverage");
  EXPECT_EQ(sy_json_integer_at(coverage, "hit"), sy_json_integer_at(coverage, "total"));
  EXPECT_LE(sy_json_integer_at(coverage, "total"), 64 * SY_COVERAGE_WORDS);
  EXPECT_EQ(sy_json_integer_at(summary.get(), "skipped"), 0);
  EXPECT_PRED2(contains, read_file(out / "ci/junit.xml"), "failures=\"0\"");
  EXPECT_SAYS(regress("--case 3x5/early-done/0 --json"), 0, "\"cycle state: compute\"");  // a hole
}

// A burst that fails is dropped, and a later row of the same store then overlaps it.
TEST(Regress, ABusErrorAmongOverlappingRowsIsNoDivergence) {
  EXPECT_SAYS(regress("--case 3x5/bus-error/2"), 0, "PASS");
}

TEST(Regress, ShardsAndJobsChangeNoResult) {
  const Folder f;
  const std::string some = "--only random --cases 20 ";
  ASSERT_EQ(regress(some + "--jobs 1", {"--out", f / "whole"}).exit_code, 0);
  for (const std::string shard : {"0", "1", "2"}) {
    ASSERT_EQ(regress(some + "--jobs 3 --shard " + shard + "/3", {"--out", f / shard}).exit_code,
              0);
  }
  EXPECT_SAYS(support::systole({"merge", f / "0", f / "2"}), 2, "--shard 1/3 lacks 7");
  EXPECT_SAYS(support::systole({"merge", f / "2", f / "1", f / "0", "--out", f / "all"}), 0,
              "20 passed");
  EXPECT_EQ(results_in(f / "all"), results_in(f / "whole"));
}

TEST(Regress, AMergeFailsWhereAShardDiffersFromTheBaseline) {
  const Folder f;
  const auto shard = [&](const std::string &index, const Words &more) {
    return regress("--only random --cases 2 --stop --shard " + index + "/2",
                   join({"--out", f / index}, more));
  };
  const auto merge = [&] { return support::systole({"merge", f / "0", f / "1"}); };
  const Words baseline = {"--baseline", f.write("empty.txt", "systole-baseline 1\n")};
  EXPECT_SAYS(shard("0", {}), 0, "1 passed");
  EXPECT_SAYS(shard("1", baseline), 1, "1 moved");
  EXPECT_SAYS(merge(), 2, "--baseline or --cycles");
  EXPECT_SAYS(shard("0", join(baseline, {"--cycles", "ignore"})), 1, "1 moved");
  EXPECT_SAYS(merge(), 2, "--baseline or --cycles");
  EXPECT_SAYS(shard("0", baseline), 1, "resuming: 1 cases");
  ASSERT_EQ(std::remove(baseline[1].c_str()), 0);
  EXPECT_SAYS(merge(), 1, "0 passed, 2 moved");
}

TEST(Regress, ResumesOnlyTheSameWorkOnTheSameRtl) {
  const Folder f;
  const std::string some = "--only random --cases 6 --jobs 1";
  ASSERT_EQ(regress(some, {"--out", f / "a"}).exit_code, 0);
  const std::string whole = results_in(f / "a");
  const std::string journal = read_file(f / "a/journal.jsonl");
  f.write("a/journal.jsonl", journal.substr(0, journal.size() - 9));  // interrupted in mid-line
  EXPECT_SAYS(regress(some, {"--out", f / "a"}), 0, "resuming: 5 cases");
  EXPECT_EQ(results_in(f / "a"), whole);
  f.write("c/journal.jsonl", std::regex_replace(journal, std::regex("\"build\":\""), "$&0"));
  EXPECT_FALSE(contains(regress(some, {"--out", f / "c"}).err, "resuming"));
  EXPECT_SAYS(regress(some + " --seed 2", {"--out", f / "a"}), 2, "differs in `cases`");

  const std::string other = std::regex_replace(journal, std::regex("\"rtl_hash\":\""), "$&0");
  f.write("b/journal.jsonl", other);
  EXPECT_SAYS(regress(some, {"--out", f / "b"}), 2, "different RTL");
  EXPECT_SAYS(support::systole({"merge", f / "a", f / "b"}), 2, "different RTL");
  EXPECT_EQ(read_file(f / "b/journal.jsonl"), other);
}

TEST(Regress, NeverReplacesOrOffersToReplaceABaselineOfOtherMachines) {
  const Folder f;
  const std::string theirs =
      "systole-baseline 1\n9x9/fields/0 1 0123456789abcdef 0123456789abcdef\n";
  const Words baseline = {"--baseline", f.write("b.txt", theirs)};
  EXPECT_SAYS(regress("--cases 0 --update-baseline", baseline), 2, "would be lost");
  EXPECT_EQ(read_file(f / "b.txt"), theirs);
  const Result compared = regress("--cases 0 --stop", baseline);
  EXPECT_SAYS(compared, 1, "These differ from");
  EXPECT_FALSE(contains(compared.out, "--update-baseline"));
}

TEST(Regress, ABaselineWithoutLinkedCasesStillHolds) {
  const Folder f;
  const auto check = [&](const std::string &lines) {
    return regress("--stop --case 3x5/link-ports/2",
                   {"--baseline", f.write("b.txt", "systole-baseline 1\n" + lines)});
  };
  EXPECT_SAYS(check(""), 0, "1 passed");
  EXPECT_SAYS(check("3x5/link-ports/1 1 0123456789abcdef 0123456789abcdef\n"), 1, "1 moved");
}

TEST(Regress, DoesNotPassWhenEveryCaseIsSkipped) {
  const Folder f;
  ASSERT_EQ(regress("--only random --cases 2", {"--out", f / "a"}).exit_code, 0);
  const auto merge_skipping = [&](std::regex_constants::match_flag_type which) {
    f.write("b/journal.jsonl", std::regex_replace(read_file(f / "a/journal.jsonl"),
                                                  std::regex("\"pass\""), "\"skipped\"", which));
    return support::systole({"merge", f / "b"});
  };
  EXPECT_SAYS(merge_skipping(std::regex_constants::format_first_only), 0, "1 passed, 1 skipped");
  EXPECT_SAYS(merge_skipping(std::regex_constants::format_default), 2, "no case fits");
}

TEST(Regress, RunsACaseOnceThatIsNamedTwice) {
  EXPECT_SAYS(regress("--case 3x5/ragged/1 --case 3x5/ragged/1"), 0, "PASS: 1 passed");
}

TEST(Regress, SparesTheSummaryOfAnotherCommand) {
  const Folder f;
  const std::string theirs = f.write("run/summary.json", "{}");
  EXPECT_SAYS(regress("--case 3x5/ragged/1", {"--out", f / "run"}), 2, "would be lost");
  ASSERT_EQ(regress("--case 3x5/ragged/1", {"--out", f / "a"}).exit_code, 0);
  EXPECT_SAYS(support::systole({"merge", f / "a", "--out", f / "run"}), 2, "would be lost");
  EXPECT_EQ(read_file(theirs), "{}");
}

TEST(Regress, RefusesBadInput) {
  const Folder f;
  const auto baseline = [&](const std::string &text) {
    return regress("", {"--baseline", f.write("b.txt", text)});
  };
  EXPECT_SAYS(support::systole({"merge", f.path()}), 2, "holds no results");
  EXPECT_SAYS(regress("--shard 2/2"), 2, "--shard must be I/N");
  EXPECT_SAYS(regress("--case 3x5/ragged/64"), 2, "there is no case");
  EXPECT_SAYS(regress("--only nothing"), 2, "no case to run");
  EXPECT_SAYS(regress("--update-baseline"), 2, "needs --baseline");
  EXPECT_SAYS(regress("--fresh-cases 5"), 2, "needs --update-baseline");
  EXPECT_SAYS(regress("--update-baseline --baseline b --only ragged"), 2, "needs every case");
  EXPECT_SAYS(regress("--only early", {"--out", f.write("file", "") + "/out"}), 3, "file");
  EXPECT_SAYS(baseline(""), 2, "b.txt:1: a baseline starts with");
  EXPECT_SAYS(baseline("systole-baseline 2\n"), 2, "format 2");
  EXPECT_SAYS(baseline("systole-baseline 1\n\nx 5 12 34\n"), 2, "b.txt:3: '12' is no hash");
}

TEST(Regress, RunsAProgramInTextForm) {
  const Folder f;
  const std::string load = "systole-program 1\nload rows=1 bytes=8\n";
  const auto program = [&](const std::string &text) {
    return regress("", {"--program", f.write("p.txt", load + text)});
  };
  EXPECT_SAYS(program("store dram=64 rows=1 bytes=8 wait_load=0"), 0, "1 passed");
  EXPECT_SAYS(program("store dram=64 rows=1 bytes=8"), 2, "It needs wait_load=0");
  EXPECT_SAYS(program("load sram=4096 rows=1 bytes=8"), 2, "instruction 1 reaches outside");
}

TEST(Regress, ReportsRtlThatDoesNotCompile) {
  const Folder f;
  const std::string rtl = f.copy_rtl();
  support::edit_file(rtl + "/array/pe.sv", "endmodule", "");
  EXPECT_SAYS(regress("--quick", {"--rtl", rtl, "--out", f / "out"}), 1, "FAIL build");
  EXPECT_PRED2(contains, read_file(f / "out/junit.xml"), "<failure type=\"build\"");
}

// One copy of the RTL holds every fault, and reads which to show from a file as it starts. So all
// of them share its models.
class Planted : public testing::Test {
 protected:
  enum { NONE, SUM_STUCK_HIGH, SUM_STUCK_LOW, WEIGHT_STUCK, ACT_STUCK, STALL, NO_WAITS };
  enum { STALE_HALF = 7, EARLY_BARRIER, SHARED_BANK, EARLY_VECTOR, FULL_QUEUE, RARE_MODE };
  enum { B_AFTER_W = 13, B_AFTER_AW, R_WITH_AR, R_UNSTABLE, B_LOST, R_IN_RESET };
  enum { FENCE_ENDS_EARLY = 19, FENCE_STARTS_LATE, NO_TABLE_FENCE };
  enum { CREDIT_NOT_SENT = 22, CREDIT_NOT_COUNTED, SWAPPED_BEATS };
  // A dependency between handshakes is the fault `form + 10 * waiting output + awaited signal`.
  enum { REGISTERED = 100, COMBINATIONAL = 200 };
  enum { ARVALID, AWVALID, WVALID, RREADY, LITE_RVALID, LITE_BVALID, LITE_ARREADY, LITE_WREADY };
  enum { ARREADY, AWREADY, WREADY, LITE_RREADY, LITE_BREADY, NO_AR, NO_AW, RVALID, LITE_AWVALID };

  static void SetUpTestSuite() {
    folder_ = new Folder;
    rtl_ = new std::string(folder_->copy_rtl());
    // Under the build folder, so that the RTL is the same from run to run and its models are
    // cached.
    const std::string reader =
        "int planted, file;\ninitial begin file = $fopen(\"" + switch_path() +
        "\", \"r\"); void'($fscanf(file, \"%d\", planted)); $fclose(file); end\n";
    edit("array/grid_cells.sv", "\\n  for \\(genvar r", "\n" + reader + "$&");
    edit("array/grid_cells.sv", "pe u_pe",
         "logic [31:0] good;\nassign below = (good | 32'(planted == 1 && r == 1 && c == 3) << 20)"
         " & ~(32'(planted == 2 && r == 0 && c == 4) << 3);\n$&");
    edit("array/grid_cells.sv", "(\\.sum_o *)\\(below", "$1(good");
    edit("array/grid_cells.sv", "(\\.col_weight_i *\\()",
         "$1 9'(planted == 3 && r == 2 && c == 0) << 5 | ");
    edit("array/grid_cells.sv", "(\\.act_i *\\()",
         "$1 pe_pkg::ActBits'(planted == 4 && r == 1 && c == 2) << 2 | ");
    edit("control/unit_queue.sv", "  assign tail",
         reader + "logic was_q;\nalways_ff @(posedge clk_i) was_q <= head_q;\n$&");
    edit("control/unit_queue.sv", "waits == '0", "($& || planted == 6) && (was_q || planted != 5)");
    plant_lost_interlocks(reader);
    plant_gaps_in_the_fence(reader);
    plant_wrong_answers(reader);
    plant_dependencies();
    plant_link_faults(reader);
  }

  static void plant_lost_interlocks(const std::string &reader) {
    for (const char *file : {"memory/accumulators.sv", "control/sequencer.sv", "systole.sv",
                             "memory/bank_arbiter.sv", "vector/vector_unit.sv"}) {
      edit(file, "\\n\\);\\n", "$&" + reader);
    }
    edit("memory/accumulators.sv", "update_half == read_half",
         "(planted == 7 ? write_half_q : update_half) == read_half");
    edit("control/sequencer.sv", "OpcodeBarrier && &empty",
         "OpcodeBarrier && (&empty || planted == 8)");
    edit("memory/bank_arbiter.sv", "grant = ![^;]*", "$& || planted == 9 && p == Ports - 1");
    edit("vector/vector_unit.sv", "!walking_q && !paired_q", "$& || planted == 10 && finished");
    edit("control/unit_queue.sv", "!unretired_q\\[SlotBits\\]", "$& || planted == 11");
    // Only random cases compile a GEMM for int4 weights and no overlap.
    edit("array/tile_walker.sv", "\\n\\);\\n", "$&" + reader);
    edit("array/tile_walker.sv", "a_unsigned = unsigned_q",
         "$& ^ (planted == 12 && int4_q && serial_q && op_q < 4)");
  }

  static void plant_gaps_in_the_fence(const std::string &reader) {
    const std::string file = "vector/write_fence.sv";
    edit(file, "\\n\\);\\n", "$&" + reader);
    edit(file, "address_i < after_last", "address_i + AddressBits'(planted == 19) < after_last");
    edit(file, "> \\{1'b0, first\\}", "$& + AddressBits'(planted == 20)");
    edit(file, "narrow_i \\|\\| older_narrow_q", "($&) && (planted != 21 || elements_i != 0)");
  }

  static void plant_wrong_answers(const std::string &reader) {
    const std::string file = "control/registers.sv";
    edit(file, "\\n\\);\\n", "$&" + reader);
    edit(file, "have_address_q && have_data_q",
         "(have_address_q || planted == 13) && (have_data_q || planted == 14)");
    edit(file, "if \\(reading_q\\) begin", "if (reading_q || planted == 16) begin");
    edit(file, "bvalid_o <= 1'b1", "bvalid_o <= !(planted == 17 && bready_i)");
  }

  // Each happens once on a port, at its third credit or beat. Beats after the two that change
  // places are a cycle late, until there is a gap.
  static void plant_link_faults(const std::string &reader) {
    const std::string file = "link/link_port.sv";
    edit(file, "credit_i != leaves", "credited != leaves");
    edit(file, "credit_i \\? credits_q", "credited ? credits_q");
    edit(file, "credit_i \\|\\| credits_q", "credited || credits_q");
    edit(file, "credit_o <= rst_ni && take_i", "$& && !(planted == 22 && taken == 2)");
    edit(file, "\\(rx_valid_i\\), .data_i\\(rx_data_i\\)",
         "(rx_valid_i ? !holds : late), .data_i(late ? held : rx_data_i)");
    edit(file, "\\n\\);\\n", "$&" + reader + R"(
      int taken, credits, beats;
      logic [Width-1:0] held;
      logic holding;
      wire credited = credit_i && !(planted == 23 && credits == 2);
      wire holds = planted == 24 && beats == 2, late = holding && beats > 3;
      always_ff @(posedge clk_i) begin
        taken <= rst_ni ? taken + 32'(take_i) : 0;
        credits <= rst_ni ? credits + 32'(credit_i) : 0;
        beats <= rst_ni ? beats + 32'(rx_valid_i) : 0;
        holding <= rst_ni && (rx_valid_i ? holding || holds : holding && !late);
        if (rx_valid_i && beats != 3) held <= rx_data_i;
      end
    )");
  }

  // Puts a gate on both signals of each handshake. The registered one opens once the awaited signal
  // has been high, and stays open until the transfer, so that it breaks no other rule.
  static void plant_dependencies() {
    const std::pair<std::string, std::string> handshakes[] = {
        {"m_axi_arvalid_o", "m_axi_arready_i"},   {"m_axi_awvalid_o", "m_axi_awready_i"},
        {"m_axi_wvalid_o", "m_axi_wready_i"},     {"m_axi_rready_o", "m_axi_rvalid_i"},
        {"s_axil_rvalid_o", "s_axil_rready_i"},   {"s_axil_bvalid_o", "s_axil_bready_i"},
        {"s_axil_arready_o", "s_axil_arvalid_i"}, {"s_axil_wready_o", "s_axil_wvalid_i"}};
    const std::string top = read_file(*rtl_ + "/systole.sv");
    const size_t ports_end = top.find("  localparam");
    std::string body = top.substr(ports_end);
    std::string gates =
        "wire [8:0] signals = {s_axil_awvalid_i, m_axi_rvalid_i, !m_axi_awvalid_o_chip,"
        " !m_axi_arvalid_o_chip, s_axil_bready_i, s_axil_rready_i, m_axi_wready_i, m_axi_awready_i,"
        " m_axi_arready_i};\nwire awaited = signals[planted % 10];\n";
    std::string wires;
    for (size_t i = 0; i < std::size(handshakes); i++) {
      const auto &[out, in] = handshakes[i];
      body = std::regex_replace(body, std::regex(out + "|" + in), "$&_chip");
      for (const std::string &port : {out, in}) {
        // Control takes the register port by a wildcard, which a named connection overrides.
        if (port[0] == 's') body.insert(body.find(".*  //"), "." + port + "(" + port + "_chip), ");
      }
      wires += "logic " + out + "_chip, " + in + "_chip;\n";
      std::string gate =
          "if (1) begin logic open_q, open;\n"
          "assign open = planted / 10 == 10 + @N ? open_q : planted / 10 != 20 + @N || awaited;\n"
          "assign @OUT = @OUT_chip && open@MORE;\nassign @IN_chip = @IN && open;\n"
          "always_ff @(posedge clk_i) open_q <= rst_ni && @OUT_chip && (open_q || awaited) && "
          "!(@OUT && @IN);\nend\n";
      const std::string more =
          i == LITE_RVALID ? " || planted == 15 && s_axil_arvalid_i || planted == 18 && !rst_ni"
                           : "";
      for (const auto &[key, value] :
           {std::pair{"@N", std::to_string(i)}, {"@OUT", out}, {"@IN", in}, {"@MORE", more}}) {
        gate = std::regex_replace(gate, std::regex(key), value);
      }
      gates += gate;
    }
    support::write_file(*rtl_ + "/systole.sv", top.substr(0, ports_end) + wires + gates + body);
  }

  // The first failure of some directed cases must have these words.
  static void expect_named(const std::string &cases, int fault, const std::string &cause) {
    EXPECT_SAYS(regress("--quick --stop --jobs 1 --only " + cases, plant(fault)), 1, cause);
  }

  static void TearDownTestSuite() {
    delete rtl_;
    delete folder_;
  }

  static std::string switch_path() { return support::build_dir() + "/planted-fault"; }

  static void edit(const std::string &file, const std::string &pattern, const std::string &with) {
    const std::string before = read_file(*rtl_ + "/" + file);
    const std::string after = std::regex_replace(before, std::regex(pattern), with,
                                                 std::regex_constants::format_first_only);
    ASSERT_NE(after, before) << file << " no longer has " << pattern;
    support::write_file(*rtl_ + "/" + file, after);
  }

  static Words plant(int fault) {
    support::write_file(switch_path(), std::to_string(fault));
    return {"--rtl", *rtl_};
  }

  inline static Folder *folder_;
  inline static std::string *rtl_;
};

TEST_F(Planted, AStuckBitIsReportedWithItsPe) {
  const Words gemm =
      join(words("run gemm --m 9 --n 11 --k 7 --lockstep"), support::options_for(support::k3x5));
  const std::pair<int, const char *> faults[] = {{SUM_STUCK_HIGH, "row 1, column 3"},
                                                 {SUM_STUCK_LOW, "row 0, column 4"},
                                                 {WEIGHT_STUCK, "row 2, column 0"},
                                                 {ACT_STUCK, "row 1, column 2"}};
  for (const auto &[fault, pe] : faults) {
    EXPECT_SAYS(support::systole(join(gemm, plant(fault))), 1,
                std::string("suspect: the PE in ") + pe);
  }
  EXPECT_SAYS(support::systole(join(gemm, plant(NONE))), 0, "PASS");
}

TEST_F(Planted, AFailureIsShrunkAndLeftWithItsWavesAndReplay) {
  const Folder out;
  const Result result = regress("--case 3x5/fields/0 --case 3x5/ragged/63",
                                join(plant(SUM_STUCK_HIGH), {"--out", out.path()}));
  EXPECT_SAYS(result, 1, "matmul unit, instruction 1, op 0");
  EXPECT_PRED2(contains, result.err, "fails, and the other cases go on: first divergence");
  EXPECT_LT(result.out.find("shrunk to:"), result.out.find("first divergence"));
  EXPECT_SAYS(result, 1, "suspect: the PE in row 1, column 3");
  EXPECT_SAYS(result, 1, "shrunk to:  a program of 2 instructions\n");
  EXPECT_SAYS(result, 1, "shrunk to:  gemm --m 1 --n 1 --k 1 ");
  EXPECT_PRED2(contains, read_file(out / "junit.xml"), "<failure type=\"divergence\"");
  EXPECT_PRED2(contains, read_file(out / "summary.json"), "\"pe_col\": 3");
  const std::string files = out / "failures/3x5-fields-0";
  EXPECT_GT(read_file(files + "/waves.fst").size(), 1000U);
  EXPECT_SAYS(support::run({files + "/replay.sh", "--stop"}), 1, "FAIL 3x5/fields/0");
  std::smatch direct;
  ASSERT_TRUE(std::regex_search(result.out, direct, std::regex("run that: +(.*)")));
  EXPECT_SAYS(support::run({"sh", "-c", direct.str(1) + " --stop"}), 1, "first divergence");
}

TEST_F(Planted, AFailureOnTheFirstModelSparesTheOtherBuilds) {
  const Result result = support::systole(
      join(words("regress --stop --jobs 1 --case 16x16/fields/0 --case 8x8/fields/0 "
                 "--case 3x5/fields/0"),
           plant(SUM_STUCK_HIGH)));
  EXPECT_SAYS(result, 1, "FAIL 3x5/fields/0");
  EXPECT_FALSE(contains(result.err, "8x8") || contains(result.err, "16x16")) << result.err;
}

TEST_F(Planted, AChipThatIgnoresWaitsFailsAndStopsEarly) {
  EXPECT_SAYS(regress("--stop --jobs 1", plant(NO_WAITS)), 1, "FAIL: 0 passed, 1 failed");
}

TEST_F(Planted, ALostInterlockIsNamedByItsAssertion) {
  expect_named("shared-half/0", STALE_HALF, "read_port_has_one_reader");
  expect_named("shared-half/1", STALE_HALF, "read_port_has_one_reader");
  expect_named("fields", NO_WAITS, "starts_after_its_waits");
  expect_named("fields", EARLY_BARRIER, "barrier_finds_every_unit_idle");
  expect_named("fields", SHARED_BANK, "bank_has_one_port");
  expect_named("fields", EARLY_VECTOR, "starts_after_the_last_load");
  expect_named("3x5", FULL_QUEUE, "keeps_every_unretired_slot");
}

TEST_F(Planted, AReadThatOvertakesAWriteIsFound) {
  expect_named("read-after-write", FENCE_ENDS_EARLY, "it wrote a wrong element");
  expect_named("read-after-write", FENCE_STARTS_LATE, "it wrote a wrong element");
  expect_named("read-after-write", NO_TABLE_FENCE, "tables_are_written_alone");
}

TEST_F(Planted, AMasterThatWaitsForAReadyIsNamed) {
  const std::string valids[] = {"ARVALID", "AWVALID", "WVALID", "RREADY"};
  const std::string readies[] = {"ARREADY", "AWREADY", "WREADY"};
  for (const int waiting : {ARVALID, AWVALID, WVALID, RREADY}) {
    for (const int ready : {ARREADY, AWREADY, WREADY}) {
      expect_named("handshakes", REGISTERED + 10 * waiting + ready,
                   " " + valids[waiting] + " waits for " + readies[ready]);
    }
  }
  expect_named("handshakes", COMBINATIONAL + 10 * ARVALID + ARREADY, "ARVALID waits for ARREADY");
  expect_named("both-valids", REGISTERED + 10 * WVALID + AWREADY, " WVALID waits for AWREADY");
}

TEST_F(Planted, ABurstThatWaitsForAnotherIsNamed) {
  expect_named("handshakes", REGISTERED + 10 * WVALID + NO_AR, " WVALID waits for ARREADY");
  expect_named("handshakes", REGISTERED + 10 * RREADY + NO_AW, "RREADY waits for AWREADY");
}

TEST_F(Planted, ACombinationalPathIsNamedByBothEnds) {
  expect_named("handshakes", COMBINATIONAL + 10 * RREADY + RVALID,
               "m_axi_rready_o depends combinationally on m_axi_rvalid_i");
  expect_named("handshakes/3", COMBINATIONAL + 10 * LITE_WREADY + LITE_AWVALID,
               "s_axil_wready_o depends combinationally on s_axil_awvalid_i");
}

TEST_F(Planted, ARegisterPortThatBreaksAHandshakeIsNamed) {
  const std::pair<int, const char *> faults[] = {
      {REGISTERED + 10 * LITE_RVALID + LITE_RREADY, "RVALID waits for RREADY"},
      {COMBINATIONAL + 10 * LITE_RVALID + LITE_RREADY, "RVALID waits for RREADY"},
      {REGISTERED + 10 * LITE_RVALID + LITE_BREADY, "RVALID waits for BREADY"},
      {REGISTERED + 10 * LITE_BVALID + LITE_BREADY, "BVALID waits for BREADY"},
      {REGISTERED + 10 * LITE_BVALID + LITE_RREADY, "BVALID waits for RREADY"},
      {REGISTERED + 10 * LITE_ARREADY + LITE_RREADY, "ARREADY waits for RREADY"},
      {REGISTERED + 10 * LITE_WREADY + LITE_BREADY, " WREADY waits for BREADY"},
      {B_AFTER_W, "BVALID came before the handshakes on both AW and W"},
      {B_AFTER_AW, "BVALID came before the handshakes on both AW and W"},
      {R_WITH_AR, "RVALID came before a handshake on AR"},
      {R_UNSTABLE, "the answer changed before RREADY"},
      {B_LOST, "BVALID stays low"},
      {R_IN_RESET, "a VALID is high during reset"}};
  for (const auto &[fault, cause] : faults) expect_named("handshakes", fault, cause);
}

TEST_F(Planted, ALostCreditAndSwappedBeatsAreNamed) {
  expect_named("link-ports", CREDIT_NOT_SENT, "its left port has lost credits: it sent");
  expect_named("link-full", CREDIT_NOT_SENT,
               "port has lost credits: it sent 511 for the 512 beats");
  expect_named("link-full", CREDIT_NOT_COUNTED, "port has lost credits: it sends nothing");
  expect_named("link-ports", SWAPPED_BEATS, "It has the bytes of beat 3: the link delivers out of");
}

TEST_F(Planted, AReadyThatWaitsForItsValidPasses) {
  EXPECT_SAYS(regress("--stop --only handshakes", plant(REGISTERED + 10 * RREADY + RVALID)), 0,
              "4 passed");
}

TEST_F(Planted, FreshCasesRefuseABaselineThatTheUsualOnesWouldAccept) {
  const Folder f;
  const Words baseline = {"--baseline", f.write("baseline.txt", "systole-baseline 1\n")};
  const Result refused = regress("--cases 0 --stop --update-baseline",
                                 join(plant(RARE_MODE), join(baseline, {"--out", f / "out"})));
  EXPECT_SAYS(refused, 1, "The baseline is refused");
  EXPECT_EQ(read_file(baseline[1]), "systole-baseline 1\n");
  EXPECT_PRED2(contains, read_file(f / "out/junit.xml"), "<failure type=\"divergence\"");
  std::smatch seed;
  ASSERT_TRUE(std::regex_search(refused.out, seed, std::regex("FAIL (3x5/random/\\d{7,})")));
  EXPECT_SAYS(regress("--stop --case " + seed.str(1), plant(RARE_MODE)), 1, "first divergence");
  std::smatch replay;
  ASSERT_TRUE(std::regex_search(refused.out, replay, std::regex("stays as it was\\n +(.*)")));
  EXPECT_SAYS(support::run({"sh", "-c", replay.str(1) + " --list"}), 0, seed.str(1));
}

TEST_F(Planted, OnlyTheBaselineNoticesAStall) {
  const Folder f;
  const auto check = [&](int fault, const std::string &more, const Words &out = {}) {
    return regress("--cases 0 " + more,
                   join(join(plant(fault), {"--baseline", f / "baseline.txt"}), out));
  };
  const Result updated = check(NONE, "--update-baseline --fresh-cases 5");
  EXPECT_SAYS(updated, 0, "Fresh random cases: 5 of 5 passed");
  EXPECT_SAYS(updated, 0, "Wrote the baseline");
  const std::string accepted = read_file(f / "baseline.txt");
  EXPECT_FALSE(contains(accepted, "random"));
  EXPECT_SAYS(check(NONE, "--only ragged"), 0, "PASS");
  EXPECT_SAYS(check(STALL, "--only fields --cycles no-worse"), 1, "slower");
  EXPECT_SAYS(check(STALL, "--only fields --cycles ignore"), 0, "PASS");
  EXPECT_SAYS(check(ACT_STUCK, "--update-baseline --stop"), 1, "FAIL");
  EXPECT_EQ(read_file(f / "baseline.txt"), accepted);

  std::string edited = std::regex_replace(accepted, std::regex("(ragged/1 +)"), "$019");
  edited = std::regex_replace(edited, std::regex("(ragged/2 +\\d+ +)\\w+"), "$010123456789abcdef");
  edited = std::regex_replace(edited, std::regex("(ragged/4 .* )\\w+"), "$010123456789abcdef");
  edited = std::regex_replace(edited, std::regex("ragged/3 "), "gone/3 ");
  f.write("baseline.txt", edited);
  const Result moved = check(NONE, "", {"--out", f / "out"});
  for (const char *row :
       {"ragged/1 +faster", "ragged/2 +outputs", "ragged/3 +new", "ragged/4 +activity",
        "gone/3 +missing", "waves: .*waves.fst", "--cases 0 --update-baseline"}) {
    EXPECT_TRUE(std::regex_search(moved.out, std::regex(row))) << row << "\n" << moved.out;
  }
  EXPECT_EQ(moved.exit_code, 1);
  EXPECT_SAYS(support::run({f / "out/failures/3x5-ragged-1/replay.sh", "--stop"}), 1, "faster");
  EXPECT_SAYS(check(NONE, "--case 3x5/ragged/1 --cycles no-worse"), 0, "PASS");
}

}  // namespace
