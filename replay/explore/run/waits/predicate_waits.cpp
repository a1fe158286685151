#include "explore/run/waits/predicate_waits.hpp"

#include <algorithm>

#include "symbols/process_symbols.hpp"

namespace ringside::explorer {
namespace {

constexpr std::size_t kLongestSection = 64;

/// Of condition_variable's overloads of wait, only the one with a predicate is a template. The waits of
/// condition_variable_any are templates too, but they take a second lock, which ends the CriticalSection.
bool is_wait_with_predicate(const symbols::SourceLine& line) {
  return line.path.ends_with("/condition_variable") && line.function.starts_with("wait<");
}

}  // namespace

void PredicateWaits::note_access(Thread& thread, Range range, Touch touch, Address site) {
  CriticalSection& section = thread.section;
  if (touch == Touch::use) return;
  if (section.accesses.size() == kLongestSection || (changes_memory(touch) && !stack_of(thread.number).covers(range))) {
    section.mutex = 0;
    return;
  }
  section.accesses.push_back({range, site == 0 ? nullptr : &call_site(thread, site), changes_memory(touch)});
}

void PredicateWaits::note_operation(Thread& thread, const Operation& operation) {
  if (operation.action == Action::load) return note_access(thread, {}, Touch::read, operation.pc);
  thread.section.mutex = 0;
}

bool PredicateWaits::is_inside_wait(const CallSite* site) {
  if (site == nullptr) return false;
  const auto [verdict, is_new] = inside_wait_.try_emplace(site);
  if (is_new)
    verdict->second = std::ranges::any_of(symbols::ProcessSymbols::instance().own_lines(*site), is_wait_with_predicate);
  return verdict->second;
}

bool PredicateWaits::skips_spurious_wakeup(Thread& thread, Address mutex, Address caller) {
  if (thread.section.mutex != mutex) return false;
  const CallSite& site = call_site(thread, caller);
  if (needing_spurious_.contains(&site) || !is_inside_wait(&site)) return false;
  // The predicate's reads need no check, since they are repeated after each wake-up.
  thread.before_wait = thread.section.accesses;
  std::erase_if(thread.before_wait,
                [&](const CriticalSection::Access& access) { return !access.writes && is_inside_wait(access.site); });
  return std::ranges::none_of(thread.before_wait,
                              [](const CriticalSection::Access& access) { return access.range.size() == 0; });
}

void PredicateWaits::check_after_waking(const Thread& thread, const View& before_wait, Address caller) {
  for (const CriticalSection::Access& access : thread.before_wait) {
    if (memory_.has_conflict_since(access.range, access.writes, thread.number, before_wait))
      has_learned_ |= needing_spurious_.insert(&call_site(thread, caller)).second;
  }
}

}  // namespace ringside::explorer
