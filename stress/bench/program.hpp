#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace ringside::bench {

std::string built_program(const std::string& name);

/// What a program used, with all of its threads and the children that it waited for.
struct Usage {
  double cpu_seconds = 0;  ///< User and system.
  /// A child's peak starts from its parent's, so measure memory while this process is still small.
  long peak_kilobytes = 0;
};

/// A running program, whose output is usually discarded. The destructor ends it if it was not waited for.
class Program {
 public:
  enum class Output : std::uint8_t { discarded, shown };

  explicit Program(std::vector<std::string> words, Output output = Output::discarded);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Throws unless the program succeeds.
  Usage wait();
  /// Sends SIGTERM, and waits.
  Usage stop();

 private:
  std::string name_;
  pid_t id_ = 0;
};

}  // namespace ringside::bench
