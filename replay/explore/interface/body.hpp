// For a body that is part of Ringside, and so may ask the explorer about the execution that it is in.
#pragma once

#include <cstdint>
#include <string_view>

#include "explore/interface/failure.hpp"

namespace ringside::explorer {

struct Thread;

/// While it lives, the calling thread's code is no part of the body: it makes no event, and cannot race. It may also be
/// constructed outside a body, but only a body's thread may call its members.
class Unobserved {
 public:
  Unobserved();
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved();

  [[nodiscard]] ThreadNumber thread() const;
  void forbid_spurious_failures() const;
  /// Changes the hash of the call stack, so that a run of identical tasks is not mistaken for a spin loop.
  void begin_next_task() const;
  /// These two order threads as a release and an acquire do. Each signal can be awaited once.
  void send_signal(int number) const;
  void await_signal(int number) const;
  [[noreturn]] void fail(Verdict verdict, std::string_view message, std::string_view verb = "fails") const;

 private:
  Thread* thread_;
};

/// For a heap block that the body reaches through no variable. It is put back after each execution, as the globals are.
void adopt_block(const void* block);

// These describe the execution that is running, or else the last one.

const Graph& current_graph();
/// Whether it is the run that the user is shown.
bool is_traced();
bool has_finished(ThreadNumber thread);
bool awaits_an_initialiser(ThreadNumber thread);
/// The execution must have failed.
Verdict verdict_of_failure();

}  // namespace ringside::explorer
