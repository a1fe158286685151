#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "replay/workspace.hpp"

namespace ringside {

class Hunt : public Workspace {
 protected:
  /// The seed is the default, 1, unless the options give one.
  [[nodiscard]] Outcome hunt(const std::string& command, const std::string& options = "--runs 400") const {
    return run(fmt::format("ringside hunt {} -o found -- {}", options, command));
  }

  [[nodiscard]] nlohmann::json failure_of(const std::string& command, const std::string& options = "--runs 400") const {
    const Outcome outcome = hunt(command, options + " --json");
    EXPECT_EQ(outcome.status, 1) << command << '\n' << outcome.out << outcome.err;
    return outcome.status == 1 ? nlohmann::json::parse(outcome.out)["failure"] : nlohmann::json::object();
  }

  [[nodiscard]] Outcome rerun(const std::string& command) const { return run("ringside rerun found -- " + command); }

  void expect_pass(const std::string& command, const std::string& options = "--runs 100") const {
    const Outcome outcome = hunt(command, options);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.out << outcome.err;
  }

  void expect_refusal(const Outcome& outcome, const std::string& pattern) const {
    EXPECT_EQ(outcome.status, 2) << outcome.out;
    EXPECT_THAT(outcome.err, testing::ContainsRegex(pattern));
  }
};

}  // namespace ringside
