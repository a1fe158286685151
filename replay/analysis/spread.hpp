#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <ringside/types.hpp>

namespace ringside::analysis {

/// Multiplies, and saturates as Duration's addition does.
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

/// Collects durations for an exact Spread. It counts how often each value occurs, so memory grows only with the number
/// of distinct values. That stays small, since n distinct durations add up to at least n²/2 nanoseconds.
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
  /// The lengths at evenly spaced ranks, up to the longest.
  /// There are 1,000, or fewer if `count`, the total, is smaller.
  [[nodiscard]] std::vector<Duration> quantiles(std::uint64_t count) const;

 private:
  static constexpr std::size_t kLeastBatch = 256;

  void pack();
  /// Calls `visit(length, count)` in rising order. A length may come more than once.
  template <typename Visitor>
  void for_each(Visitor visit) const;

  /// Counts of short lengths, indexed by length. Empty until many lengths have been added.
  std::vector<std::uint32_t> short_counts_;
  /// Pairs of varints in rising order: the difference from the previous length, and a count.
  std::string packed_;
  std::vector<Duration> fresh_;
  std::uint64_t packed_count_ = 0;
};

}  // namespace ringside::analysis
