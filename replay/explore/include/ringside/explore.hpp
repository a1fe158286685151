// Runs a piece of ordinary C++ under every outcome that the memory model allows.
//
// Build the program with ringside_add_check(). The body uses plain std::thread, std::atomic and std::mutex. It is run
// many times, so it makes its own shared state, and does the same whenever it reads the same values.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

namespace ringside {

struct ExploreOptions {
  enum class Search : std::uint8_t {
    exhaustive,  ///< Each consistent execution once.
    random,      ///< Seeded, with thread priorities; 10,000 executions unless it is given a bound.
  };

  /// Part `index` of `count`, from 1. The parts together make the whole search.
  struct Shard {
    std::uint32_t index = 1;
    std::uint32_t count = 1;
  };

  Search search = Search::exhaustive;
  std::optional<std::uint64_t> seed{};  ///< Else RINGSIDE_SEED, else 1.
  std::optional<std::uint64_t> max_executions{};
  std::optional<std::chrono::duration<double>> max_time{};
  std::optional<Shard> shard{};  ///< Else RINGSIDE_SHARD, as I/N.
  /// How often each thread may see a weak compare-exchange fail, or a condition variable wake, for no reason.
  std::uint32_t spurious_failures = 1;
  std::string name{};    ///< Names the schedule file; by default the file and line of the call.
  std::string replay{};  ///< A schedule to run in place of a search. Else RINGSIDE_REPLAY, if it is of this check.
  /// Puts every global back after each execution. Otherwise that is done only if its leftover steers the body.
  bool fresh_globals = false;
  /// Explores every way for an allocation to get a freed block. Otherwise only where that changes what a thread does.
  bool reuse_addresses = false;
  bool fail_on_leak = false;  ///< Otherwise a leak is a warning.
  /// A race is accepted if one of these is part of a function's name or a FILE:LINE on the call stack of either access,
  /// or of the global's name. `*` stands for any text.
  std::vector<std::string> accepted_races{};
  /// Makes the exhaustive search complete only up to this many preemptions. A stale read counts as one.
  std::optional<std::uint32_t> max_preemptions{};
  /// Processes for the exhaustive search; else RINGSIDE_JOBS, else 1. With more, the body cannot collect outcomes.
  std::optional<std::uint32_t> jobs{};
  /// Functions that are not instrumented, and that neither order threads nor touch what they share. `*` stands for any
  /// text. To call another while a second thread is alive gives the verdict `error`.
  std::vector<std::string> trusted_calls{};
  /// A timed wait times out only when no thread can go on, and the earliest deadline first. Otherwise at any time.
  bool timeouts_only_when_stuck = false;
};

namespace detail {
struct Internal {};
}  // namespace detail

class [[nodiscard]] ExploreResult {
 public:
  enum class Verdict : std::uint8_t {
    passed,
    assertion,  ///< A require, an assert, or a check of GoogleTest, doctest or Catch2.
    exception,
    data_race,
    use_after_free,
    deadlock,
    endless_spin,
    crash,
    error,           ///< Nothing is known: the body did what cannot be modelled, or the schedule does not fit it.
    invalid_access,  ///< Outside a heap block, or of an atomic or a lock that was never initialised.
    leak,
    not_linearizable,  ///< No order of a scenario's calls gives their results on the model.
    not_lock_free,     ///< A call that must be lock-free waits for another thread.
  };

  ExploreResult(detail::Internal /*only the explorer makes one*/, Verdict verdict, bool exhaustive,
                std::uint64_t executions, std::string schedule, std::string report,
                std::vector<std::string> warnings = {})
      : verdict_(verdict),
        exhaustive_(exhaustive),
        executions_(executions),
        schedule_(std::move(schedule)),
        report_(std::move(report)),
        warnings_(std::move(warnings)) {}

  [[nodiscard]] bool ok() const noexcept { return verdict_ == Verdict::passed; }
  [[nodiscard]] Verdict verdict() const noexcept { return verdict_; }
  /// Whether no failure, bound or shard cut the search short. Pruned spins leave it true.
  [[nodiscard]] bool exhaustive() const noexcept { return exhaustive_; }
  /// Those that ran to their end, or to the failure.
  [[nodiscard]] std::uint64_t executions() const noexcept { return executions_; }
  /// The file that replays the failure, or empty.
  [[nodiscard]] const std::string& schedule() const noexcept { return schedule_; }
  /// What the search did not see, or saw and let pass: a call of code that is not instrumented, an accepted race, a
  /// leak.
  [[nodiscard]] const std::vector<std::string>& warnings() const noexcept { return warnings_; }

  friend std::ostream& operator<<(std::ostream& output, const ExploreResult& result);

 private:
  Verdict verdict_;
  bool exhaustive_;
  std::uint64_t executions_;
  std::string schedule_;
  std::string report_;
  std::vector<std::string> warnings_;
};

/// Which memory orders a body needs. Each is weakened alone, so two that are not needed may not both be spared.
struct [[nodiscard]] OrderAudit {
  struct Site {
    std::string location;   ///< FILE:LINE
    std::string operation;  ///< Such as "store" or "failed compare_exchange".
    std::string order;
    std::string enough;                     ///< The weakest order that passed, which is `order` when that is needed.
    std::optional<ExploreResult> evidence;  ///< The failure with a weaker order than `enough`.
    /// False when `enough` passed a search that was not exhaustive or ran unseen code, or a weaker order gave the
    /// verdict `error`.
    bool is_conclusive = true;
  };

  ExploreResult baseline;  ///< Unless this passes, there are no sites.
  std::vector<Site> sites{};
};

std::ostream& operator<<(std::ostream& output, const OrderAudit& audit);

namespace detail {

struct Body {
  void (*run)(void* callable);
  void* callable;
};

// Not instrumented, so that its own accesses cannot pass for the body's.
template <typename Callable>
[[gnu::__no_sanitize_thread__]] void run_callable(void* callable) {
  (*static_cast<Callable*>(callable))();
}

ExploreResult explore(Body body, const ExploreOptions& options, const std::source_location& call);
OrderAudit audit_orders(Body body, const ExploreOptions& options, const std::source_location& call);
[[noreturn]] void requirement_failed(std::string_view what);
[[noreturn]] void assumption_failed();
void start_twins(bool is_starting);

}  // namespace detail

/// Returns after any failure, and can be called again.
template <typename Callable>
ExploreResult explore(Callable body, const ExploreOptions& options = {},
                      const std::source_location& call = std::source_location::current()) {
  return detail::explore({detail::run_callable<Callable>, static_cast<void*>(&body)}, options, call);
}

/// Explores the body once as it is, and again for each weakening of each atomic operation in the user's source.
template <typename Callable>
OrderAudit audit_orders(Callable body, const ExploreOptions& options = {},
                        const std::source_location& call = std::source_location::current()) {
  return detail::audit_orders({detail::run_callable<Callable>, static_cast<void*>(&body)}, options, call);
}

/// Ends the execution, and the search, unless the condition holds. Outside a body it aborts.
template <typename Condition>
void require(const Condition& condition, std::string_view what) {
  if (!condition) detail::requirement_failed(what);
}

/// A number from 0 to `count - 1`. The search tries each. Outside a body it aborts.
[[nodiscard]] int choose(int count);

/// Drops the execution, uncounted, unless the condition holds. Outside a body it aborts.
template <typename Condition>
void assume(const Condition& condition) {
  if (!condition) detail::assumption_failed();
}

/// Runs `work` on `count` threads, and joins them. It declares that nothing depends on which of them is which, so the
/// search tries their first locks or read-modify-writes in one order only.
template <typename Work>
void run_symmetric(int count, const Work& work) {
  std::vector<std::thread> threads;
  detail::start_twins(true);
  while (std::ssize(threads) < count) threads.emplace_back([&work] { work(); });
  detail::start_twins(false);
  for (std::thread& thread : threads) thread.join();
}

struct NamedCheck {
  std::string name;
  std::string description;
  std::function<void()> body;
  ExploreOptions options{};
  ExploreResult::Verdict expected = ExploreResult::Verdict::passed;  ///< Another for a body that is wrong on purpose.
};

/// A `main` for a set of checks, with `list`, `run`, `audit` and `replay`. Returns the exit status.
int run_checks(int argc, char** argv, const std::vector<NamedCheck>& checks);

}  // namespace ringside
