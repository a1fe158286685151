// The header has moved since Debian 12.
#if __has_include(<concurrentqueue/moodycamel/concurrentqueue.h>)
#include <concurrentqueue/moodycamel/concurrentqueue.h>
#else
#include <concurrentqueue/concurrentqueue.h>
#endif

#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

void producers_and_consumers() {
  constexpr int kItemsEach = 3;
  moodycamel::ConcurrentQueue<int> queue(8);
  std::array<std::atomic<int>, 2 * kItemsEach> deliveries{};
  const auto produce = [&](int first) {
    for (int item = first; item < first + kItemsEach; ++item) require(queue.enqueue(item), "the queue takes the item");
  };
  const auto consume = [&](int attempts) {
    for (int item = 0; attempts-- != 0;) {
      if (queue.try_dequeue(item)) deliveries.at(item).fetch_add(1, kRelaxed);
    }
  };
  in_parallel([&] { produce(0); }, [&] { produce(kItemsEach); }, [&] { consume(kItemsEach); },
              [&] { consume(kItemsEach); });
  consume(2 * kItemsEach);
  for (const std::atomic<int>& count : deliveries) require(count.load() == 1, "each item is delivered once");
}

}  // namespace

void add_moodycamel_check(Checks& checks) {
  checks.push_back({"moodycamel",
                    "The real ConcurrentQueue header, under the random search",
                    producers_and_consumers,
                    {.search = ExploreOptions::Search::random}});
}

}  // namespace ringside::scenarios
