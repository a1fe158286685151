// The figures that `expect` lines and the JSON report share, so that each is named in one place.
// They are in JSON's order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <variant>

#include "analysis/analysis.hpp"
#include "check/drivers/clock_replay.hpp"
#include "check/drivers/ring_replay.hpp"

namespace ringside::check {

struct NamedFigure {
  std::string_view name;
  std::variant<bool, std::uint64_t, Duration> value;
  bool is_json_only = false;
};

template <std::size_t kCount>
using NamedFigures = std::array<NamedFigure, kCount>;

NamedFigures<12> figures_of(const analysis::LockResult& lock);
NamedFigures<2> figures_of(const analysis::LockUser& thread);
NamedFigure contended_obtains_of(const analysis::LockCost& cost);
NamedFigures<2> holder_off_cpu_of(const analysis::LockCost& cost);

/// How many lengths there are, and their total. `percentiles_of` gives the rest.
NamedFigures<2> totals_of(const analysis::Spread& spread);
NamedFigures<3> percentiles_of(const analysis::Spread& spread);

NamedFigure open_time_of(const analysis::ConditionResult& condition);
NamedFigure notifies_of(const analysis::ConditionResult& condition);

NamedFigures<4> figures_of(const Schedule& schedule);
NamedFigures<5> figures_of(const ScopeTotals& scope);
NamedFigures<2> figures_of(const Fiber& fiber);

NamedFigures<3> figures_of(const RingCounters& counters);
NamedFigures<2> figures_of(const TickResult& ticks);
NamedFigures<2> figures_of(const SpinCounts& counts);

}  // namespace ringside::check
