#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace ringside::models {

struct LitmusOperation {
  enum class Kind : std::uint8_t { load, store, fetch_add, exchange, cas, fence };

  [[nodiscard]] bool is_read_modify_write() const {
    return kind == Kind::fetch_add || kind == Kind::exchange || kind == Kind::cas;
  }

  Kind kind{};
  std::size_t location = 0;
  std::size_t target = 0;  ///< The register.
  std::int64_t value = 0;
  std::int64_t expected = 0;
  std::memory_order order{};
  std::memory_order failure_order{};
};

struct LitmusProgram {
  std::vector<std::vector<LitmusOperation>> threads;
  std::size_t registers = 0;
  std::size_t locations = 0;
};

/// The registers, and then the final values.
using LitmusOutcome = std::vector<std::int64_t>;

}  // namespace ringside::models
