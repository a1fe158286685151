#include "record/preload/identity.hpp"

namespace ringside::preload {

std::atomic<std::uint32_t>* table_entry(const void* address, bool may_add) noexcept {
  constexpr std::size_t kMostProbes = 256;
  auto& table = this_process().objects;
  const std::uint64_t first = reinterpret_cast<std::uintptr_t>(address) * 0x9E37'79B9'7F4A'7C15 >> 40;
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    ProcessState::Object& entry = table[(first + probe) % table.size()];
    const void* found = entry.address.load(std::memory_order_relaxed);
    if (found == nullptr && (!may_add || entry.address.compare_exchange_strong(found, address)))
      return may_add ? &entry.number : nullptr;
    if (found == address) return &entry.number;
  }
  return nullptr;
}

Object::Object(pthread_rwlock_t* rwlock) noexcept : address(rwlock), traits(kPlainLock | LockTraits::kShared) {
  if (interpose::prefers_writers(rwlock)) traits |= LockTraits::kPrefersWriters;
  if (!interpose::is_process_shared(rwlock))
    tag = reinterpret_cast<std::atomic<std::uint64_t>*>(interpose::spare_word_of(rwlock));
}

Object::Object(const pthread_spinlock_t* spin_lock) noexcept
    : address(const_cast<int*>(spin_lock)), traits(kPlainLock) {}

std::uint32_t Object::add(ThreadLog& log, Caller caller, std::string_view name) const noexcept {
  const std::uint32_t number = region->objects.fetch_add(1, std::memory_order_relaxed) + 1;
  if (tag != nullptr) {
    std::uint64_t found = tag->load();
    if ((found ^ seal(log)) >> 32 == 0 && found != 0) return static_cast<std::uint32_t>(found);
    // A lock in a mapped file may hold a stamp from before the last reboot, which would now lie in the future.
    if (own_release != nullptr && found != 0) own_release->store({}, std::memory_order_relaxed);
    if (!tag->compare_exchange_strong(found, seal(log) | number)) return static_cast<std::uint32_t>(found);
  } else {
    std::atomic<std::uint32_t>* const entry = table_entry(address, true);
    if (entry == nullptr) return region->dropped.fetch_add(1, std::memory_order_relaxed), 0;
    if (std::uint32_t earlier = 0; !entry->compare_exchange_strong(earlier, number)) return earlier;
  }
  const std::uint32_t site = stack_of(caller, log);
  if (!name.empty()) {
    log.write_text(name);
    log.define(record::Definition::named_lock, number, 0, site, traits);
    return number;
  }
  const link_map* no_module = nullptr;
  const std::uint64_t offset = log.write_path_of(address, no_module);
  log.define((traits & LockTraits::kDeclared) != 0 ? record::Definition::lock : record::Definition::condition, number,
             offset, site, traits);
  return number;
}

void Object::forget() const noexcept {
  if (tag != nullptr || process.load(std::memory_order_acquire) == nullptr) return;
  if (std::atomic<std::uint32_t>* const entry = table_entry(address, false)) *entry = 0;
}

std::atomic<Ticks>& Object::shared_release(std::uint32_t number) noexcept {
  struct alignas(64) Stripe {
    std::atomic<Ticks> last_release;
  };
  static constinit std::array<Stripe, 256> stripes{};
  return stripes[number % stripes.size()].last_release;
}

}  // namespace ringside::preload
