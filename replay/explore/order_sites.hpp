#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "explore/run/thread.hpp"
#include "log/schedule_file.hpp"

namespace ringside::explorer {

/// Notes each place where the user's source chose an order above relaxed, and can weaken one of them.
class OrderSites {
 public:
  struct Site {
    std::string file;
    int line = 0;
    std::string operation;
    Order order{};

    [[nodiscard]] std::string location() const { return file + ':' + std::to_string(line); }
    /// Weakest first. A failed compare-exchange is a load.
    [[nodiscard]] std::vector<Order> weaker_orders() const;
    friend auto operator<=>(const Site&, const Site&) = default;
  };

  void weaken(std::optional<log::Weakening> weakening) { weakening_ = std::move(weakening); }
  /// For Subject::reorder.
  void visit(const Thread& thread, Operation& operation);
  /// In source order.
  [[nodiscard]] std::vector<Site> sites() const;

 private:
  /// An instruction under one call stack, with one order, and whether that is the order on failure.
  using Key = std::tuple<Address, std::uint64_t, Order, bool>;

  void visit(const Thread& thread, const Operation& operation, Order& order, bool on_failure);

  std::map<Key, std::optional<Site>> sites_;
  std::optional<log::Weakening> weakening_;
};

}  // namespace ringside::explorer
