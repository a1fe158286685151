// How the exhaustive search models a reader-writer lock, so that the order of its readers makes no executions.
//
// Each thread that takes shared locks has a word of its own in every such lock. A reader locks only its own, and a
// writer locks the lock's main word and then all of those. Which threads read is learned, and the search starts over at
// each new one. A lock that can give up, or that prefers writers, needs one word that counts the readers; once one is
// seen, the search starts over with that model for all.
#pragma once

#include <cstdint>

#include "explore/model/operation.hpp"

namespace ringside::explorer {

class ReaderWords {
 public:
  /// With no `readers` and no learning, readers are counted.
  void begin_search(std::uint32_t readers, bool learns) {
    readers_ = readers;
    learns_ = learns;
  }

  /// A bit for each thread that has a word.
  [[nodiscard]] std::uint32_t readers() const { return readers_; }
  [[nodiscard]] bool has_word(ThreadNumber thread) const { return (readers_ >> thread & 1) != 0; }
  /// Call admit() at a shared lock, and count_readers() at a lock that needs the counting model. If either returns
  /// false, the execution so far has used the wrong model.
  bool admit(ThreadNumber thread) {
    if (!learns_ || has_word(thread)) return readers_ == 0 || has_word(thread);
    readers_ |= 1U << thread;
    has_learned_ = true;
    return false;
  }
  bool count_readers() {
    const bool was_counting = readers_ == 0;
    has_learned_ |= !was_counting;
    begin_search(0, false);
    return was_counting;
  }

  [[nodiscard]] bool has_learned() const { return has_learned_; }
  void start_over() { has_learned_ = false; }

 private:
  std::uint32_t readers_ = 0;
  bool learns_ = false;
  bool has_learned_ = false;
};

}  // namespace ringside::explorer
