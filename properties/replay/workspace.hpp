#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/shell.hpp"

namespace ringside {

inline constexpr const char* kOverlap = "0 A obtain m\n2 B wait m\n10 B obtain m\n";

/// A shell prefix that simulates a full disk. It discards coverage data, which the size limit would truncate too.
inline std::string disk_of(int blocks) {
  return fmt::format("export GCOV_PREFIX=/dev/null GCOV_ERROR_FILE=/dev/null; ulimit -f {}; ", blocks);
}

/// A scratch folder in which a test runs the built programs as a user would.
class Workspace : public testing::Test {
 protected:
  struct Outcome {
    int status = 0;
    std::string out;
    std::string err;
  };

  void SetUp() override {
    std::string pattern = testing::TempDir() + "ringside-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    root_ = pattern;
  }
  void TearDown() override { std::filesystem::remove_all(root_); }

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return root_ / name; }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name, std::ios::binary) << text;
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(root_ / name, std::ios::binary).rdbuf();
    return text.str();
  }

  [[nodiscard]] Outcome run(const std::string& command) const {
    const int status =
        std::system(fmt::format("cd {} && PATH={}:$PATH && ({}) >.out 2>.err </dev/null",
                                support::shell_word(root_.string()), support::shell_word(RINGSIDE_BIN_DIR), command)
                        .c_str());
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }

  void prepare(const std::string& command) const { EXPECT_EQ(run(command).status, 0) << command; }

  /// The indented command that a failure printed last.
  static std::string printed_command(const std::string& text) {
    const std::size_t start = text.rfind("\n  ") + 3;
    return text.substr(start, text.find('\n', start) - start);
  }

 private:
  std::filesystem::path root_;
};

}  // namespace ringside
