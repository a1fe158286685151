#include "hunt/runtime/notes.hpp"

#include <sys/prctl.h>
#include <unwind.h>

#include <string_view>

#include "interpose/module.hpp"

namespace ringside::hunt {
namespace {

/// The report tells of the last turns, and of those at and just after a preemption.
bool is_turn_wanted(bool is_preempted) noexcept {
  const std::span<const Turn> turns = region->findings.turns.all();
  const std::uint32_t notes = region->findings.notes.size;
  if (turns.size() >= region->orders.tracing.first_turn) return notes < 2 * kMaxThreads;
  const std::span<const Turn> recent = turns.last(std::min<std::size_t>(turns.size(), 3));
  return notes < kMaxThreads && (is_preempted || std::ranges::count(recent, Ending::preempted, &Turn::ending) != 0);
}

std::uint32_t number_of(const interpose::Module& module) noexcept {
  auto& modules = region->findings.modules;
  ModulePath path{};
  std::string_view(module.path.data()).copy(path.data(), path.size() - 1);
  const std::size_t place = static_cast<std::size_t>(std::ranges::find(modules.all(), path) - modules.all().begin());
  return place < modules.size || modules.push(path) ? static_cast<std::uint32_t>(place + 1) : 0;
}

_Unwind_Reason_Code add_frame(_Unwind_Context* frame, void* argument) {
  Note& note = *static_cast<Note*>(argument);
  int was_interrupted = 0;
  // A return address belongs to the line after the call.
  const std::uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted) - (was_interrupted != 0 ? 0 : 1);
  if (was_interrupted != 0) note.depth = 0;  // All before it is the runtime's own signal handler.
  if (!is_in_runtime(address)) {
    if (const Place place = place_of(address); place.module != 0) note.frames[note.depth++] = place;
  }
  return note.depth == Note::kMaxFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

std::optional<ThreadNumber> awaited_by(const Thread& self) noexcept {
  if (!is_blocked(self) || self.wait.object == nullptr) return std::nullopt;
  const Thread* const awaited = find_thread([&](const Thread& other) {
    if (self.wait.owner != nullptr) return other.id == *self.wait.owner;
    return other.process == self.process && other.handle == address_of(self.wait.object);
  });
  return awaited != nullptr ? std::optional(awaited->number) : std::nullopt;
}

}  // namespace

Place place_of(std::uintptr_t address) noexcept {
  const interpose::Module module(pointer_to(address));
  return module.path[0] == '\0' ? Place{} : Place{module.offset, number_of(module)};
}

Note& take_note(Note::Kind kind) noexcept {
  const int error = errno;
  auto& notes = region->findings.notes;
  notes.push({});
  Note& note = notes.all().back();
  note = {.kind = kind, .thread = ThreadNumber{outcome().threads}, .turn = region->findings.turns.size};
  system_call(SYS_prctl, PR_GET_NAME, note.thread_name.data());
  if (Thread* const self = own_thread) {
    const Inside inside(*self);
    note.operation = self->operation;
    note.is_blocked = is_blocked(*self);
    note.thread = self->number;
    note.awaited = awaited_by(*self);
    note.object = place_of(self->object);
    _Unwind_Backtrace(add_frame, &note);
  } else {
    _Unwind_Backtrace(add_frame, &note);
  }
  errno = error;
  return note;
}

void note_step(Thread& self) noexcept {
  constexpr std::uint64_t kStepsOfATurn = 24;
  if (outcome().steps - run().turn_began <= kStepsOfATurn && self.operation != Operation::proceed &&
      is_turn_wanted(false))
    take_note(Note::Kind::step);
}

void note_turn_end(Ending ending) noexcept {
  if (is_turn_wanted(ending == Ending::preempted)) take_note(Note::Kind::turn_end);
}

}  // namespace ringside::hunt
