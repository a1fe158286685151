#include "scenarios/ring_scenario.hpp"
#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

/// One slot of the protocol as it is usually written. Nothing orders the relaxed payload stores after the busy mark, so
/// a reader can see one of them, and then the old word again.
struct TextbookSlot {
  std::atomic<std::uint64_t> word{0};
  std::atomic<int> start{0};
  std::atomic<int> duration{0};

  void publish(std::uint64_t position, int value) {
    std::uint64_t seen = word.load(kRelaxed);
    if (!word.compare_exchange_strong(seen, position * 2 + 3, kAcqRel)) return;
    start.store(value, kRelaxed);
    duration.store(value, kRelaxed);
    word.store(position * 2 + 2, kRelease);
  }

  void visit() const {
    const std::uint64_t before = word.load(kAcquire);
    if (before == 0 || before % 2 != 0) return;
    const int first = start.load(kRelaxed);
    const int second = duration.load(kRelaxed);
    std::atomic_thread_fence(kAcquire);
    if (word.load(kRelaxed) == before) require(first == second, "a visited sample is whole");
  }
};

void textbook_ring() {
  TextbookSlot slot;
  in_parallel(
      [&] {
        slot.publish(0, 10);
        slot.publish(1, 20);
      },
      [&] { slot.visit(); });
}

}  // namespace

void add_ring_checks(Checks& checks) {
  checks.push_back(
      {"ring-abandon", "One slot; a writer, a writer that abandons, and a visitor", ring_scenario<1, 2, 2, true>});
  checks.push_back({"ring-1-slot-2x2", "One slot; 2 writers of 2 samples, and a visitor", ring_scenario<1, 2, 2>});
  checks.push_back({"ring-1-slot-3x1", "One slot; 3 writers of 1 sample, and a visitor", ring_scenario<1, 3, 1>});
  checks.push_back({"ring-2-slots-2x2", "Two slots; 2 writers of 2 samples, and a visitor", ring_scenario<2, 2, 2>});
  checks.push_back({"ring-2-slots-3x1", "Two slots; 3 writers of 1 sample, and a visitor", ring_scenario<2, 3, 1>});
  checks.push_back({"textbook-ring",
                    "Relaxed payload stores after an acquire-release claim",
                    textbook_ring,
                    {},
                    Verdict::assertion});
}

}  // namespace ringside::scenarios
