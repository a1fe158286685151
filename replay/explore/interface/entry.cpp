#include "explore/interface/entry.hpp"

#include <filesystem>
#include <map>
#include <mutex>
#include <ostream>

#include <fmt/format.h>
#include <ringside/explore.hpp>

#include "explore/requested_replay.hpp"
#include "explore/run/runtime.hpp"

namespace ringside {
namespace {

using explorer::Check;

/// A program may explore many bodies, and the same call many times. The name tells a replay which one is meant.
std::string unique_name(const ExploreOptions& options, const std::source_location& call) {
  static std::mutex mutex;
  static std::map<std::string, int> uses;
  const std::string name =
      options.name.empty()
          ? fmt::format("{}:{}", std::filesystem::path(call.file_name()).filename().string(), call.line())
          : options.name;
  const std::scoped_lock lock(mutex);
  const int use = ++uses[name];
  return use == 1 ? name : fmt::format("{}#{}", name, use);
}

template <typename Result, typename Search>
Result run(detail::Body body, const ExploreOptions& options, const std::source_location& call, Search search) {
  try {
    const auto [check, schedule] = explorer::enter(body, options, call);
    return schedule.empty() ? search(check) : Result{explorer::replay(check, schedule)};
  } catch (const std::invalid_argument& problem) {
    return Result{explorer::refusal(problem)};
  }
}

}  // namespace

explorer::Entry explorer::enter(detail::Body body, const ExploreOptions& options, const std::source_location& call) {
  if (Thread* const thread = current_thread)
    Runtime::current().fail_here(*thread, Verdict::error, "a body cannot explore another", "tries to");
  Check check{body, with_environment(options)};
  check.options.name = unique_name(options, call);
  return {check, options.replay.empty() ? take_requested_replay(check.options.name) : options.replay};
}

ExploreResult explorer::refusal(const std::invalid_argument& problem) {
  return {{}, Verdict::error, false, 0, "", fmt::format("error: {}\n", problem.what())};
}

ExploreResult detail::explore(Body body, const ExploreOptions& options, const std::source_location& call) {
  return run<ExploreResult>(body, options, call, [](const Check& check) { return explorer::search(check); });
}

OrderAudit detail::audit_orders(Body body, const ExploreOptions& options, const std::source_location& call) {
  return run<OrderAudit>(body, options, call, explorer::audit);
}

std::ostream& operator<<(std::ostream& output, const ExploreResult& result) { return output << result.report_; }

}  // namespace ringside
