#include "hunt/runtime/memory/sharing.hpp"

#include "hunt/runtime/memory/arena.hpp"

namespace ringside::hunt::sharing {
namespace {

constexpr std::uintptr_t kWordBytes = 8;
/// Races between threads that share a slot are not detected. The last slot is for signal handlers.
constexpr std::uint8_t kSlots = 32;

using Clock = std::array<std::uint32_t, kSlots>;

struct Use {
  std::uintptr_t code;
  std::uint32_t time;
  std::uint8_t slot;
  std::uint8_t bytes;  ///< A bit for each byte of the word.
};

struct Word {
  std::uintptr_t number;
  Use write;
  std::array<Use, 4> reads;
  std::uint8_t next_read;
};

struct Released {
  std::uintptr_t object;
  Clock clock;
};

struct Tables {
  std::array<Clock, kSlots> thread_clocks;
  std::array<Released, 1021> released_clocks;
  std::array<Word, 32'749> words;
};

constinit arena::LazyTable<Tables> tables;

std::uint8_t slot_of(const Thread& thread) noexcept {
  return static_cast<std::uint8_t>(raw(thread.number) % (kSlots - 1));
}

Word& word_at(std::uintptr_t address) noexcept { return tables->words[address / kWordBytes % tables->words.size()]; }

Released& released_by(std::uintptr_t object) noexcept {
  return tables->released_clocks[object / 4 % tables->released_clocks.size()];
}

void join(Clock& into, const Clock& other) noexcept {
  for (std::size_t slot = 0; slot < kSlots; ++slot) into[slot] = std::max(into[slot], other[slot]);
}

void add_to_word(std::uintptr_t address, const Use& use, bool writes, void (*on_race)(std::uintptr_t code)) noexcept {
  Word& word = word_at(address);
  if (word.number != address / kWordBytes) word = {address / kWordBytes};
  const auto check = [&](const Use& earlier) {
    if ((earlier.bytes & use.bytes) == 0 || earlier.slot == use.slot ||
        earlier.time < tables->thread_clocks[use.slot][earlier.slot])
      return;
    on_race(earlier.code);
    on_race(use.code);
  };
  check(word.write);
  if (writes) {
    for (const Use& read : word.reads) check(read);
    word.write = use;
    return;
  }
  const auto same =
      std::ranges::find_if(word.reads, [&](const Use& read) { return read.code == use.code && read.slot == use.slot; });
  (same != word.reads.end() ? *same : word.reads[word.next_read++ % word.reads.size()]) = use;
}

}  // namespace

constinit bool is_tracked = false;

void add(const Thread& self, const Sample& sample, void (*on_race)(std::uintptr_t code)) noexcept {
  const std::uint8_t slot = sample.is_in_a_handler ? kSlots - 1 : slot_of(self);
  for (std::uintptr_t address = sample.address, end = address + sample.size; address < end;) {
    const std::uintptr_t count = std::min(kWordBytes - address % kWordBytes, end - address);
    const std::uint8_t bytes = static_cast<std::uint8_t>(((1U << count) - 1) << address % kWordBytes);
    add_to_word(address, {sample.code, tables->thread_clocks[slot][slot], slot, bytes}, sample.writes, on_race);
    address += count;
  }
}

void forget(std::uintptr_t address, std::size_t size) noexcept {
  for (const std::uintptr_t end = address + size; address < end; address += kWordBytes) {
    if (word_at(address).number == address / kWordBytes) word_at(address) = {};
  }
}

bool was_last_written_by(const Thread& self, std::uintptr_t address) noexcept {
  const Word& word = word_at(address);
  return word.number == address / kWordBytes && word.write.slot == slot_of(self) &&
         (word.write.bytes >> address % kWordBytes & 1) != 0;
}

void acquire(const Thread& self, std::uintptr_t object) noexcept {
  if (released_by(object).object == object) join(tables->thread_clocks[slot_of(self)], released_by(object).clock);
}

// A clock has, for each slot, how many of that slot's releases happen before.
void release(const Thread& self, std::uintptr_t object) noexcept {
  Clock& own = tables->thread_clocks[slot_of(self)];
  ++own[slot_of(self)];
  Released& released = released_by(object);
  if (released.object != object) released = {object};
  join(released.clock, own);
}

}  // namespace ringside::hunt::sharing
