// Carries out generated calls on four descriptors and three signals. A ticking timer ends any call that blocks.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdio>
#include <string_view>

#include "hunt/conformance/transcript.hpp"

namespace {

constexpr int kFirstDescriptor = 20;

struct GeneratedCall {
  [[nodiscard]] bool is(std::string_view wanted) const { return wanted == name; }
  [[nodiscard]] int descriptor() const { return kFirstDescriptor + subject % 4; }
  [[nodiscard]] int other_descriptor() const { return kFirstDescriptor + other % 4; }
  [[nodiscard]] int signal() const { return subject % 3 == 0 ? SIGUSR1 : subject % 3 == 1 ? SIGRTMIN : SIGSYS; }
  /// Small enough for a socket's buffer not to matter, or too large for a pipe's.
  [[nodiscard]] std::size_t size() const { return variant == 7 ? 70'000 : variant * 2; }

  char name[16];
  int subject;
  int other;
  int variant;
};

long place(int made, int descriptor) {
  dup2(made, descriptor);
  return close(made);
}

long make(const GeneratedCall& call) {
  if (call.is("eventfd")) return place(eventfd(0, call.variant % 2 * EFD_SEMAPHORE), call.descriptor());
  if (call.is("timer")) return place(timerfd_create(call.variant % 2, 0), call.descriptor());
  if (call.is("file")) return place(open("file", O_CREAT | O_RDWR, 0600), call.descriptor());
  const Ends ends = call.is("pipe") ? make_pipe() : make_sockets(call.variant % 2 == 0 ? SOCK_STREAM : SOCK_DGRAM);
  return place(ends.in, call.descriptor()) + place(ends.out, call.other_descriptor());
}

long transfer(const GeneratedCall& call) {
  static char source[70'000]{1};
  static char sink[sizeof source];
  // An odd `other` makes the raw system call, which is trapped. An even one uses the C library's hooked function.
  if (call.is("write"))
    return call.other % 2 != 0 ? RAW(write, call.descriptor(), source, call.size())
                               : write(call.descriptor(), source, call.size());
  const long count = call.other % 2 != 0 ? RAW(read, call.descriptor(), sink, call.size())
                                         : read(call.descriptor(), sink, call.size());
  return count > 0 ? 1000 * count + sink[0] : count;
}

long arm(const GeneratedCall& call) {
  const itimerspec setting{call.other % 2 != 0 ? kHour : timespec{}, call.variant % 3 == 0   ? timespec{}
                                                                     : call.variant % 3 == 1 ? kHour
                                                                                             : timespec{0, 1000}};
  itimerspec old{};
  if (timerfd_settime(call.descriptor(), 0, &setting, &old) != 0) return -1;
  for (pollfd entry{call.descriptor(), POLLIN, 0}; setting.it_value.tv_nsec != 0 && poll(&entry, 1, -1) != 1;) continue;
  return old.it_interval.tv_sec + (old.it_value.tv_sec != 0 ? 1 : 0);
}

long look_for_events(const GeneratedCall& call) {
  static const int set = epoll_create1(0);
  pollfd entry{call.descriptor(), static_cast<short>(call.variant % 2 == 0 ? POLLIN : POLLOUT), 0};
  epoll_event events[8]{{EPOLLIN | (call.variant % 2 == 0 ? 0U : EPOLLET), {}}};
  if (call.is("epoll")) epoll_ctl(set, EPOLL_CTL_ADD, call.descriptor(), events);
  long result = 0;
  // Retry on EINTR, since it depends on timing whether the timer's signal interrupts the call.
  do result = call.is("poll") ? poll(&entry, 1, 0) : epoll_wait(set, events, 8, 0);
  while (result < 0 && errno == EINTR);
  return 100 * result + entry.revents;
}

long use_signal(const GeneratedCall& call) {
  const sigset_t set = set_of(call.signal());
  if (call.is("action"))
    return call.variant % 3 == 0 ? std::signal(call.signal(), SIG_IGN) == SIG_IGN : (handle(call.signal()), 0);
  if (call.is("mask")) return sigprocmask(call.variant % 2 == 0 ? SIG_BLOCK : SIG_UNBLOCK, &set, nullptr);
  if (call.is("raise")) return call.variant % 2 == 0 ? raise(call.signal()) : kill(getpid(), call.signal());
  if (call.is("sigwait")) return sigwaitinfo(&set, nullptr);
  // Unblock one signal besides SIGALRM. POSIX does not order several, and the hunt may deliver them unlike Linux.
  sigset_t others{};
  sigfillset(&others), sigdelset(&others, call.signal()), sigdelset(&others, SIGALRM);
  return sigsuspend(&others);
}

/// Waits for the child to exit, so that its effects come before the next call in every schedule.
long run_child(const GeneratedCall& call) {
  const pid_t child = fork();
  if (child == 0) {
    if (call.variant % 3 == 0) kill(getppid(), call.signal());
    if (call.variant % 3 == 1) send(call.descriptor(), "ab", 2, MSG_DONTWAIT);
    _exit(call.variant % 3 == 2 ? raise(SIGTERM) : call.other);
  }
  siginfo_t details{};
  while (waitid(P_PID, child, &details, WEXITED | WNOWAIT) != 0) continue;
  return details.si_status;
}

long carry_out(const GeneratedCall& call) {
  int status = 0;
  if (call.is("write") || call.is("read")) return transfer(call);
  if (call.is("close")) return close(call.descriptor());
  if (call.is("dup")) return dup2(call.descriptor(), call.other_descriptor());
  if (call.is("unblock")) return fcntl(call.descriptor(), F_SETFL, call.variant % 2 * O_NONBLOCK);
  if (call.is("shutdown")) return shutdown(call.descriptor(), call.variant % 3);
  if (call.is("poll") || call.is("epoll")) return look_for_events(call);
  if (call.is("arm")) return arm(call);
  if (call.is("child")) return run_child(call);
  if (call.is("wait")) return wait(&status) < 0 ? -1 : status;
  const bool makes = call.is("pipe") || call.is("sockets") || call.is("eventfd") || call.is("timer") || call.is("file");
  if (!makes) return use_signal(call);
  const long result = make(call);
  return call.other < 4 ? result : result + fcntl(call.descriptor(), F_SETFL, O_NONBLOCK);
}

}  // namespace

void run_generated_calls() {
  for (const int signal : {SIGUSR1, SIGRTMIN, SIGSYS, SIGPIPE}) handle(signal);
  struct sigaction tick{};
  tick.sa_handler = [](int /*signal*/) {};
  sigaction(SIGALRM, &tick, nullptr);
  const itimerval often{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);
  FILE* const calls = std::fopen("../calls", "re");
  for (GeneratedCall call{};
       std::fscanf(calls, "%15s %d %d %d", call.name, &call.subject, &call.other, &call.variant) == 4;) {
    show(call.name, carry_out(call));
    show("  handled", signals_handled);
  }
  alarm(0);
}
