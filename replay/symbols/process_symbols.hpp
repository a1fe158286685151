// Source lines and variable names of this process, from its DWARF.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "symbols/frame.hpp"
#include "symbols/source_line.hpp"

struct Dwfl;

namespace ringside::symbols {

class SourceMap;

class ProcessSymbols {
 public:
  static ProcessSymbols& instance();

  /// The first_user_line() of a call stack, inlined calls included. Frames are innermost first.
  std::optional<UserLine> user_line(std::span<const Frame> frames);
  /// A global by its symbol, or a local of one of these frames, down to the member or element.
  std::optional<std::string> variable_at(std::uintptr_t address, std::span<const Frame> owner_frames);

 private:
  ProcessSymbols();
  ~ProcessSymbols();
  std::optional<std::string> local_at(std::uintptr_t address, const Frame& frame, std::uintptr_t caller_stack_pointer);

  Dwfl* session_;
  std::unique_ptr<SourceMap> sources_;
};

}  // namespace ringside::symbols
