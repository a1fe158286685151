#include "explorer/uninstrumented.hpp"

namespace ringside::scenarios {

// Makes this file emit its own copy.
void (*volatile plain_copy)(int&) = shared_inline_increment;

void uninstrumented_body() {
  static std::atomic<int> count{0};
  uninstrumented_increment(count);
}

void uninstrumented_increment(std::atomic<int>& count) { count.fetch_add(1); }

}  // namespace ringside::scenarios
