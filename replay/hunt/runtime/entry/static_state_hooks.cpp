// The C library functions that keep their state or result in static storage, shared by all threads. Each call is a
// step, and so is its return, so that another thread's call can really overwrite the result.
#include <unistd.h>

#include <string_view>

#include "hunt/runtime/entry/hook.hpp"

using namespace ringside::hunt;

namespace {

/// Pseudo-objects for these steps. They are not addresses, and are numbered after kAllDescriptors and kAllFiles.
enum class State : std::uint8_t { broken_down_time = 3, time_text, tokens, environment, user, group, host };

void step_among_threads(Operation operation, std::uintptr_t object, Caller caller) {
  Task* const self = scheduled();
  if (self == nullptr || process_of(*self).threads == 1 || self->vfork_child || is_first_format()) return;
  set_inside(*self, true);
  step(*self, operation, pointer_to(object), caller);
  leave(*self);
}

}  // namespace

// None of these takes more than three arguments, and on x86-64 a function may be passed more than it declares.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_WITH_STATIC_STATE(name, state)                                                                 \
  RINGSIDE_HOOK long hook_##name(long first, long second, long third) __asm__(#name);                           \
  long hook_##name(long first, long second, long third) {                                                       \
    step_among_threads(Operation::unsafe_call, ringside::raw(State::state), RINGSIDE_CALLER);                   \
    const long result =                                                                                         \
        reinterpret_cast<decltype(&hook_##name)>(Real::address<Real::index_of(#name)>())(first, second, third); \
    step_among_threads(Operation::proceed, 0, RINGSIDE_CALLER);                                                 \
    return result;                                                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

RINGSIDE_WITH_STATIC_STATE(localtime, broken_down_time)
RINGSIDE_WITH_STATIC_STATE(gmtime, broken_down_time)
RINGSIDE_WITH_STATIC_STATE(ctime, broken_down_time)
RINGSIDE_WITH_STATIC_STATE(asctime, time_text)
RINGSIDE_WITH_STATIC_STATE(strtok, tokens)
RINGSIDE_WITH_STATIC_STATE(getpwnam, user)
RINGSIDE_WITH_STATIC_STATE(getpwuid, user)
RINGSIDE_WITH_STATIC_STATE(getgrnam, group)
RINGSIDE_WITH_STATIC_STATE(getgrgid, group)
RINGSIDE_WITH_STATIC_STATE(gethostbyname, host)
RINGSIDE_WITH_STATIC_STATE(setenv, environment)
RINGSIDE_WITH_STATIC_STATE(unsetenv, environment)
RINGSIDE_WITH_STATIC_STATE(putenv, environment)
RINGSIDE_WITH_STATIC_STATE(clearenv, environment)

// The same search as the C library's, with a step after `environ` has been read. Another thread's setenv may then
// reallocate the array, and before glibc 2.41 it frees the old one.
RINGSIDE_HOOK char* getenv(const char* name) noexcept {
  char** const entries = environ;
  if (scheduled() == nullptr) return RINGSIDE_REAL(getenv)(name);
  step_among_threads(Operation::unsafe_call, ringside::raw(State::environment), RINGSIDE_CALLER);
  if (entries == environ || entries == nullptr) return RINGSIDE_REAL(getenv)(name);
  const std::string_view wanted = name;
  for (char** entry = entries; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.size() > wanted.size() && text.starts_with(wanted) && text[wanted.size()] == '=')
      return *entry + wanted.size() + 1;
  }
  return nullptr;
}
