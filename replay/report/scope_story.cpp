#include "report/scope_story.hpp"

#include <cmath>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/ranking.hpp"

namespace ringside::report {
namespace {

constexpr std::size_t kMostCauses = 2;

void add_children(const log::Log& log, const ScopeInstance& instance, std::vector<std::string>& causes) {
  const std::vector<ScopeInstance::Child>& children = instance.children;
  if (children.empty()) return;
  for (const std::size_t place :
       ranked(children.size(), kMostCauses, [&](std::size_t child) { return children[child].total.time; })) {
    const auto& [id, total] = children[place];
    causes.push_back(fmt::format("{} in {}{}", readable(total.time), support::shown(log.scopes[id]),
                                 total.count == 1 ? "" : fmt::format(" ({}x)", readable(total.count))));
  }
  if (percent(instance.self, instance.length) >= 10) causes.push_back(readable(instance.self) + " in itself");
}

}  // namespace

Duration offset_of(const analysis::Analysis& analysis, Time time) {
  return analysis.log.window.value_or(log::Window{}).offset + elapsed(analysis.first_time, time);
}

std::string readable_moment(Duration offset, Duration length) {
  const double size = raw(offset) >= 1'000'000'000 ? 1e9 : raw(offset) >= 1'000'000 ? 1e6 : 1e3;
  const double digits = std::ceil(std::log10(size * 10 / std::max(static_cast<double>(length), 10.0)));
  return fmt::format("{:.{}f} {}", static_cast<double>(offset) / size, static_cast<int>(std::max(digits, 0.0)),
                     size == 1e9   ? "s"
                     : size == 1e6 ? "ms"
                                   : "µs");
}

std::string causes_of(const analysis::Analysis& analysis, const ScopeTotals& scope, std::size_t rank) {
  const log::Log& log = analysis.log;
  const ScopeInstance& instance = scope.longest[rank];
  std::vector<std::string> inside;
  add_children(log, instance, inside);
  std::vector<std::string> delays;
  if (const auto found = analysis.instance_waits.find({scope.id, rank}); found != analysis.instance_waits.end()) {
    for (const analysis::InstanceWait& wait :
         std::span(found->second).first(std::min(found->second.size(), kMostCauses))) {
      delays.push_back(
          fmt::format("{} waiting for {}, held by {}{}", readable(wait.time), support::shown(log.locks[wait.lock]),
                      log::thread_title(log, wait.holder),
                      wait.holder_site ? " at " + support::printable(log.site_name(*wait.holder_site)) : ""));
    }
  }
  for (const auto& [reason, part] : instance.off_cpu)
    delays.push_back(fmt::format("{} off the CPU ({})", readable(part.time), name_of(reason)));
  return fmt::format("{}{}{}", fmt::join(inside, ", "), inside.empty() || delays.empty() ? "" : "; ",
                     fmt::join(delays, "; "));
}

const ScopeTotals* worst_scope(const analysis::Analysis& analysis) {
  const std::span<const ScopeTotals> scopes = analysis.scopes.scopes();
  const auto worst = std::ranges::max_element(scopes, {}, [&](const ScopeTotals& scope) {
    const Duration longest = scope.longest.empty() ? Duration{} : scope.longest.front().length;
    return std::tuple(scope.count != 0, longest - analysis.scope_lengths[raw(scope.id)].median, longest);
  });
  return worst == scopes.end() || worst->longest.empty() ? nullptr : &*worst;
}

std::string worst_instance_story(const analysis::Analysis& analysis) {
  const ScopeTotals* const worst = worst_scope(analysis);
  if (worst == nullptr) return "";
  const ScopeInstance& instance = worst->longest.front();
  const std::string causes = causes_of(analysis, *worst, 0);
  return fmt::format(
      "The slowest {} took {}{}, on thread {} at {}{}{}.", support::shown(analysis.log.scopes[worst->id]),
      readable(instance.length),
      worst->count == 1 ? "" : " against a median of " + readable(analysis.scope_lengths[raw(worst->id)].median),
      log::thread_title(analysis.log, instance.thread),
      readable_moment(offset_of(analysis, instance.from), instance.length), causes.empty() ? "" : ": ", causes);
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> calls_in_order(std::span<const ScopeCall> calls,
                                                                    std::size_t most) {
  // A parent that never ended has no total of its own, and weighs what its greatest child does.
  std::vector<Duration> weights(calls.size());
  for (std::size_t call = calls.size(); call-- != 0;) {
    weights[call] = std::max(weights[call], calls[call].total);
    if (calls[call].parent != ScopeCall::kNone)
      weights[calls[call].parent] = std::max(weights[calls[call].parent], weights[call]);
  }
  std::map<std::uint32_t, std::vector<std::uint32_t>> children;
  for (const std::size_t call : ranked(calls.size(), most, [&](std::size_t place) { return weights[place]; }))
    children[calls[call].parent].push_back(static_cast<std::uint32_t>(call));
  std::vector<std::pair<std::uint32_t, std::uint32_t>> order;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pending;
  const auto queue_children = [&](std::uint32_t parent, std::uint32_t depth) {
    for (const std::uint32_t child : std::views::reverse(children[parent])) pending.emplace_back(child, depth);
  };
  for (queue_children(ScopeCall::kNone, 0); !pending.empty();) {
    const auto [call, depth] = order.emplace_back(pending.back());
    pending.pop_back();
    queue_children(call, depth + 1);
  }
  return order;
}

}  // namespace ringside::report
