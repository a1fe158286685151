#pragma once

#include <cstdint>
#include <optional>

#include <ringside/detail/binary_format.hpp>

namespace ringside::log {

struct LockDeclaration {
  using Traits = detail::LockTraits;

  /// Nothing for a lock that was not declared.
  static std::optional<LockDeclaration> from(std::uint8_t traits) noexcept {
    if ((traits & Traits::kDeclared) == 0) return std::nullopt;
    return LockDeclaration{(traits & Traits::kShared) != 0, (traits & Traits::kLateRelease) != 0,
                           (traits & Traits::kNonRecursive) != 0, (traits & Traits::kPrefersWriters) != 0};
  }
  [[nodiscard]] std::uint8_t traits() const noexcept {
    return static_cast<std::uint8_t>(
        Traits::kDeclared | (shared ? Traits::kShared : 0) | (late_release ? Traits::kLateRelease : 0) |
        (non_recursive ? Traits::kNonRecursive : 0) | (prefers_writers ? Traits::kPrefersWriters : 0));
  }

  bool shared = false;
  bool late_release = false;
  bool non_recursive = false;
  bool prefers_writers = false;
  friend bool operator==(const LockDeclaration&, const LockDeclaration&) = default;
};

}  // namespace ringside::log
