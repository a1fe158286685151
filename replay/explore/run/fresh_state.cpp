#include "explore/run/fresh_state.hpp"

#include "explore/run/check_layout.hpp"

namespace ringside::explorer {

void FreshState::begin_search(bool is_on) {
  is_on_ = is_on;
  pthread_attr_t attributes;
  if (!is_on || pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  callers_stack_ = {address_of(__builtin_frame_address(0)), address_of(lowest) + size};
}

void FreshState::begin_execution() {
  if (!is_on_) return;
  for (std::size_t part = 0; part < globals_.size(); ++part) {
    const Range range = check_layout.globals[part];
    globals_[part].assign(pointer_to<char>(range.begin), range.size());
  }
}

void FreshState::end_execution() {
  if (!is_on_) return;
  for (std::size_t part = 0; part < globals_.size(); ++part)
    globals_[part].copy(pointer_to<char>(check_layout.globals[part].begin), globals_[part].size());
  for (const auto& [address, before] : overwritten_) {
    // A write that faulted changed nothing, and must not fault again here.
    if (*pointer_to<char>(address) != before) *pointer_to<char>(address) = before;
  }
  for (const pthread_key_t key : keys_) pthread_key_delete(key);
  overwritten_.clear();
  library_blocks_.clear();
  keys_.clear();
}

bool FreshState::restores(Address address, const Heap& heap) const {
  if (!is_on_ || callers_stack_.contains(address)) return false;
  return !kBodySpace.contains(address) || heap.is_from_earlier_search(address);
}

void FreshState::save(Range range, const Heap& heap) {
  if (!restores(range.begin, heap) || check_layout.has_global(range.begin)) return;
  for (Address byte = range.begin; byte < range.end; ++byte) {
    const char before = *pointer_to<char>(byte);
    overwritten_.try_emplace(byte, before);
  }
}

}  // namespace ringside::explorer
