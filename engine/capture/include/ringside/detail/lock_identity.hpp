#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <ringside/detail/trace_record.hpp>

namespace ringside::detail {

/// The number, name and traits by which records refer to one lock.
class LockIdentity {
 public:
  /// A global lock is constant-initialised, as std::mutex is, and gets its number when it is first recorded.
  constexpr LockIdentity(std::string_view name, std::uint8_t traits) noexcept
      : constant_name_(std::is_constant_evaluated() ? name : std::string_view()), traits_(traits) {
    if (!std::is_constant_evaluated()) assign(name);
  }

  [[gnu::always_inline]] TracePoint point() noexcept {
    // Acquire: pairs with the compare-exchange in assign(), so that the text of the name is visible.
    std::uint64_t packed = packed_.load(std::memory_order_acquire);
    if (packed == 0) [[unlikely]] {
      packed = assign(constant_name_);
    }
    return {packed & UINT32_MAX, static_cast<std::uint32_t>(packed >> 32)};
  }

 private:
  /// When threads race to do this, all get the winner's value.
  std::uint64_t assign(std::string_view name) noexcept;

  /// The lock's number in the high half, TracePoint::what in the low. Zero until assigned.
  std::atomic<std::uint64_t> packed_{0};
  std::string_view constant_name_;
  std::uint8_t traits_;
};

}  // namespace ringside::detail
