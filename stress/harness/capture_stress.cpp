#include "harness/capture_stress.hpp"

#include <unistd.h>

#include <iostream>

#include <fmt/format.h>
#include <ringside/profiler.hpp>
#include <ringside/spin_lock.hpp>

#include "analysis/finding_message.hpp"
#include "check/replay.hpp"
#include "formats/load.hpp"
#include "harness/together.hpp"
#include "report/text/table.hpp"
#include "support/environment.hpp"
#include "support/shell.hpp"

namespace ringside::stress {
namespace {

namespace fs = std::filesystem;

constexpr int kControllers = 2;
constexpr int kSpawners = 2;
constexpr std::uint64_t kLeastThreads = 10'000;
constexpr std::uint64_t kLeastHuntedThreads = 20;

class CaptureStress {
 public:
  explicit CaptureStress(const Options& options) : options_(options), deadline_(deadline_in(options.seconds)) {}

  Verdict run() {
    const SpinService calibration;
    run_together(kControllers + kSpawners + options_.threads.value_or(3), [&](int index) {
      Dice dice(options_.seed, 0, index);
      while (!failed_ &&
             (threads_ < (options_.is_hunted ? kLeastHuntedThreads : kLeastThreads) || WallClock::now() < deadline_)) {
        if (index < kControllers) {
          run_capture(dice, fs::temp_directory_path() / fmt::format("ringside-stress-{}-{}", getpid(), index));
        } else if (index < kControllers + kSpawners) {
          std::thread([&] { work(dice); }).join();
          ++threads_;
        } else {
          work(dice);
          std::this_thread::yield();
        }
      }
    });
    std::cout << fmt::format("captures: {} under {} short-lived threads; {} kept and {} dropped\n",
                             report::counted(files_, "file"), report::readable(threads_),
                             report::counted(records_, "record"), report::readable(dropped_));
    if (failed_) return Verdict::failed;
    return saw_contention_ ? Verdict::passed : Verdict::no_contention;
  }

 private:
  void work(Dice& dice) {
    RINGSIDE_SCOPE("work");
    {
      const std::lock_guard outer(mutex_);
      RINGSIDE_SCOPE_IN(detail_, "inside");
      const std::lock_guard inner(spin_lock_);
      RINGSIDE_MARK(spin_lock_);
      dice.maybe_stall(64);
    }
    if (dice.below(4) == 0) {
      const std::lock_guard writing(table_);
    } else {
      const std::shared_lock reading(table_);
      dice.maybe_stall(64);
    }
  }

  void run_capture(Dice& dice, const fs::path& file) {
    const CaptureOptions options{.events_per_thread = std::size_t{4} << dice.below(12),
                                 .max_threads = dice.below(8),
                                 .shared_events = std::size_t{4} << dice.below(10)};
    const bool streams = dice.below(2) == 0;
    const std::unique_ptr<Capture> capture =
        streams ? std::make_unique<Capture>(file, options) : std::make_unique<Capture>(options);
    std::this_thread::sleep_for(std::chrono::microseconds(dice.below(4000)));
    verify(streams ? capture->stop() : capture->snapshot(file), file);
    fs::remove(file);
  }

  void verify(CaptureTotals totals, const fs::path& file) {
    const log::LogFile captured = formats::load(file);
    const check::Replay replay = check::replay(captured);
    ++files_;
    records_ += totals.records;
    dropped_ += totals.dropped;
    for (const analysis::LockResult& lock : replay.analysis.locks) saw_contention_ |= lock.figures.contended ? 1 : 0;
    if (replay.analysis.dropped != totals.dropped) fail(file, "the log does not count all that was dropped", "any");
    if (!replay.failures.empty()) fail(file, replay.failures.front().message, "any");
    for (const log::Finding& finding : replay.analysis.findings) {
      // These two findings are expected, since a capture may start while a lock is held.
      if (finding.kind != log::FindingKind::unmatched_release && finding.kind != log::FindingKind::orphan_mark)
        fail(file, analysis::message_of(finding, replay.analysis), log::name_of(finding.kind));
    }
  }

  void fail(const fs::path& file, const std::string& fault, std::string_view kind) {
    if (failed_.exchange(true)) return;
    const fs::path saved = support::failure_path("capture-stress.ringside");
    fs::copy_file(file, saved, fs::copy_options::overwrite_existing);
    std::cout << fmt::format("captures: FAILED: {}. Replay it with:\n  {} replay --fail-on {} {}\n", fault,
                             support::program_word("ringside"), kind, support::shell_word(saved.string()));
  }

  const Options& options_;
  const WallClock::time_point deadline_;
  Category detail_{"detail"};
  Lockable<std::mutex> mutex_{"mutex"};
  Lockable<SpinLock> spin_lock_{"spin"};
  Lockable<std::shared_mutex> table_{"table"};
  std::atomic<bool> failed_{false};
  std::atomic<int> saw_contention_{0};
  std::atomic<std::uint64_t> threads_{0};
  std::atomic<std::uint64_t> files_{0};
  std::atomic<std::uint64_t> records_{0};
  std::atomic<std::uint64_t> dropped_{0};
};

}  // namespace

Verdict stress_captures(const Options& options) { return CaptureStress(options).run(); }

}  // namespace ringside::stress
