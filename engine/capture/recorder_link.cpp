#include "recorder_link.hpp"

#include <cstddef>
#include <cstdint>

#include <ringside/detail/lock_tracer.hpp>

// The preloaded recorder defines these, in replay/record/preload/trace_hooks.cpp.
#if defined(__linux__)
extern "C" [[gnu::weak]] void ringside_record_trace_point(std::uint8_t kind, const char* name, std::size_t name_size,
                                                          const char* source, std::size_t source_size) noexcept;
extern "C" [[gnu::weak]] void ringside_record_lock_name(void* lock, std::size_t size, const char* name,
                                                        std::size_t name_size) noexcept;
#else
constexpr void (*ringside_record_lock_name)(void*, std::size_t, const char*, std::size_t) = nullptr;
constexpr void (*ringside_record_trace_point)(std::uint8_t, const char*, std::size_t, const char*,
                                              std::size_t) = nullptr;
#endif

namespace ringside::detail {

bool has_recorder() noexcept { return ringside_record_trace_point != nullptr; }

void tell_recorder(TracePoint point) noexcept {
  const TraceRecord record({.what = point.what});
  const std::string_view name = text_of(record.name);
  const std::string_view source = source_of(record.name);
  if (has_recorder())
    ringside_record_trace_point(raw(record.kind), name.data(), name.size(), source.data(), source.size());
}

void name_for_recorder(void* standard_lock, std::size_t size, std::string_view name) noexcept {
  if (ringside_record_lock_name != nullptr) ringside_record_lock_name(standard_lock, size, name.data(), name.size());
}

}  // namespace ringside::detail
