#include "analysis/finding_message.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/wording.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;
using log::FindingKind;

std::string site_note(const Event& event, const log::Log& log) {
  const std::optional<SiteId> site = event.site();
  return site ? " at " + support::shown(log.site_name(*site)) : "";
}

std::string lock_message(const log::Finding& finding, const log::Log& log) {
  const Event& event = log.event(finding.event);
  const std::string thread = log::thread_title(log, event.thread);
  const std::string lock = support::shown(log.locks[event.lock()]) + site_note(event, log);
  if (finding.kind == FindingKind::orphan_mark)
    return fmt::format("{} marks {} with no wait or obtain to put it on", thread, lock);
  if (finding.kind == FindingKind::unmatched_release) {
    return fmt::format("{} releases {}, which {}", thread, lock,
                       event.kind() == EventKind::release ? "nobody holds exclusively" : "it does not hold shared");
  }
  const Event& hold = log.event(finding.other_event);
  return fmt::format("{} {} {} while {} holds it{} ({}{})", thread,
                     finding.kind == FindingKind::overlap ? "obtains" : "releases",
                     lock + (event.is_shared() ? " shared" : ""), log::thread_title(log, hold.thread),
                     hold.is_shared() ? " shared" : "", log.place_of(hold), site_note(hold, log));
}

std::string loss_message(const log::Finding& finding, const log::Log& log) {
  const Event& event = log.event(finding.event);
  if (event.kind() == EventKind::lost_switches)
    return fmt::format("the tracer lost events of CPU {}", raw(event.cpu()));
  const Event& earlier = log.event(finding.other_event);
  const std::string entered = log::thread_title(log, earlier.context_switch().new_thread);
  if (earlier.cpu() == event.cpu()) {
    return fmt::format("thread {} leaves CPU {}, but thread {} had entered it ({})",
                       log::thread_title(log, event.thread), raw(event.cpu()), entered, log.place_of(earlier));
  }
  return fmt::format("thread {} enters CPU {} before it has left CPU {} ({})", entered, raw(event.cpu()),
                     raw(earlier.cpu()), log.place_of(earlier));
}

std::string place_note(const log::Log& log, EventIndex index, std::optional<SiteId> site) {
  return fmt::format("({})", site ? "at " + support::printable(log.site_name(*site)) : log.place_of(log.event(index)));
}

std::string use_of(const log::Log& log, EventIndex index, std::optional<SiteId> site) {
  const Event event = log.event(index);
  return fmt::format("{}{} {}", support::shown(log.locks[event.lock()]), event.is_shared() ? " shared" : "",
                     place_note(log, index, site));
}

std::string obstacle_of(const CycleStep& step, const log::Log& log, bool is_stuck) {
  const Event wait = log.event(step.wait);
  const std::string place = place_note(log, step.wait, step.wait_site);
  const auto sleeps = [&] {
    return fmt::format("sleeps on {} {}", support::shown(log.conditions[wait.condition()]), place);
  };
  const auto waits = [&] {
    return fmt::format("{} for {}", is_stuck ? "waits" : "waited", use_of(log, step.wait, step.wait_site));
  };
  switch (step.obstacle) {
    case Obstacle::holder: break;
    case Obstacle::writer: return waits() + " behind a writer";
    case Obstacle::retaking:
      return sleeps() + ", which it cannot leave without " + support::shown(log.locks[step.wanted]);
    case Obstacle::thread:
      return fmt::format("waits for thread {} {}", log::thread_title(log, wait.other_thread()), place);
    case Obstacle::no_waker: return sleeps() + ", where no thread that could wake it can run";
    case Obstacle::exited: return "has exited";
    case Obstacle::left_behind: return waits() + ", which was held when its process was forked";
  }
  return waits();
}

std::string cycle_message(const log::Finding& finding, const Analysis& analysis) {
  constexpr std::size_t kMostSteps = 8;
  const Cycle& cycle = analysis.cycles[*finding.cycle];
  const bool is_stuck = finding.kind == FindingKind::deadlock;
  std::vector<std::string> steps;
  for (const CycleStep& step : std::span(cycle).first(std::min(cycle.size(), kMostSteps))) {
    steps.push_back(message_of(step, analysis.log, is_stuck));
  }
  if (cycle.size() > kMostSteps) steps.push_back(fmt::format("and so on, through {} threads", cycle.size()));
  return fmt::format("{}{}", is_stuck ? "" : "these could deadlock: ", fmt::join(steps, "; "));
}

}  // namespace

std::string message_of(const CycleStep& step, const log::Log& log, bool is_stuck) {
  const std::string holds = step.held == kNoLock ? ""
                                                 : fmt::format("{} {} and ", is_stuck ? "holds" : "held",
                                                               use_of(log, step.hold, step.hold_site));
  return fmt::format("{} {}{}", log::thread_title(log, step.thread), holds, obstacle_of(step, log, is_stuck));
}

std::string reader_message(const log::Finding& finding, const log::Log& log) {
  return finding.note ? log.notes[*finding.note] : "the switch is cut short, and is left out";
}

std::string message_of(const log::Finding& finding, const Analysis& analysis) {
  const log::Log& log = analysis.log;
  switch (finding.kind) {
    case FindingKind::overlap:
    case FindingKind::unmatched_release:
    case FindingKind::foreign_release:
    case FindingKind::orphan_mark: return lock_message(finding, log);
    case FindingKind::lost_switch: return loss_message(finding, log);
    case FindingKind::out_of_order: {
      const Event& latest = log.event(finding.other_event);
      return fmt::format("time {} is earlier than {} ({}); events replay in time order",
                         raw(log.event(finding.event).time), raw(latest.time), log.place_of(latest));
    }
    case FindingKind::damaged:
    case FindingKind::truncated: return reader_message(finding, log);
    case FindingKind::unmatched_end:
      return fmt::format("{} ends a scope, but has none open", log::thread_title(log, log.event(finding.event).thread));
    case FindingKind::unmatched_fiber: {
      const Event& event = log.event(finding.event);
      const bool attaches = event.kind() == EventKind::attach;
      return fmt::format("{} {}es fiber {}, which is {}", log::thread_title(log, event.thread), event.verb(),
                         support::shown(log.fibers[event.fiber()]), attaches ? "still attached" : "not attached to it");
    }
    case FindingKind::lock_order_incomplete:
      if (finding.other_event != log::kNoEvent) {
        return fmt::format(
            "{} and {} were taken in opposite orders, but after a gap, which may hide what makes that safe",
            support::shown(log.locks[log.event(finding.event).lock()]),
            support::shown(log.locks[log.event(finding.other_event).lock()]));
      }
      return fmt::format("the orders around {} are too tangled to search in full, so a possible deadlock may be missed",
                         support::shown(log.locks[log.event(finding.event).lock()]));
    case FindingKind::deadlock:
    case FindingKind::lock_order: return cycle_message(finding, analysis);
    case FindingKind::unmatched_publish: return "a publish with no claim open writes nothing";
  }
  return {};
}

}  // namespace ringside::analysis
