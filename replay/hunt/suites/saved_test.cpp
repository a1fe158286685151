#include "hunt/suites/saved_test.hpp"

#include <utility>

#include <fmt/format.h>

#include "hunt/suites/ctest.hpp"
#include "hunt/suites/test_order.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {

bool with_saved_test(const std::string& ctest_name, const CommandLine& command,
                     const std::function<bool(const Subject&)>& work) {
  if (ctest_name.empty() || !is_ctest(command)) return work({command});
  const Suite suite = tests_of_ctest(command);
  const auto test = std::ranges::find(suite, ctest_name, &Test::name);
  if (test == suite.end())
    throw std::runtime_error(fmt::format("the schedule is of the test {}, which this ctest command does not select",
                                         support::shown(ctest_name)));
  // A test may change its fixture, so each run after the first gets a fresh one.
  Subject subject = test->subject;
  bool is_first_run = true;
  subject.before_each_run = [&] {
    if (!std::exchange(is_first_run, false)) renew_fixtures(suite, *test);
  };
  bool result = false;
  run_in_order(suite, {static_cast<TestIndex>(test - suite.begin())}, 1,
               {.run = [&](TestIndex /*test*/) { return result = work(subject); },
                .refuse =
                    [&](TestIndex /*test*/, const std::string& reason) {
                      throw std::runtime_error(fmt::format("cannot run {}: {}", support::shown(ctest_name), reason));
                    }});
  return result;
}

}  // namespace ringside::hunt
