#include "harness/lock_stress.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <iostream>
#include <map>
#include <stdexcept>

#include <fmt/format.h>

#include "analysis/finding_message.hpp"
#include "check/expectations.hpp"
#include "harness/lock_workload.hpp"
#include "log/text/reader.hpp"
#include "log/text/writer.hpp"
#include "models/prediction.hpp"
#include "report/text/table.hpp"
#include "shrink/shrink.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"
#include "support/shell.hpp"

namespace ringside::stress {
namespace {

using models::Verb;

/// The witnesses as `expect` lines, so that a saved log carries the ground truth with it.
std::string truth_of(const Recording& recording) {
  std::string lines = "expect findings count=0\n";
  for (const Witness& witness : recording.witnesses) {
    const models::Step& mark = recording.script.steps[witness.step];
    lines += fmt::format("expect owner l{} {} thread={} depth={}\n", mark.subject, mark.time,
                         witness.depth == 0 ? "none" : std::to_string(mark.thread), witness.depth);
    if (witness.sure_waiters != 0)
      lines += fmt::format("expect state l{} {} {} is=blocking\n", mark.subject, mark.thread, mark.time);
    for (std::uint64_t waiters = witness.sure_waiters; waiters != 0; waiters &= waiters - 1) {
      lines +=
          fmt::format("expect state l{} {} {} is=waiting\n", mark.subject, std::countr_zero(waiters) + 1, mark.time);
    }
  }
  return lines;
}

std::string save(const std::string& name, const std::string& text) {
  const std::filesystem::path path = support::failure_path(name);
  support::write_file(path, [&](std::ostream& output) { output << text; });
  return support::shell_word(path.string());
}

void report_failure(const std::string& text, const log::LogFile& file, const check::Replay& replay) {
  const std::string whole = save("lock-stress.replay", check::without_met_expectations(text, replay));
  if (replay.analysis.findings.empty()) {
    const std::string cause = replay.failures.empty()
                                  ? "two threads were inside one lock, and the engine saw no overlap"
                                  : replay.failures.front().message;
    std::cout << fmt::format("locks: FAILED: {}\nReplay it with:\n  {} replay {}\n", cause,
                             support::program_word("ringside"), whole);
    return;
  }
  const log::Finding& finding = replay.analysis.findings.front();
  const std::string shrunk =
      save("lock-stress-shrunk.replay",
           log::to_text(shrink::to_finding(file, replay.analysis, finding).file, "Shrunk from a lock stress run."));
  std::cout << fmt::format(
      "locks: FAILED: {0}: {1}\nThe whole round is in {2}. Replay the events that conflict with:\n"
      "  {3} replay --fail-on {0} {4}\n",
      log::name_of(finding.kind), analysis::message_of(finding, replay.analysis), whole,
      support::program_word("ringside"), shrunk);
}

bool check_round(const Recording& recording) {
  const RingCounters& counters = recording.counters;
  if (counters.dropped != 0 || counters.claims != recording.script.steps.size()) {
    std::cout << fmt::format("locks: FAILED: the ring lost events: {} claimed, {} dropped, {} visited\n",
                             counters.claims, counters.dropped, recording.script.steps.size());
    return false;
  }
  const std::string text =
      models::text_of(recording.script) + truth_of(recording) + models::predict(recording.script).expectations;
  const log::LogFile file = log::parse_text_log(text);
  const check::Replay replay = check::replay(file);
  if (replay.failures.empty() && std::ranges::none_of(recording.witnesses, &Witness::had_company)) return true;
  report_failure(text, file, replay);
  return false;
}

}  // namespace

Verdict stress_locks(const Options& options, bool with_broken_lock) {
  constexpr std::array kThreadCounts{8, kMostThreads, 2, 3, 4, 16};
  const std::uint64_t capacity = options.capacity.value_or(2048);
  if (const int most = options.threads.value_or(kMostThreads); capacity < most * kEventsPerOperation) {
    throw std::invalid_argument(fmt::format("for {} threads on locks, the capacity must be at least {}", most,
                                            std::bit_ceil(most * kEventsPerOperation)));
  }

  const WallClock::time_point deadline = deadline_in(options.seconds);
  std::map<Verb, std::uint64_t> verbs;
  std::uint64_t rounds = 0;
  std::uint64_t events = 0;
  std::uint64_t contended = 0;
  int most_threads = 0;
  do {
    const int threads = options.threads.value_or(kThreadCounts[rounds % kThreadCounts.size()]);
    const Recording recording = record_lock_workload({threads, capacity, with_broken_lock}, options.seed, rounds++);
    if (!check_round(recording)) return Verdict::failed;
    for (const models::Step& step : recording.script.steps) ++verbs[step.verb];
    events += recording.script.steps.size();
    contended +=
        std::ranges::count_if(recording.witnesses, [](const Witness& witness) { return witness.sure_waiters != 0; });
    most_threads = std::max(most_threads, threads);
  } while (WallClock::now() < deadline);

  using report::readable;
  std::cout << fmt::format("locks: {} with up to {} on a mutex, a shared, a recursive and a timed lock\n",
                           report::counted(rounds, "round"), report::counted(most_threads, "thread"))
            << fmt::format("  events    {}, none lost: {} exclusive obtains, {} shared, {} timeouts\n",
                           readable(events), readable(verbs[Verb::obtain]), readable(verbs[Verb::obtain_shared]),
                           readable(verbs[Verb::cancel]))
            << fmt::format("  truth     {} holds checked from inside, {} with a thread certainly kept out\n",
                           readable(verbs[Verb::mark]), readable(contended));
  return contended == 0 ? Verdict::no_contention : Verdict::passed;
}

}  // namespace ringside::stress
