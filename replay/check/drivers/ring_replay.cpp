#include "check/drivers/ring_replay.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>
#include <ringside/ring.hpp>

namespace ringside::check {
namespace {

using log::RingStep;
using log::RingVerb;

// Every field comes from the step or the position, so that a visit can detect a torn sample.
Sample sample_of(const RingStep& step, std::uint64_t position) {
  return {step.sample ? std::string_view(*step.sample) : std::string_view(), Ticks{raw(step.time)},
          static_cast<Ticks>(position), step.thread};
}

class RingDriver {
 public:
  RingDriver(const log::RingSetup& setup, std::vector<log::Finding>& findings, std::vector<Failure>& failures)
      : ring_(setup.capacity, setup.first_position), findings_(findings), failures_(failures) {}

  void run(const RingStep& step) {
    Writer& writer = writers_[step.thread];
    switch (step.verb) {
      case RingVerb::reserve: reserve(writer); break;
      case RingVerb::claim: claim(writer); break;
      case RingVerb::publish: publish(writer, step); break;
      case RingVerb::abandon:
        abandon_claim(writer);
        abandon_reservation(writer);
        break;
      case RingVerb::visit: visit(step); break;
      case RingVerb::reset: reset(); break;
    }
    if (const std::optional<std::string> imbalance = counter_imbalance(ring_.counters(), tally_, ring_.capacity())) {
      fail(step, *imbalance);
    }
  }

  RingResult result() && { return {ring_.counters(), std::move(visits_)}; }

 private:
  struct Writer {
    std::optional<Ring::Reservation> reservation;
    std::optional<Ring::Claim> claim;
  };

  void fail(const RingStep& step, const std::string& message) {
    if (!std::exchange(failed_, true)) failures_.push_back({Failure::Kind::invariant, step.line, "ring: " + message});
  }

  void abandon_reservation(Writer& writer) {
    if (writer.reservation) ++tally_.abandoned;
    writer.reservation.reset();
  }

  void abandon_claim(Writer& writer) {
    if (writer.claim && *writer.claim) ++tally_.abandoned;
    writer.claim.reset();
  }

  Ring::Reservation& reserve(Writer& writer) {
    abandon_reservation(writer);
    ++tally_.reserved;
    return writer.reservation.emplace(ring_.reserve());
  }

  void claim(Writer& writer) {
    abandon_claim(writer);
    Ring::Reservation& reservation = writer.reservation ? *writer.reservation : reserve(writer);
    if (!writer.claim.emplace(std::move(reservation).claim())) ++tally_.refused;
    writer.reservation.reset();
  }

  void publish(Writer& writer, const RingStep& step) {
    if (!writer.claim) {
      findings_.push_back({.kind = log::FindingKind::unmatched_publish, .line = step.line});
      return;
    }
    const std::uint64_t position = writer.claim->position();
    const Sample sample = sample_of(step, position);
    if (std::move(*writer.claim).publish(sample)) {
      ++tally_.published;
      published_[position] = sample;
    }
    writer.claim.reset();
  }

  void visit(const RingStep& step) {
    std::vector<std::string>& names = visits_.emplace_back();
    std::unordered_set<std::uint64_t> seen;
    ring_.visit([&](const Sample& sample, std::uint64_t position) {
      const auto original = published_.find(position);
      if (original == published_.end() || original->second != sample) {
        fail(step, fmt::format("the sample visited at position {} was never published there", position));
      }
      if (!seen.insert(position).second) fail(step, fmt::format("position {} was visited twice", position));
      names.emplace_back(sample.name);
    });
    const bool exact = tally_.reserved == tally_.published + tally_.refused;
    const std::uint64_t resident = ring_.counters().resident;
    if (names.size() > resident || (exact && names.size() != resident)) {
      fail(step, fmt::format("{} samples were visited, but {} are resident", names.size(), resident));
    }
  }

  // A reset needs the ring at rest, so whatever is open is abandoned first.
  void reset() {
    writers_.clear();
    ring_.reset();
    tally_ = {};
    published_.clear();
  }

  Ring ring_;
  std::map<ThreadId, Writer> writers_;
  RingTally tally_;
  std::map<std::uint64_t, Sample> published_;
  std::vector<std::vector<std::string>> visits_;
  std::vector<log::Finding>& findings_;
  std::vector<Failure>& failures_;
  bool failed_ = false;
};

}  // namespace

RingResult replay_ring(const log::RingSetup& setup, std::span<const RingStep> steps,
                       std::vector<log::Finding>& findings, std::vector<Failure>& failures) {
  RingDriver driver(setup, findings, failures);
  for (const RingStep& step : steps) driver.run(step);
  return std::move(driver).result();
}

std::optional<std::string> counter_imbalance(const RingCounters& counters, const RingTally& tally,
                                             std::uint64_t capacity) {
  const std::uint64_t dropped = tally.refused + tally.abandoned;
  const RingCounters expected{tally.reserved, dropped, std::min(tally.reserved - dropped, capacity)};
  if (counters == expected) return std::nullopt;
  return fmt::format("it counts {} claims, {} dropped and {} resident, but the steps make {}, {} and {}",
                     counters.claims, counters.dropped, counters.resident, expected.claims, expected.dropped,
                     expected.resident);
}

}  // namespace ringside::check
