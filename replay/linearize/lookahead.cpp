#include "linearize/lookahead.hpp"

#include <span>

namespace ringside::linearize {

Lookahead::Lookahead(const ScenarioSource& source, const std::function<Tally(const Scenario&)>& run,
                     std::uint32_t jobs) {
  for (std::uint32_t job = 0; job < jobs; ++job) {
    children_.emplace_back([&](int socket) {
      for (std::uint64_t number = 0; const std::optional<Scenario> scenario = source(); ++number) {
        if (number % jobs != job) continue;
        const Tally tally = run(*scenario);
        if (!explorer::send_bytes(socket, std::as_bytes(std::span(&tally, 1))) || tally.changes_trials) return;
      }
    });
  }
}

std::optional<Tally> Lookahead::next() {
  Tally tally;
  const int socket = children_[taken_++ % children_.size()].socket();
  if (!explorer::receive_bytes(socket, std::as_writable_bytes(std::span(&tally, 1))) || tally.changes_trials)
    return std::nullopt;
  return tally;
}

}  // namespace ringside::linearize
