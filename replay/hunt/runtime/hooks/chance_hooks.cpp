// The system's random numbers. Each thread has a stream of its own, so that the schedule does not change what it gets.
#include <sys/random.h>

#include <cstdlib>
#include <cstring>

#include "hunt/runtime/hooks/hook.hpp"

using namespace ringside::hunt;

namespace {

std::uint32_t random_word() noexcept {
  std::uint32_t word = 0;
  if (Thread* const self = scheduled()) {
    fill_randomly(*self, &word, sizeof word);
  } else {
    system_call(SYS_getrandom, &word, sizeof word, 0);
  }
  return word;
}

}  // namespace

long ringside::hunt::fill_randomly(Thread& self, void* buffer, std::size_t size) noexcept {
  const Inside inside(self);
  for (std::size_t done = 0; done < size; done += sizeof(std::uint64_t)) {
    const std::uint64_t word = scramble(scramble(conditions().chance, raw(self.number)), self.random_words++);
    std::memcpy(static_cast<char*>(buffer) + done, &word, std::min(sizeof word, size - done));
  }
  return static_cast<long>(size);
}

// clang-format off
RINGSIDE_SCHEDULED(ssize_t, getrandom, (void* buffer, std::size_t size, unsigned flags), (buffer, size, flags),
                   fill_randomly(self, buffer, size))
RINGSIDE_SCHEDULED(int, getentropy, (void* buffer, std::size_t size), (buffer, size),
                   (fill_randomly(self, buffer, size), 0))
// clang-format on

// std::random_device::_M_getval(), which would use the processor's own instruction.
RINGSIDE_HOOK unsigned _ZNSt13random_device9_M_getvalEv(void* /*device*/) { return random_word(); }

RINGSIDE_HOOK std::uint32_t arc4random() noexcept { return random_word(); }
RINGSIDE_HOOK std::uint32_t arc4random_uniform(std::uint32_t bound) noexcept {
  return static_cast<std::uint32_t>(std::uint64_t{random_word()} * bound >> 32);
}
RINGSIDE_HOOK void arc4random_buf(void* buffer, std::size_t size) noexcept {
  for (unsigned char& byte : std::span(static_cast<unsigned char*>(buffer), size))
    byte = static_cast<unsigned char>(random_word());
}
