// The blocks that each thread has freed, for the sizes whose reuse is explored.
//
// A free stores the new length of its thread's list to a model word. An allocation first chooses a thread to take from,
// or none. It then loads that length, chooses one of the blocks, and claims it on a word of the block's own. So a
// revisit can hand it a block that is freed later in the run, and frees in different threads stay unordered.
//
// Which threads free which sizes is learned as the search goes. When that changes, earlier allocations had too few
// choices, so the search starts over.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "explore/run/memory/heap.hpp"

namespace ringside::explorer {

class FreeLists {
 public:
  struct Entry {
    Address block;
    std::uint32_t tried_by = 0;  ///< A bit for each thread that has claimed it, or found it claimed.
  };

  using Lists = std::map<Address, std::vector<Entry>>;

  void begin_search(bool reuses_all, const std::set<std::size_t>& sizes) {
    freers_.clear();
    reuses_all_ = reuses_all;
    sizes_ = sizes;
  }
  void begin_execution() { lists_.clear(); }
  [[nodiscard]] Lists& lists() { return lists_; }

  [[nodiscard]] bool reuses(std::size_t size) const { return reuses_all_ || sizes_.contains(Heap::size_class(size)); }
  /// The size classes whose reuse has been found to change what the body does.
  [[nodiscard]] const std::set<std::size_t>& sizes() const { return sizes_; }
  void learn_size(std::size_t size_class) { has_learned_ |= sizes_.insert(size_class).second; }

  /// The list only grows, so an entry keeps its index.
  std::vector<Entry>& list_of(ThreadNumber thread, std::size_t size) { return lists_[word_of(thread, size)]; }
  void add(ThreadNumber thread, std::size_t size, Address block) {
    list_of(thread, size).push_back({block});
    std::uint32_t& freers = freers_[Heap::size_class(size)];
    has_learned_ |= (freers >> thread & 1) == 0;
    freers |= 1U << thread;
  }
  /// A bit for each thread that has freed a block of this size, in any execution.
  [[nodiscard]] std::uint32_t freers_of(std::size_t size) { return freers_[Heap::size_class(size)]; }

  [[nodiscard]] bool has_learned() const { return has_learned_; }
  void start_over() { has_learned_ = false; }

  /// The model word that holds a list's length. With a `place`, counted from 1, the word on which that entry is
  /// claimed.
  static constexpr Address word_of(ThreadNumber thread, std::size_t size, std::size_t place = 0) {
    return kModelWord | kNoObject | Heap::size_class(size) << 24 | Address{thread} << 19 | place << 3;
  }

 private:
  Lists lists_;
  std::map<std::size_t, std::uint32_t> freers_;
  std::set<std::size_t> sizes_;
  bool reuses_all_ = false;
  bool has_learned_ = false;
};

}  // namespace ringside::explorer
