#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/source_line.hpp"
#include "symbols/source_map.hpp"

namespace ringside::symbols {

/// `function@file:line`.
std::string site_name(const SourceLine& line);

/// Names for the addresses in one program or library.
class ModuleSymbols {
 public:
  /// Opens the file now, in case it is gone by the end. Its symbols are read when they are asked for.
  explicit ModuleSymbols(const std::string& path);

  /// The line at the address, then each call that it was inlined into, with their functions' names. Empty without
  /// debug information.
  [[nodiscard]] std::vector<SourceLine> lines_at(std::uint64_t address) { return sources_.lines_at(address); }
  /// `function@file:line`, else `function+0xoffset`, else `module+0xaddress`.
  [[nodiscard]] std::string site_at(std::uint64_t address);
  [[nodiscard]] std::optional<std::string> variable_at(std::uint64_t address) const;
  [[nodiscard]] std::string bare(std::uint64_t address) const;

 private:
  [[nodiscard]] std::optional<std::string> symbol_at(std::uint64_t address, bool is_function) const;

  std::string name_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_;
  SourceMap sources_;
};

}  // namespace ringside::symbols
