#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <ringside/detail/overflow.hpp>

namespace ringside::log {

/// An append-only byte store with random reads. The first bytes stay in memory, and the rest go to an unlinked
/// temporary file. Throws std::system_error.
class Spool final : public detail::Overflow {
 public:
  static constexpr std::size_t kMemoryBytes = std::size_t{16} << 20;

  explicit Spool(std::size_t memory_bytes = kMemoryBytes) noexcept : memory_bytes_(memory_bytes) {}
  /// Wraps an existing file, read-only.
  explicit Spool(const std::filesystem::path& file);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool() override;

  std::uint64_t append(std::string_view bytes) override;
  void read(std::uint64_t offset, std::span<char> bytes) const override;
  [[nodiscard]] std::uint64_t size() const noexcept { return memory_.size() + file_bytes_; }

 private:
  std::size_t memory_bytes_ = 0;
  std::string memory_;
  int file_ = -1;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace ringside::log
