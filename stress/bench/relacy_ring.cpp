// ring-2-slots-2x2, operation for operation, in Relacy's types. It is a program of its own, because Relacy and the
// explorer each replace operator new.
#include <cstdlib>
#include <sstream>
#include <string>

#include <relacy/relacy.hpp>

namespace {

constexpr int kCapacity = 2;
constexpr int kClaims = 4;
constexpr int kFields = 5;

struct RingProtocol : rl::test_suite<RingProtocol, 3> {
  struct Slot {
    rl::atomic<long> word;
    rl::atomic<long> fields[kFields];
  };

  Slot slots[kCapacity];
  rl::atomic<long> next;
  rl::atomic<long> dropped;
  rl::var<bool> published[kClaims];

  void before() {
    for (Slot& slot : slots) {
      slot.word(RL_INFO).store(0, rl::mo_relaxed);
      for (rl::atomic<long>& field : slot.fields) field(RL_INFO).store(0, rl::mo_relaxed);
    }
    next(RL_INFO).store(0, rl::mo_relaxed);
    dropped(RL_INFO).store(0, rl::mo_relaxed);
    for (rl::var<bool>& flag : published) flag(RL_INFO) = false;
  }

  void write() {
    const long position = next(RL_INFO).fetch_add(1, rl::mo_relaxed);
    const long committed = (position + 1) * 2;
    Slot& slot = slots[position % kCapacity];
    long word = slot.word(RL_INFO).load(rl::mo_relaxed);
    if (word % 2 != 0 || word >= committed ||
        !slot.word(RL_INFO).compare_exchange_strong(word, committed + 1, rl::mo_acquire)) {
      dropped(RL_INFO).fetch_add(1, rl::mo_relaxed);
      return;
    }
    for (rl::atomic<long>& field : slot.fields) field(RL_INFO).store(committed, rl::mo_release);
    slot.word(RL_INFO).store(committed, rl::mo_release);
    published[position](RL_INFO) = true;
  }

  void visit() {
    const long end = next(RL_INFO).load(rl::mo_relaxed);
    for (long position = end < kCapacity ? 0 : end - kCapacity; position != end; ++position) {
      Slot& slot = slots[position % kCapacity];
      const long word = slot.word(RL_INFO).load(rl::mo_acquire);
      if (word == 0 || word % 2 != 0) continue;
      bool is_whole = true;
      for (rl::atomic<long>& field : slot.fields) is_whole &= field(RL_INFO).load(rl::mo_acquire) == word;
      if (slot.word(RL_INFO).load(rl::mo_relaxed) == word) RL_ASSERT(is_whole);
    }
  }

  void thread(unsigned index) {
    if (index == 2) return visit();
    write();
    write();
  }

  void after() {
    long count = dropped(RL_INFO).load(rl::mo_relaxed);
    for (rl::var<bool>& flag : published) count += flag(RL_INFO) ? 1 : 0;
    RL_ASSERT(count == next(RL_INFO).load(rl::mo_relaxed));
    visit();
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ostringstream ignored;
  rl::test_params parameters;
  parameters.iteration_count = std::strtoull(argv[1], nullptr, 10);
  parameters.output_stream = parameters.progress_stream = &ignored;
  return rl::simulate<RingProtocol>(parameters) ? 0 : 1;
}
