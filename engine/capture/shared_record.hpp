// Converts between lane records and samples of the shared ring.
#pragma once

#include <ringside/detail/lane.hpp>
#include <ringside/ring.hpp>

namespace ringside::detail {

// The ring never reads a name's characters, so the length is free to carry the lock's number.
inline void publish(Ring& ring, const LaneRecord& record) noexcept {
  const std::string_view lock_number("", static_cast<std::uint32_t>(record.who));
  ring.claim().publish(
      {lock_number, record.ticks, static_cast<Ticks>(record.what), static_cast<ThreadId>(record.who >> 32)});
}

inline LaneRecord record_of(const Sample& sample) noexcept {
  return {sample.start, static_cast<std::uint64_t>(sample.duration),
          std::uint64_t{raw(sample.thread)} << 32 | sample.name.size()};
}

}  // namespace ringside::detail
