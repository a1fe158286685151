// Lets a linearizability check judge hangs and add to reports, since only it knows which call each thread is in.
#pragma once

#include <optional>
#include <string>

#include "explore/interface/failure.hpp"
#include "explore/model/graph.hpp"
#include "log/schedule_file.hpp"

namespace ringside::explorer {

class Referee {
 public:
  virtual ~Referee() = default;

  /// No thread can go on. Returns what is wrong, or nothing if they all wait for good reason.
  virtual std::optional<Failure> judge_hang(const Failure& hang) = 0;
  /// Whether the thread is in a call that must be lock-free.
  [[nodiscard]] virtual bool forbids_waiting(ThreadNumber thread) const = 0;
  /// These two are for a traced run. The heading is empty unless the event is the first of a call.
  [[nodiscard]] virtual std::string describe_calls() const = 0;
  [[nodiscard]] virtual std::string heading_of(const Event& event) const = 0;
  virtual void add_scenario_to(log::ScheduleFile& schedule) const = 0;
};

}  // namespace ringside::explorer
