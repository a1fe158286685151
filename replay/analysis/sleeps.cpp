#include "analysis/sleeps.hpp"

#include <algorithm>
#include <utility>

#include "analysis/analysis.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;

class ConditionTally {
 public:
  explicit ConditionTally(Analysis& result) : result_(result), sleeps_(result.log.threads.size()) {
    const log::Log& log = result.log;
    log::NameTable<Family> names;
    for (std::uint32_t number = 0; number < log.conditions.size(); ++number) {
      const log::ConditionId condition{number};
      const Family family = family_of_.emplace_back(names.intern(log.conditions.family(condition)));
      if (raw(family) == families_.size()) families_.emplace_back().name = names[family];
      ++families_[raw(family)].conditions;
      families_[raw(family)].is_futex |= log.is_futex(condition);
    }
    family_lengths_.resize(families_.size());
    result.conditions.resize(result.detail == Detail::families ? 0 : log.conditions.size());
    lengths_.resize(result.conditions.size());
  }

  void observe(const Event& event) {
    std::optional<Event>& sleep = sleeps_[raw(event.thread)];
    if (event.kind() == EventKind::exit) end(sleep, event.time, false);
    if (event.kind() == EventKind::await) sleep = event;
    if (event.kind() == EventKind::gap) sleep.reset();
    if (event.kind() == EventKind::resume && sleep && sleep->condition() == event.condition())
      end(sleep, event.time, true);
    if (event.kind() != EventKind::notify) return;
    ConditionFamily& family = families_[raw(family_of_[raw(event.condition())])];
    ++family.notifies;
    if (event.site()) ++family.waker_sites[*event.site()];
    if (!lengths_.empty()) ++result_.conditions[raw(event.condition())].notifies;
  }

  void finish() && {
    for (std::optional<Event>& sleep : sleeps_) end(sleep, result_.last_time, false);
    for (std::size_t place = 0; place < lengths_.size(); ++place)
      result_.conditions[place].sleeps = lengths_[place].spread();
    for (std::size_t place = 0; place < families_.size(); ++place)
      families_[place].sleeps = family_lengths_[place].spread();
    std::ranges::stable_sort(families_, std::greater{},
                             [](const ConditionFamily& family) { return std::pair(family.asleep(), family.notifies); });
    result_.condition_families = std::move(families_);
  }

 private:
  enum class Family : std::uint32_t {};

  void end(std::optional<Event>& sleep, Time time, bool is_finished) {
    if (!sleep) return;
    const Duration length = elapsed(sleep->time, time);
    const auto add = [&](ConditionResult& condition, Lengths& lengths) {
      if (is_finished) lengths.add(length);
      if (!is_finished) condition.unfinished += {length, 1};
    };
    const std::uint32_t condition = raw(sleep->condition());
    const std::uint32_t family = raw(family_of_[condition]);
    add(families_[family], family_lengths_[family]);
    if (sleep->site()) families_[family].sleep_sites[*sleep->site()] += length;
    if (!lengths_.empty()) add(result_.conditions[condition], lengths_[condition]);
    sleep.reset();
  }

  Analysis& result_;
  std::vector<std::optional<Event>> sleeps_;  ///< By ThreadId.
  std::vector<Family> family_of_;             ///< By ConditionId.
  std::vector<Lengths> lengths_;              ///< By ConditionId, or empty.
  std::vector<ConditionFamily> families_;
  std::vector<Lengths> family_lengths_;
};

Duration sleep_in(const OffCpu& off_cpu) {
  Duration total{};
  for (const auto& [reason, part] : off_cpu) total += class_of(reason) == SwitchReason::sleep ? part.time : Duration{};
  return total;
}

void find_unexplained_sleep(Analysis& result) {
  std::vector<std::optional<Time>> waiting_since(result.log.threads.size());
  std::vector<OffCpu> explained(waiting_since.size());
  const auto explain = [&](ThreadId thread, Time from, Time to) {
    if (const ThreadSchedule* const schedule = from < to ? result.schedule.find(thread) : nullptr)
      schedule->add_off_cpu(from, to, explained[raw(thread)]);
  };
  const log::Kinds starts{EventKind::wait, EventKind::wait_shared, EventKind::await, EventKind::block};
  const log::Kinds ends{EventKind::obtain,  EventKind::obtain_shared, EventKind::cancel, EventKind::resume,
                        EventKind::unblock, EventKind::gap,           EventKind::stall};
  result.order.for_each(starts | ends, [&](const Event& event, EventIndex) {
    std::optional<Time>& since = waiting_since[raw(event.thread)];
    if (starts.has(event.kind())) {
      since = since.value_or(event.time);
    } else if (event.kind() != EventKind::stall) {
      explain(event.thread, std::exchange(since, std::nullopt).value_or(event.time), event.time);
    } else if (!since) {
      const Duration stalled = std::min(event.stalled(), elapsed(result.first_time, event.time));
      explain(event.thread, static_cast<Time>(static_cast<std::uint64_t>(event.time) - raw(stalled)), event.time);
    }
  });
  for (const ThreadSchedule* const thread : result.selected_schedules()) {
    explain(thread->id(), waiting_since[raw(thread->id())].value_or(result.last_time), result.last_time);
    result.unexplained_sleep[thread->id()] = sleep_in(thread->wait_totals()) - sleep_in(explained[raw(thread->id())]);
  }
}

}  // namespace

void measure_sleeps(Analysis& result) {
  if (result.log.conditions.size() != 0) {
    ConditionTally tally(result);
    result.order.for_each({EventKind::await, EventKind::resume, EventKind::notify, EventKind::gap, EventKind::exit},
                          [&](const Event& event, EventIndex) {
                            if (result.selection.has(event.thread)) tally.observe(event);
                          });
    std::move(tally).finish();
  }
  // A kernel trace has no `start` events and no lock events, so all of its sleep would count as unexplained.
  if (result.order.has(EventKind::start) && !result.schedule.threads().empty()) find_unexplained_sleep(result);
}

}  // namespace ringside::analysis
