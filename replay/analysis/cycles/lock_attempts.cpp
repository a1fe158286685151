#include "analysis/cycles/lock_attempts.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;

/// Numbers different triples from 0. A name table is the fastest map at hand, and these are short enough to be its
/// keys.
class TripleNumbers {
 public:
  std::uint32_t number_of(std::uint32_t first, LockId lock, bool shared, std::uint32_t third = 0) {
    const std::array<std::uint32_t, 3> words{first, raw(lock) << 1 | (shared ? 1 : 0), third};
    const std::array<char, sizeof words> bytes = std::bit_cast<std::array<char, sizeof words>>(words);
    return raw(table_.intern({bytes.data(), bytes.size()}));
  }

 private:
  enum class Number : std::uint32_t {};
  log::NameTable<Number> table_;
};

/// One thread's holds, oldest first. Letting go at either end costs a constant.
class Holds {
 public:
  struct Hold {
    LockId lock{};
    bool shared = false;
    std::uint32_t depth = 1;
    std::uint32_t nesting = 0;
  };

  [[nodiscard]] bool empty() const noexcept { return first_ == holds_.size(); }
  void add(LockId lock, bool shared) { holds_.push_back({lock, shared}); }

  Hold* find(LockId lock, bool shared) noexcept {
    for (std::size_t low = first_, high = holds_.size(); low < high--; ++low) {
      for (Hold* const hold : {&holds_[high], &holds_[low]}) {
        if (hold->lock == lock && hold->shared == shared) return hold;
      }
    }
    return nullptr;
  }

  void remove(const Hold& hold) {
    const std::size_t place = static_cast<std::size_t>(&hold - holds_.data());
    nested_ = std::min(nested_, place - first_);
    if (place == first_) {
      ++first_;
    } else {
      holds_.erase(holds_.begin() + static_cast<std::ptrdiff_t>(place));
    }
    if (first_ * 2 <= holds_.size()) return;
    holds_.erase(holds_.begin(), holds_.begin() + static_cast<std::ptrdiff_t>(std::exchange(first_, 0)));
  }

  /// `nest(outer, hold)` is called only for the holds that have changed since the last time.
  template <typename Nest>
  std::uint32_t nesting(Nest nest) {
    for (; first_ + nested_ < holds_.size(); ++nested_) {
      Hold& hold = holds_[first_ + nested_];
      hold.nesting = nest(nested_ == 0 ? 0 : holds_[first_ + nested_ - 1].nesting, hold);
    }
    return holds_.back().nesting;
  }

 private:
  std::vector<Hold> holds_;
  std::size_t first_ = 0;
  std::size_t nested_ = 0;
};

class Collector {
 public:
  explicit Collector(const Analysis& analysis)
      : analysis_(analysis),
        threads_(analysis.log.threads.size()),
        may_hold_unseen_(analysis.log.threads.size()),
        locks_(analysis.locks.size()),
        allowance_(4'000'000 + std::uint64_t{2} * analysis.log.events.size()) {}

  LockAttempts collect() && {
    analysis_.order.for_each([&](const Event& event, EventIndex index) {
      if (event.is_lock_event()) observe(event, index);
      if (event.kind() == EventKind::gap || event.kind() == EventKind::start)
        may_hold_unseen_[raw(event.thread)] = event.kind() == EventKind::gap;
    });
    return std::move(result_);
  }

 private:
  struct Lock {
    std::uint32_t events = 0;
    std::optional<ThreadId> owner;
  };

  void observe(const Event& event, EventIndex index) {
    Holds& holds = threads_[raw(event.thread)];
    Lock& lock = locks_[raw(event.lock())];
    const EventIndex number{lock.events++};
    const EventKind kind = event.kind();
    if (event.is_wait()) {
      if (!holds.empty() && lock.owner != event.thread && !may_hold_unseen_[raw(event.thread)])
        add_attempt(event, index, holds);
    } else if (kind == EventKind::obtain || kind == EventKind::release) {
      const std::optional<Ownership> ownership = analysis_.locks[raw(event.lock())].ownership_after(number);
      change_owner(event.lock(), ownership ? std::optional(ownership->owner) : std::nullopt);
    } else if (kind != EventKind::cancel) {
      Holds::Hold* const hold = holds.find(event.lock(), true);
      if (hold == nullptr && kind == EventKind::obtain_shared) holds.add(event.lock(), true);
      if (hold != nullptr) hold->depth += kind == EventKind::obtain_shared ? 1 : -1;
      if (hold != nullptr && hold->depth == 0) holds.remove(*hold);
    }
  }

  void change_owner(LockId lock, std::optional<ThreadId> owner) {
    const std::optional<ThreadId> before = std::exchange(locks_[raw(lock)].owner, owner);
    if (before == owner) return;
    if (before) threads_[raw(*before)].remove(*threads_[raw(*before)].find(lock, false));
    if (owner) threads_[raw(*owner)].add(lock, false);
  }

  void add_attempt(const Event& event, EventIndex index, Holds& holds) {
    if (steps_ > allowance_) {
      if (result_.given_up_at == log::kNoEvent) result_.given_up_at = index;
      return;
    }
    const std::uint32_t nesting = holds.nesting([&](std::uint32_t outer, const Holds::Hold& hold) {
      ++steps_;
      const std::uint32_t number = nestings_.number_of(outer, hold.lock, hold.shared) + 1;
      if (number == result_.nestings.size()) result_.nestings.push_back({outer, hold.lock, hold.shared});
      return number;
    });
    const bool shared = event.kind() == EventKind::wait_shared;
    if (attempts_.number_of(nesting, event.lock(), shared, raw(event.thread)) == result_.attempts.size()) {
      result_.attempts.push_back({event.thread, nesting, event.lock(), shared, index});
    }
  }

  const Analysis& analysis_;
  std::vector<Holds> threads_;
  /// After a gap: a hold taken in it could be the gate, or the very lock wanted, that makes an order harmless.
  std::vector<bool> may_hold_unseen_;
  std::vector<Lock> locks_;
  TripleNumbers nestings_;
  TripleNumbers attempts_;
  std::uint64_t steps_ = 0;
  std::uint64_t allowance_;
  LockAttempts result_;
};

}  // namespace

LockAttempts collect_attempts(const Analysis& analysis) { return Collector(analysis).collect(); }

}  // namespace ringside::analysis
