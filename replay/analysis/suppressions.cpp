#include "analysis/suppressions.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/selection.hpp"
#include "log/text/fields.hpp"
#include "log/text/line_reader.hpp"

namespace ringside::analysis {

Suppressions::Suppressions(const std::filesystem::path& file) {
  std::ifstream input = log::open_input(file);
  log::LineReader lines(input);
  log::FieldSplitter splitter;
  lines.for_each([&](std::span<char> line) {
    const log::Fields fields = splitter.split(line, lines.line());
    if (fields.empty()) return;
    const std::optional<log::FindingKind> kind =
        log::find_keyword<log::FindingKind>(fields[0].text, log::kFindingNames);
    if (!kind || fields.size() != 2) {
      throw log::InputError(lines.line(),
                            fmt::format("a line is KIND PATTERN, such as `lock_order cache_*`; start a title with #. "
                                        "The kinds are {}",
                                        fmt::join(log::kFindingNames, ", ")));
    }
    rules_.push_back({*kind, std::string(fields[1].text)});
  });
}

bool Suppressions::covers(log::FindingKind kind, const log::Log& log, LockId lock) const {
  return raw(lock) < log.locks.size() && (matches(kind, log.locks[lock]) || matches(kind, log.locks.family(lock)));
}

bool Suppressions::covers(log::FindingKind kind, const log::Log& log, std::optional<SiteId> site) const {
  if (!site) return false;
  return matches(kind, log.site_name(*site)) || std::ranges::any_of(log.frames_of(*site), [&](std::string_view frame) {
           const std::string_view place = frame.substr(frame.rfind('@') + 1);
           return matches(kind, frame) || matches(kind, frame.substr(0, frame.find_last_of("@+"))) ||
                  matches(kind, place) || matches(kind, place.substr(0, place.rfind(':')));
         });
}

bool Suppressions::matches(log::FindingKind kind, std::string_view name) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.kind == kind && analysis::matches(rule.pattern, std::string(name));
  });
}

}  // namespace ringside::analysis
