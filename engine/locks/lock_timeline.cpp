#include <ringside/lock_timeline.hpp>

#include <algorithm>
#include <stdexcept>

namespace ringside {

// Flattened: the helpers below are each a few instructions, and calling them would double the cost of an event.
[[gnu::flatten]] LockOutcome LockTimeline::append(Time time, ThreadId thread, LockVerb verb) {
  if (moments_.size() == Segment::kEventLimit) throw std::length_error("a lock takes fewer than 2^30 events");
  now_ = std::max(now_, time);
  current_event_ = EventIndex{event_count_++};
  changed_.clear();
  const std::uint32_t number = index_.find(thread);
  LockThread& sender = number == kNobody ? add_thread(thread) : threads_[number];
  sender.last_time_ = now_;

  const std::uint32_t previous_owner = owner_;
  const LockState previous_shared_state = shared_holder_state();
  const bool readers_blocked = readers_block();
  LockOutcome outcome;
  switch (verb) {
    case LockVerb::wait: start_wanting(sender, LockThread::kWantsExclusive); break;
    case LockVerb::wait_shared: start_wanting(sender, LockThread::kWantsShared); break;
    case LockVerb::obtain: outcome = obtain(sender); break;
    case LockVerb::obtain_shared: outcome = obtain_shared(sender); break;
    case LockVerb::release: outcome = release(sender); break;
    case LockVerb::release_shared: outcome = release_shared(sender); break;
    case LockVerb::cancel:
      stop_wanting(sender, LockThread::kWantsExclusive);
      stop_wanting(sender, LockThread::kWantsShared);
      break;
  }
  if (has_history()) moments_.push_back({now_, ownership_});
  if (readers_block() != readers_blocked) {
    readers_changed_at_ = now_;
    contended_ = true;
  }

  settle(sender);
  // Only the sender can become the owner, so the new owner was settled just above.
  if (previous_owner != kNobody && previous_owner != number) settle(threads_[previous_owner]);
  if (shared_holders_.count != 0 && shared_holder_state() != previous_shared_state) settle_group(shared_holders);
  if (owner_ != kNobody || shared_holders_.count != 0) settle_group(unblocked_exclusive_wanters);
  if (owner_ != kNobody) settle_group(unblocked_shared_wanters);
  return outcome;
}

bool LockTimeline::mark(ThreadId thread, SiteId site) {
  const std::uint32_t number = index_.find(thread);
  if (number == kNobody || threads_[number].markable_event_ == LockThread::kNoEvent) return false;
  if (!has_history()) return true;
  LockThread& marked = threads_[number];
  if (!marked.marks_.empty() && marked.marks_.back().event == marked.markable_event_) marked.marks_.pop_back();
  marked.marks_.push_back({marked.markable_event_, site});
  return true;
}

[[gnu::noinline]] LockThread& LockTimeline::add_thread(ThreadId id) {
  LockThread& thread = threads_.emplace_back(id);
  thread.first_time_ = now_;
  thread.state_since_ = now_;
  index_.add(id);
  return thread;
}

void LockTimeline::start_wanting(LockThread& thread, std::uint8_t fact) {
  const bool exclusive = fact == LockThread::kWantsExclusive;
  if (!thread.has(LockThread::kWants)) ++wanters_;
  if (!thread.has(fact)) (exclusive ? exclusive_wanters_ : shared_wanters_).raise(now_);
  thread.set(fact, true);
  (exclusive ? thread.exclusive_wait_start_ : thread.shared_wait_start_) = now_;
  thread.markable_event_ = current_event_;
  max_waiters_ = std::max(max_waiters_, exclusive_wanters_.count);
}

void LockTimeline::stop_wanting(LockThread& thread, std::uint8_t fact) {
  if (!thread.has(fact)) return;
  const bool exclusive = fact == LockThread::kWantsExclusive;
  thread.set(fact, false);
  if (!thread.has(LockThread::kWants)) --wanters_;
  (exclusive ? exclusive_wanters_ : shared_wanters_).lower(now_);
  thread.wait_time_ += elapsed(exclusive ? thread.exclusive_wait_start_ : thread.shared_wait_start_, now_);
  ++thread.waits_;
}

LockOutcome LockTimeline::obtain(LockThread& thread) {
  stop_wanting(thread, LockThread::kWantsExclusive);
  thread.markable_event_ = current_event_;
  thread.late_releases_ = 0;
  ++obtains_;
  ++thread.obtains_;

  LockOutcome outcome;
  if (shared_holders_.count > (thread.has(LockThread::kHoldsShared) ? 1 : 0)) {
    const detail::GrowingArray<std::uint32_t>& holders = members(shared_holders);
    const LockThread& other = threads_[holders[holders[0] == number_of(thread) ? 1 : 0]];
    outcome = {LockAnomaly::overlap, true, other.id_};
  }
  if (thread.has(LockThread::kOwns)) {
    ++ownership_.depth;
    return outcome;
  }
  if (owner_ == kNobody) {
    owners_.raise(now_);
  } else {
    outcome = {LockAnomaly::overlap, false, ownership_.owner};
    threads_[owner_].set(LockThread::kOwns, false);
    threads_[owner_].late_releases_ = ownership_.depth;
  }
  thread.set(LockThread::kOwns, true);
  owner_ = number_of(thread);
  ownership_ = {thread.id_, 1};
  return outcome;
}

LockOutcome LockTimeline::obtain_shared(LockThread& thread) {
  stop_wanting(thread, LockThread::kWantsShared);
  thread.markable_event_ = current_event_;
  ++obtains_;
  ++thread.obtains_;
  if (thread.shared_depth_++ == 0) {
    thread.set(LockThread::kHoldsShared, true);
    shared_holders_.raise(now_);
  }
  if (owner_ != kNobody && !thread.has(LockThread::kOwns)) return {LockAnomaly::overlap, false, ownership_.owner};
  return {};
}

LockOutcome LockTimeline::release(LockThread& thread) {
  if (thread.late_releases_ != 0) {
    --thread.late_releases_;
    return {};
  }
  if (owner_ == kNobody) return {LockAnomaly::unmatched_release};
  const bool foreign = !thread.has(LockThread::kOwns);
  if (--ownership_.depth == 0) {
    threads_[owner_].set(LockThread::kOwns, false);
    owner_ = kNobody;
    owners_.lower(now_);
  }
  return foreign ? LockOutcome{LockAnomaly::foreign_release, false, ownership_.owner} : LockOutcome{};
}

LockOutcome LockTimeline::release_shared(LockThread& thread) {
  if (thread.shared_depth_ == 0) return {LockAnomaly::unmatched_release};
  if (--thread.shared_depth_ == 0) {
    thread.set(LockThread::kHoldsShared, false);
    shared_holders_.lower(now_);
  }
  return {};
}

// Rule 4, or `none` while there is an owner and rule 3 decides.
LockState LockTimeline::shared_holder_state() const noexcept {
  if (owner_ != kNobody) return LockState::none;
  if (keeps_ == Keeps::figures) return LockState::holding;
  return exclusive_wanters_.count != 0 ? LockState::blocking : LockState::holding;
}

LockState LockTimeline::state_of(const LockThread& thread) const noexcept {
  const bool wants = thread.has(LockThread::kWants);
  const bool holds_shared = thread.has(LockThread::kHoldsShared);
  if (thread.has(LockThread::kOwns)) return wanters_ > (wants ? 1 : 0) ? LockState::blocking : LockState::holding;
  if (thread.state_ == LockState::waiting && wants && !holds_shared) return LockState::waiting;
  if (owner_ != kNobody) return wants ? LockState::waiting : LockState::none;
  if (holds_shared) return shared_holder_state();
  if (thread.has(LockThread::kWantsExclusive) && shared_holders_.count != 0) return LockState::waiting;
  return LockState::none;
}

// Defined here so that append() can inline it.
bool LockThread::enter(LockState state, EventIndex event, Time time, bool keeps_history) {
  if (state == state_ && (state == LockState::none || facts_ == segment_facts_)) return false;
  if (keeps_history) add_segment(state, event);
  if (state_ == LockState::waiting) closed_waiting_time_ += elapsed(state_since_, time);
  state_ = state;
  segment_facts_ = facts_;
  state_since_ = time;
  return true;
}

void LockThread::add_segment(LockState state, EventIndex event) {
  if (state_ != LockState::none) segments_.back() = Segment(state_, segments_.back().from(), event);
  if (is_contended(state)) {
    detail::GrowingArray<std::uint32_t>& blocks = state == LockState::blocking ? blocking_blocks_ : waiting_blocks_;
    std::uint32_t& indexed_until = indexed_until_[state == LockState::blocking ? 0 : 1];
    if (segments_.size() >= indexed_until) {
      blocks.push_back(segments_.size() / kSegmentsPerBlock);
      indexed_until = (blocks.back() + 1) * kSegmentsPerBlock;
    }
  }
  if (state != LockState::none) segments_.push_back(Segment(state, event));
}

void LockTimeline::settle(LockThread& thread) {
  const LockState state = state_of(thread);
  if (thread.enter(state, current_event_, now_, has_history())) changed_.push_back(number_of(thread));
  if (is_contended(state)) contended_ = true;

  Group group = ungrouped;
  if (thread.has(LockThread::kHoldsShared)) {
    group = shared_holders;
  } else if (state == LockState::none && thread.has(LockThread::kWants)) {
    group = thread.has(LockThread::kWantsExclusive) ? unblocked_exclusive_wanters : unblocked_shared_wanters;
  }
  if (group != thread.group_) regroup(thread, group);
}

// Backwards, because a thread that leaves the group is replaced by the last member.
void LockTimeline::settle_group(Group group) {
  for (std::uint32_t place = members(group).size(); place-- != 0;) settle(threads_[members(group)[place]]);
}

void LockTimeline::regroup(LockThread& thread, Group group) {
  if (thread.group_ != ungrouped) {
    detail::GrowingArray<std::uint32_t>& left = members(static_cast<Group>(thread.group_));
    threads_[left.back()].place_in_group_ = thread.place_in_group_;
    left[thread.place_in_group_] = left.back();
    left.pop_back();
  }
  thread.group_ = group;
  if (group == ungrouped) return;
  thread.place_in_group_ = members(group).size();
  members(group).push_back(number_of(thread));
}

std::uint32_t LockTimeline::number_of(const LockThread& thread) const noexcept {
  return static_cast<std::uint32_t>(&thread - threads_.data());
}

}  // namespace ringside
