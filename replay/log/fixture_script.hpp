// What a fixture holds beside its trace: steps for the ring, the tick converter and the spin calibrator, and the
// results that it expects. Only the harness reads these.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ringside/types.hpp>

#include "log/input_error.hpp"

namespace ringside::log {

struct RingSetup {
  std::uint64_t capacity = 0;
  std::uint64_t first_position = 0;
};

enum class RingVerb : std::uint8_t { reserve, claim, publish, abandon, visit, reset };
inline constexpr std::array<std::string_view, 6> kRingVerbs{"reserve", "claim", "publish", "abandon", "visit", "reset"};

struct RingStep {
  Time time{};
  ThreadId thread{};
  RingVerb verb{};
  std::optional<std::string> sample;  ///< The name that a publish writes. If absent, the name is null.
  LineNumber line = 0;
};

struct TickInterval {
  Ticks start{};
  Ticks end{};
  Frequency frequency{};
  LineNumber line = 0;
};

/// A spinning thread asks for a calibration pass, on a simulated processor.
struct SpinRequest {
  enum class Clock : std::uint8_t { steady, frozen, backward };
  static constexpr std::array<std::string_view, 3> kClocks{"steady", "frozen", "backward"};

  Duration after{};  ///< Since the previous request.
  double pause_ns = 0;
  double read_ns = 0;
  Frequency frequency{1'000'000'000};
  Clock clock = Clock::steady;
};

struct Figure {
  std::string key;
  std::string value;
};

/// Some figures of one subject, such as `lock cache hold_ns=20`: what a log expects, or what its replay gave.
struct Statement {
  std::vector<std::string> subject;
  std::vector<Figure> figures;
  LineNumber line = 0;
};

/// An `expect refusal` line, and the cause of the refusal if the reader did refuse the file.
struct ExpectedRefusal {
  LineNumber line = 0;
  std::string expected_cause;
  std::optional<std::string> actual_cause;
};

struct FixtureScript {
  std::optional<RingSetup> ring;
  std::vector<RingStep> ring_steps;  ///< Their threads are named in the trace.
  std::vector<TickInterval> tick_intervals;
  std::vector<double> pauses;
  std::vector<SpinRequest> spin_requests;
  std::vector<Statement> expectations;
  std::optional<ExpectedRefusal> refusal;
};

}  // namespace ringside::log
