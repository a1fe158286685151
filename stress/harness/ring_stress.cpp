#include "harness/ring_stress.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <iostream>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <ringside/ring.hpp>

#include "check/drivers/ring_replay.hpp"
#include "harness/together.hpp"
#include "report/text/table.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"
#include "support/shell.hpp"

namespace ringside::stress {
namespace {

constexpr std::uint64_t kYieldOneIn = 4096;
constexpr std::array<char, 512> kNames{};

struct Shape {
  int writers = 0;
  int visitors = 0;
  std::uint64_t capacity = 0;
};

/// Every field is computed from one value, so that a torn sample can be detected.
Sample sample_from(std::uint64_t value) {
  return {{&kNames[value % 251], value % 241},
          static_cast<Ticks>(value),
          static_cast<Ticks>(~value * 3),
          static_cast<ThreadId>(value >> 29)};
}

bool is_whole(const Sample& sample) {
  const Sample expected = sample_from(static_cast<std::uint64_t>(sample.start));
  return sample.name.data() == expected.name.data() && sample == expected;
}

struct Exercised {
  check::RingTally tally;
  std::array<std::uint64_t, kRefusalCount> refusals{};
  VisitCounters reads;
  std::uint64_t laps = 0;

  void add(const Exercised& other) {
    tally = {tally.reserved + other.tally.reserved, tally.published + other.tally.published,
             tally.refused + other.tally.refused, tally.abandoned + other.tally.abandoned};
    for (std::size_t cause = 0; cause < refusals.size(); ++cause) refusals[cause] += other.refusals[cause];
    reads = {reads.yielded + other.reads.yielded, reads.busy + other.reads.busy, reads.rejected + other.reads.rejected};
    laps += other.laps;
  }
};

class Round {
 public:
  Round(Shape shape, std::uint64_t seed, std::uint64_t number)
      : ring_(shape.capacity),
        shape_(shape),
        seed_(seed),
        number_(number),
        slots_(shape.capacity),
        writers_left_(shape.writers) {}

  /// Returns the first fault, if any.
  std::optional<std::string> run(double seconds, Exercised& total) {
    std::vector<Exercised> by_thread(shape_.writers + shape_.visitors);
    run_together(shape_.writers + shape_.visitors, [&](int thread) {
      by_thread[thread] = thread < shape_.writers ? write(thread, deadline_in(seconds)) : visit();
    });
    Exercised round{.laps = ring_.counters().claims / shape_.capacity};
    for (const Exercised& part : by_thread) round.add(part);
    check_at_rest(round.tally);
    total.add(round);
    return fault_;
  }

 private:
  // Relaxed throughout, so that the checks add no ordering that the ring itself lacks.
  struct SlotTruth {
    std::atomic<bool> owned{false};
    std::atomic<std::uint64_t> newest_plus_one{0};
  };

  [[nodiscard]] std::uint64_t value_at(std::uint64_t position) const {
    return (position + seed_) * 0x9E37'79B9'7F4A'7C15;
  }
  [[nodiscard]] bool is_to_be_abandoned(std::uint64_t position) const { return value_at(position) >> 58 == 0; }

  void fail(std::string_view what, std::uint64_t position) { fail(fmt::format("{} (position {})", what, position)); }
  void fail(const std::string& message) {
    const std::scoped_lock lock(fault_mutex_);
    if (!fault_) fault_ = message;
  }

  Exercised write(int thread, WallClock::time_point deadline) {
    Dice dice(seed_, number_, thread);
    Exercised done;
    do {
      for (int attempt = 0; attempt < 128; ++attempt) write_one(dice, done);
    } while (WallClock::now() < deadline);
    writers_left_.fetch_sub(1, std::memory_order_relaxed);
    return done;
  }

  void write_one(Dice& dice, Exercised& done) {
    Ring::Reservation reservation = ring_.reserve();
    ++done.tally.reserved;
    dice.maybe_stall(kYieldOneIn);
    Ring::Claim claim = std::move(reservation).claim();
    if (!claim) {
      ++done.tally.refused;
      ++done.refusals[raw(claim.refusal())];
      return;
    }
    const std::uint64_t position = claim.position();
    SlotTruth& slot = slots_[position % shape_.capacity];
    if (slot.owned.exchange(true, std::memory_order_relaxed)) fail("two writers owned one slot", position);
    if (slot.newest_plus_one.load(std::memory_order_relaxed) > position) fail("a lapped writer got its slot", position);
    dice.maybe_stall(kYieldOneIn * 8);
    slot.owned.store(false, std::memory_order_relaxed);
    if (is_to_be_abandoned(position)) {
      ++done.tally.abandoned;
      return;
    }
    slot.newest_plus_one.store(position + 1, std::memory_order_relaxed);
    std::move(claim).publish(sample_from(value_at(position)));
    ++done.tally.published;
  }

  void check_sample(const Sample& sample, std::uint64_t position) {
    if (!is_whole(sample)) return fail("a torn sample was visited", position);
    if (static_cast<std::uint64_t>(sample.start) != value_at(position) || is_to_be_abandoned(position)) {
      fail("a sample was visited that was never published there", position);
    }
  }

  Exercised visit() {
    Exercised done;
    std::vector<std::uint64_t> last_seen_in(shape_.capacity);
    for (std::uint64_t visit = 1; writers_left_.load(std::memory_order_relaxed) != 0; ++visit) {
      done.add({.reads = ring_.visit([&](const Sample& sample, std::uint64_t position) {
        check_sample(sample, position);
        if (std::exchange(last_seen_in[position % shape_.capacity], visit) == visit)
          fail("a slot was seen twice in a visit", position);
      })});
    }
    return done;
  }

  void check_at_rest(const check::RingTally& tally) {
    if (const std::optional<std::string> imbalance =
            check::counter_imbalance(ring_.counters(), tally, shape_.capacity)) {
      fail("the counters do not balance: " + *imbalance);
    }
    const VisitCounters reads = ring_.visit([&](const Sample& sample, std::uint64_t position) {
      check_sample(sample, position);
      if (slots_[position % shape_.capacity].newest_plus_one != position + 1)
        fail("a slot does not hold its newest sample", position);
    });
    if (std::cmp_not_equal(reads.yielded, std::ranges::count_if(slots_, [](const SlotTruth& slot) {
                             return slot.newest_plus_one != 0;
                           }))) {
      fail("a published sample is missing at rest");
    }
  }

  Ring ring_;
  Shape shape_;
  std::uint64_t seed_;
  std::uint64_t number_;
  std::vector<SlotTruth> slots_;
  std::atomic<int> writers_left_;
  std::mutex fault_mutex_;
  std::optional<std::string> fault_;
};

std::vector<Shape> shapes_for(const Options& options) {
  using Capacities = std::vector<std::uint64_t>;
  std::vector<Shape> shapes;
  const Capacities usual = options.is_hunted ? Capacities{1, 2, 4} : Capacities{1, 2, 4, 64, 1024, 65'536};
  for (const std::uint64_t capacity : options.capacity ? Capacities{*options.capacity} : usual) {
    // A few writers run truly in parallel and hit short race windows. Many writers get preempted inside long ones.
    for (const int writers : options.threads ? std::vector{*options.threads} : std::vector{1, 2, 8, kMostThreads}) {
      shapes.push_back({writers, std::min(options.visitors, writers), capacity});
    }
  }
  return shapes;
}

// Only the hunt can fix how threads interleave, so this file holds the settings of the round that failed.
void save_failure(const Options& options, Shape shape, const std::string& fault) {
  std::cout << fmt::format("ring: FAILED with {} at capacity {}: {}\n", report::counted(shape.writers, "writer"),
                           shape.capacity, fault);
  if (options.is_hunted) return;
  const std::filesystem::path path = support::failure_path("ring-stress.toml");
  support::write_file(path, [&](std::ostream& output) {
    output << fmt::format("# {}\nseconds = {}\nthreads = {}\nvisitors = {}\ncapacity = {}\nseed = {}\n", fault,
                          options.seconds, shape.writers, shape.visitors, shape.capacity, options.seed);
  });
  std::cout << fmt::format(
      "`./dev stress hunt` looks for an exact schedule. Run that round again with:\n  {} ring --config {}\n",
      support::program_word("ringside-stress"), support::shell_word(path.string()));
}

void print_report(const Exercised& total, const std::vector<Shape>& shapes) {
  using report::readable;
  std::cout << fmt::format("ring: {} with up to {} and {}, capacities {} to {}\n",
                           report::counted(shapes.size(), "round"), report::counted(shapes.back().writers, "writer"),
                           report::counted(shapes.back().visitors, "visitor"), readable(shapes.front().capacity),
                           readable(shapes.back().capacity))
            << fmt::format("  claims    {} = {} published + {} refused + {} abandoned, in {} laps\n",
                           readable(total.tally.reserved), readable(total.tally.published),
                           readable(total.tally.refused), readable(total.tally.abandoned), readable(total.laps))
            << fmt::format("  refusals  {} busy, {} lapped, {} lost the compare-exchange\n",
                           readable(total.refusals[raw(Refusal::busy)]), readable(total.refusals[raw(Refusal::lapped)]),
                           readable(total.refusals[raw(Refusal::raced)]))
            << fmt::format("  reads     {} whole, {} skipped as busy, {} rejected in mid-write\n",
                           readable(total.reads.yielded), readable(total.reads.busy), readable(total.reads.rejected));
}

}  // namespace

Verdict stress_ring(const Options& options) {
  const std::vector<Shape> shapes = shapes_for(options);
  Exercised total;
  for (std::size_t number = 0; number < shapes.size(); ++number) {
    const double seconds = options.seconds / static_cast<double>(shapes.size());
    if (const std::optional<std::string> fault = Round(shapes[number], options.seed, number).run(seconds, total)) {
      save_failure(options, shapes[number], *fault);
      return Verdict::failed;
    }
  }
  print_report(total, shapes);
  return total.tally.refused + total.reads.busy + total.reads.rejected == 0 ? Verdict::no_contention : Verdict::passed;
}

}  // namespace ringside::stress
