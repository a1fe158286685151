// Seeded random litmus programs.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "models/litmus_program.hpp"

namespace ringside::models {

class RandomLitmus {
 public:
  /// What a program has beside atomics, fences and branches.
  enum class Theme : std::uint8_t { loops, locks, conditions, futexes, retries };

  explicit RandomLitmus(std::uint64_t seed) : random_(seed) {}

  /// Of atomics and fences alone.
  LitmusProgram straight_line();
  LitmusProgram with(Theme theme);
  /// The same, with two or three symmetric threads.
  LitmusProgram with_twins(Theme theme);

 private:
  using Code = std::vector<LitmusOperation>;

  int below(int bound) { return static_cast<int>(random_() % bound); }
  std::memory_order order(const std::vector<std::memory_order>& weaker);
  LitmusOperation access(LitmusOperation::Kind kind);
  LitmusOperation any_access();
  LitmusOperation any_fence();
  Code thread_with(Theme theme, bool is_waker, int extras);
  Code small_piece();
  Code loop();
  Code retry_loop();
  Code critical_section();
  Code wait_or_notify(bool waits);
  Code wait_or_wake(bool waits);

  std::mt19937_64 random_;
  // Of the program that is being made.
  LitmusProgram program_;
  int seq_cst_in_eight_ = 0;
  bool has_plain_accesses_ = false;
};

/// A line for `ringside-explore litmus`.
std::string json_of(const LitmusProgram& program);

}  // namespace ringside::models
