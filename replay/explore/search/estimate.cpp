#include "explore/search/estimate.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <random>
#include <system_error>
#include <vector>

#include "explore/interface/child.hpp"
#include "explore/search/walk.hpp"

namespace ringside::explorer {
namespace {

double sample_the_tree(Execution& execution, std::size_t width) {
  const std::uint64_t most_events = width * 10'000;
  Walk walk(execution);
  std::mt19937_64 random(width);
  double executions = walk.run({}) == Ending::redundant ? 0 : 1;
  double weight = 1;
  std::uint64_t events = 0;
  std::vector<Branch> sample;
  for (Plan plan; !walk.branches().empty(); sample.clear()) {
    std::ranges::sample(walk.branches(), std::back_inserter(sample), static_cast<std::ptrdiff_t>(width), random);
    weight *= static_cast<double>(walk.branches().size()) / static_cast<double>(sample.size());
    walk.branches().clear();
    for (const Branch& branch : sample) {
      branch.copy_to(plan);
      if (walk.run(plan) != Ending::redundant) executions += weight;
      events += execution.graph().size();
      if (events > most_events) return 0;
    }
  }
  return executions;
}

}  // namespace

std::optional<double> estimate_executions(Execution& execution, std::size_t width) {
  double executions = 0;
  try {
    const Child child([&](int socket) {
      // What the body prints has been seen often enough.
      for (const int output : {STDOUT_FILENO, STDERR_FILENO}) dup2(open("/dev/null", O_WRONLY), output);
      executions = sample_the_tree(execution, width);
      send_bytes(socket, std::as_bytes(std::span(&executions, 1)));
    });
    receive_bytes(child.socket(), std::as_writable_bytes(std::span(&executions, 1)));
  } catch (const std::system_error&) {
    return std::nullopt;
  }
  return executions > 0 ? std::optional(executions) : std::nullopt;
}

}  // namespace ringside::explorer
