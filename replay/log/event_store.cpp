// A packed event is two bytes, which hold its kind and the widths of five fields, and then those fields. Each is the
// difference from the event before, so most take one byte or none. Unpacking has no branch.
#include "log/event_store.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace ringside::log {
namespace {

constexpr std::size_t kLongestPacked = 2 + 8 + 4 * 4;
/// With room for the last field to be read as a whole word.
using PackedBlock = std::array<char, EventStore::kBlockEvents * kLongestPacked + 8>;

constexpr std::array<std::uint8_t, 8> kTimeWidths{0, 1, 2, 3, 4, 5, 6, 8};
constexpr std::array<std::uint8_t, 4> kFieldWidths{0, 1, 2, 4};
constexpr std::array<std::uint64_t, 9> kMasks{
    0, 0xFF, 0xFFFF, 0xFF'FFFF, 0xFFFF'FFFF, 0xFF'FFFF'FFFF, 0xFFFF'FFFF'FFFF, 0, ~std::uint64_t{0}};

/// Writes the value in the narrowest width that fits, and returns the index of that width.
template <std::size_t kCount>
unsigned put_field(char*& out, std::uint64_t value, const std::array<std::uint8_t, kCount>& widths) noexcept {
  const unsigned code = std::min<unsigned>(static_cast<unsigned>(std::bit_width(value) + 7) / 8, kCount - 1);
  std::memcpy(out, &value, sizeof value);
  out += widths[code];
  return code;
}

std::uint64_t take_field(const char*& in, unsigned width) noexcept {
  std::uint64_t value = 0;
  std::memcpy(&value, std::exchange(in, in + width), sizeof value);
  return value & kMasks[width];
}

// An absent detail is kNoSite or zero, depending on the kind. Adding 1 wraps kNoSite to 0, so both pack small.
std::uint32_t packed_detail(const Event& event) noexcept { return (event.detail() + 1) & Event::kNoSite; }

}  // namespace

void EventStore::pack_tail() {
  PackedBlock bytes;
  char* out = bytes.data();
  Event before;
  for (const Event& event : tail_) {
    char* const start = std::exchange(out, out + 2);
    unsigned header = raw(event.kind());
    header |=
        put_field(out, static_cast<std::uint64_t>(event.time) - static_cast<std::uint64_t>(before.time), kTimeWidths)
        << 5;
    header |= put_field(out, raw(event.thread) ^ raw(before.thread), kFieldWidths) << 8;
    header |= put_field(out, event.subject() ^ before.subject(), kFieldWidths) << 10;
    header |= put_field(out, packed_detail(event), kFieldWidths) << 12;
    header |= put_field(out, event.line - before.line - 1, kFieldWidths) << 14;
    std::memcpy(start, &header, 2);
    before = event;
  }
  if (!spool_) spool_ = std::make_shared<Spool>();
  const std::string_view packed(bytes.data(), out);
  blocks_.push_back({spool_->append(packed), static_cast<std::uint32_t>(packed.size()), tail_kinds_});
  packed_kinds_ = packed_kinds_ | std::exchange(tail_kinds_, {});
  tail_.clear();
}

void EventStore::unpack(std::uint32_t block, std::vector<Event>& events) const {
  PackedBlock bytes;
  spool_->read(blocks_[block].offset, std::span(bytes).first(blocks_[block].bytes));
  events.resize(kBlockEvents);
  const char* in = bytes.data();
  std::uint64_t time = 0;
  std::uint32_t thread = 0;
  std::uint32_t subject = 0;
  LineNumber line = 0;
  for (Event& event : events) {
    const std::uint64_t header = take_field(in, 2);
    const auto field = [&](int shift) {
      return static_cast<std::uint32_t>(take_field(in, kFieldWidths[header >> shift & 3]));
    };
    time += take_field(in, kTimeWidths[header >> 5 & 7]);
    thread ^= field(8);
    subject ^= field(10);
    event = {static_cast<Time>(time), ThreadId{thread}, static_cast<EventKind>(header & 31), subject, field(12) - 1};
    event.line = line += field(14) + 1;
  }
}

Event EventStore::operator[](std::uint32_t index) const {
  constexpr std::size_t kCachedBlocks = 64;
  const std::uint32_t block = index / kBlockEvents;
  if (block == blocks_.size()) return tail_[index % kBlockEvents];
  cache_.resize(kCachedBlocks);
  Unpacked& cached = cache_[block % kCachedBlocks];
  if (std::exchange(cached.block, block) != block) unpack(block, cached.events);
  return cached.events[index % kBlockEvents];
}

}  // namespace ringside::log
