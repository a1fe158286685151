#include "hunt/runtime/linux/randomness.hpp"

#include <cstring>

#include "hunt/runtime/linux/first_format.hpp"

namespace ringside::hunt {

void fill_randomly(std::span<std::byte> bytes) noexcept {
  const std::uint64_t stream = scramble(scheduler->conditions().random_seed, raw(current->number));
  for (std::size_t done = 0; done < bytes.size(); done += sizeof(std::uint64_t)) {
    const std::uint64_t word = scramble(stream, current->random_words++);
    std::memcpy(&bytes[done], &word, std::min(sizeof word, bytes.size() - done));
  }
  // malloc draws the first word in every program.
  scheduler->outcome.had_choices |= current->random_words > 1;
}

long get_random(Call& call) {
  const long count = call.pass();
  // In format 1, the C library's internal calls did not draw from the stream.
  if (count > 0 && (!is_first_format() || was_hooked_in_first_format()))
    fill_randomly({call.pointer<std::byte>(0), static_cast<std::size_t>(count)});
  return count;
}

}  // namespace ringside::hunt
