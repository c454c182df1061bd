// The manual as a reader uses it: its links lead somewhere, and its commands run.
#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <sstream>

#include "tests/support/npy.h"
#include "tests/support/system.h"

extern "C" {
#include "base/files.h"
}

namespace {

using support::contains;
using support::root;
using support::Words;

Words pages() {
  const std::string list = "ls README.md docs/*.md docs/units/*.md";
  return support::words(support::run({"sh", "-c", list}, root()).out);
}

bool starts(const std::string &text, const char *prefix) { return text.rfind(prefix, 0) == 0; }

// Code is fenced as sh, or indented. Its continued lines are joined, and its comments cut off.
struct Page {
  Words prose, code;

  explicit Page(const std::string &path) {
    std::istringstream file(support::read_file(path));
    std::string fence;
    for (std::string line, more; std::getline(file, line);) {
      if (starts(line, "```")) {
        fence = fence.empty() ? line : "";
      } else if (fence == "```sh" || (fence.empty() && starts(line, "    "))) {
        while (!line.empty() && line.back() == '\\' && std::getline(file, more))
          line += '\n' + more;
        line.erase(0, line.find_first_not_of(' '));
        code.push_back(line.substr(0, line.find(" #")));
      } else if (fence.empty()) {
        prose.push_back(line);
      }
    }
  }
};

// As GitHub makes it.
std::string anchor_of(const std::string &heading) {
  std::string anchor;
  for (const unsigned char c : heading.substr(heading.find(' ') + 1)) {
    if (std::isalnum(c) || c == '_' || c == '-') anchor += static_cast<char>(std::tolower(c));
    if (c == ' ') anchor += '-';
  }
  return anchor;
}

bool leads_somewhere(const std::string &page, const std::string &link) {
  const size_t hash = link.find('#');
  const std::string path =
      hash == 0 ? page : page.substr(0, page.rfind('/') + 1) + link.substr(0, hash);
  if (!sy_is_file(path.c_str())) return hash == std::string::npos && sy_is_directory(path.c_str());
  if (hash == std::string::npos) return true;
  const Words lines = Page(path).prose;
  return std::any_of(lines.begin(), lines.end(), [&](const std::string &line) {
    return starts(line, "#") && anchor_of(line) == link.substr(hash + 1);
  });
}

TEST(Manual, EveryLinkLeadsToAFileAndAHeading) {
  int links = 0;
  for (const std::string &page : pages()) {
    for (const std::string &line : Page(root() + "/" + page).prose) {
      for (size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at + 1)) {
        const std::string link = line.substr(at + 2, line.find(')', at) - at - 2);
        if (contains(link, "://")) continue;
        EXPECT_PRED2(leads_somewhere, root() + "/" + page, link);
        links++;
      }
    }
  }
  EXPECT_GT(links, 100);
}

TEST(Manual, TheReadmeListsEveryPage) {
  const std::string readme = support::read_file(root() + "/README.md");
  const std::string architecture = support::read_file(root() + "/docs/architecture.md");
  for (const std::string &page : pages()) {
    if (starts(page, "docs/units/")) {
      EXPECT_PRED2(contains, architecture, "](" + page.substr(page.find('/') + 1) + ")");
    } else {
      EXPECT_TRUE(page == "README.md" || contains(readme, "](" + page + ")")) << page;
    }
  }
}

TEST(Manual, EveryMakeTargetExists) {
  const std::string rules = support::run({"sh", "-c", "cat Makefile make/*.mk"}, root()).out;
  for (const std::string &page : pages()) {
    const Page text(root() + "/" + page);
    for (const std::string &line : support::join(text.prose, text.code)) {
      const std::string padded = "`" + line;
      for (size_t at = 0; (at = padded.find("`make ", at)) != std::string::npos;) {
        at += strlen("`make ");
        const std::string target = padded.substr(at, padded.find_first_of(" `", at) - at);
        if (!std::islower(static_cast<unsigned char>(target[0]))) continue;
        EXPECT_TRUE(contains(rules, "\n" + target + ":")) << page << ": make " << target;
      }
    }
  }
}

// Looks like a checkout that has been built, with the matrices that the manual's NumPy line writes.
class Checkout {
 public:
  Checkout() {
    folder_.write("a.npy", support::npy("<i8", "(2, 2)", {1, 2, 3, 4}));
    folder_.write("w.npy", support::npy("<i8", "(2, 2)", {5, 6, 7, 8}));
    run("ln -s \"$0\" build; ln -s \"$1/examples\" .");
  }
  support::Result run(const std::string &line) const {
    return support::run({"sh", "-c", "PATH=$0:$PATH; " + line, support::build_dir(), root()},
                        folder_.path());
  }

 private:
  support::Folder folder_;
};

bool is_systole(const std::string &line) {
  return starts(line, "build/systole ") || starts(line, "systole ");
}

// The others need a model of their own, a download, or more than a few seconds.
bool is_quick(const std::string &line) {
  for (const char *word : {" DIR", ".cfg", "regress", "check-array", "lesson-", " --shard", "merge",
                           "systemc", "--waves", "--rtl"}) {
    if (contains(line, word)) return false;
  }
  if (contains(line, "--backend predict")) return true;
  return !contains(line, "--array") && !contains(line, "--machine") &&
         (!contains(line, "--model") || contains(line, "--model tiny"));
}

// Options are read in order, so the first unknown one must be the one that is added last.
TEST(Manual, EveryCommandsOptionsExist) {
  const Checkout checkout;
  for (const std::string &page : pages()) {
    for (const std::string &line : Page(root() + "/" + page).code) {
      if (!is_systole(line) || contains(line, "|")) continue;
      EXPECT_PRED2(contains, checkout.run(line + " --last").err, "unknown option --last")
          << page << ": " << line;
    }
  }
}

TEST(Manual, QuickCommandsPass) {
  int commands = 0;
  for (const std::string &page : pages()) {
    const Checkout checkout;
    for (const std::string &line : Page(root() + "/" + page).code) {
      if (!(is_systole(line) && is_quick(line)) && !starts(line, "sed ")) continue;
      const support::Result result = checkout.run(line);
      EXPECT_EQ(result.exit_code, 0) << page << ": " << line << "\n" << result.out << result.err;
      commands++;
    }
  }
  EXPECT_GE(commands, 12);
}

}  // namespace
