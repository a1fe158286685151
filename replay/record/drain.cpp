#include "record/drain.hpp"

#include <linux/futex.h>

#include <bit>
#include <cstring>
#include <utility>

#include <ringside/clock.hpp>

namespace ringside::record {

using detail::EventKind;
using detail::LaneRecord;
using detail::NameKind;

Drain::Drain(Region& region, detail::BinaryWriter& writer, std::uint32_t first_stream)
    : region_(region), writer_(writer), first_stream_(first_stream), batch_(1024) {}

void Drain::collect() {
  // The program can write anything to the region, so no number from there is trusted as an index.
  while (lanes_.size() < std::min(region_.lanes_used.load(), Region::kLanes)) {
    lanes_.push_back({detail::LaneReader(region_.lane(static_cast<std::uint32_t>(lanes_.size())))});
  }
  for (std::uint32_t number = 0; number < lanes_.size(); ++number) {
    detail::LaneReader& reader = lanes_[number].reader;
    for (const std::uint64_t end = reader.written(); reader.position() < end;) {
      const detail::LaneReader::Batch batch = reader.read(end, batch_);
      // Release: pairs with ThreadLog::wait_for_room().
      region_.controls[number].drained.store(reader.position(), std::memory_order_release);
      if (batch.lost != 0) writer_.add_loss(first_stream_ + number, batch.lost);
      for (const LaneRecord& record : batch.records) add(number, record);
    }
    // A thread that ends with its process, or at an exec, writes no exit. The kernel marks its lane's mutex instead.
    const int word = __atomic_load_n(&region_.controls[number].owner.__data.__lock, __ATOMIC_ACQUIRE);
    if ((word & FUTEX_OWNER_DIED) != 0 && reader.written() == reader.position())
      end_thread(number, machine_clock().now());
  }
}

void Drain::add(std::uint32_t lane, const LaneRecord& record) {
  if ((record.what & 0xFF) >= raw(Definition::text)) return define(record, lanes_[lane].text);
  const EventKind kind = static_cast<EventKind>(record.what & 0xFF);
  const std::uint32_t thread = static_cast<std::uint32_t>(record.who >> 32);
  const std::uint32_t site = static_cast<std::uint32_t>(record.what >> 32);
  if (kind == EventKind::start) end_thread(lane, record.ticks);
  lanes_[lane].thread = kind == EventKind::exit ? 0 : thread;
  writer_.add(first_stream_ + lane,
              {record.ticks, kind, thread, static_cast<std::uint32_t>(record.who), site == 0 ? 0 : site + 1});
}

void Drain::end_thread(std::uint32_t lane, Ticks time) {
  if (const std::uint32_t thread = std::exchange(lanes_[lane].thread, 0))
    writer_.add(first_stream_ + lane, {time, EventKind::exit, thread});
}

void Drain::define(const LaneRecord& record, std::string& text) {
  const Definition kind = static_cast<Definition>(record.what & 0xFF);
  if (kind == Definition::text) {
    const std::array<char, 16> bytes =
        std::bit_cast<std::array<char, 16>>(std::array{static_cast<std::uint64_t>(record.ticks), record.who});
    text.append(bytes.data(), strnlen(bytes.data(), bytes.size()));
    return;
  }
  const std::uint32_t subject = static_cast<std::uint32_t>(record.who);
  const std::uint32_t sender = static_cast<std::uint32_t>(record.who >> 32);
  if (kind == Definition::label) {
    // Lanes are read in turn, so the name that a thread started with may come after the one that its creator gave it.
    const bool is_first_name = record.ticks != Ticks{};
    if (subject != sender) renamed_by_others_.insert(subject);
    if (!is_first_name || renamed_by_others_.erase(subject) == 0) writer_.name(NameKind::label, subject, text);
  } else if (kind == Definition::process) {
    processes_.insert(subject);
    writer_.name(NameKind::process, sender, std::to_string(subject));
  } else {
    Address entry{kind == Definition::site   ? NameKind::site
                  : kind == Definition::lock ? NameKind::lock
                                             : NameKind::condition,
                  subject,
                  nullptr,
                  static_cast<std::uint64_t>(record.ticks),
                  static_cast<std::uint8_t>(record.what >> 8),
                  static_cast<std::uint32_t>(record.what >> 32)};
    if (text.empty() && kind != Definition::site) return name_for_site(entry);
    entry.module = &modules_.try_emplace(text, text).first->second;
    // So that the log can be read even if this process is killed.
    writer_.name(entry.kind, subject, entry.module->bare(entry.address), entry.traits);
    unresolved_.push_back(entry);
  }
  text.clear();
}

void Drain::name_for_site(const Address& object) {
  writer_.name(object.kind, object.number, std::to_string(object.site),
               object.traits | detail::LockTraits::kNamedForSite);
}

void Drain::finish(Ticks now, std::uint32_t command) {
  collect();
  for (std::uint32_t number = 0; number < lanes_.size(); ++number) {
    // A process that outlives the command may have written a release since its lane was read.
    if (lanes_[number].reader.written() != lanes_[number].reader.position())
      writer_.add_loss(first_stream_ + number, 0);
    if (lanes_[number].thread == command) end_thread(number, now);
  }
  if (const std::uint64_t dropped = region_.dropped) {
    const std::uint32_t count = static_cast<std::uint32_t>(std::min<std::uint64_t>(dropped, UINT32_MAX));
    writer_.add(first_stream_, {now, EventKind::skip, 0, count});
  }
  writer_.flush();
  for (const Address& entry : unresolved_) {
    const std::optional<std::string> name =
        entry.kind == NameKind::site ? entry.module->site_at(entry.address) : entry.module->variable_at(entry.address);
    if (name) writer_.name(entry.kind, entry.number, *name, entry.traits);
  }
}

}  // namespace ringside::record
