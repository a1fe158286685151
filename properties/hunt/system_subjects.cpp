// Descriptors, signals and processes.
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "hunt/subject.hpp"

namespace {

// When wrong, it clears the wake-up after it takes the work, and so can swallow the next.
void event_loop(bool wrong) {
  const int events = epoll_create1(0);
  const int wake_up = eventfd(0, EFD_NONBLOCK);
  epoll_event watched{EPOLLIN, {}};
  epoll_ctl(events, EPOLL_CTL_ADD, wake_up, &watched);
  std::atomic<int> posted{0};
  const std::jthread loop([&] {
    eventfd_t count = 0;
    for (int done = 0; done < 2;) {
      epoll_wait(events, &watched, 1, -1);
      if (!wrong) eventfd_read(wake_up, &count);
      done += posted.exchange(0);
      if (wrong) eventfd_read(wake_up, &count);
    }
  });
  for (int post = 0; post < 2; ++post) ++posted, eventfd_write(wake_up, 1);
}

// When wrong, it takes one read for a whole message.
void message_in_two_parts(bool wrong) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  sockaddr* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  expect(bind(listener, generic, size) == 0 && listen(listener, 1) == 0 && getsockname(listener, generic, &size) == 0,
         "a port");
  const std::jthread client([&] {
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    expect(connect(server, generic, size) == 0 && send(server, "ab", 2, 0) + send(server, "cd", 2, 0) == 4,
           "a connection");
  });
  std::array<char, 4> message{};
  expect(recv(accept(listener, nullptr, nullptr), message.data(), 4, wrong ? 0 : MSG_WAITALL) == 4,
         "the whole message");
}

// The reader blocks inside the C library, where no hook is.
void more_than_a_pipe_holds(bool /*wrong*/) {
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0, "a pipe");
  std::vector<char> sent(200'000, 'x');
  const std::jthread writer([&] {
    expect(std::cmp_equal(write(ends[1], sent.data(), sent.size()), sent.size()), "a whole write");
    close(ends[1]);
  });
  std::vector<char> received(sent.size() + 1);
  expect(std::fread(received.data(), 1, received.size(), fdopen(ends[0], "r")) == sent.size(), "every byte");
}

void hourly_timer(bool /*wrong*/) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const itimerspec hourly{{3600, 0}, {3600, 0}};
  const std::time_t start = std::time(nullptr);
  const std::jthread starter([&] { timerfd_settime(timer, 0, &hourly, nullptr); });
  pollfd entry{timer, POLLIN, 0};
  expect(poll(&entry, 1, 1000) == 0 && poll(&entry, 1, -1) == 1, "a timeout, and then the timer");
  sleep(2 * 3600 + 1);
  std::uint64_t count = 0;
  expect(read(timer, &count, sizeof count) == sizeof count && count == 3, "three hours");
  std::signal(SIGALRM, [](int /*signal*/) {});
  alarm(60);
  expect(sleep(3600) != 0 && std::time(nullptr) - start == 3 * 3600 + 61, "the alarm");
}

volatile std::sig_atomic_t has_signal = 0;

// When wrong, the signal can come between the look and the pause.
void lost_signal(bool wrong) {
  std::signal(SIGUSR1, [](int /*signal*/) { has_signal = 1; });
  sigset_t own{};
  sigaddset(&own, SIGUSR1);
  std::atomic<bool> is_ready{false};
  std::jthread waiter([&] {
    sigset_t before;
    pthread_sigmask(wrong ? SIG_UNBLOCK : SIG_BLOCK, &own, &before);
    is_ready = true;
    while (has_signal == 0) sigsuspend(&before);
  });
  while (!is_ready) std::this_thread::yield();
  pthread_kill(waiter.native_handle(), SIGUSR1);
}

void two_processes(bool wrong) {
  struct Shared {
    pthread_mutex_t mutex;
    int total;
  };
  Shared& shared =
      *static_cast<Shared*>(mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(&shared.mutex, &attributes);
  const pid_t child = fork();
  pthread_mutex_lock(&shared.mutex);
  const int seen = shared.total;
  if (wrong) pthread_mutex_unlock(&shared.mutex), pthread_mutex_lock(&shared.mutex);
  shared.total = seen + 1;
  pthread_mutex_unlock(&shared.mutex);
  if (child == 0) _exit(5);
  int status = 0;
  expect(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5 && shared.total == 2, "both updates");
}

void children_of_every_kind(bool /*wrong*/) {
  expect(WEXITSTATUS(std::system("sleep 3600; exit 4")) == 4, "the shell's status");
  FILE* const output = popen("echo a | tr a b", "r");
  expect(std::fgetc(output) == 'b' && pclose(output) == 0, "the pipeline's output");
  for (const int signal : {SIGTERM, SIGKILL}) {
    const pid_t child = fork();
    if (child == 0) pause();
    int status = 0;
    expect(kill(child, signal) == 0 && wait(&status) == child && WTERMSIG(status) == signal, "a killed child");
  }
}

void reads_its_input(bool /*wrong*/) {
  char byte = 0;
  expect(read(STDIN_FILENO, &byte, 1) == 1 && byte == 'x', "an x");
}

void fails_once(bool /*wrong*/) {
  const bool has_run = std::ifstream("has-run").is_open();
  std::ofstream("has-run") << "yes";
  expect(has_run, "a file from an earlier run");
}

// Its child leaves the process group, and says who it is.
void leaves_a_daemon(bool wrong) {
  if (fork() == 0) {
    setsid();
    std::ofstream("daemons", std::ios::app) << getpid() << '\n';
    pause();
  }
  sleep(1);
  while (wrong) std::this_thread::yield();
}

}  // namespace

Scenarios system_scenarios() {
  return {{"event-loop", event_loop},
          {"socket", message_in_two_parts},
          {"pipe", more_than_a_pipe_holds},
          {"timers", hourly_timer},
          {"signal", lost_signal},
          {"processes", two_processes},
          {"children", children_of_every_kind},
          {"input", reads_its_input},
          {"fails-once", fails_once},
          {"daemon", leaves_a_daemon}};
}

int main(int count, char** words) {
  Scenarios scenarios = thread_scenarios();
  scenarios.merge(system_scenarios());
  return run_scenario(scenarios, count, words);
}
