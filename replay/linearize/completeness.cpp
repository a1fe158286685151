#include "linearize/completeness.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

namespace ringside::linearize {

void Completeness::note_gap(Part threads, std::size_t calls) {
  for (std::size_t& first_gap : std::span(first_gaps_).subspan(threads)) first_gap = std::min(first_gap, calls);
}

void Completeness::note(const Scenario& scenario, bool is_complete) {
  most_threads_ = std::max(most_threads_, scenario.thread_count());
  most_calls_ = scenario.calls.size();
  if (!is_complete) note_gap(scenario.thread_count(), scenario.calls.size());
}

void Completeness::stop_at(const Scenario& scenario) {
  note_gap(scenario.thread_count(), scenario.calls.size());
  note_gap(0, scenario.calls.size() + 1);
}

std::string Completeness::describe() const {
  const auto calls_on = [&](Part threads) { return std::min(first_gaps_[threads] - 1, most_calls_); };
  std::string text;
  for (Part threads = 2; threads <= most_threads_ && calls_on(threads) >= threads; ++threads) {
    const Part more = static_cast<Part>(threads + 1);
    if (more <= most_threads_ && calls_on(more) == calls_on(threads) && calls_on(more) >= more) continue;
    text += text.empty() ? fmt::format("{} calls on {} threads", calls_on(threads), threads)
                         : fmt::format(", and {} on {}", calls_on(threads), threads);
  }
  return text;
}

}  // namespace ringside::linearize
