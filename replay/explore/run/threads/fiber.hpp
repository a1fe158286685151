// A thread of the body, as a fiber with thread-local storage of its own.
//
// The storage is borrowed from a real thread that sleeps for ever: while the fiber runs, the thread pointer is that
// real thread's. So thread_local, errno, pthread_self() and the exception state all differ between fibers, as between
// threads.
#pragma once

#include <pthread.h>

#include <span>
#include <vector>

#include <boost/context/detail/fcontext.hpp>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

class Fiber {
 public:
  using Entry = void (*)(void* argument);

  using Context = boost::context::detail::fcontext_t;

  explicit Fiber(ThreadNumber number) : number_(number) {}

  /// Forgets the last run, which need not have ended, and gives the thread_locals their first values. `entry` must
  /// never return. The first call maps the thread's addresses and starts the real thread that lends its storage, for
  /// the life of the process, and may throw std::system_error.
  void restart(Entry entry, void* argument);

  /// Runs the fiber until it suspends. The caller keeps the fiber's thread pointer afterwards, which saves a switch at
  /// every step.
  void resume() {
    if (active_thread_pointer != thread_pointer_) use_thread_pointer(thread_pointer_);
    context_ = boost::context::detail::jump_fcontext(context_, this).fctx;
  }
  void suspend() { host_ = boost::context::detail::jump_fcontext(host_, nullptr).fctx; }

  /// Finds the thread_locals of the program and of the libraries that it has loaded by now.
  static void find_thread_locals();
  /// Call these before the first resume() and after the last. They save and restore the real thread's thread pointer.
  static void enter_host();
  static void leave_host();

  [[nodiscard]] pthread_t handle() const { return tls_thread_; }
  /// While it is suspended: its frames, and below them the registers that it saved.
  [[nodiscard]] std::span<const char> stack_in_use() const {
    return {static_cast<const char*>(context_), pointer_to<const char>(stack_of(number_).end)};
  }

  /// To take the fiber back to an earlier suspension, copy back its stack and thread_locals, and set its context.
  [[nodiscard]] Context& context() { return context_; }
  /// The thread-local blocks that restart() resets.
  [[nodiscard]] std::span<const Range> thread_locals() const { return thread_locals_; }

 private:
  void set_up();
  static void use_thread_pointer(Address pointer);
  static void start(boost::context::detail::transfer_t from);

  static inline Address active_thread_pointer = 0;
  static inline Address host_thread_pointer = 0;

  ThreadNumber number_;
  pthread_t tls_thread_{};
  Address thread_pointer_ = 0;
  Context context_ = nullptr;
  Context host_ = nullptr;
  std::vector<Range> thread_locals_;
  Entry entry_ = nullptr;
  void* argument_ = nullptr;
};

}  // namespace ringside::explorer
