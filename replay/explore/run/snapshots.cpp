#include "explore/run/snapshots.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ringside::explorer {
namespace {

constexpr std::size_t kBytesCopiedPerWork = 256;
constexpr std::size_t kMostBytes = 128 * kMebibyte;
constexpr std::size_t kMostKeptSnapshots = 1024;

std::size_t shared_length(std::span<const Step> one, std::span<const Step> other) {
  const auto is_same = [](const Step& left, const Step& right) {
    return left.thread == right.thread && left.variant == right.variant && left.loop == right.loop &&
           left.link == right.link && left.stamp == right.stamp && left.site == right.site;
  };
  return static_cast<std::size_t>(std::ranges::mismatch(one, other, is_same).in1 - one.begin());
}

std::size_t size_of(std::span<const Range> ranges) {
  std::size_t size = 0;
  for (const Range range : ranges) size += range.size();
  return size;
}

void copy_out(std::span<const Range> ranges, std::vector<char>& bytes) {
  bytes.resize(std::max(bytes.size(), size_of(ranges)));
  char* next = bytes.data();
  for (const Range range : ranges) next = static_cast<char*>(mempcpy(next, pointer_to(range.begin), range.size()));
}

void copy_back(std::span<const Range> ranges, const std::vector<char>& bytes) {
  const char* next = bytes.data();
  for (const Range range : ranges) {
    std::memcpy(pointer_to(range.begin), next, range.size());
    next += range.size();
  }
}

/// Another thread may change a thread's thread_locals, once it has their address.
bool is_unchanged(const Thread& thread, std::uint64_t version) {
  return thread.version == version && thread.visited_thread_locals.end == 0;
}

}  // namespace

void Snapshots::turn(bool is_on) {
  is_on_ = is_on;
  has_resumed_ &= !is_on;
  is_set_aside_ = false;
  count_ = 0;
  steps_.clear();
  last_plan_.clear();
}

void Snapshots::swap_with_spares() {
  std::swap(parts_.graph, spare_graph_);
  parts_.memory.swap_shadow(spare_shadow_);
  is_set_aside_ = !is_set_aside_;
}

std::optional<std::size_t> Snapshots::resume(std::span<const Step> plan, std::uint64_t work) {
  if (is_set_aside_) swap_with_spares();
  const std::size_t usable = std::exchange(changes_seen_, changes()) == changes() ? shared_length(steps_, plan) : 0;
  while (count_ != 0 && std::cmp_greater(snapshots_[count_ - 1].graph.size, usable)) --count_;
  steps_.resize(count_ == 0 ? 0 : snapshots_[count_ - 1].graph.size);
  // If this plan extends the last plan, it most likely follows the last execution in all but its final step.
  const std::size_t shared = shared_length(last_plan_, plan);
  fork_ = shared == last_plan_.size() && !plan.empty() ? plan.size() - 1 : shared;
  last_plan_.assign(plan.begin(), plan.end());
  work_at_last_ = work;
  if (count_ == 0) return std::nullopt;
  restore(snapshots_[count_ - 1]);
  return steps_.size();
}

bool Snapshots::can_be_taken() const {
  return count_ != kMostKeptSnapshots && parts_.memory.can_be_saved() && !parts_.races.has_sites() &&
         !parts_.memory.assembly_rules().has_met_assembly();
}

std::size_t Snapshots::list_ranges(std::vector<Range>& ranges) const {
  ranges.clear();
  for (const Thread* const thread : parts_.threads.started()) {
    const Range heap = parts_.memory.heap().used_by(thread->number);
    if (heap.size() != 0) ranges.push_back(heap);
    if (thread->status == Thread::Status::finished) continue;
    // Bytes below the stack pointer matter too: FailedRounds compares them, in the unwritten slots of later frames.
    const std::size_t depth =
        std::max(thread->fiber.stack_in_use().size(), parts_.failed_rounds.watched_depth(thread->number));
    ranges.push_back({stack_of(thread->number).end - depth, stack_of(thread->number).end});
  }
  return size_of(ranges);
}

const Snapshots::SavedLogs* Snapshots::save_logs(const Thread& thread, const SavedLogs* earlier,
                                                 std::size_t& logs_in_use) {
  if (earlier != nullptr && is_unchanged(thread, earlier->version)) return earlier;
  if (logs_in_use == logs_.size()) logs_.emplace_back();
  SavedLogs& saved = logs_[logs_in_use++];
  saved.version = thread.version;
  saved.logs = thread;
  saved.frames.assign(thread.calls.frames().begin(), thread.calls.frames().end());
  copy_out(thread.fiber.thread_locals(), saved.thread_locals);
  return &saved;
}

void Snapshots::take(std::uint64_t work) {
  if (!can_be_taken()) return;
  if (count_ == snapshots_.size()) snapshots_.emplace_back();
  Snapshot& snapshot = snapshots_[count_];
  const Snapshot* const earlier = count_ == 0 ? nullptr : &snapshots_[count_ - 1];
  std::size_t bytes = list_ranges(snapshot.ranges) + parts_.graph.size() * sizeof(LoopWatch::Record);
  for (const Thread* const thread : parts_.threads.started()) bytes += size_of(thread->fiber.thread_locals());
  snapshot.total_bytes = bytes + (earlier == nullptr ? 0 : earlier->total_bytes);
  if (work - work_at_last_ < bytes / kBytesCopiedPerWork || snapshot.total_bytes > kMostBytes) return;

  ++count_;
  work_at_last_ = work;
  for (const Event& event : parts_.graph.events().subspan(steps_.size())) steps_.push_back(event.step);
  snapshot.graph = parts_.graph.mark();
  snapshot.logs_in_use = earlier == nullptr ? 0 : earlier->logs_in_use;
  const std::span<Thread* const> threads = parts_.threads.started();
  snapshot.threads.resize(threads.size());
  for (std::size_t place = 0; place < threads.size(); ++place) {
    Thread& thread = *threads[place];
    const bool was_there = earlier != nullptr && place < earlier->threads.size();
    SavedThread& saved = snapshot.threads[place];
    saved.state = thread;
    saved.thread = &thread;
    saved.logs = save_logs(thread, was_there ? earlier->threads[place].logs : nullptr, snapshot.logs_in_use);
    saved.context = thread.fiber.context();
  }
  copy_out(snapshot.ranges, snapshot.bytes);
  parts_.memory.save_to(snapshot.memory);
  snapshot.allocations.copy_from(parts_.allocations);
  snapshot.free_lists = parts_.free_lists.lists();
  snapshot.benign_races = parts_.races.benign_in_body();
}

void Snapshots::restore(const Snapshot& snapshot) {
  has_resumed_ = true;
  Graph& graph = parts_.graph;
  graph.rewind(snapshot.graph);
  parts_.threads.begin_execution();
  for (const SavedThread& saved : snapshot.threads) {
    Thread& thread = *saved.thread;
    parts_.threads.add_again(thread);
    if (!is_unchanged(thread, saved.logs->version)) {
      static_cast<ThreadLogs&>(thread) = saved.logs->logs;
      thread.calls.restore(saved.logs->frames);
      copy_back(thread.fiber.thread_locals(), saved.logs->thread_locals);
    }
    static_cast<ThreadState&>(thread) = saved.state;
    thread.fiber.context() = saved.context;
    thread.racy.close_all();
    // A later probe may have marked the thread's loop in its last step.
    if (const EventId last = graph.last_of(thread.number); last != kNone) graph[last].step.loop = steps_[last].loop;
  }
  copy_back(snapshot.ranges, snapshot.bytes);
  parts_.memory.restore(snapshot.memory);
  parts_.allocations.copy_from(snapshot.allocations);
  parts_.free_lists.lists() = snapshot.free_lists;
  parts_.races.benign_in_body() = snapshot.benign_races;
}

}  // namespace ringside::explorer
