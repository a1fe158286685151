// The limits on input, which docs/limits.md lists.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ringside::log {

inline constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;
/// In a format with no lines, this limits the number of events.
inline constexpr std::uint32_t kMaxLines = 2'000'000'000;
/// Linux's own limit on thread ids.
inline constexpr std::uint32_t kMaxThreads = 1U << 22;
/// Applies separately to sites, frames, scopes and fibers.
inline constexpr std::uint32_t kMaxNames = 16'000'000;
/// Applies separately to locks and conditions.
inline constexpr std::uint32_t kMaxObjects = 500'000'000;
/// Limits a binary log that is read from a pipe, and the inflated size of a compressed file.
inline constexpr std::uint64_t kMaxBinaryBytes = std::uint64_t{8} << 30;
/// Limits one Perfetto packet or Optick block, which is held in memory whole.
inline constexpr std::uint64_t kMaxBlockBytes = std::uint64_t{256} << 20;

}  // namespace ringside::log
