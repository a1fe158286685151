// Makes sure that leaving out the failed rounds of a loop hides no race.
//
// A failed round may touch memory that the successful one does not, such as a node that has since been popped. The
// execution that stops after the failed round shows its races with all that other threads do meanwhile. It cannot show
// a race with what they do only once the thread has gone on: a free, say, after a relaxed store that should have been a
// release.
//
// So two things are gathered over a whole search: the accesses of the rounds that were left out, and the plain writes
// and frees that depend on an event of another thread without being ordered after it. If an access of each kind has the
// same address, the search starts over, and leaves out no round of that loop.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "explore/model/graph.hpp"
#include "explore/run/address_space.hpp"

namespace ringside::explorer {

class HiddenAccesses {
 public:
  void begin_search() {
    loops_to_keep_.clear();
    start_over();
  }
  void start_over();

  /// `loop` is the code address of the atomic operation at the head of the loop.
  [[nodiscard]] bool may_hide_in(Address loop) const { return !loops_to_keep_.contains(loop); }
  /// `index` is that of the round's first event in its thread.
  void note_hidden(Range range, ThreadNumber thread, int index, Address loop);
  /// The two views are those of the thread that writes or frees.
  void note_change(Range range, const View& porf, const View& happens_before);

  [[nodiscard]] bool has_learned() const { return has_learned_; }
  /// Rises whenever a new access of either kind is gathered.
  [[nodiscard]] std::uint64_t gathered() const { return gathered_; }

 private:
  /// A bit for each index of one thread's events, modulo 64.
  using Indices = std::uint64_t;

  struct RaceCandidate {
    Indices hidden = 0;
    Indices unordered = 0;  ///< The events that a write or free depends on (porf), but that do not happen before it.
    Address loop = 0;
  };

  void add(RaceCandidate& candidate, Indices hidden, Indices unordered);

  std::unordered_map<Address, RaceCandidate> by_granule_and_thread_;
  /// For writes and frees that are too large to list by granule. They count as touching every address.
  std::array<RaceCandidate, kMaxThreads> anywhere_{};
  std::unordered_set<Address> loops_to_keep_;
  std::uint64_t gathered_ = 0;
  bool has_learned_ = false;
};

}  // namespace ringside::explorer
