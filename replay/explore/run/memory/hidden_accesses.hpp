// Makes sure that leaving out the failed rounds of a loop hides no race.
//
// A failed round may touch memory that the successful one does not, such as a node that has since been popped. The
// execution that stops after the failed round shows its races with all that other threads do meanwhile. It cannot show
// a race with what they do only once the thread has gone on: a free, say, after a relaxed store that should have been a
// release.
//
// So two kinds of access are gathered over a whole search. The *hidden* ones are those of the rounds that were left
// out. The *unordered* ones depend on an event of another thread, but that event does not happen before them. If one of
// each kind conflict, the search starts over, and leaves out no round of that loop.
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
  /// What an unordered access conflicts with. Each includes those after it.
  enum class Conflict : std::uint8_t { any_access, plain_access, write };

  void begin_search() {
    loops_to_keep_.clear();
    start_over();
  }
  void start_over();
  /// Call it when the shards part. From then on each sees only some accesses, so it must do the whole search if it sees
  /// one that could conflict with what only another shard sees.
  void note_shards_have_parted() { is_one_shard_ = true; }

  /// `loop` is the code address of the atomic operation at the head of the loop.
  [[nodiscard]] bool may_hide_in(Address loop) const { return !loops_to_keep_.contains(loop); }
  /// `kind` is the last that describes the access. `index` is that of the round's first event in its thread.
  void note_hidden(Range range, Conflict kind, ThreadNumber thread, int index, Address loop);
  /// The two views are those of the thread that makes the access.
  void note_unordered(Range range, Conflict conflict, const View& porf, const View& happens_before);

  [[nodiscard]] bool has_learned() const { return has_learned_; }
  /// Rises whenever a new access of either kind is gathered.
  [[nodiscard]] std::uint64_t gathered() const { return gathered_; }

 private:
  /// A bit for each index of one thread's events, modulo 64.
  using Indices = std::uint64_t;

  struct RaceCandidate {
    Indices hidden = 0;
    Indices unordered = 0;  ///< The events that an access depends on (porf), but that do not happen before it.
    Address loop = 0;
  };

  RaceCandidate& candidate_at(Address granule, Conflict conflict, ThreadNumber thread) {
    return candidates_[word_for_thread(granule, thread) | static_cast<Address>(conflict)];
  }
  void add(RaceCandidate& candidate, Indices hidden, Indices unordered);

  std::unordered_map<Address, RaceCandidate> candidates_;
  std::array<std::uint64_t, 1024> recently_noted_{};  ///< Hashes of unordered accesses. It only saves time.
  std::unordered_set<Address> loops_to_keep_;
  std::uint64_t gathered_ = 0;
  bool is_one_shard_ = false;
  bool has_learned_ = false;
};

}  // namespace ringside::explorer
