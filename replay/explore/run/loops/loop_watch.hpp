// Notices that a thread has gone twice round a loop, doing the same and reading the same, and is about to do so again.
//
// Such a loop may still end by itself, for instance by counting its rounds. LoopProber finds that out.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

/// What an operation gives back to its thread.
struct Reply {
  Value seen = 0;
  bool wrote = false;
  std::uint8_t variant = 0;
  bool is_spurious = false;
  bool timed_out = false;
  friend bool operator==(const Reply&, const Reply&) = default;
};

class LoopWatch {
 public:
  struct Record {
    Reply reply;
    std::uint64_t signature = 0;  ///< Of the operation, its operands and its call stack.
    EventId event = kNone;        ///< Its read, or its only event.
    std::uint32_t depth = 0;      ///< The size of RoundLog::state before it.
    bool may_release = false;
  };

  void clear();
  /// Identifies the thread's pending operation.
  void set_signature(std::uint64_t signature) { signature_ = signature; }
  /// Looks for a repetition that the pending operation continues.
  void arrive();
  /// Records the reply to the pending operation.
  void complete(Reply reply, EventId event, bool may_release = false, std::size_t depth = 0) {
    records_.push_back({reply, signature_, event, static_cast<std::uint32_t>(depth), may_release});
  }
  void amend_last_value(Value seen) { records_.back().reply.seen = seen; }

  [[nodiscard]] std::uint64_t signature() const { return signature_; }
  [[nodiscard]] bool is_repeating() const { return period_ != 0; }
  /// Whether the pending operation is the one that failed spuriously `ago` operations earlier.
  [[nodiscard]] bool retries_spurious_failure(std::size_t ago) const {
    if (records_.size() < ago) return false;
    const Record& attempt = records_[records_.size() - ago];
    return attempt.reply.is_spurious && attempt.signature == signature_;
  }
  /// Operations since it was first seen to repeat.
  [[nodiscard]] std::uint32_t repeats() const { return repeats_; }
  /// The last round. The pending operation matches its first.
  [[nodiscard]] std::span<const Record> cycle() const { return std::span(records_).last(period_); }
  /// The rounds that show the loop to repeat: the last two, or a single failed round.
  [[nodiscard]] std::span<const Record> repetition() const {
    return std::span(records_).last(has_failed_ ? period_ : 2 * period_);
  }
  [[nodiscard]] std::span<const Record> records() const { return records_; }
  /// The operations since the thread last made the same operation as the pending one. Empty if that was not recent.
  [[nodiscard]] std::span<const Record> last_round() const;
  /// Marks the last operations as a failed round, which cycle() then returns. See FailedRounds.
  void mark_failed(std::size_t operations) {
    period_ = operations;
    has_failed_ = true;
  }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  static constexpr std::size_t kLongestPeriod = 256;

  [[nodiscard]] bool same_as_before(std::size_t index, std::size_t period) const;
  [[nodiscard]] std::size_t find_period() const;

  std::vector<Record> records_;
  std::bitset<1024> seen_signatures_;
  std::uint64_t signature_ = 0;
  std::size_t period_ = 0;
  std::uint32_t repeats_ = 0;
  bool has_failed_ = false;
  bool may_have_been_here_ = false;
};

}  // namespace ringside::explorer
