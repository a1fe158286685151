#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "log/binary/chunks.hpp"
#include "log/log.hpp"

namespace ringside::log {

/// Maps the numbers in a binary log to the ids of a Log, and adds each name to the Log on first use.
class BinaryNames {
 public:
  BinaryNames(const BinaryChunks& chunks, Log& log);

  template <typename Id>
  Id id_of(detail::NameKind kind, std::uint32_t number) {
    const Recent& recent = recent_[raw(kind)][number % kRecent];
    return Id{recent.number == number ? recent.id : look_up(kind, number)};
  }

 private:
  static constexpr std::size_t kRecent = 1024;

  struct Recent {
    std::uint64_t number = ~std::uint64_t{0};
    std::uint32_t id = 0;
  };

  std::uint32_t look_up(detail::NameKind kind, std::uint32_t number);
  [[nodiscard]] std::pair<std::string, std::uint8_t> stored_name(detail::NameKind kind, std::uint32_t number) const;
  std::uint32_t enter(detail::NameKind kind, std::uint32_t number);
  LockId enter_lock(std::uint32_t number, std::string_view name, std::uint8_t traits,
                    std::optional<std::uint32_t> site);
  SiteId enter_site(std::uint32_t number, std::string_view name);
  void describe_thread(ThreadId thread, std::uint32_t number);

  const BinaryChunks& chunks_;
  Log& log_;
  std::array<NumberMap, detail::kNameKindCount> ids_;
  std::vector<std::array<Recent, kRecent>> recent_{detail::kNameKindCount};
};

}  // namespace ringside::log
