#include "symbols/module_symbols.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ringside::symbols {
namespace {

constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_build_id_find_elf,
                                    .find_debuginfo = dwfl_standard_find_debuginfo,
                                    .section_address = dwfl_offline_section_address};

bool is_users(const SourceLine& line) { return !is_system_header(line.path) && !is_ringside_header(line.path); }

/// Without parameters, template arguments and a return type, which can run to pages.
std::string brief(std::string name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t place = 0; (place = name.find(kAnonymous)) != std::string::npos;)
    name.erase(place, kAnonymous.size());
  std::string kept;
  int depth = 0;
  for (const char character : name) {
    if (character == '<' || character == '(' || character == '[') ++depth;
    if (depth == 0) kept += character;
    if (depth > 0 && (character == '>' || character == ')' || character == ']')) --depth;
  }
  if (kept.ends_with(" const")) kept.resize(kept.rfind(' '));
  kept.erase(kept.find_last_not_of(' ') + 1);
  return kept.substr(kept.rfind(' ') + 1);
}

}  // namespace

std::string site_name(const SourceLine& line) {
  const std::string function = line.function == "operator()" ? "lambda" : brief(line.function);
  return fmt::format("{}@{}:{}", function, file_name(line.path), line.line);
}

ModuleSymbols::ModuleSymbols(const std::string& path)
    : name_(path.empty() ? "?" : file_name(path)),
      session_(dwfl_begin(&kCallbacks), dwfl_end),
      module_(dwfl_report_elf(session_.get(), name_.c_str(), path.c_str(), -1, 0, true)),
      sources_(session_.get()) {
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

std::string ModuleSymbols::site_at(std::uint64_t address) {
  const std::vector<SourceLine> lines = lines_at(address);
  if (lines.empty()) return symbol_at(address, true).value_or(bare(address));
  return site_name(*std::find_if(lines.begin(), lines.end() - 1, is_users));
}

std::optional<std::string> ModuleSymbols::variable_at(std::uint64_t address) const { return symbol_at(address, false); }

std::string ModuleSymbols::bare(std::uint64_t address) const { return fmt::format("{}+{:#x}", name_, address); }

std::optional<std::string> ModuleSymbols::symbol_at(std::uint64_t address, bool is_function) const {
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* const mangled = dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (mangled == nullptr || offset >= symbol.st_size) return std::nullopt;
  const std::string name = brief(demangled(mangled));
  return offset == 0 && !is_function ? name : fmt::format("{}+{:#x}", name, offset);
}

}  // namespace ringside::symbols
