#include "record/preload/identity.hpp"

#include "interpose/module.hpp"
#include "interpose/mutex.hpp"
#include "interpose/unobserved.hpp"

namespace ringside::preload {
namespace {

using detail::LockTraits;
using TableEntry = ProcessState::Object;

constexpr std::uint8_t kPlainLock = LockTraits::kDeclared | LockTraits::kNonRecursive;

struct alignas(64) Stripe {
  std::atomic<Ticks> last_release;
};
constinit std::array<Stripe, 256> stripes{};

std::uint64_t hash_of(const void* address) noexcept {
  return reinterpret_cast<std::uintptr_t>(address) * 0x9E37'79B9'7F4A'7C15;
}

// A lock's number is stored with a hash of its address and process. So a copy of the lock's bytes, or the same lock in
// a forked child, does not match and gets a new number.
std::uint64_t seal_of(const void* address, const ThreadLog& log) noexcept {
  return (hash_of(address) >> 32 ^ log.epoch()) << 32;
}

TableEntry* entry_of(const void* address, bool may_add) noexcept {
  constexpr std::size_t kMostProbes = 256;
  auto& table = process.load(std::memory_order_relaxed)->objects;
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    TableEntry& entry = table[((hash_of(address) >> 40) + probe) % table.size()];
    const void* found = entry.address.load(std::memory_order_relaxed);
    if (found == nullptr && (!may_add || entry.address.compare_exchange_strong(found, address)))
      return may_add ? &entry : nullptr;
    if (found == address) return &entry;
  }
  return nullptr;
}

[[gnu::noinline]] std::uint32_t add(const Object& object, ThreadLog& log, std::uint32_t site) noexcept {
  const std::uint32_t number = region->objects.fetch_add(1, std::memory_order_relaxed) + 1;
  if (object.tag != nullptr) {
    std::uint64_t tag = object.tag->load();
    const std::uint64_t seal = seal_of(object.address, log);
    if ((tag ^ seal) >> 32 == 0 && tag != 0) return static_cast<std::uint32_t>(tag);
    if (!object.tag->compare_exchange_strong(tag, seal | number)) return static_cast<std::uint32_t>(tag);
  } else {
    TableEntry* const entry = entry_of(object.address, true);
    if (entry == nullptr) return region->dropped.fetch_add(1, std::memory_order_relaxed), 0;
    if (std::uint32_t earlier = 0; !entry->number.compare_exchange_strong(earlier, number)) return earlier;
  }
  const interpose::Unobserved unobserved;
  const interpose::Module module(object.address);
  log.write_text(module.path.data());
  log.define(object.traits == 0 ? record::Definition::condition : record::Definition::lock, number, module.offset, site,
             object.traits);
  return number;
}

}  // namespace

Object::Object(pthread_mutex_t* mutex) noexcept : address(mutex), traits(kPlainLock) {
  if (interpose::is_recursive(mutex)) traits = LockTraits::kDeclared;
  // Taking over from an owner that died is no overlap.
  if (interpose::is_robust(mutex)) traits |= LockTraits::kLateRelease;
  // Only a robust mutex uses `__list`, and another process would misread what is kept there.
  if (interpose::is_process_shared(mutex)) return;
  tag = reinterpret_cast<std::atomic<std::uint64_t>*>(&mutex->__data.__list.__prev);
  own_release = reinterpret_cast<std::atomic<Ticks>*>(&mutex->__data.__list.__next);
}

Object::Object(pthread_rwlock_t* rwlock) noexcept : address(rwlock), traits(kPlainLock | LockTraits::kShared) {
  if (rwlock->__data.__shared == 0) tag = reinterpret_cast<std::atomic<std::uint64_t>*>(&rwlock->__data.__pad2);
}

Object::Object(const pthread_spinlock_t* spin_lock) noexcept
    : address(const_cast<int*>(spin_lock)), traits(kPlainLock) {}

std::uint32_t Object::known_number(const ThreadLog& log) const noexcept {
  if (tag != nullptr) {
    const std::uint64_t unsealed = tag->load(std::memory_order_relaxed) ^ seal_of(address, log);
    return unsealed >> 32 == 0 ? static_cast<std::uint32_t>(unsealed) : 0;
  }
  const TableEntry* const entry = entry_of(address, false);
  return entry == nullptr ? 0 : entry->number.load(std::memory_order_relaxed);
}

std::uint32_t Object::number(ThreadLog& log, std::uint32_t site) const noexcept {
  const std::uint32_t known = known_number(log);
  return known != 0 ? known : add(*this, log, site);
}

void Object::forget() const noexcept {
  if (TableEntry* const entry = tag == nullptr ? entry_of(address, false) : nullptr) entry->number = 0;
}

Ticks Object::last_release(std::uint32_t number) const noexcept {
  return (own_release != nullptr ? *own_release : stripes[number % stripes.size()].last_release)
      .load(std::memory_order_relaxed);
}

void Object::note_release(std::uint32_t number, Ticks stamp) const noexcept {
  if (own_release != nullptr) return own_release->store(stamp, std::memory_order_relaxed);
  std::atomic<Ticks>& shared = stripes[number % stripes.size()].last_release;
  Ticks latest = shared.load(std::memory_order_relaxed);
  while (latest < stamp && !shared.compare_exchange_weak(latest, stamp, std::memory_order_relaxed)) continue;
}

}  // namespace ringside::preload
