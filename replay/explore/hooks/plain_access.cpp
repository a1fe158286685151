#include "explore/hooks/plain_access.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

namespace ringside::explorer {
namespace {

using Open = RacyAccesses::Open;

std::string bytes_of(Range range) { return {pointer_to<const char>(range.begin), range.size()}; }

/// Puts the bytes into the memory, and returns what it held.
std::string swap_in(Range range, const std::string& bytes) {
  std::string before = bytes_of(range);
  // Memory that is only read may be read-only.
  if (before != bytes) bytes.copy(pointer_to<char>(range.begin), bytes.size());
  return before;
}

/// Stores `bytes`, or loads into them, with an event for each piece.
void perform_pieces(Thread& thread, Operation piece, Range range, std::string& bytes) {
  for (std::size_t offset = 0; offset < range.size(); offset += piece.size) {
    piece.address = range.begin + offset;
    piece.size = static_cast<std::uint16_t>(std::min<std::size_t>(piece.size, std::bit_floor(range.size() - offset)));
    if (piece.action == Action::store) piece.operand = value_from(&bytes[offset], piece.size);
    const Reply reply = Runtime::current().perform(thread, piece);
    if (piece.action == Action::load) copy_value(reply.seen, piece.size, &bytes[offset]);
  }
}

// A copy calls the hook of its write and then of its read, before it does either.
bool may_await_this_read(const RacyAccesses& racy, Range range) {
  return racy.any_open && !racy.write_has_waited && !racy.write.piece.is_x86 &&
         racy.write.range.size() == range.size() && !racy.write.range.overlaps(range) &&
         bytes_of(racy.write.range) == racy.write.newest;
}

}  // namespace

void close_racy_accesses(Thread& thread) {
  const InsideExplorer inside;
  RacyAccesses& racy = thread.racy;
  racy.any_open = false;
  const Range read = std::exchange(racy.read.range, {});
  const Range written = std::exchange(racy.write.range, {});
  // An instruction that reads and then writes has overwritten the value that it was lent.
  if (written.size() != 0) racy.bytes = swap_in(written, racy.write.newest);
  if (read.size() != 0) swap_in(read, racy.read.newest);
  if (written.size() == 0) return;
  if (!racy.write.piece.is_x86) return perform_pieces(thread, racy.write.piece, written, racy.bytes);
  racy.write.piece.operand = value_from(racy.bytes.data(), written.size());
  Runtime::current().perform(thread, racy.write.piece);
}

void lend_value(Thread& thread, const Operation& operation, Value seen) {
  const Range range{operation.address, operation.address + operation.size};
  thread.racy.bytes.resize(range.size());
  copy_value(seen, range.size(), thread.racy.bytes.data());
  thread.racy.read = Open{operation, range, swap_in(range, thread.racy.bytes)};
  thread.racy.any_open = true;
}

void open_store(Thread& thread, const Operation& store, Range range) {
  thread.racy.write = Open{store, range, bytes_of(range)};
  Runtime::current().note_origin(thread, thread.racy.write.piece, range.size());
  thread.racy.any_open = true;
}

void access_among_racy_sites(Thread& thread, Range range, Touch touch, Address site) {
  const InsideExplorer inside;
  Runtime& runtime = Runtime::current();
  RacyAccesses& racy = thread.racy;
  racy.write_has_waited = touch == Touch::read && may_await_this_read(racy, range);
  if (racy.any_open && !racy.write_has_waited) close_racy_accesses(thread);
  const auto found = runtime.races().sites().find(site);
  if (found == runtime.races().sites().end()) return runtime.access(thread, range, touch, site);

  const Operation piece{.address = range.begin,
                        .pc = site,
                        .action = touch == Touch::read ? Action::load : Action::store,
                        .size = found->second,
                        .is_racy = true};
  // Reading the memory here also makes a bad pointer fault on the fiber.
  racy.bytes = bytes_of(range);
  if (touch == Touch::read) {
    perform_pieces(thread, piece, range, racy.bytes);
    racy.read = Open{piece, range, swap_in(range, racy.bytes)};
    // Other threads may have written there meanwhile. Take their bytes as the newest, and put back what the range held
    // before, since the open write may in fact have been made already.
    if (racy.write_has_waited) racy.write.newest = swap_in(racy.write.range, racy.write.newest);
  } else {
    racy.write = Open{piece, range, racy.bytes};
    runtime.note_origin(thread, racy.write.piece, range.size());
  }
  racy.any_open = true;
}

}  // namespace ringside::explorer
