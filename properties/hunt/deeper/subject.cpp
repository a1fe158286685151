// An optimised program whose bugs need a preemption between calls, or an injected fault: PROGRAM SCENARIO [wrong].
#include "hunt/subject.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <ctime>
#include <mutex>
#include <string>
#include <thread>

namespace {

template <typename Work>
void on_two_threads(Work work) {
  const std::jthread first(work, 0);
  const std::jthread second(work, 1);
}

int session = 7;
std::atomic<int*> current{&session};
int counter = 0;

void reads_twice(bool wrong) {
  const std::jthread closer([] { current.store(nullptr, std::memory_order_release); });
  int* const seen = current.load(std::memory_order_acquire);
  if (seen == nullptr) return;
  const volatile int* const again = wrong ? current.load(std::memory_order_acquire) : seen;  // The second read.
  expect(*again == 7, "the session");
}

void increments(bool wrong) {
  on_two_threads([&](int /*index*/) {
    if (wrong) asm volatile("incl %0" : "+m"(counter));
    if (!wrong) asm volatile("lock incl %0" : "+m"(counter));
  });
  expect(counter == 2, "both increments");
}

// Its waiters count their rounds, so their registers never repeat.
class BackingOffLock {
 public:
  void lock() {
    for (volatile unsigned rounds = 0; is_held_.exchange(true, std::memory_order_acquire);) rounds = rounds + 1;
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};

void counts_under_its_own_lock(bool wrong) {
  BackingOffLock lock;
  on_two_threads([&](int /*index*/) {
    for (int round = 0; round < 3000; ++round) {
      std::unique_lock hold(lock);
      const int seen = counter;
      if (wrong) hold.unlock(), hold.lock();
      counter = seen + 1;
    }
  });
  expect(counter == 6000, "every update");
}

void hands_over_by_spinning(bool wrong) {
  std::atomic<int> turn{0};
  on_two_threads([&](int index) {
    for (int round = index; round < 60; round += 2) {
      while (turn.load(std::memory_order_acquire) != round) continue;
      if (!wrong) counter = round + 1;
      turn.store(round + 1, std::memory_order_release);
      if (wrong) *static_cast<volatile int*>(&counter) = round + 1;
    }
  });
  expect(counter == 60, "the last round's value");
}

void works_until_stopped(bool wrong) {
  std::atomic<bool> is_stopped{false};
  std::atomic<bool> has_result{false};
  std::jthread worker([&] {
    for (volatile long work = 1; !is_stopped;) work = work * 3 + 1;
    has_result = true;
  });
  sleep(5);
  is_stopped = true;
  wrong ? std::this_thread::yield() : worker.join();
  expect(has_result, "a result");
}

std::array<std::atomic<int>, 8> settings;
long rounds_done = 0;
const long progress = eventfd(0, 0);
constexpr eventfd_t kOne = 1;

// Each call reads the same values with the same registers, so it looks like a spin loop, but it makes progress.
[[gnu::noinline]] void work_one_round() {
  // A raw system call: the hook on write() would leave changing counters on the stack, and the rounds would differ.
  long call = SYS_write;
  asm volatile("syscall" : "+a"(call) : "D"(progress), "S"(&kOne), "d"(sizeof kOne) : "rcx", "r11", "memory");
  const int sum = settings[0] + settings[1] + settings[2] + settings[3] + settings[4] + settings[5] + settings[6];
  rounds_done += sum >= 0 ? 1 : 0;
}

[[gnu::noinline]] bool has_rounds_left() { return rounds_done < 2000; }

void repeats_its_work(bool /*wrong*/) {
  std::timed_mutex working;
  std::atomic<bool> has_begun{false};
  const std::jthread worker([&] {
    const std::lock_guard lock(working);
    for (has_begun = true, has_begun.notify_one(); has_rounds_left();) work_one_round();
  });
  for (std::atomic<int>& setting : settings) setting.store(1, std::memory_order_relaxed);
  has_begun.wait(false);
  expect(working.try_lock_for(std::chrono::seconds(5)), "the work to be done in time");
}

void polls_under_a_lock(bool /*wrong*/) {
  std::mutex mutex;
  bool is_done = false;
  const auto poll = [&] {
    std::unique_lock lock(mutex);
    while (!is_done) std::this_thread::yield(), lock.unlock(), lock.lock();
  };
  std::array<std::jthread, 40> pollers;
  for (std::jthread& poller : pollers) poller = std::jthread(poll);
  for (int round = 0; round < 20; ++round) {
    std::this_thread::yield();
    const std::lock_guard lock(mutex);
    is_done = round == 19;
  }
}

// As the Linux Test Project's checkpoints do.
void waits_in_a_mapped_file(bool /*wrong*/) {
  const int file = memfd_create("checkpoint", 0);
  expect(ftruncate(file, sizeof(int)) == 0, "a file");
  void* const word = mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const std::jthread waiter([&] { syscall(SYS_futex, word, FUTEX_WAIT, 0, nullptr); });
  for (int tries = 0; syscall(SYS_futex, word, FUTEX_WAKE, 1) != 1; ++tries, sleep(1)) expect(tries < 5, "a waiter");
}

void writes_after_a_free(bool wrong) {
  std::atomic<volatile long*> shared{static_cast<long*>(std::calloc(8, sizeof(long)))};
  const std::jthread owner([&] { std::free(const_cast<long*>(shared.exchange(nullptr))); });
  volatile long* const block = wrong ? shared.load() : shared.exchange(nullptr);
  if (block != nullptr) block[5] = 1;
}

void races_in_a_plugin(bool wrong) {
  for (int load = 0; load < 2; ++load) {
    void* const plugin = dlopen(RINGSIDE_PLUGIN, RTLD_NOW);
    const auto add = reinterpret_cast<void (*)(int*, bool)>(dlsym(plugin, "add_one"));
    on_two_threads([&](int /*index*/) { add(&counter, wrong && load == 1); });
    dlclose(plugin);
  }
  expect(counter == 4, "each addition");
}

void races_with_its_handler(bool wrong) {
  static volatile std::sig_atomic_t total = 0;
  static volatile std::sig_atomic_t own = 0;
  std::signal(SIGALRM, [](int /*signal*/) { total = total + 1; });
  ualarm(1000, 0);
  volatile std::sig_atomic_t& target = wrong ? total : own;
  const volatile int seen = target;  // Or clang would add in one instruction.
  target = seen + 1;
  usleep(2000);
  expect(total + own == 2, "both additions");
}

void shares_localtime(bool wrong) {
  on_two_threads([&](int index) {
    const std::time_t time = index * 86'400L * 400;
    std::tm own{};
    expect((wrong ? std::gmtime(&time) : gmtime_r(&time, &own))->tm_year == 70 + index, "its own year");
  });
}

void shares_strtok(bool wrong) {
  on_two_threads([&](int index) {
    std::string text = index == 0 ? "a,b" : "c,d";
    char* rest = nullptr;
    const auto next = [&](char* start) { return wrong ? std::strtok(start, ",") : strtok_r(start, ",", &rest); };
    expect(next(text.data()) == text.data() && next(nullptr) == &text[2], "its own words");
  });
}

// The C library converts a time under a lock of its own, and makes no call while it holds that.
void convert_a_time() {
  const std::time_t time = 0;
  std::tm parts{};
  gmtime_r(&time, &parts);
}

void converts_after_a_fork(bool wrong) {
  convert_a_time();
  const std::jthread other(convert_a_time);
  if (fork() == 0) wrong ? convert_a_time() : void(), _exit(0);
  wait(nullptr);
}

void converts_in_a_handler(bool wrong) {
  convert_a_time();
  std::signal(SIGALRM, wrong ? [](int /*signal*/) { convert_a_time(); } : [](int /*signal*/) {});
  ualarm(1000, 0);
  convert_a_time();
  usleep(2000);
}

void waits_once(bool wrong) {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_told = false;
  std::unique_lock lock(mutex);
  std::thread teller([&] {
    const std::lock_guard hold(mutex);
    is_told = true;
    changed.notify_one();
  });
  changed.wait(lock);
  while (!wrong && !is_told) changed.wait(lock);
  expect(is_told, "to have been told");
  teller.join();
}

void starts_a_thread(bool wrong) {
  pthread_t thread{};
  const int error = pthread_create(&thread, nullptr, [](void* nothing) { return nothing; }, nullptr);
  expect(error == 0 || (!wrong && error == EAGAIN), "a thread");
  if (error == 0) pthread_join(thread, nullptr);
}

void allocates(bool wrong) {
  char* const volatile block = static_cast<char*>(std::malloc(10));
  expect(block != nullptr || (!wrong && errno == ENOMEM), "memory");
  std::free(block);
}

void reads_a_stream(bool wrong) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  std::array<char, 16> message{};
  for (std::size_t sent = 0; sent < message.size();) sent += write(ends[0], &message[sent], message.size() - sent);
  std::size_t got = read(ends[1], message.data(), message.size());
  while (!wrong && got < message.size()) got += read(ends[1], &message[got], message.size() - got);
  expect(got == message.size(), "the whole message");
}

// Correct under any injected fault: Linux never makes these reads and writes short, and none of them blocks.
void transfers_whole_messages(bool /*wrong*/) {
  std::array<int, 2> pipe_ends{};
  std::array<int, 2> datagram_ends{};
  expect(pipe(pipe_ends.data()) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, datagram_ends.data()) == 0, "descriptors");
  const int events = eventfd(0, 0);
  const int file = open("file", O_RDWR | O_CREAT, 0600);
  const std::array<std::array<int, 2>, 4> all{
      {pipe_ends, datagram_ends, {events, events}, {open("file", O_RDONLY), file}}};
  for (const auto& [reader, writer] : all) {
    long message = 1;
    expect(write(writer, &message, 8) == 8 && read(reader, &message, 8) == 8, "a whole message");
  }
}

void sleeps(bool wrong) {
  timespec left{0, 1'000'000};
  while (nanosleep(&left, &left) != 0) expect(!wrong && errno == EINTR, "a whole sleep");
}

void times_its_work(bool wrong) {
  const auto seconds = [&] {
    timespec time{};
    clock_gettime(wrong ? CLOCK_REALTIME : CLOCK_MONOTONIC, &time);
    return time.tv_sec;
  };
  const std::time_t start = seconds();
  expect(seconds() >= start, "time to go forward");
}

}  // namespace

int main(int count, char** words) {
  return run_scenario({{"reads_twice", reads_twice},
                       {"increments", increments},
                       {"own_lock", counts_under_its_own_lock},
                       {"spins", hands_over_by_spinning},
                       {"works_until_stopped", works_until_stopped},
                       {"repeats", repeats_its_work},
                       {"polls_under_a_lock", polls_under_a_lock},
                       {"mapped_futex", waits_in_a_mapped_file},
                       {"freed", writes_after_a_free},
                       {"plugin", races_in_a_plugin},
                       {"handler", races_with_its_handler},
                       {"gmtime", shares_localtime},
                       {"strtok", shares_strtok},
                       {"lock_after_fork", converts_after_a_fork},
                       {"lock_in_handler", converts_in_a_handler},
                       {"waits_once", waits_once},
                       {"thread", starts_a_thread},
                       {"allocates", allocates},
                       {"stream", reads_a_stream},
                       {"whole_messages", transfers_whole_messages},
                       {"sleeps", sleeps},
                       {"calendar", times_its_work}},
                      count, words);
}
