#include "record/drain.hpp"

#include <linux/futex.h>

#include <bit>
#include <cstring>
#include <utility>

#include <ringside/clock.hpp>

#include "interpose/glibc.hpp"

namespace ringside::record {

using detail::EventKind;
using detail::LaneRecord;
using detail::NameKind;
using detail::StoredEvent;

namespace {

std::uint8_t flags_of(const LaneRecord& record) noexcept { return static_cast<std::uint8_t>(record.what >> 8); }

}  // namespace

Drain::Drain(Region& region, detail::BinaryWriter& writer, ThreadLives& lives, std::uint32_t first_stream)
    : region_(region), writer_(writer), lives_(lives), first_stream_(first_stream), batch_(512), namer_(region) {}

void Drain::collect() {
  // The program can write anything to the region, so no number from there is trusted as an index.
  while (lanes_.size() < std::min(region_.lanes_used.load(), Region::kLanes)) {
    lanes_.push_back({detail::LaneReader(region_.lane(static_cast<std::uint32_t>(lanes_.size())))});
  }
  for (std::uint32_t process = 0;
       (process = region_.loaded_into[loads_read_ % region_.loaded_into.size()].exchange(0)) != 0; ++loads_read_)
    ++loads_[process];
  const Ticks now = machine_clock().now();
  for (std::uint32_t number = 0; number < lanes_.size(); ++number) {
    LaneState& lane = lanes_[number];
    LaneControl& control = region_.controls[number];
    for (const std::uint64_t end = lane.reader.written(); lane.reader.position() < end;) {
      const detail::LaneReader::Batch batch = lane.reader.read(end, batch_);
      // Release: pairs with ThreadLog::wait_for_room().
      control.drained.store(lane.reader.position(), std::memory_order_release);
      if (batch.lost != 0) writer_.add_loss(first_stream_ + number, batch.lost);
      for (std::span<const LaneRecord> rest = batch.records; !rest.empty();) {
        add(number, rest.front());
        rest = rest.subspan(1 + add_lock_events(number, rest.subspan(1)));
      }
    }
    // A thread that ends with its process, or at an exec, writes no exit. The kernel marks its lane's mutex instead.
    const int word = interpose::futex_word_of(&control.owner);
    if ((word & FUTEX_OWNER_DIED) != 0 && lane.is_alive && lane.is_all_read())
      end_thread(number, machine_clock().now());
  }
  watch_sleeps(now);
  write_names(namer_.exchange());
}

StoredEvent Drain::LaneState::event_of(const LaneRecord& record) noexcept {
  const std::uint32_t site = static_cast<std::uint32_t>(record.what >> 32);
  const StoredEvent event{record.ticks, static_cast<EventKind>(record.what & 0xFF), thread,
                          static_cast<std::uint32_t>(record.who), site == 0 ? 0 : site + 1};
  if (is_take(event.kind) || is_obtain(event.kind)) {
    holds[event.subject % holds.size()] = {event.subject, flags_of(record) == RecordFlags::kWholeStack ? 0 : site};
    ++held_locks;
  }
  held_locks -= is_release(event.kind) ? 1 : 0;
  return event;
}

void Drain::add(std::uint32_t number, const LaneRecord& record) {
  LaneState& lane = lanes_[number];
  if ((record.what & 0xFF) >= raw(Definition::text)) return define(record, lane);
  StoredEvent event = lane.event_of(record);
  if (!prepare_rare_event(number, flags_of(record), static_cast<std::uint32_t>(record.who >> 32), event)) return;
  lane.follows_cut &= !is_take(event.kind) && !is_lock_event(event.kind);
  lane.is_alive = event.kind != EventKind::exit;
  writer_.add(first_stream_ + number, event);
}

std::size_t Drain::add_lock_events(std::uint32_t number, std::span<const LaneRecord> records) {
  LaneState& lane = lanes_[number];
  const LaneRecord* next = records.data();
  const LaneRecord* const end = next + (lane.is_alive ? records.size() : 0);
  writer_.add_while(first_stream_ + number, lane.thread, [&](StoredEvent& event) {
    if (next == end) return false;
    if (const EventKind kind{static_cast<std::uint8_t>(next->what)}; !is_take(kind) && !is_lock_event(kind))
      return false;
    event = lane.event_of(*next++);
    return true;
  });
  lane.follows_cut &= next == records.data();
  return static_cast<std::size_t>(next - records.data());
}

bool Drain::prepare_rare_event(std::uint32_t number, std::uint8_t flags, std::uint32_t id, StoredEvent& event) {
  LaneState& lane = lanes_[number];
  switch (event.kind) {
    case EventKind::start:
      end_thread(number, event.ticks);
      lives_.add_birth(id, event.ticks, ThreadLives::Reporter::itself, flags == RecordFlags::kAfterExec);
      lane.id = id;
      event.thread = lane.thread = lives_.number_of(id, event.ticks);
      [[fallthrough]];
    case EventKind::gap:
      lane.text.clear();
      lane.frames.clear();
      lane.block.reset();
      lane.held_locks = 0;
      [[fallthrough]];
    case EventKind::resume:
      lane.untimed_sleep.reset();
      lane.sleeps_indefinitely = false;
      break;
    case EventKind::await:
      lane.wakers = flags;
      lane.untimed_sleep = flags != 0 && !lane.block ? std::optional(event.ticks) : std::nullopt;
      break;
    case EventKind::mark: {
      const auto [lock, site] = lane.holds[event.subject % lane.holds.size()];
      if (lock != event.subject || site == 0 || event.detail == 0 || lane.follows_cut) return false;
      event.detail = site_of_hold(site, event.detail - 1) + 1;
      break;
    }
    case EventKind::create: lives_.add_birth(event.subject, event.ticks, ThreadLives::Reporter::creator); break;
    case EventKind::block:
      lane.block = event;
      lane.guard_tag = flags;
      break;
    case EventKind::unblock: lane.block.reset(); break;
    default: break;
  }
  if (names_another_thread(event.kind)) event.subject = lives_.number_of(event.subject, event.ticks);
  return true;
}

std::uint32_t Drain::site_of_hold(std::uint32_t obtain, std::uint32_t release) {
  std::uint32_t& site = hold_sites_[std::uint64_t{obtain} << 32 | release];
  if (site != 0) return site;
  site = region_.sites.fetch_add(1, std::memory_order_relaxed) + 1;
  namer_.ask([site, obtain, release](SiteBook& book) { book.add_hold(site, obtain, release); });
  return site;
}

void Drain::end_thread(std::uint32_t lane, Ticks time) {
  if (!std::exchange(lanes_[lane].is_alive, false)) return;
  note_long_sleep(lane);
  writer_.add(first_stream_ + lane, {time, EventKind::exit, lanes_[lane].thread});
}

void Drain::define(const LaneRecord& record, LaneState& lane) {
  const std::uint32_t subject = static_cast<std::uint32_t>(record.who);
  switch (static_cast<Definition>(record.what & 0xFF)) {
    case Definition::text: {
      const std::array<char, 16> bytes =
          std::bit_cast<std::array<char, 16>>(std::array{static_cast<std::uint64_t>(record.ticks), record.who});
      lane.text.append(bytes.data(), strnlen(bytes.data(), bytes.size()));
      return;
    }
    case Definition::frame:
      lane.frames.push_back({lane.text.empty() && !lane.frames.empty()
                                 ? lane.frames.back().module
                                 : &modules_.try_emplace(lane.text, lane.text).first->second,
                             static_cast<std::uint64_t>(record.ticks)});
      break;
    case Definition::site:
      namer_.ask(
          [subject, frames = std::exchange(lane.frames, {})](SiteBook& book) { book.add_site(subject, frames); });
      break;
    case Definition::lock: define_object(NameKind::lock, record, lane.text); break;
    case Definition::condition: define_object(NameKind::condition, record, lane.text); break;
    case Definition::named_lock:
      writer_.name(NameKind::lock, subject, lane.text, flags_of(record));
      writer_.name(NameKind::origin, subject, std::to_string(record.what >> 32));
      break;
    case Definition::label: {
      // Lanes are read in turn, so the name that a thread started with may come after the one that its creator gave it.
      const bool is_first_name = record.ticks != Ticks{};
      const std::uint32_t named = subject == lane.id ? lane.thread : lives_.number_of(subject, Ticks{INT64_MAX});
      if (subject != lane.id) renamed_by_others_.insert(named);
      if (!is_first_name || renamed_by_others_.erase(named) == 0) writer_.name(NameKind::label, named, lane.text);
      break;
    }
    case Definition::name: writer_.name(static_cast<NameKind>(record.ticks), subject, lane.text); break;
    case Definition::process:
      lane.process = subject;
      writer_.name(NameKind::process, lane.thread, std::to_string(subject));
      break;
    case Definition::take_over:
      // It may be back after a try of another thread's, and its waiters then stay.
      std::erase_if(take_overs_, [&](const TakeOver& change) {
        return change.earlier_initialiser == lane.id && change.guard_tag == flags_of(record);
      });
      if (subject != lane.id) take_overs_.push_back({subject, flags_of(record), lane.id, record.ticks});
      break;
  }
  lane.text.clear();
}

void Drain::define_object(NameKind kind, const LaneRecord& record, const std::string& path) {
  const std::uint32_t number = static_cast<std::uint32_t>(record.who);
  const std::uint8_t traits = flags_of(record);
  const std::string site = std::to_string(record.what >> 32);
  if (path.empty()) return writer_.name(kind, number, site, traits | detail::LockTraits::kNamedForSite);
  const CodeAddress place{&modules_.try_emplace(path, path).first->second, static_cast<std::uint64_t>(record.ticks)};
  const NewName bare{kind, number, place.module->bare(place.address), traits};
  write_names({bare});
  if (kind == NameKind::lock && site != "0") writer_.name(NameKind::origin, number, site);
  namer_.ask([bare, place](SiteBook& book) { book.add_variable(bare, place); });
}

void Drain::write_names(const std::vector<NewName>& names) {
  for (const NewName& name : names) writer_.name(name.kind, name.number, name.text, name.traits);
}

void Drain::allow_cut() noexcept {
  for (LaneState& lane : lanes_) lane.follows_cut = true;
}

std::vector<std::uint32_t> Drain::whole_streams() const {
  std::vector<std::uint32_t> streams;
  for (std::uint32_t number = 0; number < lanes_.size(); ++number) {
    if (lanes_[number].is_all_read()) streams.push_back(first_stream_ + number);
  }
  return streams;
}

void Drain::finish(Ticks now, std::uint32_t ended) {
  collect();
  std::uint64_t dropped = region_.dropped;
  for (std::uint32_t number = 0; number < lanes_.size(); ++number) {
    dropped += region_.controls[number].dropped;
    // A process that outlives the recording may have written a release since its lane was read.
    if (!lanes_[number].is_all_read()) writer_.add_loss(first_stream_ + number, 0);
    if (lanes_[number].id == ended) end_thread(number, now);
  }
  const std::uint32_t count = static_cast<std::uint32_t>(std::min<std::uint64_t>(dropped, UINT32_MAX));
  if (count != 0 || ended == 0)
    writer_.add(first_stream_ + static_cast<std::uint32_t>(lanes_.size()), {now, EventKind::skip, 0, count});
  writer_.flush();
  write_names(namer_.finish());
}

}  // namespace ringside::record
