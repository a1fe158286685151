#include "record_encoder.hpp"

#include <string>
#include <utility>

#include "system.hpp"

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
  for (const LaneRecord& packed : records) {
    const TraceRecord record(packed);
    const std::uint64_t sender = std::uint64_t{record.thread} << 16 | raw(record.label);
    if (std::exchange(recent_threads_[record.thread % kRemembered], sender) != sender) introduce_thread(record);
    if (record.kind == EventKind::label) continue;
    ++(record.kind == EventKind::gap || record.kind == EventKind::skip ? totals_.dropped : totals_.records);
    const std::uint32_t site = record.kind == EventKind::mark ? use(NameKind::site, record.site) + 1 : 0;
    writer_.add(stream, {packed.ticks, record.kind, record.thread, subject_of(record), site});
  }
}

void RecordEncoder::add_loss(std::uint32_t stream, std::uint64_t count) {
  totals_.dropped += count;
  writer_.add_loss(stream, count);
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
