#include "explore/run/loops/failed_rounds.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "explore/run/loops/dead_values.hpp"

namespace ringside::explorer {
namespace {

constexpr std::size_t kDeepestState = std::size_t{32} << 10;
constexpr std::size_t kMostArrivals = 64;
constexpr std::size_t kLongestAttempt = 16;
constexpr std::size_t kMostKnown = 200'000;

std::string_view bytes_at(Range range) { return {pointer_to<const char>(range.begin), range.size()}; }

std::uint64_t mixed(std::uint64_t hash, std::uint64_t part) {
  return (hash ^ hash >> 29 ^ part) * 0x9E37'79B9'7F4A'7C15;
}

/// The plain accesses between the thread's last operation that may release and the given operation. They are numbered
/// back from the latest.
struct AccessesBefore {
  AccessesBefore(const Thread& thread, std::size_t operation) : log(thread.rounds) {
    std::size_t since = operation;
    const std::span<const LoopWatch::Record> records = thread.loop.records();
    // What lies further back has left the log, or is too rare to look for.
    while (since != 0 && operation - since < kMostArrivals && !records[since - 1].may_release) --since;
    later = log.accesses_since(operation + 1);
    end = log.accesses_since(since);
  }

  /// Whether one of these accesses races with everything that the given access would race with.
  [[nodiscard]] bool cover(const RoundLog::Access& access) const {
    for (std::size_t ago = later + 1; ago <= end; ++ago) {
      if (log.access_ago(ago).range.covers(access.range) && (log.access_ago(ago).writes || !access.writes)) return true;
    }
    return false;
  }

  const RoundLog& log;
  std::size_t later = 0;  ///< How many came after the operation.
  std::size_t end = 0;
};

bool is_outside_write(const Thread& thread, const RoundLog::Access& access) {
  return access.writes && !stack_of(thread.number).covers(access.range);
}

}  // namespace

void FailedRounds::begin_search() {
  heads_.clear();
  depths_.fill(0);
  known_.clear();
}

// Zeroes the watched stack. Otherwise old bytes in unwritten slots could make two states equal in one run and not in
// another.
void FailedRounds::begin_thread(Thread& thread) const {
  thread.rounds.clear();
  thread.rounds.next_state_begin = 0;
  thread.rounds.expected = {};
  const std::size_t depth = depths_[thread.number];
  if (depth != 0) std::memset(pointer_to(stack_of(thread.number).end - depth), 0, depth);
}

void FailedRounds::note_access(Thread& thread, Range range, Touch touch) {
  RoundLog& log = thread.rounds;
  RoundLog::Access access{range, 0, static_cast<std::uint32_t>(thread.loop.records().size()), changes_memory(touch)};
  if (is_outside_write(thread, access) && !log.arrivals.empty()) {
    if (touch != Touch::write || range.size() > sizeof access.before) return log.forget_arrivals();
    std::memcpy(&access.before, pointer_to(range.begin), range.size());
  }
  if (log.accesses.size() != RoundLog::kKeptAccesses) log.accesses.emplace_back();
  log.accesses[log.access_count++ % RoundLog::kKeptAccesses] = access;
}

bool FailedRounds::only_reads(const LoopWatch::Record& record) const {
  const Event& event = graph_[record.event];
  if (!is_atomic_or_fence(event.operation.action) || event.is_write() || record.reply.is_spurious) return false;
  return !record.reply.wrote || effect_of(event.operation, event.value, 0).written == event.value;
}

void FailedRounds::copy_state_at_a_head(Thread& thread) const {
  RoundLog& log = thread.rounds;
  const Round records = thread.loop.records();
  const bool made_progress = !log.arrivals.empty() && !only_reads(records.back()) && !records.back().reply.is_spurious;
  if (made_progress || log.arrivals.size() == kMostArrivals) log.forget_arrivals();
  if (!is_head(thread.number, thread.pending.pc, log.state.size())) return;
  const std::span<const char> stack = thread.fiber.stack_in_use();
  const std::span<const CallStack::Frame> frames = thread.calls.frames();
  log.arrivals.push_back({records.size(), range_of(stack.data(), stack.size()), log.stacks.size(), log.frames.size(),
                          frames.size(), thread.clock_readings, thread.random_state, thread.holds.size()});
  log.stacks.append(stack.data(), stack.size());
  log.frames.insert(log.frames.end(), frames.begin(), frames.end());
}

bool FailedRounds::watch(ThreadNumber thread, Address head, std::size_t depth) {
  if (is_head(thread, head, depth)) return true;
  if (std::ranges::count(heads_, head) == 0) heads_.push_back(head);
  depths_[thread] = std::max(depths_[thread], depth);
  ++changes_;
  return false;
}

const RoundLog::Arrival* FailedRounds::arrival_before(const Thread& thread, Round round) {
  const RoundLog& log = thread.rounds;
  const std::size_t first = thread.loop.records().size() - round.size();
  const std::size_t depth = round.front().depth;
  if (depth == 0 || depth > kDeepestState) return nullptr;
  if (!watch(thread.number, graph_[round.front().event].operation.pc, depth)) {
    outcome_.run_again();
    return nullptr;
  }
  const auto arrival = std::ranges::find(log.arrivals, first, &RoundLog::Arrival::operations);
  const bool is_usable = arrival != log.arrivals.end() && arrival->clock_readings == thread.clock_readings &&
                         arrival->random_state == thread.random_state && arrival->holds == thread.holds.size() &&
                         log.accesses_since(first + 1) != RoundLog::kKeptAccesses;
  return is_usable ? &*arrival : nullptr;
}

bool FailedRounds::differs_only_in_dead_values(const Thread& thread, std::string_view other_state) {
  const RoundLog& log = thread.rounds;
  const std::string_view state = bytes_at(log.state);
  if (state == other_state) return true;
  const bool is_expected_private = stack_of(thread.number).covers(log.expected) &&
                                   !memory_.has_conflict_since(log.expected, true, thread.number, {});
  for (std::size_t offset = 0; offset < state.size(); offset += sizeof(Address)) {
    if (std::memcmp(&state[offset], &other_state[offset], sizeof(Address)) == 0) continue;
    const Address word = log.state.begin + offset;
    Liveness::ByteMask changed = 0;
    for (std::size_t byte = 0; byte < sizeof(Address); ++byte) {
      const Range range{word + byte, word + byte + 1};
      // A shared variable may be on this thread's stack. Bytes that another thread wrote are no part of this thread's
      // state.
      if (state[offset + byte] != other_state[offset + byte] &&
          !(thread.visited_stack.covers(range) && memory_.has_conflict_since(range, false, thread.number, {})))
        changed |= static_cast<Liveness::ByteMask>(1U << byte);
    }
    if (changed != 0 &&
        (log.hook_frame == 0 || !is_dead(log.hook_frame, word, changed, is_expected_private ? log.expected : Range{})))
      return false;
  }
  return true;
}

bool FailedRounds::is_unchanged_since(const Thread& thread, const RoundLog::Arrival& arrival) {
  const RoundLog& log = thread.rounds;
  for (std::size_t ago = log.accesses_since(arrival.operations + 1); ago != 0; --ago) {
    if (is_outside_write(thread, log.access_ago(ago))) return false;
  }
  return arrival.stack.size() == thread.fiber.stack_in_use().size() &&
         differs_only_in_dead_values(thread, log.bytes_at(arrival, log.state));
}

bool FailedRounds::hide_accesses(const Thread& thread, Round round, std::span<const Speculation::Access> kept) {
  using enum HiddenAccesses::Conflict;
  const RoundLog& log = thread.rounds;
  const AccessesBefore before(thread, thread.loop.records().size() - round.size());
  const Event& first = graph_[round.front().event];
  hidden_.clear();
  for (std::size_t ago = 1; ago <= before.later; ++ago) {
    const RoundLog::Access& access = log.access_ago(ago);
    const auto covers_it = [&](const Speculation::Access& other) {
      return other.range.covers(access.range) && (other.writes || !access.writes);
    };
    const bool is_in_a_dead_frame = Range{stack_of(thread.number).begin, log.state.begin}.covers(access.range);
    if (is_in_a_dead_frame || before.cover(access) || std::ranges::any_of(kept, covers_it)) continue;
    // To find the races of such a write, HiddenAccesses would have to be told of every read.
    if (is_outside_write(thread, access)) return false;
    hidden_.emplace_back(access.range, access.writes ? write : plain_access);
  }
  for (const LoopWatch::Record& record : round) {
    const Operation& operation = graph_[record.event].operation;
    if (operation.size != 0 && operation.address != first.operation.address)
      hidden_.emplace_back(Range{operation.address, operation.address + operation.size}, any_access);
  }
  HiddenAccesses& all = memory_.hidden_accesses();
  if (!hidden_.empty() && !all.may_hide_in(first.operation.pc)) return false;
  for (const auto& [range, kind] : hidden_)
    all.note_hidden(range, kind, thread.number, first.index, first.operation.pc);
  return true;
}

bool FailedRounds::is_idle(Thread& thread, Round round) {
  if (round.empty() || !std::ranges::all_of(round, [&](const auto& record) { return only_reads(record); }))
    return false;
  const RoundLog::Arrival* const arrival = arrival_before(thread, round);
  if (arrival == nullptr || !is_unchanged_since(thread, *arrival) || !hide_accesses(thread, round, {})) return false;
  if (round.size() == 1 && !round[0].reply.wrote && known_.size() < kMostKnown && hides_no_race(thread)) {
    const std::string_view state = thread.rounds.bytes_at(*arrival, thread.rounds.state);
    known_.insert(with_value(key_before(thread, arrival->operations, state), round[0].reply.seen));
  }
  return true;
}

FailedRounds::Round FailedRounds::last_attempt(const Thread& thread) const {
  const Round records = thread.loop.records();
  if (records.size() < 2 || records.back().may_release || records.back().reply.wrote) return {};
  const Event& last = graph_[records.back().event];
  bool closes_a_loop = false;
  for (std::size_t length = 1; length <= std::min(records.size(), kLongestAttempt); ++length) {
    const LoopWatch::Record& record = records[records.size() - length];
    const Event& event = graph_[record.event];
    if (!only_reads(record)) break;
    if (length != 1 && event.location == last.location && event.operation.action == Action::load) {
      const bool may_stand_in = event.order == last.order || is_weaker(event.order, last.order);
      const bool is_whole = event.operation.part_size == 0 && last.operation.part_size == 0;
      return closes_a_loop && may_stand_in && is_whole && event.value != last.value ? records.last(length) : Round{};
    }
    closes_a_loop |= event.step.site == thread.site_of(thread.next_kind);
  }
  return {};
}

bool FailedRounds::is_retried(Thread& thread, Round attempt) {
  // The logs of a critical section and of streaming stores would be changed by the speculative run, and are not
  // restored.
  if (attempt.empty() || thread.section.mutex != 0 || !thread.streaming_stores.empty()) return false;
  const Operation& load = graph_[attempt.front().event].operation;
  if (load.is_x86 || load.is_racy || thread.pending.is_x86 || thread.racy.any_open) return false;
  const RoundLog::Arrival* const arrival = arrival_before(thread, attempt);
  return arrival != nullptr &&
         speculation_.reaches_same_operation(thread, *arrival, attempt.back().reply.seen, depths_[thread.number]) &&
         differs_only_in_dead_values(thread, speculation_.state()) &&
         hide_accesses(thread, attempt, speculation_.accesses());
}

void FailedRounds::stop(Thread& thread, Loop kind) const {
  const Round round = kind == Loop::idle ? thread.loop.last_round() : last_attempt(thread);
  if (round.empty()) return;
  thread.loop.mark_failed(round.size());
  thread.status = Thread::Status::spinning;
}

Loop FailedRounds::judge(Thread& thread) {
  if (!outcome_.is_running() || thread.status != Thread::Status::ready || thread.rounds.state.size() == 0)
    return Loop::unknown;
  Loop kind = Loop::idle;
  if (!is_idle(thread, thread.loop.last_round()))
    kind = outcome_.is_running() && is_retried(thread, last_attempt(thread)) ? Loop::retried : Loop::unknown;
  if (kind != Loop::unknown) stop(thread, kind);
  return kind;
}

bool FailedRounds::hides_no_race(const Thread& thread) {
  const AccessesBefore before(thread, thread.loop.records().size() - 1);
  for (std::size_t ago = 1; ago <= before.later; ++ago) {
    const RoundLog::Access& access = thread.rounds.access_ago(ago);
    if (!before.cover(access)) return false;
  }
  return true;
}

void FailedRounds::note_retry(const Thread& thread) {
  const RoundLog& log = thread.rounds;
  const std::size_t depth = log.state.size();
  if (!outcome_.is_running() || depth == 0 || depth > kDeepestState || !watch(thread.number, thread.pending.pc, depth))
    return;
  const RoundLog::Arrival* const arrival = arrival_before(thread, thread.loop.records().last(1));
  if (arrival == nullptr || known_.size() >= kMostKnown || !is_unchanged_since(thread, *arrival) ||
      !hides_no_race(thread))
    return;
  const std::uint64_t key = key_before(thread, arrival->operations, log.bytes_at(*arrival, log.state));
  known_.insert(~with_value(key, thread.loop.records().back().reply.seen));
}

std::uint64_t FailedRounds::key_before(const Thread& thread, std::size_t operation, std::string_view state) {
  const std::hash<std::string_view> hash;
  std::uint64_t key = mixed(hash(state), thread.loop.signature() + thread.number);
  const AccessesBefore before(thread, operation);
  for (std::size_t ago = before.later + 1; ago <= before.end; ++ago) {
    const RoundLog::Access& access = thread.rounds.access_ago(ago);
    key = mixed(mixed(key, access.range.begin * 2 + (access.writes ? 1 : 0)), hash(bytes_at(access.range)));
  }
  return key;
}

std::uint64_t FailedRounds::key_of(const Thread& thread) const {
  return is_head(thread.number, thread.pending.pc, thread.rounds.state.size()) && memory_.may_read_any_value(thread)
             ? key_before(thread, thread.loop.records().size(), bytes_at(thread.rounds.state))
             : 0;
}

std::uint64_t FailedRounds::with_value(std::uint64_t key, Value seen) {
  return mixed(mixed(key, static_cast<std::uint64_t>(seen)), static_cast<std::uint64_t>(seen >> 64));
}

}  // namespace ringside::explorer
