#include "log/log.hpp"

#include "support/wording.hpp"

namespace ringside::log {

std::vector<std::string_view> Log::frames_of(SiteId site) const {
  const auto stack = stacks.find(site);
  if (stack == stacks.end()) return {sites[site]};
  std::vector<std::string_view> names;
  for (const FrameId frame : stack->second) names.emplace_back(frames[frame]);
  return names;
}

std::string thread_title(const Log& log, ThreadId thread) {
  const auto label = log.thread_labels.find(thread);
  return support::shown(log.threads[thread]) +
         (label == log.thread_labels.end() ? "" : " " + support::shown(label->second));
}

}  // namespace ringside::log
