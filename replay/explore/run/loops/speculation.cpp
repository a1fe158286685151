#include "explore/run/loops/speculation.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

namespace ringside::explorer {

void Speculation::note_write(Range range) {
  Write& write = writes_.emplace_back(Write{range, 0});
  std::memcpy(&write.in_real_run, pointer_to(range.begin), range.size());
}

bool Speculation::note_access(const Thread& thread, Range range, Touch touch) {
  if (accesses_.size() == RoundLog::kKeptAccesses || (touch != Touch::read && touch != Touch::write)) return false;
  accesses_.push_back({range, touch == Touch::write});
  if (touch == Touch::read) return true;
  if (stack_of(thread.number).covers(range)) return true;
  // Stop at a write to memory that the real run did not write. Its old value is not saved, and the two runs would
  // hardly end alike.
  return std::ranges::any_of(writes_, [&](const Write& write) { return write.range.covers(range); });
}

void Speculation::rewind_to(Thread& thread, const RoundLog::Arrival& load) {
  const RoundLog& log = thread.rounds;
  const std::size_t accesses = log.accesses_since(load.operations + 1);
  const auto is_undone = [&](const RoundLog::Access& access) {
    return access.writes && !stack_of(thread.number).covers(access.range);
  };
  for (std::size_t ago = 1; ago <= accesses; ++ago) {
    if (is_undone(log.access_ago(ago))) note_write(log.access_ago(ago).range);
  }
  for (std::size_t ago = 1; ago <= accesses; ++ago) {
    const RoundLog::Access& access = log.access_ago(ago);
    if (is_undone(access)) std::memcpy(pointer_to(access.range.begin), &access.before, access.range.size());
  }

  // What other threads have written to this one's stack since then stays.
  const std::string_view before = log.bytes_at(load, load.stack);
  const Address shared_begin = std::clamp(thread.visited_stack.begin, load.stack.begin, load.stack.end);
  std::memcpy(pointer_to(load.stack.begin), before.data(), shared_begin - load.stack.begin);
  for (Address byte = shared_begin; byte != load.stack.end; ++byte) {
    char& now = *pointer_to<char>(byte);
    if (now != before[byte - load.stack.begin] &&
        !memory_.has_conflict_since({byte, byte + 1}, false, thread.number, {}))
      now = before[byte - load.stack.begin];
  }
  thread.calls.restore(std::span(log.frames).subspan(load.first_frame, load.frame_count));
  thread.fiber.context() = pointer_to(load.stack.begin);
}

bool Speculation::reaches_same_operation(Thread& thread, const RoundLog::Arrival& load, Value seen, std::size_t depth) {
  RoundLog& log = thread.rounds;
  const Address stack_end = stack_of(thread.number).end;
  depth = std::max({depth, load.stack.size(), thread.fiber.stack_in_use().size()});
  real_stack_.assign(pointer_to<const char>(stack_end - depth), depth);
  real_frames_.assign(thread.calls.frames().begin(), thread.calls.frames().end());
  const ThreadState real_state = thread;
  const Fiber::Context real_context = thread.fiber.context();
  const std::uint64_t real_signature = thread.loop.signature();
  const Address real_hook_frame = log.hook_frame;
  writes_.clear();
  accesses_.clear();

  rewind_to(thread, load);
  thread.reply = {seen};
  thread.is_speculating = true;
  threads_.resume(thread);
  const auto is_as_in_real_run = [](const Write& write) {
    return std::memcmp(pointer_to(write.range.begin), &write.in_real_run, write.range.size()) == 0;
  };
  const bool is_the_same = std::exchange(log.next_state_begin, 0) == log.state.begin &&
                           thread.status == Thread::Status::ready && thread.loop.signature() == real_signature &&
                           std::ranges::all_of(writes_, is_as_in_real_run);
  if (is_the_same) state_.assign(pointer_to<const char>(log.state.begin), log.state.size());

  for (const Write& write : writes_) std::memcpy(pointer_to(write.range.begin), &write.in_real_run, write.range.size());
  std::ranges::copy(real_stack_, pointer_to<char>(stack_end - depth));
  thread.calls.restore(real_frames_);
  static_cast<ThreadState&>(thread) = real_state;
  thread.fiber.context() = real_context;
  thread.loop.set_signature(real_signature);
  log.hook_frame = real_hook_frame;
  // The hook in which it is suspended has turned the hooks off, and the speculative run may have left them on.
  current_thread = nullptr;
  return is_the_same;
}

}  // namespace ringside::explorer
