#include <ringside/detail/counter_choice.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>

#if defined(__linux__) && defined(__x86_64__)
#include <cpuid.h>
#include <fcntl.h>
#include <unistd.h>
#endif

namespace ringside::detail {
namespace {

bool has_word(std::string_view text, std::string_view word) noexcept {
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of(" \n"), text.size());
    if (text.substr(0, length) == word) return true;
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return false;
}

#if defined(__linux__) && defined(__x86_64__)

using FileBuffer = std::array<char, 256>;

// It neither allocates nor changes errno, since the first caller may be a SpinLock inside an allocator.
std::string_view read_small_file(const char* path, FileBuffer& buffer) noexcept {
  const int callers_errno = errno;
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  const ssize_t size = file < 0 ? 0 : read(file, buffer.data(), buffer.size());
  if (file >= 0) close(file);
  errno = callers_errno;
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

bool has_invariant_tsc() noexcept {
  constexpr unsigned kPowerManagementLeaf = 0x8000'0007;
  constexpr unsigned kInvariantTsc = 1U << 8;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid(kPowerManagementLeaf, &unused, &unused, &unused, &features) != 0 &&
         (features & kInvariantTsc) != 0;
}

bool has_reliable_counter() noexcept {
  FileBuffer current{};
  FileBuffer available{};
  return is_tsc_reliable(
      {has_invariant_tsc(),
       read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", current),
       read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource", available)});
}

#elif defined(__aarch64__) && !defined(_WIN32)

// The architecture requires one counter, at a fixed rate, for all CPUs.
bool has_reliable_counter() noexcept { return true; }

#else

bool has_reliable_counter() noexcept { return false; }

#endif

}  // namespace

bool is_tsc_reliable(const TscEvidence& evidence) noexcept {
  const std::string_view current = evidence.current_clocksource;
  const bool is_paravirtual = has_word(current, "kvm-clock") || has_word(current, "hyperv_clocksource_tsc_page");
  return evidence.is_invariant && has_word(is_paravirtual ? evidence.available_clocksource : current, "tsc");
}

bool uses_counter() noexcept {
  static const bool decision = has_reliable_counter();
  return decision;
}

}  // namespace ringside::detail
