#include "scenarios/litmus.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>

namespace ringside::scenarios {
namespace {

using enum LitmusOperation::Kind;

template <typename Value>
struct Shared {
  explicit Shared(const LitmusProgram& program) : words(program.locations), registers(program.registers) {}

  std::vector<std::atomic<Value>> words;
  LitmusOutcome registers;
  std::array<std::mutex, LitmusProgram::kObjects - 1> mutexes;
  std::shared_mutex last_lock;
  std::array<std::condition_variable, LitmusProgram::kObjects> conditions;
  std::array<volatile int, LitmusProgram::kObjects> plain{};
};

template <typename Value>
Value read_once(const LitmusOperation& operation, std::atomic<Value>& word) {
  const Value value = static_cast<Value>(operation.value);
  Value seen = static_cast<Value>(operation.expected);
  if (operation.kind == load) return word.load(operation.order);
  if (operation.kind == fetch_add) return word.fetch_add(value, operation.order);
  if (operation.kind == exchange) return word.exchange(value, operation.order);
  word.compare_exchange_strong(seen, value, operation.order, operation.failure_order);
  return seen;
}

template <typename Value>
std::int64_t read_in_rounds(const LitmusOperation& operation, std::atomic<Value>& word) {
  for (std::int64_t failed_rounds = 0;;) {
    const Value seen = read_once(operation, word);
    if (seen == operation.expected || failed_rounds + 1 == operation.most_rounds) return seen + 10 * failed_rounds;
    if (operation.most_rounds != LitmusOperation::kWithoutEnd) ++failed_rounds;
  }
}

template <typename Value>
[[gnu::noinline]] std::int64_t retry(const LitmusOperation operation, Shared<Value>& shared) {
  std::atomic<Value>& word = shared.words[operation.location];
  const std::atomic<Value>& next_word = shared.words[(operation.location + 1) % shared.words.size()];
  const auto begin_attempt = [&](Value first) {
    if (first == operation.expected) require(shared.plain[0] < 2, "it holds 0 or 1");
  };
  const auto add_to = [&](Value& seen) {
    begin_attempt(seen);
    return word.compare_exchange_strong(seen, static_cast<Value>(seen + operation.value), operation.order,
                                        operation.failure_order);
  };
  if (operation.kind == cas_loop) {
    for (Value seen = word.load(operation.load_order);;) {
      if (add_to(seen)) return seen;
    }
  }
  while (operation.kind == reload_loop) {
    if (Value seen = word.load(operation.load_order); add_to(seen)) return seen;
  }
  while (true) {
    const Value first = word.load(operation.load_order);
    begin_attempt(first);
    const Value second = next_word.load(operation.failure_order);
    if (word.load(operation.failure_order) == first) return 10 * first + second;
  }
}

template <typename Value>
void use_lock(const LitmusOperation& operation, Shared<Value>& shared, bool& is_reader) {
  if (operation.value != LitmusProgram::kObjects - 1) {
    std::mutex& mutex = shared.mutexes.at(operation.value);
    return operation.kind == unlock ? mutex.unlock() : mutex.lock();
  }
  if (operation.kind == unlock) return is_reader ? shared.last_lock.unlock_shared() : shared.last_lock.unlock();
  is_reader = operation.kind == lock_shared;
  return is_reader ? shared.last_lock.lock_shared() : shared.last_lock.lock();
}

void wait_on(std::condition_variable& condition, std::mutex& held) {
  std::unique_lock guard(held, std::adopt_lock);
  condition.wait(guard);  // NOLINT(bugprone-spuriously-wake-up-functions): the program has any loop.
  guard.release();
}

template <typename Value>
void run_thread(const std::vector<LitmusOperation>& operations, Shared<Value>& shared) {
  bool is_reader = false;
  for (std::size_t next = 0; next < operations.size(); ++next) {
    const LitmusOperation& operation = operations[next];
    const std::int64_t value = operation.value;
    switch (operation.kind) {
      case load:
      case fetch_add:
      case exchange:
      case cas: shared.registers[operation.target] = read_in_rounds(operation, shared.words[operation.location]); break;
      case cas_loop:
      case reload_loop:
      case snapshot: shared.registers[operation.target] = retry(operation, shared); break;
      case store: shared.words[operation.location].store(static_cast<Value>(value), operation.order); break;
      case fence: std::atomic_thread_fence(operation.order); break;
      case jump: next += shared.registers[operation.target] == operation.expected ? value - 1 : 0; break;
      case lock:
      case lock_shared:
      case unlock: use_lock(operation, shared, is_reader); break;
      case wait: wait_on(shared.conditions.at(value), shared.mutexes[0]); break;
      case notify_one: shared.conditions.at(value).notify_one(); break;
      case notify_all: shared.conditions.at(value).notify_all(); break;
      case plain_read: require(shared.plain.at(value) < 2, "it holds 0 or 1"); break;
      case plain_write: shared.plain.at(value) = 1; break;
      case futex_wait:
        syscall(SYS_futex, &shared.words[operation.location], FUTEX_WAIT, operation.expected, nullptr);
        break;
      case futex_wake:
        syscall(SYS_futex, &shared.words[operation.location], FUTEX_WAKE, value == 1 ? 1 : INT_MAX);
        break;
    }
  }
}

template <typename Value>
void run_program(const LitmusProgram& program, std::set<LitmusOutcome>& outcomes) {
  Shared<Value> shared(program);
  std::vector<std::thread> threads;
  threads.reserve(program.threads.size());
  for (const std::vector<LitmusOperation>& operations : program.threads) {
    if (threads.empty() || threads.size() == program.twins) detail::start_twins(threads.size() < program.twins);
    threads.emplace_back([&] { run_thread(operations, shared); });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::atomic<Value>& word : shared.words) shared.registers.push_back(word.load(std::memory_order_relaxed));
  outcomes.insert(shared.registers);
}

}  // namespace

ExploreResult explore_litmus(const LitmusProgram& program, std::set<LitmusOutcome>& outcomes,
                             const ExploreOptions& options) {
  // A futex is a word of 32 bits.
  const bool has_futex = std::ranges::any_of(program.threads, [](const std::vector<LitmusOperation>& thread) {
    return std::ranges::count(thread, futex_wait, &LitmusOperation::kind) != 0;
  });
  const auto run = has_futex ? run_program<std::int32_t> : run_program<std::int64_t>;
  return explore([&] { run(program, outcomes); }, options);
}

}  // namespace ringside::scenarios
