// Ordinary programs for the hunt's tests, which know nothing of Ringside: PROGRAM SCENARIO [wrong].
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>

/// With `wrong`, it has a bug that only some schedules show.
using Scenario = void (*)(bool wrong);
using Scenarios = std::map<std::string_view, Scenario>;

Scenarios thread_scenarios();
Scenarios system_scenarios();
Scenarios kernel_scenarios();
Scenarios verdict_scenarios();
Scenarios library_scenarios();

inline void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "expected %s\n", what);
  std::abort();
}

inline int run_scenario(const Scenarios& scenarios, int count, char** words) {
  scenarios.at(count > 1 ? words[1] : "")(count > 2);
  return 0;
}
