#include <ringside/detail/capture_hub.hpp>

#include <new>
#include <thread>
#include <utility>

#include <ringside/detail/counter_choice.hpp>
#include <ringside/ring.hpp>

namespace ringside::detail {

// The slots are zeroed here, so that no later event takes a page fault.
LaneCell* LaneCell::make(std::uint64_t capacity) noexcept {
  std::unique_ptr<LaneCell> cell(new (std::nothrow) LaneCell);
  if (cell != nullptr) {
    cell->slots_.reset(new (std::nothrow) LaneSlot[capacity]);
    cell->capacity_ = capacity;
  }
  return cell != nullptr && cell->slots_ != nullptr ? cell.release() : nullptr;
}

bool LaneCell::try_take() noexcept {
  State expected = State::free;
  // Acquire: pairs with the last writer's let_go(), so that the new writer sees the lane's latest head.
  return state_.compare_exchange_strong(expected, State::taken, std::memory_order_acquire, std::memory_order_relaxed);
}

void LaneCell::let_go(State next, State if_last) noexcept {
  // Acquire and release: pairs with the other side's let_go(), so that all use of the lane comes before it is freed.
  if (state_.exchange(next, std::memory_order_acq_rel) == if_last) delete this;
}

CaptureBuffers::CaptureBuffers(std::size_t max_lanes, std::uint64_t lane_capacity, std::uint64_t ring_capacity,
                               std::shared_ptr<Clock> own_clock, std::unique_ptr<Backlog> own_backlog)
    : ring(std::make_shared<Ring>(ring_capacity)),
      has_machine_clock(own_clock == nullptr),
      reads_counter(has_machine_clock && uses_counter()),
      clock(has_machine_clock ? std::shared_ptr<Clock>(std::shared_ptr<Clock>(), &machine_clock())
                              : std::move(own_clock)),
      backlog(std::move(own_backlog)),
      lane_capacity_(lane_capacity),
      lanes_(max_lanes) {}

CaptureBuffers::~CaptureBuffers() {
  for (std::size_t number = 0; number < lanes_.size(); ++number) {
    if (LaneCell* const cell = lane(number)) cell->orphan();
  }
}

LaneCell* CaptureBuffers::take_lane() noexcept {
  std::unique_ptr<LaneCell> made;
  for (std::size_t number = 0; number < lanes_.size(); ++number) {
    LaneCell* cell = lane(number);
    if (cell != nullptr && cell->try_take()) return cell;
    if (cell != nullptr) continue;
    if (made == nullptr) made.reset(LaneCell::make(lane_capacity_));
    // Release: pairs with lane(), so that a collector or another thread sees the new lane fully constructed.
    if (lanes_[number].compare_exchange_strong(cell, made.get(), std::memory_order_release, std::memory_order_relaxed))
      return made.release();
  }
  return nullptr;
}

// Acquire: pairs with take_lane().
LaneCell* CaptureBuffers::lane(std::size_t number) const noexcept {
  return lanes_[number].load(std::memory_order_acquire);
}

CaptureHub::Visit::Visit(CaptureHub& hub, std::size_t slot) noexcept : gate_(hub.slots_[slot].gate) {
  // Acquire: pairs with open().
  if ((gate_.fetch_add(1, std::memory_order_acquire) & kOpen) != 0) buffers_ = hub.slots_[slot].buffers;
}

// Release: pairs with the wait in close().
CaptureHub::Visit::~Visit() { gate_.fetch_sub(1, std::memory_order_release); }

void CaptureHub::open(std::size_t slot, CaptureBuffers& buffers) noexcept {
  slots_[slot].buffers = &buffers;
  slots_[slot].serial.store(++last_serial_, std::memory_order_relaxed);
  // Release: pairs with Visit's constructor, which then reads the slot's buffers.
  slots_[slot].gate.fetch_or(kOpen, std::memory_order_release);
}

void CaptureHub::forget_visits() noexcept {
  for (Slot& slot : slots_) slot.gate.fetch_and(kOpen, std::memory_order_relaxed);
}

void CaptureHub::close(std::size_t slot) noexcept {
  std::atomic<std::uint32_t>& gate = slots_[slot].gate;
  gate.fetch_and(~kOpen, std::memory_order_relaxed);
  // Acquire: pairs with the end of each Visit.
  while (gate.load(std::memory_order_acquire) != 0) std::this_thread::yield();
  slots_[slot].serial.store(0, std::memory_order_relaxed);
  // Release: pairs with ThreadWriters::leave_stopped(), which then sees that the serial is gone.
  generation_.fetch_add(1, std::memory_order_release);
}

}  // namespace ringside::detail
