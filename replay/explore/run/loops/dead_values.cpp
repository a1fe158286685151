#include "explore/run/loops/dead_values.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace ringside::explorer {
namespace {

constexpr Address kWord = sizeof(Address);

/// A function that is waiting for a call to return.
struct WaitingFrame {
  Address pointer;
  Address resume;
  Liveness* liveness;
};

std::optional<WaitingFrame> caller_of(Address frame) {
  const Address pointer = pointer_to<Address>(frame)[0];
  const Address resume = pointer_to<Address>(frame)[1];
  Liveness* const liveness =
      pointer > frame && stack_of(owner_of(frame)).contains(pointer) ? Liveness::at(resume) : nullptr;
  return liveness != nullptr ? std::optional(WaitingFrame{pointer, resume, liveness}) : std::nullopt;
}

/// For a callee-saved register that the function at `frame` has pushed. The value belongs to the nearest caller that
/// uses the register itself.
bool is_saved_register_dead(Address frame, int number, Liveness::ByteMask bytes) {
  for (std::optional<WaitingFrame> caller = caller_of(frame); caller; caller = caller_of(caller->pointer)) {
    if (std::ranges::count(caller->liveness->saved_registers(), number) != 0)
      return !caller->liveness->may_read_register(caller->resume, number, bytes);
  }
  return false;
}

}  // namespace

bool is_dead(Address hook_frame, Address word, Liveness::ByteMask bytes, Range cas_expected) {
  if (word < hook_frame)
    return is_saved_register_dead(hook_frame, kCalleeSavedCount - static_cast<int>((hook_frame - word) / kWord), bytes);
  // Above each frame pointer lie the caller's frame pointer, the return address and any stack arguments.
  Address end_of_callee = hook_frame + 2 * kWord;
  for (std::optional<WaitingFrame> frame = caller_of(hook_frame); frame && word >= end_of_callee;
       frame = caller_of(frame->pointer)) {
    Liveness& liveness = *frame->liveness;
    end_of_callee = frame->pointer + std::max<Address>(2 * kWord, liveness.end_of_arguments());
    if (word >= frame->pointer) continue;
    const std::size_t place = (frame->pointer - word) / kWord - 1;
    if (place < liveness.saved_registers().size())
      return is_saved_register_dead(frame->pointer, liveness.saved_registers()[place], bytes);
    const Range changed{word + std::countr_zero(bytes), word + std::bit_width(bytes)};
    return !liveness.may_read_slot(frame->resume, static_cast<std::int32_t>(word - frame->pointer), bytes,
                                   cas_expected.covers(changed));
  }
  return false;
}

}  // namespace ringside::explorer
