// The calls that one search explores, and which thread makes each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "linearize/argument.hpp"
#include "log/schedule_file.hpp"

namespace ringside::linearize {

using detail::AnyOperation;
using detail::Laws;

/// Where a call is made: kBefore, kAfter, or the number of a concurrent thread, from 1.
using Part = std::uint8_t;
inline constexpr Part kBefore = 0;
inline constexpr Part kMostThreads = 9;
inline constexpr Part kAfter = 255;

/// Escapes what a terminal would act on, but not the quotes and backslashes that RapidCheck shows strings with.
std::string printable_code(std::string_view text);

struct Call {
  const AnyOperation* operation = nullptr;
  std::vector<Argument> arguments;
  Part part = kBefore;
  /// A bit for each signal that its thread gives when it has returned, or awaits before making it.
  std::uint8_t signals = 0;
  std::uint8_t awaits = 0;

  [[nodiscard]] bool is_concurrent() const { return part != kBefore && part != kAfter; }
  /// Such as "push(1)".
  [[nodiscard]] std::string text() const;
};

struct Scenario {
  /// Sorts the calls by part, leaves no gap in the threads' numbers, and drops the signals that no longer cross
  /// threads.
  void tidy();
  /// Makes the second call wait until the first has returned.
  void add_order(std::size_t earlier, std::size_t later);

  [[nodiscard]] Part thread_count() const;
  [[nodiscard]] std::span<const Call> calls_of(Part part) const;
  [[nodiscard]] bool obeys_roles() const;

  std::vector<Call> calls;
};

/// Throws std::invalid_argument for operations or sizes that make no sense, or are past a limit.
void validate(const Laws& laws);

void add_to_schedule(const Scenario& scenario, log::ScheduleFile& schedule);
/// These two throw log::InputError at a call that the laws cannot make.
Scenario scenario_from(const Laws& laws, const log::ScheduleFile& schedule);
Scenario with_orders_of(const log::ScheduleFile& schedule, Scenario scenario);
/// Throws std::invalid_argument.
Scenario scenario_from(const Laws& laws, const WrittenScenario& written);

}  // namespace ringside::linearize
