#include "log/log.hpp"

#include "support/wording.hpp"

namespace ringside::log {

std::string thread_title(const Log& log, ThreadId thread) {
  const auto label = log.thread_labels.find(thread);
  return support::shown(log.threads[thread]) +
         (label == log.thread_labels.end() ? "" : " " + support::shown(label->second));
}

}  // namespace ringside::log
