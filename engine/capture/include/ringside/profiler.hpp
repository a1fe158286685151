// The embeddable profiler, which docs/profiling.md describes. Recording never blocks, and allocates only at a thread's
// first event in a capture. With RINGSIDE_DISABLE defined, the macros do nothing and a Lockable is just its mutex.
#pragma once

#include <ringside/capture.hpp>
#include <ringside/lockable.hpp>
#include <ringside/scope.hpp>
#include <ringside/source.hpp>

#ifdef RINGSIDE_DISABLE

#define RINGSIDE_SCOPE(name) static_cast<void>(0)
#define RINGSIDE_SCOPE_IN(category, name) static_cast<void>(0)
#define RINGSIDE_FUNCTION() static_cast<void>(0)
#define RINGSIDE_MARK(lockable) static_cast<void>(0)
#define RINGSIDE_THREAD_NAME(name) static_cast<void>(0)

#else

/// A scope from here to the end of the block. The name must be a constant; otherwise use ringside::Scope.
#define RINGSIDE_SCOPE(name) RINGSIDE_DETAIL_SCOPE(__COUNTER__, name, )
#define RINGSIDE_SCOPE_IN(category, name) RINGSIDE_DETAIL_SCOPE(__COUNTER__, name, category, )
/// A scope named for the enclosing function, with its class and parameters.
#define RINGSIDE_FUNCTION() RINGSIDE_SCOPE(__PRETTY_FUNCTION__)
/// Puts this file and line on the hold that the thread has just taken.
#define RINGSIDE_MARK(lockable)                                                        \
  do {                                                                                 \
    static constinit ::ringside::detail::LazyName ringside_site(RINGSIDE_DETAIL_LINE); \
    (lockable).mark(ringside_site);                                                    \
  } while (false)
#define RINGSIDE_THREAD_NAME(name) ::ringside::set_thread_name(name)

#define RINGSIDE_DETAIL_LINE __FILE_NAME__ ":" RINGSIDE_DETAIL_TEXT(__LINE__)
#define RINGSIDE_DETAIL_TEXT(number) RINGSIDE_DETAIL_QUOTE(number)
#define RINGSIDE_DETAIL_QUOTE(number) #number
#define RINGSIDE_DETAIL_JOIN(prefix, number) prefix##number
#define RINGSIDE_DETAIL_SCOPE(number, name, ...)                                                                    \
  static constinit ::ringside::detail::LazyName RINGSIDE_DETAIL_JOIN(ringside_name_, number)(name,                  \
                                                                                             RINGSIDE_DETAIL_LINE); \
  const ::ringside::Scope RINGSIDE_DETAIL_JOIN(ringside_scope_,                                                     \
                                               number)(__VA_ARGS__ RINGSIDE_DETAIL_JOIN(ringside_name_, number))

#endif
