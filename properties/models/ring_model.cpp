// A map from slot to sample, and a list of who has which claim open. There are no words, bits or masks.
#include <algorithm>
#include <bit>
#include <limits>
#include <map>

#include <fmt/format.h>

#include "models/prediction.hpp"

namespace ringside::models {
namespace {

struct Stored {
  std::uint64_t position = 0;
  int sample = 0;
};

struct Attempt {
  std::uint64_t position = 0;
  bool granted = false;
};

class RingModel {
 public:
  RingModel(RingShape shape, Prediction& prediction)
      : capacity_(std::popcount(shape.capacity) == 1 && shape.capacity <= 67'108'864 ? shape.capacity : 0),
        start_(shape.start),
        prediction_(prediction) {}

  void apply(const PlacedStep& step) {
    switch (step.verb) {
      case Verb::reserve: return reserve(step.thread);
      case Verb::claim: return claim(step.thread);
      case Verb::publish: return publish(step);
      case Verb::abandon:
        abandon_claim(step.thread);
        dropped_ += reservations_.erase(step.thread);
        return;
      case Verb::visit: return visit();
      default:
        if (!slots_.empty()) note("reset");
        slots_.clear();
        reservations_.clear();
        attempts_.clear();
        claims_ = dropped_ = 0;
    }
  }

  void expect() {
    prediction_.expectations += fmt::format("expect ring claims={} dropped={} resident={}\n", claims_, dropped_,
                                            std::min(claims_ - dropped_, capacity_));
  }

 private:
  void note(const char* phenomenon) { prediction_.phenomena.insert(phenomenon); }

  void reserve(int thread) {
    dropped_ += reservations_.erase(thread);
    reservations_[thread] = start_ + claims_++;
  }

  void abandon_claim(int thread) {
    if (attempts_.contains(thread) && attempts_[thread].granted) {
      note("abandoned claim");
      ++dropped_;
    }
    attempts_.erase(thread);
  }

  [[nodiscard]] bool is_being_written(std::uint64_t slot) const {
    return std::ranges::any_of(attempts_, [&](const auto& entry) {
      return entry.second.granted && entry.second.position % capacity_ == slot;
    });
  }

  [[nodiscard]] const char* refusal_of(std::uint64_t position) const {
    if (capacity_ == 0) return "inert ring";
    if (position >= std::numeric_limits<std::int64_t>::max()) return "positions exhausted";
    const std::uint64_t slot = position % capacity_;
    if (is_being_written(slot)) return "busy slot";
    return slots_.contains(slot) && slots_.at(slot).position >= position ? "lapped writer" : nullptr;
  }

  void claim(int thread) {
    abandon_claim(thread);
    if (!reservations_.contains(thread)) reserve(thread);
    const std::uint64_t position = reservations_.extract(thread).mapped();
    const char* const refusal = refusal_of(position);
    attempts_[thread] = {position, refusal == nullptr};
    if (refusal == nullptr) return;
    note(refusal);
    ++dropped_;
  }

  void publish(const PlacedStep& step) {
    if (!attempts_.contains(step.thread)) return prediction_.findings.push_back({step.place, "unmatched_publish"});
    const Attempt attempt = attempts_.extract(step.thread).mapped();
    if (attempt.granted) slots_[attempt.position % capacity_] = {attempt.position, step.subject};
  }

  void visit() {
    std::vector<std::string> samples;
    const std::uint64_t first = claims_ < capacity_ ? start_ : start_ + claims_;
    for (std::uint64_t offset = 0; offset < capacity_; ++offset) {
      const std::uint64_t slot = (first + offset) % capacity_;
      if (slots_.contains(slot) && !is_being_written(slot)) samples.push_back(fmt::format("s{}", slots_[slot].sample));
    }
    if (claims_ > capacity_ && samples.size() > 1) note("visit after wrapping");
    prediction_.expectations += fmt::format("expect visit {} samples={}\n", ++visits_, listed(samples));
  }

  std::uint64_t capacity_;
  std::uint64_t start_;
  Prediction& prediction_;
  std::map<std::uint64_t, Stored> slots_;
  std::map<int, std::uint64_t> reservations_;
  std::map<int, Attempt> attempts_;
  std::uint64_t claims_ = 0;
  std::uint64_t dropped_ = 0;
  int visits_ = 0;
};

}  // namespace

void predict_ring(RingShape shape, const std::vector<PlacedStep>& steps, Prediction& prediction) {
  RingModel model(shape, prediction);
  for (const PlacedStep& step : steps) model.apply(step);
  model.expect();
}

}  // namespace ringside::models
