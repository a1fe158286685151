// The shipped lane, and the life cycle of a capture against its writers.
#include <optional>

#include <ringside/detail/thread_writers.hpp>

#include "collector.hpp"
#include "scenarios/scenarios.hpp"
#include "stop_flag.hpp"
#include "switchboard.hpp"

namespace ringside::scenarios {
namespace {

using namespace detail;

LaneRecord record_at(std::uint64_t position) {
  return {static_cast<Ticks>(position + 1), (position + 1) * 10, (position + 1) * 100};
}

template <std::uint64_t kCapacity, std::uint64_t kRecords>
void lane_scenario() {
  std::atomic<std::uint64_t> head{0};
  std::array<LaneSlot, kCapacity> slots{};
  const Lane lane{&head, slots.data(), kCapacity};
  LaneReader reader(lane);
  std::uint64_t accounted = 0;
  const auto read = [&] {
    std::array<LaneRecord, kCapacity> buffer;
    for (const std::uint64_t end = reader.written(); reader.position() != end;) {
      const LaneReader::Batch batch = reader.read(end, buffer);
      accounted += batch.lost;
      for (const LaneRecord& record : batch.records) {
        const LaneRecord whole = record_at(accounted++);
        require(record.ticks == whole.ticks && record.what == whole.what && record.who == whole.who,
                "a record is whole, and in its place");
      }
    }
  };
  in_parallel(
      [&] {
        LaneWriter writer(lane);
        for (std::uint64_t position = 0; position < kRecords; ++position) writer.push(record_at(position));
      },
      read);
  read();
  require(accounted == kRecords, "written = read + lost");
}

class StillClock final : public Clock {
 public:
  Ticks now() noexcept override { return {}; }
  Frequency frequency() noexcept override { return Frequency{1}; }
};

std::unique_ptr<CaptureBuffers> small_buffers(std::size_t lanes) {
  return std::make_unique<CaptureBuffers>(lanes, 8, 8, std::make_shared<StillClock>());
}

/// What a collector found.
class EventCounts : public RecordSink {
 public:
  void collect(CaptureBuffers& buffers) { Collector(buffers, *this, 8).finish(); }

  void add(std::uint32_t stream, std::span<const LaneRecord> records) override {
    for (const LaneRecord& record : records) {
      const TraceRecord fields(record);
      ++counts_[fields.thread][raw(fields.kind)];
      stream_of_[fields.thread] = stream;
    }
  }
  void add_loss(std::uint32_t stream, std::uint64_t /*count*/) override { has_loss_[stream] = true; }

  [[nodiscard]] int count(std::uint32_t thread, EventKind kind) const { return counts_[thread][raw(kind)]; }
  [[nodiscard]] bool has_gap(std::uint32_t thread) const { return has_loss_[stream_of_[thread]]; }

 private:
  std::array<std::array<std::uint8_t, 32>, 2> counts_{};
  std::array<std::uint32_t, 2> stream_of_{};
  std::array<bool, 3> has_loss_{};
};

/// A capture in slot 0.
class Session final : public EventCounts {
 public:
  Session(CaptureHub& hub, std::size_t lanes) : hub_(hub), buffers_(small_buffers(lanes)) { hub.open(0, *buffers_); }

  void snapshot() { collect(*buffers_); }
  void stop() {
    hub_.close(0);
    snapshot();
    buffers_.reset();
  }

 private:
  CaptureHub& hub_;
  std::unique_ptr<CaptureBuffers> buffers_;
};

template <std::uint32_t kId>
std::uint32_t enrol() noexcept {
  return kId;
}

void write(CaptureHub& hub, ThreadWriters& thread, EventKind kind) { thread.write(hub, 1, TracePoint::of(kind)); }

// The explorer itself reports a lane that is used or freed after it was freed.
template <std::size_t kLanes>
void stop_against_a_writer() {
  CaptureHub hub;
  Session session(hub, kLanes);
  in_parallel(
      [&] {
        ThreadWriters thread(enrol<0>);
        write(hub, thread, EventKind::notify);
        thread.retire(hub);
      },
      [&] { session.stop(); });
  require(session.count(0, EventKind::notify) <= session.count(0, EventKind::start) || session.has_gap(0),
          "a gap marks the records that are missing before an event");
}

/// Each record's name is its position in the lane.
class Positions final : public RecordSink {
 public:
  void add(std::uint32_t /*stream*/, std::span<const LaneRecord> records) override {
    for (const LaneRecord& record : records)
      require(raw(TraceRecord(record).name) == accounted++, "a record is in its place");
  }
  void add_loss(std::uint32_t /*stream*/, std::uint64_t count) override {
    accounted += count;
    lost += count;
  }

  std::uint64_t accounted = 0;
  std::uint64_t lost = 0;
};

template <std::size_t kBlocks>
void backlog_against_a_collector() {
  CaptureHub hub;
  CaptureBuffers buffers(1, 2, 2, std::make_shared<StillClock>(), std::make_unique<Backlog>(1, kBlocks));
  hub.open(0, buffers);
  ThreadWriters thread(enrol<0>);
  Positions found;
  Collector collector(buffers, found, 2, buffers.backlog.get());
  const auto write_at = [&](std::uint16_t position) {
    thread.write(hub, 1, TracePoint::of(EventKind::begin, NameId{position}));
  };
  write_at(1);
  if (kBlocks > 1) collector.collect();
  in_parallel([&] { write_at(2); }, [&] { collector.collect(); });
  collector.finish();
  require(found.accounted == 3, "written = read + lost");
  require(kBlocks == 1 || found.lost == 0, "nothing is lost while the backlog has room");
  thread.retire(hub);
  hub.close(0);
}

void restart_against_a_scope() {
  CaptureHub hub;
  ThreadWriters thread(enrol<0>);
  Session first(hub, 1);
  std::optional<Session> second;
  in_parallel(
      [&] {
        const auto scope = thread.write(hub, 1, TracePoint::of(EventKind::begin));
        // The thread may join the second capture here, inside a scope of the first.
        write(hub, thread, EventKind::mark);
        thread.write_end(hub, scope);
      },
      [&] {
        first.stop();
        second.emplace(hub, 1);
      });
  write(hub, thread, EventKind::notify);
  thread.retire(hub);
  second->stop();
  require(second->count(0, EventKind::begin) == second->count(0, EventKind::end), "a scope ends where it began");
  require(second->count(0, EventKind::notify) == 1, "a reused slot inherits no writer");
}

void restart_against_a_lock() {
  Switchboard board;
  const CaptureOptions options;
  const std::array buffers{small_buffers(1), small_buffers(1)};
  board.start(*buffers[0], options);
  in_parallel(
      [] {
        ThreadWriters thread(enrol<0>);
        for (const EventKind kind : {EventKind::obtain, EventKind::release}) {
          if (lock_events.captures() != 0) write(capture_hub, thread, kind);
        }
        thread.retire(capture_hub);
      },
      [&] {
        board.stop(0);
        board.start(*buffers[1], options);
      });
  board.stop(0);
  for (const std::unique_ptr<CaptureBuffers>& capture : buffers) {
    EventCounts found;
    found.collect(*capture);
    require(
        found.count(0, EventKind::exit) == 0 || found.count(0, EventKind::obtain) <= found.count(0, EventKind::release),
        "a thread that released its lock does not seem to have exited with it");
  }
}

void exit_against_a_new_thread() {
  CaptureHub hub;
  Session session(hub, 1);
  ThreadWriters older(enrol<0>);
  ThreadWriters newer(enrol<1>);
  write(hub, older, EventKind::notify);
  in_parallel([&] { older.retire(hub); }, [&] { write(hub, newer, EventKind::notify); });
  newer.retire(hub);
  session.stop();
  for (const std::uint32_t thread : {0, 1}) {
    require(session.count(thread, EventKind::notify) == 1 && session.count(thread, EventKind::exit) == 1,
            "a thread's records are collected after it has exited");
  }
}

void snapshot_against_a_hand_off() {
  CaptureHub hub;
  Session session(hub, 2);
  ThreadWriters holder(enrol<0>);
  ThreadWriters waiter(enrol<1>);
  write(hub, holder, EventKind::obtain);
  write(hub, waiter, EventKind::wait);
  in_parallel(
      [&] {
        write(hub, holder, EventKind::release);
        write(hub, waiter, EventKind::obtain);
      },
      [&] { session.snapshot(); });
  require(session.count(1, EventKind::obtain) <= session.count(0, EventKind::release) || session.has_gap(0),
          "a snapshot has no overlap");
  holder.retire(hub);
  waiter.retire(hub);
}

// The explorer reports a data race if the collector can find a lane before it sees the lane's construction.
void snapshot_against_a_new_lane() {
  CaptureHub hub;
  Session session(hub, 1);
  ThreadWriters thread(enrol<0>);
  in_parallel([&] { write(hub, thread, EventKind::notify); }, [&] { session.snapshot(); });
  require(session.count(0, EventKind::notify) <= session.count(0, EventKind::start), "a lane is read from its start");
  thread.retire(hub);
}

void stop_against_the_streaming_thread() {
  CaptureHub hub;
  Session session(hub, 1);
  ThreadWriters thread(enrol<0>);
  StopFlag stopped;
  write(hub, thread, EventKind::begin);
  in_parallel(
      [&] {
        write(hub, thread, EventKind::end);
        stopped.raise();
      },
      [&] {
        while (!stopped.is_raised()) std::this_thread::yield();
        session.snapshot();
      });
  require(session.count(0, EventKind::end) == 1, "an event from before the stop is collected");
  thread.retire(hub);
}

}  // namespace

void add_capture_checks(Checks& checks) {
  checks.push_back({"lane-2-slots", "Two slots; a writer of 4 records, and a reader", lane_scenario<2, 4>});
  checks.push_back({"lane-4-slots", "Four slots; a writer of 6 records, and a reader", lane_scenario<4, 6>});
  checks.push_back({"capture-stop", "A thread joins, writes and exits as its capture stops", stop_against_a_writer<1>});
  checks.push_back({"capture-stop-shared", "The same, with no lane free", stop_against_a_writer<0>});
  checks.push_back({"capture-restart", "A scope, as its capture's slot is reused", restart_against_a_scope});
  checks.push_back({"capture-switches",
                    "A hold of a lock, as one capture stops and the next starts",
                    restart_against_a_lock,
                    {.fresh_globals = true}});
  checks.push_back({"capture-exit", "A thread exits as another looks for a lane", exit_against_a_new_thread});
  checks.push_back({"capture-snapshot", "A snapshot as a lock changes hands", snapshot_against_a_hand_off});
  checks.push_back({"capture-new-lane", "A snapshot as a thread makes its lane", snapshot_against_a_new_lane});
  checks.push_back(
      {"capture-backlog", "A full lane's record is saved as it is collected", backlog_against_a_collector<2>});
  checks.push_back({"capture-backlog-full", "The same, as its one block is freed", backlog_against_a_collector<1>});
  checks.push_back({"capture-stream", "The last collection of a streamed capture", stop_against_the_streaming_thread});
}

}  // namespace ringside::scenarios
