// Calls that record nothing, but that the recorder's presence would otherwise change.
#undef _FORTIFY_SOURCE  // It renames longjmp.
#include <setjmp.h>
#include <sys/mman.h>

#include <bit>
#include <cerrno>
#include <cinttypes>
#include <cstdio>

#include "record/preload/real.hpp"
#include "record/preload/thread_log.hpp"

namespace {

using namespace ringside::preload;

/// Locks every mapping except the recorder's, which total 550 MB. Returns the first error, or zero.
int lock_own_mappings(std::FILE* maps, bool fills_them_in) noexcept {
  std::uintptr_t from = 0;
  std::uintptr_t to = 0;
  std::array<char, 5> rights{};
  while (std::fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %4s%*[^\n]", &from, &to, rights.data()) == 3) {
    if (is_recorders(from) || rights[0] != 'r' || from > INTPTR_MAX) continue;
    const void* const start = std::bit_cast<const void*>(from);
    if (mlock2(start, to - from, MLOCK_ONFAULT) != 0) return errno;
    // Errors are ignored, as mlockall ignores pages that cannot be populated, such as those past the end of a file.
    if (fills_them_in) mlock(start, to - from);
  }
  return 0;
}

}  // namespace

RINGSIDE_HOOK int mlockall(int flags) noexcept {
  const bool is_plain = (flags & MCL_CURRENT) != 0 && (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) == 0;
  std::FILE* const maps = is_plain && attach() != nullptr ? std::fopen("/proc/self/maps", "re") : nullptr;
  if (maps == nullptr) return RINGSIDE_REAL(mlockall)(flags);
  const int error = lock_own_mappings(maps, (flags & MCL_ONFAULT) == 0);
  std::fclose(maps);
  if (error == 0) return (flags & MCL_FUTURE) != 0 ? RINGSIDE_REAL(mlockall)(flags & ~MCL_CURRENT) : 0;
  munlockall();
  errno = error;
  return -1;
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define RINGSIDE_JUMP_HOOK(name)                                \
  RINGSIDE_HOOK void name(jmp_buf target, int value) noexcept { \
    ThreadLog::abandon_writing();                               \
    RINGSIDE_REAL(name)(target, value);                         \
    __builtin_unreachable();                                    \
  }

RINGSIDE_JUMP_HOOK(longjmp)
RINGSIDE_JUMP_HOOK(_longjmp)
RINGSIDE_JUMP_HOOK(siglongjmp)
RINGSIDE_JUMP_HOOK(__longjmp_chk)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
