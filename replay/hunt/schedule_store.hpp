// Where a hunt saves its failure. It overwrites nothing but a schedule of the same failure.
#pragma once

#include <string>
#include <vector>

#include "hunt/options.hpp"
#include "hunt/saved_run.hpp"

namespace ringside::hunt {

class ScheduleStore {
 public:
  /// Throws std::invalid_argument if the output is some other kind of file.
  ScheduleStore(const HuntOptions& options, std::string ctest_name);

  /// Later calls replace what this call wrote. On an error it does not throw:
  /// it saves elsewhere, or not at all, and adds a remark.
  void save(SavedRun saved);

  /// Empty when nothing could be saved.
  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] const std::vector<std::string>& remarks() const noexcept { return remarks_; }

 private:
  std::string choose_path(const std::string& message);
  [[nodiscard]] std::string usual_name() const;

  const HuntOptions& options_;
  std::string ctest_name_;
  std::string path_;
  std::vector<std::string> remarks_;
};

}  // namespace ringside::hunt
