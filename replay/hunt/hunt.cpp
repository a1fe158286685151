#include "hunt/hunt.hpp"

#include <iostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hunt/conclusion.hpp"
#include "hunt/story/phrases.hpp"
#include "hunt/suites/saved_test.hpp"
#include "support/progress_line.hpp"
#include "support/terminal.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

std::uint64_t run_limit(const HuntOptions& options) {
  if (!options.runs && options.seconds) return ~std::uint64_t{0};
  const std::uint64_t all = options.runs.value_or(kDefaultRuns);
  return std::max<std::uint64_t>((all + options.shard.count - options.shard.index) / options.shard.count, 1);
}

std::string listed(const std::set<std::string>& functions) {
  return support::printable(fmt::format("{}", fmt::join(functions, " or ")));
}

void require_to_have_reached(const EarlierFailure& earlier) {
  if (earlier.was_reached()) return;
  throw std::runtime_error(
      earlier.unreached().empty()
          ? "no run failed, but the saved failure names no function, so it is not known whether any came near it; "
            "hunt without --from"
          : fmt::format("nothing was tested: no run came to {}, where the saved failure was. Check the command and "
                        "its test filter.",
                        listed(earlier.unreached())));
}

std::vector<std::string> unseen_by(const Hunt& hunt, const Campaign& campaign) {
  std::vector<std::string> spots = blind_spots(hunt.options, campaign);
  if (hunt.earlier_failure != nullptr && !campaign.failure && !hunt.earlier_failure->unreached().empty())
    spots.push_back(fmt::format("No run came to {}, where a part of the saved failure was.",
                                listed(hunt.earlier_failure->unreached())));
  return spots;
}

void tell_failure(const HuntOptions& options, const Failure& failure, std::ostream& stream) {
  if (const std::string_view output = end_of_output(failure.run.output); !output.empty()) {
    const bool is_cut = output.data() != failure.run.output.data();
    stream << support::styled(is_cut ? "The end of its output:" : "Its output:", support::Style::heading, stream)
           << '\n'
           << output << (output.ends_with('\n') ? "\n" : "\n\n");
  }
  const SavedRun& saved = failure.saved;
  stream << support::styled("FAILED", support::Style::bad, stream)
         << fmt::format(" in run {}: the program {}.\n", fmt::group_digits(failure.run_number), saved.story.headline);
  if (saved.verdict == Verdict::exit || saved.verdict == Verdict::signal) stream << "  " << saved.message << '\n';
  stream << reproducibility_of(failure) << '\n' << saved.story.text();
  for (const std::string& remark : failure.remarks) stream << remark << '\n';
  if (!failure.path.empty()) stream << "Run it again with:\n  " << rerun_command(failure.path, options.command) << '\n';
}

void tell_pass(const Hunt& hunt, const Campaign& campaign) {
  if (campaign.skipped_runs == campaign.runs) {
    std::cout << fmt::format("skipped: the program exited with status 77 in {}, so nothing was tested\n",
                             campaign.runs == 1 ? "its run" : "each run");
    return;
  }
  std::cout << (Budget::interruption() != 0 ? "interrupted, with no failure"
                                            : support::styled("passed", support::Style::good, std::cout))
            << fmt::format(
                   ": {} in {}, with up to {} and {}{}; seed {}\n", support::counted(campaign.runs, "run"),
                   support::counted(campaign.orders, "distinct order"),
                   support::counted(campaign.most_threads, "thread"), support::counted(campaign.most_steps, "step"),
                   campaign.learnt_instructions == 0
                       ? ""
                       : ", and breakpoints at " + support::counted(campaign.learnt_instructions, "instruction"),
                   hunt.options.seed);
  for (const std::string& spot : unseen_by(hunt, campaign)) std::cout << "  " << spot << '\n';
}

void write_json(const Hunt& hunt, const Campaign& campaign, const Failure* failure) {
  support::JsonWriter json(std::cout);
  json.object([&] {
    json.member("runs", campaign.runs);
    json.member("orders", campaign.orders);
    json.member("skipped", campaign.skipped_runs);
    json.member("interrupted", Budget::interruption() != 0);
    json.member("seed", hunt.options.seed);
    json.array("unseen", unseen_by(hunt, campaign), [&](const std::string& spot) { json.value(spot); });
    if (failure == nullptr) return json.member("failure", std::optional<int>());
    json.key("failure").object([&] { write_failure_members(*failure, json); });
  });
  std::cout << '\n';
}

bool hunt_subject(const HuntOptions& options, const Subject& subject, EarlierFailure* earlier) {
  ScheduleStore store(options, earlier != nullptr ? earlier->saved().ctest_name : "");
  StandardInput input(true, std::chrono::milliseconds(setting_of(options).max_silence_ms));
  const Budget budget(options.runs ? options.seconds : options.seconds.value_or(kDefaultSeconds),
                      options.seconds.has_value());
  support::ProgressLine progress_line;
  const support::Progress progress = progress_line.callback();
  const Hunt shared{options, subject, input, progress, earlier};

  Campaign campaign = Search(shared).run({run_limit(options), budget});
  if (campaign.failure && campaign.failure->outcome.reason.data() == kNeedsInputReason && input.await_pipe())
    campaign = Search(shared).run({run_limit(options), budget});
  progress_line.wipe();
  if (!campaign.failure) {
    if (const std::optional<std::string> reason = why_no_verdict(options, campaign)) throw std::runtime_error(*reason);
    if (earlier != nullptr) require_to_have_reached(*earlier);
    options.json ? write_json(shared, campaign, nullptr) : tell_pass(shared, campaign);
    return true;
  }
  if (campaign.failure->outcome.verdict == Verdict::uncontrolled)
    cannot_control(subject.command, why_uncontrolled(*campaign.failure));

  const Failure failure = examine(shared, campaign, budget, store);
  progress_line.wipe();
  tell_failure(options, failure, options.json ? std::cerr : std::cout);
  if (options.json) write_json(shared, campaign, &failure);
  return false;
}

}  // namespace

bool hunt(const HuntOptions& options, const std::optional<SavedRun>& from) {
  const InterruptionCatcher catcher;
  std::optional<EarlierFailure> earlier;
  HuntOptions own = options;
  if (from) {
    earlier.emplace(*from);
    own.allows_races |= from->schedule.conditions.allows_races;
    for (const Fault& fault : from->schedule.faults) own.faults |= fault_bits(fault.kind);
  }
  const bool has_passed = with_saved_test(from ? from->ctest_name : "", own.command, [&](const Subject& subject) {
    return hunt_subject(own, subject, earlier ? &*earlier : nullptr);
  });
  if (has_passed) end_if_interrupted();
  return has_passed;
}

}  // namespace ringside::hunt
