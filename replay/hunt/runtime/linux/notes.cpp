#include "hunt/runtime/linux/notes.hpp"

#include <unwind.h>

#include <cerrno>
#include <string_view>

#include "interpose/module.hpp"
#include "interpose/own_code.hpp"

namespace ringside::hunt {
namespace {

_Unwind_Reason_Code add_frame(_Unwind_Context* frame, void* argument) {
  Note& note = *static_cast<Note*>(argument);
  int was_interrupted = 0;
  // A return address belongs to the line after the call.
  const std::uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted) - (was_interrupted != 0 ? 0 : 1);
  if (!interpose::is_own_code(address)) {
    if (const Place place = place_of(address); place.module != 0) note.frames[note.depth++] = place;
  }
  return note.depth == Note::kMaxFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/// Makes no call to the C library, since a sanitizer may intercept the call before the sanitizer is initialised.
std::string_view path_of(std::string_view library) noexcept {
  static constinit ModulePath path{};
  const std::size_t room = path.size() - 1;
  if (library.starts_with('/')) return {library.data(), std::min(library.size(), room)};
  if (library.empty())
    return {path.data(),
            static_cast<std::size_t>(std::max(system_call(SYS_readlink, "/proc/self/exe", path.data(), room), 0L))};
  const std::size_t folder = static_cast<std::size_t>(std::max(system_call(SYS_getcwd, path.data(), room), 1L));
  path[folder - 1] = '/';
  return {path.data(), std::copy_n(library.begin(), std::min(library.size(), room - folder), path.data() + folder)};
}

std::optional<ThreadNumber> awaited_by(const Task& self) noexcept {
  if (!self.is_blocked) return std::nullopt;
  const Task* const awaited = find_task([&](const Task& other) {
    if (self.wait.owner != nullptr) return other.id == *self.wait.owner;
    return self.awaited_thread != 0 && other.process == self.process && other.handle == self.awaited_thread;
  });
  return awaited != nullptr ? std::optional(awaited->number) : std::nullopt;
}

}  // namespace

Place place_of(std::uintptr_t address) noexcept {
  const std::uintptr_t load_address = interpose::load_address_of(pointer_to(address));
  if (load_address == ~std::uintptr_t{0}) return {};
  const std::string_view kept = path_of(interpose::library_name_of(pointer_to(address)));
  auto& modules = scheduler->region.findings.modules;
  std::uint32_t place = 0;
  while (place < modules.size && modules.items[place].data() != kept) ++place;
  if (place == modules.items.size()) return {};
  if (place == modules.size) *std::ranges::copy(kept, modules.items[modules.size++].begin()).out = '\0';
  return {address - load_address, place + 1};
}

Note& take_note_of(const Task& self, Note::Kind kind) noexcept {
  const int error = errno;
  Findings& findings = scheduler->region.findings;
  if (findings.notes.size < findings.notes.items.size()) ++findings.notes.size;
  Note& note = *new (&findings.notes.all().back()) Note{.kind = kind,
                                                        .operation = self.operation,
                                                        .is_blocked = self.is_blocked,
                                                        .thread = self.number,
                                                        .process = process_of(self).number,
                                                        .site = self.site,
                                                        .turn = findings.turns.size,
                                                        .awaited = awaited_by(self),
                                                        .object = place_of(self.object),
                                                        .system_call = self.system_call_number};
  system_call(SYS_prctl, PR_GET_NAME, note.thread_name.data());
  _Unwind_Backtrace(add_frame, &note);
  errno = error;
  return note;
}

}  // namespace ringside::hunt
