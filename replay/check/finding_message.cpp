#include "check/finding_message.hpp"

#include <fmt/core.h>

#include "log/fields.hpp"

namespace ringside::check {
namespace {

using log::Event;
using log::EventKind;
using log::FindingKind;

std::string site_note(const Event& event, const log::Log& log) {
  const std::optional<SiteId> site = event.site();
  return site ? " at " + log::shown(log.sites[*site]) : "";
}

std::string lock_message(const log::Finding& finding, const log::Log& log) {
  const Event& event = log.event(finding.event);
  const std::string thread = log::shown(log.threads[event.thread]);
  const std::string lock = log::shown(log.locks[event.lock()]) + site_note(event, log);
  if (finding.kind == FindingKind::orphan_mark)
    return fmt::format("{} marks {} with no wait or obtain to put it on", thread, lock);
  if (finding.kind == FindingKind::unmatched_release) {
    return fmt::format("{} releases {}, which {}", thread, lock,
                       event.kind() == EventKind::release ? "nobody holds exclusively" : "it does not hold shared");
  }
  const Event& hold = log.event(finding.other_event);
  return fmt::format(
      "{} {} {} while {} holds it{} ({}{})", thread, finding.kind == FindingKind::overlap ? "obtains" : "releases",
      lock + (event.kind() == EventKind::obtain_shared ? " shared" : ""), log::shown(log.threads[hold.thread]),
      hold.kind() == EventKind::obtain_shared ? " shared" : "", log.place_of(hold), site_note(hold, log));
}

std::string loss_message(const log::Finding& finding, const log::Log& log) {
  const Event& event = log.event(finding.event);
  if (event.kind() == EventKind::lost_switches)
    return fmt::format("the tracer lost events of CPU {}", raw(event.cpu()));
  const Event& earlier = log.event(finding.other_event);
  const std::string entered = log::shown(log.threads[earlier.context_switch().new_thread]);
  if (earlier.cpu() == event.cpu()) {
    return fmt::format("thread {} leaves CPU {}, but thread {} had entered it ({})",
                       log::shown(log.threads[event.thread]), raw(event.cpu()), entered, log.place_of(earlier));
  }
  return fmt::format("thread {} enters CPU {} before it has left CPU {} ({})", entered, raw(event.cpu()),
                     raw(earlier.cpu()), log.place_of(earlier));
}

}  // namespace

std::string message_of(const log::Finding& finding, const log::Log& log) {
  if (finding.note) return log.notes[*finding.note];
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
    case FindingKind::truncated: return "the switch is cut short, and is left out";
    case FindingKind::unmatched_end:
      return fmt::format("{} ends a scope, but has none open",
                         log::shown(log.threads[log.event(finding.event).thread]));
    case FindingKind::unmatched_fiber: {
      const Event& event = log.event(finding.event);
      const bool attaches = event.kind() == EventKind::attach;
      return fmt::format("{} {}es fiber {}, which is {}", log::shown(log.threads[event.thread]), event.verb(),
                         log::shown(log.fibers[event.fiber()]), attaches ? "still attached" : "not attached to it");
    }
    case FindingKind::unmatched_publish: return "a publish with no claim open writes nothing";
  }
  return {};
}

}  // namespace ringside::check
