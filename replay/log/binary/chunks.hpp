// The outer layer of the binary log: its chunks, checked and sorted by what they are for.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <ringside/detail/binary_format.hpp>

#include "log/binary/number_map.hpp"
#include "log/log.hpp"

namespace ringside::log {

/// The names in a binary log. Many numbers may share a name, so each distinct text is stored once.
class StoredNames {
 public:
  struct Name {
    std::string_view text;
    std::uint8_t traits = 0;
  };

  void set(detail::NameKind kind, std::uint32_t number, Name name) {
    numbers_[raw(kind)][number] = raw(texts_.intern(static_cast<char>(name.traits) + std::string(name.text)));
  }
  [[nodiscard]] std::optional<Name> find(detail::NameKind kind, std::uint32_t number) const {
    const std::uint32_t text = numbers_[raw(kind)].find(number);
    if (text == NumberMap::kAbsent) return std::nullopt;
    const std::string_view stored = texts_[Text{text}];
    return Name{stored.substr(1), static_cast<std::uint8_t>(stored[0])};
  }
  [[nodiscard]] const NumberMap& numbers_of(detail::NameKind kind) const { return numbers_[raw(kind)]; }

 private:
  enum class Text : std::uint32_t {};
  NameTable<Text> texts_;  ///< Each text is prefixed with its traits byte.
  std::array<NumberMap, detail::kNameKindCount> numbers_;
};

struct BinaryChunks {
  /// Where a chunk's events are in the file.
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };
  /// See digest.hpp.
  struct Digest {
    std::uint64_t chunks = 0;  ///< How many chunks the digest replaces.
    Ticks latest{};
    std::uint64_t left_out = 0;  ///< How many events it omits, with each shorthand counted as expanded.
    std::string events;
  };
  struct Stream {
    std::map<std::uint64_t, Extent> chunks;  ///< By their place in the stream.
    /// How many chunks were written, if the end chunk or last checkpoint says.
    std::optional<std::uint64_t> count;
    std::map<std::uint64_t, Digest> digests;  ///< By the place of the first chunk that each replaces.
  };

  StoredNames names;
  std::map<std::uint64_t, Stream> streams;
  bool is_ordered = false;
  Ticks origin{};
  Frequency frequency{1'000'000'000};
  std::string text;
  /// The last checkpoint's time, if the log is unfinished and no events follow that checkpoint.
  std::optional<Ticks> lasts_until;
};

/// Skips what is damaged or cut, with a finding in the log. Throws InputError and OutOfBytes.
BinaryChunks split_into_chunks(const Spool& file, Log& log);

}  // namespace ringside::log
