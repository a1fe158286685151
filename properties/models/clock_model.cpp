// The formulas as they are stated, in arithmetic wide enough that nothing can overflow.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "models/prediction.hpp"

namespace ringside::models {
namespace {

__extension__ using Exact = __int128;

std::int64_t converted(const TickCase& ticks, Exact unit, Exact saturation, Prediction& prediction) {
  if (ticks.end <= ticks.start || ticks.frequency <= 0) {
    prediction.phenomena.insert(ticks.frequency <= 0 ? "no frequency" : "clock froze or stepped back");
    return 0;
  }
  const Exact product = (Exact{ticks.end} - ticks.start) * unit;
  const Exact quotient = product / ticks.frequency;
  if (quotient > saturation) prediction.phenomena.insert("saturated");
  if (quotient >= saturation - 1 && quotient <= saturation + 1)
    prediction.phenomena.insert("at the edge of saturation");
  if (quotient < saturation && product >> 64 != 0) {
    prediction.phenomena.insert("product beyond 64 bits");
    if (product % ticks.frequency == 0) prediction.phenomena.insert("exact quotient");
  }
  return static_cast<std::int64_t>(std::min(quotient, saturation));
}

}  // namespace

void predict_ticks(const std::vector<TickCase>& cases, Prediction& prediction) {
  int number = 0;
  for (const TickCase& ticks : cases) {
    const std::int64_t microseconds = converted(ticks, 1'000'000, (Exact{1} << 32) - 1, prediction);
    const std::int64_t nanoseconds = converted(ticks, 1'000'000'000, (Exact{1} << 63) - 1, prediction);
    prediction.expectations += fmt::format("expect ticks {} us={} ns={}\n", ++number, microseconds, nanoseconds);
  }
}

void predict_spin(const std::vector<double>& pauses, Prediction& prediction) {
  for (std::size_t count = 1; count <= pauses.size(); ++count) {
    const double* const taken_end = pauses.data() + count;
    const double least = *std::min_element(taken_end - std::min<std::size_t>(count, 8), taken_end);
    const double cost = std::clamp(least, 0.1, 272 / 1.5 + 1);
    if (cost != least) prediction.phenomena.insert("clamped pause");
    if (least > *std::min_element(pauses.data(), taken_end)) prediction.phenomena.insert("outlier aged out");
    const double yields = std::max(1.0, std::floor(37 / cost + 0.5));
    const double spins = std::max(1.0, std::floor(272 / (yields * cost) + 0.5));
    prediction.expectations += fmt::format("expect pause {} yields={} spins={}\n", count, yields, spins);
  }
}

}  // namespace ringside::models
