#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "explore/run/threads/thread.hpp"
#include "log/schedule_file.hpp"

namespace ringside::explorer {

/// Notes each place where the user's source chose a memory order, and can change the order of one of them.
class OrderSites {
 public:
  struct OrderSite {
    std::string file;
    int line = 0;
    std::string operation;
    Order order{};

    [[nodiscard]] std::string location() const { return file + ':' + std::to_string(line); }
    /// Weakest first. A failed compare-exchange is a load.
    [[nodiscard]] std::vector<Order> possible_orders() const;
    [[nodiscard]] log::Weakening changed_to(Order other) const {
      return {location(), operation, std::string(name_of(order)), std::string(name_of(other))};
    }
    friend auto operator<=>(const OrderSite&, const OrderSite&) = default;
  };

  /// The new order may also be a stronger one.
  void change(std::optional<log::Weakening> change) { change_ = std::move(change); }
  /// For Subject::reorder.
  void visit(const Thread& thread, Operation& operation);
  /// In source order.
  [[nodiscard]] std::vector<OrderSite> sites() const;

 private:
  /// An instruction under one call stack, with one order, and whether that is the order on failure.
  using Key = std::tuple<Address, std::uint64_t, Order, bool>;

  void visit(const Thread& thread, const Operation& operation, Order& order, bool on_failure);

  std::map<Key, std::optional<OrderSite>> sites_;
  std::optional<log::Weakening> change_;
};

}  // namespace ringside::explorer
