// What a thread has lately done between its operations, for FailedRounds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "explore/run/address_space.hpp"
#include "explore/run/threads/call_stack.hpp"

namespace ringside::explorer {

/// Each field named `operations` is the number of operations that the thread had completed at that point.
struct RoundLog {
  /// A plain access.
  struct Access {
    Range range;
    std::uint64_t before;  ///< What a write outside the thread's stack has overwritten.
    std::uint32_t operations;
    bool writes;
  };

  /// The thread as it came to the head of a loop.
  struct Arrival {
    std::size_t operations;
    Range stack;        ///< All that was in use. It begins with the fiber's context.
    std::size_t bytes;  ///< The offset of its copy in `stacks`.
    std::size_t first_frame;
    std::size_t frame_count;
    std::uint32_t clock_readings;
    std::uint64_t random_state;
    std::size_t holds;  ///< To take a recursive lock again makes no event.
  };

  static constexpr std::size_t kKeptAccesses = 64;

  void clear() {
    accesses.clear();
    access_count = 0;
    forget_arrivals();
  }
  /// Call it when the thread does anything that cannot be taken back.
  void forget_arrivals() {
    arrivals.clear();
    stacks.clear();
    frames.clear();
  }
  /// `ago` is 1 for the latest access.
  [[nodiscard]] const Access& access_ago(std::size_t ago) const {
    return accesses[(access_count - ago) % kKeptAccesses];
  }
  /// How many of the kept accesses were made with at least this many operations completed.
  [[nodiscard]] std::size_t accesses_since(std::size_t operations) const {
    std::size_t count = 0;
    while (count < accesses.size() && access_ago(count + 1).operations >= operations) ++count;
    return count;
  }
  /// What that part of the stack held at the arrival.
  [[nodiscard]] std::string_view bytes_at(const Arrival& arrival, Range part) const {
    return std::string_view(stacks).substr(arrival.bytes + (part.begin - arrival.stack.begin), part.size());
  }

  /// A hook calls one of these before its operation, with the lowest address of the registers that it has saved.
  void watch_from(Address lowest) { next_state_begin = lowest, hook_frame = 0; }
  /// The callee-saved registers lie just below the hook's frame pointer.
  void watch_from_hook(Address frame) { next_state_begin = frame - 5 * sizeof(Address), hook_frame = frame; }

  Address next_state_begin = 0;
  Address hook_frame = 0;
  /// At the pending operation, the saved registers and the stack above them. Empty if the hook saved none.
  Range state;
  Range expected;                ///< The variable into which a compare-exchange last wrote the value that it found.
  std::vector<Access> accesses;  ///< A ring, once it is full.
  std::size_t access_count = 0;
  std::vector<Arrival> arrivals;
  std::string stacks;
  std::vector<CallStack::Frame> frames;
};

}  // namespace ringside::explorer
