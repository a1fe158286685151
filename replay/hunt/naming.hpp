#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "hunt/run_result.hpp"
#include "symbols/module_symbols.hpp"

namespace ringside::hunt {

/// Words for the threads, variables and places in one run's notes. All are safe to print.
class Naming {
 public:
  struct Line {
    std::string place;  ///< FILE:LINE, or else a function or a module with an offset.
    std::string text;   ///< Empty when the source is not at hand.
  };

  explicit Naming(const RunResult& result);

  /// With its name, if it has one of its own.
  [[nodiscard]] std::string thread(ThreadNumber number) const;
  /// With a space before it. Empty for the heap and the stack.
  std::string variable(Place place);
  /// The innermost line that is the user's own.
  Line line_of(std::span<const Place> frames);
  Line line_of(const Note& note) { return line_of(frames_of(note)); }
  /// Modules and offsets, for comparing runs: of a place, or of the innermost frames outside the system's libraries.
  [[nodiscard]] std::string raw_place(Place place) const;
  [[nodiscard]] std::string raw_place(const Note& note, std::size_t frames) const;
  /// The user's frames, inlined ones too, innermost first.
  std::vector<std::string> stack_of(const Note& note);

 private:
  static std::span<const Place> frames_of(const Note& note) {
    return std::span(note.frames).first(std::min(note.depth, Note::kMaxFrames));
  }
  /// Null for what is not in a module.
  symbols::ModuleSymbols* module_of(Place place);
  [[nodiscard]] bool is_in_system_library(Place place) const;

  const RunResult& result_;
  std::deque<std::optional<symbols::ModuleSymbols>> modules_;
};

}  // namespace ringside::hunt
