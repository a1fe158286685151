// Source lines and variable names of this process, from its DWARF.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbols/frame.hpp"
#include "symbols/source_line.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace ringside::symbols {

class SourceMap;

class ProcessSymbols {
 public:
  static ProcessSymbols& instance();

  struct CodePlace {
    std::string symbol;
    std::uint32_t offset = 0;
  };

  /// The first_user_line() of a call stack, inlined calls included. Frames are innermost first.
  std::optional<UserLine> user_line(std::span<const Frame> frames,
                                    bool (*is_hidden)(std::string_view path) = is_standard_header);
  /// The full name and the PATH:LINE of each function on the stack, apart from the standard library's and the
  /// explorer's.
  std::vector<std::string> user_names(std::span<const Frame> frames);
  /// Every line on the stack that is in the executable, inlined calls included.
  std::vector<SourceLine> own_lines(std::span<const Frame> frames);
  /// These convert between an address in the executable and a symbol plus offset. Several file-local symbols may share
  /// a name, so one place can have several addresses.
  CodePlace place_of(std::uintptr_t address);
  std::vector<std::uintptr_t> addresses_of(const CodePlace& place);
  /// The start and size of the executable's symbol that contains the address. With no such symbol, just that one byte.
  std::pair<std::uintptr_t, std::size_t> extent_of(std::uintptr_t address);
  /// The variable at the address: a global by its symbol, or a local of these frames down to the member or element.
  std::optional<std::string> variable_at(std::uintptr_t address, std::span<const Frame> owner_frames);

 private:
  ProcessSymbols();
  ~ProcessSymbols();
  Dwfl_Module* executable();
  std::optional<std::string> local_at(std::uintptr_t address, const Frame& frame, std::uintptr_t caller_stack_pointer);

  Dwfl* session_;
  std::unique_ptr<SourceMap> sources_;
};

}  // namespace ringside::symbols
