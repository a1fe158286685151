#include "explore/run/memory/lifetimes.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace ringside::explorer {
namespace {

// What -ftrivial-auto-var-init=pattern leaves in a local that has no initialiser.
constexpr std::uint8_t kGccLocalFill = 0xFE;
constexpr std::uint8_t kClangLocalFill = 0xAA;
// Marks a destroyed lock. No glibc lock starts with four of these bytes, or of the fills above, and every constructor
// overwrites the first four bytes.
constexpr std::uint8_t kDestroyedFill = 0xDD;

constexpr std::uint32_t four_of(std::uint8_t byte) { return byte * 0x0101'0101U; }

bool is_filled_with(Range range, std::uint8_t fill) {
  return std::ranges::all_of(std::span(pointer_to<const std::uint8_t>(range.begin), range.size()),
                             [&](std::uint8_t byte) { return byte == fill; });
}

Failure::Party party_of(Access access) {
  constexpr std::array kVerbs{"uses",      "atomically reads", "reads", "atomically writes", "writes",
                              "allocates", "destroys",         "frees", "leaves its scope"};
  return {access.thread, access.trace, kVerbs.at(static_cast<std::size_t>(access.touch))};
}

}  // namespace

void Lifetimes::end_execution() {
  for (const auto& [object, first_bytes] : destroyed_) {
    if (*pointer_to<std::uint32_t>(object) == four_of(kDestroyedFill)) *pointer_to<std::uint32_t>(object) = first_bytes;
  }
  destroyed_.clear();
}

void Lifetimes::fail_on_conflict(Access earlier, Access access, std::string_view message) {
  Failure failure{
      ends_a_life(earlier.touch) || ends_a_life(access.touch) ? Verdict::use_after_free : Verdict::data_race,
      std::string(message),
      {party_of(earlier), party_of(access)}};
  if (earlier.touch == Touch::free && access.touch == Touch::free) failure.message = "the memory is freed twice";
  const bool was_event = is_atomic(earlier.touch) || earlier.standing != Access::Standing::no_event;
  failure.rests_on.counts[earlier.thread] =
      static_cast<std::int16_t>(std::min(earlier.index + (was_event ? 1 : 0), graph_.count_of(earlier.thread)));
  failure.rests_on.counts[access.thread] = static_cast<std::int16_t>(graph_.count_of(access.thread));
  outcome_.fail(std::move(failure));
}

void Lifetimes::fail_on_uninitialised(Access access, std::string_view message) {
  outcome_.fail({Verdict::invalid_access, std::string(message), {party_of(access)}});
}

void Lifetimes::fail_on_heap(Range range, Access access) {
  const Heap::Block* const block = heap_.block_near(range.begin);
  if (block != nullptr && !block->is_live && block->range.overlaps(range))
    return fail_on_conflict(block->freed_by, access, "the memory was freed");
  std::string message = "the address is in no heap block";
  if (block != nullptr) {
    message = fmt::format("it goes {} of a heap block of {} bytes",
                          range.begin < block->range.begin ? "before the start" : "past the end", block->range.size());
  }
  outcome_.fail({Verdict::invalid_access, message, {party_of(access)}});
}

// An access to another thread's stack or thread_locals.
bool Lifetimes::check_foreign_local(Range range, Access access) {
  Thread* const owner = threads_.find(owner_of(range.begin));
  if (owner == nullptr) {
    outcome_.fail({Verdict::use_after_free, "it belongs to a thread of an earlier execution", {party_of(access)}});
    return false;
  }
  const bool is_on_stack = stack_of(owner->number).contains(range.begin);
  const CallStack::Return* const last_return = is_on_stack ? owner->calls.last_return_over(range.begin) : nullptr;
  const Access end = last_return != nullptr ? Access{owner->number, Touch::leave_scope, Access::Standing::no_event,
                                                     last_return->index, last_return->trace}
                                            : next_access(*owner, Touch::leave_scope, owner->last_trace);
  if (owner->status == Thread::Status::finished) {
    fail_on_conflict(end, access, "the variable's thread has ended");
    // The function may have returned before the thread's last events, and the failure needs those events too.
    outcome_.rest_on_all_of(owner->number);
    return false;
  }
  // A newer local may have that address by now. A thread can know of such a local only if it has read from the owner,
  // directly or not, since the return.
  if (last_return != nullptr && (!graph_.porf_after(graph_.last_of(access.thread)).has(owner->number, end.index) ||
                                 range.begin < address_of(owner->fiber.stack_in_use().data()))) {
    fail_on_conflict(end, access, "the variable's function has returned");
    return false;
  }
  Range& visited = is_on_stack ? owner->visited_stack : owner->visited_thread_locals;
  visited = {std::min(visited.begin, range.begin), std::max(visited.end, range.end)};
  return true;
}

bool Lifetimes::is_uninitialised(Range range) {
  if (!heap_.is_transient(range.begin)) return false;
  // The compiler's fill counts as a write, so on a stack only the bytes show that nothing else was written. In fewer
  // than four bytes the pattern may be a real value.
  if (range.begin < heap_of(owner_of(range.begin)).begin)
    return range.size() >= 4 && is_filled_with(range, kGccLocalFill);
  return is_filled_with(range, kHeapFill) && shadow_.last_write(range.begin) == nullptr;
}

void Lifetimes::free(Range range, Access access, bool is_checked) {
  if (!check_alive(range, access)) return;
  const View& before = order_.view_of(access.thread);
  const Access* const earlier = shadow_.forget(range, access.thread, before, before);
  if (earlier != nullptr && is_checked) return fail_on_conflict(*earlier, access);
  heap_.mark_freed(range, access);
}

void Lifetimes::end_locals(Range range, const Thread& thread, TraceId trace) {
  if (range.begin >= range.end) return;
  // Another thread's atomic access is over once this thread has observed its effect, under any memory order.
  const Access* const earlier = shadow_.forget(range, thread.number, graph_.porf_after(graph_.last_of(thread.number)),
                                               order_.view_of(thread.number));
  if (earlier != nullptr)
    fail_on_conflict(*earlier, next_access(thread, Touch::leave_scope, trace),
                     "a variable's life can end while another thread uses it");
}

void Lifetimes::leave_frame(Thread& thread, Address top, TraceId trace) {
  const Range visited = thread.visited_stack;
  thread.visited_stack = top < visited.end ? Range{top, visited.end} : kNoRange;
  end_locals({visited.begin, std::min(top, visited.end)}, thread, trace);
}

void Lifetimes::end_thread(Thread& thread, TraceId trace) {
  end_locals(thread.visited_stack, thread, trace);
  end_locals(thread.visited_thread_locals, thread, trace);
}

void Lifetimes::forget_thread(ThreadNumber number) {
  shadow_.forget({thread_locals_of(number).begin, stack_of(number).end}, number, {}, {});
}

void Lifetimes::check_constructed(Address object, Access access) {
  const std::uint32_t first_bytes = *pointer_to<std::uint32_t>(object);
  if (first_bytes == four_of(kHeapFill) || first_bytes == four_of(kGccLocalFill) ||
      first_bytes == four_of(kClangLocalFill))
    return fail_on_uninitialised(access, "a lock or a condition variable is used before it is constructed");
  if (first_bytes != four_of(kDestroyedFill)) return;
  constexpr std::string_view kMessage = "a lock or a condition variable is used after it was destroyed";
  if (const Access* const destroyer = shadow_.last_write(object)) return fail_on_conflict(*destroyer, access, kMessage);
  outcome_.fail({Verdict::use_after_free, std::string(kMessage), {party_of(access)}});
}

void Lifetimes::mark_destroyed(Address object) {
  const std::uint32_t first_bytes = std::exchange(*pointer_to<std::uint32_t>(object), four_of(kDestroyedFill));
  if (!heap_.is_transient(object)) destroyed_.push_back({object, first_bytes});
}

}  // namespace ringside::explorer
