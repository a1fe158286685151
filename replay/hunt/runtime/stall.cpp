#include "hunt/runtime/stall.hpp"

#include <sys/file.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <cstring>

#include "hunt/runtime/descriptors.hpp"
#include "hunt/runtime/scheduler.hpp"
#include "hunt/runtime/verdict.hpp"

namespace ringside::hunt {
namespace {

constexpr std::uint32_t kSamplesToBeSure = 500;

struct RawCall {
  long number;
  std::array<long, 4> arguments;
};

std::optional<Operation> operation_of(long number) noexcept {
  switch (number) {
    case SYS_futex: return Operation::futex_wait;
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom: return Operation::receive;
    case SYS_write:
    case SYS_writev: return Operation::send;
    case SYS_wait4: return Operation::wait_child;
    case SYS_flock:
    case SYS_fcntl: return Operation::lock;
    default: return std::nullopt;
  }
}

/// Once it is taken for the waiter, the waiter's own call returns at once.
bool try_file_lock(const RawCall& call) noexcept {
  const auto& [descriptor, command, region_of_file, unused] = call.arguments;
  const long result =
      call.number == SYS_flock
          ? system_call(SYS_flock, descriptor, command | LOCK_NB)
          : system_call(SYS_fcntl, descriptor, command == F_SETLKW ? F_SETLK : F_OFD_SETLK, region_of_file);
  return result != -EAGAIN;
}

bool would_go_on(const void* context) noexcept {
  const RawCall& call = *static_cast<const RawCall*>(context);
  const auto& [number, arguments] = call;
  const int descriptor = static_cast<int>(arguments[0]);
  switch (*operation_of(number)) {
    case Operation::receive: return is_ready(descriptor, POLLIN);
    case Operation::send: return is_hunts_output(descriptor) || is_ready(descriptor, POLLOUT);
    case Operation::wait_child: return has_child_to_report(descriptor, static_cast<int>(arguments[2]));
    case Operation::lock: return try_file_lock(call);
    default: return *pointer_to<const volatile int>(arguments[0]) != static_cast<int>(arguments[2]);
  }
}

/// The kernel has set the thread back to its `syscall` instruction, which had left the address after it in rcx.
std::optional<RawCall> interrupted_call(const greg_t* registers) noexcept {
  if (registers[REG_RCX] != registers[REG_RIP] + 2) return std::nullopt;
  if (std::memcmp(pointer_to(registers[REG_RIP]), "\x0F\x05", 2) != 0) return std::nullopt;
  const RawCall call{registers[REG_RAX],
                     {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10]}};
  const long command = call.arguments[1] & FUTEX_CMD_MASK;
  if (call.number == SYS_futex && command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return std::nullopt;
  if (call.number == SYS_fcntl && call.arguments[1] != F_SETLKW && call.arguments[1] != F_OFD_SETLKW)
    return std::nullopt;
  return is_restartable(call.number, call.arguments[3]) ? std::optional(call) : std::nullopt;
}

/// With the top of the stack, where unoptimised code counts a loop's rounds.
std::uint64_t hash_of_state(const ucontext_t& context) noexcept {
  constexpr std::uintptr_t kRedZone = 128;
  std::array<std::uint64_t, 256> stack{};
  const iovec to{stack.data(), sizeof stack};
  const iovec from{pointer_to(context.uc_mcontext.gregs[REG_RSP] - kRedZone), sizeof stack};
  system_call(SYS_process_vm_readv, system_call(SYS_gettid), &to, 1, &from, 1, 0);
  std::uint64_t hash = 0;
  for (const std::uint64_t word : stack) hash = scramble(hash, word);
  for (int index = REG_R8; index <= REG_RIP; ++index) hash = scramble(hash, context.uc_mcontext.gregs[index]);
  for (const _libc_xmmreg& vector : context.uc_mcontext.fpregs->_xmm) {
    for (const std::uint32_t word : vector.element) hash = scramble(hash, word);
  }
  return hash;
}

bool is_surely_spinning(const ucontext_t& context) noexcept {
  static constinit struct {
    std::uint64_t heartbeat;
    std::uint32_t samples;
    List<std::uint64_t, 128> states;
  } seen{};
  if (seen.heartbeat != run().heartbeat) seen = {run().heartbeat};
  const std::uint64_t state = hash_of_state(context);
  if (std::ranges::count(seen.states.all(), state) == 0 && !seen.states.push(state)) seen = {seen.heartbeat};
  return ++seen.samples >= kSamplesToBeSure;
}

void judge_spin() noexcept {
  const bool could_be_ended = run().runnable > 1 || run().next_deadline != kNever || run().polled != 0;
  if (!could_be_ended) end_with_stuck_threads(Verdict::hang);
  give_up("spins with no call, so no other thread can run; add a yield to the loop, or build with -fsanitize=thread");
}

}  // namespace

bool is_restartable(long number, long timeout_argument) noexcept {
  return operation_of(number).has_value() && (number != SYS_futex || timeout_argument == 0);
}

void examine_stall(ucontext_t& context) {
  Thread* const self = scheduled();
  if (self == nullptr) return;
  if (outcome().reason[0] != '\0') give_up(outcome().reason.data());
  const std::optional<RawCall> call = interrupted_call(context.uc_mcontext.gregs);
  if (!call) {
    const Inside inside(*self);
    // A loop of system calls may be making progress in the kernel.
    const bool was_in_kernel = context.uc_mcontext.gregs[REG_RCX] == context.uc_mcontext.gregs[REG_RIP];
    if (!was_in_kernel && is_surely_spinning(context)) judge_spin();
    return;
  }
  if (would_go_on(&*call)) return;
  const int error = errno;
  const Operation operation = *operation_of(call->number);
  const std::array<std::uintptr_t, 2> frame{0, static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP])};
  step(*self, operation, nullptr, {frame.data()});
  if (operation == Operation::receive) note_if_outside(static_cast<int>(call->arguments[0]));
  while (!would_go_on(&*call)) block(*self, {.is_over = would_go_on, .context = &*call});
  errno = error;
}

}  // namespace ringside::hunt
