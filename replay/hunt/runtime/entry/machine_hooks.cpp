// What a program can learn about the machine without a system call, or from files that the hunt does not simulate.
#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/linux/processors.hpp"
#include "hunt/runtime/linux/randomness.hpp"

using namespace ringside::hunt;

namespace {

std::uint32_t random_word() noexcept {
  std::uint32_t word = 0;
  if (current != nullptr) {
    fill_randomly(std::as_writable_bytes(std::span(&word, 1)));
  } else {
    system_call(SYS_getrandom, &word, sizeof word, 0);
  }
  return word;
}

}  // namespace

RINGSIDE_SCHEDULED(int, get_nprocs, () noexcept, (), scheduler->conditions().cpus)
RINGSIDE_SCHEDULED(int, sched_getcpu, () noexcept, (), apparent_cpu(self))

RINGSIDE_HOOK long sysconf(int name) noexcept {
  const bool counts_cpus = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return current != nullptr && counts_cpus ? scheduler->conditions().cpus : RINGSIDE_REAL(sysconf)(name);
}

// std::random_device::_M_getval(), which would otherwise use rdrand or rdseed.
RINGSIDE_HOOK unsigned _ZNSt13random_device9_M_getvalEv(void* /*device*/) { return random_word(); }

// Saved schedules depend on how these draw from the random stream, and each version of glibc draws differently.
RINGSIDE_HOOK std::uint32_t arc4random() noexcept { return random_word(); }
RINGSIDE_HOOK std::uint32_t arc4random_uniform(std::uint32_t bound) noexcept {
  return static_cast<std::uint32_t>(std::uint64_t{random_word()} * bound >> 32);
}
RINGSIDE_HOOK void arc4random_buf(void* buffer, std::size_t size) noexcept {
  for (unsigned char& byte : std::span(static_cast<unsigned char*>(buffer), size))
    byte = static_cast<unsigned char>(random_word());
}
