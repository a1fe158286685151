#include "analysis/selection.hpp"

#include <fnmatch.h>

#include <string_view>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace ringside::analysis {
namespace {

template <typename Matches>
std::vector<bool> chosen_by(std::span<const std::string> patterns, std::uint32_t count, std::string_view noun,
                            Matches is_match) {
  std::vector<bool> chosen(patterns.empty() ? 0 : count);
  for (const std::string& pattern : patterns) {
    bool has_match = false;
    for (std::uint32_t number = 0; number < count; ++number) {
      if (is_match(pattern, number)) chosen[number] = has_match = true;
    }
    if (!has_match) {
      throw log::InputError(0,
                            fmt::format("no {} is named {}; * stands for any text", noun, support::excerpt(pattern)));
    }
  }
  return chosen;
}

}  // namespace

bool matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

Selection::Selection(const log::Log& log, std::span<const std::string> locks, std::span<const std::string> threads)
    : locks_(chosen_by(
          locks, log.locks.size(), "lock",
          [&](const std::string& pattern, std::uint32_t lock) { return matches(pattern, log.locks[LockId{lock}]); })),
      threads_(chosen_by(threads, log.threads.size(), "thread", [&](const std::string& pattern, std::uint32_t thread) {
        const auto label = log.thread_labels.find(ThreadId{thread});
        return matches(pattern, log.threads[ThreadId{thread}]) ||
               (label != log.thread_labels.end() && matches(pattern, label->second));
      })) {}

}  // namespace ringside::analysis
