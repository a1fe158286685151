// What is known of the functions that a check calls and that no hook stands in for.
#pragma once

#include <cstdint>
#include <string_view>

#include "explore/hooks/detour.hpp"

namespace ringside::explorer {

struct ImportRule {
  enum class Kind : std::uint8_t {
    unknown,   ///< A call gives a warning, or the verdict `error` while another thread is alive.
    harmless,  ///< It neither orders threads nor touches what they share.
    stateful,  ///< Harmless, except that it prints, or changes state in its library that a snapshot cannot restore.
    observed,  ///< It touches memory, which `observe` reports before the call.
    judged,    ///< It tells a test framework the result of a check.
    refused,   ///< It blocks, forks or switches stacks. A call gives the verdict `error`.
  };

  Kind kind = Kind::unknown;
  void (*observe)(Thread& thread, const SavedRegisters& call) = nullptr;
};

/// Takes a name as the linker has it.
ImportRule rule_for(std::string_view symbol, bool is_of_c_library);

}  // namespace ringside::explorer
