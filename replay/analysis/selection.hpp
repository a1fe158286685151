#pragma once

#include <span>
#include <string>
#include <vector>

#include "log/log.hpp"

namespace ringside::analysis {

/// The pattern is a name, or a shell pattern.
bool matches(const std::string& pattern, const std::string& name);

/// The locks and threads that figures and findings are about. The others are still replayed, because
/// their holds and waits affect the selected ones.
class Selection {
 public:
  Selection() = default;
  /// Each entry is a name or a shell pattern. A thread also matches by its label. An empty list selects all.
  /// Throws InputError when an entry matches nothing.
  Selection(const log::Log& log, std::span<const std::string> locks, std::span<const std::string> threads);

  [[nodiscard]] bool is_everything() const noexcept { return locks_.empty() && threads_.empty(); }
  [[nodiscard]] bool names_locks() const noexcept { return !locks_.empty(); }
  [[nodiscard]] bool has(LockId lock) const noexcept { return locks_.empty() || locks_[raw(lock)]; }
  [[nodiscard]] bool has(ThreadId thread) const noexcept { return threads_.empty() || threads_[raw(thread)]; }
  [[nodiscard]] bool has(const log::Event& event) const noexcept {
    return has(event.thread) && (event.names_a_lock() ? has(event.lock()) : locks_.empty());
  }

 private:
  std::vector<bool> locks_;
  std::vector<bool> threads_;
};

}  // namespace ringside::analysis
