#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include <ringside/detail/binary_writer.hpp>

namespace ringside::record {

/// The kernel gives an id again once its thread has ended. The first thread to have it goes by it, and later ones get
/// numbers of their own, and the names `ID#2` and so on.
class ThreadLives {
 public:
  /// Each tells of a birth at most once, and they do so in any order.
  enum class Witness : std::uint8_t { kernel = 1, creator = 2, itself = 4 };

  explicit ThreadLives(detail::BinaryWriter& writer) noexcept : writer_(writer) {}

  /// After an exec a thread tells of its start again.
  void add_birth(std::uint32_t id, Ticks time, Witness told_by, bool may_repeat = false);
  /// Whether it or its creator has written to a lane.
  [[nodiscard]] bool is_recorded(std::uint32_t id) const {
    return lives_.contains(id) && lives_.at(id).back().witnesses > raw(Witness::kernel);
  }
  [[nodiscard]] std::uint32_t number_of(std::uint32_t id, Ticks time) const;

 private:
  static constexpr std::uint32_t kIds = 1U << 22;

  struct Life {
    Ticks born;
    std::uint32_t number;
    std::uint8_t witnesses = 0;
  };

  detail::BinaryWriter& writer_;
  std::unordered_map<std::uint32_t, std::vector<Life>> lives_;
  std::uint32_t reuses_ = 0;
};

}  // namespace ringside::record
