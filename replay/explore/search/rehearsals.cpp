#include "explore/search/rehearsals.hpp"

#include <set>

#include "explore/search/rehearsal_plans.hpp"
#include "explore/search/search.hpp"

namespace ringside::explorer {
namespace {

/// With a `size_class` other than 0, only blocks of that size are reused.
bool goes_differently(Execution& execution, const Rehearsal& rehearsal, std::size_t size_class = 0) {
  AllocationLog::Donors donors;
  for (const Rehearsal::Reuse& reuse : rehearsal.reuses) {
    if (size_class != 0 && reuse.size_class != size_class) continue;
    donors[reuse.block.thread].resize(reuse.block.number + 1);
    donors[reuse.block.thread].back() = reuse.donor;
  }
  OutsideMemory& outside = execution.memory().outside();
  const bool was_undoing = outside.undo_everything(true);
  execution.runtime().allocations().rehearse(&donors);
  execution.begin();
  for (const Step& step : rehearsal.plan) {
    execution.resume_allocations();
    execution.follow({&step, 1});
  }
  execution.resume_allocations();
  if (execution.is_running() && next_thread(execution) != nullptr) execution.outcome().abandon();
  const bool differs = execution.end() != Ending::complete;
  execution.runtime().allocations().rehearse(nullptr);
  outside.undo_everything(was_undoing);
  return differs;
}

void learn_sizes(Execution& execution, const Rehearsal& rehearsal) {
  std::set<std::size_t> sizes;
  for (const Rehearsal::Reuse& reuse : rehearsal.reuses) sizes.insert(reuse.size_class);
  std::set<std::size_t> enough_alone = sizes;
  std::erase_if(enough_alone, [&](std::size_t size) { return !goes_differently(execution, rehearsal, size); });
  for (const std::size_t size : enough_alone.empty() ? sizes : enough_alone)
    execution.runtime().free_lists().learn_size(size);
}

void rehearse_without_leftovers(Execution& execution) {
  OutsideMemory& outside = execution.memory().outside();
  if (!outside.inherited_a_global() || outside.has_learned()) return;
  const OutsideMemory::Bytes leftovers = outside.remove_leftovers();
  if (goes_differently(execution, {execution.graph().plan(), {}})) return outside.put_back_inherited_globals();
  OutsideMemory::write_back(leftovers);
}

void rehearse_address_reuse(Execution& execution, std::optional<std::uint64_t> sample) {
  constexpr std::size_t kMostRehearsedEvents = 1000;
  constexpr std::size_t kFewestRehearsals = 2;
  constexpr std::uint64_t kWorkToPlanAnEvent = 2;
  if (!execution.runtime().allocations().has_frees() || execution.memory().outside().has_learned()) return;
  const std::size_t events = execution.graph().size();
  const std::size_t most = sample ? 1 : std::max(kFewestRehearsals, kMostRehearsedEvents / events);
  for (const Rehearsal& rehearsal : plan_rehearsals(execution, most, sample.value_or(0))) {
    execution.runtime().add_work(events * kWorkToPlanAnEvent);
    if (goes_differently(execution, rehearsal)) return learn_sizes(execution, rehearsal);
  }
}

}  // namespace

void rehearse(Execution& execution, std::optional<std::uint64_t> sample) {
  rehearse_without_leftovers(execution);
  rehearse_address_reuse(execution, sample);
}

}  // namespace ringside::explorer
