#include "linearize/predictions.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace ringside::linearize {

std::vector<const detail::AnyValue*> values_of(const Call& call) {
  std::vector<const detail::AnyValue*> values(call.arguments.size());
  std::ranges::transform(call.arguments, values.begin(), [](const Argument& argument) { return &argument.value(); });
  return values;
}

Predictions::Letter Predictions::letter_of(const Call& call) {
  const auto known = std::ranges::find_if(letters_, [&](const Call& other) {
    return other.operation == call.operation &&
           std::ranges::equal(other.arguments, call.arguments, &Argument::is_same_as);
  });
  const Letter letter = static_cast<Letter>(known - letters_.begin());
  if (known == letters_.end()) letters_.push_back(call);
  return letter;
}

std::optional<Predictions::State> Predictions::after(State state, Letter letter) {
  for (State child = nodes_[state].first_child; child != 0; child = nodes_[child].next_sibling) {
    if (nodes_[child].letter == letter) return child;
  }
  return laws_.make_model ? std::optional(add(state, letter, ask_model(state, letter))) : std::nullopt;
}

Predictions::State Predictions::add(State state, Letter letter, Prediction prediction) {
  const State child = static_cast<State>(nodes_.size());
  const State sibling = std::exchange(nodes_[state].first_child, child);
  nodes_.push_back({std::move(prediction), state, 0, sibling, letter});
  return child;
}

void Predictions::run_up_to(State state, void* model) const {
  if (state == 0) return;
  run_up_to(nodes_[state].parent, model);
  const Call& call = letters_[nodes_[state].letter];
  delete call.operation->on_model(model, values_of(call).data(), nullptr);
}

Prediction Predictions::ask_model(State state, Letter letter) {
  const AnyOperation& operation = *letters_[letter].operation;
  const std::vector<const detail::AnyValue*> arguments = values_of(letters_[letter]);
  try {
    std::shared_ptr<void> model = std::move(newest_model_);
    if (!model || state != nodes_.size() - 1) run_up_to(state, (model = laws_.make_model()).get());
    if (operation.blocks && operation.blocks(model.get(), arguments.data())) return {Prediction::Kind::blocks};
    std::unique_ptr<const detail::AnyValue> result(operation.on_model(model.get(), arguments.data(), nullptr));
    newest_model_ = std::move(model);
    return {Prediction::Kind::returns, std::move(result)};
  } catch (...) {
    // This may be an order that never happened, so it only rules the order out.
    return {Prediction::Kind::throws};
  }
}

}  // namespace ringside::linearize
