#include "hunt/runtime/memory/contexts.hpp"

#include "hunt/runtime/memory/arena.hpp"
#include "hunt/runtime/scheduler/scheduler.hpp"

namespace ringside::hunt {
namespace {

constexpr std::uint32_t kMostContexts = 1 << 22;
constexpr int kHashBits = 23;

struct Contexts {
  std::uint32_t count;
  std::array<ContextNode, kMostContexts> nodes;
  std::array<Context, 1 << kHashBits> by_hash;  ///< A hash table of the nodes.
};

constinit Contexts* contexts = nullptr;

}  // namespace

constinit bool keeps_contexts = false;

void start_keeping_contexts() noexcept {
  contexts = static_cast<Contexts*>(arena::reserve(sizeof(Contexts)));
  keeps_contexts = true;
}

Context context_within(Context caller, std::uintptr_t code) noexcept {
  // Callers and callees are near each other in the table, so that a small program touches few of its pages.
  for (std::uint64_t hash = std::uint64_t{raw(caller)} * 16 + (code * kGoldenRatio >> 54);; hash += 1021) {
    Context& entry = contexts->by_hash[hash % contexts->by_hash.size()];
    if (entry == Context::none) {
      if (++contexts->count == kMostContexts)
        scheduler->host.give_up("has too many call stacks to match suppressions against");
      entry = Context{contexts->count};
      contexts->nodes[contexts->count] = {code, caller};
    }
    if (node_of(entry).code == code && node_of(entry).caller == caller) return entry;
  }
}

const ContextNode& node_of(Context context) noexcept { return contexts->nodes[raw(context)]; }

}  // namespace ringside::hunt
