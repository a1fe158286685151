#include "explore/run/loop_prober.hpp"

#include <algorithm>
#include <chrono>
#include <string>

namespace ringside::explorer {
namespace {

using Cycle = std::span<const LoopWatch::Record>;

constexpr std::uint32_t kOperationsOfFirstProbe = 4'000'000;
constexpr std::uint32_t kRoundsOfLaterProbes = 300;
// The simulated clock speeds up in a loop, so after this many readings any deadline has passed.
constexpr std::uint32_t kMostClockReadings = 20'000;
constexpr std::chrono::seconds kLongestProbe{5};

}  // namespace

void LoopProber::begin_search() {
  counting_spins_.clear();
  cut_a_long_loop_ = false;
}

Loop LoopProber::run_rounds(Thread& thread) {
  const Cycle cycle = thread.loop.cycle();
  const std::uint64_t loop = cycle.front().signature;
  const std::uint32_t rounds = counting_spins_.contains(loop)
                                   ? kRoundsOfLaterProbes
                                   : kOperationsOfFirstProbe / static_cast<std::uint32_t>(cycle.size());
  const std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::now() + kLongestProbe;
  const std::uint32_t readings_before = thread.clock_readings;
  std::string state;
  std::string previous_state;
  for (std::uint32_t round = 1; round <= rounds; ++round) {
    for (const LoopWatch::Record& record : cycle) {
      if (!outcome_.is_running() || thread.loop.signature() != record.signature) return Loop::bounded;
      thread.reply = record.reply;
      threads_.resume(thread);
    }
    if (round <= kRoundsOfLaterProbes && outcome_.is_running()) {
      state.assign(thread.fiber.stack_in_use().begin(), thread.fiber.stack_in_use().end());
      state += std::to_string(thread.clock_readings);
      for (const auto& [address, before] : overwritten_) state += *pointer_to<char>(address);
      if (state == previous_state) return Loop::spins;
      state.swap(previous_state);
    } else if (thread.clock_readings - readings_before > kMostClockReadings ||
               (round % 4096 == 0 && std::chrono::steady_clock::now() > deadline)) {
      break;
    }
  }
  if (!outcome_.is_running() || thread.loop.signature() != loop) return Loop::bounded;
  counting_spins_.insert(loop);
  return Loop::spins;
}

Loop LoopProber::probe(Thread& thread) {
  const Operation pending = thread.pending;
  overwritten_.clear();
  activity_ = Activity::probing;
  const Loop verdict = run_rounds(thread);
  activity_ = Activity::none;
  if (verdict == Loop::bounded) {
    outcome_.run_again();
    return verdict;
  }
  for (const auto& [address, before] : overwritten_) *pointer_to<char>(address) = before;
  thread.pending = pending;
  thread.status = Thread::Status::spinning;
  return verdict;
}

void LoopProber::note_access(const Thread& thread, Range range, Touch touch) {
  if (touch != Touch::write || stack_of(thread.number).contains(range.begin)) return;
  for (Address byte = range.begin; byte < range.end; ++byte) overwritten_.try_emplace(byte, *pointer_to<char>(byte));
}

// A bounded loop that only reads may be too long to explore. Its remaining rounds all get the values of its last one.
void LoopProber::skip_long_loop(Thread& thread) {
  const Cycle cycle = thread.loop.cycle();
  if (std::ranges::any_of(cycle, [](const LoopWatch::Record& record) { return record.reply.wrote; })) return;
  cut_a_long_loop_ = true;
  activity_ = Activity::skipping;
  for (std::size_t next = 0; outcome_.is_running() && thread.status == Thread::Status::ready &&
                             thread.loop.signature() == cycle[next].signature;
       next = (next + 1) % cycle.size()) {
    thread.reply = cycle[next].reply;
    threads_.resume(thread);
  }
  activity_ = Activity::none;
  thread.in_bounded_loop = false;
  thread.loop.arrive();
}

}  // namespace ringside::explorer
