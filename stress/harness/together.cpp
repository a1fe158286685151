// The only file that calls TBB, and the only one that ThreadSanitizer does not instrument.
//
// Debian's TBB is not instrumented, so TSan sees none of its synchronisation and reports false races. Suppressing
// `race:libtbb.so` would hide real ones too, since TBB is on every task's stack. Instead, fork and join are announced
// here by hand, and only calls made from inside the library are ignored.
#include "harness/together.hpp"

#include <sched.h>

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#ifdef RINGSIDE_UNDER_TSAN
#include <sanitizer/tsan_interface.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __tsan_default_suppressions() { return "called_from_lib:libtbb.so.12\n"; }
#endif

namespace ringside::stress {
namespace {

/// A happens-before edge that TBB provides and TSan cannot see.
class Edge {
 public:
#ifdef RINGSIDE_UNDER_TSAN
  void leave() { __tsan_release(this); }
  void arrive() { __tsan_acquire(this); }
#else
  void leave() {}
  void arrive() {}
#endif
};

}  // namespace

void run_together(int count, Task task, void* context) {
  // Never lowered again: TBB would park the surplus workers, and waking them is slow.
  static const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, 256);
  tbb::task_arena arena(count);
  Edge fork;
  Edge join;
  int arrived = 0;
  const auto run_one = [&](int index) {
    // Built-ins, because an instrumented copy of std::atomic's members could be linked in their place.
    __atomic_add_fetch(&arrived, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < count) sched_yield();
    fork.arrive();
    task(index, context);
    join.leave();
  };
  fork.leave();
  arena.execute([&] { tbb::parallel_for(0, count, run_one, tbb::simple_partitioner()); });
  join.arrive();
}

}  // namespace ringside::stress
