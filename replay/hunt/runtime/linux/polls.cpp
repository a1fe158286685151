#include "hunt/runtime/linux/polls.hpp"

#include <sys/epoll.h>

#include <cstring>

#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/outside.hpp"
#include "hunt/runtime/linux/signal_calls.hpp"

namespace ringside::hunt {
namespace {

struct Limits {
  long error = 0;
  SimulatedTime deadline = kNever;
  const SignalBits* mask = nullptr;
  std::size_t mask_bytes = 0;
};

Limits limit_in_milliseconds(int milliseconds) noexcept {
  return {.deadline = milliseconds < 0 ? kNever : scheduler->now() + std::chrono::milliseconds(milliseconds)};
}

Limits limit_of(const timespec* length) noexcept {
  const long error = check_time(length);
  return {error, error == 0 ? deadline_in(length) : kNever};
}

Limits with_mask(Limits limits, long mask, long bytes) noexcept {
  limits.mask = pointer_to<const SignalBits>(mask);
  limits.mask_bytes = static_cast<std::size_t>(bytes);
  return limits;
}

/// `take` makes the call with a zero timeout. `wait` blocks until `take` would find an event.
template <typename Take, typename Await>
long await_events(Call& call, const Limits& limits, Take take, Await wait) {
  if (limits.error != 0) return limits.error;
  // A thread that polls again with a zero timeout, after finding nothing, is spinning.
  call.step(Operation::poll, 0, limits.deadline <= scheduler->now() && current->failed_tries != 0);
  const TemporaryMask mask(limits.mask, limits.mask_bytes);
  if (mask.error() != 0) return mask.error();
  long result = 0;
  for (bool is_late = false; result == 0 && !is_late;) {
    is_late = limits.deadline <= scheduler->now();
    result = take(is_late);
    if (result != 0 || is_late) current->failed_tries = result == 0 ? 1 : 0;
    if (result == 0 && (is_late ? limits.mask != nullptr && current->deferred_signals != 0 : wait() == -EINTR))
      result = -EINTR;
  }
  if (result > 0) observe_input(*current, Channel::shared);
  return mask.finish(result);
}

}  // namespace

long poll_entries(Call& call) {
  const bool is_plain = call.number == SYS_poll;
  const Limits limits = is_plain ? limit_in_milliseconds(call.integer(2))
                                 : with_mask(limit_of(call.pointer<timespec>(2)), call.words[3], call.words[4]);
  const std::span<const pollfd> entries(call.pointer<pollfd>(0), static_cast<unsigned>(call.words[1]));
  const auto take = [&](bool /*is_late*/) { return system_call(SYS_poll, entries.data(), entries.size(), 0); };
  // As in Linux, the wait does not end when another thread closes a descriptor.
  auto has_events = [&] {
    return take(false) != 0 &&
           std::ranges::any_of(entries, [](pollfd entry) { return (entry.revents & ~POLLNVAL) != 0; });
  };
  const long result = await_events(call, limits, take, [&] {
    for (const pollfd& entry : entries) note_if_outside(entry.fd);
    return call.wait(Call::until(has_events, limits.deadline), OnSignal::fails);
  });
  if (!is_plain && limits.error == 0)
    copy_out_if_wanted(call.pointer<timespec>(2), to_timespec(time_until(limits.deadline)));
  return result;
}

long poll_sets(Call& call) {
  const bool is_plain = call.number == SYS_select;
  if ((call.words[4] != 0 && !can_read(call.pointer<timespec>(4))) ||
      (!is_plain && call.words[5] != 0 && !can_read(call.pointer<iovec>(5))))
    return -EFAULT;
  timespec length = call.words[4] != 0 ? *call.pointer<timespec>(4) : timespec{};
  if (is_plain) length = {length.tv_sec + length.tv_nsec / 1'000'000, length.tv_nsec % 1'000'000 * 1000};
  Limits limits = limit_of(call.words[4] != 0 ? &length : nullptr);
  if (const long* const mask = is_plain ? nullptr : call.pointer<long>(5)) limits = with_mask(limits, mask[0], mask[1]);

  // select overwrites its sets, so each check uses copies. They can be static, since only one thread checks at a time.
  static constinit std::array<std::array<std::uint64_t, 16'384>, 3> copies{};
  const int count = std::min<int>(call.integer(0), 64 * copies[0].size());
  const std::size_t bytes = (std::max(count, 0) + 63) / 64 * sizeof(std::uint64_t);
  const auto select_now = [&](bool is_on_copies) -> long {
    timeval none{};
    SystemCall request = call_of(SYS_select, count, call.words[1], call.words[2], call.words[3], &none);
    for (int set = 1; set <= 3 && is_on_copies && bytes != 0; ++set) {
      if (call.words[set] == 0) continue;
      if (!interpose::is_readable(call.pointer<void>(set), bytes)) return -EFAULT;
      request = request.with(set, std::memcpy(copies[set - 1].data(), call.pointer<void>(set), bytes));
    }
    return system_call(request);
  };
  auto has_events = [&] { return select_now(true) > 0; };
  const long result = await_events(
      call, limits, [&](bool is_late) { return is_late || select_now(true) != 0 ? select_now(false) : 0; },
      [&] {
        if (count > 0 && call.words[1] != 0 && (*call.pointer<char>(1) & 1) != 0) note_if_outside(0);
        return call.wait(Call::until(has_events, limits.deadline), OnSignal::fails);
      });
  const SimulatedTime left = time_until(limits.deadline);
  if (limits.error == 0 && is_plain) copy_out_if_wanted(call.pointer<timeval>(4), to_timeval(left));
  if (limits.error == 0 && !is_plain) copy_out_if_wanted(call.pointer<timespec>(4), to_timespec(left));
  return result;
}

long poll_epoll(Call& call) {
  Limits limits =
      call.number == SYS_epoll_pwait2 ? limit_of(call.pointer<timespec>(3)) : limit_in_milliseconds(call.integer(3));
  if (call.number != SYS_epoll_wait) limits = with_mask(limits, call.words[4], call.words[5]);
  AwaitedFile set(call.integer(0));
  auto has_events = [&] { return is_ready(set.descriptor(), POLLIN); };
  return await_events(
      call, limits,
      [&](bool /*is_late*/) { return system_call(SYS_epoll_wait, set.descriptor(), call.words[1], call.words[2], 0); },
      [&] { return set.wait(call, Call::until(has_events, limits.deadline), OnSignal::fails); });
}

long change_epoll(Call& call) {
  if (call.integer(1) == EPOLL_CTL_ADD) note_if_outside(call.integer(2));
  observe_output(*current, Channel::shared);
  return call.pass();
}

}  // namespace ringside::hunt
