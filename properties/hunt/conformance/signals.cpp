// Sending signals, their handlers, masks and stacks.
#include <sys/wait.h>
#include <ucontext.h>

#include <csetjmp>

#include "hunt/conformance/transcript.hpp"

namespace {

long current_mask() {
  long mask = 0;
  RAW(rt_sigprocmask, SIG_BLOCK, nullptr, &mask, 8);
  return mask;
}

/// Includes SIGSYS and SIGSEGV, which the hunt uses itself.
void masks_and_actions() {
  for (const int signal : {SIGUSR1, SIGSYS, SIGSEGV, SIGABRT}) {
    const sigset_t set = set_of(signal);
    long pending = 0;
    struct sigaction action{};
    sigaction(signal, nullptr, &action), SHOW(action.sa_handler == SIG_DFL), handle(signal, SA_RESETHAND);
    CALL(rt_sigprocmask, SIG_BLOCK, &set, nullptr, 8), raise(signal), CALL(rt_sigpending, &pending, 8), SHOW(pending),
        SHOW(current_mask());
    CALL(rt_sigprocmask, SIG_UNBLOCK, &set, nullptr, 8), SHOW(signals_handled), sigaction(signal, nullptr, &action),
        SHOW(action.sa_handler == SIG_DFL);
    action.sa_handler = [](int /*signal*/) { SHOW(current_mask()); };
    action.sa_mask = set_of(SIGSEGV);
    action.sa_flags = 0;
    sigaction(signal, &action, nullptr), raise(signal), SHOW(current_mask());
  }
  const long all[4]{-1};
  CALL(rt_sigprocmask, 9, all, nullptr, 8), CALL(rt_sigprocmask, SIG_BLOCK, bad_address, nullptr, 8),
      CALL(rt_sigaction, SIGKILL, all, nullptr, 8);
  CALL(rt_sigprocmask, SIG_SETMASK, all, nullptr, 8), SHOW(current_mask());
}

void every_way_to_send() {
  const sigset_t set = set_of(SIGRTMIN);
  siginfo_t details{};
  siginfo_t sent{.si_code = SI_QUEUE};
  const int own = getpid();
  sigprocmask(SIG_BLOCK, &set, nullptr);
  // si_code is negated because SHOW prints errno beside -1, and errno is unspecified after a successful call.
  const auto receive = [&] { CALL(rt_sigtimedwait, &set, &details, nullptr, 8), SHOW(-details.si_code); };
  ONCE_BLOCKED(RAW(kill, own, SIGRTMIN)), receive();
  ONCE_BLOCKED(RAW(tkill, own, SIGRTMIN)), receive();
  ONCE_BLOCKED(RAW(tgkill, own, own, SIGRTMIN)), receive();
  ONCE_BLOCKED(RAW(rt_sigqueueinfo, own, SIGRTMIN, &sent)), receive();
  ONCE_BLOCKED(RAW(rt_tgsigqueueinfo, own, own, SIGRTMIN, &sent)), receive();
  if (const long process = RAW(pidfd_open, own, 0); process > 0)
    ONCE_BLOCKED(RAW(pidfd_send_signal, process, SIGRTMIN, nullptr, 0)), receive();
  CALL(rt_sigtimedwait, &set, nullptr, &kMoment, 8), handle(SIGUSR1, SA_RESTART), SIGNALLED,
      CALL(rt_sigtimedwait, &set, nullptr, &kHour, 8);
  for (const int value : {1, 2, 3}) sigqueue(own, SIGRTMIN, {value});
  handle(SIGRTMIN);
  const sigset_t none{};
  CALL(rt_sigsuspend, &none, 8), SHOW(signals_handled), SHOW(current_mask()), sigprocmask(SIG_UNBLOCK, &set, nullptr),
      SHOW(last_signal.si_int), SHOW(signals_handled);
}

sigjmp_buf recovery;
char other_stack[1 << 16];

void faults_and_stacks() {
  stack_t stack{.ss_sp = other_stack, .ss_size = sizeof other_stack};
  CALL(sigaltstack, &stack, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int /*signal*/) {
    stack_t now{};
    CALL(sigaltstack, nullptr, &now), SHOW(now.ss_flags);
    siglongjmp(recovery, 1);
  };
  sigaction(SIGSEGV, &action, nullptr), sigaction(SIGUSR1, &action, nullptr);
  if (sigsetjmp(recovery, 1) == 0) *static_cast<volatile int*>(bad_address) = 1;
  if (sigsetjmp(recovery, 1) == 0) raise(SIGUSR1);
  SHOW(current_mask()), CALL(sigaltstack, nullptr, &stack), SHOW(stack.ss_flags);
  // A handler that calls rt_sigreturn itself instead of returning.
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int /*signal*/, siginfo_t* /*details*/, void* context) {
    sigaddset(&static_cast<ucontext_t*>(context)->uc_sigmask, SIGSYS);
    asm volatile("mov %0, %%rsp; syscall" : : "r"(context), "a"(SYS_rt_sigreturn) : "memory");
  };
  sigaction(SIGUSR2, &action, nullptr), raise(SIGUSR2), SHOW(current_mask());
}

void stops_and_kills() {
  int status = 0;
  for (const int signal : {SIGTERM, SIGKILL, SIGABRT}) {
    const pid_t child = fork();
    if (child == 0) raise(SIGSTOP), pause();
    waitpid(child, &status, WUNTRACED), SHOW(status), kill(child, SIGCONT), waitpid(child, &status, WCONTINUED),
        SHOW(status);
    kill(child, SIGSTOP), waitpid(child, &status, WUNTRACED), SHOW(status);
    kill(child, signal), kill(child, SIGCONT), waitpid(child, &status, 0), SHOW(WTERMSIG(status));
  }
}

}  // namespace

std::span<const Scenario> signal_scenarios() {
  static constexpr Scenario kAll[]{{"masks_and_actions", masks_and_actions},
                                   {"every_way_to_send", every_way_to_send},
                                   {"faults_and_stacks", faults_and_stacks},
                                   {"stops_and_kills", stops_and_kills}};
  return kAll;
}
