// What a search has learned of a body that has atomics in inline assembly. Such code is written for x86 alone, and
// relies on two things that C++ does not define: volatile accesses are atomic, and so is an access to a part of a wider
// atomic. The search starts over when it first meets either.
#pragma once

#include <algorithm>
#include <vector>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

class AssemblyRules {
 public:
  struct Learned {
    bool volatile_is_atomic = false;
    std::vector<Range> wide_atomics;  ///< Those that are also accessed in parts.
  };

  void begin_search(const Learned& learned, bool learns) {
    learned_ = learned;
    learns_ = learns;
    has_assembly_ = has_volatile_ = false;
  }

  /// These three return true if the execution so far has used the wrong rules.
  bool note_assembly() { return has_assembly_ = true, learn_volatile(); }
  bool note_volatile() { return has_volatile_ = true, learn_volatile(); }
  bool note_overlap(Range one, Range other) {
    const Range wide = one.size() > other.size() ? one : other;
    if (!learns_ || !wide.covers(one) || !wide.covers(other) || learned_.wide_atomics.size() == kMostWideAtomics ||
        std::ranges::any_of(learned_.wide_atomics, [&](Range known) { return known.covers(wide); }))
      return false;
    learned_.wide_atomics.insert(learned_.wide_atomics.begin(), wide);
    return has_learned_ = true;
  }

  /// The known wider atomic that contains the range, or else the range itself.
  [[nodiscard]] Range atomic_around(Range range) const {
    const auto wide = std::ranges::find_if(learned_.wide_atomics, [&](Range known) { return known.covers(range); });
    return wide == learned_.wide_atomics.end() ? range : *wide;
  }

  [[nodiscard]] bool has_met_assembly() const { return has_assembly_ || learned_.volatile_is_atomic; }
  [[nodiscard]] const Learned& learned() const { return learned_; }
  [[nodiscard]] bool has_learned() const { return has_learned_; }
  void start_over() { has_learned_ = false; }

 private:
  static constexpr std::size_t kMostWideAtomics = 1024;

  bool learn_volatile() {
    if (!learns_ || !has_assembly_ || !has_volatile_ || learned_.volatile_is_atomic) return false;
    return learned_.volatile_is_atomic = has_learned_ = true;
  }

  Learned learned_;
  bool learns_ = false;
  bool has_assembly_ = false;
  bool has_volatile_ = false;
  bool has_learned_ = false;
};

}  // namespace ringside::explorer
