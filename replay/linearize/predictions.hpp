// What a scenario's calls give when they are made one at a time: a tree, with a node for each sequence asked about.
//
// A new node reuses the model object of the last node, if that is its parent. Otherwise its calls are replayed on a new
// model, so models need not be copyable. With no model, the nodes must be added beforehand, from runs of the structure
// on one thread.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "linearize/order_search.hpp"
#include "linearize/scenario.hpp"

namespace ringside::linearize {

struct Prediction {
  enum class Kind : std::uint8_t { returns, blocks, throws };

  Kind kind = Kind::returns;
  std::unique_ptr<const detail::AnyValue> result{};  ///< Null for `void`.
};

class Predictions {
 public:
  using State = Specification::State;
  /// Stands for an operation with certain arguments, whichever thread calls it.
  using Letter = std::uint8_t;

  explicit Predictions(const Laws& laws) : laws_(laws), nodes_(1) {}

  Letter letter_of(const Call& call);
  /// The state after one more call, or nothing if there is no model to ask and it was not added.
  std::optional<State> after(State state, Letter letter);
  State add(State state, Letter letter, Prediction prediction);
  /// For the last call that led to the state.
  [[nodiscard]] const Prediction& operator[](State state) const { return nodes_[state].prediction; }

 private:
  struct Node {
    Prediction prediction;
    State parent = 0;
    State first_child = 0;
    State next_sibling = 0;
    Letter letter = 0;
  };

  Prediction ask_model(State state, Letter letter);
  void run_up_to(State state, void* model) const;

  const Laws& laws_;
  std::vector<Call> letters_;
  std::vector<Node> nodes_;
  std::shared_ptr<void> newest_model_;  ///< In the state of the last node, or null.
};

/// The call's arguments, in the form that an AnyCall takes.
std::vector<const detail::AnyValue*> values_of(const Call& call);

}  // namespace ringside::linearize
