#include "scenarios/litmus.hpp"

#include <thread>

namespace ringside::scenarios {
namespace {

using Memory = std::vector<std::atomic<std::int64_t>>;

void perform(const LitmusOperation& operation, Memory& memory, LitmusOutcome& registers) {
  using enum LitmusOperation::Kind;
  if (operation.kind == fence) return std::atomic_thread_fence(operation.order);
  std::atomic<std::int64_t>& location = memory[operation.location];
  if (operation.kind == store) return location.store(operation.value, operation.order);
  std::int64_t seen = operation.expected;
  if (operation.kind == load) seen = location.load(operation.order);
  if (operation.kind == fetch_add) seen = location.fetch_add(operation.value, operation.order);
  if (operation.kind == exchange) seen = location.exchange(operation.value, operation.order);
  if (operation.kind == cas)
    location.compare_exchange_strong(seen, operation.value, operation.order, operation.failure_order);
  registers[operation.target] = seen;
}

}  // namespace

ExploreResult explore_litmus(const LitmusProgram& program, std::set<LitmusOutcome>& outcomes,
                             const ExploreOptions& options) {
  return explore(
      [&] {
        Memory memory(program.locations);
        LitmusOutcome outcome(program.registers);
        std::vector<std::thread> threads;
        threads.reserve(program.threads.size());
        for (const std::vector<LitmusOperation>& operations : program.threads) {
          threads.emplace_back([&] {
            for (const LitmusOperation& operation : operations) perform(operation, memory, outcome);
          });
        }
        for (std::thread& thread : threads) thread.join();
        for (const std::atomic<std::int64_t>& location : memory)
          outcome.push_back(location.load(std::memory_order_relaxed));
        outcomes.insert(outcome);
      },
      options);
}

}  // namespace ringside::scenarios
