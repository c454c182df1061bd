// The Makefile, the set-up script and an installation, as a user meets them.
#include <gtest/gtest.h>

#include "tests/support/system.h"

namespace {

#define EXPECT_HAS(text, part) EXPECT_PRED2(support::contains, text, part)

// In the script, $root is the checkout, and `make` works on the build folder of this test.
support::Result bash(const support::Folder &folder, const std::string &script) {
  const std::string start = R"(
    set -e; root=$1; build=${2#"$1"/}
    make() { MAKEFLAGS= command make -s -C "$root" BUILD="$build" SETUP=off "$@"; }
  )";
  return support::run({"bash", "-c", start + script, "", support::root(), support::build_dir()},
                      folder.path());
}

// An installation that has been moved to "my tools", away from where it was staged.
class Installation : public testing::Test {
 protected:
  static void SetUpTestSuite() { folder = new support::Folder; }
  static void TearDownTestSuite() { delete folder; }

  std::string output_of(const std::string &script) {
    const support::Result result = bash(*folder, R"(
      prefix="$PWD/my tools"; PATH=$prefix/bin:$PATH
      if [ ! -e "$prefix/bin/systole" ]; then
        make install PREFIX="$prefix" DESTDIR="$PWD/stage" >&2
        rm -rf "$prefix"; mv "stage$prefix" .
      fi
    )" + script);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return result.out;
  }

  static inline support::Folder *folder;
};

TEST_F(Installation, UsesItsOwnRtlAndPresets) {
  EXPECT_HAS(output_of(R"(
    echo 'dram_latency = 5' >"$prefix/share/systole/harness/presets/mine.ini"
    systole run gemm --m 2 --n 3 --k 4 --machine mine --json)"),
             "\"dram_latency\": 5");
  EXPECT_HAS(output_of(R"(
    list=$prefix/share/systole/rtl/systole.f
    mv "$list" list; systole run gemm --m 1 --n 1 --k 1 2>&1 || true; mv list "$list")"),
             "my tools/share/systole/rtl");
}

TEST_F(Installation, BuildsAndRunsTheExamples) {
  const std::string output = output_of(R"(
    flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs systole)
    for name in gemm program; do
      cp "$prefix/share/doc/systole/examples/library/$name.c" .
      eval "${CC:-cc} -std=c99 -Wall -Wextra -Werror $SANITIZERS $name.c $flags -o $name"
      "./$name"
    done)");
  EXPECT_HAS(output, "4 6 300\n-4 -6 -300\n");
  EXPECT_HAS(output, "macs: 24\n");
  EXPECT_HAS(output, "\n19 2\n43 0\n");
}

TEST_F(Installation, ExportsOnlyThePublicFunctions) {
  EXPECT_EQ(output_of(R"(
    only=-D; [ $(uname) != Darwin ] || only=-g
    nm $only --defined-only "$prefix"/lib/libsystole*.0* | sed 's/.* _*//' | sort)"),
            output_of(R"(
    sed -n 's/^SYSTOLE_API .*\(systole_[a-z_]*\)(.*/\1/p' "$prefix/include/systole.h" | sort)"));
}

TEST_F(Installation, HasAManPageAndCompletion) {
  EXPECT_HAS(output_of(R"(cat "$prefix/share/man/man1/systole.1")"), "\\-\\-a\\-file FILE");
  EXPECT_EQ(output_of(R"(
    source "$prefix/share/bash-completion/completions/systole"; set +e
    for line in ru 'run gem' 'run gemm --mu' 'run layer --phase d' 'demo --grid f' 'demo --set ba'; do
      COMP_WORDS=(systole $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      _systole; printf '%s ' "${COMPREPLY[@]}"
    done)"),
            "run gemm --multiplier decode flat banks= ");
}

TEST_F(Installation, HasAClusterScriptThatSubmitsTheInstalledProgram) {
  EXPECT_HAS(output_of(R"(
    mkdir stub; printf '#!/bin/sh\necho "$*" >submitted; exit 1\n' >stub/sbatch; chmod +x stub/sbatch
    unset SYSTOLE
    PATH=$PWD/stub:$PATH "$prefix/share/systole/scripts/cluster" --shards 2 --out o regress || true
    cat submitted)"),
             "my tools/bin/systole o 2 regress");
}

TEST_F(Installation, HasEveryFileOfItsFuseSocCore) {
  EXPECT_HAS(output_of(R"(
    cd "$prefix/share/systole"; ls $(sed -n 's/^ *- \([^:]*\).*/\1/p' systole.core))"),
             "rtl/systole.sv\n");
}

TEST_F(Installation, UninstallSparesTheUsersFiles) {
  EXPECT_EQ(output_of(R"(
    touch "$prefix/share/systole/harness/presets/mine.ini"
    make uninstall PREFIX="$prefix"; cd "$prefix"; find . ! -type d)"),
            "./share/systole/harness/presets/mine.ini\n");
}

TEST(Make, TakesVariablesOnlyFromTheCommandLine) {
  const support::Result result = bash(support::Folder(), R"(
    export MACHINE=qemuarm SEED=3; make -n sim ARRAY=4x4 WAVES=1 ARGS=--json)");
  EXPECT_HAS(result.out, "systole demo --array '4x4' --waves all --json\n");
}

TEST(Make, PassesItsJobsToEveryCommandThatHasThem) {
  for (const std::string target : {"sweep", "check", "regress", "check-predictor"}) {
    EXPECT_HAS(bash(support::Folder(), "make -n JOBS=3 " + target).out, " --jobs 3");
  }
}

// Runs the script with stand-ins for a Verilator of that version, for apt and for pkg-config.
support::Result set_up(const std::string &variables, const std::string &version, bool complete) {
  const support::Folder folder;
  folder.write("bin/verilator", "#!/bin/sh\necho Verilator " + version + " 2021-01-01\n");
  folder.write("bin/pkg-config", "#!/bin/sh\n[ $2 != inih ] || [ -e \"$MARK\" ]\n");
  folder.write("bin/apt-get", "#!/bin/sh\necho \"apt-get $*\"; touch \"$MARK\"\n");
  folder.write("bin/sudo", "#!/bin/sh\n\"$@\"\n");
  if (complete) folder.write("mark", "");
  return bash(folder, "chmod +x bin/*; unset VERILATOR; MARK=$PWD/mark PATH=$PWD/bin:$PATH " +
                          variables + " \"$root/scripts/setup\" sim");
}

TEST(Setup, InstallsOnlyWhatIsMissingAndOnlyIfAllowed) {
  EXPECT_EQ(set_up("SETUP=on", "5.020", true).err, "");
  const support::Result installed = set_up("SETUP=on", "5.006", false);
  EXPECT_EQ(installed.exit_code, 0);
  EXPECT_HAS(installed.err, "--no-install-recommends libinih-dev\n");
  const support::Result advised = set_up("SETUP=off", "5.006", false);
  EXPECT_EQ(advised.exit_code, 3);
  EXPECT_HAS(advised.err, "brew install inih");
  EXPECT_FALSE(support::contains(advised.err, "apt-get -q"));
}

TEST(Setup, AsksForPythonAsALibraryBeforeCocotbRuns) {
  const support::Folder folder;
  folder.write("bin/python3", "#!/bin/sh\ncase $2 in *CDLL*) exit 1 ;; esac\n");
  const support::Result result =
      bash(folder, R"(chmod +x bin/*; PATH=$PWD/bin:$PATH SETUP=off "$root/scripts/setup" icarus)");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_HAS(result.err, "libpython3-dev");
}

TEST(Setup, RefusesVerilator4) {
  const support::Result result = set_up("SETUP=off", "4.038", true);
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_HAS(result.err, "conda-forge");
}

}  // namespace
