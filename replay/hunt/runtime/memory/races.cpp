#include "hunt/runtime/memory/races.hpp"

#include <utility>

#include "interpose/module.hpp"

namespace ringside::hunt {
namespace {

struct CodeFacts {
  std::uintptr_t code;
  bool is_listed;
  bool is_reported;
};

constinit std::array<CodeFacts, 1024> recent_code{};

RacingCode name_of(std::uintptr_t code) noexcept {
  return static_cast<RacingCode>(code - interpose::load_address_of(pointer_to(code)));
}

CodeFacts& facts_of(std::uintptr_t code) noexcept {
  CodeFacts& facts = recent_code[code % recent_code.size()];
  if (facts.code != code) {
    const bool is_listed = std::ranges::binary_search(scheduler->region.racing.all(), name_of(code));
    facts = {code, is_listed, is_listed};
  }
  return facts;
}

Operation operation_of(Touch touch) noexcept {
  switch (touch) {
    case Touch::read: return Operation::read;
    case Touch::atomic_read: return Operation::load;
    case Touch::atomic_write: return Operation::store;
    case Touch::free: return Operation::free;
    default: return Operation::write;
  }
}

void remember(std::uintptr_t code) noexcept {
  if (std::exchange(facts_of(code).is_reported, true)) return;
  if (std::ranges::count(scheduler->region.findings.racing.all(), name_of(code)) == 0)
    scheduler->region.findings.racing.push(name_of(code));
}

std::uintptr_t code_of(const PastAccess& access) noexcept {
  return keeps_contexts ? node_of(static_cast<Context>(access.place)).code : access.place;
}

bool is_suppressed(std::uintptr_t address, const PastAccess& earlier, const PastAccess& later) noexcept {
  // Cached, so that the controller is asked only once about a race in a loop.
  static constinit std::array<std::uint64_t, 4096> known{};
  static constinit std::array<List<std::uintptr_t, 64>, 2> stacks{};
  const bool is_global = interpose::load_address_of(pointer_to(address)) != ~std::uintptr_t{0};
  const std::uint64_t hash = scramble(std::uint64_t{earlier.place} << 32 | later.place, is_global ? address : 0);
  if (known[hash % known.size()] == hash) return true;
  for (const bool is_later : {false, true}) {
    List<std::uintptr_t, 64>& stack = stacks[is_later ? 1 : 0];
    stack.size = 0;
    for (Context context = static_cast<Context>((is_later ? later : earlier).place);
         context != Context::none && stack.push(node_of(context).code - 1);)
      context = node_of(context).caller;
  }
  if (!scheduler->host.is_suppressed(stacks[0].all(), stacks[1].all(), address)) return false;
  known[hash % known.size()] = hash;
  return true;
}

}  // namespace

void report_race(std::uintptr_t address, const PastAccess& earlier, const PastAccess& later) noexcept {
  if (keeps_contexts && is_suppressed(address, earlier, later)) return;
  if (scheduler->conditions().allows_races) {
    remember(code_of(earlier));
    remember(code_of(later));
    return;
  }
  scheduler->outcome.race = {address, static_cast<ThreadNumber>(earlier.thread),
                             scheduler->host.place_of(code_of(earlier) - 1), operation_of(earlier.touch),
                             scheduler->host.place_of(code_of(later) - 1)};
  Note& note = scheduler->host.take_note(Note::Kind::culprit);
  note.operation = operation_of(later.touch);
  note.object = scheduler->host.place_of(address);
  scheduler->host.end_run(Verdict::data_race);
}

void note_watched_access(std::uintptr_t code) noexcept {
  // Keep only each thread's latest access at each instruction, since no other can be the earlier access of the race.
  const Place place = scheduler->host.place_of(code - 1);
  Note& taken = scheduler->host.take_note(Note::Kind::earlier_access);
  taken.object = place;
  const std::span<Note> notes = scheduler->region.findings.notes.all();
  const auto same = std::ranges::find_if(notes, [&](const Note& note) {
    return note.kind == taken.kind && note.thread == taken.thread && note.object == place;
  });
  if (&*same == &taken) return;
  *same = taken;
  --scheduler->region.findings.notes.size;
}

bool is_known_to_race(std::uintptr_t code) noexcept {
  return scheduler->region.racing.size != 0 && facts_of(code).is_listed;
}

}  // namespace ringside::hunt
