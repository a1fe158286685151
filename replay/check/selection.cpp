#include "check/selection.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "check/time_order.hpp"
#include "check/unfinished.hpp"
#include "support/wording.hpp"

namespace ringside::check {
namespace {

using log::Event;
using log::EventKind;

bool matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

template <typename Matches>
std::vector<bool> chosen_by(std::span<const std::string> patterns, std::uint32_t count, std::string_view noun,
                            Matches is_match) {
  std::vector<bool> chosen(patterns.empty() ? 0 : count);
  for (const std::string& pattern : patterns) {
    bool has_match = false;
    for (std::uint32_t number = 0; number < count; ++number) {
      if (is_match(pattern, number)) chosen[number] = has_match = true;
    }
    if (!has_match) {
      throw log::InputError(0,
                            fmt::format("no {} is named {}; * stands for any text", noun, support::excerpt(pattern)));
    }
  }
  return chosen;
}

}  // namespace

Selection::Selection(const log::Log& log, std::span<const std::string> locks, std::span<const std::string> threads)
    : locks_(chosen_by(
          locks, log.locks.size(), "lock",
          [&](const std::string& pattern, std::uint32_t lock) { return matches(pattern, log.locks[LockId{lock}]); })),
      threads_(chosen_by(threads, log.threads.size(), "thread", [&](const std::string& pattern, std::uint32_t thread) {
        const auto label = log.thread_labels.find(ThreadId{thread});
        return matches(pattern, log.threads[ThreadId{thread}]) ||
               (label != log.thread_labels.end() && matches(pattern, label->second));
      })) {}

void keep_between(log::Log& log, Time from, Time to) {
  const TimeOrder order(log);
  std::vector<Unfinished> threads(log.threads.size());
  std::map<CpuId, Event> entries;
  order.for_each([&](const Event& event, EventIndex) {
    if (event.time >= from) return;
    if (event.kind() == EventKind::lost_switches) entries.erase(event.cpu());
    if (event.kind() == EventKind::context_switch) entries.insert_or_assign(event.cpu(), event);
    threads[raw(event.thread)].observe(event);
    if (event.kind() == EventKind::gap) threads[raw(event.thread)].clear();
  });

  detail::GrowingArray<Event> kept;
  for (const Unfinished& thread : threads) {
    for (Event opening : thread.openings()) {
      opening.time = from;
      kept.push_back(opening);
    }
  }
  for (auto [cpu, entry] : entries) {
    entry.time = from;
    entry.thread = kIdleThread;
    if (entry.context_switch().new_thread != kIdleThread) kept.push_back(entry);
  }
  std::ranges::stable_sort(kept, {}, &Event::line);
  order.for_each([&](const Event& event, EventIndex) {
    if (event.time >= from && event.time <= to) kept.push_back(event);
  });
  log.window = {from, to, elapsed(order.first_time(), from)};
  log.events = std::move(kept);
  log.expectations.clear();
}

}  // namespace ringside::check
