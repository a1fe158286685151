#include "linearize/small_scenarios.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <span>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace ringside::linearize {
namespace {

constexpr std::size_t kValuesOfAnArgument = 2;
constexpr std::size_t kMostVariantsOfACall = 256;

}  // namespace

std::vector<Argument> smallest_values(const AnyOperation& operation, const detail::AnyGenerator& generator,
                                      std::uint64_t seed, std::size_t count) {
  constexpr int kDraws = rc::kNominalSize + 16;
  std::vector<Argument> values;
  for (int draw = 0; draw < kDraws && values.size() < count; ++draw) {
    try {
      const Argument value(generator, seed + static_cast<std::uint64_t>(draw), std::min(draw, widest_size(operation)));
      // Values that cannot be printed all have one text, so the last draws count as new for them.
      const bool may_differ = draw >= rc::kNominalSize && value.text().find("<\?\?\?>") != std::string::npos;
      if (may_differ || std::ranges::count(values, value.text(), &Argument::text) == 0) values.push_back(value);
    } catch (const rc::GenerationFailure&) {
      continue;
    }
  }
  if (values.empty())
    throw std::invalid_argument(fmt::format("a generator of {} gives no value", support::excerpt(operation.name)));
  return values;
}

SmallScenarios::SmallScenarios(const Laws& laws, std::uint64_t seed) : laws_(laws) {
  for (const AnyOperation& operation : laws.operations) add_calls(operation, seed);
}

void SmallScenarios::add_calls(const AnyOperation& operation, std::uint64_t seed) {
  std::vector<Call> calls{{&operation}};
  std::string list;
  for (const detail::AnyGenerator& generator : operation.generators) {
    std::vector<Argument> values = smallest_values(operation, generator, seed, kValuesOfAnArgument);
    if (calls.size() == kMostVariantsOfACall) values.erase(values.begin() + 1, values.end());
    std::vector<Call> longer;
    for (const Call& call : calls) {
      for (const Argument& value : values) longer.emplace_back(call).arguments.push_back(value);
    }
    calls = std::move(longer);
    for (const Argument& value : values)
      list += (&value != values.data() ? " or " : (list.empty() ? "" : ", ")) + value.text();
  }
  alphabet_.insert(alphabet_.end(), calls.begin(), calls.end());
  description_ += (description_.empty() ? "" : ", ") + printable_code(fmt::format("{}({})", operation.name, list));
}

// Threads are interchangeable, so none is longer than the one before it.
void SmallScenarios::add_shapes(Shape& threads, std::size_t longest) {
  const ScenarioSizes& sizes = laws_.sizes;
  const Part count = threads.empty() ? 0 : threads.back();
  const std::size_t rest = word_.size() - threads.size();
  for (std::size_t after = 0; count != 1 && after <= std::min<std::size_t>(rest, sizes.calls_after); ++after) {
    if (rest - after > sizes.calls_before) continue;
    Shape& shape = shapes_.emplace_back(rest - after, kBefore);
    shape.insert(shape.end(), threads.begin(), threads.end());
    shape.resize(word_.size(), kAfter);
    // With no threads between them, before and after are the same.
    if (count == 0) break;
  }
  for (std::size_t length = 1; count < sizes.threads && length <= std::min(longest, rest); ++length) {
    threads.insert(threads.end(), length, static_cast<Part>(count + 1));
    add_shapes(threads, length);
    threads.resize(threads.size() - length);
  }
}

void SmallScenarios::list_shapes() {
  Shape threads;
  add_shapes(threads, laws_.sizes.calls_per_thread);
  std::ranges::stable_sort(shapes_, std::greater{}, [](const Shape& shape) {
    const auto after = std::ranges::find(shape, kAfter);
    return std::pair(after == shape.begin() ? 0 : after[-1], after - std::ranges::upper_bound(shape, kBefore));
  });
}

bool SmallScenarios::advance() {
  for (std::size_t& letter : std::views::reverse(word_)) {
    if (++letter < alphabet_.size()) return true;
    letter = 0;
  }
  if (!shapes_.empty()) shapes_.pop_back();
  const ScenarioSizes& sizes = laws_.sizes;
  while (shapes_.empty() &&
         word_.size() < sizes.calls_before + sizes.threads * sizes.calls_per_thread + sizes.calls_after) {
    word_.push_back(0);
    list_shapes();
  }
  return !shapes_.empty();
}

bool SmallScenarios::has_threads_in_order() const {
  const Shape& shape = shapes_.back();
  const auto letters_of = [&](Part part) {
    const std::span<const Part> parts = std::ranges::equal_range(shape, part);
    return std::span(word_).subspan(parts.data() - shape.data(), parts.size());
  };
  for (Part thread = 2; !letters_of(thread).empty(); ++thread) {
    const std::span<const std::size_t> previous = letters_of(thread - 1);
    if (previous.size() == letters_of(thread).size() &&
        std::ranges::lexicographical_compare(letters_of(thread), previous))
      return false;
  }
  return true;
}

std::optional<Scenario> SmallScenarios::next() {
  while (advance()) {
    if (!has_threads_in_order()) continue;
    // Roles rule most scenarios out, so the arguments are copied only for the others.
    Scenario scenario;
    for (std::size_t place = 0; place < word_.size(); ++place)
      scenario.calls.push_back({alphabet_[word_[place]].operation, {}, shapes_.back()[place]});
    if (!scenario.obeys_roles()) continue;
    for (std::size_t place = 0; place < word_.size(); ++place)
      scenario.calls[place].arguments = alphabet_[word_[place]].arguments;
    return scenario;
  }
  return std::nullopt;
}

}  // namespace ringside::linearize
