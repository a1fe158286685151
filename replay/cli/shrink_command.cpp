#include "cli/shrink_command.hpp"

#include <iostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/finding_set.hpp"
#include "check/replay.hpp"
#include "cli/input.hpp"
#include "log/text/writer.hpp"
#include "report/text/table.hpp"
#include "shrink/shrink.hpp"
#include "support/output_file.hpp"
#include "support/progress_line.hpp"
#include "support/shell.hpp"

namespace ringside::cli {
namespace {

std::string why_nothing_to_keep(const ShrinkOptions& options, const check::Replay& replay) {
  const std::string missing = options.fail_on.empty() ? "no check fails"
                                                      : fmt::format("no finding of the kind {}, and no check fails",
                                                                    fmt::join(options.fail_on, " or "));
  const std::string hint = replay.analysis.findings.empty()
                               ? ""
                               : fmt::format("; try --fail-on {}", log::name_of(replay.analysis.findings.front().kind));
  return "nothing to shrink: " + missing + hint;
}

void shrink_file(const ShrinkOptions& options, const Input& input) {
  const analysis::FindingSet fail_on(options.fail_on);
  if (options.output == "-") throw std::invalid_argument("-o takes the name of a file");
  input.refuse_to_replace_with(options.output);
  support::ProgressLine progress;
  const log::LogFile file = input.load(progress.callback());
  const check::Replay replay =
      check::replay(file, progress.callback(), {.detail = analysis::Detail::families, .rows = 1});
  const log::Finding* const finding = fail_on.first_in(replay.analysis.findings);
  if (file.script.refusal)
    throw log::InputError(file.script.refusal->line, "nothing to shrink: the log expects a refusal");
  if (finding == nullptr && replay.failures.empty()) throw log::InputError(0, why_nothing_to_keep(options, replay));
  if (finding != nullptr && (finding->kind == log::FindingKind::truncated || finding->note)) {
    throw log::InputError(finding->line, "nothing to shrink: a text log cannot hold what is cut or damaged");
  }

  const shrink::Shrunk shrunk = finding != nullptr
                                    ? shrink::to_finding(file, replay.analysis, *finding, progress.callback())
                                    : shrink::to_failure(file, replay.failures.front(), progress.callback());
  progress.wipe();
  const std::string kept = finding != nullptr ? std::string(log::name_of(finding->kind))
                                              : fmt::format("failed {}", check::name_of(replay.failures.front().kind));
  const std::string origin = support::place(std::filesystem::path(input.name()).filename().string(),
                                            finding != nullptr ? finding->line : replay.failures.front().line);
  support::write_file(options.output, [&](std::ostream& output) {
    log::write_text_log(shrunk.file, output, fmt::format("The {} at {}, shrunk.", kept, origin));
  });
  if (!shrunk.is_minimal)
    std::cout << "Shrinking stopped early, because most events matter; a further run may drop a few more.\n";
  std::cout << fmt::format("The {} needs {} of {}. Replay it with:\n  {} replay {}{}\n", kept,
                           report::readable(shrink::statement_count(shrunk.file)),
                           report::counted(shrink::statement_count(file), "event"), support::program_word("ringside"),
                           finding != nullptr ? "--fail-on " + kept + ' ' : "", support::shell_word(options.output));
}

}  // namespace

ExitStatus run_shrink(const ShrinkOptions& options) {
  const Input input{options.path};
  return input.guard([&] { shrink_file(options, input); });
}

}  // namespace ringside::cli
