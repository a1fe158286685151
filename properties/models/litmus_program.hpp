#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ringside::models {

struct LitmusOperation {
  enum class Kind : std::uint8_t {
    load,
    store,
    fetch_add,
    exchange,
    cas,
    fence,
    jump,  ///< By `value` operations, forwards or back, if the register holds `expected`.
    // `value` is the number of a lock, a condition variable or a plain variable. A wait uses lock 0.
    lock,
    lock_shared,
    unlock,
    wait,
    notify_one,
    notify_all,
    plain_read,
    plain_write,
    // These act on `location`. A wake is for one sleeper if `value` is 1, and else for all.
    futex_wait,
    futex_wake,
    // These three loop until no other thread interferes. An attempt that starts from `expected` reads plain variable 0.
    cas_loop,     ///< Adds `value`. It loads once, and each failed compare-exchange gives it the next value to try.
    reload_loop,  ///< The same, but it loads before each attempt.
    snapshot,  ///< Loads its location, the next one, and its own again. The register gets 10 times the first plus the
               ///< second.
  };
  static constexpr std::array<std::string_view, 20> kKindNames{
      "load",        "store",       "fetch_add",  "exchange", "cas",         "fence",      "jump",
      "lock",        "lock_shared", "unlock",     "wait",     "notify_one",  "notify_all", "plain_read",
      "plain_write", "futex_wait",  "futex_wake", "cas_loop", "reload_loop", "snapshot"};
  static constexpr std::array<std::string_view, 6> kOrderNames{"relaxed", "consume", "acquire",
                                                               "release", "acq_rel", "seq_cst"};
  static constexpr int kWithoutEnd = 0;

  [[nodiscard]] bool is_read_modify_write() const {
    return kind == Kind::fetch_add || kind == Kind::exchange || kind == Kind::cas;
  }
  [[nodiscard]] bool retries() const { return kind >= Kind::cas_loop; }
  [[nodiscard]] bool fills_register() const { return kind == Kind::load || is_read_modify_write() || retries(); }

  Kind kind{};
  std::size_t location = 0;
  std::size_t target = 0;  ///< The register.
  std::int64_t value = 0;
  std::int64_t expected = 0;
  std::memory_order order{};
  std::memory_order failure_order{};
  /// The operation repeats until it reads `expected`, at most this many times. A bounded loop adds 10 to its register
  /// for each failed round.
  int most_rounds = 1;
  std::memory_order load_order{};  ///< Of the first load in a loop that retries. The other reads have `failure_order`.
};

struct LitmusProgram {
  /// The number of locks, of condition variables and of plain variables. Only the last lock has a shared mode.
  static constexpr std::size_t kObjects = 3;

  std::vector<std::vector<LitmusOperation>> threads;
  std::size_t registers = 0;
  std::size_t locations = 0;
  /// How many of the first threads are declared symmetric. They run the same code, each on its own equal share of the
  /// first registers.
  std::size_t twins = 0;
};

/// The registers, and then the final values.
using LitmusOutcome = std::vector<std::int64_t>;

}  // namespace ringside::models
