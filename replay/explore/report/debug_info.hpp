// Source lines and variable names of this process, from its DWARF.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "explore/run/tracer.hpp"
#include "symbols/source_map.hpp"

namespace ringside::explorer {

using symbols::children_of;
using symbols::entry_name;

struct SourceLine {
  std::string path;
  int line = 0;
  /// The header, other than <atomic>, that does the operation on behalf of this line. Empty when the line does it
  /// itself.
  std::string library{};

  /// FILE:LINE, without folders.
  [[nodiscard]] std::string brief() const;
  /// Empty when the file is not at hand.
  [[nodiscard]] std::string text() const;
};

class DebugInfo {
 public:
  static DebugInfo& instance();

  /// The innermost line that is not in a system header or the explorer, inlined calls included.
  std::optional<SourceLine> user_line(std::span<const Frame> frames);
  /// A global by its symbol, or a local of one of these frames, down to the member or element.
  std::optional<std::string> variable_at(Address address, std::span<const Frame> owner_frames);

 private:
  DebugInfo();
  std::optional<std::string> local_at(Address address, const Frame& frame, Address caller_stack_pointer);

  Dwfl* session_;
  symbols::SourceMap sources_;
};

/// The part of an object of this type that is at the offset, such as `.slots[2].word`.
std::string member_path(Dwarf_Die variable, Address offset);
/// Zero when it is not known.
Address size_of_variable(Dwarf_Die variable);

}  // namespace ringside::explorer
