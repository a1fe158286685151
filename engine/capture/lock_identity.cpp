#include <ringside/detail/lock_identity.hpp>

#include <ringside/name.hpp>

namespace ringside::detail {

std::uint64_t LockIdentity::assign(std::string_view name) noexcept {
  static constinit std::atomic<std::uint32_t> count{0};
  const TracePoint own = TracePoint::of_lock(count.fetch_add(1, std::memory_order_relaxed) + 1, intern(name), traits_);
  const std::uint64_t packed = std::uint64_t{own.lock} << 32 | own.what;
  std::uint64_t unassigned = 0;
  // Release: pairs with the load below and the one in point().
  packed_.compare_exchange_strong(unassigned, packed, std::memory_order_release, std::memory_order_relaxed);
  // Acquire: pairs with the winner's compare-exchange. If this thread lost the race and found the name table full,
  // nothing else has made the winner's name visible to it.
  return packed_.load(std::memory_order_acquire);
}

}  // namespace ringside::detail
