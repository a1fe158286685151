#include "hunt/runtime/linux/queues.hpp"

#include <sys/msg.h>
#include <sys/sem.h>

#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/host.hpp"

namespace ringside::hunt {
namespace {

template <typename Attempt>
long exchange(Call& call, long would_block, Attempt attempt, OnSignal on_signal, SimulatedTime deadline = kNever) {
  observe_output(*current, Channel::shared);
  bool has_waited = false;
  const auto try_once = [&]() -> long {
    const long result = attempt();
    if (result >= 0) scheduler->poll_soon();
    // A retry after the queue or set was removed gets EINVAL, where a blocked call would have got EIDRM.
    return std::exchange(has_waited, true) && result == -EINVAL ? -EIDRM : result;
  };
  const long result = call.retry(would_block, try_once, on_signal, deadline);
  observe_input(*current, Channel::shared);
  return result;
}

}  // namespace

long use_posix_queue(Call& call) {
  const timespec* const limit = call.pointer<timespec>(4);
  if (const long error = check_time(limit)) return error;
  constexpr timespec kPast{};
  return exchange(
      call, -ETIMEDOUT, [&] { return system_call(call.with(4, &kPast)); }, OnSignal::may_restart,
      deadline_at(CLOCK_REALTIME, limit));
}

long request_queue_notification(Call& call) {
  expect_signals_at_any_time();
  return call.pass();
}

long use_system_v_queue(Call& call) {
  const bool sends = call.number == SYS_msgsnd;
  const int position = sends ? 3 : 4;
  const long would_block = (call.integer(position) & IPC_NOWAIT) != 0 ? LONG_MIN : sends ? -EAGAIN : -ENOMSG;
  return exchange(
      call, would_block, [&] { return system_call(call.with(position, call.integer(position) | IPC_NOWAIT)); },
      OnSignal::fails);
}

long use_semaphore_set(Call& call) {
  static constinit std::array<sembuf, 1024> copies{};
  const timespec* const limit = call.number == SYS_semtimedop ? call.pointer<timespec>(3) : nullptr;
  const std::span<const sembuf> wanted(call.pointer<sembuf>(1), static_cast<unsigned>(call.words[2]));
  if (wanted.size() > copies.size()) return -E2BIG;
  if (wanted.empty() || !interpose::is_readable(wanted.data(), wanted.size_bytes())) return call.pass();
  if (const long error = check_time(limit)) return error;
  const auto attempt = [&] {
    std::ranges::copy(wanted, copies.begin());
    for (sembuf& operation : std::span(copies).first(wanted.size())) operation.sem_flg |= IPC_NOWAIT;
    return system_call(SYS_semop, call.words[0], copies.data(), wanted.size());
  };
  const bool may_wait = std::ranges::any_of(
      wanted, [](const sembuf& operation) { return operation.sem_op <= 0 && (operation.sem_flg & IPC_NOWAIT) == 0; });
  const long result = exchange(call, may_wait ? -EAGAIN : LONG_MIN, attempt, OnSignal::fails, deadline_in(limit));
  return result == -ETIMEDOUT ? -EAGAIN : result;
}

}  // namespace ringside::hunt
