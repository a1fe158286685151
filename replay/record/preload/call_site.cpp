// The tables of CodeState. All three only grow, and are lock-free.
// - `known` maps a hash of return addresses to their site, and a hash of slots to an index in `stacks`.
// - `stacks` holds each stack as a header word (the site in the high half, the slot count in the low), then its slots.
// - `recent` caches the stacks seen at a return address and stack pointer. An entry is a tag and a `stacks` index.
#include "record/preload/call_site.hpp"

#include <sys/mman.h>

#include <bit>
#include <span>

#include "interpose/unobserved.hpp"
#include "record/preload/real.hpp"

namespace ringside::preload {
namespace {

constexpr std::size_t kCallersOfAWrapper = 7;
constexpr int kPlaceBits = 22;

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) noexcept {
  return (std::rotl(hash, 29) ^ word) * 0x9E37'79B9'7F4A'7C15;
}
std::uint64_t hash_of(const char* address) noexcept { return mix(0, reinterpret_cast<std::uintptr_t>(address)); }

/// Looks the key up, and calls `make` if it is new. Returns zero when the table is full. Two threads may both make a
/// value, and either value will do.
template <typename Make>
[[gnu::always_inline]] inline std::uint32_t known_value(std::uint64_t key, Make make) noexcept {
  constexpr std::size_t kMostProbes = 64;
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    CodeState::Known& entry = code->known[((key >> 46) + probe) % code->known.size()];
    std::uint64_t found = entry.key.load(std::memory_order_relaxed);
    if (found == 0 && entry.key.compare_exchange_strong(found, key)) found = key;
    if (found != key) continue;
    // Acquire and release: the value may be an index in `stacks`, whose entry this publishes.
    std::uint32_t value = entry.value.load(std::memory_order_acquire);
    if (value == 0) [[unlikely]]
      entry.value.store(value = make(), std::memory_order_release);
    return value;
  }
  return 0;
}

[[gnu::noinline]] std::uint32_t define_site(Caller caller, std::span<const StackSlot> slots, ThreadLog& log) noexcept {
  const link_map none{};
  const link_map* module = &none;
  log.define(record::Definition::frame, 0, log.write_path_of(caller.return_address - 1, module));
  for (const StackSlot slot : slots)
    log.define(record::Definition::frame, 0,
               log.write_path_of(std::bit_cast<const char*>(address_in(slot) - 1), module));
  const std::uint32_t site = region->sites.fetch_add(1, std::memory_order_relaxed) + 1;
  log.define(record::Definition::site, site);
  return site;
}

std::uint32_t line_of(Caller caller, ThreadLog& log) noexcept {
  return known_value(hash_of(caller.return_address), [&] { return define_site(caller, {}, log); });
}

/// Returns the stack's index in `stacks`, or zero if there is no room.
[[gnu::noinline]] std::uint32_t unwind_and_store(Caller caller, std::size_t most, ThreadLog& log) noexcept {
  const interpose::Unobserved unobserved;
  Callers callers;
  unwind(caller, most, callers);
  const std::span<const StackSlot> slots(callers.slots.data(), callers.count);
  std::uint64_t of_addresses = hash_of(caller.return_address);
  std::uint64_t of_slots = mix(of_addresses, most);
  for (const StackSlot slot : slots) {
    of_addresses = mix(of_addresses, address_in(slot));
    of_slots = mix(of_slots, static_cast<std::uint64_t>(slot));
  }
  return known_value(of_slots, [&]() -> std::uint32_t {
    const std::uint64_t place = code->stack_words.fetch_add(slots.size() + 1, std::memory_order_relaxed) + 1;
    if (place + slots.size() >= code->stacks.size()) return 0;
    const std::uint64_t site = known_value(of_addresses, [&] { return define_site(caller, slots, log); });
    code->stacks[place] = site << 32 | slots.size();
    for (std::size_t depth = 0; depth < slots.size(); ++depth)
      code->stacks[place + 1 + depth] = static_cast<std::uint64_t>(slots[depth]);
    return static_cast<std::uint32_t>(place);
  });
}

// Checks the innermost frame first, so that each word that is read lies in a frame already known to exist.
bool is_present(std::uint64_t place, const char* stack_pointer) noexcept {
  return std::ranges::all_of(std::span(&code->stacks[place + 1], static_cast<std::uint32_t>(code->stacks[place])),
                             [&](std::uint64_t slot) { return is_on_stack(StackSlot{slot}, stack_pointer); });
}

/// Returns zero if the stack is not cached and `may_unwind()` is false, or if there is no room.
template <typename MayUnwind>
std::uint32_t stack_site(Caller caller, std::size_t most, ThreadLog& log, MayUnwind may_unwind) noexcept {
  const std::uint64_t hash =
      mix(hash_of(caller.return_address) + most, reinterpret_cast<std::uintptr_t>(caller.stack_pointer));
  const std::uint64_t tag = hash << kPlaceBits;
  auto& ways = code->recent[hash >> 51];
  std::size_t way = 0;
  for (; way < ways.size(); ++way) {
    // Acquire: pairs with the store below.
    const std::uint64_t entry = ways[way].load(std::memory_order_acquire);
    if (entry == 0) break;
    if ((entry ^ tag) >> kPlaceBits == 0 && is_present(entry ^ tag, caller.stack_pointer))
      return static_cast<std::uint32_t>(code->stacks[entry ^ tag] >> 32);
  }
  const bool has_room = code->stack_words.load(std::memory_order_relaxed) < code->stacks.size();
  const std::uint32_t place = has_room && may_unwind() ? unwind_and_store(caller, most, log) : 0;
  if (place == 0) return 0;
  if (way == ways.size()) way = mix(0, static_cast<std::uint64_t>(ThreadLog::now())) >> 61;
  ways[way].store(tag | place, std::memory_order_release);
  return static_cast<std::uint32_t>(code->stacks[place] >> 32);
}

// Code that keeps reaching a wrapper through new stacks would be unwound at every call. So unwinding is rate-limited:
// each call earns the thread some credit, and each unwinding spends it.
[[gnu::noinline]] std::uint32_t wrapped_site(Caller caller, std::uint32_t line, ThreadLog& log) noexcept {
  constexpr std::int32_t kCallsAnUnwinding = 128;
  log.unwinding_credit = std::min(log.unwinding_credit + 1, 1 << 20);
  const std::uint32_t site = stack_site(caller, kCallersOfAWrapper, log, [&] {
    const bool can_pay = log.unwinding_credit >= kCallsAnUnwinding;
    if (can_pay) log.unwinding_credit -= kCallsAnUnwinding;
    return can_pay;
  });
  return site != 0 ? site : line;
}

}  // namespace

std::uint32_t site_of(Caller caller, ThreadLog& log) noexcept {
  const std::uint32_t line = line_of(caller, log);
  const bool is_direct = line < region->is_direct.size() && region->is_direct[line].load(std::memory_order_relaxed);
  return is_direct ? line : wrapped_site(caller, line, log);
}

std::uint32_t stack_of(Caller caller, ThreadLog& log) noexcept {
  const std::uint32_t site = stack_site(caller, Callers::kMost, log, [] { return true; });
  return site != 0 ? site : line_of(caller, log);
}

}  // namespace ringside::preload

// Clears the caches of sites, since another library may later be loaded at the same addresses.
RINGSIDE_HOOK int dlclose(void* handle) noexcept {
  using namespace ringside::preload;
  const auto unloads = [] {
    unsigned long long count = 0;
    dl_iterate_phdr([](dl_phdr_info* info, std::size_t,
                       void* out) { return *static_cast<unsigned long long*>(out) = info->dlpi_subs, 1; },
                    &count);
    return count;
  };
  const unsigned long long before = unloads();
  const int result = RINGSIDE_REAL(dlclose)(handle);
  const ringside::interpose::Unobserved unobserved;
  if (process.load(std::memory_order_acquire) != nullptr && unloads() != before)
    madvise(code, offsetof(CodeState, stacks), MADV_DONTNEED);
  return result;
}
