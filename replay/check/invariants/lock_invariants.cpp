#include "check/invariants/lock_invariants.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace ringside::check {
namespace ledger {

/// Totals the time for which a condition holds. An interval counts only once it has ended.
class Stopwatch {
 public:
  void observe(bool running, Time now) noexcept {
    if (running == running_) return;
    if (!running) total_ += elapsed(since_, now);
    since_ = now;
    running_ = running;
  }

  [[nodiscard]] bool agrees_with(const Occupancy& figure) const noexcept {
    return figure.closed == total_ && figure.open_since == (running_ ? std::optional(since_) : std::nullopt);
  }

 private:
  bool running_ = false;
  Time since_{};
  Duration total_{};
};

struct Want {
  bool active = false;
  Time since{};
};

struct Account {
  Want exclusive;
  Want shared;
  std::uint32_t shared_depth = 0;
  std::uint32_t pardoned_releases = 0;
  std::uint32_t waits = 0;
  std::uint32_t segment_cursor = 0;
  Duration wait_time{};

  [[nodiscard]] bool wants() const noexcept { return exclusive.active || shared.active; }
};

}  // namespace ledger

using ledger::Account;
using ledger::Stopwatch;
using ledger::Want;
using log::Event;

class LockAudit final : public analysis::LockWatcher {
 public:
  LockAudit(LockId id, const LockTimeline& lock, LockAuditor& auditor) : id_(id), lock_(&lock), auditor_(auditor) {}

  [[gnu::flatten]] void observe(const Event& event, LockState sender_was) override {
    const char* const fault = has_failed_ ? nullptr : step(event, sender_was);
    if (fault == nullptr) return;
    has_failed_ = true;
    auditor_.fail(id_, event.line, fault);
  }

  void finish() override {
    if (const std::optional<std::string> fault = has_failed_ ? std::nullopt : final_fault())
      auditor_.fail(id_, 0, *fault);
  }

 private:
  /// What is wrong after this event, or null.
  const char* step(const Event& event, LockState sender_was) {
    const bool has_history = lock_->has_history();
    const LockThread* const thread = lock_->find(event.thread);
    const EventIndex number{events_++};
    if (thread == nullptr || raw(number) >= lock_->event_count() ||
        (has_history ? lock_->time_of(number) : lock_->now()) != event.time) {
      return "the event is missing from the timeline";
    }
    const std::size_t place = static_cast<std::size_t>(thread - lock_->threads().data());
    if (place >= accounts_.size()) accounts_.resize(place + 1);
    Account& account = accounts_[place];
    if (has_history && raw(number) != 0) sender_was = state_after(*thread, account, raw(number) - 1);
    const bool was_waiting = sender_was == LockState::waiting;
    if (was_waiting ? !account.wants() : is_kept_out(event.thread, account)) {
      return "the thread's state before the event disagrees with what it wanted";
    }
    book(event, account);
    take_census(event.time);
    const std::optional<Ownership> ownership = has_history ? lock_->ownership_after(number) : lock_->ownership();
    if (ownership.value_or(Ownership{}) != (held_.depth == 0 ? Ownership{} : held_)) {
      return "the owner or depth disagrees with the obtains and releases";
    }
    const LockState state = has_history ? state_after(*thread, account, raw(number)) : lock_->state_now(*thread);
    if (state != required_state(event.thread, account, was_waiting)) {
      return "the thread's state disagrees with who holds and wants the lock";
    }
    return nullptr;
  }

  [[nodiscard]] std::optional<std::string> final_fault() const {
    if (events_ != lock_->event_count() || accounts_.size() != lock_->threads().size())
      return "the timeline has events that the log has not";
    std::array<std::uint64_t, 4> lengths{};
    for (std::size_t place = 0; place < accounts_.size(); ++place) {
      const LockThread& thread = lock_->threads()[place];
      if (std::optional<std::string> disorder = segment_disorder(thread.segments(), events_)) return disorder;
      if (thread.waits() != accounts_[place].waits || thread.wait_time() != accounts_[place].wait_time) {
        return "a thread's wait totals disagree with its events";
      }
      if (lock_->state_now(thread) !=
              required_state(thread.id(), accounts_[place], thread.state() == LockState::waiting) &&
          !lock_->has_history())
        return "a thread's last state disagrees with who holds and wants the lock";
      for (const Segment& segment : thread.segments()) {
        lengths[raw(segment.state())] += raw(segment.to().value_or(EventIndex{events_})) - raw(segment.from());
      }
    }
    if (lock_->has_history() &&
        (lengths[raw(LockState::holding)] != holding_ || lengths[raw(LockState::blocking)] != blocking_)) {
      return "the holding and blocking segments disagree with who held and wanted the lock";
    }
    const LockFigures figures = lock_->figures();
    if (figures.contended != (blocking_ + lengths[raw(LockState::waiting)] != 0))
      return "`contended` disagrees with the segments";
    if (figures.max_waiters != max_waiters_) return "`max_waiters` disagrees with the events";
    const bool totals_agree = hold_.agrees_with(figures.hold) && wait_.agrees_with(figures.wait) &&
                              shared_hold_.agrees_with(figures.shared_hold) &&
                              shared_wait_.agrees_with(figures.shared_wait);
    return totals_agree ? std::nullopt
                        : std::optional<std::string>("the hold or wait totals disagree with the timeline");
  }

  static LockState state_after(const LockThread& thread, Account& account, std::uint32_t event) noexcept {
    const std::span<const Segment> segments = thread.segments();
    for (; account.segment_cursor < segments.size(); ++account.segment_cursor) {
      const Segment& segment = segments[account.segment_cursor];
      if (raw(segment.to().value_or(log::kNoEvent)) > event)
        return raw(segment.from()) <= event ? segment.state() : LockState::none;
    }
    return LockState::none;
  }

  [[nodiscard]] bool is_kept_out(ThreadId thread, const Account& account) const noexcept {
    if (held_.depth != 0) return held_.owner != thread && account.wants();
    return account.exclusive.active && account.shared_depth == 0 && readers_ != 0;
  }

  [[nodiscard]] bool owner_blocks() const noexcept { return wanters_ > (accounts_[owner_account_].wants() ? 1 : 0); }

  [[nodiscard]] LockState required_state(ThreadId thread, const Account& account, bool was_waiting) const noexcept {
    if (held_.depth != 0 && held_.owner == thread) return owner_blocks() ? LockState::blocking : LockState::holding;
    if (held_.depth == 0 && account.shared_depth != 0)
      return exclusive_wanters_ != 0 ? LockState::blocking : LockState::holding;
    return is_kept_out(thread, account) || (was_waiting && account.wants()) ? LockState::waiting : LockState::none;
  }

  static void end_wait(Account& account, Want& want, Time now) noexcept {
    if (!want.active) return;
    want.active = false;
    ++account.waits;
    account.wait_time += elapsed(want.since, now);
  }

  /// Adds the account to (+1), or removes it from (-1), the counts of waiters and readers.
  void count(const Account& account, int sign) noexcept {
    wanters_ += account.wants() ? sign : 0;
    exclusive_wanters_ += account.exclusive.active ? sign : 0;
    shared_wanters_ += account.shared.active ? sign : 0;
    readers_ += account.shared_depth != 0 ? sign : 0;
  }

  void book(const Event& event, Account& account) noexcept {
    count(account, -1);
    switch (event.lock_verb()) {
      case LockVerb::wait: account.exclusive = {true, event.time}; break;
      case LockVerb::wait_shared: account.shared = {true, event.time}; break;
      case LockVerb::obtain:
        end_wait(account, account.exclusive, event.time);
        if (held_.depth != 0 && held_.owner != event.thread)
          accounts_[owner_account_].pardoned_releases = std::exchange(held_.depth, 0);
        held_ = {event.thread, held_.depth + 1};
        owner_account_ = static_cast<std::size_t>(&account - accounts_.data());
        account.pardoned_releases = 0;
        break;
      case LockVerb::obtain_shared:
        end_wait(account, account.shared, event.time);
        ++account.shared_depth;
        break;
      case LockVerb::release:
        decrement(account.pardoned_releases != 0 ? account.pardoned_releases : held_.depth);
        break;
      case LockVerb::release_shared: decrement(account.shared_depth); break;
      case LockVerb::cancel:
        end_wait(account, account.exclusive, event.time);
        end_wait(account, account.shared, event.time);
        break;
    }
    count(account, +1);
  }

  static void decrement(std::uint32_t& depth) noexcept { depth -= depth != 0 ? 1 : 0; }

  void take_census(Time now) noexcept {
    if (held_.depth != 0) {
      ++(owner_blocks() ? blocking_ : holding_);
    } else {
      (exclusive_wanters_ != 0 ? blocking_ : holding_) += readers_;
    }
    max_waiters_ = std::max(max_waiters_, exclusive_wanters_);
    hold_.observe(held_.depth != 0, now);
    wait_.observe(exclusive_wanters_ != 0, now);
    shared_hold_.observe(readers_ != 0, now);
    shared_wait_.observe(shared_wanters_ != 0, now);
  }

  LockId id_;
  const LockTimeline* lock_;
  LockAuditor& auditor_;
  bool has_failed_ = false;
  std::vector<Account> accounts_;
  Ownership held_;
  std::size_t owner_account_ = 0;
  std::uint32_t events_ = 0;
  std::uint32_t wanters_ = 0;
  std::uint32_t exclusive_wanters_ = 0;
  std::uint32_t shared_wanters_ = 0;
  std::uint32_t readers_ = 0;
  std::uint32_t max_waiters_ = 0;
  std::uint64_t holding_ = 0;
  std::uint64_t blocking_ = 0;
  Stopwatch hold_;
  Stopwatch wait_;
  Stopwatch shared_hold_;
  Stopwatch shared_wait_;
};

std::unique_ptr<analysis::LockWatcher> LockAuditor::watch(LockId lock, const LockTimeline& timeline) {
  return std::make_unique<LockAudit>(lock, timeline, *this);
}

[[gnu::noinline]] void LockAuditor::fail(LockId lock, log::LineNumber line, std::string_view message) {
  const std::lock_guard hold(mutex_);
  failures_[lock] = {Failure::Kind::invariant, line,
                     fmt::format("lock {}: {}", support::shown(log_.locks[lock]), message)};
}

void LockAuditor::report(std::vector<Failure>& failures) const {
  for (const auto& [lock, failure] : failures_) failures.push_back(failure);
}

std::optional<std::string> segment_disorder(std::span<const Segment> segments, std::uint32_t event_count) {
  std::optional<EventIndex> free_from = EventIndex{0};
  for (const Segment& segment : segments) {
    const std::uint32_t from = raw(segment.from());
    if (!free_from) return fmt::format("a segment before event {} is open, and is not its thread's last", from);
    if (segment.from() < *free_from) return fmt::format("the segment from event {} overlaps the one before it", from);
    free_from = segment.to();
    if (segment.state() == LockState::none || from >= event_count ||
        (free_from && (raw(*free_from) <= from || raw(*free_from) >= event_count))) {
      return fmt::format("the segment from event {} is empty or outside the timeline", from);
    }
  }
  return std::nullopt;
}

}  // namespace ringside::check
