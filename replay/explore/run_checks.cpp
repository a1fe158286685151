// The command line of a program of named checks.
#include <iostream>

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <ringside/explore.hpp>

#include "explore/interface/check.hpp"
#include "explore/report/failure_report.hpp"
#include "explore/requested_replay.hpp"
#include "support/wording.hpp"

namespace ringside {
namespace {

using Verdict = ExploreResult::Verdict;

struct Request {
  std::vector<std::string> names;
  std::string schedule;
  bool random = false;
  bool fresh_globals = false;
  bool reuse_addresses = false;
  bool timeouts_only_when_stuck = false;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> executions;
  std::optional<double> seconds;
  std::optional<std::uint32_t> preemptions;
  std::optional<std::uint32_t> jobs;
  std::string shard;
};

void add_search_options(CLI::App& command, Request& request) {
  command.add_flag("--random", request.random, "Search at random, with priorities, and not exhaustively");
  command.add_option("--seed", request.seed, "Of the random search");
  command.add_option("--executions", request.executions, "Stop after this many")
      ->check(CLI::Range(std::uint64_t{1}, UINT64_MAX).description(""));
  command.add_option("--seconds", request.seconds, "Stop after this long")
      ->check(CLI::Range(1e-9, 1e18).description(""));
  command.add_option("--preemptions", request.preemptions, "Search completely, but only up to this many");
  command.add_option("-j,--jobs", request.jobs, "Spread an exhaustive search over this many processes");
  command.add_option("--shard", request.shard, "Do one part of the search")->type_name("I/N");
  command.add_flag("--fresh-globals", request.fresh_globals, "Put every global back after each execution");
  command.add_flag("--reuse-addresses", request.reuse_addresses, "Explore every way to get a freed block back");
  command.add_flag("--timeouts-only-when-stuck", request.timeouts_only_when_stuck,
                   "Time out only when no thread can go on");
}

const NamedCheck& find(const std::vector<NamedCheck>& checks, const std::string& name) {
  const auto found = std::ranges::find(checks, name, &NamedCheck::name);
  if (found == checks.end())
    throw std::invalid_argument(fmt::format("no check is named {}; `list` shows them", support::excerpt(name)));
  return *found;
}

explorer::Check check_of(const NamedCheck& named, const Request& request) {
  ExploreOptions options = named.options;
  options.name = named.name;
  if (request.random) options.search = ExploreOptions::Search::random;
  options.fresh_globals |= request.fresh_globals;
  options.reuse_addresses |= request.reuse_addresses;
  options.timeouts_only_when_stuck |= request.timeouts_only_when_stuck;
  if (request.preemptions) options.max_preemptions = request.preemptions;
  if (request.jobs) options.jobs = request.jobs;
  if (request.seed) options.seed = request.seed;
  if (request.executions || request.seconds) {
    options.max_executions = request.executions;
    options.max_time = request.seconds ? std::optional(std::chrono::duration<double>(*request.seconds)) : std::nullopt;
  }
  if (!request.shard.empty()) options.shard = explorer::shard_from(request.shard);
  return {{detail::run_callable<std::function<void()>>, const_cast<std::function<void()>*>(&named.body)},
          explorer::with_environment(options),
          true};
}

int status_of(const ExploreResult& result) { return result.ok() ? 0 : (result.verdict() == Verdict::error ? 2 : 1); }

int run(const std::vector<NamedCheck>& checks, const Request& request) {
  std::vector<NamedCheck> chosen = request.names.empty() ? checks : std::vector<NamedCheck>();
  for (const std::string& name : request.names) chosen.push_back(find(checks, name));
  std::size_t failed = 0;
  int status = 0;
  for (const NamedCheck& named : chosen) {
    explorer::Check check = check_of(named, request);
    // An expected failure may lie in any shard, and no shard hears from the others. So each does the whole search,
    // which ends at that failure.
    if (named.expected != Verdict::passed) check.options.shard = ExploreOptions::Shard{};
    const ExploreResult result = explorer::search(check);
    const bool is_right = result.verdict() == named.expected;
    failed += is_right ? 0 : 1;
    if (!is_right) status = std::max({status, 1, status_of(result)});
    if (!is_right && result.ok())
      std::cout << fmt::format("MISSED the {} that is expected: ", explorer::title_of(named.expected));
    if (is_right && !result.ok() && request.names.empty()) {
      std::cout << fmt::format("{}: {} in execution {}, as expected\n", support::place(named.name, 0),
                               explorer::title_of(named.expected), result.executions());
    } else {
      std::cout << result
                << (is_right && !result.ok() ? "This check is wrong on purpose, and that is its expected verdict.\n"
                                             : "");
    }
    std::cout.flush();
  }
  if (chosen.size() > 1) std::cout << fmt::format("{} passed, {} failed\n", chosen.size() - failed, failed);
  return status;
}

int replay(const std::vector<NamedCheck>& checks, const Request& request) {
  try {
    const ExploreResult result =
        explorer::replay(check_of(find(checks, log::read_schedule(request.schedule).check), request), request.schedule);
    (result.verdict() == Verdict::error ? std::cerr : std::cout) << result;
    return status_of(result);
  } catch (const log::InputError& problem) {
    std::cerr << fmt::format("{}: {}\n", support::place(request.schedule, problem.line()), problem.what());
    return 2;
  }
}

}  // namespace

int run_checks(int argc, char** argv, const std::vector<NamedCheck>& checks) {
  CLI::App app("Runs checks under every outcome that the memory model allows.");
  Request request;
  int status = 0;
  const auto add_command = [&](const std::string& name, const std::string& description, const std::string& example) {
    return app.add_subcommand(name, description)->footer(fmt::format("Example: {} {}{}", argv[0], name, example));
  };
  add_command("list", "List the checks", "")->callback([&] {
    for (const NamedCheck& check : checks)
      std::cout << fmt::format("{:<32} {}\n", support::shown(check.name), check.description);
  });
  CLI::App& running = *add_command("run", "Run the checks named, or all", " NAME --random --seconds 10")->callback([&] {
    status = run(checks, request);
  });
  running.add_option("NAME", request.names)->type_name("");
  add_search_options(running, request);
  CLI::App& auditing =
      *add_command("audit", "Weaken each memory order of a check, and say which are needed", " NAME")->callback([&] {
        const OrderAudit audit = explorer::audit(check_of(find(checks, request.names.front()), request));
        std::cout << audit;
        status = status_of(audit.baseline);
      });
  auditing.add_option("NAME", request.names)->required()->expected(1)->type_name("");
  add_search_options(auditing, request);
  add_command("replay", "Run a saved failure again", " failures/NAME.schedule")
      ->callback([&] { status = replay(checks, request); })
      ->add_option("SCHEDULE", request.schedule)
      ->required()
      ->type_name("");
  app.require_subcommand(0, 1);
  app.footer("With no command, all checks are run.");
  try {
    app.parse(argc, argv);
    if (!app.get_subcommands().empty()) return status;
    request.schedule = explorer::take_requested_replay(std::nullopt);
    return request.schedule.empty() ? run(checks, request) : replay(checks, request);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::invalid_argument& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}

}  // namespace ringside
