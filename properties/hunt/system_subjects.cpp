// Descriptors, signals and processes.
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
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

class Listener {
 public:
  Listener() {
    socklen_t size = sizeof address_;
    expect(
        bind(socket_, address(), size) == 0 && listen(socket_, 1) == 0 && getsockname(socket_, address(), &size) == 0,
        "a port");
  }

  int connect_client() {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    expect(connect(client, address(), sizeof address_) == 0, "a connection");
    return client;
  }

  [[nodiscard]] int accept_client() const { return accept(socket_, nullptr, nullptr); }

 private:
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&address_); }

  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

// When wrong, it assumes that one read returns a whole message.
void message_in_two_parts(bool wrong) {
  Listener listener;
  const std::jthread client([&] {
    const int server = listener.connect_client();
    expect(send(server, "ab", 2, 0) + send(server, "cd", 2, 0) == 4, "two sends");
  });
  std::array<char, 4> message{};
  expect(recv(listener.accept_client(), message.data(), 4, wrong ? 0 : MSG_WAITALL) == 4, "the whole message");
}

void expect_byte_within_a_second(int descriptor) {
  pollfd entry{descriptor, POLLIN, 0};
  char byte = 0;
  expect(poll(&entry, 1, 1000) == 1 && read(descriptor, &byte, 1) == 1, "a byte in time");
}

// In this scenario and the next, the kernel needs real time to deliver the bytes, but a simulated timeout needs none.
void small_packets(bool /*wrong*/) {
  Listener listener;
  const int client = listener.connect_client();
  const int server = listener.accept_client();
  for (int round = 0; round < 20; ++round) {
    // Nagle's algorithm holds the second packet until the first is acknowledged, and that acknowledgement is delayed.
    expect(write(client, "a", 1) + write(client, "b", 1) == 2, "a request");
    expect_byte_within_a_second(server);
    expect_byte_within_a_second(server);
    expect(write(server, "c", 1) == 1, "a reply");
    expect_byte_within_a_second(client);
  }
}

void terminal_lines(bool /*wrong*/) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  expect(unlockpt(terminal) == 0, "a terminal");
  const int line = open(ptsname(terminal), O_RDWR | O_NOCTTY);
  for (int round = 0; round < 20; ++round) {
    expect(write(terminal, "\n", 1) == 1, "a line");
    expect_byte_within_a_second(line);
  }
}

// The hunt pins its threads and changes their policy, which they must not see.
void reads_back_its_processors(bool /*wrong*/) {
  cpu_set_t set{};
  expect(sched_getaffinity(0, sizeof set, &set) == 0 && CPU_COUNT(&set) >= 2, "several processors");
  CPU_CLR(0, &set);
  expect(pthread_setaffinity_np(pthread_self(), sizeof set, &set) == 0, "a new affinity");
  std::thread([&] {
    cpu_set_t inherited{};
    expect(sched_getaffinity(0, sizeof inherited, &inherited) == 0 && CPU_EQUAL(&inherited, &set), "the same set");
    expect(sched_getcpu() != 0 && sched_getscheduler(0) == SCHED_OTHER, "an allowed processor, and the usual policy");
  }).join();
}

// The reader blocks inside the C library.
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

// When wrong, the signal can arrive between the test of the flag and sigsuspend().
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

void waits_for_file_locks(bool /*wrong*/) {
  const auto hold_both = [] {
    const int file = open("locked", O_CREAT | O_RDWR, 0600);
    struct flock whole{.l_type = F_WRLCK};
    expect(flock(file, LOCK_EX) == 0 && sleep(1) == 0 && flock(file, LOCK_UN) == 0, "the first lock");
    expect(fcntl(file, F_OFD_SETLKW, &whole) == 0 && sleep(5) == 0 && close(file) == 0, "the second lock");
  };
  const std::time_t start = std::time(nullptr);
  std::jthread other(hold_both);
  hold_both();
  other.join();
  expect(std::time(nullptr) - start == 11, "one hold after the other");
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

// Its child leaves the process group, and appends its process id to the file `daemons`.
void leaves_a_daemon(bool wrong) {
  if (fork() == 0) {
    setsid();
    std::ofstream("daemons", std::ios::app) << getpid() << '\n';
    pause();
  }
  sleep(1);
  if (!wrong) return;
  for (;;) std::this_thread::yield();
}

}  // namespace

Scenarios system_scenarios() {
  return {{"event-loop", event_loop},
          {"socket", message_in_two_parts},
          {"packets", small_packets},
          {"terminal", terminal_lines},
          {"processors", reads_back_its_processors},
          {"pipe", more_than_a_pipe_holds},
          {"timers", hourly_timer},
          {"signal", lost_signal},
          {"processes", two_processes},
          {"children", children_of_every_kind},
          {"file-locks", waits_for_file_locks},
          {"input", reads_its_input},
          {"fails-once", fails_once},
          {"daemon", leaves_a_daemon}};
}

int main(int count, char** words) {
  Scenarios scenarios = thread_scenarios();
  scenarios.merge(system_scenarios());
  scenarios.merge(kernel_scenarios());
  scenarios.merge(verdict_scenarios());
  return run_scenario(scenarios, count, words);
}
