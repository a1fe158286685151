#include <algorithm>
#include <queue>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <ringside/ticks.hpp>

#include "log/binary/binary_log.hpp"
#include "log/binary/byte_cursor.hpp"
#include "log/binary/chunks.hpp"
#include "log/binary/names.hpp"
#include "log/text/reader.hpp"

namespace ringside::log {
namespace {

using detail::EventBits;
using detail::NameKind;
using detail::StoredEvent;

constexpr Time kNever{std::numeric_limits<std::int64_t>::min()};

/// One stream's events, with a loss wherever a chunk is missing.
class StreamDecoder {
 public:
  explicit StreamDecoder(const BinaryChunks::Stream& stream) : stream_(&stream), chunk_(stream.chunks.begin()) {}

  /// False at the end. A loss has the time of the event before it.
  bool advance() {
    while (bytes_.empty()) {
      const bool is_last = chunk_ == stream_->chunks.end();
      const std::uint64_t place = is_last ? stream_->count.value_or(~std::uint64_t{0}) : chunk_->first;
      if (std::exchange(expected_place_, place) != place) return lose(0);
      if (is_last) return false;
      bytes_ = ByteCursor(chunk_++->second);
      stored_ = {};
      ++expected_place_;
    }
    const std::uint8_t bits = bytes_.fixed<std::uint8_t>();
    const std::uint64_t step = bytes_.varint();
    stored_.kind = static_cast<EventKind>(bits & EventBits::kKind);
    stored_.ticks = static_cast<Ticks>(static_cast<std::uint64_t>(stored_.ticks) + (step >> 1 ^ (0 - (step & 1))));
    if ((bits & EventBits::kNewThread) != 0) stored_.thread = static_cast<std::uint32_t>(bytes_.varint());
    if ((bits & EventBits::kNewSubject) != 0) stored_.subject = static_cast<std::uint32_t>(bytes_.varint());
    stored_.detail = (bits & EventBits::kHasDetail) != 0 ? static_cast<std::uint32_t>(bytes_.varint()) : 0;
    if (stored_.kind == EventKind::loss) return lose(stored_.subject);
    event = stored_;
    return true;
  }

  StoredEvent event{.ticks = Ticks{raw(kNever)}};

 private:
  bool lose(std::uint32_t count) {
    event = {.ticks = event.ticks, .kind = EventKind::loss, .subject = count};
    return true;
  }

  const BinaryChunks::Stream* stream_;
  std::map<std::uint64_t, std::string_view>::const_iterator chunk_;
  std::uint64_t expected_place_ = 0;
  ByteCursor bytes_;
  StoredEvent stored_;
};

/// Events are ordered by their ticks, and converted to nanoseconds last: different ticks may round to one nanosecond.
class BinaryReader {
 public:
  BinaryReader(const BinaryChunks& chunks, Log& log) : chunks_(chunks), log_(log), names_(chunks, log) {}

  void read(const support::Progress& progress) {
    for (const auto& [number, stream] : chunks_.streams) streams_.push_back({StreamDecoder(stream), ++stretches_});
    merge(progress);
    for (Stream& stream : streams_) put_uncounted(stream, latest_);
    if (!chunks_.is_ordered) {
      // A stream is in order unless it came from the ring that several threads share.
      if (is_unsorted_) std::ranges::stable_sort(log_.events, {}, &Event::time);
      const TickConverter converter(chunks_.frequency);
      for (Event& event : log_.events) {
        event.time = static_cast<Time>(converter.to_nanoseconds(chunks_.origin, Ticks{raw(event.time)}));
      }
    }
    declare_shared_locks();
    log_.number_events();
  }

 private:
  /// A *stretch* is a stream's events from one loss to the next.
  struct Stream {
    StreamDecoder decoder;
    std::uint64_t stretch = 0;
    bool has_lost = false;
    std::vector<ThreadId> threads;  ///< Of this stretch.
    std::set<CpuId> cpus;           ///< Likewise.
    std::uint64_t uncounted = 0;    ///< Lost records that no gap has counted yet.
  };

  struct Thread {
    Time latest = kNever;
    std::uint64_t stretch = 0;
    bool has_gap = false;
  };

  void merge(const support::Progress& progress) {
    using Turn = std::pair<Ticks, std::size_t>;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    for (std::size_t place = 0; place < streams_.size(); ++place) {
      if (streams_[place].decoder.advance()) turns.emplace(streams_[place].decoder.event.ticks, place);
    }
    for (std::uint32_t steps = 0; !turns.empty();) {
      const std::size_t place = turns.top().second;
      turns.pop();
      Stream& stream = streams_[place];
      bool has_more = true;
      do {
        if (++steps % (1 << 16) == 0) check_size_and_report(progress);
        add(stream, stream.decoder.event);
        has_more = stream.decoder.advance();
      } while (has_more && (turns.empty() || Turn(stream.decoder.event.ticks, place) < turns.top()));
      if (has_more) turns.emplace(stream.decoder.event.ticks, place);
    }
  }

  void check_size_and_report(const support::Progress& progress) const {
    if (log_.events.size() > kMaxLines) throw PastLimit(0, kMaxLines, "events");
    if (progress) progress("decoding", log_.events.size(), 0);
  }

  void put(const Event& event) {
    is_unsorted_ |= event.time < latest_;
    latest_ = std::max(latest_, event.time);
    log_.events.push_back(event);
    if (event.is_shared()) note_shared_use(event.lock());
  }

  void note_shared_use(LockId lock) {
    if (raw(lock) >= is_used_shared_.size()) is_used_shared_.resize(log_.locks.size());
    is_used_shared_[raw(lock)] = true;
  }

  // A lock with shared events is shared, whatever its declaration says. The text log refuses a mutex with shared
  // events, so the file could not be converted otherwise.
  void declare_shared_locks() {
    is_used_shared_.resize(log_.locks.size());
    for (auto& [lock, declaration] : log_.declarations) declaration.shared |= is_used_shared_[raw(lock)];
  }

  void add(Stream& stream, const StoredEvent& stored) {
    Time time{raw(stored.ticks)};
    if (stored.kind == EventKind::loss) return lose(stream, time, stored.subject);
    const ThreadId id = names_.id_of<ThreadId>(NameKind::thread, stored.thread);
    if (stored.kind == EventKind::context_switch || stored.kind == EventKind::lost_switches)
      return add_switch(stream, id, stored);
    if (raw(id) >= threads_.size()) threads_.resize(log_.threads.size());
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
    if (kind == EventKind::take || kind == EventKind::take_shared) {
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
      put(Event::of_thread(time, thread, kind, stored.subject));
    } else if (names_a_condition(kind)) {
      put(Event::on_condition(time, thread, kind, names_.id_of<ConditionId>(NameKind::condition, stored.subject),
                              site));
    } else {
      throw InputError(log_.events.size() + 1, fmt::format("no valid event is of kind {}", raw(kind)));
    }
  }

  void add_switch(Stream& stream, ThreadId old_thread, const StoredEvent& stored) {
    const Time time{raw(stored.ticks)};
    const CpuId cpu = static_cast<CpuId>(stored.detail & 0xFFFF);
    const bool follows_loss = stream.has_lost && stream.cpus.insert(cpu).second;
    if (follows_loss || stored.kind == EventKind::lost_switches) put(Event::of_lost_switches(time, cpu));
    if (stored.kind == EventKind::lost_switches) return;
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
    stream = {stream.decoder, ++stretches_, true, {}, {}, stream.uncounted};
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
  Log& log_;
  BinaryNames names_;
  std::vector<Stream> streams_;
  std::vector<Thread> threads_;
  std::vector<bool> is_used_shared_;  ///< By LockId.
  std::uint64_t stretches_ = 0;
  Time latest_ = kNever;
  bool is_unsorted_ = false;
};

}  // namespace

bool looks_like_binary_log(std::string_view head) noexcept {
  return head.starts_with(detail::kBinaryMagic.substr(0, 9));
}

LogFile read_binary_log(std::string_view bytes, const support::Progress& progress) {
  if (!detail::kBinaryMagic.starts_with(bytes.substr(0, detail::kBinaryMagic.size()))) {
    throw InputError(
        0, "the binary log's line endings were changed, as by a transfer in text mode; copy it again as binary");
  }
  LogFile file;
  try {
    const BinaryChunks chunks = split_into_chunks(bytes, file.trace);
    BinaryReader(chunks, file.trace).read(progress);
    add_statements(chunks.text, file);
  } catch (const OutOfBytes&) {
    throw InputError(0, "a chunk has the right checksum but ends in the middle of a value; no Ringside wrote this");
  }
  return file;
}

}  // namespace ringside::log
