// The shipped ring and lane against sequential models, with no scenario written out.
#include <array>
#include <deque>
#include <optional>
#include <utility>

#include <ringside/detail/lane.hpp>
#include <ringside/linearizable.hpp>

#include "explorer/verdicts.hpp"
#include "linearize/structures.hpp"
#include "scenarios/ring_scenario.hpp"

namespace ringside::scenarios {
namespace {

constexpr int kTorn = -1;
constexpr int kOverwritten = -2;

/// A ring of one slot, which is a register whose reads and writes may fail. Slots are independent, and a visit of
/// several is not an atomic snapshot, so a larger ring would not be linearizable.
class RingOfOne {
 public:
  bool write(int value) {
    Ring::Claim claim = ring_.claim();
    const std::uint64_t position = claim.position();
    return is_published_.at(position) = std::move(claim).publish(sample_at(value));
  }

  void abandon() { static_cast<void>(ring_.claim()); }

  [[nodiscard]] std::optional<int> read() const {
    std::optional<int> value;
    ring_.visit([&](const Sample& sample, std::uint64_t /*position*/) {
      const int start = static_cast<int>(raw(sample.start)) - 1;
      const Sample whole = sample_at(std::max(start, 0));
      const bool is_whole = sample.name.data() == whole.name.data() && sample.name.size() == whole.name.size() &&
                            sample.duration == whole.duration && sample.thread == whole.thread;
      value = is_whole ? start : kTorn;
    });
    return value;
  }

  /// The number of published samples, and whether the slot holds the newest of them.
  [[nodiscard]] std::pair<std::uint64_t, bool> audit() const {
    bool holds_newest = true;
    ring_.visit([&](const Sample& /*sample*/, std::uint64_t position) {
      holds_newest =
          is_published_.at(position) && std::count(is_published_.begin() + position, is_published_.end(), true) == 1;
    });
    return {ring_.counters().claims - ring_.counters().dropped, holds_newest};
  }

 private:
  Ring ring_{1};
  std::array<bool, 256> is_published_{};
};

struct Register {
  std::optional<int> value;
  std::uint64_t writes = 0;
};

TEST(Engine, ARingOfOneSlotIsARegister) {
  Linearizability<RingOfOne, Register> laws;
  laws.operation("write", &RingOfOne::write,
                 [](Register& model, int value) {
                   model = {value, model.writes + 1};
                   return true;
                 })
      .may_fail_with(false);
  laws.operation("abandon", &RingOfOne::abandon, [](Register& /*model*/) {});
  laws.operation("read", &RingOfOne::read, [](Register& model) { return model.value; }).may_fail_with(std::nullopt);
  laws.operation("audit", &RingOfOne::audit, [](Register& model) { return std::pair(model.writes, true); })
      .only_alone();
  const ExploreResult result = laws.check({.max_executions = 150'000});
  EXPECT_TRUE(result.ok() && result.warnings().empty()) << result;
  EXPECT_THAT(text_of(result), testing::ContainsRegex("Complete up to [3-9] calls"));
}

template <std::uint64_t kCapacity>
class OwnedLane {
 public:
  void push(int value) {
    writer_.push({Ticks{value}, static_cast<std::uint64_t>(value) * 10, static_cast<std::uint64_t>(value) * 100});
  }

  std::optional<int> pop() {
    const std::uint64_t end = reader_.written();
    if (end == reader_.position()) return std::nullopt;
    std::array<detail::LaneRecord, 1> buffer;
    if (reader_.read(end, buffer).records.empty()) return kOverwritten;
    const std::uint64_t value = raw(buffer[0].ticks);
    return buffer[0].what == value * 10 && buffer[0].who == value * 100 ? static_cast<int>(value) : kTorn;
  }

 private:
  std::atomic<std::uint64_t> head_{0};
  std::array<detail::LaneSlot, kCapacity> slots_{};
  detail::LaneWriter writer_{{&head_, slots_.data(), kCapacity}};
  detail::LaneReader reader_{{&head_, slots_.data(), kCapacity}};
};

template <std::uint64_t kCapacity>
ExploreResult check_lane() {
  Linearizability<OwnedLane<kCapacity>, std::deque<int>> laws;
  laws.operation("push", &OwnedLane<kCapacity>::push,
                 [](std::deque<int>& model, int value) {
                   model.push_back(value);
                   if (model.size() == kCapacity) model.pop_front();
                 })
      .only_by("writer");
  laws.operation("pop", &OwnedLane<kCapacity>::pop, take_first).only_by("reader").may_fail_with(kOverwritten);
  return laws.check({.max_executions = 30'000});
}

TEST(Engine, ALaneIsAQueueOfItsNewestRecords) {
  for (const ExploreResult& result : {check_lane<2>(), check_lane<4>()}) {
    EXPECT_TRUE(result.ok() && result.warnings().empty()) << result;
    EXPECT_THAT(text_of(result), testing::ContainsRegex("Complete up to [5-9] calls"));
  }
}

}  // namespace
}  // namespace ringside::scenarios
