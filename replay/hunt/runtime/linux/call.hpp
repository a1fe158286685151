// One system call of the program, while its row in the system-call table (table.cpp) handles it.
#pragma once

#include <cerrno>
#include <utility>

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

using interpose::call_of;
using interpose::SystemCall;

class Call;

/// The positions of the arguments that name a call's file. With no path, the `directory` descriptor is the file itself.
struct FileArguments {
  static constexpr std::int8_t kNone = -1;
  std::int8_t directory = kNone;
  std::int8_t path = kNone;
};

/// What the hunt does with one system call.
struct Row {
  enum Traits : std::uint8_t {
    kWakes = 1,  ///< The call may end another thread's wait.
    /// A second step follows the call, so that a thread that it woke can run before the caller goes on.
    kThenStep = 2,
    kOftenRetried = 4,   ///< Programs retry the call with one name after another, as in a search of the PATH.
    kFromAnyCaller = 8,  ///< In format 1 the call was a step even when the C library made it internally.
  };

  /// Returns what the kernel would. Null for a call that is refused.
  long (*handler)(Call& call) = nullptr;
  /// Taken before the handler. If the step depends on the arguments, this is empty and the handler takes it.
  std::optional<Operation> step;
  std::uint8_t traits = 0;
  FormatVersion step_since = FormatVersion::second;
  FileArguments file;
};

/// Pseudo-objects for steps on any descriptor and on any file, since the hunt does not know which ones are connected.
inline constexpr std::uintptr_t kAllDescriptors = 1;
inline constexpr std::uintptr_t kAllFiles = 2;

/// What a signal handler does to a call that waits.
enum class OnSignal : std::uint8_t {
  fails,
  may_restart,  ///< With SA_RESTART.
  restarts,
};

class Call : public SystemCall {
 public:
  Call(const SystemCall& request, const Row& own_row, Caller caller, ucontext_t* trap_context) noexcept
      : SystemCall(request), row(own_row), context(trap_context), caller_(caller) {}

  /// Passes the call to the kernel unchanged.
  [[nodiscard]] long pass() const noexcept { return system_call(*this); }

  /// Other threads may run now, unless the call is not a step in this schedule's format. Signal handlers may run too.
  void step(Operation operation, std::uintptr_t object = 0, bool gives_way = false);
  /// The second step of Row::kThenStep.
  void proceed();

  /// For a call that cannot finish yet. Returns 0 when it should try again, or else -ETIMEDOUT or -EINTR.
  long wait(Wait wait, OnSignal on_signal);
  /// Whether the latest wait() did block, so that Thread::woken says why it ended.
  [[nodiscard]] bool has_blocked() const noexcept { return has_blocked_; }

  /// Repeats `attempt` until its result is not `would_block`. While the thread waits, the host makes the attempts.
  template <typename Attempt>
  long retry(long would_block, Attempt attempt, OnSignal on_signal, SimulatedTime deadline = kNever) {
    long result = attempt();
    auto is_done = [&] { return result != would_block || (result = attempt()) != would_block; };
    while (!is_done()) {
      if (const long error = wait(until(is_done, deadline), on_signal)) return error;
    }
    return result;
  }

  template <typename Test>
  static Wait until(Test& test, SimulatedTime deadline = kNever) noexcept {
    return {.deadline = deadline,
            .is_over = [](void* erased) { return (*static_cast<Test*>(erased))(); },
            .context = &test};
  }

  const Row& row;
  ucontext_t* const context;  ///< Null when the call came from a hook in short_cuts.cpp, and not from a trap.

 private:
  [[nodiscard]] bool is_step() const noexcept;
  void take_step(bool gives_way);

  Caller caller_;
  Operation operation_ = Operation::compute;
  std::uintptr_t object_ = 0;
  bool has_stepped_ = false;
  bool has_blocked_ = false;
  bool has_met_cancellation_ = false;
  bool owes_second_step_ = false;
};

/// Returns 0, or -EFAULT as the kernel would.
template <typename Value>
long copy_out(Value* to, const Value& value) noexcept {
  if (!interpose::is_writable(to, sizeof value)) return -EFAULT;
  *to = value;
  return 0;
}

template <typename Value>
long copy_out_if_wanted(Value* to, const Value& value) noexcept {
  return to == nullptr ? 0 : copy_out(to, value);
}

template <typename Value>
bool can_read(const Value* value) noexcept {
  return interpose::is_readable(static_cast<const void*>(value), sizeof(Value));
}

}  // namespace ringside::hunt
