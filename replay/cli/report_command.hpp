#pragma once

#include <string>

#include "cli/exit_status.hpp"
#include "cli/filter.hpp"

namespace ringside::cli {

struct ReportOptions {
  std::string path;  ///< A log, a trace or a schedule.
  std::string output;
  Filter filter;
};

ExitStatus run_report(const ReportOptions& options);

}  // namespace ringside::cli
