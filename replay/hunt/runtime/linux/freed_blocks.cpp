#include "hunt/runtime/linux/freed_blocks.hpp"

#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

struct FreedBlock {
  std::uintptr_t begin;
  std::uintptr_t end;
  std::uintptr_t code;
  ThreadNumber thread;
};

constinit std::array<FreedBlock, 32> freed_blocks{};
constinit std::uint32_t frees = 0;

}  // namespace

constinit bool tracks_freed_blocks = false;

void start_tracking_freed_blocks() noexcept { tracks_freed_blocks = !scheduler->conditions().allows_races; }

void note_freed(const Task& self, std::uintptr_t block, std::size_t size, std::uintptr_t code) noexcept {
  freed_blocks[frees++ % freed_blocks.size()] = {block, block + size, code, self.number};
  if (scheduler->region.orders.tracing.watched_address - block >= size) return;
  Note& note = take_note_of(self, Note::Kind::earlier_access);
  note.object = place_of(code - 1);
}

void note_reused(std::uintptr_t block, std::size_t size) noexcept {
  for (FreedBlock& freed : freed_blocks) {
    if (freed.begin < block + size && block < freed.end) freed = {};
  }
}

void check_write(const Task& self, std::uintptr_t address, std::uintptr_t code) noexcept {
  for (const FreedBlock& freed : freed_blocks) {
    if (address < freed.begin || address >= freed.end || freed.thread == self.number) continue;
    scheduler->outcome.race = {address, freed.thread, place_of(freed.code - 1), Operation::free, place_of(code)};
    take_note_of(self, Note::Kind::culprit).operation = Operation::write;
    end_run(Verdict::data_race);
  }
}

}  // namespace ringside::hunt
