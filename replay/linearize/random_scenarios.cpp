#include "linearize/random_scenarios.hpp"

#include <algorithm>
#include <vector>

namespace ringside::linearize {
namespace {

/// From `least` to `most`, but nearer to `least` while the size is small.
std::uint32_t pick_amount(std::uint32_t least, std::uint32_t most) { return *rc::gen::inRange(least, most + 1); }

std::size_t pick_below(std::size_t count) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, count));
}

class ScenarioMaker {
 public:
  ScenarioMaker(const Laws& laws, std::uint64_t seed) : laws_(laws), first_seed_(seed) {}

  Scenario make() {
    const ScenarioSizes& sizes = laws_.sizes;
    seed_count_ = *rc::gen::element<std::size_t>(2, 3, 8);
    // It takes many calls to make a structure grow and then drain it, but short scenarios get more executions.
    const std::uint32_t divisor = *rc::gen::element(1U, 4U, 4U, 4U);
    const std::uint32_t most_after = (sizes.calls_after + divisor - 1) / divisor;
    add_calls(kBefore, pick_amount(0, (sizes.calls_before + divisor - 1) / divisor));
    for (std::uint32_t threads = pick_amount(2, sizes.threads); threads != 0; --threads)
      add_calls(static_cast<Part>(scenario_.thread_count() + 1), pick_amount(1, sizes.calls_per_thread));
    add_calls(kAfter, most_after - pick_amount(0, most_after));
    return scenario_;
  }

 private:
  // Each part favours some operations, so that it can fill a structure up, or drain it.
  void add_calls(Part part, std::uint32_t count) {
    std::vector<const AnyOperation*> bag;
    for (const AnyOperation& operation : laws_.operations)
      bag.insert(bag.end(), *rc::gen::element<std::size_t>(1, 8), &operation);
    while (count != 0 && !bag.empty()) {
      const AnyOperation* const operation = bag[pick_below(bag.size())];
      scenario_.calls.push_back({operation, {}, part});
      if (scenario_.obeys_roles() && add_arguments(scenario_.calls.back())) {
        --count;
      } else {
        scenario_.calls.pop_back();
        std::erase(bag, operation);
      }
    }
  }

  // A scenario has few seeds, so that values collide even when a generator has many.
  bool add_arguments(Call& call) const {
    try {
      for (const detail::AnyGenerator& generator : call.operation->generators)
        call.arguments.emplace_back(generator, first_seed_ + pick_below(seed_count_), rc::kNominalSize);
      return true;
    } catch (const rc::GenerationFailure&) {
      return false;
    }
  }

  const Laws& laws_;
  std::uint64_t first_seed_;
  std::size_t seed_count_ = 0;
  Scenario scenario_;
};

}  // namespace

Scenario random_scenario(const Laws& laws, std::uint64_t seed, std::uint64_t number) {
  constexpr int kSmallestSize = 25;
  const int size = kSmallestSize + static_cast<int>(number % (rc::kNominalSize - kSmallestSize + 1));
  const rc::Random random(rc::Random::Key{seed, number, 0, 0});
  const std::uint64_t seed_of_arguments = rc::Random(random).next() >> 40;
  return rc::gen::exec([&] { return ScenarioMaker(laws, seed_of_arguments).make(); })(random, size).value();
}

}  // namespace ringside::linearize
