#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "log/log.hpp"

namespace ringside::formats {

/// A thread with the numeric ids that other tools need. A thread named by a number keeps it; others get unused numbers.
struct NumberedThread {
  std::int32_t id = 0;
  std::int32_t process = 0;
  std::string name;
  std::string process_name;
};

/// By ThreadId. The idle thread is 0.
std::vector<NumberedThread> number_threads(const log::Log& log);

}  // namespace ringside::formats
