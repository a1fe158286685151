#include "linearize/random_scenarios.hpp"

#include <algorithm>
#include <functional>
#include <vector>

namespace ringside::linearize {
namespace {

/// From `least` to `most`, but nearer to `least` while the size is small.
std::uint32_t pick_amount(std::uint32_t least, std::uint32_t most) { return *rc::gen::inRange(least, most + 1); }

std::size_t pick_below(std::size_t count) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, count));
}

// Arguments come from few seeds, so that values collide even when a generator has many.
class ScenarioMaker {
 public:
  ScenarioMaker(const Laws& laws, std::uint64_t seed) : laws_(laws), sizes_(laws.sizes), next_seed_(seed) {}

  Scenario make_random() {
    // Short scenarios get more executions, and a full structure has other bugs.
    const std::uint32_t most_before = std::min(*rc::gen::element(7U, 7U, 7U, 28U, 70U), sizes_.calls_before);
    const std::uint32_t most_after = std::min(most_before > 7 ? 64U : 4U, sizes_.calls_after);
    const std::size_t new_percent = *rc::gen::element<std::size_t>(0, 0, 20, 80);
    is_wide_ = new_percent != 0;
    while (seeds_.size() < 2 + pick_below(2)) seeds_.push_back(next_seed_++);
    add_calls(kBefore, pick_amount(0, most_before), new_percent);
    for (std::uint32_t threads = pick_amount(2, sizes_.threads); threads != 0; --threads)
      add_calls(next_thread(), pick_amount(1, sizes_.calls_per_thread), new_percent / 2);
    add_calls(kAfter, most_after - pick_amount(0, most_after), 0);
    return scenario_;
  }

  Scenario make_filling(std::uint64_t number) {
    const std::size_t operations = laws_.operations.size();
    const std::uint32_t calls = std::min(12U << (number / operations % 5), sizes_.calls_before);
    add_calls(kBefore, calls * 3 / 4, 100, &laws_.operations[number % operations]);
    add_calls(kBefore, calls - calls * 3 / 4, 10);
    add_calls(kAfter, sizes_.calls_after, 0);
    return scenario_;
  }

  Scenario make_around(std::span<const Call> calls) {
    scenario_.calls.assign(calls.begin(), calls.end());
    for (const Call& call : calls) {
      for (const Argument& argument : call.arguments) seeds_.push_back(argument.seed());
    }
    const std::size_t most_moved = std::min<std::size_t>({2, calls.size(), sizes_.calls_per_thread});
    for (Call& call : std::span(scenario_.calls).last(1 + pick_below(most_moved))) call.part = 1;
    if (!scenario_.obeys_roles()) scenario_.calls.assign(calls.begin(), calls.end());
    for (std::uint32_t threads = pick_amount(2, sizes_.threads); threads > 1; --threads)
      add_calls(next_thread(), pick_amount(1, sizes_.calls_per_thread), 50);
    // The newest seeds are those of the concurrent calls, so half of the time the calls after them use only those.
    if (seeds_.size() > 4 && pick_below(2) == 0) seeds_.erase(seeds_.begin(), seeds_.end() - 4);
    add_calls(kAfter, sizes_.calls_after, 0);
    return scenario_;
  }

 private:
  [[nodiscard]] Part next_thread() const { return static_cast<Part>(scenario_.thread_count() + 1); }

  // Each part favours some operations, so that it can fill a structure up, or drain it.
  void add_calls(Part part, std::uint32_t count, std::size_t new_percent, const AnyOperation* favourite = nullptr) {
    std::vector<const AnyOperation*> bag;
    for (const AnyOperation& operation : laws_.operations) {
      const std::size_t weight = favourite == nullptr ? *rc::gen::element<std::size_t>(1, 8)
                                                      : (&operation == favourite ? 16 * laws_.operations.size() : 1);
      bag.insert(bag.end(), weight, &operation);
    }
    while (count != 0 && !bag.empty()) {
      const AnyOperation* const operation = bag[pick_below(bag.size())];
      scenario_.calls.push_back({operation, {}, part});
      if ((!scenario_.calls.back().is_concurrent() || scenario_.obeys_roles()) &&
          add_arguments(scenario_.calls.back(), new_percent)) {
        --count;
      } else {
        scenario_.calls.pop_back();
        std::erase(bag, operation);
      }
    }
  }

  bool add_arguments(Call& call, std::size_t new_percent) {
    const int size = is_wide_ ? widest_size(*call.operation) : rc::kNominalSize;
    try {
      for (const detail::AnyGenerator& generator : call.operation->generators) {
        const bool is_new = seeds_.empty() || pick_below(100) < new_percent;
        call.arguments.emplace_back(
            generator, is_new ? seeds_.emplace_back(next_seed_++) : seeds_[pick_below(seeds_.size())], size);
      }
      return true;
    } catch (const rc::GenerationFailure&) {
      return false;
    }
  }

  const Laws& laws_;
  const ScenarioSizes& sizes_;
  std::uint64_t next_seed_;
  std::vector<std::uint64_t> seeds_;
  bool is_wide_ = true;
  Scenario scenario_;
};

Scenario generate(const Laws& laws, const rc::Random::Key& key, const std::function<Scenario(ScenarioMaker)>& make) {
  constexpr int kSmallestSize = 25;
  const int size = kSmallestSize + static_cast<int>(key[1] % (rc::kNominalSize - kSmallestSize + 1));
  const rc::Random random(key);
  const std::uint64_t seed_of_arguments = rc::Random(random).next() >> 40;
  return rc::gen::exec([&] { return make(ScenarioMaker(laws, seed_of_arguments)); })(random, size).value();
}

}  // namespace

Scenario random_scenario(const Laws& laws, std::uint64_t seed, std::uint64_t number) {
  return generate(laws, {seed, number, 0, 0}, [](ScenarioMaker maker) { return maker.make_random(); });
}

Scenario filling_scenario(const Laws& laws, std::uint64_t seed, std::uint64_t number) {
  return generate(laws, {seed, number, 1, 0}, [&](ScenarioMaker maker) { return maker.make_filling(number); });
}

Scenario scenario_around(const Laws& laws, std::span<const Call> calls, std::uint64_t seed, std::uint64_t number) {
  return generate(laws, {seed, number, 2, 0}, [&](ScenarioMaker maker) { return maker.make_around(calls); });
}

}  // namespace ringside::linearize
