#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <stdexcept>
#include <utility>

#include "hunt/run_result.hpp"
#include "hunt/search/budget.hpp"
#include "hunt/search/race_suppressions.hpp"
#include "hunt/search/standard_input.hpp"
#include "hunt/subject.hpp"
#include "launch/shared_memory.hpp"

namespace ringside::hunt {

/// The runner was stopped in the middle of a run.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("the process that starts each run has been killed") {}
};

/// Runs one command again and again, by way of the server that protocol/region.hpp describes. The server ends with the
/// thread that made the runner.
class Runner {
 public:
  enum class Output : std::uint8_t { kept, passed_through };

  /// Throws std::runtime_error when the command cannot be started under the runtime. A run is stopped when the budget
  /// for the last runs is over.
  Runner(const Subject& subject, const StandardInput& input, Output output, const Budget* budget = nullptr);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // These throw Stopped.
  /// Runs under `plan`. The turns, choices and faults of `setting` are ignored.
  RunResult search(const Schedule& setting, const Plan& plan, Tracing tracing = {});
  RunResult follow(const Schedule& schedule, Tracing tracing = {}, std::optional<ProgramNumber> debugged = {});

  // These may be called from another thread during a run.
  void stop() const noexcept;
  /// The latest run's outcome, even if the run was stopped.
  [[nodiscard]] Outcome outcome_so_far() const noexcept { return region_.findings.outcome; }
  /// The id of the process that waits for the debugger, or zero until one does.
  [[nodiscard]] pid_t debugged_process() const noexcept { return region_.debugged_process; }
  void release_debugged_process() const noexcept { region_.has_debugger = true; }

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    explicit Descriptor(int number) noexcept : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor other) noexcept {
      std::swap(number_, other.number_);
      return *this;
    }
    ~Descriptor();
    [[nodiscard]] int number() const noexcept { return number_; }

   private:
    int number_ = -1;
  };

  struct Pipe {
    Pipe();
    Descriptor read_end;
    Descriptor write_end;
  };

  void start_server(const StandardInput& input, int servers_channel);
  void end_server() noexcept;
  RunResult run(const Schedule& schedule, const Orders& orders);
  /// Waits for the server's byte, and collects the program's output meanwhile.
  /// False if the server is gone, or on timeout.
  bool await_server(int milliseconds = -1);
  bool take_output(std::size_t stream);

  const Subject& subject_;
  Output output_mode_;
  const Budget* budget_;
  RaceSuppressions suppressions_;
  launch::SharedMemory memory_{sizeof(Region)};
  Region& region_ = *static_cast<Region*>(memory_.address());
  Descriptor channel_;
  Pipe silence_;  ///< Never written to. It is standard input when the real input is withheld.
  std::array<Pipe, 2> outputs_;
  std::string output_;
  pid_t server_ = 0;
};

}  // namespace ringside::hunt
