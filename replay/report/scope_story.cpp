#include "report/scope_story.hpp"

#include <cmath>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/ranking.hpp"
#include "report/short_names.hpp"

namespace ringside::report {
namespace {

constexpr std::size_t kMostCauses = 2;

void add_children(const log::Log& log, const ScopeInstance& instance, std::vector<std::string>& causes) {
  const std::vector<ScopeInstance::Child>& children = instance.children;
  if (children.empty()) return;
  for (const std::size_t place :
       ranked(children.size(), kMostCauses, [&](std::size_t child) { return children[child].total.time; })) {
    const auto& [id, total] = children[place];
    causes.push_back(fmt::format("{} in {}{}", readable(total.time), scope_title(log, id),
                                 total.count == 1 ? "" : fmt::format(" ({}x)", readable(total.count))));
  }
  if (percent(instance.self, instance.length) >= 10) causes.push_back(readable(instance.self) + " in itself");
}

void add_lock_waits(const log::Log& log, std::span<const analysis::InstanceWait> waits,
                    std::vector<std::string>& causes) {
  struct Loss {
    Duration time;
    const analysis::InstanceWait* main;
  };
  std::vector<Loss> losses;
  for (const analysis::InstanceWait& wait : waits) {
    const auto known = std::ranges::find(losses, wait.lock, [](const Loss& loss) { return loss.main->lock; });
    Loss& loss = known != losses.end() ? *known : losses.emplace_back(Loss{{}, &wait});
    loss = {loss.time + wait.time, wait.held > loss.main->held ? &wait : loss.main};
  }
  for (const std::size_t place :
       ranked(losses.size(), kMostCauses, [&](std::size_t loss) { return losses[loss].time; })) {
    const auto& [time, main] = losses[place];
    causes.push_back(
        fmt::format("{} waiting for {}, held by {}{}{}", readable(time), support::shown(log.locks[main->lock]),
                    log::thread_title(log, main->holder),
                    main->holder_site ? " at " + support::printable(log.site_name(*main->holder_site)) : "",
                    percent(main->held, time) < 90 ? " for " + readable(main->held) + " of that" : ""));
  }
}

std::string off_cpu_of(const ScopeInstance& instance) {
  Duration total{};
  std::vector<std::string> parts;
  for (const auto& [reason, part] : instance.off_cpu) {
    total += part.time;
    parts.push_back(
        fmt::format("{}{}", name_of(reason), instance.off_cpu.size() == 1 ? "" : " " + readable(part.time)));
  }
  return fmt::format("{} off the CPU ({}){}", readable(total), fmt::join(parts, ", "),
                     instance.lock_wait == Duration{} ? "" : ", lock waits included");
}

}  // namespace

std::string scope_title(const log::Log& log, ScopeId scope) {
  constexpr std::size_t kWidest = 60;
  return support::shown(shortened(log.scopes[scope], kWidest));
}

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
  if (const auto found = analysis.instance_waits.find({scope.id, rank}); found != analysis.instance_waits.end())
    add_lock_waits(log, found->second, delays);
  if (!instance.off_cpu.empty()) delays.push_back(off_cpu_of(instance));
  return fmt::format("{}{}{}", fmt::join(inside, ", "), inside.empty() || delays.empty() ? "" : "; of the whole, ",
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
      "The slowest {} took {}{}, on thread {} at {}{}{}.", scope_title(analysis.log, worst->id),
      readable(instance.length),
      worst->count == 1 ? "" : " against a median of " + readable(analysis.scope_lengths[raw(worst->id)].median),
      log::thread_title(analysis.log, instance.thread),
      readable_moment(offset_of(analysis, instance.from), instance.length), causes.empty() ? "" : ": ", causes);
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> calls_in_order(std::span<const ScopeCall> calls,
                                                                    std::size_t most) {
  // A parent that never ended has no total of its own, so it takes the weight of its heaviest child.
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
