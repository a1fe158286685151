#include "linearize/scenario_shrink.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace ringside::linearize {
namespace {

class ScenarioShrinker {
 public:
  ScenarioShrinker(Scenario scenario, const ScenarioSizes& sizes,
                   const std::function<bool(const Scenario&)>& still_fails)
      : best_(std::move(scenario)), sizes_(sizes), still_fails_(still_fails) {
    for (const Call& call : best_.calls) {
      std::vector<Call>& known = variants_[call.operation];
      if (std::ranges::count(known, call.text(), &Call::text) == 0) known.push_back(call);
    }
  }

  void run() {
    drop_runs_of_calls();
    for (bool has_shrunk = true; has_shrunk;) {
      has_shrunk = false;
      while (drop_a_thread()) has_shrunk = true;
      has_shrunk |= drop_calls();
      while (take_a_call_off_its_thread()) has_shrunk = true;
      if (!has_shrunk) has_shrunk = drop_with_other_changes() || shrink_arguments();
    }
  }

 private:
  /// Keeps the change if the scenario still fails with it.
  bool attempt(const std::function<void(std::vector<Call>&)>& change) {
    Scenario candidate = best_;
    change(candidate.calls);
    candidate.tidy();
    if (candidate.calls.empty() || !candidate.obeys_roles() || !still_fails_(candidate)) return false;
    best_ = std::move(candidate);
    return true;
  }

  bool drop_a_thread() {
    for (Part thread = best_.thread_count(); thread != 0; --thread) {
      if (attempt([&](std::vector<Call>& calls) {
            std::erase_if(calls, [&](const Call& call) { return call.part == thread; });
          }))
        return true;
    }
    // Otherwise try appending one thread's calls to another's. Not with signals, since that could make two threads wait
    // for each other.
    if (std::ranges::any_of(best_.calls, &Call::signals)) return false;
    for (Part from = best_.thread_count(); from != 0; --from) {
      for (Part to = 1; to < from; ++to) {
        const auto merge = [&](std::vector<Call>& calls) {
          for (Call& call : calls) call.part = call.part == from ? to : call.part;
        };
        if (best_.calls_of(from).size() + best_.calls_of(to).size() <= sizes_.calls_per_thread && attempt(merge))
          return true;
      }
    }
    return false;
  }

  // One call at a time would be slow for a long scenario.
  void drop_runs_of_calls() {
    for (std::ptrdiff_t length = std::ssize(best_.calls) / 2; length >= 4; length /= 2) {
      for (std::ptrdiff_t end = std::ssize(best_.calls); end >= length; end -= length)
        attempt([&](std::vector<Call>& calls) { calls.erase(calls.begin() + end - length, calls.begin() + end); });
    }
  }

  bool drop_calls() {
    bool has_dropped = false;
    for (std::ptrdiff_t place = std::ssize(best_.calls); place-- != 0;)
      has_dropped |= attempt([&](std::vector<Call>& calls) { calls.erase(calls.begin() + place); });
    return has_dropped;
  }

  // A push and a pop that cancel can only go together. And a shorter scenario may fail only when its values differ.
  bool drop_with_other_changes() {
    constexpr std::size_t kMostCallsForPairs = 40;
    if (best_.calls.size() > kMostCallsForPairs) return false;
    for (std::ptrdiff_t second = std::ssize(best_.calls); second-- != 0;) {
      for (std::ptrdiff_t first = second + 1; first-- != 0;) {
        const auto drop = [&](std::vector<Call>& calls) {
          calls.erase(calls.begin() + second);
          if (first != second) calls.erase(calls.begin() + first);
        };
        const auto drop_and_vary = [&](std::vector<Call>& calls) {
          drop(calls);
          vary_arguments(calls);
        };
        if (first != second && best_.calls[first].operation == best_.calls[second].operation) continue;
        if ((first != second && attempt(drop)) || attempt(drop_and_vary)) return true;
      }
    }
    return false;
  }

  void vary_arguments(std::vector<Call>& calls) const {
    std::map<const AnyOperation*, std::size_t> uses;
    for (Call& call : calls) {
      const std::vector<Call>& variants = variants_.at(call.operation);
      call.arguments = variants[uses[call.operation]++ % variants.size()].arguments;
    }
  }

  bool take_a_call_off_its_thread() {
    for (Part thread = 1; thread <= best_.thread_count(); ++thread) {
      const std::span<const Call> own = best_.calls_of(thread);
      const std::ptrdiff_t first = own.data() - best_.calls.data();
      const std::ptrdiff_t last = first + std::ssize(own) - 1;
      if (sizes_.calls_before != 0 && attempt([&](std::vector<Call>& calls) { calls[first].part = kBefore; }))
        return true;
      if (sizes_.calls_after != 0 && attempt([&](std::vector<Call>& calls) { calls[last].part = kAfter; })) return true;
    }
    return false;
  }

  // Equal values are tried together first, since the failure may need them to collide.
  bool shrink_argument(std::size_t call, std::size_t place) {
    const Argument old = best_.calls[call].arguments[place];
    for (const Argument& smaller : old.shrinks()) {
      const auto replace_all = [&](std::vector<Call>& calls) {
        for (Call& other : calls) {
          for (Argument& argument : other.arguments) {
            if (argument.text() != old.text()) continue;
            const std::vector<Argument> choices = argument.shrinks();
            const auto same = std::ranges::find(choices, smaller.text(), &Argument::text);
            if (same != choices.end()) argument = *same;
          }
        }
      };
      if (attempt(replace_all) || attempt([&](std::vector<Call>& calls) { calls[call].arguments[place] = smaller; }))
        return true;
    }
    return false;
  }

  bool shrink_arguments() {
    bool has_shrunk = false;
    for (std::size_t call = 0; call < best_.calls.size(); ++call) {
      for (std::size_t place = 0; place < best_.calls[call].arguments.size(); ++place) {
        while (shrink_argument(call, place)) has_shrunk = true;
      }
    }
    return has_shrunk;
  }

  Scenario best_;
  std::map<const AnyOperation*, std::vector<Call>> variants_;  ///< The different calls of the first scenario.
  const ScenarioSizes& sizes_;
  const std::function<bool(const Scenario&)>& still_fails_;
};

}  // namespace

void shrink_scenario(Scenario scenario, const ScenarioSizes& sizes,
                     const std::function<bool(const Scenario&)>& still_fails) {
  ScenarioShrinker(std::move(scenario), sizes, still_fails).run();
}

}  // namespace ringside::linearize
