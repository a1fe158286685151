// A generated value, and the way to generate it again.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ringside/linearizable.hpp>

namespace ringside::linearize {

/// The size at which the operation's generators give the most values.
inline int widest_size(const detail::AnyOperation& operation) {
  return operation.has_default_generators ? detail::kWideSize : rc::kNominalSize;
}

class Argument {
 public:
  /// Throws rc::GenerationFailure when the generator gives up.
  Argument(const detail::AnyGenerator& generator, std::uint64_t seed, int size);
  /// A value from a WrittenScenario. `number` must be unique in that scenario.
  Argument(const std::shared_ptr<const detail::AnyValue>& value, std::size_t number);
  /// Nothing unless the text is an origin(), and the generator has a value there.
  static std::optional<Argument> from_origin(const detail::AnyGenerator& generator, std::string_view origin);

  /// The first of RapidCheck's shrinks, which are the smallest.
  [[nodiscard]] std::vector<Argument> shrinks() const;

  [[nodiscard]] const detail::AnyValue& value() const { return *value_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// SEED:SIZE, and then which shrink was taken each time.
  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] std::uint64_t seed() const { return std::stoull(origin_); }
  /// Whether two arguments of the same generator are the same value. Their text cannot tell, since it may round or omit
  /// the difference.
  [[nodiscard]] bool is_same_as(const Argument& other) const { return origin_ == other.origin_; }

 private:
  using Tree = rc::Shrinkable<std::shared_ptr<const detail::AnyValue>>;

  Argument(Tree tree, std::string origin);

  Tree tree_;
  std::shared_ptr<const detail::AnyValue> value_;
  std::string text_;
  std::string origin_;
};

}  // namespace ringside::linearize
