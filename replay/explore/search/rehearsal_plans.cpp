#include "explore/search/rehearsal_plans.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>
#include <utility>

#include "explore/search/revisits.hpp"

namespace ringside::explorer {
namespace {

// Only the first so many blocks are tracked as donors. Later ones are reused too, but no rehearsal is aimed at them.
constexpr std::size_t kMostPairedBlocks = 128;
using BlockSet = std::bitset<kMostPairedBlocks>;

/// An allocation or a free, of a block whose reuse is not explored already.
struct HeapCall {
  std::size_t block;
  EventId after;
  bool is_free;
};

struct PairedBlock {
  AllocationLog::BlockId id;
  std::pair<std::size_t, std::size_t> kind;  ///< The size class and the alignment.
  /// The blocks whose address it could get, and has not got in a rehearsal yet.
  BlockSet open_donors{};
};

/// The heap calls of an execution, and the pairs of blocks that are left to rehearse.
struct Pairing {
  explicit Pairing(Execution& execution) : graph(execution.graph()), threads(execution.threads().started()) {
    const AllocationLog& log = execution.runtime().allocations();
    const auto counts = [&](const AllocationLog::Block& block) {
      return !block.is_hidden && !execution.runtime().free_lists().reuses(block.size_class);
    };
    std::array<std::vector<std::size_t>, kMaxThreads> numbers;
    for (const Thread* const thread : threads) {
      for (const AllocationLog::Entry& entry : log.entries_of(thread->number)) {
        if (entry.is_free) continue;
        numbers[thread->number].push_back(blocks.size());
        if (const AllocationLog::Block& block = log[entry.block]; counts(block))
          blocks.push_back({entry.block, {block.size_class, block.alignment}});
      }
    }
    for (const Thread* const thread : threads) {
      for (const AllocationLog::Entry& entry : log.entries_of(thread->number)) {
        if (counts(log[entry.block]))
          calls[thread->number].push_back(
              {numbers[entry.block.thread][entry.block.number], entry.after, entry.is_free});
      }
    }
    for (const Thread* const thread : threads) {
      for (const HeapCall& call : calls[thread->number]) {
        if (call.is_free && call.block < kMostPairedBlocks) offer(thread->number, call);
      }
    }
  }

  /// Offers the freed block as a donor to each allocation that need not come before the free.
  void offer(ThreadNumber freer, const HeapCall& free) {
    const View& before_free = graph.porf_after(free.after);
    for (const Thread* const thread : threads) {
      for (const HeapCall& call : calls[thread->number]) {
        if (call.is_free || blocks[call.block].kind != blocks[free.block].kind) continue;
        // The index of the allocating thread's next event.
        const int next = graph.porf_after(call.after).counts[thread->number];
        if (thread->number == freer ? &call > &free : !before_free.has(thread->number, next))
          blocks[call.block].open_donors[free.block] = true;
      }
    }
  }

  const Graph& graph;
  std::span<Thread* const> threads;
  std::vector<PairedBlock> blocks;
  std::array<std::vector<HeapCall>, kMaxThreads> calls;
};

/// Orders the events so that each allocation comes as late as it can, and picks its donor.
class RehearsalPlanner {
 public:
  RehearsalPlanner(Pairing& pairing, std::size_t aimed_block, std::size_t aimed_donor)
      : pairing_(pairing),
        graph_(pairing.graph),
        aimed_block_(aimed_block),
        aimed_donor_(aimed_donor),
        earlier_owners_(pairing.blocks.size()) {}

  Rehearsal plan() && {
    for (EventId id = 0; id < graph_.size(); ++id) left_.push_back(id);
    place_events();
    while (const std::optional<ThreadNumber> thread = choose_allocator()) {
      allocate(pairing_.calls[*thread][calls_done_[*thread]++].block);
      place_events();
    }
    pairing_.blocks[aimed_block_].open_donors[aimed_donor_] = false;
    std::vector<EventId> new_ids;
    rehearsal_.plan = plan_of(graph_, order_, new_ids);
    return std::move(rehearsal_);
  }

 private:
  /// Makes the thread's frees up to its next allocation, and returns that, or null if its next event comes first.
  const HeapCall* run_to_allocation(ThreadNumber thread) {
    for (const HeapCall& call : std::span(pairing_.calls[thread]).subspan(calls_done_[thread])) {
      if (call.after != kNone && !graph_[call.after].is_in(placed_)) break;
      if (!call.is_free) return &call;
      freed_.push_back(call.block);
      if (call.block < kMostPairedBlocks) earlier_owners_[call.block][call.block] = true;
      ++calls_done_[thread];
    }
    return nullptr;
  }

  void place_events() {
    std::uint32_t stopped = 0;
    std::erase_if(left_, [&](EventId id) {
      const Event& event = graph_[id];
      const auto is_missing = [&](const Thread* other) {
        return other->number != event.thread() && event.porf.counts[other->number] > placed_.counts[other->number];
      };
      if ((stopped >> event.thread() & 1) != 0 || std::ranges::any_of(pairing_.threads, is_missing) ||
          run_to_allocation(event.thread()) != nullptr) {
        stopped |= 1U << event.thread();
        return false;
      }
      ++placed_.counts[event.thread()];
      order_.push_back(id);
      return true;
    });
  }

  /// The latest freed block that makes a new pair with this one, or null.
  [[nodiscard]] const std::size_t* donor_for(std::size_t block) const {
    const auto donor = std::find_if(freed_.rbegin(), freed_.rend(), [&](std::size_t freed) {
      if (block == aimed_block_ || (freed == aimed_donor_ && !has_hit_aim_))
        return block == aimed_block_ && freed == aimed_donor_;
      return freed < kMostPairedBlocks ? (earlier_owners_[freed] & pairing_.blocks[block].open_donors).any()
                                       : pairing_.blocks[freed].kind == pairing_.blocks[block].kind;
    });
    return donor == freed_.rend() ? nullptr : &*donor;
  }

  /// The thread that allocates next. It prefers an allocation that has a donor now, then one with no donor left to try,
  /// and puts the aimed-at allocation last.
  std::optional<ThreadNumber> choose_allocator() {
    for (const Thread* const thread : pairing_.threads) run_to_allocation(thread->number);
    std::optional<std::pair<int, ThreadNumber>> best;
    for (const Thread* const thread : pairing_.threads) {
      const HeapCall* const call = run_to_allocation(thread->number);
      if (call == nullptr) continue;
      const int rank = call->block == aimed_block_ ? 3 : 1 + (pairing_.blocks[call->block].open_donors.any() ? 1 : 0);
      const std::pair candidate(donor_for(call->block) != nullptr ? 0 : rank, thread->number);
      best = std::min(best.value_or(candidate), candidate);
    }
    return best ? std::optional(best->second) : std::nullopt;
  }

  void allocate(std::size_t block) {
    const std::size_t* const donor = donor_for(block);
    has_hit_aim_ |= block == aimed_block_;
    if (donor == nullptr) return;
    PairedBlock& paired = pairing_.blocks[block];
    paired.open_donors &= ~(earlier_owners_[block] = earlier_owners_[*donor]);
    rehearsal_.reuses.push_back({paired.id, pairing_.blocks[*donor].id, paired.kind.first});
    freed_.erase(freed_.begin() + (donor - freed_.data()));
  }

  Pairing& pairing_;
  const Graph& graph_;
  std::size_t aimed_block_;
  std::size_t aimed_donor_;
  bool has_hit_aim_ = false;
  /// For each block, the blocks that have had its address. Once the block is freed, that includes itself.
  std::vector<BlockSet> earlier_owners_;
  View placed_{};
  std::array<std::size_t, kMaxThreads> calls_done_{};
  std::vector<EventId> left_;
  std::vector<EventId> order_;
  std::vector<std::size_t> freed_;
  Rehearsal rehearsal_;
};

}  // namespace

std::vector<Rehearsal> plan_rehearsals(Execution& execution, std::size_t most, std::size_t aim) {
  Pairing pairing(execution);
  std::vector<Rehearsal> rehearsals;
  for (std::size_t place = 0; place < pairing.blocks.size(); ++place) {
    const std::size_t block = (place + aim) % pairing.blocks.size();
    const BlockSet& open = pairing.blocks[block].open_donors;
    for (std::size_t turn = 0; rehearsals.size() < most && open.any(); ++turn) {
      const std::size_t donor =
          (turn + aim / pairing.blocks.size()) % std::min(pairing.blocks.size(), kMostPairedBlocks);
      if (open[donor]) rehearsals.push_back(RehearsalPlanner(pairing, block, donor).plan());
    }
  }
  return rehearsals;
}

}  // namespace ringside::explorer
