// What a reader refuses, which docs/limits.md lists.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ringside::log {

inline constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;
/// In a format with no lines, the most events.
inline constexpr std::uint32_t kMaxLines = 2'000'000'000;
/// As many as Linux has ids for.
inline constexpr std::uint32_t kMaxThreads = 1U << 22;
/// Of sites, frames, scopes and fibers, each.
inline constexpr std::uint32_t kMaxNames = 16'000'000;
/// Of locks and of conditions.
inline constexpr std::uint32_t kMaxObjects = 500'000'000;
/// Of a binary log from a pipe, and of all that one compressed file inflates to.
inline constexpr std::uint64_t kMaxBinaryBytes = std::uint64_t{8} << 30;
/// Of one Perfetto packet or Optick block, which is held whole.
inline constexpr std::uint64_t kMaxBlockBytes = std::uint64_t{256} << 20;

}  // namespace ringside::log
