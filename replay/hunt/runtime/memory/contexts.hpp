// Call stacks for the earlier access of a race, since a suppression may name any frame. They are kept only when the
// program has suppressions.
#pragma once

#include <cstdint>

namespace ringside::hunt {

/// A place in the code, with all the calls that led to it.
enum class Context : std::uint32_t { none = 0 };  // NOLINT(performance-enum-size): an index

struct ContextNode {
  std::uintptr_t code;
  Context caller;
};

extern constinit bool keeps_contexts;

void start_keeping_contexts() noexcept;
Context context_within(Context caller, std::uintptr_t code) noexcept;
const ContextNode& node_of(Context context) noexcept;

}  // namespace ringside::hunt
