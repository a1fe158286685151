// Puts the calls of a traced execution into words.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "explore/model/operation.hpp"
#include "linearize/order_search.hpp"
#include "linearize/predictions.hpp"
#include "linearize/scenario.hpp"

namespace ringside::linearize {

struct ShownCall {
  explorer::ThreadNumber thread = 0;
  std::string text;  ///< Such as "pop() -> 1". Empty if the call has not begun.
};

/// A column for each thread, and then what orders calls of different threads.
std::string describe_columns(const Scenario& scenario, const History& history, std::span<const ShownCall> shown);
/// `prediction` is the model's for the call `dead_end.mismatch`, or null if there is none.
std::string describe_dead_end(const Scenario& scenario, const DeadEnd& dead_end, const Prediction* prediction,
                              std::span<const ShownCall> shown);

}  // namespace ringside::linearize
