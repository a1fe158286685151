// ThreadSanitizer's suppressions. The runtime has no symbols, so it asks about each race that it meets.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hunt/protocol/region.hpp"
#include "symbols/module_symbols.hpp"

namespace ringside::hunt {

/// Matches as ThreadSanitizer does: anywhere in the name unless anchored by ^ or $, and * matches any text.
bool matches_suppression(std::string_view pattern, std::string_view name);

class RaceSuppressions {
 public:
  /// Throws std::runtime_error for a file that cannot be read, or a line that is no suppression.
  bool covers(const RaceQuestion& question, std::span<const ModulePath> modules);

 private:
  struct Rule {
    bool is_for_top_frame;
    std::string pattern;
  };

  const std::vector<Rule>& rules_for(const RaceQuestion& question);
  /// The names that a suppression can match at this offset: the module, and its functions and files, or its variable.
  const std::vector<std::string>& names_at(const std::string& module, std::uint64_t offset, bool is_variable);

  std::map<std::string, std::vector<Rule>> rules_;
  std::map<std::string, symbols::ModuleSymbols> modules_;
  std::map<std::pair<std::string, std::uint64_t>, std::vector<std::string>> names_;
};

}  // namespace ringside::hunt
