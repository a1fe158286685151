#pragma once

#include <cstddef>
#include <cstdint>

namespace ringside::launch {

/// System V shared memory. A program attaches it by its identifier, so needs no file descriptor. It starts zeroed, and
/// is freed when the last process detaches.
class SharedMemory {
 public:
  /// Throws std::system_error.
  explicit SharedMemory(std::size_t bytes);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  [[nodiscard]] int identifier() const noexcept { return identifier_; }
  [[nodiscard]] void* address() const noexcept { return address_; }
  [[nodiscard]] std::uint64_t other_processes() const noexcept;

 private:
  int identifier_;
  void* address_;
};

}  // namespace ringside::launch
