// What tells one failure from another: its kind, its message and its place.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "hunt/run_result.hpp"

namespace ringside::hunt {

/// Cheap enough to compute for every run, since it needs no symbols.
struct Signature {
  explicit Signature(const RunResult& result);
  friend bool operator==(const Signature&, const Signature&) = default;

  Verdict verdict;
  int status;
  std::string text;  ///< Without the numbers that vary between runs.
  std::set<std::string> places;
};

/// Replaces numbers, such as times, addresses and process ids, by #. A line number after a file's name stays.
std::string without_numbers(std::string_view text);
/// The failed assertion's text, the crash's place, or what each stuck thread waits for. One line, safe to print.
std::string message_of(const RunResult& result);
/// The functions that the failure's threads were in when they were preempted, stuck or stopped.
std::set<std::string> functions_of_failure(const RunResult& traced);
/// Whether any thread was seen in one of `functions`.
bool comes_to_any(const RunResult& traced, const std::set<std::string>& functions);

}  // namespace ringside::hunt
