// Every public name of the explorer.
#include <atomic>
#include <iostream>
#include <thread>

#include <ringside/explore.hpp>

namespace {

using ringside::ExploreOptions;
using ringside::ExploreResult;
using ringside::require;

template <std::memory_order Order>
void mail() {
  int letter = 0;
  std::atomic<bool> flag{false};
  const std::jthread sender([&] {
    letter = 42;
    flag.store(true, Order);
  });
  if (flag.load(std::memory_order_acquire)) require(letter == 42, "the letter is there");
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test
int main(int argc, char** argv) {
  const ExploreResult right = ringside::explore(mail<std::memory_order_release>);
  std::cout << right;
  require(right.ok() && right.exhaustive() && right.executions() == 2, "the right one passes");

  const ExploreResult wrong =
      ringside::explore(mail<std::memory_order_relaxed>, {.search = ExploreOptions::Search::random,
                                                          .seed = 1,
                                                          .max_executions = 1000,
                                                          .max_time = std::chrono::hours(1),
                                                          .shard = ExploreOptions::Shard{.index = 1, .count = 1},
                                                          .spurious_failures = 0,
                                                          .name = "wrong"});
  require(wrong.verdict() == ExploreResult::Verdict::data_race, "the wrong one fails");
  require(ringside::explore(mail<std::memory_order_relaxed>, {.replay = wrong.schedule()}).verdict() == wrong.verdict(),
          "and again");

  const ringside::OrderAudit audit = ringside::audit_orders(mail<std::memory_order_release>);
  std::cout << audit;
  require(audit.baseline.ok() && !audit.sites.empty(), "the audit finds orders");
  for (const ringside::OrderAudit::Site& site : audit.sites) {
    require(!site.location.empty() && !site.operation.empty(), "each has a place");
    require(site.is_conclusive && site.enough == site.order && site.evidence, "each is needed");
  }

  return ringside::run_checks(argc, argv,
                              {ringside::NamedCheck{.name = "mail",
                                                    .description = "wrong on purpose",
                                                    .body = mail<std::memory_order_relaxed>,
                                                    .options = {},
                                                    .expected = ExploreResult::Verdict::data_race}});
}
