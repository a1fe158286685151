#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include <ringside/detail/binary_writer.hpp>

namespace ringside::record {

/// The kernel reuses the ids of threads that have ended. The first thread with an id uses it as its number. Later ones
/// get fresh numbers, and the names `ID#2` and so on.
class ThreadLives {
 public:
  /// Who reported a thread's creation. Each reports it at most once, in any order, so a repeat means a reused id.
  enum class Reporter : std::uint8_t { kernel = 1, creator = 2, itself = 4 };

  explicit ThreadLives(detail::BinaryWriter& writer) noexcept : writer_(writer) {}

  /// `may_repeat` is for a thread that reports its start again after an exec.
  void add_birth(std::uint32_t id, Ticks time, Reporter told_by, bool may_repeat = false);
  /// Whether the thread or its creator has written to a lane.
  [[nodiscard]] bool is_recorded(std::uint32_t id) const {
    return lives_.contains(id) && lives_.at(id).back().reporters > raw(Reporter::kernel);
  }
  [[nodiscard]] std::uint32_t number_of(std::uint32_t id, Ticks time) const;

 private:
  static constexpr std::uint32_t kIds = 1U << 22;

  struct Life {
    Ticks born;
    std::uint32_t number;
    std::uint8_t reporters = 0;
  };

  detail::BinaryWriter& writer_;
  std::unordered_map<std::uint32_t, std::vector<Life>> lives_;
  std::uint32_t reuses_ = 0;
};

}  // namespace ringside::record
