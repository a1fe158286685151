#include "hunt/runtime/linux/transfers.hpp"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <climits>

#include "hunt/runtime/linux/addresses.hpp"
#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/debugger.hpp"
#include "hunt/runtime/linux/faults.hpp"
#include "hunt/runtime/linux/file_times.hpp"
#include "hunt/runtime/linux/outside.hpp"
#include "hunt/runtime/linux/processors.hpp"
#include "hunt/runtime/linux/randomness.hpp"
#include "hunt/runtime/linux/timers.hpp"

namespace ringside::hunt {
namespace {

using Kind = Descriptor::Kind;

/// AddressSanitizer starts a report with this line, in a write of its own.
constexpr std::string_view kStartOfAReport = "=================================================================\n";

/// The position of the call's MSG_ flags among its arguments, or 0 if it has none.
int position_of_flags(const SystemCall& call) noexcept {
  switch (call.number) {
    case SYS_recvmsg:
    case SYS_sendmsg: return 2;
    case SYS_recvfrom:
    case SYS_sendto:
    case SYS_recvmmsg:
    case SYS_sendmmsg: return 3;
    default: return 0;
  }
}

int flags_of(const SystemCall& call) noexcept {
  if (call.number == SYS_preadv2 || call.number == SYS_pwritev2)
    return (call.integer(5) & RWF_NOWAIT) != 0 ? MSG_DONTWAIT : 0;
  return position_of_flags(call) != 0 ? call.integer(position_of_flags(call)) : 0;
}

Channel channel_of(Descriptor descriptor) noexcept {
  return descriptor.kind == Kind::file ? Channel(raw(descriptor.identity) % 254 + 2) : Channel::shared;
}

/// `option` is SO_RCVTIMEO or SO_SNDTIMEO. Empty when the socket has none.
std::optional<timespec> timeout_of(int socket, int option) noexcept {
  timeval limit{};
  socklen_t size = sizeof limit;
  system_call(SYS_getsockopt, socket, SOL_SOCKET, option, &limit, &size);
  return limit.tv_sec == 0 && limit.tv_usec == 0 ? std::nullopt : std::optional(to_timespec(limit));
}

/// One call in one direction on a descriptor that can block.
class Stream {
 public:
  Stream(Call& call, Descriptor facts, short events) noexcept
      : call_(call), file_(call.integer(0)), facts_(facts), events_(events) {}

  /// Waits until the request transfers something or fails.
  /// After a partial transfer, a signal ends the wait even with SA_RESTART.
  long start(const SystemCall& request, OnSignal on_signal = OnSignal::may_restart) {
    long result = attempt(request);
    if (result != -EAGAIN || !may_wait(request)) return result;
    if (events_ == POLLIN) note_if_outside(file_.descriptor());
    const SimulatedTime deadline = socket_deadline();
    // poll can report a descriptor as ready although the call would block, as for a datagram to a full peer. Then only
    // the call itself can tell.
    bool is_readiness_reliable = !is_ready(file_.descriptor(), events_);
    auto is_over = [&] {
      return is_readiness_reliable ? is_ready(file_.descriptor(), events_)
                                   : result != -EAGAIN || (result = attempt(request)) != -EAGAIN;
    };
    while (result == -EAGAIN) {
      if (const long error =
              file_.wait(call_, Call::until(is_over, deadline), deadline == kNever ? on_signal : OnSignal::fails))
        return error == -ETIMEDOUT ? -EAGAIN : error;
      if (result == -EAGAIN) result = attempt(request);
      if (result == -EAGAIN && is_ready(file_.descriptor(), events_)) is_readiness_reliable = false;
    }
    return result;
  }

  /// A blocking write goes on until all is written, and so does a read with MSG_WAITALL.
  long finish(const SystemCall& request, long done) {
    iovec single{};
    long end = 0;
    for (const iovec& buffer : buffers_of(request, single)) {
      for (end += static_cast<long>(buffer.iov_len); done < end;) {
        if (!may_wait(request)) return done;
        if (events_ == POLLIN) call_.step(Operation::receive, kAllDescriptors);
        const long number = !facts_.is_socket() ? SYS_write : events_ == POLLIN ? SYS_recvfrom : SYS_sendto;
        const char* const rest = static_cast<const char*>(buffer.iov_base) + buffer.iov_len - (end - done);
        // The kernel raises no SIGPIPE on a socket once some bytes have gone.
        const int flags = flags_of(request) | (events_ == POLLIN ? 0 : MSG_NOSIGNAL);
        const long count = start(call_of(number, 0, rest, end - done, flags), OnSignal::fails);
        if (count <= 0) return done;
        done += count;
      }
    }
    return done;
  }

  [[nodiscard]] bool wants_all(const SystemCall& request) const noexcept {
    return (flags_of(request) & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           option_of(file_.descriptor(), SOL_SOCKET, SO_TYPE) == SOCK_STREAM;
  }

 private:
  [[nodiscard]] bool may_wait(const SystemCall& request) const noexcept {
    const int never_waiting = MSG_DONTWAIT | (events_ == POLLIN ? MSG_OOB | MSG_ERRQUEUE : 0);
    return (flags_of(request) & never_waiting) == 0 && is_blocking(file_.descriptor());
  }

  /// Returns -EAGAIN where the real call would block.
  [[nodiscard]] long attempt(const SystemCall& request) const noexcept {
    long result = without_blocking(request);
    // On a datagram socket that has been shut down, only a blocking call returns end of file.
    if (result == -EAGAIN && is_shut_for_input() && may_wait(request))
      result = system_call(request.with(0, file_.descriptor()));
    if (result != -EAGAIN) scheduler->poll_soon();
    return result;
  }

  [[nodiscard]] bool is_shut_for_input() const noexcept {
    pollfd entry{file_.descriptor(), POLLRDHUP, 0};
    if (events_ == POLLIN && facts_.is_socket()) system_call(SYS_poll, &entry, 1, 0);
    return (entry.revents & POLLRDHUP) != 0;
  }

  [[nodiscard]] long without_blocking(const SystemCall& wanted) const noexcept {
    SystemCall request = wanted.with(0, file_.descriptor());
    const bool is_plain = (request.number == SYS_read || request.number == SYS_write) && request.size(2) != 0;
    if (is_plain && facts_.is_socket())
      request =
          call_of(events_ == POLLIN ? SYS_recvfrom : SYS_sendto, request.words[0], request.words[1], request.words[2]);
    if (const int position = position_of_flags(request))
      return system_call(request.with(position, request.integer(position) | MSG_DONTWAIT));
    const bool fits_at_once = facts_.kind == Kind::pipe ? events_ == POLLIN || request.size(2) <= PIPE_BUF
                                                        : facts_.kind == Kind::events && events_ == POLLIN;
    if (is_plain && fits_at_once && is_ready(file_.descriptor(), events_)) return system_call(request);
    const NonBlocking for_now(file_.descriptor());
    return system_call(request);
  }

  [[nodiscard]] SimulatedTime socket_deadline() const noexcept {
    if (!facts_.is_socket()) return kNever;
    const std::optional<timespec> timeout =
        timeout_of(file_.descriptor(), events_ == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO);
    return timeout ? deadline_in(&*timeout) : kNever;
  }

  Call& call_;
  AwaitedFile file_;
  Descriptor facts_;
  short events_;
};

void before_output(Descriptor facts) noexcept {
  if (facts.kind != Kind::hunts_output) observe_output(*current, channel_of(facts));
  note_traffic(facts);
}

void after_output(int descriptor, Descriptor facts, long result, int flags = 0) noexcept {
  if (facts.kind == Kind::internet_socket && (flags & MSG_MORE) == 0) push_segments(descriptor);
  if (facts.kind == Kind::file && result > 0) note_modified(facts.identity);
}

/// Notes the call stack of a failed check. A test framework prints the check at once, but fails the test much later.
void look_for_failed_check(const Call& call, std::size_t written) noexcept {
  const std::span<Note> notes = scheduler->region.findings.notes.all();
  iovec single{};
  for (const iovec& buffer : buffers_of(call, single)) {
    const std::string_view text(static_cast<const char*>(buffer.iov_base), std::min(buffer.iov_len, written));
    written -= text.size();
    const auto is_in_text = [&](std::string_view mark) { return text.find(mark) != std::string_view::npos; };
    if (std::ranges::none_of(kMarksOfAFailedCheck, is_in_text) ||
        std::ranges::count(notes, Note::Kind::failed_check, &Note::kind) != 0)
      continue;
    scheduler->host.take_note(Note::Kind::failed_check);
    blame_own_program();
    return stop_in_debugger();
  }
}

long send_whole(Call& call, const SystemCall& request, Descriptor facts) {
  Stream stream(call, facts, POLLOUT);
  const long result = stream.start(request);
  if (result < 0) return result;
  const bool has_address = request.number == SYS_sendto
                               ? request.words[4] != 0
                               : position_of_flags(request) != 0 && request.pointer<msghdr>(1)->msg_name != nullptr;
  if (has_address) note_addressed_datagram();
  const bool is_batch = request.number == SYS_sendmmsg;
  if (is_batch)
    request.pointer<mmsghdr>(1)->msg_len =
        static_cast<unsigned>(stream.finish(request, request.pointer<mmsghdr>(1)->msg_len));
  // A write to an eventfd takes eight bytes, however many it is given.
  return is_batch || facts.kind == Kind::events ? result : stream.finish(request, result);
}

}  // namespace

std::span<const iovec> buffers_of(const SystemCall& call, iovec& single) noexcept {
  switch (call.number) {
    case SYS_readv:
    case SYS_writev:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_preadv2:
    case SYS_pwritev2: return {call.pointer<iovec>(1), call.size(2)};
    case SYS_recvmsg:
    case SYS_sendmsg:
    case SYS_recvmmsg:
    case SYS_sendmmsg: return {call.pointer<msghdr>(1)->msg_iov, call.pointer<msghdr>(1)->msg_iovlen};
    default: return {&(single = {call.pointer<void>(1), call.size(2)}), 1};
  }
}

long receive(Call& call) {
  if (describe(call.integer(0)).kind != Kind::random_device) call.step(Operation::receive, kAllDescriptors);
  const Descriptor facts = describe(call.integer(0));
  Stream stream(call, facts, POLLIN);
  long result = facts.can_block() ? stream.start(perhaps_shortened(call, facts, true)) : call.pass();
  if (result < 0) return result;
  if (result > 0 && stream.wants_all(call)) result = stream.finish(call, result);
  observe_input(*current, channel_of(facts));
  if (facts.kind == Kind::file) note_accessed(facts.identity);
  if (facts.kind != Kind::random_device && facts.kind != Kind::events && facts.kind != Kind::process_file)
    return result;
  iovec single{};
  std::size_t left = static_cast<std::size_t>(result);
  for (const iovec& buffer : buffers_of(call, single)) {
    const std::span<std::byte> bytes(static_cast<std::byte*>(buffer.iov_base), std::min(buffer.iov_len, left));
    if (facts.kind == Kind::events) note_events_read(call.integer(0), bytes);
    if (facts.kind == Kind::random_device) fill_randomly(bytes);
    if (facts.kind == Kind::process_file) show_whether_it_runs({static_cast<char*>(buffer.iov_base), bytes.size()});
    left -= bytes.size();
  }
  return result;
}

long transmit(Call& call) {
  if (has_address_sanitizer() && call.number == SYS_write && call.integer(0) == STDERR_FILENO &&
      call.size(2) == kStartOfAReport.size() && can_read(call.pointer<char>(1)))
    current->reports_an_error |= std::string_view(call.pointer<char>(1), call.size(2)) == kStartOfAReport;
  const Descriptor facts = describe(call.integer(0));
  before_output(facts);
  const long result = facts.can_block() ? send_whole(call, perhaps_shortened(call, facts, false), facts) : call.pass();
  after_output(call.integer(0), facts, result, flags_of(call));
  const bool is_standard_stream = call.integer(0) == STDOUT_FILENO || call.integer(0) == STDERR_FILENO;
  if (result > 0 && is_standard_stream && scheduler->is_traced_for_story())
    look_for_failed_check(call, static_cast<std::size_t>(result));
  return result;
}

long transfer_messages(Call& call) {
  const Descriptor facts = describe(call.integer(0));
  const bool sends = call.number == SYS_sendmmsg;
  timespec* const limit = sends ? nullptr : call.pointer<timespec>(4);
  const unsigned wanted = std::min<unsigned>(call.integer(2), IOV_MAX);
  if (!facts.is_socket() || wanted == 0 || check_time(limit) != 0) return call.pass();
  const SimulatedTime deadline = deadline_in(limit);
  if (sends) before_output(facts);
  SystemCall one = call.with(2, 1).with(4, nullptr);
  long count = 0;
  long result = 0;
  // The kernel looks at the time limit only after each message.
  do {
    one = one.with(1, call.pointer<mmsghdr>(1) + count);
    result = sends ? send_whole(call, one, facts)
                   : Stream(call, facts, POLLIN).start(one, count == 0 ? OnSignal::may_restart : OnSignal::fails);
    if (!sends && (call.integer(3) & MSG_WAITFORONE) != 0) one.words[3] |= MSG_DONTWAIT;
  } while (result > 0 && ++count < wanted && deadline > scheduler->now());
  sends ? after_output(call.integer(0), facts, count) : observe_input(*current, Channel::shared);
  if (limit != nullptr && count != 0) *limit = to_timespec(time_until(deadline));
  return count != 0 ? count : result;
}

long transfer_between(Call& call) {
  const bool is_sendfile = call.number == SYS_sendfile;
  const bool has_offsets = call.number == SYS_splice || call.number == SYS_copy_file_range;
  const int source = call.integer(is_sendfile ? 1 : 0);
  const int sink = call.integer(is_sendfile || call.number == SYS_vmsplice ? 0 : has_offsets ? 2 : 1);
  const Descriptor from = describe(source);
  const Descriptor to = describe(sink);
  const int flags_position = has_offsets ? 5 : 3;
  const bool has_flags = !is_sendfile && call.number != SYS_copy_file_range;
  const bool may_wait = (!has_flags || (call.integer(flags_position) & SPLICE_F_NONBLOCK) == 0) &&
                        (!from.can_block() || is_blocking(source)) && (!to.can_block() || is_blocking(sink));
  SystemCall request = has_flags ? call.with(flags_position, call.integer(flags_position) | SPLICE_F_NONBLOCK) : call;
  const auto attempt = [&] {
    const NonBlocking source_for_now(from.can_block() ? source : -1);
    const NonBlocking sink_for_now(to.can_block() ? sink : -1);
    const long count = system_call(request);
    if (count > 0) scheduler->poll_soon();
    return count;
  };
  before_output(to);
  const bool blocks_on_output = to.kind == Kind::hunts_output && !from.can_block();
  long total = blocks_on_output ? call.pass()
               : may_wait       ? call.retry(-EAGAIN, attempt, OnSignal::may_restart)
                                : attempt();
  // A blocking sendfile to a socket goes on until everything is sent.
  for (long count = total; is_sendfile && may_wait && to.is_socket() && count > 0 && total < call.words[3];) {
    request.words[3] = call.words[3] - total;
    count = call.retry(-EAGAIN, attempt, OnSignal::fails);
    total += std::max(count, 0L);
  }
  observe_input(*current, channel_of(from));
  after_output(sink, to, total);
  return total;
}

long connect_socket(Call& call) {
  const int socket = call.integer(0);
  before_output(describe(socket));
  const bool may_wait = is_blocking(socket);
  bool has_begun = false;
  // Calling connect again reports the result of the first call.
  const auto attempt = [&]() -> long {
    const NonBlocking for_now(socket);
    const long result = call.pass();
    if ((result == 0 || result == -EINPROGRESS) && !std::exchange(has_begun, true))
      note_connection(socket, call.pointer<sockaddr>(1));
    if (result == -EALREADY) note_unanswered_connection();
    if (result == 0) scheduler->poll_soon();
    return may_wait && (result == -EINPROGRESS || result == -EALREADY) ? -EAGAIN : result;
  };
  if (!may_wait) return attempt();
  const std::optional<timespec> timeout = timeout_of(socket, SO_SNDTIMEO);
  const long result = call.retry(-EAGAIN, attempt, timeout ? OnSignal::fails : OnSignal::may_restart,
                                 timeout ? deadline_in(&*timeout) : kNever);
  return result == -ETIMEDOUT && timeout ? (has_begun ? -EINPROGRESS : -EAGAIN) : result;
}

long shut_socket_down(Call& call) {
  before_output(describe(call.integer(0)));
  return call.pass();
}

}  // namespace ringside::hunt
