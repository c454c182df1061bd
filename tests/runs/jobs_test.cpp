// The graphs of one run, simulated side by side.
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <numeric>
#include <regex>

#include "tests/support/machines.h"
#include "tests/transformer/small_models.h"
#include "tests/transformer/tiny_checkpoint.h"

extern "C" {
#include "base/workers/channel.h"
#include "harness/run/run.h"
}

namespace {

using support::contains;
using support::Folder;
using support::join;
using support::k8x8;
using support::words;

// The first layer takes longest, so later ones end before it.
const std::string kLayers =
    "Layer,M,N,K\nfirst,200,64,64\nb,3,9,5\nc,1,1,1\nwide,500,100,1\ne,7,8,9\nf,2,20,3\n";

// Tokens go to standard output, before the summary, and through a descriptor of their own.
support::Result run_with(const Folder &folder, const std::string &line, const char *jobs) {
  const support::Words launcher = {"sh", "-c", "SYSTOLE_TOKEN_FD=3 exec \"$0\" run \"$@\" 3>&1",
                                   support::build_dir() + "/systole"};
  const support::Words own = words(line + " --json --out out --jobs " + jobs);
  support::Result result =
      support::run(join(join(launcher, own), support::options_for(k8x8)), folder.path());
  result.out = std::regex_replace(result.out, std::regex("\"(sim|golden)_seconds.*"), "");
  result.err = std::regex_replace(result.err, std::regex(".*(Building|simulated ).*\n"), "");
  return result;
}

support::Result expect_alike(const Folder &folder, const std::string &line) {
  const support::Result alone = run_with(folder, line, "1"), shared = run_with(folder, line, "4");
  EXPECT_EQ(shared.exit_code, alone.exit_code) << line;
  EXPECT_EQ(shared.out, alone.out) << line;
  EXPECT_EQ(shared.err, alone.err) << line;
  return shared;
}

TEST(Jobs, ChangeNoResult) {
  const Folder folder;
  tiny_gpt2().write(folder);
  folder.write("layers.csv", kLayers);
  folder.write("experts.json", kSmallModels.at("mixtral"));
  for (const char *line :
       {"checkpoint . --tokens 3,39,0 --generate 5", "topology layers.csv",
        "topology layers.csv --stress", "model --model experts.json --seq 2 --dump-graph"}) {
    const support::Result result = expect_alike(folder, line);
    EXPECT_EQ(result.exit_code, 0) << result.err;
  }
}

TEST(Jobs, ChangeNoLog) {
  const Folder folder;
  folder.write("layers.csv", "Layer,M,N,K\na,3,9,5\nb,7,8,9\n");
  for (const auto &[option, file] : {std::pair{"--trace", "cycles.csv"},
                                     {"--address-trace", "dram_trace.csv"},
                                     {"--dump-program", "program-2.txt"}}) {
    const auto log_with = [&, option = option, file = file](const char *jobs) {
      run_with(folder, std::string("topology layers.csv ") + option, jobs);
      return support::read_file(folder / "out/" + file);
    };
    EXPECT_EQ(log_with("2"), log_with("1")) << option;
  }
}

// The heads are 8 wide, so only attention to 5 tokens has tiles of 40 MACs, and to 7 of 56.
TEST(Jobs, WhatTheRtlDoesInALaterGraphComesInItsTurn) {
  const Folder folder;
  const support::Unoptimized unoptimized;
  tiny_gpt2().write(folder);
  const std::string counters = folder.copy_rtl() + "/control/counters.sv";
  support::edit_file(counters, "20'(seen_q.saturations)",
                     "20'(seen_q.saturations) + 20'(seen_q.row && seen_q.row_macs == 40)");
  support::edit_file(counters, "endmodule",
                     "always @(posedge clk_i) if (seen_q.row && seen_q.row_macs == 56)"
                     " $display(\"seven at %0t\", $time);\nendmodule");

  const support::Result failed =
      expect_alike(folder, "checkpoint . --rtl rtl --tokens 3 --generate 7");
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_PRED2(contains, failed.err, "wrong counter: saturations");
  EXPECT_TRUE(
      std::regex_match(failed.out.substr(0, failed.out.find('{')), std::regex("(.+\n){4}")));
  EXPECT_FALSE(contains(failed.err, "seven"));

  const support::Result printed =
      expect_alike(folder, "checkpoint . --rtl rtl --tokens 1,2,3,4,5,6 --generate 3");
  EXPECT_EQ(printed.exit_code, 0);
  EXPECT_PRED2(contains, printed.err, "seven at ");
}

// A run in this process, which sees the graphs that no worker simulates.
struct OwnRun {
  OwnRun(const sy_workload *workload, const std::string &line) {
    const sy_option_table own = {workload->name, workload->options, workload->option_count};
    const sy_option_table *tables[] = {&own, &sy_machine_options, &sy_jobs_options, &sy_run_options,
                                       nullptr};
    support::Words all = join(words("run " + line), support::options_for(k8x8));
    std::vector<char *> list;
    for (std::string &word : all) list.push_back(word.data());
    const sy_notices listener = {
        [](void *said, const char *text) { *static_cast<std::string *>(said) += text; }, &notices};
    sy_run_observer observer = {.context = &simulated_here};
    observer.start_graph = [](void *names, const sy_graph_start *start, sy_job *, sy_error *) {
      static_cast<support::Words *>(names)->push_back(start->graph->ops[0].name);
      return SY_OK;
    };
    sy_error error;
    sy_arguments arguments = {};
    sy_run_spec spec;
    sy_run_result result;
    support::check(
        sy_arguments_split(static_cast<int>(list.size()), list.data(), tables, &arguments, &error),
        error);
    support::check(
        sy_run_spec_read(workload, &arguments, support::root().c_str(), listener, &spec, &error),
        error);
    EXPECT_EQ(sy_run(&spec, &observer, &result, &error), SY_OK) << error.message;
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a process is left";
    output_hash = result.output_hash;
    sy_run_result_free(&result);
    sy_run_spec_free(&spec);
    free(arguments.items);
  }

  support::Words simulated_here;  // the first op of each
  std::string notices;
  uint64_t output_hash;
};

TEST(Jobs, WorkersSimulateEveryGraphOfAModel) {
  const Folder folder;
  tiny_gpt2().write(folder);
  const sy_workload *checkpoint = sy_workload_find("checkpoint");
  const std::string tokens = folder.path() + " --jobs 3 --tokens 3,4 --generate ";
  EXPECT_EQ(OwnRun(checkpoint, tokens + "5").simulated_here.size(), 0u);
  EXPECT_EQ(OwnRun(checkpoint, tokens + "1").simulated_here.size(), 1u);
  const std::string experts = folder.write("experts.json", kSmallModels.at("mixtral"));
  const OwnRun model(sy_workload_find("model"), "--jobs 3 --seq 2 --model " + experts);
  EXPECT_EQ(model.simulated_here.size(), 0u);
}

const sy_workload *const kTopology = sy_workload_find("topology");

class LayerList : public testing::Test {
 protected:
  OwnRun run(const std::string &options, const sy_workload &workload = *kTopology) const {
    const OwnRun done(&workload, path + " " + options);
    EXPECT_EQ(done.output_hash, alone.output_hash) << options;
    return done;
  }

  const Folder folder;
  const std::string path = folder.write("layers.csv", kLayers);
  const OwnRun alone{kTopology, path + " --jobs 1"};
};

// The wide layer needs about 150 KB, and the first 80.
TEST_F(LayerList, WorkersSimulateAllThatFitsTheirShareOfTheMemory) {
  EXPECT_EQ(alone.simulated_here.size(), 6u);
  EXPECT_EQ(run("--jobs 3").simulated_here, support::Words{});
  EXPECT_EQ(run("--jobs 3 --max-memory 400000").simulated_here, support::Words{"wide"});
}

TEST_F(LayerList, TheRunOutlivesItsWorkers) {
  sy_workload deadly = *kTopology;
  deadly.build = [](const sy_request *request, sy_operator_graph *g, sy_error *error) {
    if (request->runs_ahead && request->graph_index == 3) raise(SIGKILL);
    return kTopology->build(request, g, error);
  };
  EXPECT_PRED2(contains, run("--jobs 2", deadly).notices, "ended early");
}

TEST_F(LayerList, APassOnOtherInputsIsNotTaken) {
  sy_workload astray = *kTopology;
  astray.build = [](const sy_request *request, sy_operator_graph *g, sy_error *error) {
    if (request->runs_ahead && request->graph_index == 4) {
      SY_AUTO(sy_operator_graph) dropped = {.with_data = true};  // draws from the seeded stream
      SY_TRY(kTopology->build(request, &dropped, error));
    }
    return kTopology->build(request, g, error);
  };
  EXPECT_EQ(run("--jobs 2", astray).simulated_here, (support::Words{"e", "f"}));
}

TEST(Channel, CarriesMoreThanItHoldsAndThenEnds) {
  static char sent[100], received[100];
  std::iota(sent, sent + 100, 1);
  sy_channel *channel = sy_channel_open(1, 7);
  const auto work = [](void *context, sy_team *team, size_t member) {
    sy_channel *own = static_cast<sy_channel *>(context);
    if (member == 1) {
      sy_channel_write(own, team, sent, 3);
      sy_channel_write(own, team, sent + 3, 97);
      return sy_channel_end(own, team);
    }
    EXPECT_TRUE(sy_channel_read(own, team, received, 100));
    EXPECT_FALSE(sy_channel_read(own, team, received, 1));
  };
  sy_error error;
  EXPECT_EQ(sy_team_run(2, 2, work, channel, &error), SY_OK);
  EXPECT_EQ(std::string(received, 100), std::string(sent, 100));
  sy_channel_free(channel);
}

}  // namespace
