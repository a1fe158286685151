#include <ringside/name.hpp>

#include <algorithm>
#include <array>
#include <functional>

namespace ringside::detail {
namespace {

constexpr std::size_t kNameLimit = static_cast<std::size_t>(NameId::last) + 1;
constexpr std::size_t kTextBytes = 4 << 20;

// All zero until used, so the table costs only the pages that it touches.
constinit std::array<char, kTextBytes> characters{};
constinit std::array<std::string_view, kNameLimit> texts{};
constinit std::array<std::string_view, kNameLimit> sources{};
constinit std::array<std::atomic<NameId>, 2 * kNameLimit> cells{};
constinit std::atomic<std::uint64_t> characters_used{0};
constinit std::atomic<std::uint64_t> names_used{0};

NameId store(std::string_view text, std::string_view source) noexcept {
  const std::size_t size = text.size() + source.size();
  if (size > kTextBytes) return NameId::overflow;
  const std::uint64_t offset = characters_used.fetch_add(size, std::memory_order_relaxed);
  const std::uint64_t number = names_used.fetch_add(1, std::memory_order_relaxed) + 1;
  if (offset + size > kTextBytes || number >= kNameLimit) return NameId::overflow;
  std::ranges::copy(source, std::ranges::copy(text, characters.data() + offset).out);
  texts[number] = {characters.data() + offset, text.size()};
  sources[number] = {characters.data() + offset + text.size(), source.size()};
  return static_cast<NameId>(number);
}

}  // namespace

NameId intern(std::string_view text, std::string_view source) noexcept {
  NameId stored = NameId::overflow;
  for (std::size_t place = std::hash<std::string_view>{}(text);; ++place) {
    std::atomic<NameId>& cell = cells[place % cells.size()];
    // Acquire: pairs with the compare-exchange below, so that the text of the name that is found is visible.
    NameId found = cell.load(std::memory_order_acquire);
    if (found == NameId::overflow) {
      if (stored == NameId::overflow) stored = store(text, source);
      if (stored == NameId::overflow) return stored;
      // Release: pairs with the load above, and with the acquire of a thread that fails here and reads this text.
      if (cell.compare_exchange_strong(found, stored, std::memory_order_release, std::memory_order_acquire))
        return stored;
    }
    if (texts[static_cast<std::size_t>(found)] == text && source_of(found) == source) return found;
  }
}

std::string_view text_of(NameId name) noexcept {
  return name == NameId::overflow ? "(too many names)" : texts[static_cast<std::size_t>(name)];
}

std::string_view source_of(NameId name) noexcept { return sources[static_cast<std::size_t>(name)]; }

}  // namespace ringside::detail
