#include "record/signal_relay.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace ringside::record {
namespace {

std::atomic<pid_t> running_child{0};
pid_t witness = 0;
int witness_socket = -1;

[[noreturn]] void be_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");
  dup2(socket, 0);
  closefrom(1);
  for (int number = 0; recv(0, &number, sizeof number, MSG_WAITALL) == sizeof number;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    const timespec briefly{.tv_sec = 0, .tv_nsec = 2'000'000};
    const bool has_it = sigtimedwait(&wanted, nullptr, &briefly) == number;
    send(0, &has_it, sizeof has_it, MSG_NOSIGNAL);
  }
  _exit(0);
}

void relay(int number, siginfo_t* details, void* /*context*/) {
  const pid_t child = running_child;
  if (child == 0 || number == SIGCHLD) return;
  const int error = errno;
  bool went_to_group = false;
  send(witness_socket, &number, sizeof number, MSG_NOSIGNAL);
  recv(witness_socket, &went_to_group, sizeof went_to_group, 0);
  if (details->si_pid != child && (!went_to_group || getpgid(child) != getpgrp())) kill(child, number);
  errno = error;
}

}  // namespace

void start_relaying_signals(pid_t child) {
  struct sigaction action{};
  action.sa_sigaction = relay;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigset_t before;
  sigprocmask(SIG_SETMASK, &action.sa_mask, &before);
  std::array<int, 2> sockets{};
  witness = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0 ? fork() : -1;
  if (witness < 0) throw std::system_error(errno, std::generic_category(), "cannot start the command");
  if (witness == 0) be_witness(sockets[1]);
  close(sockets[1]);
  witness_socket = sockets[0];
  running_child = child;
  // SIGCHLD only ends the recorder's sleep.
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCHLD})
    sigaction(number, &action, nullptr);
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) sigaction(number, &action, nullptr);
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

void stop_relaying_signals() noexcept {
  if (running_child.exchange(0) == 0) return;
  close(witness_socket);
  waitpid(witness, nullptr, 0);
}

}  // namespace ringside::record
