// The instrumented functions that a thread is in, and when it last returned from one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

/// The hooks call this class without InsideExplorer. So the members that they call use no templates, of which the
/// linker could pick instrumented copies.
class CallStack {
 public:
  /// A return from a function, which ends the life of all that is below `top` on the stack.
  struct Return {
    Address top;
    TraceId trace;
    std::int16_t index;  ///< Of the thread's next event.
  };

  struct Frame {
    std::uint64_t hash;
    Address call_site;
    Address function;
    Address top;
    Return last_return;  ///< From a function that this one called.
  };

  CallStack() { clear(); }

  /// These two are for the host, which may use templates.
  [[nodiscard]] std::span<const Frame> frames() const { return {outermost_, innermost_ + 1}; }
  void restore(std::span<const Frame> frames) { innermost_ = std::ranges::copy(frames, outermost_).out - 1; }

  void clear() { *(innermost_ = outermost_) = {.top = ~Address{0}}; }
  /// `top` is the function's frame pointer, above all its locals.
  void enter(Address call_site, Address function, Address top) {
    drop_frames_below(top + 1);
    const std::uint64_t hash = (innermost_->hash + call_site) * 0x9E37'79B9'7F4A'7C15;
    *++innermost_ = {hash, call_site, function, top};
  }
  /// The frame top of the function that is returning. That function has called the exit hook, or reached it by a tail
  /// call.
  [[nodiscard]] Address top_of_returning(Address hook_frame, Address hook_returns_to) {
    if (innermost_->call_site != hook_returns_to) drop_frames_below(hook_frame);
    return innermost_ == outermost_ ? hook_frame : innermost_->top;
  }
  void leave(const Return& from) {
    drop_frames_below(from.top + 1);
    innermost_->last_return = from;
  }

  /// Changes the hash of the call stack, so that a run of identical tasks is not mistaken for a spin loop.
  void begin_next_task() { innermost_->hash = (innermost_->hash + 1) * 0xBF58'476D'1CE4'E5B9; }

  [[nodiscard]] std::uint64_t hash() const { return innermost_->hash; }
  /// A code address in the innermost instrumented function, or 0.
  [[nodiscard]] Address innermost() const { return innermost_->function; }
  /// The latest return that ended the life of whatever was at this address, or null.
  [[nodiscard]] const Return* last_return_over(Address address) const {
    const Return* latest = nullptr;
    for (const Frame* frame = outermost_; frame <= innermost_ && frame->top > address; ++frame) {
      if (frame->last_return.top > address) latest = &frame->last_return;
    }
    return latest;
  }
  /// The top of the innermost frame that the thread has been in ever since it made the event with this index.
  [[nodiscard]] Address top_of_frame_since(int index) const {
    const Frame* frame = outermost_;
    while (frame != innermost_ && frame->last_return.index <= index) ++frame;
    return frame->top;
  }

 private:
  // A frame takes at least 16 bytes, so the thread's own stack overflows first.
  static constexpr std::size_t kMostFrames = stack_of(0).size() / 16;

  // Several frames may have to go, since longjmp leaves functions without calling the exit hook.
  void drop_frames_below(Address address) {
    while (innermost_->top < address) --innermost_;
  }

  std::unique_ptr<Frame[]> frames_ = std::make_unique_for_overwrite<Frame[]>(kMostFrames);
  Frame* outermost_ = frames_.get();
  Frame* innermost_ = nullptr;
};

}  // namespace ringside::explorer
