#include "explore/run/loops/idle_rounds.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <string_view>

namespace ringside::explorer {
namespace {

constexpr std::size_t kDeepestState = std::size_t{32} << 10;
constexpr std::size_t kMostSnapshots = 64;
constexpr std::size_t kMostKnown = 200'000;

std::string_view bytes_at(Range range) { return {pointer_to<const char>(range.begin), range.size()}; }

std::uint64_t mixed(std::uint64_t hash, std::uint64_t part) {
  return (hash ^ hash >> 29 ^ part) * 0x9E37'79B9'7F4A'7C15;
}

/// The accesses that came after the thread's last write and before this operation, counted back from the latest.
struct Stretch {
  Stretch(const Thread& thread, std::size_t operation) {
    std::size_t since = operation;
    const std::span<const LoopWatch::Record> records = thread.loop.records();
    // What lies further back has left the log, or is too rare to look for.
    while (since != 0 && operation - since < kMostSnapshots && !records[since - 1].may_release) --since;
    const RoundLog& log = thread.rounds;
    const std::size_t kept = std::min(log.access_count, RoundLog::kKeptAccesses);
    while (later < kept && log.access_ago(later + 1).operations > operation) ++later;
    for (end = later; end < kept && log.access_ago(end + 1).operations >= since;) ++end;
  }

  std::size_t later = 0;  ///< How many came after the operation.
  std::size_t end = 0;
};

}  // namespace

void IdleRounds::begin_search() {
  heads_.clear();
  depths_.fill(0);
  known_.clear();
}

// What the last execution left in a slot that is not yet written could make two states equal in one run and not
// another.
void IdleRounds::begin_thread(Thread& thread) const {
  thread.rounds.clear();
  thread.rounds.next_state_begin = 0;
  const std::size_t depth = depths_[thread.number];
  if (depth != 0) std::memset(pointer_to(stack_of(thread.number).end - depth), 0, depth);
}

void IdleRounds::take_snapshot(Thread& thread) {
  RoundLog& log = thread.rounds;
  if (log.snapshots.size() == kMostSnapshots) log.forget_snapshots();
  log.snapshots.push_back({thread.loop.records().size(), log.bytes.size(), thread.clock_readings, thread.random_state});
  log.bytes += bytes_at(log.state);
}

bool IdleRounds::only_reads(std::span<const LoopWatch::Record> round) const {
  return std::ranges::all_of(round, [&](const LoopWatch::Record& record) {
    const Event& event = graph_[record.event];
    if (!is_atomic_or_fence(event.operation.action) || event.is_write() || record.reply.is_spurious) return false;
    return !record.reply.wrote || effect_of(event.operation, event.value, 0).written == event.value;
  });
}

bool IdleRounds::is_as_before(const Thread& thread, std::size_t operations) {
  const RoundLog& log = thread.rounds;
  const auto snapshot = std::ranges::find(log.snapshots, operations, &RoundLog::Snapshot::operations);
  if (snapshot == log.snapshots.end() || snapshot->clock_readings != thread.clock_readings ||
      snapshot->random_state != thread.random_state)
    return false;
  const std::string_view before = std::string_view(log.bytes).substr(snapshot->offset, log.state.size());
  const std::string_view now = bytes_at(log.state);
  if (before == now || before.size() != now.size()) return before == now;
  // What the threads share may lie on this one's stack.
  for (std::size_t offset = 0; offset < now.size(); ++offset) {
    const Address byte = log.state.begin + offset;
    if (before[offset] != now[offset] && !memory_.has_conflict_since({byte, byte + 1}, false, thread.number, {}))
      return false;
  }
  return true;
}

bool IdleRounds::watch(const Thread& thread) {
  if (is_at_head(thread)) return true;
  if (std::ranges::count(heads_, thread.pending.pc) == 0) heads_.push_back(thread.pending.pc);
  depths_[thread.number] = std::max(depths_[thread.number], thread.rounds.state.size());
  ++changes_;
  return false;
}

void IdleRounds::note_retry(const Thread& thread) {
  const std::size_t depth = thread.rounds.state.size();
  const std::size_t attempt = thread.loop.records().size() - 1;
  if (!outcome_.is_running() || depth == 0 || depth > kDeepestState || !watch(thread)) return;
  if (known_.size() < kMostKnown && is_as_before(thread, attempt) && hides_no_race(thread))
    known_.insert(~with_value(key_before(thread, attempt), thread.loop.records().back().reply.seen));
}

bool IdleRounds::has_ended(Thread& thread) {
  const std::size_t depth = thread.rounds.state.size();
  if (!outcome_.is_running() || thread.status != Thread::Status::ready || depth == 0 || depth > kDeepestState)
    return false;
  const std::span<const LoopWatch::Record> round = thread.loop.last_round();
  if (round.empty() || !only_reads(round)) return false;
  if (!watch(thread)) {
    outcome_.run_again();
    return false;
  }
  const std::size_t first = thread.loop.records().size() - round.size();
  if (!is_as_before(thread, first)) return false;
  if (round.size() == 1 && !round[0].reply.wrote && known_.size() < kMostKnown && hides_no_race(thread))
    known_.insert(with_value(key_before(thread, first), round[0].reply.seen));
  return true;
}

bool IdleRounds::hides_no_race(const Thread& thread) {
  const RoundLog& log = thread.rounds;
  const Stretch stretch(thread, thread.loop.records().size() - 1);
  for (std::size_t ago = 1; ago <= stretch.later; ++ago) {
    const RoundLog::Access& access = log.access_ago(ago);
    bool is_covered = false;
    for (std::size_t earlier = stretch.later + 1; earlier <= stretch.end && !is_covered; ++earlier)
      is_covered =
          log.access_ago(earlier).range.covers(access.range) && (log.access_ago(earlier).writes || !access.writes);
    if (!is_covered) return false;
  }
  return true;
}

std::uint64_t IdleRounds::key_before(const Thread& thread, std::size_t operation) {
  const std::hash<std::string_view> hash;
  std::uint64_t key = mixed(hash(bytes_at(thread.rounds.state)), thread.loop.signature() + thread.number);
  const Stretch stretch(thread, operation);
  for (std::size_t ago = stretch.later + 1; ago <= stretch.end; ++ago) {
    const RoundLog::Access& access = thread.rounds.access_ago(ago);
    key = mixed(mixed(key, access.range.begin * 2 + (access.writes ? 1 : 0)), hash(bytes_at(access.range)));
  }
  return key;
}

std::uint64_t IdleRounds::key_of(const Thread& thread) const {
  return is_watching() && is_at_head(thread) && memory_.may_read_any_value(thread)
             ? key_before(thread, thread.loop.records().size())
             : 0;
}

std::uint64_t IdleRounds::with_value(std::uint64_t key, Value seen) {
  return mixed(mixed(key, static_cast<std::uint64_t>(seen)), static_cast<std::uint64_t>(seen >> 64));
}

}  // namespace ringside::explorer
