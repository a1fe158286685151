#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/qualified_names.hpp"
#include "symbols/source_line.hpp"
#include "symbols/source_map.hpp"

namespace ringside::symbols {

/// `function@file:line`.
std::string site_name(const SourceLine& line);

/// One call on a stack, which may be an inlined one.
struct NamedFrame {
  enum class Owner : std::uint8_t { program, library, wrapper };

  std::string text;      ///< `function@file:line`, else `function+0xoffset`, else `module+0xaddress`.
  std::string function;  ///< With its class, where that is known. Empty with no symbols.
  std::uint64_t address = 0;
  Owner owner = Owner::program;
};

/// Names for the addresses in one program or library.
class ModuleSymbols {
 public:
  /// Opens the file now, since it may be deleted before the recording ends. Symbols are read on demand.
  explicit ModuleSymbols(const std::string& path);

  /// The line at the address, then each call that it was inlined into, with their functions' names. Empty without
  /// debug information.
  [[nodiscard]] std::vector<SourceLine> lines_at(std::uint64_t address) { return sources_.lines_at(address); }
  /// The frames at the address, innermost first; there is at least one. Valid for the lifetime of this object.
  const std::vector<NamedFrame>& frames_at(std::uint64_t address);
  /// One name for each line of lines_at(), or else a single name from the symbol table. An unknown name is empty.
  [[nodiscard]] std::vector<std::string> qualified_names_at(std::uint64_t address);
  /// The text of the first frame that is not in a system header.
  [[nodiscard]] std::string site_at(std::uint64_t address);
  [[nodiscard]] std::optional<std::string> variable_at(std::uint64_t address);
  [[nodiscard]] std::string bare(std::uint64_t address) const;
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  struct Symbol {
    std::uint64_t address;
    std::uint64_t size;
    const char* name;
  };

  const Symbol* symbol_at(std::uint64_t address);

  std::string name_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_;
  SourceMap sources_;
  QualifiedNames qualified_names_;
  std::optional<std::vector<Symbol>> symbols_;  ///< By address.
  std::unordered_map<std::uint64_t, std::vector<NamedFrame>> frames_;
};

}  // namespace ringside::symbols
