#include "explore/remedy.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "explore/order_sites.hpp"
#include "explore/schedule.hpp"
#include "explore/searcher.hpp"
#include "support/wording.hpp"

namespace ringside::explorer {
namespace {

// The user waits for these searches after the failure is known. They are bounded by counts, so that the report is the
// same on every machine.
constexpr std::uint64_t kStepsForEachSearch = 2'000'000;
constexpr std::size_t kMostSearches = 8;

bool still_fails(Execution& execution, const Subject& subject, const log::ScheduleFile& failing) {
  execution.prepare(subject);
  try {
    return run_schedule(execution, failing, false) == Ending::failed;
  } catch (const log::InputError&) {
    return false;
  }
}

}  // namespace

std::string find_remedy(Execution& execution, Subject subject, ExploreOptions options,
                        const log::ScheduleFile& failing) {
  OrderSites sites;
  subject.reorder = [&](const Thread& thread, Operation& operation) { sites.visit(thread, operation); };
  subject.leaves_no_trace = true;
  Subject replayed = subject;
  replayed.is_replay = true;
  if (!still_fails(execution, replayed, failing)) return {};

  std::vector<std::pair<Order, OrderSites::OrderSite>> candidates;
  for (const OrderSites::OrderSite& site : sites.sites()) {
    for (const Order order : site.possible_orders()) {
      sites.change(site.changed_to(order));
      if (is_weaker(site.order, order) && !still_fails(execution, replayed, failing))
        candidates.emplace_back(order, site);
    }
  }
  std::ranges::stable_sort(candidates, {},
                           [](const auto& candidate) { return std::max(candidate.first, Order::release); });

  const std::uint64_t affordable = std::max<std::uint64_t>(kStepsForEachSearch / (failing.steps.size() + 20), 1);
  const bool is_random = options.search == ExploreOptions::Search::random;
  options.max_executions = is_random ? std::min(affordable, options.max_executions.value_or(10'000)) : affordable;
  options.max_time.reset();
  options.shard = ExploreOptions::Shard{};
  for (const auto& [order, site] : std::span(candidates).first(std::min(candidates.size(), kMostSearches))) {
    sites.change(site.changed_to(order));
    Searcher searcher(execution, subject, options);
    const Progress progress = searcher.run();
    if (progress.stop == Progress::Stop::failure) continue;
    const bool is_complete = progress.stop == Progress::Stop::exhausted && !searcher.is_bounded() &&
                             !execution.runtime().warnings().has_unseen();
    return fmt::format("{} the {} at {} {}, not {}: with that, {} {} passed.\n",
                       is_complete ? "To mend it, make" : "It may mend it to make", site.operation,
                       support::place(site.location(), 0), name_of(order), name_of(site.order),
                       is_complete ? "the whole search of" : "a partial search of",
                       support::counted(progress.executions, "execution"));
  }
  if (candidates.empty() || candidates.size() > kMostSearches) return {};
  return "A stronger order rules this execution out, but no single one mends the body.\n";
}

}  // namespace ringside::explorer
