// For `fresh_globals`: puts back what an execution changed outside the body.
//
// The check's globals are copied whole, since code that is not instrumented writes to them too. Memory that was
// allocated before the search has no known bounds, so there each write is undone. The caller's stack is left alone, so
// that a body can still collect outcomes in a captured local.
#pragma once

#include <pthread.h>

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "explore/run/heap.hpp"

namespace ringside::explorer {

class FreshState {
 public:
  /// Call it on the stack that called explore().
  void begin_search(bool is_on);
  void begin_execution();
  void end_execution();

  [[nodiscard]] bool is_on() const { return is_on_; }
  /// Whether what the body does to this address will be undone.
  [[nodiscard]] bool restores(Address address, const Heap& heap) const;
  /// Call it before the body writes there.
  void save(Range range, const Heap& heap);
  /// A block that the C library gave out in this execution. It is no part of the state to go back to.
  void note_library_block(void* block) {
    if (is_on_) library_blocks_.insert(block);
  }
  /// Whether the block must outlive its free, because the pointer to it will be put back.
  [[nodiscard]] bool needs_again(void* block) const { return is_on_ && !library_blocks_.contains(block); }
  /// A key whose variable will be put back, so that the next execution makes another.
  void note_key(pthread_key_t key) {
    if (is_on_) keys_.push_back(key);
  }
  /// False for a key from before the execution, which the next one needs again.
  bool may_delete_key(pthread_key_t key) { return !is_on_ || std::erase(keys_, key) != 0; }

 private:
  bool is_on_ = false;
  Range callers_stack_;
  std::array<std::string, 2> globals_;
  std::unordered_map<Address, char> overwritten_;
  std::unordered_set<void*> library_blocks_;
  std::vector<pthread_key_t> keys_;
};

}  // namespace ringside::explorer
