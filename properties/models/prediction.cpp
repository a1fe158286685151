#include "models/prediction.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

namespace ringside::models {
namespace {

void expect_findings(const Script& script, Prediction& prediction) {
  std::ranges::stable_sort(prediction.findings, {}, &Finding::place);
  prediction.expectations +=
      fmt::format("expect findings count={}\n", prediction.cycles.size() + prediction.findings.size());
  int number = 0;
  for (const std::string& kind : prediction.cycles) {
    prediction.expectations += fmt::format("expect finding {} kind={}\n", ++number, kind);
    prediction.phenomena.insert(kind);
  }
  for (const Finding& finding : prediction.findings) {
    const Step& step = script.steps[finding.place];
    prediction.expectations += fmt::format("expect finding {} kind={}", ++number, finding.kind);
    prediction.expectations +=
        is_ring_verb(step.verb) ? "\n" : fmt::format(" time={} thread={}\n", step.time, step.thread);
    prediction.phenomena.insert(finding.kind);
  }
}

}  // namespace

Prediction predict(const Script& script) {
  Prediction prediction;
  std::vector<PlacedStep> timed;
  std::vector<PlacedStep> ring_steps;
  std::optional<std::int64_t> latest;
  for (std::size_t place = 0; place < script.steps.size(); ++place) {
    const Step& step = script.steps[place];
    (is_ring_verb(step.verb) ? ring_steps : timed).push_back({step, place});
    if (is_ring_verb(step.verb)) continue;
    if (step.time < latest) prediction.findings.push_back({place, "out_of_order"});
    latest = std::max(latest.value_or(step.time), step.time);
  }
  std::ranges::stable_sort(timed, {}, &Step::time);

  std::map<int, std::vector<PlacedStep>> by_lock;
  std::vector<PlacedStep> scheduled;
  for (const PlacedStep& step : timed) (is_lock_verb(step.verb) ? by_lock[step.subject] : scheduled).push_back(step);
  for (const auto& [lock, steps] : by_lock) {
    predict_lock(lock, script.late_release_locks.contains(lock), steps, timed.back().time, prediction);
  }
  predict_cycles(timed, prediction);
  if (by_lock.size() > 2) prediction.phenomena.insert("many locks");
  predict_schedule(scheduled, prediction);
  if (script.ring) predict_ring(*script.ring, ring_steps, prediction);
  predict_ticks(script.ticks, prediction);
  predict_spin(script.pauses, prediction);
  expect_findings(script, prediction);
  return prediction;
}

}  // namespace ringside::models
