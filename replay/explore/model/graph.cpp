#include "explore/model/graph.hpp"

#include <utility>

namespace ringside::explorer {

void Graph::clear() {
  size_ = 0;
  location_count_ = 0;
  last_.fill(kNone);
  counts_.fill(0);
  next_stamp_ = 0;
  has_seq_cst_fence_ = false;
}

LocationId Graph::add_location(Address address, std::uint16_t size, Value initial) {
  if (location_count_ == std::ssize(locations_)) locations_.emplace_back();
  Location& location = locations_[location_count_];
  location.initial = initial;
  location.address = address;
  location.size = size;
  location.is_uninitialised = location.was_changed_unseen = false;
  location.initial_readers = kNone;
  location.writes.clear();
  location.reads.clear();
  return location_count_++;
}

Event& Graph::push(EventKind kind, const Operation& operation, const Step& step, LocationId location, Value value) {
  if (size_ == std::ssize(events_)) events_.resize(events_.size() * 2 + 64);
  const EventId id = size_++;
  Event& event = events_[id];
  const ThreadNumber thread = step.thread;
  event.operation = operation;
  event.value = value;
  event.step = step;
  event.previous = last_[thread];
  event.readers = kNone;
  event.location = location;
  event.index = counts_[thread]++;
  event.kind = kind;
  event.order = operation.order;
  event.happens_before = view_after(event.previous);
  event.porf = porf_after(event.previous);
  event.release_fence = starts_its_thread(event) ? kNone : events_[event.previous].release_fence;
  last_[thread] = id;

  if (kind == EventKind::read) link_read(event, id);
  if (kind == EventKind::fence) link_fence(event, id);
  if (kind == EventKind::spawn) last_[step.link] = id;
  if (kind == EventKind::join) {
    const Event& finish = events_[last_[operation.joined_thread()]];
    event.happens_before.join(finish.happens_before);
    event.porf.join(finish.porf);
  }
  if (event.is_write()) link_write(event, id);
  event.happens_before.counts[thread] = event.porf.counts[thread] = counts_[thread];
  return event;
}

void Graph::link_read(Event& read, EventId id) {
  const EventId source = read.step.link;
  read.value = value_at(read.location, rank_of(source));
  if (effect_of(read.operation, read.value, read.step.variant).kind != Effect::Kind::writes)
    read.order = read.operation.failure_order;
  read.readers = std::exchange(readers_of(read.location, source), id);
  locations_[read.location].reads.push_back(id);
  if (source == kNone) return;
  read.porf.join(events_[source].porf);
  if (!acquires(read.order)) return;
  // A shared lock follows the last exclusive unlock, and not the other readers, whose writes are all updates.
  EventId releaser = source;
  if (read.operation.action == Action::lock_shared) {
    while (releaser != kNone && events_[releaser].kind == EventKind::update_write)
      releaser = events_[releaser].step.link;
  }
  if (releaser != kNone) read.happens_before.join(events_[releaser].message);
}

void Graph::link_write(Event& write, EventId id) {
  const EventId follows = write.step.link;
  // A fence works through the program's atomics, and not through its locks and waits.
  const EventId fence = write.operation.size == 0 ? kNone : write.release_fence;
  write.message = releases(write.order) ? write.happens_before : view_after(fence);
  // A release sequence runs on through read-modify-writes, and since C++20 through nothing else.
  if (write.kind == EventKind::update_write && follows != kNone) write.message.join(events_[follows].message);
  if (releases(write.order)) write.message.counts[write.thread()] = counts_[write.thread()];
  std::vector<EventId>& writes = locations_[write.location].writes;
  writes.insert(writes.begin() + rank_of(follows), id);
  renumber(write.location, rank_of(follows) + 1);
}

void Graph::link_fence(Event& fence, EventId id) {
  has_seq_cst_fence_ |= fence.order == Order::seq_cst;
  if (releases(fence.order)) fence.release_fence = id;
  if (!acquires(fence.order)) return;
  // The fence synchronises with each write that its thread has read since the previous acquire fence.
  for (const Event* earlier = &fence; !starts_its_thread(*earlier);) {
    earlier = &events_[earlier->previous];
    if (earlier->kind == EventKind::fence && acquires(earlier->order)) break;
    if (earlier->kind == EventKind::read && earlier->step.link != kNone && earlier->operation.size != 0)
      fence.happens_before.join(events_[earlier->step.link].message);
  }
}

void Graph::renumber(LocationId location, int from_rank) {
  for (int rank = from_rank; rank <= newest_rank(location); ++rank) events_[write_at(location, rank)].rank = rank;
}

void Graph::pop() {
  const Event& event = events_[--size_];
  Location& location = locations_[event.location];
  last_[event.thread()] = event.previous;
  --counts_[event.thread()];
  if (event.kind == EventKind::read) {
    readers_of(event.location, event.step.link) = event.readers;
    location.reads.pop_back();
  } else {
    location.writes.erase(location.writes.begin() + event.rank - 1);
    renumber(event.location, event.rank);
  }
}

void Graph::rewind(const Mark& mark) {
  while (size_ != mark.size) {
    if (is_access(events_[size_ - 1].kind)) {
      pop();
    } else {
      --size_;
    }
  }
  location_count_ = mark.location_count;
  last_ = mark.last;
  counts_ = mark.counts;
  next_stamp_ = mark.next_stamp;
  has_seq_cst_fence_ = mark.has_seq_cst_fence;
}

Plan Graph::plan() const {
  Plan steps(size_);
  std::ranges::transform(events(), steps.begin(), &Event::step);
  return steps;
}

int Graph::oldest_visible(LocationId location, const View& view) const {
  for (int rank = newest_rank(location); rank != 0; --rank) {
    const Event& write = events_[write_at(location, rank)];
    if (write.is_in(view)) return rank;
    for (EventId reader = write.readers; reader != kNone; reader = events_[reader].readers) {
      if (events_[reader].is_in(view)) return rank;
    }
  }
  return 0;
}

}  // namespace ringside::explorer
