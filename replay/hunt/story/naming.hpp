#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "hunt/run_result.hpp"
#include "hunt/story/story.hpp"
#include "symbols/module_symbols.hpp"

namespace ringside::hunt {

/// Names the threads, variables and places in one run's notes. All results are safe to print.
class Naming {
 public:
  explicit Naming(const RunResult& result);

  /// Includes the thread's name if it has set one, and its process if the run has several.
  [[nodiscard]] std::string thread(ThreadNumber number) const;
  /// The variable's name, with a space before it. Empty for the heap and the stack.
  std::string variable(Place place);
  /// The innermost line of the user's own code. A step inside the program's own mutex class, or inside a test
  /// framework, is attributed to its caller.
  SourcePlace place_of(const Note& note);
  SourcePlace place_of(Place code) { return first_own_place({&code, 1}, false); }
  /// `function@file:line`.
  std::string function_at(Place code);
  /// Module and offset as text, for comparing runs:
  /// of one place, or of a note's innermost frames outside system libraries.
  [[nodiscard]] std::string raw_place(Place place) const;
  [[nodiscard]] std::string raw_place(const Note& note, std::size_t frames) const;
  /// The user's frames, inlined ones too, innermost first.
  std::vector<std::string> stack_of(const Note& note);
  /// The qualified names of all functions on the stack.
  std::set<std::string> functions_on_stack(const Note& note);

 private:
  static std::span<const Place> frames_of(const Note& note) {
    return std::span(note.frames).first(std::min(note.depth, Note::kMaxFrames));
  }
  SourcePlace first_own_place(std::span<const Place> frames, bool skips_wrappers);
  /// Null for a place that is not in a module.
  symbols::ModuleSymbols* module_of(Place place);
  [[nodiscard]] bool is_in_system_library(Place place) const;

  const RunResult& result_;
  std::vector<std::shared_ptr<symbols::ModuleSymbols>> modules_;
};

/// Each thread caches a few modules, since a large program's debug information takes seconds to index.
std::shared_ptr<symbols::ModuleSymbols> symbols_of(const std::string& path);

}  // namespace ringside::hunt
