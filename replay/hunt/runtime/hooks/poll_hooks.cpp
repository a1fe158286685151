// Waiting for any of several descriptors.
#include <sys/epoll.h>
#include <sys/select.h>

#include "hunt/runtime/descriptors.hpp"
#include "hunt/runtime/hooks/hook.hpp"

using namespace ringside::hunt;

namespace {

/// `has_events` looks without taking any, and may be called on another thread. `take` is the call, with no timeout.
template <typename HasEvents, typename Take>
int await_events(Thread& self, Caller caller, SimulatedTime deadline, const sigset_t* mask, HasEvents has_events,
                 Take take) {
  // A thread that polls in vain and does not wait is spinning.
  step(self, Operation::poll, nullptr, caller, deadline <= now() && self.failed_tries != 0);
  const auto is_over = [](const void* context) { return (*static_cast<const HasEvents*>(context))(); };
  for (;;) {
    const bool is_late = deadline <= now();
    if (is_late || has_events()) {
      const int count = take();
      self.failed_tries = count == 0 ? 1 : 0;
      if (count > 0) observe_input(self);
      if (count != 0 || is_late) return count;
    }
    const Wait wait{.deadline = deadline, .is_over = is_over, .context = &has_events, .mask = mask};
    if (ran_a_handler(block_cancellably(self, wait))) return by_errno(EINTR);
  }
}

int poll_entries(Thread& self, Caller caller, pollfd* entries, nfds_t count, SimulatedTime deadline,
                 const sigset_t* mask) {
  const auto has_events = [=] { return system_call(SYS_poll, entries, count, 0) != 0; };
  if (!has_events()) {
    for (const pollfd& entry : std::span(entries, count)) note_if_outside(entry.fd);
  }
  return await_events(self, caller, deadline, mask, has_events, [=] { return RINGSIDE_REAL(poll)(entries, count, 0); });
}

int poll_epoll(Thread& self, Caller caller, int file, epoll_event* events, int most, SimulatedTime deadline,
               const sigset_t* mask) {
  return await_events(
      self, caller, deadline, mask, [=] { return most <= 0 || is_ready(file, POLLIN); },
      [=] { return RINGSIDE_REAL(epoll_wait)(file, events, most, 0); });
}

int poll_sets(Thread& self, Caller caller, int count, std::array<fd_set*, 3> sets, SimulatedTime deadline,
              const sigset_t* mask) {
  const auto has_events = [=] {
    std::array<fd_set, 3> copies{};
    const int words = (std::clamp(count, 0, FD_SETSIZE) + NFDBITS - 1) / NFDBITS;
    for (std::size_t kind = 0; kind < sets.size(); ++kind) {
      for (int word = 0; sets[kind] != nullptr && word < words; ++word)
        copies[kind].fds_bits[word] = sets[kind]->fds_bits[word];
    }
    timeval none{};
    return system_call(SYS_select, std::min(count, FD_SETSIZE), copies.data(), &copies[1], &copies[2], &none) != 0;
  };
  if (count > 0 && sets[0] != nullptr && FD_ISSET(0, sets[0])) note_if_outside(0);
  return await_events(self, caller, deadline, mask, has_events, [=] {
    timeval none{};
    return RINGSIDE_REAL(select)(count, sets[0], sets[1], sets[2], &none);
  });
}

int select_for(Thread& self, Caller caller, int count, std::array<fd_set*, 3> sets, timeval* limit) {
  if (limit == nullptr) return poll_sets(self, caller, count, sets, kNever, nullptr);
  const timespec length{limit->tv_sec + limit->tv_usec / 1'000'000, limit->tv_usec % 1'000'000 * 1000};
  const SimulatedTime deadline = deadline_in(&length);
  const int result = poll_sets(self, caller, count, sets, deadline, nullptr);
  const timespec left = to_timespec(time_until(deadline));
  *limit = {left.tv_sec, left.tv_nsec / 1000};
  return result;
}

int change_epoll(Thread& self, int file, int operation, int watched, epoll_event* event) noexcept {
  if (operation == EPOLL_CTL_ADD) note_if_outside(watched);
  observe_output(self);
  run().kernel_changed = true;
  return RINGSIDE_REAL(epoll_ctl)(file, operation, watched, event);
}

}  // namespace

// clang-format off
RINGSIDE_SCHEDULED(int, poll, (pollfd* entries, nfds_t count, int limit), (entries, count, limit),
                   poll_entries(self, caller, entries, count, deadline_in_milliseconds(limit), nullptr))
RINGSIDE_SCHEDULED(int, ppoll, (pollfd* entries, nfds_t count, const timespec* limit, const sigset_t* mask),
                   (entries, count, limit, mask), poll_entries(self, caller, entries, count, deadline_in(limit), mask))
RINGSIDE_SCHEDULED(int, epoll_wait, (int file, epoll_event* events, int most, int limit), (file, events, most, limit),
                   poll_epoll(self, caller, file, events, most, deadline_in_milliseconds(limit), nullptr))
RINGSIDE_SCHEDULED(int, epoll_pwait, (int file, epoll_event* events, int most, int limit, const sigset_t* mask),
                   (file, events, most, limit, mask),
                   poll_epoll(self, caller, file, events, most, deadline_in_milliseconds(limit), mask))
RINGSIDE_SCHEDULED(int, epoll_pwait2, (int file, epoll_event* events, int most, const timespec* limit, const sigset_t* mask),
                   (file, events, most, limit, mask),
                   poll_epoll(self, caller, file, events, most, deadline_in(limit), mask))
RINGSIDE_SCHEDULED(int, epoll_ctl, (int file, int operation, int watched, epoll_event* event) noexcept,
                   (file, operation, watched, event), change_epoll(self, file, operation, watched, event))
RINGSIDE_SCHEDULED(int, select, (int count, fd_set* in, fd_set* out, fd_set* urgent, timeval* limit),
                   (count, in, out, urgent, limit), select_for(self, caller, count, {in, out, urgent}, limit))
RINGSIDE_SCHEDULED(int, pselect,
                   (int count, fd_set* in, fd_set* out, fd_set* urgent, const timespec* limit, const sigset_t* mask),
                   (count, in, out, urgent, limit, mask),
                   poll_sets(self, caller, count, {in, out, urgent}, deadline_in(limit), mask))
// clang-format on

RINGSIDE_HOOK int __poll_chk(pollfd* entries, nfds_t count, int limit, std::size_t room) {
  return poll(entries, checked_size(count, room / sizeof *entries), limit);
}

RINGSIDE_HOOK int __ppoll_chk(pollfd* entries, nfds_t count, const timespec* limit, const sigset_t* mask,
                              std::size_t room) {
  return ppoll(entries, checked_size(count, room / sizeof *entries), limit, mask);
}
