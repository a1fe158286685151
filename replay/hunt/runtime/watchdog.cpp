#include "hunt/runtime/watchdog.hpp"

#include <fcntl.h>

#include <charconv>
#include <string_view>

#include "hunt/runtime/signals.hpp"
#include "hunt/runtime/stall.hpp"
#include "hunt/runtime/verdict.hpp"

namespace ringside::hunt {
namespace {

/// Before this, a silent thread is taken to be computing, and is left alone.
constexpr std::int64_t kSampleAfterMs = 200;

/// The words of one of a thread's files in /proc.
class ThreadFile {
 public:
  ThreadFile(int thread, std::string_view name) noexcept {
    std::array<char, 64> path{};
    char* end = path.data();
    const auto append = [&](std::string_view text, int number) {
      end = std::copy(text.begin(), text.end(), end);
      if (number != 0) end = std::to_chars(end, end + 12, number).ptr;
    };
    append("/proc/", thread), append("/task/", thread), append(name, 0);
    const long file = system_call(SYS_open, path.data(), O_RDONLY);
    const long size = system_call(SYS_read, file, bytes_.data(), bytes_.size());
    system_call(SYS_close, file);
    text_ = {bytes_.data(), static_cast<std::size_t>(std::max(size, 0L))};
    // In `stat`, the fields follow the thread's name, which may hold anything.
    if (const std::size_t name_end = text_.rfind(") "); name_end != std::string_view::npos)
      text_.remove_prefix(name_end + 2);
  }

  [[nodiscard]] std::string_view word(int position) const noexcept {
    std::string_view rest = text_;
    for (; position != 0 && !rest.empty(); --position)
      rest.remove_prefix(std::min(rest.find(' '), rest.size() - 1) + 1);
    return {rest.data(), std::min(rest.find(' '), rest.size())};
  }

  [[nodiscard]] long number(int position) const noexcept {
    const std::string_view text = word(position);
    const bool is_hexadecimal = text.starts_with("0x");
    long value = -1;
    std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), text.data() + text.size(), value, is_hexadecimal ? 16 : 10);
    return value;
  }

 private:
  std::array<char, 512> bytes_{};
  std::string_view text_;
};

void end_uncontrolled(std::string_view reason) noexcept {
  set_reason(reason);
  outcome().verdict = Verdict::uncontrolled;
  run().is_over = true;
}

void have_buried(std::uint32_t dead_process) noexcept {
  Thread* const survivor =
      find_thread([](const Thread& thread) { return !has_ended(run().processes[thread.process].id); });
  if (survivor == nullptr) return;
  run().dead_process = dead_process;
  run().running = slot_of(*survivor);
  survivor->command = Command::bury;
  futex_wake(&survivor->command);
}

}  // namespace

void Watchdog::look() noexcept {
  if (const std::uint64_t heartbeat = run().heartbeat; heartbeat != heartbeat_) {
    *this = {};
    heartbeat_ = heartbeat;
    return;
  }
  const Thread& thread = run().threads[run().running];
  const Process& process = run().processes[thread.process];
  if (process.id == 0) return;
  // The end of the first process is the end of the run, which the server sees for itself.
  if (has_ended(process.id) && (thread.process != 0 || process.is_executing)) {
    if (process.is_executing) return end_uncontrolled(kNotLoadedReason);
    // The thread may have handed the baton over just before its process was killed.
    if (&thread == &run().threads[run().running]) have_buried(thread.process);
    return;
  }
  const ThreadFile status(thread.id, "/stat");
  const std::int64_t cpu_ms = (status.number(11) + status.number(12)) * 10;
  if (first_cpu_ms_ < 0) first_cpu_ms_ = cpu_ms;
  const bool is_asleep = status.word(0) == "S";
  looks_asleep_ += is_asleep ? 1 : 0;
  const std::int64_t silence_ms = std::max<std::int64_t>(cpu_ms - first_cpu_ms_, looks_asleep_);
  const bool has_no_limit = region->orders.debugged.has_value();
  const bool is_too_long = silence_ms > region->orders.max_silence_ms && !has_no_limit;
  if (process.is_executing) {
    if (is_too_long) end_uncontrolled(kNotLoadedReason);
    return;
  }
  const ThreadFile call(thread.id, "/syscall");
  if (is_too_long && outcome().reason[0] == '\0') {
    set_reason(is_asleep ? "is blocked in a system call that the hunt cannot schedule"
                         : "has run for too long with no call that the hunt sees; if it spins, add a yield to the "
                           "loop, or build with -fsanitize=thread; if it computes, raise --max-silence");
  }
  // A thread that has been told to give up, and does not, is stuck where it cannot say so itself.
  if (is_too_long && silence_ms > region->orders.max_silence_ms + 1000)
    return end_uncontrolled(outcome().reason.data());
  const bool is_worth_asking = is_asleep ? is_restartable(call.number(0), call.number(4))
                                         : status.word(0) == "R" && cpu_ms - first_cpu_ms_ >= kSampleAfterMs;
  if ((is_too_long || is_worth_asking) && !thread.is_inside && run().heartbeat == heartbeat_)
    system_call(SYS_tgkill, process.id, thread.id, kWatchdogSignal);
}

}  // namespace ringside::hunt
