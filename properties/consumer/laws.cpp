// Every public name of a linearizability check.
#include <atomic>
#include <iostream>

#include <ringside/linearizable.hpp>

namespace {

using Count = std::atomic<int>;

void await_some(Count& count) { count.wait(0); }

void add(Count& count, int amount) {
  count += amount;
  count.notify_all();
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test
int main() {
  ringside::Linearizability<Count, int> laws([] { return Count(0); }, [] { return 0; });
  laws.operation(
          "add", add, [](int& model, int amount) { model += amount; }, rc::gen::element(5, 7))
      .only_by("adder", 2);
  laws.operation("await", await_some, [](int& /*model*/) {}).blocks_while([](int model) { return model == 0; });
  laws.operation("get", [](auto& count) { return count.load(); }, [](int& model) { return model; }).may_fail_with(-1);
  laws.operation("reset", [](Count& count) { count = 0; }, [](int& model) { model = 0; }).only_alone();
  laws.limit_scenarios(
      ringside::ScenarioSizes{.threads = 2, .calls_per_thread = 2, .calls_before = 1, .calls_after = 1});
  const ringside::ExploreResult right = laws.check({.max_executions = 1000});
  std::cout << right;

  ringside::Linearizability<Count> own_laws;
  own_laws.operation("await", await_some).may_block();
  own_laws.operation("next", [](Count& count) {
    const int old = count;
    add(count, 1);
    return old;
  });
  const ringside::ExploreResult wrong = own_laws.check({.max_executions = 1000});
  std::cout << wrong;
  return right.ok() && wrong.verdict() == ringside::ExploreResult::Verdict::not_linearizable ? 0 : 1;
}
