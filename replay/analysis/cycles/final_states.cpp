#include "analysis/cycles/final_states.hpp"

#include <algorithm>

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;

void observe(const Event& event, EventIndex index, FinalStates::Thread& thread) {
  if (event.kind() == EventKind::exit) {
    thread.exit = {event, index};
    return;
  }
  if (event.kind() == EventKind::await) {
    const bool has_mutex = thread.last && thread.last->kind() == EventKind::release && thread.last->time == event.time;
    thread.sleep = {event, index};
    thread.sleep_mutex = has_mutex ? thread.last->lock() : kNoLock;
  } else if (event.kind() == EventKind::block) {
    thread.block = {event, index};
  } else if (event.kind() == EventKind::unblock) {
    thread.block.reset();
  } else if (event.kind() == EventKind::resume) {
    const bool stays_blocked = thread.block && thread.block->event.other_thread() != kIdleThread;
    thread = {.block = stays_blocked ? thread.block : std::nullopt};
  } else if (event.kind() == EventKind::gap || event.kind() == EventKind::start) {
    thread = {};
  }
  thread.exit.reset();
  thread.last = event;
}

}  // namespace

FinalStates::FinalStates(const Analysis& analysis) : threads(analysis.log.threads.size()) {
  const log::Kinds kinds{EventKind::wait,  EventKind::wait_shared, EventKind::obtain, EventKind::release,
                         EventKind::await, EventKind::resume,      EventKind::block,  EventKind::unblock,
                         EventKind::start, EventKind::exit,        EventKind::gap};
  analysis.order.for_each(
      kinds, [&](const Event& event, EventIndex index) { observe(event, index, threads[raw(event.thread)]); });

  std::map<std::optional<std::uint32_t>, std::uint32_t> processes;
  for (std::uint32_t number = 0; number < threads.size(); ++number) {
    Thread& thread = threads[number];
    const auto known = analysis.log.thread_processes.find(ThreadId{number});
    const std::optional<std::uint32_t> id =
        known == analysis.log.thread_processes.end() ? std::nullopt : std::optional(known->second);
    thread.process = processes.try_emplace(id, processes.size()).first->second;
    process_ends.resize(processes.size(), analysis.first_time);
    if (thread.last || thread.exit) {
      process_ends[thread.process] =
          std::max(process_ends[thread.process], thread.exit ? thread.exit->event.time : analysis.last_time);
    }
    if (thread.sleeps_indefinitely())
      conditions[thread.sleep->event.condition()].sleep_sites.insert(thread.sleep->event.site());
  }
  if (conditions.empty()) return;
  analysis.order.for_each({EventKind::notify, EventKind::await}, [&](const Event& event, EventIndex) {
    const auto condition = conditions.find(event.condition());
    if (condition == conditions.end()) return;
    Condition& known = condition->second;
    if (event.kind() == EventKind::notify) {
      known.notifiers.insert(event.thread);
      known.last_notify = event.time;
    } else if (known.sleep_sites.contains(event.site())) {
      known.peers.insert(event.thread);
    }
  });
}

}  // namespace ringside::analysis
