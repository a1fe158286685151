#include "explore/run/traps.hpp"

#include <cxxabi.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "explore/run/execution.hpp"

namespace ringside::explorer {
namespace {

constexpr std::array kFatalSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
constexpr int kWatchdogSeconds = 10;

std::array<struct sigaction, NSIG> previous_actions;
std::terminate_handler previous_terminate = nullptr;
std::uint64_t last_heartbeat = 0;

int watchdog_signal() { return SIGRTMAX - 1; }

// Finds the thread by its stack pointer. `current_thread` is null if a bad pointer faults inside a hook, or in a
// static's initialiser.
Thread* interrupted_thread(void* context) {
  const Address stack_pointer = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RSP];
  current_thread = nullptr;
  return kBodySpace.contains(stack_pointer) ? Runtime::current().threads().find(owner_of(stack_pointer)) : nullptr;
}

void on_fatal_signal(int signal, siginfo_t* details, void* context) {
  Thread* const thread = interrupted_thread(context);
  if (thread == nullptr) {
    sigaction(signal, &previous_actions[signal], nullptr);
    raise(signal);
    return;
  }
  const Address address = address_of(details->si_addr);
  const Address stack = stack_of(thread->number).begin;
  std::string message = signal == SIGABRT ? "abort() was called" : strsignal(signal);
  if (signal == SIGSEGV) message = fmt::format("a bad pointer was used ({:#x})", address);
  if (signal == SIGSEGV && Range{stack - 16 * kMebibyte, stack}.contains(address))
    message = "the stack of 8 MiB overflowed";
  Runtime::current().memory().heap().distrust_pages();
  Runtime::current().fail_here(*thread, Verdict::crash, message, "crashes");
}

void on_watchdog(int /*signal*/, siginfo_t* /*details*/, void* /*context*/) {
  const std::uint64_t heartbeat = Execution::instance().threads().heartbeat();
  if (std::exchange(last_heartbeat, heartbeat) != heartbeat) return;
  Thread* const stuck = std::exchange(current_thread, nullptr);
  if (stuck == nullptr && initialising_thread == nullptr) return;
  Thread& thread = stuck != nullptr ? *stuck : *initialising_thread;
  Runtime::current().fail_here(
      thread, Verdict::error,
      fmt::format("a thread did nothing that the explorer can see for {} s: it loops without touching memory, or is "
                  "stuck in code that is not instrumented",
                  kWatchdogSeconds),
      "is stuck");
}

std::string escaped_exception() {
  const std::unique_ptr<char, decltype(&std::free)> type(
      abi::__cxa_demangle(abi::__cxa_current_exception_type()->name(), nullptr, nullptr, nullptr), std::free);
  std::string name = type ? type.get() : "an exception";
  try {
    throw;
  } catch (const std::exception& error) {
    return fmt::format("{}: {}", name, error.what());
  } catch (...) {
    return name;
  }
}

[[noreturn]] void on_terminate() {
  Thread* const thread = current_thread != nullptr ? std::exchange(current_thread, nullptr) : initialising_thread;
  if (thread == nullptr) {
    previous_terminate();
    std::abort();
  }
  if (std::current_exception())
    Runtime::current().fail_here(*thread, Verdict::exception, escaped_exception(), "throws");
  Runtime::current().fail_here(*thread, Verdict::crash,
                               "std::terminate was called, as when a std::thread is destroyed without a join",
                               "terminates");
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  // The handler leaves by switching fibers, so the signal must not stay blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, &previous_actions[signal]);
}

}  // namespace

Traps::Traps(bool with_watchdog) : signal_stack_(std::size_t{128} << 10) {
  const stack_t stack{.ss_sp = signal_stack_.data(), .ss_size = signal_stack_.size()};
  sigaltstack(&stack, &previous_stack_);
  for (const int signal : kFatalSignals) handle(signal, on_fatal_signal);
  handle(watchdog_signal(), on_watchdog);
  previous_terminate = std::set_terminate(on_terminate);
  if (with_watchdog) watchdog_ = start_watchdog();
}

std::optional<timer_t> Traps::start_watchdog() {
  sigevent alarm{};
  alarm.sigev_notify = SIGEV_THREAD_ID;
  alarm.sigev_signo = watchdog_signal();
  alarm._sigev_un._tid = gettid();
  timer_t timer{};
  if (timer_create(CLOCK_MONOTONIC, &alarm, &timer) != 0) return std::nullopt;
  const itimerspec period{{kWatchdogSeconds, 0}, {kWatchdogSeconds, 0}};
  timer_settime(timer, 0, &period, nullptr);
  return timer;
}

Traps::~Traps() {
  if (watchdog_) timer_delete(*watchdog_);
  std::set_terminate(previous_terminate);
  sigaction(watchdog_signal(), &previous_actions[watchdog_signal()], nullptr);
  for (const int signal : kFatalSignals) sigaction(signal, &previous_actions[signal], nullptr);
  sigaltstack(&previous_stack_, nullptr);
}

}  // namespace ringside::explorer
