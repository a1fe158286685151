#include "linearize/patterned_scenarios.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <span>

#include "linearize/small_scenarios.hpp"

namespace ringside::linearize {
namespace {

constexpr std::size_t kFewestConcurrentCalls = 3;
constexpr std::size_t kMostConcurrentCalls = 6;
constexpr std::size_t kValues = 8;
// How many items go in, and how many of them then come out again, which leaves nodes on a free list.
constexpr std::array<std::pair<std::size_t, std::size_t>, 3> kStarts{{{2, 0}, {3, 3}, {4, 2}}};

}  // namespace

PatternedScenarios::PatternedScenarios(const Laws& laws, std::uint64_t seed) : laws_(laws) {
  for (const AnyOperation& operation : laws.operations) {
    std::vector<Call>& calls = variants_.emplace_back(kValues, Call{&operation});
    for (const detail::AnyGenerator& generator : operation.generators) {
      const std::vector<Argument> values = smallest_values(operation, generator, seed, kValues);
      for (std::size_t place = 0; place < kValues; ++place)
        calls[place].arguments.push_back(values[place % values.size()]);
    }
    if (!operation.generators.empty()) fillers_.push_back(variants_.size() - 1);
  }
  if (fillers_.empty()) fillers_.push_back(0);
  for (std::size_t calls = kMostConcurrentCalls; calls >= kFewestConcurrentCalls; --calls) {
    Shape shape;
    add_shapes(shape, calls);
  }
  // A call that stalls while one other thread does much is the commonest failure, so fewer threads come first.
  std::ranges::stable_sort(shapes_, std::ranges::greater{}, [](const Shape& shape) {
    return std::reduce(shape.begin(), shape.end()) + shape.size() + shape.back();
  });
}

void PatternedScenarios::add_shapes(Shape& shape, std::size_t calls_left) {
  if (calls_left == 0 && shape.size() > 1) shapes_.push_back(shape);
  const std::size_t longest = shape.empty() ? laws_.sizes.calls_per_thread : shape.back();
  for (std::size_t length = 1; shape.size() < laws_.sizes.threads && length <= std::min(longest, calls_left);
       ++length) {
    shape.push_back(length);
    add_shapes(shape, calls_left - length);
    shape.pop_back();
  }
}

bool PatternedScenarios::advance() {
  if (!word_.empty()) {
    if (++start_ < fillers_.size() * kStarts.size()) return true;
    start_ = 0;
    for (std::size_t& operation : std::views::reverse(word_)) {
      if (++operation < variants_.size()) return true;
      operation = 0;
    }
    shapes_.pop_back();
  }
  word_.assign(shapes_.empty() ? 0 : std::reduce(shapes_.back().begin(), shapes_.back().end()), 0);
  return !shapes_.empty();
}

bool PatternedScenarios::has_threads_in_order() const {
  std::span<const std::size_t> rest = word_;
  std::span<const std::size_t> previous;
  for (const std::size_t length : shapes_.back()) {
    if (length == previous.size() && std::ranges::lexicographical_compare(rest.first(length), previous)) return false;
    previous = rest.first(length);
    rest = rest.subspan(length);
  }
  return true;
}

Scenario PatternedScenarios::make() const {
  Scenario scenario;
  std::vector<std::size_t> uses(variants_.size());
  const auto add = [&](std::size_t operation, Part part) {
    scenario.calls.emplace_back(variants_[operation][uses[operation]++ % kValues]).part = part;
  };
  const std::size_t filler = fillers_[start_ / kStarts.size()];
  const auto add_others = [&](std::size_t rounds, Part part, std::size_t most) {
    for (std::size_t call = 0; call < rounds * variants_.size() && scenario.calls_of(part).size() < most; ++call) {
      if (call % variants_.size() != filler) add(call % variants_.size(), part);
    }
  };
  const auto [put_in, taken_out] = kStarts[start_ % kStarts.size()];
  while (scenario.calls.size() < std::min<std::size_t>(put_in, laws_.sizes.calls_before)) add(filler, kBefore);
  add_others(taken_out, kBefore, laws_.sizes.calls_before);
  auto operation = word_.begin();
  for (std::size_t thread = 0; thread < shapes_.back().size(); ++thread) {
    for (std::size_t call = 0; call < shapes_.back()[thread]; ++call) add(*operation++, static_cast<Part>(thread + 1));
  }
  const std::size_t items = uses[filler] + 1 - std::min(uses[filler], taken_out);
  std::ranges::fill(uses, taken_out);
  add_others(items, kAfter, laws_.sizes.calls_after);
  return scenario;
}

std::optional<Scenario> PatternedScenarios::next() {
  while (advance()) {
    if (!has_threads_in_order()) continue;
    if (Scenario scenario = make(); scenario.obeys_roles()) return scenario;
  }
  return std::nullopt;
}

}  // namespace ringside::linearize
