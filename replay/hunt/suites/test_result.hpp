#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hunt/search/examination.hpp"

namespace ringside::hunt {

enum class TestVerdict : std::uint8_t { passed, flaky, failing, skipped, refused };

inline constexpr std::array<std::string_view, 5> kTestVerdictNames{"passed", "flaky", "failing", "skipped", "refused"};

struct TestResult {
  [[nodiscard]] bool has_failed() const noexcept {
    return verdict == TestVerdict::flaky || verdict == TestVerdict::failing;
  }

  std::string name;
  TestVerdict verdict = TestVerdict::refused;
  std::string reason;  ///< Why it was refused or skipped, or was not hunted.
  std::uint64_t runs = 0;
  std::uint64_t orders = 0;
  bool wanted_more_runs = false;  ///< It still showed new orders when a limit stopped it.
  std::vector<std::string> unseen;
  std::optional<Failure> failure;  ///< A refused test may have one too.
  std::string rerun_command;
  std::size_t cause = 0;  ///< From 1. The same for tests that fail for one cause.
};

}  // namespace ringside::hunt
