#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "log/event.hpp"

namespace ringside::analysis {

/// The happens-before order from thread creations and joins. Those events divide each thread's life into *eras*.
class ThreadOrder {
 public:
  /// Eras are numbered as they begin, so an era can only happen before one with a greater number.
  enum class Era : std::uint32_t {};

  explicit ThreadOrder(std::uint32_t threads);

  /// Takes `create` and `join` events in replay order.
  void observe(const log::Event& event);
  [[nodiscard]] Era era_of(ThreadId thread) const noexcept { return threads_[raw(thread)].present; }
  /// Whether one of the eras ends before the other begins, in every schedule. The search subtracts its work from
  /// `steps_left`.
  [[nodiscard]] bool are_apart(Era one, Era other, std::int64_t& steps_left) const;

 private:
  /// Everything up to the end of era `from` happens before era `to`, which belongs to another thread.
  struct Link {
    Era from;
    Era to;
  };
  struct Thread {
    Era present{};
    std::vector<Link> links;  ///< In order of `from`.
    std::optional<Link> creation;
  };

  Era begin_era(ThreadId thread);
  [[nodiscard]] const Thread& thread_of(Era era) const noexcept { return threads_[raw(owners_[raw(era)])]; }

  std::vector<Thread> threads_;
  std::vector<ThreadId> owners_;  ///< By Era.
};

}  // namespace ringside::analysis
