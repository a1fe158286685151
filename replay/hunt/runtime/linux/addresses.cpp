#include "hunt/runtime/linux/addresses.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>

#include <algorithm>

#include "interpose/kernel.hpp"
#include "interpose/module.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void* __libc_stack_end;
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_init();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ringside::hunt {
namespace {

using interpose::kPageBytes;
using interpose::pointer_to;
using interpose::system_call;

/// The kernel starts its mappings at a random place above this, and works downwards.
constexpr long kLowestRandomStart = 0x6F00'0000'0000;

constinit std::uintptr_t main_stack_top = 0;

long reserve_pages(std::uintptr_t address, std::size_t bytes, int flags = 0) noexcept {
  return system_call(SYS_mmap, address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

void fill_random_part_of_address_space() noexcept {
  for (std::size_t bytes = std::size_t{1} << 44; bytes >= kPageBytes;) {
    const long address = reserve_pages(0, bytes);
    if (address >= kLowestRandomStart) continue;
    if (address > 0) system_call(SYS_munmap, address, bytes);
    bytes /= 2;
  }
}

void make_stack() noexcept {
  rlimit limit{};
  system_call(SYS_getrlimit, RLIMIT_STACK, &limit);
  const std::size_t bytes = std::min<rlim_t>(limit.rlim_cur, 1 << 30) / kPageBytes * kPageBytes;
  const long guard = reserve_pages(0, kPageBytes + bytes, MAP_STACK);
  if (guard < 0) return;
  system_call(SYS_mprotect, guard + kPageBytes, bytes, PROT_READ | PROT_WRITE);
  main_stack_top = guard + kPageBytes + bytes;
  // pthread_getattr_np and garbage collectors find the first thread's stack by this variable, which is read-only.
  system_call(SYS_mprotect, reinterpret_cast<std::uintptr_t>(&__libc_stack_end) / kPageBytes * kPageBytes, kPageBytes,
              PROT_READ | PROT_WRITE);
  __libc_stack_end = pointer_to(main_stack_top - sizeof(void*));
}

/// g++ exports none of a linked-in sanitizer's own names, but it does export the functions that it replaces.
bool has_linked_in_sanitizer() noexcept {
  const auto is_programs_own = [](const char* name) {
    return interpose::library_name_of(dlsym(RTLD_DEFAULT, name)).empty();
  };
  return is_programs_own("memset") && is_programs_own("malloc");
}

}  // namespace

bool has_address_sanitizer() noexcept { return __asan_init != nullptr; }

void fix_addresses() noexcept {
  if ((system_call(SYS_personality, ~0U) & ADDR_NO_RANDOMIZE) != 0) return;
  // A sanitizer lays the address space out itself.
  if (has_address_sanitizer() || has_linked_in_sanitizer()) return;
  // With a mapping in the way of the program break, malloc takes its memory from mmap.
  reserve_pages((system_call(SYS_brk, 0) + kPageBytes - 1) / kPageBytes * kPageBytes, kPageBytes, MAP_FIXED_NOREPLACE);
  fill_random_part_of_address_space();
  make_stack();
}

std::uintptr_t fixed_stack_top() noexcept { return main_stack_top; }

}  // namespace ringside::hunt
