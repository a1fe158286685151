// Notices plain variables outside the body whose value one execution leaves for the next.
//
// That is how a body collects results, so it is no error. But when its threads share such a variable, the executions
// are no longer independent, and the user must be warned.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "explore/run/check_layout.hpp"

namespace ringside::explorer {

class CarryOver {
 public:
  void begin_execution() {
    ++execution_;
    global_now_.reset();
  }

  void note(Address address, ThreadNumber thread, bool writes) {
    const auto found = writes ? variables_.try_emplace(address).first : variables_.find(address);
    if (found == variables_.end()) return;
    Variable& variable = found->second;
    if (variable.execution != execution_) variable = {execution_, 0, !writes};
    variable.threads |= 1U << thread;
    if (!variable.is_inherited) return;
    keep_best(first_, address);
    if (check_layout.has_global(address)) keep_best(global_now_, address);
    if (!std::has_single_bit(variable.threads)) keep_best(first_shared_, address);
  }

  /// The first variable that an execution read before writing it, after an earlier one had written it.
  [[nodiscard]] std::optional<Address> first() const { return first_; }
  /// The first of those that two threads then used.
  [[nodiscard]] std::optional<Address> first_shared() const { return first_shared_; }
  /// The first global that this execution has read so.
  [[nodiscard]] std::optional<Address> global_now() const { return global_now_; }

 private:
  // A global goes before other memory, since it has a name.
  static void keep_best(std::optional<Address>& kept, Address address) {
    if (!kept || (!check_layout.has_global(*kept) && check_layout.has_global(address))) kept = address;
  }

  struct Variable {
    std::uint64_t execution = 0;
    std::uint32_t threads = 0;
    bool is_inherited = false;
  };

  std::unordered_map<Address, Variable> variables_;
  std::uint64_t execution_ = 0;
  std::optional<Address> first_;
  std::optional<Address> first_shared_;
  std::optional<Address> global_now_;
};

}  // namespace ringside::explorer
