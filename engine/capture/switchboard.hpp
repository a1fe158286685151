#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <ringside/capture.hpp>
#include <ringside/source.hpp>

namespace ringside::detail {

/// Gives captures their slots, and keeps each source's and category's switch set to the captures that want it.
class Switchboard {
 public:
  Switchboard();

  void add_source(Switch& wanted, std::string_view name);
  void add_category(Switch& wanted, std::string_view name);
  void remove(Switch& wanted) noexcept;

  /// Returns the slot. Both arguments must last until stop().
  std::size_t start(CaptureBuffers& buffers, const CaptureOptions& options);
  void stop(std::size_t slot) noexcept;

  /// The fork handlers hold the mutex across a fork.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  struct Entry {
    std::string source;
    std::optional<std::string> category;
  };

  void update(Switch& wanted, const Entry& entry) const noexcept;

  std::mutex mutex_;
  std::map<Switch*, Entry> entries_;
  std::array<const CaptureOptions*, kMaxCaptures> running_{};
};

Switchboard& switchboard();

}  // namespace ringside::detail
