#include <bit>
#include <iostream>

#include <CLI/CLI.hpp>

#include "harness/capture_stress.hpp"
#include "harness/lock_stress.hpp"
#include "harness/ring_stress.hpp"

namespace ringside::stress {
namespace {

bool passes(std::string_view name, Verdict verdict, const Options& options) {
  // One hunted run may have no contention, since the hunt tries many other schedules.
  if (verdict == Verdict::no_contention && options.is_hunted) return true;
  if (verdict == Verdict::passed) std::cout << name << ": passed\n";
  if (verdict == Verdict::no_contention) {
    std::cout << name << ": NOT A PASS: no two threads ever met; use more threads or time, or a smaller ring\n";
  }
  return verdict == Verdict::passed;
}

int run(int argc, char** argv) {
  CLI::App app("Stresses the ring, the lock engine and captures with real threads.", "ringside-stress");
  Options options;
  std::string target = "all";
  app.add_option("TARGET", target, "broken-lock adds a faulty lock, and has to fail")
      ->check(CLI::IsMember({"all", "ring", "locks", "captures", "broken-lock"}))
      ->capture_default_str();
  app.add_option("--seconds", options.seconds, "Time for each target")
      ->check(CLI::Range(0.001, 1e6).description(""))
      ->capture_default_str();
  app.add_option("--threads", options.threads, "Writers or lock users; by default the rounds vary them")
      ->check(CLI::Range(1, kMostThreads));
  app.add_option("--visitors", options.visitors, "Readers of the ring, at most one for each writer")
      ->check(CLI::Range(0, 16))
      ->capture_default_str();
  app.add_option("--capacity", options.capacity, "Slots in the ring, a power of two; by default the rounds vary it")
      ->check(CLI::Range(1, 1 << 20));
  app.add_option("--seed", options.seed, "Fixes the stalls and choices, though not how threads interleave")
      ->capture_default_str();
  app.add_flag("--hunted", options.is_hunted, "Make one short run, for `ringside hunt` to repeat in many orders");
  app.set_version_flag("--version", "ringside-stress " RINGSIDE_VERSION);
  app.set_config("--config", "", "Take the options from a saved failure");
  app.footer("Example: ringside-stress ring --threads 64 --capacity 2 --seconds 60");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (!std::has_single_bit(options.capacity.value_or(1)))
    throw std::invalid_argument("the capacity must be a power of two");

  if (options.is_hunted) {
    // This is simulated time, and about 8,000 steps.
    if (app.count("--seconds") == 0) options.seconds = 0.0002;
    options.threads = options.threads.value_or(3);
  }

  std::cout << "seed " << options.seed << '\n' << std::flush;
  bool passed = true;
  if (target == "all" || target == "ring") passed &= passes("ring", stress_ring(options), options);
  if (target != "ring" && target != "captures")
    passed &= passes("locks", stress_locks(options, target == "broken-lock"), options);
  if (target == "all" || target == "captures") passed &= passes("captures", stress_captures(options), options);
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace ringside::stress

int main(int argc, char** argv) {
  try {
    return ringside::stress::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ringside-stress: " << error.what() << '\n';
    return 2;
  }
}
