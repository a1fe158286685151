#include "hunt/runtime/linux/mappings.hpp"

#include <sys/mman.h>

#include "hunt/runtime/linux/breakpoints.hpp"
#include "hunt/runtime/linux/file_times.hpp"
#include "hunt/runtime/linux/freed_blocks.hpp"
#include "hunt/runtime/linux/programs.hpp"
#include "hunt/runtime/linux/survey.hpp"
#include "hunt/runtime/memory/shadow.hpp"

namespace ringside::hunt {
namespace {

struct WritableMapping {
  std::uintptr_t begin;
  std::uintptr_t end;
  FileIdentity file;
};

/// A write to a shared mapping makes no system call, so the file counts as modified at each msync or munmap.
constinit List<WritableMapping, 256> writable_mappings{};

}  // namespace

bool is_in_mapped_file(std::uintptr_t address) noexcept {
  return std::ranges::any_of(writable_mappings.all(), [&](const WritableMapping& mapping) {
    return mapping.begin <= address && address < mapping.end;
  });
}

long protect_memory(Call& call) {
  release_code(call.size(0), call.size(1), false);
  return call.pass();
}

long map_memory(Call& call) {
  const long result = call.pass();
  if (result < 0) return result;
  const std::uintptr_t address = static_cast<std::uintptr_t>(result);
  const bool remaps = call.number == SYS_mremap;
  if (tracks_freed_blocks) note_reused(address, call.size(remaps ? 2 : 1));
  // The race detector may remember what was there before.
  if (current->observer != nullptr && (!remaps || address != call.size(0)))
    forget_memory(address, call.size(remaps ? 2 : 1));
  if (!remaps && (call.integer(3) & MAP_SHARED) != 0 && (call.integer(2) & PROT_WRITE) != 0) note_shared_mapping();
  if (remaps || (call.integer(3) & MAP_ANONYMOUS) != 0) return result;
  if ((call.integer(2) & PROT_EXEC) != 0) note_mapped_code();
  const FileIdentity file = describe(call.integer(4)).identity;
  note_accessed(file);
  if ((call.integer(3) & MAP_SHARED) != 0 && (call.integer(2) & PROT_WRITE) != 0)
    writable_mappings.push({address, address + call.size(1), file});
  return result;
}

long write_mapping_back(Call& call) {
  if (call.number == SYS_munmap) release_code(call.size(0), call.size(1), true);
  if (const long error = call.pass()) return error;
  const std::span<WritableMapping> all = writable_mappings.all();
  const std::uintptr_t begin = call.size(0);
  const std::uintptr_t end = begin + call.size(1);
  for (const WritableMapping& mapping : all) {
    if (mapping.begin < end && begin < mapping.end) note_modified(mapping.file);
  }
  const auto is_gone = [&](const WritableMapping& mapping) { return begin <= mapping.begin && mapping.end <= end; };
  if (call.number == SYS_munmap)
    writable_mappings.size -= static_cast<std::uint32_t>(std::ranges::remove_if(all, is_gone).size());
  return 0;
}

/// mlockall, without the shared region.
/// The region would count against the program's limit, and all of its pages would take memory.
long lock_all_memory(Call& call) {
  const int flags = call.integer(0);
  if ((flags & MCL_CURRENT) == 0) return call.pass();
  const SignalBits mask = interpose::change_signal_mask(SIG_SETMASK, interpose::kAllSignals);
  const long error = without_region(call.with(0, flags & ~MCL_FUTURE));
  interpose::change_signal_mask(SIG_SETMASK, mask);
  return error != 0 || (flags & MCL_FUTURE) == 0 ? error : system_call(call.with(0, flags & ~MCL_CURRENT));
}

}  // namespace ringside::hunt
