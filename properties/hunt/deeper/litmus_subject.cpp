// Runs the litmus program in the file `program` once, and appends its outcome to `outcomes`. It calls ThreadSanitizer's
// interface as instrumented code would, since its memory orders are not known when it is compiled.
#include <cstdint>
#include <fstream>
#include <thread>
#include <vector>

#include "models/litmus_program.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
long __tsan_atomic64_load(const volatile void* word, int order);
void __tsan_atomic64_store(volatile void* word, long value, int order);
long __tsan_atomic64_fetch_add(volatile void* word, long value, int order);
long __tsan_atomic64_exchange(volatile void* word, long value, int order);
long __tsan_atomic64_compare_exchange_val(volatile void* word, long expected, long value, int order, int failure_order);
void __tsan_atomic_thread_fence(int order);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

using Kind = ringside::models::LitmusOperation::Kind;

struct Operation {
  std::size_t thread;
  int kind;
  std::size_t location;
  std::size_t target;
  long value;
  long expected;
  int order;
  int failure_order;
};

void carry_out(const Operation& operation, long* word, long& result) {
  switch (static_cast<Kind>(operation.kind)) {
    case Kind::load: result = __tsan_atomic64_load(word, operation.order); break;
    case Kind::store: __tsan_atomic64_store(word, operation.value, operation.order); break;
    case Kind::fetch_add: result = __tsan_atomic64_fetch_add(word, operation.value, operation.order); break;
    case Kind::exchange: result = __tsan_atomic64_exchange(word, operation.value, operation.order); break;
    case Kind::cas:
      result = __tsan_atomic64_compare_exchange_val(word, operation.expected, operation.value, operation.order,
                                                    operation.failure_order);
      break;
    default: __tsan_atomic_thread_fence(operation.order);
  }
}

}  // namespace

int main() {
  std::ifstream program("program");
  std::size_t thread_count = 0;
  std::size_t register_count = 0;
  std::size_t location_count = 0;
  program >> thread_count >> register_count >> location_count;
  std::vector<Operation> operations;
  for (Operation next{}; program >> next.thread >> next.kind >> next.location >> next.target >> next.value >>
                         next.expected >> next.order >> next.failure_order;)
    operations.push_back(next);

  // The registers, and then the locations.
  std::vector<long> words(register_count + location_count + 1);
  std::vector<std::thread> threads(thread_count);
  for (std::size_t thread = 0; thread < thread_count; ++thread) {
    threads[thread] = std::thread([&, thread] {
      for (const Operation& operation : operations) {
        if (operation.thread == thread)
          carry_out(operation, &words[register_count + operation.location], words[operation.target]);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::ofstream outcomes("outcomes", std::ios::app);
  for (std::size_t word = 0; word < register_count + location_count; ++word) outcomes << words[word] << ' ';
  outcomes << '\n';
}
