// This file is first among the hooks, which follow the check's own objects in the link. So its labels mark where the
// check's globals end.
#include "explore/hooks/hook.hpp"

#include <unwind.h>

#include <string>
#include <unordered_map>

asm(R"(
  .globl ringside_check_data_end, ringside_check_bss_end
  .hidden ringside_check_data_end, ringside_check_bss_end
  .pushsection .data
ringside_check_data_end: .zero 8
  .section .bss
ringside_check_bss_end: .zero 8
  .popsection
)");

namespace ringside::explorer {

bool is_instrumented_call(Thread& thread, Address caller) {
  if (thread.calls.innermost() == 0) return false;
  const InsideExplorer inside;
  static std::unordered_map<Address, bool>& verdicts = *new std::unordered_map<Address, bool>;
  const auto [verdict, is_new] = verdicts.try_emplace(caller);
  if (is_new) {
    verdict->second = _Unwind_FindEnclosingFunction(pointer_to(caller)) ==
                      _Unwind_FindEnclosingFunction(pointer_to(thread.calls.innermost()));
  }
  return verdict->second;
}

void refuse(Thread& thread, std::string_view what, std::string_view verb) {
  current_thread = nullptr;
  Runtime::current().fail_here(thread, Verdict::error, std::string(what) + " cannot be modelled", verb);
}

}  // namespace ringside::explorer
