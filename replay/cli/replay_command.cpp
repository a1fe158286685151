#include "cli/replay_command.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>

#include <fmt/format.h>

#include "analysis/finding_message.hpp"
#include "analysis/finding_set.hpp"
#include "check/expectations.hpp"
#include "check/replay.hpp"
#include "cli/input.hpp"
#include "formats/load.hpp"
#include "report/json/json_report.hpp"
#include "report/text/summary.hpp"
#include "support/output_file.hpp"
#include "support/progress_line.hpp"
#include "support/terminal.hpp"

namespace ringside::cli {
namespace {

namespace fs = std::filesystem;

std::vector<Input> inputs_in(const std::vector<std::string>& paths) {
  std::vector<Input> inputs;
  for (const std::string& path : paths) {
    if (path == "-" || !fs::is_directory(path)) {
      inputs.push_back({path, false});
      continue;
    }
    const std::ptrdiff_t first = std::ssize(inputs);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (entry.is_regular_file()) inputs.push_back({entry.path().string(), true});
    }
    std::ranges::sort(inputs.begin() + first, inputs.end(), {}, &Input::path);
  }
  return inputs;
}

/// Returns whether the file changed. A result that breaks an invariant is never stored as the expected one.
bool update_expectations(const Input& input) {
  if (input.is_standard_input() || !formats::is_text_log(input.path)) {
    if (input.from_folder) return false;
    throw log::InputError(0, "--update needs a text log in a file");
  }
  const log::LogFile file = input.load();
  const check::Replay replay = check::replay(file);
  if (file.script.refusal ||
      std::ranges::count(replay.failures, check::Failure::Kind::invariant, &check::Failure::kind) != 0)
    return false;
  std::ostringstream text;
  text << std::ifstream(input.path, std::ios::binary).rdbuf();
  const std::string updated = check::with_updated_expectations(text.view(), replay);
  if (updated == text.view()) return false;
  support::write_file(input.path, [&](std::ostream& output) { output << updated; });
  return true;
}

class ReplayCommand {
 public:
  explicit ReplayCommand(const ReplayOptions& options)
      : options_(options),
        fail_on_(options.fail_on),
        inputs_(inputs_in(options.paths)),
        is_batch_(inputs_.size() != 1 || inputs_.front().from_folder) {}

  ExitStatus run() {
    if (!options_.suppressions.empty()) {
      worst_ =
          Input{options_.suppressions}.guard([&] { suppressions_ = analysis::Suppressions(options_.suppressions); });
      if (worst_ != ExitStatus::fine) return worst_;
    }
    for (const Input& input : inputs_) run(input);
    if (!is_batch_) return worst_;
    const std::string skipped = skipped_ == 0 ? "" : fmt::format(", {} skipped (not logs or traces)", skipped_);
    const bool is_all_well = passed_ != 0 && failed_ == 0;
    (options_.json ? std::cerr : std::cout)
        << fmt::format("{} passed, {} failed{}{}\n", passed_, failed_, skipped, is_all_well ? ". All is well." : "");
    if (passed_ + failed_ != 0) return worst_;
    std::cerr << support::place(options_.paths.front(), 0) << ": no log or trace is in the folder\n";
    return ExitStatus::bad_input;
  }

 private:
  void run(const Input& input) {
    std::optional<InputRefusal> refusal;
    try {
      refusal = refusal_of([&] { count(replay(input)); });
    } catch (const std::exception& error) {
      refusal = InputRefusal{0, error.what()};  // Whatever goes wrong with one file, the others are still replayed.
    }
    if (!refusal) return;
    if (input.from_folder && refusal->is_unknown_format) {
      ++skipped_;
      return;
    }
    if (is_batch_ && !options_.json) write_line(false, input, "refused");
    input.complain(refusal->line, refusal->cause);
    count(ExitStatus::bad_input);
  }

  void count(ExitStatus status) {
    ++(status == ExitStatus::fine ? passed_ : failed_);
    worst_ = worse_of(worst_, status);
  }

  static void write_line(bool passed, const Input& input, std::string_view verdict) {
    const std::string mark =
        support::styled(passed ? "ok  " : "FAIL", passed ? support::Style::good : support::Style::bad, std::cout);
    std::cout << fmt::format("{}  {}: {}\n", mark, support::place(input.name(), 0), verdict);
  }

  ExitStatus replay(const Input& input) {
    const bool updated = options_.update && update_expectations(input);
    support::ProgressLine progress;
    const log::LogFile file = options_.filter.load(input, progress.callback());
    const analysis::Detail detail = options_.detail ? analysis::Detail::history
                                    : options_.json ? analysis::Detail::each
                                                    : analysis::Detail::families;
    const check::Replay result = check::replay(
        file, progress.callback(),
        {detail, options_.filter.selection_in(file.trace), suppressions_, options_.json ? SIZE_MAX : options_.top});
    progress.wipe();

    const bool seeks_cycles =
        fail_on_.contains(log::FindingKind::lock_order) || fail_on_.contains(log::FindingKind::deadlock);
    const log::Finding* fatal = fail_on_.first_in(result.analysis.findings);
    // The truncated or damaged part of the log may have contained the cycle.
    if (fatal == nullptr && seeks_cycles) fatal = missing_parts_.first_in(result.analysis.findings);
    const bool passed = result.failures.empty() && fatal == nullptr;
    if (options_.json) {
      report::write_json(result, {options_.detail, is_batch_ ? std::optional(input.name()) : std::nullopt}, std::cout);
    } else if (is_batch_ || options_.update) {
      write_line(passed, input, (updated ? "updated; " : "") + report::verdict_of(result));
    } else {
      report::write_summary(result, input.name(), options_.top, std::cout);
    }
    for (const check::Failure& failure : result.failures) {
      input.complain(failure.line, fmt::format("{} failed: {}", check::name_of(failure.kind), failure.message));
    }
    if (fatal != nullptr) {
      input.complain(fatal->line, fmt::format("failing on {}: {}", log::name_of(fatal->kind),
                                              analysis::message_of(*fatal, result.analysis)));
    }
    if (passed && seeks_cycles && result.analysis.gaps != 0 && file.trace.locks.size() != 0) {
      input.complain(0, fmt::format("passing, but a deadlock or a lock order inside its {} would not be seen",
                                    support::counted(result.analysis.gaps, "gap")));
    }
    if (passed && seeks_cycles) {
      for (const std::string& caveat : file.trace.caveats)
        input.complain(0, "passing, but " + support::printable(caveat));
    }
    return passed ? ExitStatus::fine : ExitStatus::check_failed;
  }

  const ReplayOptions& options_;
  analysis::FindingSet fail_on_;
  analysis::FindingSet missing_parts_{std::array<std::string, 2>{"truncated", "damaged"}};
  analysis::Suppressions suppressions_;
  std::vector<Input> inputs_;
  bool is_batch_;
  ExitStatus worst_ = ExitStatus::fine;
  std::size_t passed_ = 0;
  std::size_t failed_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

ExitStatus run_replay(const ReplayOptions& options) { return ReplayCommand(options).run(); }

}  // namespace ringside::cli
