#include "record_encoder.hpp"

#include <string>
#include <utility>

#include <ringside/detail/system_ids.hpp>

namespace ringside::detail {

RecordEncoder::RecordEncoder(std::ostream& output, Clock& clock, Ticks origin)
    : writer_(output, BinaryWriter::Order::stamped),
      clock_(clock),
      origin_(origin),
      kinds_written_(std::size_t{1} << 16),
      recent_threads_(kRemembered),
      recent_locks_(kRemembered) {
  writer_.set_clock(origin_, clock_.frequency());
}

void RecordEncoder::add(std::uint32_t stream, std::span<const LaneRecord> records) {
  while (!records.empty()) {
    add_any(stream, records.front());
    records = records.subspan(1 + add_plain_scopes(stream, records.front(), records.subspan(1)));
  }
}

void RecordEncoder::add_any(std::uint32_t stream, const LaneRecord& packed) {
  const TraceRecord record(packed);
  const std::uint64_t sender = std::uint64_t{record.thread} << 16 | raw(record.label);
  if (std::exchange(recent_threads_[record.thread % kRemembered], sender) != sender) introduce_thread(record);
  if (record.kind == EventKind::label) return;
  ++(record.kind == EventKind::gap || record.kind == EventKind::skip ? totals_.dropped : totals_.records);
  const std::uint32_t site = record.kind == EventKind::mark ? use(NameKind::site, record.site) + 1 : 0;
  writer_.add(stream, {packed.ticks, record.kind, record.thread, subject_of(record), site});
}

std::size_t RecordEncoder::add_plain_scopes(std::uint32_t stream, const LaneRecord& before,
                                            std::span<const LaneRecord> records) {
  const TraceRecord sender(before);
  Sender own;
  own.set_thread(sender.thread);
  own.set_label(sender.label);
  const LaneRecord ending = own.record({}, TracePoint::of(EventKind::end));
  const std::uint8_t* const kinds_written = kinds_written_.data();
  const LaneRecord* next = records.data();
  const LaneRecord* const end = next + records.size();
  writer_.add_while(stream, sender.thread, [&](StoredEvent& event) {
    if (next == end || next->who != ending.who) return false;
    // An end event needs no subject. Keeping the previous subject saves a byte.
    if (next->what == ending.what) {
      event = {next++->ticks, EventKind::end, sender.thread, event.subject};
      return true;
    }
    const NameId name = TraceRecord(*next).name;
    const bool is_named = (kinds_written[raw(name)] >> raw(NameKind::scope) & 1) != 0;
    if (!is_named || next->what != own.record({}, TracePoint::of(EventKind::begin, name)).what) return false;
    event = {next++->ticks, EventKind::begin, sender.thread, raw(name)};
    return true;
  });
  totals_.records += static_cast<std::size_t>(next - records.data());
  return static_cast<std::size_t>(next - records.data());
}

void RecordEncoder::add_loss(std::uint32_t stream, std::uint64_t count) {
  totals_.dropped += count;
  (stream == 0 ? lost_in_ring_ : lost_in_lanes_) += count;
  writer_.add_loss(stream, count);
}

void RecordEncoder::explain_losses(const CaptureOptions& options) {
  const auto explain = [&](std::uint64_t count, const std::string& cause) {
    if (count != 0) writer_.add_text("caveat \"" + std::to_string(count) + " events were dropped " + cause + "\"\n");
  };
  explain(lost_in_ring_, "by threads that had no lane, since there were more than max_threads (" +
                             std::to_string(options.max_threads) + "); raise that");
  explain(lost_in_lanes_, "by threads that outran the file; raise events_per_thread, or leave the capture a core");
}

void RecordEncoder::add_moment() { writer_.add(0, {clock_.now(), EventKind::skip}); }

void RecordEncoder::flush() {
  if (!writer_.has_unwritten_events()) return;
  writer_.set_clock(origin_, clock_.frequency());
  writer_.flush();
}

CaptureTotals RecordEncoder::finish() {
  writer_.set_clock(origin_, clock_.frequency());
  writer_.finish();
  return totals_;
}

std::uint32_t RecordEncoder::use(NameKind kind, NameId name) {
  std::uint8_t& written = kinds_written_[raw(name)];
  if ((written >> raw(kind) & 1) == 0) {
    written |= static_cast<std::uint8_t>(1U << raw(kind));
    writer_.name(kind, raw(name), text_of(name));
    if (kind == NameKind::scope && !source_of(name).empty()) writer_.name(NameKind::source, raw(name), source_of(name));
  }
  return raw(name);
}

void RecordEncoder::introduce_thread(const TraceRecord& record) {
  writer_.name(NameKind::process, record.thread, std::to_string(this_process_id()));
  if (record.label != NameId{}) writer_.name(NameKind::label, record.thread, text_of(record.label));
}

std::uint32_t RecordEncoder::subject_of(const TraceRecord& record) {
  switch (record.kind) {
    case EventKind::begin: return use(NameKind::scope, record.name);
    case EventKind::attach:
    case EventKind::detach: return use(NameKind::fiber, record.name);
    case EventKind::await:
    case EventKind::resume:
    case EventKind::notify: return use(NameKind::condition, record.name);
    case EventKind::gap:
    case EventKind::skip: return 1;
    default: break;
  }
  if (record.lock != 0 && std::exchange(recent_locks_[record.lock % kRemembered], record.lock) != record.lock) {
    writer_.name(NameKind::lock, record.lock, text_of(record.name), record.traits);
  }
  return record.lock;
}

}  // namespace ringside::detail
