// The options of `replay`, some of which the other commands share.
#pragma once

#include <CLI/CLI.hpp>

#include "analysis/parallel.hpp"
#include "cli/exit_status.hpp"
#include "cli/replay_command.hpp"

namespace ringside::cli {

inline void add_fail_on(CLI::App& command, std::vector<std::string>& kinds, const std::string& description) {
  command.add_option("--fail-on", kinds, description)
      ->type_name("KIND,...|any")
      ->delimiter(',')
      ->allow_extra_args(false);
}

inline void add_filter(CLI::App& command, Filter& filter) {
  command.add_option("--lock", filter.locks, "Only this lock; * stands for any text")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_option("--thread", filter.threads, "Only this thread, by id or name")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_option("--from", filter.from, "Start this long after the first event, such as 1.5s")->type_name("TIME");
  command.add_option("--to", filter.to, "End this long after the first event")->type_name("TIME");
  command
      .add_option_function<std::size_t>("-j,--jobs", analysis::limit_workers,
                                        "Threads to replay on; by default one a CPU")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
}

inline void add_top(CLI::App& command, std::size_t& top) {
  command.add_option("--top", top, "Rows in each table")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""))
      ->capture_default_str();
}

inline void add_replay(CLI::App& app, ReplayOptions& options, ExitStatus& status) {
  CLI::App& command =
      *app.add_subcommand("replay", "Say where the time went in recordings, logs and traces, and check them");
  command.add_option("PATH", options.paths, "Files or folders, or - for standard input")->required()->type_name("");
  CLI::Option* const json = command.add_flag("--json", options.json, "Print one JSON object for each file");
  command.add_flag("--detail", options.detail, "Add segments, marks, runs and waits")->needs(json);
  add_fail_on(command, options.fail_on, "Exit with 1 on these kinds of finding");
  command.add_option("--suppress", options.suppressions, "Leave out the findings that this file lists")
      ->type_name("FILE");
  command.add_flag("--update", options.update, "Rewrite each log's expectations from its replay");
  add_top(command, options.top);
  add_filter(command, options.filter);
  command.footer("Example: ringside replay --fail-on deadlock,lock_order run.ringside");
  command.callback([&] { status = run_replay(options); });
}

}  // namespace ringside::cli
