// The thread that drops the last reference to an exception destroys it. The reference count is in libstdc++'s compiled
// part, where it cannot be seen, so each drop is made an event.
#include <cxxabi.h>

#include <exception>

#include "explore/hooks/hook.hpp"

using namespace ringside::explorer;

namespace {

/// An exception_ptr holds the address of the exception.
void drop_exception(Thread& thread, const void* pointer, Address caller) {
  const Address exception = *static_cast<const Address*>(pointer);
  if (exception != 0 && !replays_version_below(2))
    perform(thread, on_model_word(exception | kSecondWord, Action::drop_exception, Order::acq_rel, caller));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
// exception_ptr::_M_release()
extern "C" void _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(void* pointer) {
  if (Thread* const thread = body_thread()) drop_exception(*thread, pointer, RINGSIDE_CALLER());
  RINGSIDE_REAL(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv)(pointer);
}

void abi::__cxa_end_catch() {
  Thread* const thread = body_thread();
  if (thread != nullptr && thread->shares_exceptions) {
    Address exception = 0;
    {
      const InsideExplorer inside;
      const std::exception_ptr caught = std::current_exception();
      __real_memmove(&exception, &caught, sizeof exception);
    }
    drop_exception(*thread, &exception, RINGSIDE_CALLER());
  }
  RINGSIDE_REAL_ABI(__cxa_end_catch)();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
