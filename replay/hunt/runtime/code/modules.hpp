// The code of the program and its libraries, as far as breakpoints may be set in it.
#pragma once

#include <cstdint>
#include <span>

#include "hunt/protocol/schedule.hpp"

namespace ringside::hunt {

struct CodeSpan {
  [[nodiscard]] bool has(std::uintptr_t address) const noexcept { return address - begin < end - begin; }

  std::uintptr_t begin;
  std::uintptr_t end;
};

struct CodeModule {
  enum class Kind : std::uint8_t {
    programs,
    c_library,  ///< The runtime calls it, so its pages always stay executable.
    off_limits,
  };

  /// By its unwind tables, which even a stripped file has. In order of address.
  [[nodiscard]] std::uint32_t function_count() const noexcept;
  /// Empty if its entry is not in the usual form.
  [[nodiscard]] CodeSpan function(std::uint32_t number) const noexcept;
  /// The number of the first function that may end after this address.
  [[nodiscard]] std::uint32_t first_function_near(std::uintptr_t address) const noexcept;
  /// Makes its code writable. False if the system forbids that.
  bool make_writable() noexcept;
  /// With false, the first instruction that is run in each page faults.
  void set_executable(CodeSpan pages, bool is_executable) const noexcept;

  BuildId build;
  std::uintptr_t load_address;
  CodeSpan text;  ///< Whole pages.
  const std::uint8_t* unwind_index;
  Kind kind;
  bool is_program;  ///< And not a library.
  bool is_writable;
};

/// Before the program's own code runs. A module with its own memset, such as a sanitizer, is run by the decoder too.
void find_functions_of_runtime() noexcept;
/// Looks for new ones first, if any code has been mapped since the last call.
std::span<CodeModule> code_modules() noexcept;
/// Null if there is none. It looks for no new ones.
CodeModule* code_module_at(std::uintptr_t address) noexcept;
/// The first that overlaps the span, or null.
CodeModule* first_code_module_in(CodeSpan span, bool even_if_off_limits) noexcept;
void note_mapped_code() noexcept;
/// Whether code_modules() may have more than it had.
[[nodiscard]] bool has_new_code() noexcept;
void forget_module(const CodeModule& module) noexcept;

}  // namespace ringside::hunt
