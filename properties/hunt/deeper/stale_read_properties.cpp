// The hunt's memory model against RC11 by brute force, which the explorer is held to as well.
#include <algorithm>
#include <sstream>

#include "models/effort.hpp"
#include "models/random_litmus.hpp"
#include "models/rc11_model.hpp"
#include "replay/workspace.hpp"
#include "support/environment.hpp"

namespace ringside {
namespace {

class HuntedLitmus : public Workspace {
 protected:
  [[nodiscard]] std::set<models::LitmusOutcome> outcomes_of(const models::LitmusProgram& program) const {
    std::string text = fmt::format("{} {} {}\n", program.threads.size(), program.registers, program.locations);
    for (std::size_t thread = 0; thread < program.threads.size(); ++thread) {
      for (const models::LitmusOperation& operation : program.threads[thread]) {
        text += fmt::format("{} {} {} {} {} {} {} {}\n", thread, static_cast<int>(operation.kind), operation.location,
                            operation.target, operation.value, operation.expected, static_cast<int>(operation.order),
                            static_cast<int>(operation.failure_order));
      }
    }
    write("program", text);
    prepare("rm -f outcomes; ringside hunt --runs 1000 -- ringside-hunted-litmus");
    std::set<models::LitmusOutcome> outcomes;
    std::istringstream lines(read("outcomes"));
    for (std::string line; std::getline(lines, line);) {
      std::istringstream numbers(line);
      outcomes.emplace(std::istream_iterator<std::int64_t>(numbers), std::istream_iterator<std::int64_t>());
    }
    return outcomes;
  }
};

TEST_F(HuntedLitmus, NoOutcomeIsForbiddenAndMostAllowedOnesCome) {
  const std::string seed = support::setting("RINGSIDE_SEED", "1");
  std::cout << "seed " << seed << '\n';
  models::RandomLitmus programs(std::stoull(seed));
  const int count = models::with_effort(4);
  double share = 0;
  for (int number = 0; number < count; ++number) {
    const models::LitmusProgram program = programs.straight_line();
    const std::set<models::LitmusOutcome> allowed = models::enumerate_rc11(program).outcomes;
    const std::set<models::LitmusOutcome> seen = outcomes_of(program);
    ASSERT_TRUE(std::ranges::includes(allowed, seen)) << json_of(program);
    share += static_cast<double>(seen.size()) / static_cast<double>(allowed.size()) / count;
  }
  EXPECT_GT(share, 0.75);
}

}  // namespace
}  // namespace ringside
