#include "cli/hunt_commands.hpp"

#include <iostream>

#include "cli/input.hpp"
#include "hunt/hunt.hpp"
#include "hunt/rerun.hpp"
#include "hunt/suites/suite_hunt.hpp"
#include "log/text/fields.hpp"
#include "support/json_writer.hpp"

namespace ringside::cli {

hunt::Shard shard_from(const std::string& text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  const hunt::Shard shard{log::to_number<std::uint32_t>(text.substr(0, slash)).value_or(0),
                          log::to_number<std::uint32_t>(text.substr(std::min(slash + 1, text.size()))).value_or(0)};
  if (shard.index == 0 || shard.index > shard.count)
    throw std::invalid_argument("a shard is I/N, with I from 1 to N, not " + support::excerpt(text));
  return shard;
}

hunt::FaultKinds faults_from(const std::vector<std::string>& words) {
  using enum hunt::Fault::Kind;
  using hunt::fault_bits;
  constexpr std::array<std::string_view, 5> kWords{"threads", "memory", "io", "clock", "all"};
  constexpr std::array<hunt::FaultKinds, 5> kKinds{
      fault_bits(no_thread), fault_bits(no_memory), fault_bits(interruption, short_transfer), fault_bits(clock_step),
      fault_bits(no_thread, no_memory, interruption, short_transfer, clock_step)};
  hunt::FaultKinds kinds = 0;
  for (const std::string& word : words) {
    const std::optional<std::size_t> place = log::find_keyword<std::size_t>(word, kWords);
    if (!place)
      throw std::invalid_argument("--faults takes threads, memory, io, clock or all, not " + support::excerpt(word));
    kinds |= kKinds[*place];
  }
  return kinds;
}

ExitStatus run_hunt(const hunt::HuntOptions& options) {
  if (options.is_for_each_test) {
    const hunt::SuiteVerdict verdict = hunt::hunt_each_test(options);
    return verdict == hunt::SuiteVerdict::passed         ? ExitStatus::fine
           : verdict == hunt::SuiteVerdict::has_failures ? ExitStatus::check_failed
                                                         : ExitStatus::bad_input;
  }
  std::optional<hunt::SavedRun> from;
  if (const std::optional<InputRefusal> refusal = refusal_of([&] {
        if (!options.from.empty()) from = hunt::read_saved_run(options.from);
      }))
    throw std::runtime_error(support::place(options.from, refusal->line) + ": " + refusal->cause);
  return hunt::hunt(options, from) ? ExitStatus::fine : ExitStatus::check_failed;
}

void write_hunt_error_if_json(const std::vector<std::string_view>& words, std::string_view error) {
  const auto end = std::ranges::find(words, "--");
  if (words.size() < 2 || words[1] != "hunt" || std::find(words.begin(), end, "--json") == end) return;
  support::JsonWriter json(std::cout);
  json.object([&] { json.member("error", error); });
  std::cout << '\n';
}

ExitStatus run_rerun(const hunt::RerunOptions& options) {
  hunt::SavedRun saved;
  const Input input{options.path};
  if (input.guard([&] { saved = hunt::read_saved_run(input.path); }) != ExitStatus::fine) return ExitStatus::bad_input;
  return hunt::rerun(saved, options) ? ExitStatus::fine : ExitStatus::check_failed;
}

}  // namespace ringside::cli
