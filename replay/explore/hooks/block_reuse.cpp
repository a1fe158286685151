#include "explore/hooks/block_reuse.hpp"

#include <algorithm>
#include <bit>

#include "explore/hooks/hook.hpp"

namespace ringside::explorer {
namespace {

/// 0 for none, else 1 more than the thread's number.
int choose_freer(Thread& thread, std::size_t size, Address caller) {
  Execution& execution = Execution::current();
  // A replay has had no earlier executions to learn from.
  const std::uint32_t freers = execution.subject().is_replay ? ~0U : execution.free_lists().freers_of(size);
  Operation choice = on_model_word(kNoObject, Action::choose_block, Order::relaxed, caller, 1 + std::bit_width(freers));
  choice.expected = Value{~freers} << 1;
  return perform(thread, choice).variant;
}

Address claim_from(Thread& thread, ThreadNumber freer, const Heap::Request& request, Address caller) {
  Operation count =
      on_model_word(FreeLists::word_of(freer, request.size), Action::count_blocks, Order::acquire, caller);
  count.failure_order = Order::acquire;
  const std::size_t length = static_cast<std::size_t>(perform(thread, count).seen);
  std::vector<FreeLists::Entry>& list = Execution::current().free_lists().list_of(freer, request.size);
  std::array<std::size_t, kMostVariants> places{};
  int found = 0;
  for (std::size_t place = length; place != 0 && found != kMostVariants; --place) {
    const FreeLists::Entry& entry = list[place - 1];
    if ((entry.tried_by >> thread.number & 1) == 0 && entry.block % request.alignment == 0) places[found++] = place;
  }
  if (found == 0) return 0;
  const std::size_t place = places[found == 1 ? 0 : choose_variant(thread, found, caller, Action::choose_block)];
  list[place - 1].tried_by |= 1U << thread.number;
  const Operation claim =
      on_model_word(FreeLists::word_of(freer, request.size, place), Action::claim_block, Order::relaxed, caller, 1);
  return perform(thread, claim).seen == 0 ? list[place - 1].block : 0;
}

}  // namespace

void offer_block(Thread& thread, Range block, Address caller) {
  const InsideExplorer inside;
  FreeLists& lists = Execution::current().free_lists();
  lists.add(thread.number, block.size(), block.begin);
  // A free happens before the next allocation of the same memory, as the standard says.
  perform(thread, on_model_word(FreeLists::word_of(thread.number, block.size()), Action::offer_block, Order::release,
                                caller, lists.list_of(thread.number, block.size()).size()));
}

Address take_freed_block(Thread& thread, const Heap::Request& request, Address caller) {
  const InsideExplorer inside;
  const int freer = choose_freer(thread, request.size, caller);
  if (freer == 0) return 0;
  const Address block = claim_from(thread, static_cast<ThreadNumber>(freer - 1), request, caller);
  // The execution that chose a new block covers this one.
  if (block == 0 && Execution::current().subject().is_exhaustive)
    Execution::current().stop(thread, Thread::Status::pruned);
  return block;
}

}  // namespace ringside::explorer
