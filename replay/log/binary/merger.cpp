#include "log/binary/merger.hpp"

#include <algorithm>
#include <queue>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "log/binary/stream_decoder.hpp"

namespace ringside::log {
namespace {

using detail::NameKind;
using detail::StoredEvent;

constexpr Time kNever{std::numeric_limits<std::int64_t>::min()};

class Merger {
 public:
  Merger(const BinaryChunks& chunks, BinaryNames& names, const EventBatchSink& sink)
      : chunks_(chunks), names_(names), sink_(sink) {}

  void read(const Spool& file) {
    for (const auto& [number, stream] : chunks_.streams)
      streams_.push_back({StreamDecoder(file, stream), ++stretches_});
    if (!merge()) return;
    for (Stream& stream : streams_) {
      put_uncounted(stream, latest_);
      for (const CpuId cpu : stream.lost_cpus) put(Event::of_lost_switches(latest_, cpu, true));
    }
    if (chunks_.lasts_until)
      put(Event::of_thread(std::max(latest_, Time{raw(*chunks_.lasts_until)}), kIdleThread, EventKind::skip));
    sink_(batch_);
  }

 private:
  /// A *stretch* is a stream's events from one loss to the next.
  struct Stream {
    StreamDecoder decoder;
    std::uint64_t stretch = 0;
    bool has_lost = false;
    std::vector<ThreadId> threads;  ///< The threads seen in this stretch.
    std::set<CpuId> cpus;           ///< The CPUs seen in this stretch.
    std::set<CpuId> lost_cpus;      ///< CPUs seen before a loss, and not since.
    std::uint64_t uncounted = 0;    ///< Lost records that no gap has counted yet.
  };

  struct Thread {
    Time latest = kNever;
    std::uint64_t stretch = 0;
    bool has_gap = false;
  };

  /// Returns false if the sink stopped the merge.
  bool merge() {
    using StreamHead = std::pair<Ticks, std::size_t>;
    std::priority_queue<StreamHead, std::vector<StreamHead>, std::greater<>> heads;
    for (std::size_t place = 0; place < streams_.size(); ++place) {
      if (streams_[place].decoder.advance()) heads.emplace(streams_[place].decoder.event.ticks, place);
    }
    while (!heads.empty()) {
      const std::size_t place = heads.top().second;
      heads.pop();
      Stream& stream = streams_[place];
      bool has_more = true;
      do {
        if (batch_.size() >= EventStore::kBlockEvents) {
          if (!sink_(batch_)) return false;
          batch_.clear();
        }
        add(stream, stream.decoder.event);
        has_more = stream.decoder.advance();
      } while (has_more && (heads.empty() || StreamHead(stream.decoder.event.ticks, place) < heads.top()));
      if (has_more) heads.emplace(stream.decoder.event.ticks, place);
    }
    return true;
  }

  void put(const Event& event) {
    latest_ = std::max(latest_, event.time);
    batch_.push_back(event);
    ++count_;
  }

  void add(Stream& stream, const StoredEvent& stored) {
    Time time{raw(stored.ticks)};
    if (stored.kind == EventKind::loss) return lose(stream, time, stored.subject);
    const ThreadId id = names_.id_of<ThreadId>(NameKind::thread, stored.thread);
    if (stored.kind == EventKind::context_switch || stored.kind == EventKind::lost_switches)
      return add_switch(stream, id, stored);
    if (raw(id) >= threads_.size()) threads_.resize(raw(id) + 1);
    Thread& thread = threads_[raw(id)];
    // A thread that moves between CPUs can see the counter step back.
    if (!chunks_.is_ordered) time = thread.latest = std::max(thread.latest, time);
    if (thread.stretch != stream.stretch && !counts_drops(stored.kind))
      enter_stretch(stream, id, time, stored.kind == EventKind::start);
    if (stored.kind == EventKind::exit) thread.stretch = 0;
    put_thread_event(time, id, stored);
  }

  void put_thread_event(Time time, ThreadId thread, const StoredEvent& stored) {
    const EventKind kind = stored.kind;
    const std::optional<SiteId> site =
        stored.detail == 0 ? std::nullopt : std::optional(names_.id_of<SiteId>(NameKind::site, stored.detail - 1));
    const auto lock = [&] { return names_.id_of<LockId>(NameKind::lock, stored.subject); };
    if (is_take(kind)) {
      const bool shared = kind == EventKind::take_shared;
      put(Event::on_lock(time, thread, shared ? EventKind::wait_shared : EventKind::wait, lock()));
      put(Event::on_lock(time, thread, shared ? EventKind::obtain_shared : EventKind::obtain, lock(), site));
    } else if (is_lock_event(kind) || (kind == EventKind::mark && site)) {
      put(Event::on_lock(time, thread, kind, lock(), site));
    } else if (kind == EventKind::begin) {
      put(Event::of_begin(time, thread, names_.id_of<ScopeId>(NameKind::scope, stored.subject)));
    } else if (names_a_fiber(kind)) {
      put(Event::on_fiber(time, thread, kind, names_.id_of<FiberId>(NameKind::fiber, stored.subject)));
    } else if (names_only_its_thread(kind)) {
      put(Event::of_thread(time, thread, kind, kind == EventKind::end ? 0 : stored.subject));
    } else if (names_a_condition(kind)) {
      put(Event::on_condition(time, thread, kind, names_.id_of<ConditionId>(NameKind::condition, stored.subject),
                              site));
    } else if (names_another_thread(kind)) {
      put(Event::on_thread(time, thread, kind, names_.id_of<ThreadId>(NameKind::thread, stored.subject), site));
    } else {
      throw InputError(count_ + 1, fmt::format("no valid event is of kind {}", raw(kind)));
    }
  }

  void add_switch(Stream& stream, ThreadId old_thread, const StoredEvent& stored) {
    const Time time{raw(stored.ticks)};
    const CpuId cpu = static_cast<CpuId>(stored.detail & 0xFFFF);
    const bool follows_loss = stream.cpus.insert(cpu).second && stream.has_lost;
    if (follows_loss) stream.lost_cpus.erase(cpu);
    if (stored.kind == EventKind::lost_switches) return put(Event::of_lost_switches(time, cpu, stored.subject != 0));
    if (follows_loss) put(Event::of_lost_switches(time, cpu, true));
    const SwitchReason reason = static_cast<SwitchReason>(stored.detail >> 16);
    put(Event::of_switch({time, cpu, old_thread, names_.id_of<ThreadId>(NameKind::thread, stored.subject),
                          name_of(reason) == name_of(SwitchReason::unknown) ? SwitchReason::unknown : reason}));
  }

  // After a loss, a thread that shows up without a `start` may have had events among the lost ones, so it gets a gap.
  void enter_stretch(Stream& stream, ThreadId id, Time time, bool starts) {
    Thread& thread = threads_[raw(id)];
    thread.stretch = stream.stretch;
    stream.threads.push_back(id);
    if (stream.has_lost && !starts && (!thread.has_gap || stream.uncounted != 0)) put_gap(stream, id, time);
    put_uncounted(stream, time);
  }

  void lose(Stream& stream, Time time, std::uint32_t count) {
    stream.uncounted += count;
    for (const ThreadId id : stream.threads) {
      Thread& thread = threads_[raw(id)];
      if (std::exchange(thread.stretch, 0) == stream.stretch)
        put_gap(stream, id, chunks_.is_ordered ? time : thread.latest);
    }
    stream.stretch = ++stretches_;
    stream.has_lost = true;
    stream.threads.clear();
    stream.lost_cpus.merge(std::exchange(stream.cpus, {}));
  }

  void put_gap(Stream& stream, ThreadId id, Time time) {
    const std::uint32_t count =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(stream.uncounted, ~std::uint32_t{0}));
    stream.uncounted -= count;
    if (id != kIdleThread) threads_[raw(id)].has_gap = true;
    put(Event::of_thread(time, id, EventKind::gap, count));
  }

  // Lost records that no known thread accounts for are counted on the idle thread.
  void put_uncounted(Stream& stream, Time time) {
    while (stream.uncounted != 0) put_gap(stream, kIdleThread, time);
  }

  const BinaryChunks& chunks_;
  BinaryNames& names_;
  const EventBatchSink& sink_;
  std::vector<Stream> streams_;
  std::vector<Thread> threads_;
  std::vector<Event> batch_;
  std::uint32_t count_ = 0;
  std::uint64_t stretches_ = 0;
  Time latest_ = kNever;
};

}  // namespace

void merge_streams(const Spool& file, const BinaryChunks& chunks, BinaryNames& names, const EventBatchSink& sink) {
  Merger(chunks, names, sink).read(file);
}

}  // namespace ringside::log
