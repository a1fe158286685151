#include <iostream>
#include <string_view>

#include "scenarios/scenarios.hpp"

int main(int argc, char** argv) {
  using namespace ringside::scenarios;
  constexpr std::string_view kLitmusUsage =
      "ringside-explore litmus FILE.jsonl prints the outcomes of litmus programs.\n";
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "litmus") {
    if (argc == 3) return run_litmus_file(argv[2]);
    std::cerr << kLitmusUsage;
    return 2;
  }

  Checks checks;
  add_ring_checks(checks);
  add_capture_checks(checks);
  add_name_checks(checks);
  add_spin_checks(checks);
  add_mutual_exclusion_checks(checks);
  add_lock_free_checks(checks);
  add_blocking_checks(checks);
  add_scale_checks(checks);
  add_moodycamel_check(checks);
  const int status = ringside::run_checks(argc, argv, checks);
  if (command == "--help" || command == "-h") std::cout << kLitmusUsage;
  return status;
}
