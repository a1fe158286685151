#pragma once

#include <cstddef>
#include <string>

#include "cli/exit_status.hpp"
#include "cli/filter.hpp"

namespace ringside::cli {

struct CompareOptions {
  std::string before;
  std::string after;
  Filter filter;
  bool json = false;
  std::size_t top = 10;
};

ExitStatus run_compare(const CompareOptions& options);

}  // namespace ringside::cli
