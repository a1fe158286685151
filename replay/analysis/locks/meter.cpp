#include "analysis/locks/meter.hpp"

#include <algorithm>
#include <utility>

namespace ringside::analysis {
namespace {

constexpr bool is_hold(LockState state) noexcept { return state == LockState::holding || state == LockState::blocking; }

}  // namespace

LockOutcome LockMeter::add(const log::Event& event, EventIndex index) {
  const LockOutcome outcome = timeline_.append(event.time, event.thread, event.lock_verb());
  had_foreign_release_ |= outcome.anomaly == LockAnomaly::foreign_release;
  const std::uint32_t sender = place_of(event.thread);
  if (sender == users_.size())
    users_.push_back({.acquisition = {event.thread}, .is_selected = metering_.selection.has(event.thread)});
  User& user = users_[sender];
  const bool was_holding = is_hold(user.state);
  for (const std::uint32_t place : timeline_.changed()) update(place, index);
  if (user.reads != timeline_.threads()[sender].holds_shared() || readers_block_ != timeline_.readers_block()) {
    if (!user.reads) user.shared = {event.time, index};
    follow_readers(sender);
  }
  if (event.is_wait() || event.is_obtain()) {
    user.marks = user.state == LockState::none        ? User::Marks::next_acquisition
                 : was_holding && is_hold(user.state) ? User::Marks::nothing
                                                      : User::Marks::acquisition;
  }
  if (blamer_) blamer_->catch_up();
  return outcome;
}

bool LockMeter::mark(ThreadId thread, SiteId site) {
  if (!timeline_.mark(thread, site)) return false;
  has_marks_ = true;
  User& user = users_[place_of(thread)];
  if (user.marks == User::Marks::next_acquisition) user.next_site = site;
  if (user.marks != User::Marks::acquisition) return true;
  user.acquisition.site = site;
  if (blamer_) blamer_->relabel(user.acquisition);
  for (LockInterval& interval : user.unreported) interval.site = site;
  return true;
}

EventIndex LockMeter::other_hold(const LockOutcome& outcome) const {
  const User& other = users_[place_of(outcome.other_holder)];
  return (outcome.is_other_shared ? other.shared : other.exclusive).obtain;
}

std::uint32_t LockMeter::place_of(ThreadId thread) const noexcept {
  return static_cast<std::uint32_t>(timeline_.find(thread) - timeline_.threads().data());
}

Blamer& LockMeter::blamer() {
  if (!blamer_) blamer_ = std::make_unique<Blamer>(id_, metering_.schedule, metering_.listener);
  return *blamer_;
}

void LockMeter::update(std::uint32_t place, EventIndex index) {
  const LockThread& thread = timeline_.threads()[place];
  User& user = users_[place];
  const bool blocks_as_owner = thread.owns() && thread.state() == LockState::blocking;
  if (user.owns && !blocks_as_owner) end_block(user, timeline_.now());
  if (!user.owns && thread.owns()) {
    user.exclusive = {timeline_.now(), index};
    if (late_readers_.contains(place)) end_block(user, timeline_.now());
  }
  user.owns = thread.owns();
  if (thread.state() != user.state) enter(user, thread.state());
  if (blocks_as_owner && user.block == Ticket::none && metering_.blames)
    user.block = blamer().begin_block(timeline_.now(), &user.acquisition);
}

void LockMeter::enter(User& user, LockState state) {
  const Time now = timeline_.now();
  const LockState before = user.state;
  if (before == LockState::none || state == LockState::waiting) begin_acquisition(user, before != LockState::none);
  if (metering_.listener != nullptr) note_interval(user, state, now);
  user.state = state;
  if (!user.is_selected || (is_hold(before) && is_hold(state))) return;

  if (before != LockState::none) (is_hold(before) ? holds : waits).add(elapsed(user.since, now));
  user.since = now;
  if (before != LockState::waiting && state != LockState::waiting) return;
  if (is_hold(state)) ++contended_obtains_;
  const bool begins = state == LockState::waiting;
  if (metering_.losses != nullptr) {
    metering_.losses->push_back(
        log::Event::on_lock(now, user.acquisition.thread, begins ? log::EventKind::wait : log::EventKind::cancel, id_));
  }
  if (!metering_.blames) return;
  if (begins) user.wait = blamer().begin_wait(now, user.acquisition);
  if (!begins) blamer_->end_wait(std::exchange(user.wait, Ticket::none), now, user.acquisition.thread);
}

void LockMeter::begin_acquisition(User& user, bool follows_on) {
  report_intervals(user, follows_on ? 1 : 0);
  user.acquisition.latest = Ticket::none;
  if (!follows_on) user.acquisition.site = std::exchange(user.next_site, std::nullopt);
  if (user.marks == User::Marks::next_acquisition) user.marks = User::Marks::acquisition;
}

void LockMeter::end_block(User& user, Time time) {
  if (user.block != Ticket::none)
    blamer_->end_block(std::exchange(user.block, Ticket::none), time, timeline_.event_count());
}

void LockMeter::follow_readers(std::uint32_t sender) {
  User& user = users_[sender];
  const bool reads = timeline_.threads()[sender].holds_shared();
  const bool changes = std::exchange(user.reads, reads) != reads;
  const bool blocked = std::exchange(readers_block_, timeline_.readers_block());
  if (changes && reads) readers_.insert(sender);
  if (changes && !reads) readers_.erase(sender);
  if (!blocked && readers_block_) reader_intervals += readers_.size();
  if (!metering_.blames) return;

  const Time now = timeline_.now();
  if (!blocked) {
    if (readers_block_) readers_ticket_ = blamer().begin_block(now, nullptr);
    return;
  }
  if (changes && reads) {
    late_readers_.insert(sender);
    user.block = blamer_->begin_block(now, &user.acquisition);
  } else if (changes && late_readers_.erase(sender) != 0) {
    end_block(user, now);
  } else if (changes && readers_.size() == late_readers_.size()) {
    blamer_->end_block(std::exchange(readers_ticket_, Ticket::none), now, timeline_.event_count(), &user.acquisition);
  }
  if (!readers_block_) stop_readers_blocking(now, timeline_.event_count());
}

void LockMeter::stop_readers_blocking(Time time, std::uint32_t event) {
  if (readers_ticket_ != Ticket::none) {
    const auto first =
        std::ranges::find_if(readers_, [&](std::uint32_t place) { return !late_readers_.contains(place); });
    blamer_->end_block(std::exchange(readers_ticket_, Ticket::none), time, event, &users_[*first].acquisition);
  }
  for (const std::uint32_t place : std::exchange(late_readers_, {})) {
    User& reader = users_[place];
    if (!reader.owns) blamer_->end_block(std::exchange(reader.block, Ticket::none), time, event);
  }
}

void LockMeter::note_interval(User& user, LockState state, Time time) {
  if (user.state != LockState::none) {
    user.unreported.back().to = time;
    if (user.state == LockState::blocking && !is_hold(state)) user.unreported.back().ended_in = ++hand_offs_;
  }
  if (state == LockState::none) return;
  report_intervals(user, 3);
  user.unreported.push_back({id_, user.acquisition.thread, state, time, time, user.acquisition.site,
                             user.state == LockState::waiting ? hand_offs_ : 0});
}

void LockMeter::report_intervals(User& user, std::size_t kept) const {
  for (; user.unreported.size() > kept; user.unreported.erase(user.unreported.begin())) {
    if (user.is_selected && metering_.listener->interval) metering_.listener->interval(user.unreported.front());
  }
}

LockResult LockMeter::finish(Time end) {
  LockResult result{.id = id_, .end = end, .figures = timeline_.figures(), .had_foreign_release = had_foreign_release_};
  LockCost& cost = result.cost;
  cost.contended_obtains = contended_obtains_;
  for (const Occupancy& hold : {result.figures.hold, result.figures.shared_hold})
    cost.held += hold.closed + hold.open(end);
  if (readers_block_ && metering_.blames) stop_readers_blocking(end, timeline_.event_count() + 1);
  for (std::size_t place = 0; place < users_.size(); ++place) {
    const LockThread& thread = timeline_.threads()[place];
    User& user = users_[place];
    const LockUser& listed = result.users.emplace_back(LockUser{
        thread.id(), thread.waits(), thread.wait_time(), timeline_.lost_time(thread, end), thread.first_time(),
        thread.last_time(), thread.waiting_since(),
        user.owns || user.reads ? std::optional((user.owns ? user.exclusive : user.shared).since) : std::nullopt,
        thread.owns(), thread.holds_shared(), thread.wants_exclusively(), thread.wants_shared()});
    result.is_open |= listed.waiting_since || listed.holding_since;
    if (user.block != Ticket::none) blamer_->end_block(user.block, end, timeline_.event_count() + 1);
    if (user.wait != Ticket::none) blamer_->end_wait(user.wait, end, thread.id(), true);
    if (user.state != LockState::none && !user.unreported.empty()) user.unreported.back().to = end;
    report_intervals(user, 0);
    if (!user.is_selected) continue;
    result.is_selected = true;
    cost.lost += listed.lost;
    cost.waited += listed.wait_time;
    cost.obtains += thread.obtains();
    cost.open_waits += listed.waiting_since ? 1 : 0;
  }
  result.is_selected = metering_.selection.has(id_) && (result.is_selected || users_.empty());
  if (blamer_) blamer_->finish(cost);
  // With no sites and no schedule, the blame would only repeat the time lost.
  if (!has_marks_ && metering_.schedule.threads().empty()) cost.blame.clear();
  return result;
}

}  // namespace ringside::analysis
