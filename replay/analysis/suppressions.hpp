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
  /// By its name or its family's.
  [[nodiscard]] bool covers(log::FindingKind kind, const log::Log& log, LockId lock) const;
  /// By its name, or any frame of its stack: whole, or the function, the file or the file and line alone.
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
