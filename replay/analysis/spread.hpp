#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <ringside/types.hpp>

namespace ringside::analysis {

/// Saturates, as sums do.
inline Duration times(Duration length, std::uint64_t count) noexcept {
  std::uint64_t product = 0;
  return Duration{__builtin_mul_overflow(raw(length), count, &product) ? ~std::uint64_t{0} : product};
}

/// How some lengths of time are distributed. Percentiles are by nearest rank.
struct Spread {
  std::uint64_t count = 0;
  Duration total{};
  Duration median{};
  Duration p99{};
  Duration longest{};
  /// Entry n counts the lengths of n binary digits: from 2^(n-1) ns to just under 2^n.
  std::vector<std::uint64_t> histogram;
};

/// Gathers lengths for an exact Spread. It counts how often each occurs, so its memory follows the number of different
/// lengths. That stays small, since n of them add up to at least n²/2 nanoseconds.
class Lengths {
 public:
  void add(Duration length) {
    if (raw(length) < short_counts_.size()) {
      ++short_counts_[raw(length)];
      return;
    }
    fresh_.push_back(length);
    if (fresh_.size() >= kLeastBatch + packed_.size() / 8) pack();
  }
  void add(const Lengths& other);
  [[nodiscard]] Spread spread() const;
  /// The lengths at evenly spaced ranks, rising to the longest: a thousand, or all when there are fewer.
  [[nodiscard]] std::vector<Duration> quantiles(std::uint64_t count) const;

 private:
  static constexpr std::size_t kLeastBatch = 256;

  void pack();
  /// Calls `visit(length, count)` in rising order. A length may come more than once.
  template <typename Visitor>
  void for_each(Visitor visit) const;

  std::vector<std::uint32_t> short_counts_;  ///< By length. Empty until there have been many.
  std::string packed_;                       ///< In rising order: the step from the last length, and a count.
  std::vector<Duration> fresh_;
  std::uint64_t packed_count_ = 0;
};

}  // namespace ringside::analysis
