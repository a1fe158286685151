#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "log/log.hpp"

namespace ringside::formats {

/// A thread as other tools need it. One that goes by a number keeps it, and the others get numbers that are free.
struct NumberedThread {
  std::int32_t id = 0;
  std::int32_t process = 0;
  std::string name;
  std::string process_name;
};

/// By ThreadId. The idle thread is 0.
std::vector<NumberedThread> number_threads(const log::Log& log);

}  // namespace ringside::formats
