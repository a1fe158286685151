// The C library and the sanitizer's interface, in a build with -fsanitize=thread.
#include <regex.h>
#include <sanitizer/tsan_interface.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <string>
#include <thread>

#include "hunt/subject.hpp"

int statistic = 0;
int balance = 0;

[[gnu::noinline]] void add_to(int& total) { ++total; }
[[gnu::noinline]] void count_a_hit() {
  add_to(statistic);
  asm volatile("");  // No tail call: the frame is what a suppression names.
}

namespace {

std::array<char, 16> text{"abc"};
std::array<char, 16> other_text{"abc"};
volatile long sink = 0;
volatile std::size_t three = 3;

/// When wrong, the other thread's write to `text` races with the call.
void race_with(bool wrong, void (*call)()) {
  std::jthread writer([] { text[0] = 'a'; });
  if (!wrong) writer.join();
  call();
}

void frees_a_condition(bool wrong) {
  pthread_cond_t* const condition = static_cast<pthread_cond_t*>(std::calloc(1, sizeof(pthread_cond_t)));
  std::jthread notifier(pthread_cond_signal, condition);
  if (!wrong) notifier.join();
  sink = sink + 1;
  std::free(condition);
}

void closes_what_is_replaced(bool wrong) {
  const int copy = dup(STDOUT_FILENO);
  std::jthread replacer(dup2, STDOUT_FILENO, copy);
  wrong ? static_cast<void>(sleep(1)) : replacer.join();
  close(copy);
}

// The C library closes the descriptor itself, and the other thread then gets its number.
void reuses_a_descriptor(bool /*wrong*/) {
  const std::jthread reader([] {
    FILE* const file = std::fopen("/dev/null", "re");
    sink = read(fileno(file), text.data(), 1);
    std::fclose(file);
  });
  sleep(1);
  close(dup(STDOUT_FILENO));
}

void waits_at_a_new_barrier(bool wrong) {
  static pthread_barrier_t barrier;
  std::jthread maker(pthread_barrier_init, &barrier, nullptr, 1);
  wrong ? static_cast<void>(sleep(1)) : maker.join();
  pthread_barrier_wait(&barrier);
}

void counts_under_a_streams_lock(bool wrong) {
  const auto count = [&] {
    flockfile(stdout), wrong ? funlockfile(stdout) : void(), add_to(balance), wrong ? void() : funlockfile(stdout);
  };
  const std::jthread other(count);
  count();
}

// When wrong, it goes on after a try that has failed.
void tries_an_annotated_lock(bool wrong) {
  static int lock = 0;
  const std::jthread other([] { balance = 1, __tsan_mutex_pre_unlock(&lock, 0), __tsan_mutex_post_unlock(&lock, 0); });
  sleep(1);
  __tsan_mutex_pre_lock(&lock, __tsan_mutex_try_lock);
  __tsan_mutex_post_lock(&lock, __tsan_mutex_try_lock | (wrong ? __tsan_mutex_try_lock_failed : 0), 0);
  sink = balance;
}

void is_ordered_by_the_library(bool /*wrong*/) {
  static sem_t posted;
  static std::array<int, 2> ends{};
  sem_init(&posted, 0, 0), socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data());
  std::thread([] {
    mmsghdr message{};
    statistic = 1, sem_post(&posted), balance = 1, sendmmsg(ends[1], &message, 1, 0);
    static const std::string destroyed_at_exit(100, 'a');
    pause();
  }).detach();
  for (int value = 0; value == 0; sem_getvalue(&posted, &value)) sleep(1);
  expect(statistic == 1 && recv(ends[0], text.data(), 1, 0) == 0 && balance == 1, "both writes");
}

void gets_current_versions(bool /*wrong*/) {
  regex_t pattern;
  regmatch_t only_the_first{0, 1};
  regcomp(&pattern, "b", 0);
  expect(regexec(&pattern, "ab", 1, &only_the_first, REG_STARTEND) == REG_NOMATCH, "a regexec that knows REG_STARTEND");
  expect(realpath(".", nullptr) != nullptr && std::atexit([] { __tsan_flush_memory(); }) == 0, "realpath and atexit");
}

// The statistic always races. When wrong, so does the balance, in the same function.
void has_a_known_race(bool wrong) {
  const auto work = [&] { count_a_hit(), wrong ? add_to(balance) : void(); };
  const std::jthread other(work);
  work();
}

}  // namespace

Scenarios library_scenarios() {
  return {
      {"memcmp",
       [](bool wrong) { race_with(wrong, [] { sink = std::memcmp(text.data(), other_text.data(), three); }); }},
      {"strcpy", [](bool wrong) { race_with(wrong, [] { std::strcpy(text.data(), other_text.data()); }); }},  // NOLINT
      {"snprintf",
       [](bool wrong) {
         race_with(wrong, [] { std::snprintf(other_text.data(), three, "%.1f%.2s", 1.0, text.data()); });
       }},
      {"write", [](bool wrong) { race_with(wrong, [] { sink = write(STDOUT_FILENO, text.data(), 1); }); }},
      {"freed-condition", frees_a_condition},
      {"dup2", closes_what_is_replaced},
      {"reused-descriptor", reuses_a_descriptor},
      {"new-barrier", waits_at_a_new_barrier},
      {"stream-lock", counts_under_a_streams_lock},
      {"try-lock", tries_an_annotated_lock},
      {"library-order", is_ordered_by_the_library},
      {"versions", gets_current_versions},
      {"known-race", has_a_known_race}};
}
