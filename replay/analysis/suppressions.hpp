#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "log/log.hpp"

namespace ringside::analysis {

/// Findings that a user has looked at and accepts. Each line of their file is `KIND PATTERN`.
class Suppressions {
 public:
  Suppressions() = default;
  /// Throws InputError.
  explicit Suppressions(const std::filesystem::path& file);

  [[nodiscard]] bool empty() const noexcept { return rules_.empty(); }
  /// Matches the lock's name or its family's name.
  [[nodiscard]] bool covers(log::FindingKind kind, const log::Log& log, LockId lock) const;
  /// Matches the site's name, or any frame of its stack.
  /// A frame matches in full, or by function, file, or file and line.
  [[nodiscard]] bool covers(log::FindingKind kind, const log::Log& log, std::optional<SiteId> site) const;

 private:
  struct Rule {
    log::FindingKind kind;
    std::string pattern;
  };

  [[nodiscard]] bool matches(log::FindingKind kind, std::string_view name) const;

  std::vector<Rule> rules_;
};

}  // namespace ringside::analysis
