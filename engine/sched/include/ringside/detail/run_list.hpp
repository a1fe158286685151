#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <ringside/detail/overflow.hpp>
#include <ringside/switch_reason.hpp>
#include <ringside/types.hpp>

namespace ringside {

struct Run {
  Time from{};
  std::optional<Time> to;  ///< Empty while the run is open; the reason and successor then mean nothing.
  CpuId cpu{};
  SwitchReason reason = SwitchReason::unknown;
  ThreadId successor{};
  friend bool operator==(const Run&, const Run&) = default;
};

namespace detail {

/// One thread's runs, in order of their starts. Given an overflow, it keeps only its last page in memory.
class RunList {
 public:
  static constexpr std::size_t kPageRuns = 256;

  explicit RunList(std::shared_ptr<Overflow> overflow = nullptr) noexcept : overflow_(std::move(overflow)) {}

  void push_back(const Run& run);
  [[nodiscard]] std::size_t size() const noexcept { return pages_.size() * kPageRuns + tail_.size(); }
  Run operator[](std::size_t index) const;
  /// The index of the first run that starts after `time`.
  [[nodiscard]] std::size_t first_after(Time time) const;

 private:
  struct Entry {
    Time from;
    Time to;
    ThreadId successor;
    CpuId cpu;
    SwitchReason reason;
    bool is_closed;
  };
  struct Page {
    Time first;
    std::uint64_t offset;
    std::uint64_t serial;  ///< Unique among the pages of all lists, so it can be a cache key.
  };

  /// The span is valid until this thread's next call.
  [[nodiscard]] std::span<const Entry> entries_of(std::size_t page) const;

  std::shared_ptr<Overflow> overflow_;
  std::vector<Page> pages_;
  std::vector<Entry> tail_;
};

}  // namespace detail
}  // namespace ringside
