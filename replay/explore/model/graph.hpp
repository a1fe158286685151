// An execution as a graph, under RC11 (Lahav et al., PLDI 2017) with C++20's release sequences.
//
// Events are kept in an order in which they can run: each after its thread's earlier events, and after the write that
// it reads. So the graph has no cycle in program order and reads-from (porf), and what happens before an event is fixed
// when it is added. A read-modify-write is a read, and then a write that directly follows its source in coherence
// order. Plain accesses are not events: a program with no race cannot observe their order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "explore/model/operation.hpp"

namespace ringside::explorer {

/// A place in the graph's sequence of events.
using EventId = std::int32_t;
/// No event, or as a source, the location's initial value.
inline constexpr EventId kNone = -1;
using LocationId = std::int32_t;
/// Sixteen bits keep a view in one cache line.
inline constexpr int kMaxEventsPerThread = 32'000;

/// A set of events that holds a prefix of each thread's events, stored as the lengths of those prefixes.
struct alignas(16) View {
  std::array<std::int16_t, kMaxThreads> counts;

  [[nodiscard]] bool has(ThreadNumber thread, int index) const { return counts[thread] > index; }
  [[nodiscard]] bool operator==(const View& other) const {
    int differences = 0;
    for (int thread = 0; thread < kMaxThreads; ++thread) differences |= counts[thread] ^ other.counts[thread];
    return differences == 0;
  }
  void join(View other) {
    for (int thread = 0; thread < kMaxThreads; ++thread)
      counts[thread] = std::max(counts[thread], other.counts[thread]);
  }
};

/// What is known, after a step, of the loop that its thread has begun to repeat. The values from `bounded` on are in
/// the order of log::kLoopNames.
enum class Loop : std::uint8_t {
  unknown,
  bounded,
  spins,
  idle,     ///< Its last round changed nothing.
  lengthy,  ///< It is bounded and only reads, but has too many rounds to explore.
  /// The thread is in the state that it would have if an earlier load had got the value just read. Never written to a
  /// schedule file.
  retried,
};

/// The choices that make one event. A list of them replays an execution.
struct Step {
  ThreadNumber thread = 0;
  std::uint8_t variant = 0;
  Loop loop = Loop::unknown;
  bool unchecked = false;  ///< Whether it must still be tested against the seq_cst order when it is applied.
  /// For a read, the write that it reads from. For a write, its predecessor in coherence order. For a spawn, the new
  /// thread's number.
  EventId link = kNone;
  /// The order in which the search added the event. A revisited read keeps its stamp, so its source has a higher one.
  std::uint32_t stamp = 0;
  std::uint32_t site = 0;  ///< A hash of the code's place, to check that a later run reaches the same operation.
};
using Plan = std::vector<Step>;

enum class EventKind : std::uint8_t { read, write, update_write, fence, spawn, join, finish };

/// Whether the event is at a location.
constexpr bool is_access(EventKind kind) {
  return kind == EventKind::read || kind == EventKind::write || kind == EventKind::update_write;
}
/// Whether the search chooses this event's link. The write of a read-modify-write just takes the link of its read.
constexpr bool begins_access(EventKind kind) { return kind == EventKind::read || kind == EventKind::write; }

struct Event {
  View happens_before;  ///< Includes the event itself.
  View porf;            ///< All that leads to it by program order and reads-from, and the event itself.
  View message;         ///< Of a write: what a read acquires from it.
  Operation operation;
  Value value;
  std::int64_t clock_ns;  ///< Its thread's simulated time.
  Step step;
  EventId previous;       ///< In its thread; for a thread's first event, the spawn.
  EventId release_fence;  ///< Its thread's latest release fence.
  /// A linked list of the reads of one write. In the write, this is the head; in a read, the next read.
  EventId readers;
  LocationId location;
  std::int32_t rank;  ///< Of a write in coherence order, from 1; the initial value has 0.
  std::int16_t index;
  EventKind kind;
  Order order;

  [[nodiscard]] ThreadNumber thread() const { return step.thread; }
  [[nodiscard]] bool is_write() const { return kind == EventKind::write || kind == EventKind::update_write; }
  [[nodiscard]] bool is_in(const View& view) const { return view.has(step.thread, index); }
};

struct Location {
  Value initial = 0;
  Address address = 0;
  std::uint16_t size = 0;
  bool is_uninitialised = false;  ///< Nothing wrote its initial value.
  bool was_changed_unseen = false;
  EventId initial_readers = kNone;
  std::vector<EventId> writes;  ///< In coherence order.
  std::vector<EventId> reads;
};

class Graph {
 public:
  /// What rewind() needs to take the graph back to this size.
  struct Mark {
    EventId size;
    LocationId location_count;
    std::array<EventId, kMaxThreads> last;
    std::array<std::int16_t, kMaxThreads> counts;
    std::uint32_t next_stamp;
    bool has_seq_cst_fence;
  };

  void clear();
  LocationId add_location(Address address, std::uint16_t size, Value initial);

  /// A read takes its value, and its order, from its source. `value` is what a write stores.
  Event& push(EventKind kind, const Operation& operation, const Step& step, LocationId location, Value value = 0);
  /// Takes back the last event, which is a read or a write.
  void pop();
  /// Call it for an event that stays in the graph, and not for one that is pushed only to be tested and popped.
  void use_stamp(std::uint32_t stamp) { next_stamp_ = std::max(next_stamp_, stamp + 1); }
  [[nodiscard]] std::uint32_t next_stamp() const { return next_stamp_; }
  [[nodiscard]] Mark mark() const { return {size_, location_count_, last_, counts_, next_stamp_, has_seq_cst_fence_}; }
  void rewind(const Mark& mark);

  [[nodiscard]] EventId size() const { return size_; }
  [[nodiscard]] std::span<const Event> events() const { return {events_.data(), static_cast<std::size_t>(size_)}; }
  Event& operator[](EventId event) { return events_[event]; }
  const Event& operator[](EventId event) const { return events_[event]; }
  [[nodiscard]] std::span<Location> locations() {
    return {locations_.data(), static_cast<std::size_t>(location_count_)};
  }
  [[nodiscard]] const Location& location(LocationId location) const { return locations_[location]; }
  [[nodiscard]] Plan plan() const;

  /// The thread's latest event, or its spawn.
  [[nodiscard]] EventId last_of(ThreadNumber thread) const { return last_[thread]; }
  [[nodiscard]] int count_of(ThreadNumber thread) const { return counts_[thread]; }
  [[nodiscard]] const View& view_after(EventId event) const {
    return event == kNone ? kEmptyView : events_[event].happens_before;
  }
  [[nodiscard]] const View& porf_after(EventId event) const {
    return event == kNone ? kEmptyView : events_[event].porf;
  }
  [[nodiscard]] bool has_seq_cst_fence() const { return has_seq_cst_fence_; }

  [[nodiscard]] int rank_of(EventId write) const { return write == kNone ? 0 : events_[write].rank; }
  [[nodiscard]] int newest_rank(LocationId location) const {
    return static_cast<int>(locations_[location].writes.size());
  }
  [[nodiscard]] EventId write_at(LocationId location, int rank) const {
    return rank == 0 ? kNone : locations_[location].writes[rank - 1];
  }
  [[nodiscard]] Value value_at(LocationId location, int rank) const {
    return rank == 0 ? locations_[location].initial : events_[write_at(location, rank)].value;
  }
  /// Whether a read-modify-write directly follows this rank, so that no other write can.
  [[nodiscard]] bool is_taken(LocationId location, int rank) const {
    return rank < newest_rank(location) && events_[write_at(location, rank + 1)].kind == EventKind::update_write;
  }
  /// Coherence: the oldest rank that an access after `view` may read, or write after.
  [[nodiscard]] int oldest_visible(LocationId location, const View& view) const;

 private:
  static constexpr View kEmptyView{};

  EventId& readers_of(LocationId location, EventId write) {
    return write == kNone ? locations_[location].initial_readers : events_[write].readers;
  }
  [[nodiscard]] bool starts_its_thread(const Event& event) const {
    return event.previous == kNone || events_[event.previous].thread() != event.thread();
  }
  void link_read(Event& read, EventId id);
  void link_write(Event& write, EventId id);
  void link_fence(Event& fence, EventId id);
  void renumber(LocationId location, int from_rank);

  // These two never shrink, so that later executions allocate nothing.
  std::vector<Event> events_;
  std::vector<Location> locations_;
  EventId size_ = 0;
  LocationId location_count_ = 0;
  std::array<EventId, kMaxThreads> last_{};
  std::array<std::int16_t, kMaxThreads> counts_{};
  std::uint32_t next_stamp_ = 0;
  bool has_seq_cst_fence_ = false;
};

}  // namespace ringside::explorer
