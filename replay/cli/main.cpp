#include <exception>
#include <iostream>

#include <CLI/CLI.hpp>
#include <ringside/types.hpp>

#include "cli/compare_command.hpp"
#include "cli/convert_command.hpp"
#include "cli/exit_status.hpp"
#include "cli/hunt_commands.hpp"
#include "cli/replay_options.hpp"
#include "cli/report_command.hpp"
#include "cli/shrink_command.hpp"
#include "record/record.hpp"
#include "support/output_file.hpp"

namespace ringside::cli {
namespace {

// With CLI11's own "!--flag", the help would show "{false}" after the name.
void add_opt_out(CLI::App& command, const std::string& name, bool& is_on, const std::string& description) {
  command.add_flag_callback(name, [&is_on] { is_on = false; }, description);
}

void add_shrink(CLI::App& app, ShrinkOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("shrink", "Cut a log or trace down to what one finding or failure needs");
  command.add_option("FILE", options.path, "The log or trace, or - for standard input")->required()->type_name("");
  add_fail_on(command, options.fail_on, "Keep the first finding of these kinds, and not the first failure");
  command.add_option("-o,--output", options.output, "The text log to write")->required()->type_name("OUT");
  command.footer("Example: ringside shrink run.replay --fail-on overlap -o overlap.replay");
  command.callback([&] { status = run_shrink(options); });
}

void add_convert(CLI::App& app, ConvertOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("convert", "Write a log or trace in another format");
  command.add_option("FILE", options.path, "The log or trace, or - for standard input")->required()->type_name("");
  command
      .add_option(
          "-o,--output", options.output,
          "Ending in .replay (text), .ringside (binary), .pftrace (Perfetto), .json (Chrome) or .folded (stacks)")
      ->required()
      ->type_name("OUT");
  command.footer("Example: ringside convert run.ringside -o run.replay");
  command.callback([&] { status = run_convert(options); });
}

void add_compare(CLI::App& app, CompareOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("compare", "Show what changed between two runs");
  command.add_option("BEFORE", options.before, "The earlier log or trace")->required()->type_name("");
  command.add_option("AFTER", options.after, "The later one")->required()->type_name("");
  command.add_flag("--json", options.json, "Print one JSON object");
  add_top(command, options.top);
  add_filter(command, options.filter);
  command.add_option("--scope", options.scopes, "Only this scope; * stands for any text")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command
      .add_option("--fail-over", options.fail_over,
                  "Exit with 1 when a percentile or the total of a scope, or a lock's lost time, grows by more")
      ->type_name("PERCENT");
  command
      .add_option("--noise", options.noise,
                  "A smaller change never fails; by default up to 10us, or for a total up to 5% of the run")
      ->type_name("TIME");
  command.footer("Example: ringside compare --fail-over 20 before.ringside after.ringside");
  command.callback([&] { status = run_compare(options); });
}

void add_report(CLI::App& app, ReportOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("report", "Draw a log, trace or schedule as one HTML file");
  command.add_option("FILE", options.path, "The log, trace or schedule")->required()->type_name("");
  command.add_option("-o,--output", options.output, "The page to write")->required()->type_name("OUT.html");
  add_filter(command, options.filter);
  command.footer("Example: ringside report run.ringside -o run.html");
  command.callback([&] { status = run_report(options); });
}

void add_record(CLI::App& app, record::Options& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("record", "Run a program, and record its locks and context switches");
  command.add_option("COMMAND", options.command, "The program and its arguments, after --")->required()->type_name("");
  command.add_option("-o,--output", options.output, "The binary log to write")->type_name("OUT")->capture_default_str();
  add_opt_out(command, "--no-switches", options.switches, "Leave out context switches");
  const auto add_time = [&](const std::string& name, std::optional<std::chrono::nanoseconds>& time,
                            const std::string& description) {
    command
        .add_option_function<std::string>(
            name, [&time](const std::string& text) { time = std::chrono::nanoseconds(raw(duration_in(text))); },
            description)
        ->type_name("TIME");
  };
  add_time("--from", options.from, "Start recording this long after the command starts, such as 30s");
  add_time("--to", options.to, "Stop recording this long after the command starts, and let it go on");
  add_time("--last", options.last, "Keep only about this much of the end");
  command.add_flag("--drop", options.drops, "Drop events rather than hold the program up");
  command.positionals_at_end();
  command.footer("Example: ringside record -o run.ringside -- ./server --threads 4");
  command.callback([&] { status = static_cast<ExitStatus>(record::record(options)); });
}

void add_hunt(CLI::App& app, hunt::HuntOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("hunt", "Run a program under many schedules, to make a flaky failure happen");
  const auto add_number = [&](const std::string& name, auto& number, const std::string& description, double least,
                              double most) {
    return command.add_option(name, number, description)
        ->type_name("N")
        ->check(CLI::Range(least, most).description(""));
  };
  command.add_option("COMMAND", options.command, "The program and its arguments, after --")->required()->type_name("");
  CLI::Option* const each = command.add_flag("--each", options.is_for_each_test,
                                             "Hunt each test of a GoogleTest, Catch2 or doctest program, or of ctest");
  command.add_option("--junit", options.junit, "Write each test's result as JUnit XML")->type_name("FILE")->needs(each);
  command.add_option("--from", options.from, "Search around this saved failure, to test a fix")
      ->type_name("FILE")
      ->excludes(each);
  add_number("--runs", options.runs,
             "Stop after this many runs, of each test with --each; with no limit given, 10,000 or 60 s", 1, 1e15);
  add_number("--seconds", options.seconds, "Stop after this long", 0.001, 1e9);
  add_number("--seed", options.seed, "Another seed tries other schedules", 0, 2e19)->capture_default_str();
  add_number("--start", options.start, "The calendar at the start of each run, in seconds since 1970; by default now",
             0, 3.9e9);
  add_number("-j,--jobs", options.jobs, "Runs at a time; the result does not depend on it", 1, 256)
      ->capture_default_str();
  command
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { options.shard = shard_from(text); },
          "Part I of N of the runs or the tests, for spreading over machines")
      ->type_name("I/N");
  command.add_flag("--allow-races", options.allows_races,
                   "Go on past data races, and try the racing accesses in each order");
  add_opt_out(command, "--no-stale-reads", options.has_stale_reads, "Let every atomic load read the latest store");
  add_opt_out(command, "--no-spurious", options.has_spurious_faults,
              "Let no wait wake, and no weak compare-exchange fail, without a cause");
  add_opt_out(command, "--no-breakpoints", options.steps_at_instructions,
              "In an ordinary build, switch threads at calls only");
  command
      .add_option_function<std::vector<std::string>>(
          "--faults", [&](const std::vector<std::string>& words) { options.faults = faults_from(words); },
          "Inject what a loaded machine may do: threads, memory, io, clock")
      ->type_name("KIND,...|all")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_number("--max-delay", options.max_delay_ms, "Milliseconds for which a run may keep threads from running", 0, 1e9)
      ->capture_default_str();
  add_number("--max-steps", options.max_steps, "A longer run is taken to hang", 1000, 4e9)->capture_default_str();
  add_number("--max-silence", options.max_silence_seconds, "Seconds that a thread may run with no step", 0.1, 1e6)
      ->capture_default_str();
  command.add_flag("--json", options.json, "Print one JSON object");
  command
      .add_option("-o,--output", options.output,
                  "The schedule to write, by default failures/PROGRAM.schedule; with --each, a folder")
      ->type_name("FILE");
  command.positionals_at_end();
  command.footer("Example: ringside hunt --each -- ./build/tests");
  command.callback([&] { status = run_hunt(options); });
}

void add_rerun(CLI::App& app, hunt::RerunOptions& options, ExitStatus& status) {
  CLI::App& command = *app.add_subcommand("rerun", "Run a program under the schedule that a hunt saved");
  command.add_option("FILE", options.path, "The schedule")->required()->type_name("");
  command.add_option("COMMAND", options.command, "The program and its arguments, after --")->required()->type_name("");
  CLI::Option* const gdb = command.add_flag("--gdb", options.uses_gdb, "Attach gdb, and stop at the failure");
  command.add_option("--break", options.breakpoints, "Set a breakpoint first")
      ->type_name("LOCATION")
      ->allow_extra_args(false)
      ->needs(gdb);
  command.footer("Example: ringside rerun failures/tests.schedule -- ./build/tests --gtest_filter='Pool.*'");
  command.callback([&] { status = run_rerun(options); });
}

ExitStatus run(int argc, char** argv) {
  CLI::App app(
      "Ringside finds and reruns flaky failures, records locks and context switches, and says where the time went.",
      "ringside");
  app.set_version_flag("--version", "ringside " RINGSIDE_VERSION);
  app.require_subcommand(1);
  ExitStatus status = ExitStatus::fine;
  hunt::HuntOptions hunting;
  add_hunt(app, hunting, status);
  hunt::RerunOptions rerun;
  add_rerun(app, rerun, status);
  record::Options recording;
  add_record(app, recording, status);
  ReplayOptions replay;
  add_replay(app, replay, status);
  ReportOptions report;
  add_report(app, report, status);
  CompareOptions compare;
  add_compare(app, compare, status);
  ShrinkOptions shrink;
  add_shrink(app, shrink, status);
  ConvertOptions convert;
  add_convert(app, convert, status);
  app.footer("Example: ringside record -o run.ringside -- ./server && ringside replay run.ringside");
  // `record` installs no handlers, since the recorded program must inherit the original signal dispositions.
  app.parse_complete_callback([&] {
    if (!app.got_subcommand("record")) support::clean_up_on_signals();
  });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return ExitStatus::fine;
    write_hunt_error_if_json({argv, argv + argc}, error.what());
    return ExitStatus::bad_input;
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace ringside::cli

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    return ringside::raw(ringside::cli::run(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "ringside: " << error.what() << '\n';
    ringside::cli::write_hunt_error_if_json({argv, argv + argc}, error.what());
    return ringside::raw(ringside::cli::ExitStatus::bad_input);
  }
}
