// The outer layer of the binary log: its chunks, checked and sorted by what they are for.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <ringside/detail/binary_format.hpp>

#include "log/log.hpp"

namespace ringside::log {

/// Its views are into the file's bytes.
struct BinaryChunks {
  struct Name {
    std::string_view text;
    std::uint8_t traits = 0;
  };
  struct Stream {
    std::map<std::uint64_t, std::string_view> chunks;  ///< By their place in the stream.
    std::optional<std::uint64_t> count;                ///< How many were written, if the file's end says.
  };

  [[nodiscard]] const std::map<std::uint32_t, Name>& names_of(detail::NameKind kind) const { return names[raw(kind)]; }

  std::array<std::map<std::uint32_t, Name>, detail::kNameKindCount> names;
  std::map<std::uint64_t, Stream> streams;
  bool is_ordered = false;
  Ticks origin{};
  Frequency frequency{1'000'000'000};
  std::string text;
};

/// Skips what is damaged or cut, with a finding in the log. Throws InputError and OutOfBytes.
BinaryChunks split_into_chunks(std::string_view file, Log& log);

}  // namespace ringside::log
