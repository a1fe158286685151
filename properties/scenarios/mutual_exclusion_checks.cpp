// Locks made of atomics. Each guards a plain counter, so a failure of exclusion or of ordering is a data race.
#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

using std::memory_order;

template <memory_order kUnlock>
struct TestAndSetLock {
  std::atomic_flag taken;

  void lock(int /*self*/) {
    while (taken.test_and_set(kAcquire)) {
    }
  }
  void unlock(int /*self*/) { taken.clear(kUnlock); }
};

template <memory_order kWait>
struct TicketLock {
  std::atomic<unsigned> next{0};
  std::atomic<unsigned> serving{0};

  void lock(int /*self*/) {
    const unsigned ticket = next.fetch_add(1, kRelaxed);
    while (serving.load(kWait) != ticket) std::this_thread::yield();
  }
  void unlock(int /*self*/) { serving.store(serving.load(kRelaxed) + 1, kRelease); }
};

template <memory_order kStore, memory_order kLoad>
struct PetersonLock {
  std::array<std::atomic<bool>, 2> wants{};
  std::atomic<int> victim{0};

  void lock(int self) {
    wants[self].store(true, kStore);
    victim.store(self, kStore);
    while (wants[1 - self].load(kLoad) && victim.load(kLoad) == self) {
    }
  }
  void unlock(int self) { wants[self].store(false, kStore); }
};

template <memory_order kFence>
struct DekkerLock {
  std::array<std::atomic<bool>, 2> wants{};
  std::atomic<int> turn{0};

  void announce(int self) {
    wants[self].store(true, kRelaxed);
    std::atomic_thread_fence(kFence);
  }

  void lock(int self) {
    announce(self);
    while (wants[1 - self].load(kAcquire)) {
      if (turn.load(kRelaxed) == self) continue;
      wants[self].store(false, kRelaxed);
      while (turn.load(kRelaxed) != self) {
      }
      announce(self);
    }
  }

  void unlock(int self) {
    turn.store(1 - self, kRelaxed);
    wants[self].store(false, kRelease);
  }
};

template <bool kWaitsForSuccessor>
struct McsLock {
  struct Node {
    std::atomic<Node*> next{nullptr};
    std::atomic<bool> waiting{true};
  };
  std::array<Node, 2> nodes;
  std::atomic<Node*> tail{nullptr};

  void lock(int self) {
    Node* const ahead = tail.exchange(&nodes[self], kAcqRel);
    if (ahead == nullptr) return;
    ahead->next.store(&nodes[self], kRelease);
    while (nodes[self].waiting.load(kAcquire)) {
    }
  }

  void unlock(int self) {
    Node* expected = &nodes[self];
    if (tail.compare_exchange_strong(expected, nullptr, kRelease, kRelaxed)) return;
    Node* successor = nodes[self].next.load(kAcquire);
    while (kWaitsForSuccessor && successor == nullptr) successor = nodes[self].next.load(kAcquire);
    if (successor != nullptr) successor->waiting.store(false, kRelease);
  }
};

template <typename Lock>
void count_under() {
  Lock lock;
  int counter = 0;
  const auto add_one = [&](int self) {
    lock.lock(self);
    ++counter;
    lock.unlock(self);
  };
  in_parallel([&] { add_one(0); }, [&] { add_one(1); });
  require(counter == 2, "no increment is lost");
}

}  // namespace

void add_mutual_exclusion_checks(Checks& checks) {
  add_pair(checks, "spin-lock", "A test-and-set lock", count_under<TestAndSetLock<kRelease>>, "The unlock is relaxed",
           count_under<TestAndSetLock<kRelaxed>>, Verdict::data_race);
  add_pair(checks, "ticket-lock", "A ticket lock", count_under<TicketLock<kAcquire>>, "The wait is relaxed",
           count_under<TicketLock<kRelaxed>>, Verdict::data_race);
  add_pair(checks, "peterson", "Peterson's lock", count_under<PetersonLock<kSeqCst, kSeqCst>>,
           "Release and acquire for seq_cst", count_under<PetersonLock<kRelease, kAcquire>>, Verdict::data_race);
  add_pair(checks, "dekker", "Dekker's lock, with fences", count_under<DekkerLock<kSeqCst>>, "The fences are acq_rel",
           count_under<DekkerLock<kAcqRel>>, Verdict::data_race);
  add_pair(checks, "mcs-lock", "A queue lock", count_under<McsLock<true>>,
           "The unlock does not wait for its successor to link in", count_under<McsLock<false>>, Verdict::endless_spin);
}

}  // namespace ringside::scenarios
