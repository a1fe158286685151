#include "explore/order_sites.hpp"

#include <filesystem>
#include <set>

#include "explore/run/call_sites.hpp"
#include "symbols/process_symbols.hpp"

namespace ringside::explorer {

std::vector<Order> OrderSites::OrderSite::possible_orders() const {
  const bool only_reads = operation == "load" || operation.starts_with("failed");
  const bool only_writes = operation == "store";
  std::vector<Order> orders;
  for (const Order other : {Order::relaxed, Order::release, Order::acquire, Order::acq_rel}) {
    if (!(only_reads && releases(other)) && !(only_writes && acquires(other))) orders.push_back(other);
  }
  orders.push_back(Order::seq_cst);
  return orders;
}

void OrderSites::visit(const Thread& thread, Operation& operation) {
  visit(thread, operation, operation.order, false);
  if (operation.action == Action::compare_exchange) {
    visit(thread, operation, operation.failure_order, true);
  } else {
    operation.failure_order = operation.order;
  }
}

void OrderSites::visit(const Thread& thread, const Operation& operation, Order& order, bool on_failure) {
  const auto [entry, is_new] = sites_.try_emplace({operation.pc, thread.calls.hash(), order, on_failure});
  std::optional<OrderSite>& site = entry->second;
  if (const std::optional<symbols::UserLine> line =
          is_new ? symbols::ProcessSymbols::instance().user_line(capture_frames()) : std::nullopt;
      line && line->library.empty()) {
    site = {std::filesystem::path(line->path).filename().string(), line->line,
            (on_failure ? "failed " : "") + std::string(name_of(operation.action)), order};
  }
  if (!site || !change_ || change_->operation != site->operation || change_->from != name_of(order) ||
      change_->location != site->location())
    return;
  for (const Order other : site->possible_orders()) {
    if (name_of(other) == change_->to) order = other;
  }
}

std::vector<OrderSites::OrderSite> OrderSites::sites() const {
  std::set<OrderSite> distinct;
  for (const auto& [key, site] : sites_) {
    if (site) distinct.insert(*site);
  }
  return {distinct.begin(), distinct.end()};
}

}  // namespace ringside::explorer
