#include "hunt/runtime/linux/first_format.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <array>

#include "interpose/address.hpp"
#include "interpose/module.hpp"
#include "interpose/own_code.hpp"

namespace ringside::hunt {
namespace {

// clang-format off
/// A function with a hook in short_cuts.cpp is listed only if another function here jumps to it.
constexpr std::array kHookedNames{
    "read", "__poll_chk", "__ppoll_chk", "__read_chk", "accept", "accept4", "clock_nanosleep", "connect",
    "epoll_pwait", "epoll_pwait2", "eventfd_read", "eventfd_write", "getentropy", "getrandom", "kill", "nanosleep",
    "pause", "poll", "ppoll", "pselect", "recv", "recvfrom", "select", "shutdown", "sigqueue", "sigsuspend",
    "sigtimedwait", "sigwait", "sleep", "syscall", "timerfd_settime", "timespec_get", "usleep", "wait4", "waitid"};
// clang-format on

constinit std::array<std::uintptr_t, kHookedNames.size()> hooked_functions{};

/// An unwinder callback. Stores the address of the function through which the program entered the C library.
_Unwind_Reason_Code find_entry(_Unwind_Context* frame, void* argument) {
  using interpose::load_address_of, interpose::pointer_to;
  std::uintptr_t& entry = *static_cast<std::uintptr_t*>(argument);
  const std::uintptr_t code = _Unwind_GetIP(frame) - 1;
  if (load_address_of(pointer_to(code)) == load_address_of(pointer_to(hooked_functions[0]))) {
    entry = _Unwind_GetRegionStart(frame);
    return _URC_NO_REASON;
  }
  return entry == 0 && interpose::is_own_code(code) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

void find_functions_of_first_format() noexcept {
  std::ranges::transform(kHookedNames, hooked_functions.begin(),
                         [](const char* name) { return interpose::address_of(dlsym(RTLD_NEXT, name)); });
}

bool was_hooked_in_first_format() noexcept {
  std::uintptr_t entry = 0;
  _Unwind_Backtrace(find_entry, &entry);
  return std::ranges::count(hooked_functions, entry) != 0;
}

}  // namespace ringside::hunt
