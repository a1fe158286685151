#include "models/capture_model.hpp"

#include <fmt/format.h>

namespace ringside::models {

std::set<int> CaptureModel::event(std::int64_t time, int thread, const std::string& topic, const std::string& words) {
  std::set<int> takers;
  for (auto& [capture, recording] : running_) {
    if (!recording.topics.contains(topic)) continue;
    std::vector<std::string>& lines = recording.lines[thread];
    if (lines.empty()) lines.push_back(fmt::format("{} start", time));
    lines.push_back(fmt::format("{} {}", time, words));
    takers.insert(capture);
  }
  return takers;
}

void CaptureModel::begin(std::int64_t time, int thread, const std::string& topic, const std::string& name) {
  witnesses_[thread].push_back(event(time, thread, topic, "begin " + name));
}

void CaptureModel::end(std::int64_t time, int thread) {
  for (const int capture : witnesses_[thread].back()) {
    if (running_.contains(capture)) running_[capture].lines[thread].push_back(fmt::format("{} end", time));
  }
  witnesses_[thread].pop_back();
}

void CaptureModel::exit(std::int64_t time, int thread) {
  for (auto& [capture, recording] : running_) {
    if (recording.lines.contains(thread)) recording.lines[thread].push_back(fmt::format("{} exit", time));
  }
}

}  // namespace ringside::models
