#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "models/script.hpp"

namespace ringside::models {

/// What one thread has and wants of one lock.
struct Standing {
  bool owns = false;
  bool reads = false;
  bool wants_exclusively = false;
  bool wants_shared = false;
};

/// What the models say a script's replay must give.
struct Prediction {
  std::string expectations;  ///< `expect` lines.
  std::vector<Finding> findings;
  std::vector<std::string> cycles;                           ///< The kinds of the findings that come first.
  std::map<std::size_t, std::map<int, Standing>> standings;  ///< After the lock event at each place, by thread.
  std::set<std::string> phenomena;  ///< What the script exercised, the kinds of its findings too.
};

Prediction predict(const Script& script);

/// Each model adds its part. Lock and scheduler steps come in time order, ring steps in file order.
void predict_lock(int lock, bool releases_late, const std::vector<PlacedStep>& steps, std::int64_t end,
                  Prediction& prediction);
/// Call this after predict_lock() has run for every lock, and pass the steps of all the locks.
void predict_cycles(const std::vector<PlacedStep>& steps, Prediction& prediction);
void predict_schedule(const std::vector<PlacedStep>& steps, Prediction& prediction);
void predict_ring(RingShape shape, const std::vector<PlacedStep>& steps, Prediction& prediction);
void predict_ticks(const std::vector<TickCase>& cases, Prediction& prediction);
void predict_spin(const std::vector<double>& pauses, Prediction& prediction);

}  // namespace ringside::models
