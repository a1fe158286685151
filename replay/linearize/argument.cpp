#include "linearize/argument.hpp"

#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "log/text/fields.hpp"

namespace ringside::linearize {

Argument::Argument(Tree tree, std::string origin)
    : tree_(std::move(tree)), value_(tree_.value()), text_(value_->text()), origin_(std::move(origin)) {}

Argument::Argument(const detail::AnyGenerator& generator, std::uint64_t seed, int size)
    : Argument(generator(rc::Random(seed), size), fmt::format("{}:{}", seed, size)) {}

Argument::Argument(const std::shared_ptr<const detail::AnyValue>& value, std::size_t number)
    : Argument(rc::shrinkable::just(value), fmt::format("written:{}", number)) {}

std::optional<Argument> Argument::from_origin(const detail::AnyGenerator& generator, std::string_view origin) {
  std::vector<std::uint64_t> numbers;
  for (const auto part : std::views::split(origin, ':')) {
    const std::optional<std::uint64_t> number = log::to_number<std::uint64_t>({part.begin(), part.end()});
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  if (numbers.size() < 2 || numbers[1] > detail::kWideSize) return std::nullopt;
  Argument argument(generator, numbers[0], static_cast<int>(numbers[1]));
  for (const std::uint64_t choice : numbers | std::views::drop(2)) {
    const std::vector<Argument> choices = argument.shrinks();
    if (choice >= choices.size()) return std::nullopt;
    argument = choices[choice];
  }
  return argument;
}

std::vector<Argument> Argument::shrinks() const {
  constexpr std::size_t kMostShrinks = 64;
  std::vector<Argument> smaller;
  for (rc::Seq<Tree> trees = tree_.shrinks(); smaller.size() < kMostShrinks;) {
    const rc::Maybe<Tree> tree = trees.next();
    if (!tree) break;
    smaller.push_back({*tree, fmt::format("{}:{}", origin_, smaller.size())});
  }
  return smaller;
}

}  // namespace ringside::linearize
