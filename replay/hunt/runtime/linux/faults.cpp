#include "hunt/runtime/linux/faults.hpp"

#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <climits>

#include "interpose/module.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int __cxa_thread_atexit_impl(void (*)(void*), void*, void*);

namespace ringside::hunt {
namespace {

constinit bool is_in_main = false;

/// The fewest bytes that the call may be cut to, or 0 if it must be whole.
std::size_t shortest_transfer(const Call& call, Descriptor facts, bool is_input) noexcept {
  const int descriptor = call.integer(0);
  if (facts.is_socket()) {
    const bool has_flags = call.number == SYS_recvfrom || call.number == SYS_sendto;
    const bool is_plain = !has_flags || (call.integer(3) & (MSG_WAITALL | MSG_OOB)) == 0;
    return is_plain && option_of(descriptor, SOL_SOCKET, SO_TYPE) == SOCK_STREAM ? 1 : 0;
  }
  if (facts.kind != Descriptor::Kind::pipe) return 0;
  // Up to PIPE_BUF bytes are written in one piece, and a read takes all that is there.
  int waiting = 0;
  if (is_input) system_call(SYS_ioctl, descriptor, FIONREAD, &waiting);
  return !is_input || waiting > PIPE_BUF ? PIPE_BUF : 0;
}

}  // namespace

SystemCall perhaps_shortened(const Call& call, Descriptor facts, bool is_input) noexcept {
  if (!scheduler->may_inject(Fault::Kind::short_transfer)) return call;
  const bool is_vector = call.number == SYS_readv || call.number == SYS_writev;
  const bool has_one_buffer =
      call.number == SYS_read || call.number == SYS_write || call.number == SYS_recvfrom || call.number == SYS_sendto;
  const std::size_t least = is_vector || has_one_buffer ? shortest_transfer(call, facts, is_input) : 0;
  if (least == 0) return call;
  if (is_vector) {
    const bool can_stop_after_the_first =
        call.size(2) > 1 && can_read(call.pointer<iovec>(1)) && call.pointer<iovec>(1)->iov_len >= least;
    return can_stop_after_the_first && scheduler->inject(*current, Fault::Kind::short_transfer) != 0 ? call.with(2, 1)
                                                                                                     : SystemCall(call);
  }
  if (call.size(2) <= least) return call;
  const std::uint32_t way = scheduler->inject(*current, Fault::Kind::short_transfer, 3);
  const std::array<std::size_t, 4> sizes{call.size(2), least, std::max(call.size(2) / 2, least), call.size(2) - 1};
  return call.with(2, sizes[way]);
}

bool does_allocation_fail(Task& self, std::uintptr_t code) noexcept {
  constexpr std::uintptr_t kLengthOfThreadAtexit = 256;
  // The C library ends the process if it has no memory for a thread's own variables.
  const bool is_fatal = interpose::load_address_of(pointer_to(code)) == getauxval(AT_BASE) ||
                        code - reinterpret_cast<std::uintptr_t>(__cxa_thread_atexit_impl) < kLengthOfThreadAtexit;
  return is_in_main && !is_fatal && scheduler->inject(self, Fault::Kind::no_memory) != 0;
}

void note_start_of_main() noexcept { is_in_main = true; }

}  // namespace ringside::hunt
