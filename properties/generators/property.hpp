// Runs a RapidCheck property inside a GoogleTest test: seeded, with its classes of case counted, and with a failure
// saved as a fixture.
//
// RINGSIDE_SEED chooses another seed, RINGSIDE_EFFORT multiplies the number of cases, and RINGSIDE_FAILURES names the
// folder for fixtures.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "models/script.hpp"

namespace ringside::generators {

/// What a property reports about the case in hand.
class Case {
 public:
  void tag(const std::string& name) { tags_.insert(name); }
  /// The log to save if this case fails.
  void set_fixture(std::string log_text) { fixture_ = std::move(log_text); }

  /// Replays the log, and fails the case on a broken invariant or expectation.
  void require_clean_replay(std::string log_text);
  /// The same, with what the reference models expect of the script; their phenomena become tags.
  void require_match_with_models(const models::Script& script);

  [[nodiscard]] const std::set<std::string>& tags() const noexcept { return tags_; }
  [[nodiscard]] const std::optional<std::string>& fixture() const noexcept { return fixture_; }

 private:
  std::set<std::string> tags_;
  std::optional<std::string> fixture_;
};

struct PropertyOptions {
  int cases = 200;
  int max_size = 100;
  std::set<std::string> required_tags;  ///< The property fails if one of these was never generated.
};

/// Use as `EXPECT_TRUE(holds({...}, [](Case& example) { ... }))`. The test's name titles the fixture.
testing::AssertionResult holds(const PropertyOptions& options, const std::function<void(Case&)>& law);

/// Where the running test's failure is saved.
std::filesystem::path fixture_path();

}  // namespace ringside::generators
