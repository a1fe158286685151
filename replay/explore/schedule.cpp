#include "explore/schedule.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "explore/report/failure_report.hpp"
#include "explore/search/search.hpp"
#include "symbols/process_symbols.hpp"

namespace ringside::explorer {
namespace {

/// The second half of a read-modify-write is `update`, whatever the first was.
std::string_view operation_name(EventKind kind, Action action) {
  return kind == EventKind::update_write ? "update" : name_of(action);
}

/// Why the step cannot be taken, or empty after taking it.
std::string take(Execution& execution, const log::ScheduleStep& written) {
  Thread* const thread = execution.threads().find(static_cast<int>(written.thread));
  if (thread != nullptr && written.operation == name_of(Action::expire)) Execution::prepare_to_expire(*thread);
  if (thread == nullptr || !execution.threads().can_step(*thread))
    return fmt::format("thread {} cannot run here", written.thread);
  const std::string_view actual = operation_name(thread->next_kind, thread->pending.action);
  if (actual != written.operation) return fmt::format("thread {} now does {} here", written.thread, actual);

  Step step = execution.newest_step(*thread);
  if (!execution.is_running()) return {};
  const auto bounded = [](std::uint32_t number) {
    return static_cast<EventId>(std::min<std::uint32_t>(number, 1U << 30));
  };
  if (const std::optional<std::uint32_t> source = thread->next_kind == EventKind::read ? written.reads : written.after)
    step.link = bounded(*source) - 1;
  if (written.starts) step.link = bounded(*written.starts);
  step.variant = static_cast<std::uint8_t>(std::min<std::uint32_t>(written.variant.value_or(0), kMostVariants));
  if (!written.loop.empty())
    step.loop = static_cast<Loop>(1 + std::ranges::find(log::kLoopNames, written.loop) - log::kLoopNames.begin());
  if (!execution.rules().is_coherent(*thread, step) || !execution.rules().keeps_seq_cst(*thread, step))
    return "the memory model no longer allows this step";
  execution.apply(step);
  return {};
}

}  // namespace

std::vector<log::ScheduleStep> steps_of(const Execution& execution) {
  const Graph& graph = execution.graph();
  std::vector<log::ScheduleStep> steps;
  for (EventId id = 0; id < graph.size(); ++id) {
    const Event& event = graph[id];
    log::ScheduleStep& step = steps.emplace_back(log::ScheduleStep{
        .thread = event.thread(), .operation = std::string(operation_name(event.kind, event.operation.action))});
    if (event.kind == EventKind::read) step.reads = event.step.link + 1;
    if (event.kind == EventKind::write) step.after = event.step.link + 1;
    if (event.kind == EventKind::spawn) step.starts = event.step.link;
    if (event.step.variant != 0) step.variant = event.step.variant;
    if (event.step.loop != Loop::unknown && event.step.loop != Loop::retried)
      step.loop = log::kLoopNames.at(static_cast<std::size_t>(event.step.loop) - 1);
    if (begins_access(event.kind) || event.kind == EventKind::fence) step.comment = describe_event(execution, id);
  }
  return steps;
}

Ending run_schedule(Execution& execution, const log::ScheduleFile& schedule, bool tracing) {
  execution.begin(tracing);
  for (const log::ScheduleStep& step : schedule.steps) {
    if (!execution.is_running()) break;
    const std::string mismatch = take(execution, step);
    if (mismatch.empty()) continue;
    execution.outcome().abandon();
    execution.end();
    throw log::InputError(step.line, fmt::format("the schedule no longer fits the code: {}", mismatch));
  }
  if (next_thread(execution) != nullptr) execution.outcome().abandon();
  return execution.end();
}

std::vector<log::RacySite> racy_sites_of(const AcceptedRaces::Sites& sites) {
  std::vector<log::RacySite> written;
  for (const auto& [address, piece_size] : std::map(sites.begin(), sites.end())) {
    const symbols::ProcessSymbols::CodePlace place = symbols::ProcessSymbols::instance().place_of(address);
    written.push_back({place.symbol, place.offset, piece_size});
  }
  return written;
}

AcceptedRaces::Sites racy_sites_from(const std::vector<log::RacySite>& written) {
  AcceptedRaces::Sites sites;
  for (const log::RacySite& site : written) {
    for (const Address address : symbols::ProcessSymbols::instance().addresses_of({site.function, site.offset}))
      sites[address] = site.piece_size;
  }
  return sites;
}

}  // namespace ringside::explorer
