#include "report/short_names.hpp"

namespace ringside::report {
namespace {

constexpr std::string_view kEllipsis = "…";

std::string without_contents(std::string_view name, char open, char close) {
  std::string kept;
  std::size_t copied = 0;
  std::size_t start = 0;
  std::size_t depth = 0;
  for (std::size_t place = 0; place < name.size(); ++place) {
    if (name[place] == open && depth++ == 0) start = place + 1;
    if (name[place] != close || depth == 0) continue;
    if (--depth != 0 || place - start <= kEllipsis.size()) continue;
    kept.append(name, copied, start - copied).append(kEllipsis);
    copied = place;
  }
  return kept.append(name, copied);
}

std::size_t start_of_character(std::string_view text, std::size_t place) noexcept {
  while (place != 0 && (text[place] & 0xC0) == 0x80) --place;
  return place;
}

}  // namespace

std::string shortened(std::string_view name, std::size_t longest) {
  std::string text(name);
  for (const std::string_view brackets : {"[]", "()", "<>"}) {
    if (text.size() > longest) text = without_contents(text, brackets[0], brackets[1]);
  }
  if (text.size() <= longest) return text;
  const std::size_t from = start_of_character(text, longest / 3);
  return text.replace(from, start_of_character(text, text.size() - longest * 2 / 3) - from, kEllipsis);
}

}  // namespace ringside::report
