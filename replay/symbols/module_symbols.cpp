#include "symbols/module_symbols.hpp"

#include <dwarf.h>

#include <algorithm>

#include <fmt/format.h>

#include "symbols/function_names.hpp"

namespace ringside::symbols {
namespace {

constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_build_id_find_elf,
                                    .find_debuginfo = dwfl_standard_find_debuginfo,
                                    .section_address = dwfl_offline_section_address};

bool is_users(const SourceLine& line) {
  return !is_system_header(line.path) && !is_ringside_header(line.path) && !line.path.starts_with("/rustc/");
}

bool is_system_library(std::string_view name) {
  return std::ranges::any_of(
      std::array{"libc.so", "libstdc++.so", "libc++", "libgcc_s.so", "ld-linux", "libasan.so", "libtsan.so"},
      [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

std::string site_name(const SourceLine& line) {
  const std::string function = line.function == "operator()" ? "lambda" : brief_name(line.function);
  return fmt::format("{}@{}:{}", function, file_name(line.path), line.line);
}

ModuleSymbols::ModuleSymbols(const std::string& path)
    : name_(path.empty() ? "?" : file_name(path)),
      session_(dwfl_begin(&kCallbacks), dwfl_end),
      module_(dwfl_report_elf(session_.get(), name_.c_str(), path.c_str(), -1, 0, true)),
      sources_(session_.get()) {
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

const std::vector<NamedFrame>& ModuleSymbols::frames_at(std::uint64_t address) {
  std::vector<NamedFrame>& frames = frames_[address];
  if (!frames.empty()) return frames;
  const auto add = [&](std::string text, std::string function, bool is_own) {
    const bool is_library = !is_own || is_system_library(name_) || is_standard_function(function);
    const NamedFrame::Owner owner = is_named_like_a_wrapper(function) ? NamedFrame::Owner::wrapper
                                    : is_library                      ? NamedFrame::Owner::library
                                                                      : NamedFrame::Owner::program;
    frames.push_back({std::move(text), std::move(function), address, owner});
  };
  // A system library's debug information, if installed, is large and never needed.
  const std::vector<SourceLine> lines = is_system_library(name_) ? std::vector<SourceLine>() : lines_at(address);
  for (const SourceLine& line : lines)
    add(site_name(line), line.symbol.empty() ? brief_name(line.function) : brief_name_of_symbol(line.symbol),
        is_users(line));
  if (!lines.empty()) return frames;
  const Symbol* const symbol = symbol_at(address);
  const std::string function = symbol == nullptr ? "" : brief_name_of_symbol(symbol->name);
  add(symbol == nullptr ? bare(address) : fmt::format("{}+{:#x}", function, address - symbol->address), function, true);
  return frames;
}

std::vector<std::string> ModuleSymbols::qualified_names_at(std::uint64_t address) {
  std::vector<std::string> names;
  for (Dwarf_Die scope : sources_.place_of(address).scopes) {
    if (names.empty() || dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
      names.push_back(qualified_names_.name_of(scope));
  }
  if (names.empty()) names.emplace_back();
  // With minimal debug information, only the symbol table has the full name of a file-local function.
  if (const Symbol* const symbol = symbol_at(address)) names.front() = QualifiedNames::name_of_symbol(symbol->name);
  std::ranges::reverse(names);
  return names;
}

std::string ModuleSymbols::site_at(std::uint64_t address) {
  const std::vector<SourceLine> lines = lines_at(address);
  return lines.empty() ? frames_at(address).front().text
                       : site_name(*std::find_if(lines.begin(), lines.end() - 1, is_users));
}

std::optional<std::string> ModuleSymbols::variable_at(std::uint64_t address) {
  const Symbol* const symbol = symbol_at(address);
  if (symbol == nullptr) return std::nullopt;
  const std::string name = brief_name_of_symbol(symbol->name);
  return address == symbol->address ? name : fmt::format("{}+{:#x}", name, address - symbol->address);
}

std::string ModuleSymbols::bare(std::uint64_t address) const { return fmt::format("{}+{:#x}", name_, address); }

// libdw's own lookup goes through the whole table each time.
const ModuleSymbols::Symbol* ModuleSymbols::symbol_at(std::uint64_t address) {
  if (!symbols_) {
    symbols_.emplace();
    for (int index = 0, count = dwfl_module_getsymtab(module_); index < count; ++index) {
      GElf_Sym symbol;
      GElf_Addr start = 0;
      const char* const name = dwfl_module_getsym_info(module_, index, &symbol, &start, nullptr, nullptr, nullptr);
      if (name != nullptr && symbol.st_size != 0 && symbol.st_shndx != SHN_UNDEF &&
          GELF_ST_TYPE(symbol.st_info) != STT_TLS)
        symbols_->push_back({start, symbol.st_size, name});
    }
    std::ranges::stable_sort(*symbols_, {}, &Symbol::address);
  }
  const auto later = std::ranges::upper_bound(*symbols_, address, {}, &Symbol::address);
  return later != symbols_->begin() && address - std::prev(later)->address < std::prev(later)->size ? &*std::prev(later)
                                                                                                    : nullptr;
}

}  // namespace ringside::symbols
