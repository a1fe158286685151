#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cli/exit_status.hpp"
#include "cli/filter.hpp"

namespace ringside::cli {

struct CompareOptions {
  std::string before;
  std::string after;
  Filter filter;
  std::vector<std::string> scopes;
  std::optional<std::string> fail_over;
  std::optional<std::string> noise;
  bool json = false;
  std::size_t top = 10;
};

ExitStatus run_compare(const CompareOptions& options);

}  // namespace ringside::cli
