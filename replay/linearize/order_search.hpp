// Looks for an order of an execution's calls that a sequential specification allows (Wing and Gong, 1993).
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace ringside::linearize {

/// A call's place in its scenario.
using CallId = std::uint8_t;
/// A bit for each call.
using CallSet = std::bitset<256>;
inline constexpr std::size_t kMostCalls = 255;

struct History {
  std::vector<CallId> returned;  ///< The calls that returned. The search tries this order first.
  CallSet waiting;               ///< Begun, and never to return.
  CallSet failed;                ///< These returned, but may have had no effect.
  /// For each call that began, the calls whose return happens before its start.
  std::array<CallSet, kMostCalls> predecessors{};
};

class Specification {
 public:
  /// Identifies the sequence of calls so far. State 0 is the empty sequence.
  using State = std::uint32_t;

  virtual ~Specification() = default;
  /// The state after the call. Nothing if the call's result in this state differs from its result in the history.
  virtual std::optional<State> step(State state, CallId call) = 0;
  virtual bool blocks(State state, CallId call) = 0;
};

/// A longest order of calls that the specification allows, when no order explains them all.
struct DeadEnd {
  std::vector<CallId> order;  ///< Without the calls that were taken to have no effect.
  Specification::State state = 0;
  CallId mismatch = 0;  ///< The next call, which has another result in that state, or should not be waiting.
};

/// Nothing if some order gives each result, and leaves each waiting call blocked. That order goes into `witness`.
std::optional<DeadEnd> refute(const History& history, Specification& specification,
                              std::vector<CallId>* witness = nullptr);

}  // namespace ringside::linearize
