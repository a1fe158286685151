#include "explore/run/loops/loop_prober.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ringside::explorer {
namespace {

using Cycle = std::span<const LoopWatch::Record>;

// A probe is bounded by counts and never by time, so that its verdict is the same on every machine.
constexpr std::uint32_t kMostOperations = 4'000'000;
constexpr std::uint64_t kMostAccesses = 40'000'000;
// The simulated clock speeds up in a loop, so after this many readings any deadline has passed.
constexpr std::uint32_t kMostClockReadings = 20'000;
constexpr Address kMostAllocated = 256 * kMebibyte;
constexpr std::uint32_t kComparedRounds = 600;

bool writes(Cycle cycle) {
  return std::ranges::any_of(cycle, [](const LoopWatch::Record& record) { return record.reply.wrote; });
}

}  // namespace

void LoopProber::begin_search() {
  memo_.clear();
  cut_a_long_loop_ = cut_a_counting_spin_ = false;
}

std::uint64_t LoopProber::key_of(const Thread& thread) const {
  std::uint64_t key = 0;
  const auto mix = [&](Value part) {
    key = (key ^ key >> 29 ^ static_cast<std::uint64_t>(part)) * 0x9E37'79B9'7F4A'7C15 +
          static_cast<std::uint64_t>(part >> 64);
  };
  for (const LoopWatch::Record& record : thread.loop.cycle()) {
    mix(record.signature);
    mix(record.reply.seen);
    mix(record.reply.variant * 2U + (record.reply.wrote ? 1 : 0));
  }
  for (const std::uint64_t part : {static_cast<std::uint64_t>(thread.clock_ns), std::uint64_t{thread.clock_shift},
                                   std::uint64_t{thread.clock_readings}, thread.random_state,
                                   heap_.top_of(thread.number), address_of(thread.fiber.stack_in_use().data())})
    mix(part);
  return key;
}

std::string LoopProber::state_of(const Thread& thread) const {
  std::string state(thread.fiber.stack_in_use().begin(), thread.fiber.stack_in_use().end());
  const auto add = [&](const void* word) { state.append(static_cast<const char*>(word), sizeof(std::uint64_t)); };
  const std::uint64_t readings = thread.clock_readings;
  add(&readings);
  add(&thread.random_state);
  for (const Touched& touched : touched_) {
    if (touched.is_written) add(pointer_to(touched.granule));
  }
  return state;
}

LoopProber::Finding LoopProber::run_rounds(Thread& thread) {
  const Cycle cycle = thread.loop.cycle();
  const std::uint32_t readings_before = thread.clock_readings;
  const auto has_left = [&](const LoopWatch::Record& record) {
    return !outcome_.is_running() || thread.loop.signature() != record.signature;
  };
  // The earlier state is renewed after 1, 2, 4... rounds, which finds a cycle of any length (Brent, 1980).
  std::string earlier_state;
  for (std::uint32_t round = 1; round * cycle.size() <= kMostOperations; ++round) {
    for (const LoopWatch::Record& record : cycle) {
      if (has_left(record)) return Finding::ends;
      ++operations_;
      thread.reply = record.reply;
      threads_.resume(thread);
    }
    if (round <= kComparedRounds && !has_left(cycle.front())) {
      std::string state = state_of(thread);
      if (state == earlier_state) return round == 2 ? Finding::repeats_exactly : Finding::repeats_after_a_while;
      if (std::has_single_bit(round)) earlier_state = std::move(state);
    }
    if (thread.clock_readings - readings_before > kMostClockReadings || accesses_ > kMostAccesses ||
        heap_.top_of(thread.number) - new_blocks_.begin > kMostAllocated)
      break;
  }
  return has_left(cycle.front()) ? Finding::ends : Finding::only_counts;
}

LoopProber::Finding LoopProber::run_and_remember(Thread& thread, std::uint64_t key) {
  const std::span<const char> stack = thread.fiber.stack_in_use();
  std::string stack_before(stack.begin(), stack.end());
  const Finding finding = run_rounds(thread);
  if (finding == Finding::ends || finding == Finding::repeats_exactly) return finding;
  // The loop can read its own frames without calling a hook, so they are inputs as a whole. It reaches outer frames
  // only through pointers, and those accesses are in `touched_`.
  const Address top = thread.calls.top_of_frame_since(graph_.count_of(thread.number) - 1);
  stack_before.resize(std::min<std::size_t>(stack.size(), top - address_of(stack.data())));
  std::vector<ProbeMemo::Input> inputs{{address_of(stack.data()), std::move(stack_before)}};
  for (const Touched& touched : touched_) {
    if (!own_stack_.contains(touched.granule) || touched.granule >= top)
      inputs.push_back(
          {touched.granule, std::string(reinterpret_cast<const char*>(&touched.before), sizeof touched.before)});
  }
  memo_.add(key, std::move(inputs));
  cut_a_counting_spin_ |= finding == Finding::only_counts;
  return finding;
}

Loop LoopProber::probe(Thread& thread) {
  const Operation pending = thread.pending;
  touched_.clear();
  places_.clear();
  accesses_ = operations_ = 0;
  own_stack_ = stack_of(thread.number);
  new_blocks_ = {heap_.top_of(thread.number), heap_of(thread.number).end};
  const std::uint64_t key = key_of(thread);
  activity_ = Activity::probing;
  const bool ends = !memo_.has(key) && run_and_remember(thread, key) == Finding::ends;
  activity_ = Activity::none;
  if (ends) {
    outcome_.run_again();
    return operations_ >= kMostRecordedRepeats && !writes(thread.loop.cycle()) ? Loop::lengthy : Loop::bounded;
  }
  for (const Touched& touched : touched_) {
    if (touched.is_written) *pointer_to<std::uint64_t>(touched.granule) = touched.before;
  }
  thread.pending = pending;
  thread.status = Thread::Status::spinning;
  return Loop::spins;
}

void LoopProber::note_access(Range range, Touch touch) {
  accesses_ += 1 + range.size() / Shadow::kGranule;
  if (new_blocks_.contains(range.begin)) return;
  for (Address granule = range.begin & ~(Shadow::kGranule - 1); granule < range.end; granule += Shadow::kGranule) {
    const std::uint64_t before = *pointer_to<std::uint64_t>(granule);
    const auto [place, is_new] = places_.try_emplace(granule, touched_.size());
    if (is_new) touched_.push_back({granule, before, false});
    touched_[place->second].is_written |= changes_memory(touch);
  }
}

// A bounded loop that only reads may be too long to explore. Its remaining rounds all get the values of its last one.
void LoopProber::skip_long_loop(Thread& thread) {
  const Cycle cycle = thread.loop.cycle();
  if (writes(cycle)) return;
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
  thread.rounds.clear();
  thread.loop.arrive();
}

}  // namespace ringside::explorer
