#include "analysis/spread.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "log/binary/byte_cursor.hpp"

namespace ringside::analysis {
namespace {

/// Writes lengths in rising order, and sums the counts of equal ones.
class Packer {
 public:
  void operator()(Duration length, std::uint64_t count) {
    if (length != length_) flush();
    length_ = length;
    count_ += count;
  }
  std::string finish() && {
    flush();
    return std::move(bytes_);
  }

 private:
  void flush() {
    if (count_ == 0) return;
    for (std::uint64_t value : {raw(length_) - raw(std::exchange(written_, length_)), std::exchange(count_, 0)}) {
      for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
      bytes_ += static_cast<char>(value);
    }
  }

  std::string bytes_;
  Duration written_{};
  Duration length_{};
  std::uint64_t count_ = 0;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : bytes_(bytes) { advance(); }

  /// Visits what is left, up to and including `limit`.
  template <typename Visitor>
  void visit_up_to(Duration limit, Visitor& visit) {
    for (; count_ != 0 && length_ <= limit; advance()) visit(length_, count_);
  }

 private:
  void advance() {
    if (!bytes_.empty()) length_ += Duration{bytes_.varint()};
    count_ = bytes_.empty() ? 0 : bytes_.varint();
  }

  log::ByteCursor bytes_;
  Duration length_{};
  std::uint64_t count_ = 0;
};

constexpr Duration kEndless{~std::uint64_t{0}};

}  // namespace

template <typename Visitor>
void Lengths::for_each(Visitor visit) const {
  std::vector<Duration> fresh = fresh_;
  std::ranges::sort(fresh);
  Unpacker packed(packed_);
  std::size_t next_short = 0;
  const auto visit_in_turn = [&](Duration length, std::uint64_t count) {
    for (; next_short < short_counts_.size() && next_short <= raw(length); ++next_short) {
      if (short_counts_[next_short] != 0) visit(Duration{next_short}, short_counts_[next_short]);
    }
    if (count != 0) visit(length, count);
  };
  for (const Duration length : fresh) {
    packed.visit_up_to(length, visit_in_turn);
    visit_in_turn(length, 1);
  }
  packed.visit_up_to(kEndless, visit_in_turn);
  visit_in_turn(kEndless, 0);
}

void Lengths::pack() {
  constexpr std::uint64_t kMany = 20'000;
  constexpr std::size_t kShortLengths = 4096;
  std::vector<std::uint32_t> short_counts = std::exchange(short_counts_, {});
  Packer packer;
  for_each(std::ref(packer));
  packed_ = std::move(packer).finish();
  packed_count_ += fresh_.size();
  fresh_.clear();
  short_counts_ = std::move(short_counts);
  if (packed_count_ >= kMany) short_counts_.resize(kShortLengths);
}

void Lengths::add(const Lengths& other) {
  // Add them one by one when that is cheaper than merging with all of `packed_`.
  if (other.short_counts_.empty() && other.packed_count_ <= packed_.size()) {
    return other.for_each([&](Duration length, std::uint64_t count) {
      while (count-- != 0) add(length);
    });
  }
  Packer packer;
  Unpacker own(packed_);
  other.for_each([&](Duration length, std::uint64_t count) {
    own.visit_up_to(length, packer);
    packer(length, count);
    packed_count_ += count;
  });
  own.visit_up_to(kEndless, packer);
  packed_ = std::move(packer).finish();
}

Spread Lengths::spread() const {
  Spread spread;
  for_each([&](Duration length, std::uint64_t count) {
    spread.count += count;
    spread.total += times(length, count);
    spread.longest = length;
    spread.histogram.resize(std::bit_width(raw(length)) + 1);
    spread.histogram.back() += count;
  });
  std::uint64_t shorter = 0;
  for_each([&](Duration length, std::uint64_t count) {
    if (shorter < (spread.count * 50 + 99) / 100) spread.median = length;
    if (shorter < (spread.count * 99 + 99) / 100) spread.p99 = length;
    shorter += count;
  });
  return spread;
}

std::vector<Duration> Lengths::quantiles(std::uint64_t count) const {
  const std::uint64_t parts = std::min<std::uint64_t>(count, 1000);
  std::vector<Duration> quantiles;
  std::uint64_t rank = 0;
  for_each([&](Duration length, std::uint64_t equals) {
    for (rank += equals; (quantiles.size() + 1) * count <= rank * parts;) quantiles.push_back(length);
  });
  return quantiles;
}

}  // namespace ringside::analysis
