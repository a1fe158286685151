#include "shrink/shrink.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include <tuple>

#include "shrink/minimise.hpp"

namespace ringside::shrink {
namespace {

using log::Log;
using log::LogFile;
/// Places in the sequence of a log's events, then its ring steps, tick intervals, pauses and spin requests.
using Places = std::vector<std::uint32_t>;
using Test = std::function<bool(const check::Replay&)>;

void select(const LogFile& source, const Places& selection, LogFile& part) {
  part.trace.events = {};
  part.script.ring_steps.clear();
  part.script.tick_intervals.clear();
  part.script.pauses.clear();
  part.script.spin_requests.clear();
  for (std::uint32_t place : selection) {
    const auto take = [&](const auto& from, auto& to) {
      if (place < from.size()) {
        to.push_back(from[place]);
        return true;
      }
      place -= static_cast<std::uint32_t>(from.size());
      return false;
    };
    std::ignore =
        take(source.trace.events, part.trace.events) || take(source.script.ring_steps, part.script.ring_steps) ||
        take(source.script.tick_intervals, part.script.tick_intervals) ||
        take(source.script.pauses, part.script.pauses) || take(source.script.spin_requests, part.script.spin_requests);
  }
}

void drop_unused_declarations(LogFile& file) {
  Log& log = file.trace;
  std::set<LockId> locks;
  std::set<ThreadId> threads;
  std::set<std::optional<SiteId>> sites;
  std::set<ScopeId> scopes;
  for (const log::Event& event : log.events) {
    threads.insert(event.thread);
    if (may_have_site(event.kind())) sites.insert(event.site());
    if (event.kind() == log::EventKind::begin) scopes.insert(event.scope());
    if (event.names_a_lock()) locks.insert(event.lock());
    if (event.kind() == log::EventKind::context_switch) threads.insert(event.context_switch().new_thread);
  }
  for (const log::Statement& expectation : file.script.expectations) {
    if (const std::optional<LockId> lock =
            expectation.subject.size() > 1 ? log.locks.find(expectation.subject[1]) : std::nullopt) {
      locks.insert(*lock);
      // An expectation needs its lock to exist. With no events left, only a declaration can name it.
      if (log.events.empty() && !log.declaration_of(*lock)) log.declare(*lock, log::LockDeclaration{.shared = true});
    }
  }
  for (std::uint32_t lock = 0; lock < log.locks.size(); ++lock) {
    if (!locks.contains(LockId{lock})) log.declare(LockId{lock}, std::nullopt);
  }
  log.origins.clear();
  std::erase_if(log.stacks, [&](const auto& entry) { return !sites.contains(entry.first); });
  std::erase_if(log.scope_sources, [&](const auto& entry) { return !scopes.contains(entry.first); });
  std::erase_if(log.thread_labels, [&](const auto& entry) { return !threads.contains(entry.first); });
  std::erase_if(log.thread_processes, [&](const auto& entry) { return !threads.contains(entry.first); });
  if (file.script.ring_steps.empty() && file.script.expectations.empty()) file.script.ring.reset();
}

/// `part` is a copy of `source` with only the expectations to keep. The statements in `suspects` are tried alone first.
Shrunk shrink(const LogFile& source, LogFile part, const Places& suspects, const Test& shows,
              const support::Progress& progress) {
  const std::size_t total = statement_count(source);
  part.trace.read_findings.clear();
  const auto still_fails = [&](const Places& selection) {
    if (progress) progress("shrinking", total - selection.size(), total);
    select(source, selection, part);
    return shows(check::replay(part, {}, {analysis::Detail::families}));
  };
  Places start = suspects;
  if (!still_fails(start)) {
    start.resize(total);
    std::iota(start.begin(), start.end(), 0);
  }
  constexpr std::size_t kLeastBudget = 50'000'000;
  const bool is_minimal = minimise(start, std::max(kLeastBudget, 20 * total), still_fails);
  select(source, start, part);
  drop_unused_declarations(part);
  return {std::move(part), is_minimal};
}

std::tuple<log::FindingKind, log::LineNumber, log::LineNumber> identity_of(const log::Finding& finding,
                                                                           const Log& log) {
  return {finding.kind, finding.line, finding.other_event == log::kNoEvent ? 0 : log.event(finding.other_event).line};
}

}  // namespace

Shrunk to_finding(const LogFile& file, const analysis::Analysis& analysis, const log::Finding& finding,
                  const support::Progress& progress) {
  std::set<std::uint32_t> named{raw(finding.event), raw(finding.other_event)};
  if (finding.cycle) {
    for (const analysis::CycleStep& step : analysis.cycles[*finding.cycle])
      named.insert({raw(step.hold), raw(step.wait)});
  }
  named.erase(raw(log::kNoEvent));
  LogFile part = file;
  part.script.expectations.clear();
  const Test shows = [&](const check::Replay& replay) {
    return std::ranges::any_of(replay.analysis.findings, [&](const log::Finding& found) {
      return identity_of(found, replay.analysis.log) == identity_of(finding, file.trace);
    });
  };
  return shrink(file, std::move(part), {named.begin(), named.end()}, shows, progress);
}

Shrunk to_failure(const LogFile& file, const check::Failure& failure, const support::Progress& progress) {
  LogFile part = file;
  std::erase_if(part.script.expectations,
                [&](const log::Statement& expectation) { return expectation.line != failure.line; });
  // Any broken invariant will do: once earlier events are gone, the same fault may show at another event.
  const Test shows = [&](const check::Replay& replay) {
    return std::ranges::any_of(replay.failures, [&](const check::Failure& found) {
      return found.kind == failure.kind &&
             (found.kind == check::Failure::Kind::invariant || found.message == failure.message);
    });
  };
  return shrink(file, std::move(part), {}, shows, progress);
}

std::size_t statement_count(const LogFile& file) noexcept {
  return file.trace.events.size() + file.script.ring_steps.size() + file.script.tick_intervals.size() +
         file.script.pauses.size() + file.script.spin_requests.size();
}

}  // namespace ringside::shrink
