#include <mutex>
#include <optional>
#include <utility>

#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

using std::memory_order;

template <memory_order kFreeSlot>
void single_producer_queue() {
  std::array<int, 2> slots{};
  std::atomic<unsigned> head{0};
  std::atomic<unsigned> tail{0};
  in_parallel(
      [&] {
        for (unsigned item = 0; item < 3; ++item) {
          while (item - head.load(kAcquire) == slots.size()) {
          }
          slots[item % slots.size()] = static_cast<int>(item) + 1;
          tail.store(item + 1, kRelease);
        }
      },
      [&] {
        for (unsigned item = 0; item < 3; ++item) {
          while (tail.load(kAcquire) == item) {
          }
          require(slots[item % slots.size()] == static_cast<int>(item) + 1, "items arrive in order");
          head.store(item + 1, kFreeSlot);
        }
      });
}

template <bool kFreesAtOnce>
void treiber_stack() {
  struct Node {
    int value;
    Node* next;
  };
  std::atomic<Node*> top{nullptr};
  std::array<Node*, 2> popped{};
  std::array<int, 2> values{};
  const auto push_then_pop = [&](int self) {
    Node* node = new Node{self + 1, top.load(kRelaxed)};
    while (!top.compare_exchange_weak(node->next, node, kRelease, kRelaxed)) {
    }
    node = top.load(kAcquire);
    while (!top.compare_exchange_weak(node, node->next, kAcquire)) {
    }
    values[self] = node->value;
    if (kFreesAtOnce) delete node;
    if (!kFreesAtOnce) popped[self] = node;
  };
  in_parallel([&] { push_then_pop(0); }, [&] { push_then_pop(1); });
  require(values[0] + values[1] == 3 && top.load() == nullptr, "each value is popped once");
  for (const Node* const node : popped) delete node;
}

template <memory_order kLink>
void michael_scott_queue() {
  struct Node {
    int value = 0;
    std::atomic<Node*> next{nullptr};
  };
  std::array<Node, 3> nodes;
  std::atomic<Node*> head{nodes.data()};
  std::atomic<Node*> tail{nodes.data()};
  const auto enqueue = [&](int value) {
    nodes[value].value = value;
    while (true) {
      Node* last = tail.load(kAcquire);
      Node* next = nullptr;
      const bool linked = last->next.compare_exchange_strong(next, &nodes[value], kLink, kAcquire);
      tail.compare_exchange_strong(last, linked ? &nodes[value] : next, kRelease, kRelaxed);
      if (linked) return;
    }
  };
  in_parallel([&] { enqueue(1); }, [&] { enqueue(2); },
              [&] {
                Node* first = head.load(kAcquire);
                Node* const next = first->next.load(kAcquire);
                if (next != nullptr && head.compare_exchange_strong(first, next, kRelease, kRelaxed))
                  require(next->value != 0, "a dequeued value was written");
              });
  require(nodes[0].next.load()->next.load() == tail.load(), "both are linked, and the tail is the last");
}

template <memory_order kFence>
void chase_lev_deque() {
  std::atomic<int> top{0};
  std::atomic<int> bottom{2};
  std::array<std::atomic<int>, 2> takers{};
  const auto steal = [&] {
    int oldest = top.load(kAcquire);
    std::atomic_thread_fence(kFence);
    if (oldest < bottom.load(kAcquire) && top.compare_exchange_strong(oldest, oldest + 1, kSeqCst, kRelaxed))
      takers[oldest].fetch_add(1, kRelaxed);
  };
  in_parallel(
      [&] {
        const int newest = bottom.load(kRelaxed) - 1;
        bottom.store(newest, kRelaxed);
        std::atomic_thread_fence(kFence);
        int oldest = top.load(kRelaxed);
        const bool is_last = oldest == newest;
        if (oldest < newest || (is_last && top.compare_exchange_strong(oldest, oldest + 1, kSeqCst, kRelaxed)))
          takers[newest].fetch_add(1, kRelaxed);
      },
      [&] {
        steal();
        steal();
      });
  require(takers[0].load() <= 1 && takers[1].load() == 1, "no task is taken twice");
}

template <memory_order kWriterFence>
void sequence_lock() {
  std::atomic<int> sequence{0};
  int left = 0;
  int right = 0;
  in_parallel(
      [&] {
        sequence.store(1, kRelaxed);
        std::atomic_thread_fence(kWriterFence);
        std::atomic_ref(left).store(7, kRelaxed);
        std::atomic_ref(right).store(7, kRelaxed);
        sequence.store(2, kRelease);
      },
      [&] {
        while (true) {
          const int before = sequence.load(kAcquire);
          const int first = std::atomic_ref(left).load(kRelaxed);
          const int second = std::atomic_ref(right).load(kRelaxed);
          std::atomic_thread_fence(kAcquire);
          if (before % 2 == 0 && sequence.load(kRelaxed) == before)
            return require(first == second, "the pair is whole");
        }
      });
  require(left == 7, "a plain read after the join sees the last store");
}

template <memory_order kDrop>
void reference_count() {
  struct Shared {
    std::atomic<int> owners{2};
    int value = 1;
  };
  Shared* const shared = new Shared;
  const auto use_and_drop = [shared] {
    require(shared->value == 1, "the object is alive");
    if (shared->owners.fetch_sub(1, kDrop) != 1) return;
    std::atomic_thread_fence(kAcquire);
    delete shared;
  };
  in_parallel(use_and_drop, use_and_drop);
}

template <memory_order kProtect>
void hazard_pointer() {
  std::atomic<int*> current{new int(1)};
  std::atomic<int*> hazard{nullptr};
  int* retired = nullptr;
  in_parallel(
      [&] {
        int* const seen = current.load(kAcquire);
        hazard.store(seen, kProtect);
        if (seen != nullptr && current.load(kSeqCst) == seen) require(*seen == 1, "a protected object is alive");
        hazard.store(nullptr, kRelease);
      },
      [&] {
        retired = current.exchange(nullptr, kSeqCst);
        if (hazard.load(kSeqCst) != retired) delete std::exchange(retired, nullptr);
      });
  delete retired;
}

template <memory_order kFirstLook>
void double_checked_locking() {
  std::mutex mutex;
  std::optional<int> storage;
  std::atomic<int*> instance{nullptr};
  const auto use = [&] {
    int* object = instance.load(kFirstLook);
    if (object == nullptr) {
      const std::scoped_lock lock(mutex);
      if (!storage) instance.store(&storage.emplace(42), kRelease);
      object = &*storage;
    }
    require(*object == 42, "the instance is initialised");
  };
  in_parallel(use, use);
}

// A cache that knows its object by the address alone.
void cache_by_address() {
  std::atomic<int*> current{new int(1)};
  const int* const cached = current.load();
  const int version = 1 + choose(2);
  std::thread([&] {
    delete current.load();
    current.store(new int(version));
  }).join();
  require(current.load() != cached || *current.load() == 1, "the same address is the same object");
  delete current.load();
}

}  // namespace

void add_lock_free_checks(Checks& checks) {
  checks.push_back({"reused-address",
                    "A freed block comes back, and a cache takes it for the old object",
                    cache_by_address,
                    {.fresh_globals = true, .reuse_addresses = true},
                    Verdict::assertion});
  add_pair(checks, "spsc-queue", "A bounded single-producer queue", single_producer_queue<kRelease>,
           "A slot is given back relaxed", single_producer_queue<kRelaxed>, Verdict::data_race);
  add_pair(checks, "treiber-stack", "A stack whose nodes are freed at the end", treiber_stack<false>,
           "A popped node is freed at once", treiber_stack<true>, Verdict::use_after_free);
  add_pair(checks, "michael-scott", "A linked queue", michael_scott_queue<kAcqRel>, "The link does not release",
           michael_scott_queue<kAcquire>, Verdict::data_race);
  add_pair(checks, "chase-lev", "A work-stealing deque", chase_lev_deque<kSeqCst>, "The fences are acq_rel",
           chase_lev_deque<kAcqRel>, Verdict::assertion);
  add_pair(checks, "seqlock", "A sequence lock over atomic_ref", sequence_lock<kRelease>, "The writer has no fence",
           sequence_lock<kRelaxed>, Verdict::assertion);
  add_pair(checks, "reference-count", "A shared count", reference_count<kRelease>, "The decrement is relaxed",
           reference_count<kRelaxed>, Verdict::use_after_free);
  add_pair(checks, "hazard-pointer", "A hazard pointer", hazard_pointer<kSeqCst>, "The hazard is stored with release",
           hazard_pointer<kRelease>, Verdict::use_after_free);
  add_pair(checks, "double-checked", "Double-checked locking", double_checked_locking<kAcquire>,
           "The first look is relaxed", double_checked_locking<kRelaxed>, Verdict::data_race);
}

}  // namespace ringside::scenarios
