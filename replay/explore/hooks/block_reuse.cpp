#include "explore/hooks/block_reuse.hpp"

#include <algorithm>
#include <bit>

#include "explore/hooks/hook.hpp"

namespace ringside::explorer {
namespace {

/// Chooses whose freed block to take. Returns that thread's number plus 1, or 0 for a new block.
int choose_freer(Thread& thread, std::size_t size, Address caller) {
  Runtime& runtime = Runtime::current();
  // A replay has had no earlier executions to learn from.
  const std::uint32_t freers = runtime.subject().is_replay ? ~0U : runtime.free_lists().freers_of(size);
  Operation choice = on_model_word(kNoObject, Action::choose_block, Order::relaxed, caller, 1 + std::bit_width(freers));
  choice.expected = Value{~freers} << 1;
  return perform(thread, choice).variant;
}

Address claim_from(Thread& thread, ThreadNumber freer, const Heap::Request& request, Address caller) {
  Operation count =
      on_model_word(FreeLists::word_of(freer, request.size), Action::count_blocks, Order::acquire, caller);
  count.failure_order = Order::acquire;
  const std::size_t length = static_cast<std::size_t>(perform(thread, count).seen);
  // No reference is kept across a step, since restoring a snapshot moves the lists.
  const auto entry_at = [&](std::size_t place) -> FreeLists::Entry& {
    return Runtime::current().free_lists().list_of(freer, request.size)[place - 1];
  };
  std::array<std::size_t, kMostVariants> places{};
  int found = 0;
  for (std::size_t place = length; place != 0 && found != kMostVariants; --place) {
    const FreeLists::Entry& entry = entry_at(place);
    if ((entry.tried_by >> thread.number & 1) == 0 && entry.block % request.alignment == 0) places[found++] = place;
  }
  if (found == 0) return 0;
  const std::size_t place = places[found == 1 ? 0 : choose_variant(thread, found, caller, Action::choose_block)];
  entry_at(place).tried_by |= 1U << thread.number;
  const Operation claim =
      on_model_word(FreeLists::word_of(freer, request.size, place), Action::claim_block, Order::relaxed, caller, 1);
  return perform(thread, claim).seen == 0 ? entry_at(place).block : 0;
}

/// The address of a freed block for this request, or 0 for a new one.
Address take_freed_block(Thread& thread, const Heap::Request& request, Address caller) {
  const int freer = choose_freer(thread, request.size, caller);
  if (freer == 0) return 0;
  const Address block = claim_from(thread, static_cast<ThreadNumber>(freer - 1), request, caller);
  // The execution that chose a new block covers this one.
  if (block == 0 && Runtime::current().subject().is_exhaustive) Runtime::current().stop(thread, Thread::Status::pruned);
  return block;
}

/// In a rehearsal: waits until the planned donor has been freed, and returns its address. 0 if there is no donor.
Address await_donor(Thread& thread, const Heap::Request& request) {
  Runtime& runtime = Runtime::current();
  const std::optional<AllocationLog::BlockId> donor = runtime.allocations().donor_for(thread.number);
  if (!donor) return 0;
  while (!runtime.allocations().is_freed(*donor)) {
    thread.status = Thread::Status::allocating;
    thread.fiber.suspend();
  }
  const AllocationLog::Block& block = runtime.allocations()[*donor];
  // They differ only if the rehearsal has already gone another way.
  if (block.size_class != Heap::size_class(request.size) || block.alignment != request.alignment)
    runtime.stop(thread, Thread::Status::pruned);
  return block.address;
}

}  // namespace

void* allocate_block(Thread& thread, Heap::Request request, Address caller) {
  const InsideExplorer inside;
  Runtime& runtime = Runtime::current();
  Address freed = runtime.free_lists().reuses(request.size) ? take_freed_block(thread, request, caller) : 0;
  if (runtime.loops().is_active()) return runtime.allocate(thread, request, caller, freed);
  if (freed == 0) freed = await_donor(thread, request);
  request.logged_as = runtime.allocations().next_block_of(thread.number);
  void* const block = runtime.allocate(thread, request, caller, freed);
  runtime.allocations().note_allocation(thread.number, runtime.graph().last_of(thread.number),
                                        {address_of(block), Heap::size_class(request.size), request.alignment});
  return block;
}

void offer_block(Thread& thread, const Heap::Block& block, Address caller) {
  const InsideExplorer inside;
  Runtime& runtime = Runtime::current();
  const AllocationLog::Block* const logged =
      runtime.allocations().note_free(thread.number, runtime.graph().last_of(thread.number), block.logged_as);
  FreeLists& lists = runtime.free_lists();
  const std::size_t size = block.range.size();
  if (!lists.reuses(size) || (logged != nullptr && logged->is_hidden && !runtime.subject().reuse_addresses)) return;
  lists.add(thread.number, size, block.range.begin);
  // A free happens before the next allocation of the same memory, as the standard says.
  perform(thread, on_model_word(FreeLists::word_of(thread.number, size), Action::offer_block, Order::release, caller,
                                lists.list_of(thread.number, size).size()));
}

void hide_block(const void* pointer) {
  const InsideExplorer inside;
  const Heap::Block* const block = Runtime::current().memory().heap().block_near(address_of(pointer));
  if (block != nullptr && block->range.begin == address_of(pointer) && block->logged_as)
    Runtime::current().allocations()[*block->logged_as].is_hidden = true;
}

}  // namespace ringside::explorer
