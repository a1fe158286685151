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
  std::optional<double> fail_over;
  std::string noise = "10us";
  bool json = false;
  std::size_t top = 10;
};

ExitStatus run_compare(const CompareOptions& options);

}  // namespace ringside::cli
