// Takes a thread back to one of its loads, gives that load another value, and runs the thread to its next operation.
// Nothing is added to the graph, and all is put back afterwards.
//
// Only plain accesses can be undone. So the thread is stopped at any other hook; see body_thread().
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "explore/run/memory/memory.hpp"

namespace ringside::explorer {

class Speculation {
 public:
  struct Access {
    Range range;
    bool writes;
  };

  Speculation(ThreadTable& threads, Memory& memory) : threads_(threads), memory_(memory) {}

  /// Returns whether the thread comes to the operation that it has pending now, and leaves the same values outside its
  /// stack. At least `depth` bytes of the stack are restored afterwards, even if they are not in use.
  bool reaches_same_operation(Thread& thread, const RoundLog::Arrival& load, Value seen, std::size_t depth);
  /// The thread's final state, and its accesses, in the speculative run.
  [[nodiscard]] std::string_view state() const { return state_; }
  [[nodiscard]] const std::vector<Access>& accesses() const { return accesses_; }

  /// Takes each plain access that the thread is about to make. Returns false if it must stop.
  bool note_access(const Thread& thread, Range range, Touch touch);

 private:
  /// At most eight bytes outside the thread's stack, which either run has written.
  struct Write {
    Range range;
    std::uint64_t in_real_run;
  };

  void rewind_to(Thread& thread, const RoundLog::Arrival& load);
  void note_write(Range range);

  ThreadTable& threads_;
  Memory& memory_;
  std::string real_stack_;
  std::vector<CallStack::Frame> real_frames_;
  std::vector<Write> writes_;
  std::vector<Access> accesses_;
  std::string state_;
};

}  // namespace ringside::explorer
