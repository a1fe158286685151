#include <ringside/detail/thread_writers.hpp>

#include <bit>
#include <new>
#include <utility>

#include "recorder_link.hpp"
#include "shared_record.hpp"

namespace ringside::detail {
namespace {

constexpr CaptureMask bit_of(std::size_t slot) noexcept { return CaptureMask{1} << slot; }

template <typename Visitor>
void for_each_slot(CaptureMask captures, Visitor visit) {
  for (; captures != 0; captures &= captures - 1) visit(static_cast<std::size_t>(std::countr_zero(captures)));
}

}  // namespace

/// Keeps its lane, ring and clock alive, since the capture may stop at any moment.
struct alignas(64) ThreadWriters::Writer {
  Writer(CaptureBuffers& buffers, CaptureHub& own_hub, std::size_t own_slot) noexcept
      : hub(own_hub),
        slot(own_slot),
        cell(buffers.take_lane()),
        ring(cell == nullptr ? buffers.ring : nullptr),
        clock(buffers.clock),
        serial(hub.serial(slot)),
        block_mask(buffers.backlog != nullptr ? buffers.backlog->block_records() - 1 : ~std::uint64_t{0}),
        has_machine_clock(buffers.has_machine_clock),
        can_be_direct(cell != nullptr && buffers.reads_counter) {
    if (cell != nullptr) lane = LaneWriter(cell->lane());
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() {
    if (cell != nullptr) cell->leave();
  }

  void save_oldest_block() const noexcept {
    const CaptureHub::Visit visit(hub, slot);
    if (visit.buffers() != nullptr && hub.serial(slot) == serial)
      visit.buffers()->backlog->save_oldest(cell->lane(), lane.position(),
                                            cell->collected.load(std::memory_order_relaxed));
  }

  LaneWriter lane;
  CaptureHub& hub;
  std::size_t slot;
  LaneCell* cell;
  std::shared_ptr<Ring> ring;
  std::shared_ptr<Clock> clock;
  std::uint64_t serial;
  std::uint64_t block_mask;
  bool has_machine_clock;
  bool can_be_direct;
};

CaptureMask ThreadWriters::write_each(CaptureHub& hub, CaptureMask captures, TracePoint point,
                                      std::uint64_t newest_serial) noexcept {
  if ((captures & kRecorder) != 0) {
    tell_recorder(point);
    return kRecorder | (captures == kRecorder ? 0 : write_each(hub, captures & ~kRecorder, point, newest_serial));
  }
  if (const CaptureMask state = direct_.load(std::memory_order_relaxed); state >= kBusy) {
    // Re-entrant events come in balanced pairs, so a skip covers them. An event dropped after retire() may end a
    // recorded hold or scope, so it needs a gap.
    count_drop(hub, captures, state == kBusy ? EventKind::skip : EventKind::gap);
    return 0;
  }
  set_direct(kBusy);
  leave_stopped(hub);
  for_each_slot(newest_serial == kAnyCapture ? captures : 0, [&](std::size_t slot) {
    if (writers_[slot] == nullptr) join(hub, slot);
  });

  CaptureMask written = 0;
  CaptureMask direct = 0;
  for_each_slot(captures, [&](std::size_t slot) {
    Writer* const writer = writers_[slot];
    if (writer == nullptr || writer->serial > newest_serial) return;
    push(*writer, point);
    written |= bit_of(slot);
    if (!writer->can_be_direct || captures != bit_of(slot)) return;
    direct = captures;
    direct_lane_ = &writer->lane;
    block_mask_ = writer->block_mask;
  });
  set_direct(direct);
  return written;
}

void ThreadWriters::push(Writer& writer, TracePoint point) noexcept {
  if (writer.lane.position() != 0 && (writer.lane.position() & writer.block_mask) == 0) writer.save_oldest_block();
  Ticks stamp = writer.clock->now();
  if (writer.has_machine_clock) stamp = latest_ = std::max(latest_, stamp);
  if (writer.cell != nullptr) return writer.lane.push(sender_.record(stamp, point));
  publish(*writer.ring, sender_.record(stamp, point));
}

// Goes through the shared ring, which needs none of this thread's state except its id.
void ThreadWriters::count_drop(CaptureHub& hub, CaptureMask captures, EventKind marker) noexcept {
  for_each_slot(captures, [&](std::size_t slot) {
    const CaptureHub::Visit visit(hub, slot);
    if (CaptureBuffers* const buffers = visit.buffers()) {
      publish(*buffers->ring, sender_.record(buffers->clock->now(), TracePoint::of(marker)));
    }
  });
}

void ThreadWriters::join(CaptureHub& hub, std::size_t slot) noexcept {
  if (enrol_ != nullptr) sender_.set_thread(std::exchange(enrol_, nullptr)());
  {
    const CaptureHub::Visit visit(hub, slot);
    if (visit.buffers() == nullptr) return;
    writers_[slot] = new (std::nothrow) Writer(*visit.buffers(), hub, slot);
  }
  if (writers_[slot] == nullptr) return count_drop(hub, bit_of(slot), EventKind::gap);
  newest_serial_ = std::max(newest_serial_, writers_[slot]->serial);
  push(*writers_[slot], TracePoint::of(EventKind::start));
  // An older capture may have stopped meanwhile. Drop its writer, or newest_serial_ would suggest that the thread had
  // joined the next capture in that slot.
  leave_stopped(hub);
}

void ThreadWriters::leave_stopped(const CaptureHub& hub) noexcept {
  // Acquire: pairs with CaptureHub::close().
  const std::uint64_t generation = hub.generation().load(std::memory_order_acquire);
  if (std::exchange(generation_, generation) == generation) return;
  for (std::size_t slot = 0; slot < kMaxCaptures; ++slot) {
    if (writers_[slot] != nullptr && writers_[slot]->serial != hub.serial(slot))
      delete std::exchange(writers_[slot], nullptr);
  }
}

void ThreadWriters::set_label(CaptureHub& hub, NameId label) noexcept {
  sender_.set_label(label);
  write_each(hub, kRecorder - 1, TracePoint::of(EventKind::label), newest_serial_);
}

void ThreadWriters::retire(CaptureHub& hub) noexcept {
  set_direct(kRetired);
  leave_stopped(hub);
  for (Writer*& writer : writers_) {
    if (writer != nullptr) push(*writer, TracePoint::of(EventKind::exit));
    delete std::exchange(writer, nullptr);
  }
}

}  // namespace ringside::detail
