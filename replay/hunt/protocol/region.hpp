// The memory that `ringside hunt` shares with the program.
//
// The *controller* is the ringside process. It starts the command once, with the runtime preloaded. Before any of the
// program's code has run, that process becomes the *server*: for each byte that the controller sends, it forks a *run*,
// watches over it, ends all of its processes, and answers with a byte. The controller writes the orders before its
// byte, and reads the findings after the answer, so neither side ever needs a lock.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "hunt/protocol/note.hpp"
#include "hunt/protocol/plan.hpp"
#include "hunt/protocol/schedule.hpp"

namespace ringside::hunt {

inline constexpr const char* kRegionVariable = "RINGSIDE_HUNT_REGION";
inline constexpr std::uint32_t kMaxThreads = 4096;
inline constexpr std::uint32_t kMaxProcesses = 256;
inline constexpr std::uint32_t kMaxCpus = 64;
inline constexpr std::uint32_t kMaxTurns = 1 << 22;
inline constexpr std::uint32_t kMaxChoices = 1 << 16;
inline constexpr std::uint32_t kMaxRacing = 1 << 12;
inline constexpr std::uint32_t kMaxBreakpoints = 1 << 10;
inline constexpr std::uint32_t kMaxFaults = 1 << 12;
inline constexpr std::uint32_t kMaxSites = 1 << 12;

/// Counts each fork and exec of a run, from 0.
enum class ProgramNumber : std::uint32_t {};

/// A fixed-capacity vector. Its items are stored inline, and take no physical memory until they are used.
template <typename Item, std::uint32_t Capacity>
struct List {
  /// False when it is full.
  bool push(const Item& item) noexcept {
    if (size >= Capacity) return false;
    items[size++] = item;
    return true;
  }
  void assign(std::span<const Item> others) noexcept {
    size = 0;
    for (const Item& item : others) push(item);
  }
  // The program can write anything to the region, so the size is not trusted.
  [[nodiscard]] std::span<Item> all() noexcept { return {items.data(), std::min(size, Capacity)}; }

  std::uint32_t size;
  std::array<Item, Capacity> items;
};

/// Which notes a run takes. Tracing changes nothing that the program can see.
struct Tracing {
  enum class Purpose : std::uint8_t {
    none,
    story,
    sites,  ///< Note the first step at each site.
    landmarks,
  };

  Purpose purpose{};
  std::uint32_t first_turn = 0;
  std::uintptr_t watched_address = 0;
};

struct Orders {
  Conditions conditions;
  std::optional<Plan> plan;  ///< Without a plan, the run follows Region::turns, choices and faults.
  Tracing tracing;
  std::uint32_t max_silence_ms;
  std::uint32_t usual_turns;              ///< How many turns are taken in the usual order before Region::turns.
  std::optional<ProgramNumber> debugged;  ///< This program waits for a debugger before it runs.
};

enum class Verdict : std::uint8_t {
  passed,
  signal,
  exit,
  deadlock,
  hang,
  data_race,
  uncontrolled,  ///< Outcome::reason says why.
};

inline constexpr std::string_view kNeedsInputReason =
    "waits for input from outside; give the hunt a file or a pipe that ends, or /dev/null";
inline constexpr std::string_view kNoTestReason = "the test was listed, but its name then selected no test";
inline constexpr std::string_view kLearntPollsReason = "waits in a loop, which needs steps of its own";
inline constexpr std::string_view kSilenceReason =
    "has run for too long with no step; if it works until another thread stops it, add a yield to the loop, or build "
    "with -fsanitize=thread; if it computes, raise --max-silence";
/// By convention, a test that was skipped exits with this.
inline constexpr int kSkippedStatus = 77;

// The controller adds the name of the call to these two reasons.
inline constexpr std::string_view kUnsupportedCallReason = "makes a system call that the hunt does not support";
inline constexpr std::string_view kBlockedCallReason = "is blocked in a system call that the hunt cannot schedule";

struct Race {
  std::uintptr_t address = 0;
  ThreadNumber earlier_thread{};
  Place earlier_code;
  Operation earlier_operation{};
  Place later_code;
};

struct Outcome {
  Verdict verdict = Verdict::passed;
  int status = 0;  ///< The exit status, or the signal.
  std::uint64_t steps = 0;
  /// The run's cost in steps. A context switch or a timer counts as kSwitchEffort steps.
  std::uint64_t effort = 0;
  /// The part of `effort` spent on sleeps, timeouts, and spinning while no other thread could run.
  std::uint64_t waiting_effort = 0;
  std::uint64_t order = 0;  ///< A hash of which access followed which, on every object.
  std::uint32_t threads = 0;
  SimulatedTime now{};
  SimulatedTime delay{};
  std::uint32_t followed_turns = 0;   ///< How many turns had been taken when the schedule's turns ran out.
  std::uint64_t divergence_step = 0;  ///< The first step that differs from the schedule, or 0.
  ProgramNumber failed_program{};     ///< The last program to crash, race, hang, or exit with an error.
  bool was_fast_forwarded = false;
  bool is_instrumented = false;
  bool reads_cycle_counter = false;
  bool has_outside_peer = false;
  bool has_run_a_handler = false;
  bool has_set_breakpoints = false;
  bool has_unwritable_code = false;  ///< Breakpoints cannot be set in the program's executable.
  /// The run had choices besides which thread runs: it drew random numbers, or a step had several possible results.
  bool had_choices = false;
  /// A thread computed with no step for longer than a Linux time slice, while another thread was due to run.
  bool has_kept_others_waiting = false;
  std::array<std::uint32_t, Fault::kKinds> fault_occasions{};
  Race race;
  std::array<char, 512> reason{};
};

struct SiteVisits {
  SiteHash site{};
  std::uint32_t count = 0;
};

using ModulePath = std::array<char, 1024>;

struct Findings {
  Outcome outcome;
  List<SiteVisits, kMaxSites> sites;
  List<SitePair, 2 * kMaxSites> pairs;
  List<RacingCode, kMaxRacing> racing;
  List<Choice, kMaxChoices> choices;
  List<Fault, kMaxFaults> faults;
  List<Breakpoint, 8 * kMaxBreakpoints> breakpoints;  ///< Instructions that this run has learnt should be steps.
  List<Place, 1 << 16> visited_code;  ///< The instructions that a survey probed, if the run traces sites.
  List<ModulePath, 256> modules;
  List<Note, 4 * kMaxThreads> notes;
  List<Landmark, 1 << 20> landmarks;
  List<Turn, kMaxTurns> turns;
};

/// The runtime asks the controller whether a race is suppressed. The server sends kQuestion in place of its end-of-run
/// byte, and the controller replies with a byte.
struct RaceQuestion {
  static constexpr char kQuestion = '?';
  // NOLINTNEXTLINE(performance-enum-size): a futex word
  enum class Stage : std::uint32_t { none, asked, suppressed, not_suppressed };

  std::atomic<Stage> stage;
  std::array<List<Place, 64>, 2> stacks;  ///< Innermost first.
  Place variable;
  // The sanitizer options, working directory and built-in suppressions of the process that asks.
  std::array<char, 4096> options;
  std::array<char, 4096> folder;
  std::array<char, 64 << 10> built_in;
};

/// Starts as zeros, and only the pages that are used take memory.
struct Region {
  static constexpr std::uint64_t kVersion = 3;

  std::uint64_t version;
  int channel;  ///< The server's end of a socket to the controller.
  int controller;
  int server;
  std::atomic<int> debugged_process;  ///< Its process id, set once it waits for the debugger.
  std::atomic<bool> has_debugger;
  Orders orders;
  List<RacingCode, kMaxRacing> racing;  ///< Sorted.
  List<Choice, kMaxChoices> choices;    ///< Sorted.
  List<Fault, kMaxFaults> faults;       ///< Sorted.
  List<Breakpoint, kMaxBreakpoints> breakpoints;
  RaceQuestion question;
  Findings findings;
  List<Turn, kMaxTurns> turns;
  /// The runtime's own state, which all processes of a run share.
  alignas(64) std::array<std::byte, 8 << 20> runtime;
};

}  // namespace ringside::hunt
