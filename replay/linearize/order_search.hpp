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
/// A bit for each.
using CallSet = std::bitset<256>;
inline constexpr std::size_t kMostCalls = 255;

struct History {
  std::vector<CallId> returned;  ///< They are tried in this order first.
  CallSet waiting;               ///< Begun, and never to return.
  CallSet failed;                ///< These returned, but may have had no effect.
  /// For each call that began, those whose return happens before that.
  std::array<CallSet, kMostCalls> predecessors{};
};

class Specification {
 public:
  /// It stands for the calls so far, of which state 0 has none.
  using State = std::uint32_t;

  virtual ~Specification() = default;
  /// Nothing unless the call gives here what it gave in the history.
  virtual std::optional<State> step(State state, CallId call) = 0;
  virtual bool blocks(State state, CallId call) = 0;
};

/// Of the orders that fail, one of those that get furthest.
struct DeadEnd {
  std::vector<CallId> order;  ///< Without the calls that were taken to have no effect.
  Specification::State state = 0;
  CallId mismatch = 0;  ///< The next call, which gives something else there, or does not wait.
};

/// Nothing if some order gives each result, and leaves each waiting call blocked. That order goes into `witness`.
std::optional<DeadEnd> refute(const History& history, Specification& specification,
                              std::vector<CallId>* witness = nullptr);

}  // namespace ringside::linearize
