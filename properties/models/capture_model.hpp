#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace ringside::models {

/// What each capture must hold, given all that a program did. Threads, captures and scopes go by the test's numbers.
class CaptureModel {
 public:
  struct Recording {
    std::set<std::string> topics;
    std::map<int, std::vector<std::string>> lines;  ///< For each thread: "TIME VERB [NAME]".
  };

  void start(int capture, std::set<std::string> topics) { running_[capture] = {std::move(topics)}; }
  Recording stop(int capture) { return running_.extract(capture).mapped(); }
  [[nodiscard]] const Recording& recording(int capture) const { return running_.at(capture); }

  /// Returns the captures that recorded the event.
  std::set<int> event(std::int64_t time, int thread, const std::string& topic, const std::string& words);
  void begin(std::int64_t time, int thread, const std::string& topic, const std::string& name);
  void end(std::int64_t time, int thread);
  void exit(std::int64_t time, int thread);

 private:
  std::map<int, Recording> running_;
  std::map<int, std::vector<std::set<int>>> witnesses_;  ///< Of each open scope of each thread.
};

}  // namespace ringside::models
