#include "record/preload/call_site.hpp"

#include <unwind.h>

#include <bit>
#include <cstring>

#include "interpose/unobserved.hpp"
#include "record/preload/locking_library.hpp"
#include "record/preload/real.hpp"

namespace ringside::preload {
namespace {

/// What a return address means: a site, or a frame to step over.
struct Meaning {
  std::uint32_t site = 0;
  std::uint16_t frame_bytes = 0;
  std::uint16_t return_address_at = 0;  ///< From the frame's lowest address.
};

struct Entry {
  std::atomic<const char*> return_address;
  std::atomic<std::uint64_t> meaning;  ///< Zero while its first thread is working it out.
};

// A forked child inherits these, and their numbers hold there too.
constexpr int kEntryBits = 16;
constinit std::array<Entry, 1 << kEntryBits> entries{};

const char* word_at(const char* address) noexcept {
  const char* word = nullptr;
  std::memcpy(static_cast<void*>(&word), address, sizeof word);
  return word;
}

struct FrameSearch {
  Caller inner;
  bool has_passed_inner = false;
  Meaning step;
};

_Unwind_Reason_Code measure_frame(_Unwind_Context* frame, void* argument) {
  FrameSearch& search = *static_cast<FrameSearch*>(argument);
  const std::uintptr_t bytes = _Unwind_GetCFA(frame) - reinterpret_cast<std::uintptr_t>(search.inner.stack_pointer);
  if (!search.has_passed_inner) {
    search.has_passed_inner = bytes == 0;
    return _URC_NO_REASON;
  }
  for (std::uintptr_t end = bytes; end != 0 && bytes <= UINT16_MAX; end -= sizeof(void*)) {
    const std::uintptr_t place = end - sizeof(void*);
    if (reinterpret_cast<std::uintptr_t>(word_at(search.inner.stack_pointer + place)) != _Unwind_GetIP(frame)) continue;
    search.step = {0, static_cast<std::uint16_t>(bytes), static_cast<std::uint16_t>(place)};
    break;
  }
  return _URC_END_OF_STACK;
}

[[gnu::noinline]] Meaning work_out(Caller caller, ThreadLog& log) noexcept {
  const interpose::Unobserved unobserved;
  const interpose::Module module(caller.return_address - 1);
  if (is_in_locking_library(module)) {
    FrameSearch search{caller};
    _Unwind_Backtrace(measure_frame, &search);
    if (search.step.frame_bytes != 0) return search.step;
  }
  const std::uint32_t site = region->sites.fetch_add(1, std::memory_order_relaxed) + 1;
  log.write_text(module.path.data());
  log.define(record::Definition::site, site, module.offset);
  return {site};
}

Meaning meaning_of(Caller caller, ThreadLog& log) noexcept {
  constexpr std::size_t kMostProbes = 64;
  const std::size_t first =
      reinterpret_cast<std::uintptr_t>(caller.return_address) * 0x9E37'79B9'7F4A'7C15 >> (64 - kEntryBits);
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    Entry& entry = entries[(first + probe) % entries.size()];
    const char* found = entry.return_address.load(std::memory_order_relaxed);
    if (found == nullptr && entry.return_address.compare_exchange_strong(found, caller.return_address))
      found = caller.return_address;
    if (found != caller.return_address) continue;
    std::uint64_t meaning = entry.meaning.load(std::memory_order_relaxed);
    if (meaning == 0)
      entry.meaning.store(meaning = std::bit_cast<std::uint64_t>(work_out(caller, log)), std::memory_order_relaxed);
    return std::bit_cast<Meaning>(meaning);
  }
  return {};
}

}  // namespace

std::uint32_t site_of(Caller caller, ThreadLog& log) noexcept {
  for (;;) {
    const Meaning meaning = meaning_of(caller, log);
    if (meaning.frame_bytes == 0) return meaning.site;
    caller = {word_at(caller.stack_pointer + meaning.return_address_at), caller.stack_pointer + meaning.frame_bytes};
  }
}

}  // namespace ringside::preload

// Another library may come to lie where this one was.
RINGSIDE_HOOK int dlclose(void* handle) noexcept {
  using namespace ringside::preload;
  const int result = RINGSIDE_REAL(dlclose)(handle);
  forget_modules();
  for (Entry& entry : entries) {
    if (entry.meaning.load(std::memory_order_relaxed) != 0) entry.meaning.store(0, std::memory_order_relaxed);
  }
  return result;
}
