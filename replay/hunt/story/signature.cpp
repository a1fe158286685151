#include "hunt/story/signature.hpp"

#include <cctype>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hunt/story/phrases.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

constexpr std::size_t kLongestMessage = 300;

/// How the C library, test frameworks, sanitizers and Rust say that something is wrong.
constexpr std::array<std::string_view, 12> kMarksOfFailure{
    "Assertion `", "assertion failed", "Assertion failed", ": Failure",   ": FAILED:", ": ERROR: ",
    "FATAL ERROR", "Check failed",     "SUMMARY: ",        "panicked at", "what(): ",  ": error: in \""};

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (end != start) lines.push_back(text.substr(start, end - start));
  }
  return lines;
}

/// The first line of output that has one of kMarksOfFailure. Only if the program exited, and was not killed, does
/// another line serve instead.
std::string_view error_line_in(const RunResult& result) {
  const Verdict verdict = result.outcome.verdict;
  if (verdict != Verdict::signal && verdict != Verdict::exit) return {};
  const std::vector<std::string_view> lines = lines_of(result.output);
  for (const std::string_view line : lines) {
    const auto has = [&](std::string_view mark) { return line.find(mark) != std::string_view::npos; };
    if (std::ranges::any_of(kMarksOfFailure, has)) return line;
  }
  if (verdict != Verdict::exit || lines.empty()) return {};
  const auto sounds_bad = [](std::string_view line) {
    // A line with a single word is a progress report, which names no test.
    return line.find(' ') != std::string_view::npos &&
           std::ranges::any_of(std::array{"FAIL", "Error", "error:", "ERROR"},
                               [&](const char* word) { return line.find(word) != std::string_view::npos; });
  };
  const auto found = std::ranges::find_if(lines, sounds_bad);
  return found != lines.end() ? *found : lines.back();
}

/// GoogleTest and Catch2 print only the location in the error line, and the failed check in the lines below.
std::string with_details(std::string_view error_line, std::string_view output) {
  if (!error_line.ends_with(": Failure") && !error_line.ends_with(": FAILED:")) return std::string(error_line);
  std::string message(error_line.substr(error_line.rfind('/') + 1));
  if (!message.ends_with(':')) message += ':';
  std::string_view rest =
      output.substr(static_cast<std::size_t>(error_line.end() - output.begin()), 4 * kLongestMessage);
  for (const std::string_view line : lines_of(rest.substr(0, rest.find("\n\n")))) {
    if (line.starts_with("[ ") || line.starts_with("[--") || line.ends_with(": Failure")) break;
    message += ' ';
    message += line.substr(std::min(line.find_first_not_of(' '), line.size()));
  }
  return message;
}

/// The threads that wait for a lock that another thread holds. If there are none, all blocked threads.
std::vector<const Note*> stuck_threads_of(const RunResult& result) {
  std::vector<const Note*> stuck;
  for (const Note& note : result.notes) {
    if (note.kind == Note::Kind::stuck && note.is_blocked && note.operation != Operation::sleep) stuck.push_back(&note);
  }
  const auto waits_for_a_holder = [](const Note* note) { return note->awaited && note->operation != Operation::join; };
  if (std::ranges::any_of(stuck, waits_for_a_holder)) std::erase_if(stuck, std::not_fn(waits_for_a_holder));
  return stuck;
}

/// Safe to print, with quotes and backslashes left as they are.
std::string without_controls(std::string_view text) {
  std::string safe;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of("\"\\"), text.size());
    safe += support::printable(text.substr(0, end)) + std::string(text.substr(end, 1));
  }
  return safe;
}

}  // namespace

std::string without_numbers(std::string_view text) {
  std::string rest;
  for (std::size_t place = 0; place < text.size();) {
    const bool follows_a_name =
        place >= 2 && text[place - 1] == ':' && std::isalpha(static_cast<unsigned char>(text[place - 2])) != 0;
    const bool is_number = std::isdigit(static_cast<unsigned char>(text[place])) != 0;
    const std::size_t end =
        is_number ? std::min(text.find_first_not_of("0123456789abcdefx", place), text.size()) : place + 1;
    rest += is_number && !follows_a_name ? "#" : text.substr(place, end - place);
    place = end;
  }
  return rest;
}

Signature::Signature(const RunResult& result)
    : verdict(result.outcome.verdict), status(result.outcome.status), text(without_numbers(error_line_in(result))) {
  const Naming names(result);
  const Note* const culprit = result.last_note(Note::Kind::culprit);
  // Two frames, since the first is often a helper that every check shares.
  if (culprit != nullptr && (verdict == Verdict::signal || verdict == Verdict::exit))
    places.insert(names.raw_place(*culprit, 2));
  if (verdict == Verdict::data_race)
    places = {names.raw_place(result.outcome.race.earlier_code), names.raw_place(result.outcome.race.later_code)};
  if (verdict != Verdict::deadlock) return;
  for (const Note* const note : stuck_threads_of(result))
    places.insert(fmt::format("{} {}", traits_of(note->operation).name, names.raw_place(*note, 1)));
}

std::string message_of(const RunResult& result) {
  Naming names(result);
  const Note* const culprit = result.last_note(Note::Kind::culprit);
  std::string message = with_details(error_line_in(result), result.output);
  // The test failed by one of CTest's rules, whatever it printed.
  if (result.outcome.reason[0] != '\0') message = headline_of(result.outcome) + (message.empty() ? "" : ": " + message);
  std::set<std::string> places;
  if (result.outcome.verdict == Verdict::deadlock) {
    for (const Note* const note : stuck_threads_of(result))
      places.insert(wait_of(*note, names) + at(names.place_of(*note)));
    message = fmt::format("{}", fmt::join(places, "; "));
  } else if (culprit != nullptr && result.outcome.verdict == Verdict::data_race) {
    places = {names.place_of(result.outcome.race.earlier_code).name, names.place_of(*culprit).name};
    message = fmt::format("data race{} at {}", names.variable(culprit->object), fmt::join(places, " and "));
  } else if (culprit != nullptr && message.empty()) {
    const std::vector<std::string> stack = names.stack_of(*culprit);
    const std::span<const std::string> innermost = std::span(stack).first(std::min<std::size_t>(stack.size(), 2));
    message = fmt::format("{} in {}", headline_of(result.outcome),
                          stack.empty() ? "a system library" : fmt::to_string(fmt::join(innermost, " from ")));
  }
  return without_controls((message.empty() ? headline_of(result.outcome) : message).substr(0, kLongestMessage));
}

std::set<std::string> functions_of_failure(const RunResult& traced) {
  Naming names(traced);
  std::set<std::string> functions;
  const auto add = [&](const Note& note) {
    if (std::string function = names.place_of(note).function; !function.empty()) functions.insert(std::move(function));
  };
  for (const Note& note : traced.notes) {
    const bool is_preempted = note.kind == Note::Kind::turn_end && note.turn < traced.taken.turns.size() &&
                              traced.taken.turns[note.turn].ending == Ending::preempted;
    const bool races = traced.outcome.verdict == Verdict::data_race &&
                       (note.kind == Note::Kind::culprit ||
                        (note.kind == Note::Kind::earlier_access && note.object == traced.outcome.race.earlier_code));
    if (is_preempted || races || note.kind == Note::Kind::stale_load || note.kind == Note::Kind::fault) add(note);
  }
  for (const Note* const note : stuck_threads_of(traced)) {
    if (note->operation != Operation::join) add(*note);
  }
  // The place of the crash is only a last resort, since it may be on a path that only a failing run takes.
  for (const Note::Kind kind : {Note::Kind::stuck, Note::Kind::failed_check, Note::Kind::culprit}) {
    if (const Note* const note = functions.empty() ? traced.last_note(kind) : nullptr) add(*note);
  }
  return functions;
}

bool comes_to_any(const RunResult& traced, const std::set<std::string>& functions) {
  Naming names(traced);
  return std::ranges::any_of(traced.notes, [&](const Note& note) {
    return std::ranges::any_of(names.functions_on_stack(note),
                               [&](const std::string& function) { return functions.contains(function); });
  });
}

}  // namespace ringside::hunt
