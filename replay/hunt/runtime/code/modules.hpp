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
    c_library,  ///< The runtime calls the C library, so its pages always stay executable.
    off_limits,
  };

  /// Functions come from the unwind tables, which even a stripped file has. They are numbered in order of address.
  [[nodiscard]] std::uint32_t function_count() const noexcept;
  /// Empty if the function's unwind entry is not in the usual form.
  [[nodiscard]] CodeSpan function(std::uint32_t number) const noexcept;
  /// The number of the first function that may end after this address.
  [[nodiscard]] std::uint32_t first_function_near(std::uintptr_t address) const noexcept;
  /// False if the system forbids writable code.
  bool make_writable() noexcept;
  /// With false, the first instruction that is run in each page faults.
  void set_executable(CodeSpan pages, bool is_executable) const noexcept;

  BuildId build;
  std::uintptr_t load_address;
  CodeSpan text;  ///< Whole pages.
  const std::uint8_t* unwind_index;
  Kind kind;
  bool is_program;  ///< The main executable, as opposed to a library.
  bool is_writable;
};

/// Finds memset and memcpy, which the runtime and its decoder call. A module that defines them, such as a sanitizer's
/// library, gets no breakpoints. Call this before the program's own code runs.
void find_functions_of_runtime() noexcept;
/// First looks for new modules, if any code has been mapped since the last call.
std::span<CodeModule> code_modules() noexcept;
/// Null if there is none. It does not look for new modules.
CodeModule* code_module_at(std::uintptr_t address) noexcept;
/// The first module that overlaps the span, or null.
CodeModule* first_code_module_in(CodeSpan span, bool even_if_off_limits) noexcept;
void note_mapped_code() noexcept;
/// Whether code_modules() may find new modules.
[[nodiscard]] bool has_new_code() noexcept;
void forget_module(const CodeModule& module) noexcept;

}  // namespace ringside::hunt
