// The order audit: a search for each weakening of each site.
#include <ostream>

#include <fmt/format.h>

#include "explore/interface/check.hpp"
#include "explore/order_sites.hpp"
#include "explore/report/failure_report.hpp"
#include "support/wording.hpp"

namespace ringside::explorer {
namespace {

OrderAudit::Site audit_site(const Check& check, OrderSites& sites, const OrderSites::OrderSite& site) {
  const std::string order(name_of(site.order));
  OrderAudit::Site result{site.location(), site.operation, order, order, std::nullopt};
  // From the weakest up, so the first that passes is the answer, and the last that failed is the nearest evidence.
  for (const Order candidate : site.possible_orders()) {
    if (!is_weaker(candidate, site.order)) continue;
    ExploreResult outcome = search(check, &sites, site.changed_to(candidate));
    if (outcome.ok()) {
      result.enough = name_of(candidate);
      // The order may be what protects the data of code that is not seen.
      result.is_conclusive = outcome.exhaustive() && !Execution::instance().runtime().warnings().has_unseen();
      break;
    }
    result.is_conclusive &= outcome.verdict() != ExploreResult::Verdict::error;
    result.evidence = std::move(outcome);
  }
  return result;
}

}  // namespace

OrderAudit audit(const Check& check) {
  OrderSites sites;
  OrderAudit result{search(check, &sites), {}};
  if (!result.baseline.ok()) return result;
  for (const OrderSites::OrderSite& site : sites.sites()) {
    if (site.order != Order::relaxed) result.sites.push_back(audit_site(check, sites, site));
  }
  return result;
}

}  // namespace ringside::explorer

std::ostream& ringside::operator<<(std::ostream& output, const OrderAudit& audit) {
  output << audit.baseline;
  for (const OrderAudit::Site& site : audit.sites) {
    const bool is_needed = site.enough == site.order;
    const std::string open_verdict =
        is_needed ? "not known" : "not known: " + site.enough + " passed a search that did not see all";
    const std::string verdict = !site.is_conclusive ? open_verdict
                                : is_needed         ? "needed"
                                                    : site.enough + " is enough here";
    output << fmt::format("  {:<24} {:<24} {:<8} {}\n", support::place(site.location, 0), site.operation, site.order,
                          verdict);
    if (!site.evidence || site.evidence->schedule().empty()) continue;
    output << fmt::format("      any weaker: {}, in {}\n", explorer::title_of(site.evidence->verdict()),
                          support::place(site.evidence->schedule(), 0));
  }
  if (audit.baseline.ok() && audit.sites.empty()) output << "  The body's own source has no order above relaxed.\n";
  if (!audit.sites.empty())
    output << "Each was weakened alone. An order that this body does not need may be needed by another.\n";
  return output;
}
