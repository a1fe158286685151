// A future's wait. libstdc++ wakes every waiter whenever the word changes, so the order of its futex calls cannot
// matter, and an untimed wait is just a wait for another value.
#include "explore/hooks/hook.hpp"

using namespace ringside::explorer;

// __atomic_futex_unsigned_base::_M_futex_wait_until()
#define RINGSIDE_FUTURE_WAIT \
  _ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_untilEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE

namespace {

bool await_change(Thread& thread, unsigned* word, unsigned old, Address caller) {
  perform(
      thread,
      {.expected = old, .address = address_of(word), .pc = caller, .action = Action::await_change, .size = sizeof old});
  return true;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
#define RINGSIDE_FUTURE_HOOK(name)                                                                                  \
  RINGSIDE_HOOK(bool, name, (void* self, unsigned* word, unsigned old, bool is_timed, long seconds, long fraction), \
                (self, word, old, is_timed, seconds, fraction),                                                     \
                is_timed || replays_version_below(2)                                                                \
                    ? RINGSIDE_REAL(name)(self, word, old, is_timed, seconds, fraction)                             \
                    : await_change(thread, word, old, caller))

extern "C" {
RINGSIDE_FUTURE_HOOK(RINGSIDE_FUTURE_WAIT)
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
