// What a search did not see, or saw and let pass. Each is told once, with the first place where it happened.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "explore/run/call_sites.hpp"

namespace ringside::explorer {

class Warnings {
 public:
  struct Warning {
    enum class Kind : std::uint8_t { unseen, let_pass };

    Kind kind;
    std::string message;
    CallSite site;
  };

  void clear() { all_.clear(); }
  void add(Warning::Kind kind, std::string_view message, const CallSite& site) {
    if (std::ranges::count(all_, message, &Warning::message) == 0) all_.push_back({kind, std::string(message), site});
  }

  [[nodiscard]] const std::vector<Warning>& all() const { return all_; }
  [[nodiscard]] bool has_unseen() const { return std::ranges::count(all_, Warning::Kind::unseen, &Warning::kind) != 0; }

 private:
  std::vector<Warning> all_;
};

using Warning = Warnings::Warning;

}  // namespace ringside::explorer
