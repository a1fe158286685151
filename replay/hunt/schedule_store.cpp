#include "hunt/schedule_store.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include "hunt/story/signature.hpp"
#include "support/environment.hpp"
#include "support/output_file.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

namespace fs = std::filesystem;

bool holds_something(const fs::path& path) { return fs::is_regular_file(path) && !fs::is_empty(path); }

bool holds_another_failure(const fs::path& path, const std::string& message) {
  try {
    return holds_something(path) && without_numbers(read_saved_run(path).message) != without_numbers(message);
  } catch (const std::exception&) {
    return true;
  }
}

/// The path itself, or the first of NAME-2.EXT, NAME-3.EXT and so on that is free for this failure.
fs::path free_path_like(const fs::path& path, const std::string& message) {
  fs::path candidate = path;
  for (int number = 2; holds_another_failure(candidate, message); ++number)
    candidate.replace_filename(fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string()));
  return candidate;
}

}  // namespace

ScheduleStore::ScheduleStore(const HuntOptions& options, std::string ctest_name)
    : options_(options), ctest_name_(std::move(ctest_name)) {
  if (fs::is_directory(options.output) || (holds_something(options.output) && !is_saved_run(options.output)))
    throw std::invalid_argument(support::shown(options.output) +
                                " is no schedule of a hunt, so it is not written over; give -o another name");
}

std::string ScheduleStore::usual_name() const {
  const std::string shard = options_.shard.count == 1 ? "" : fmt::format("-shard{}", options_.shard.index);
  return fs::path(options_.command.front()).filename().string() + shard + ".schedule";
}

std::string ScheduleStore::choose_path(const std::string& message) {
  if (options_.output.empty())
    return fs::proximate(free_path_like(support::failure_path(usual_name()), message)).string();
  fs::create_directories(fs::absolute(options_.output).parent_path());
  if (holds_another_failure(options_.output, message)) {
    // No schedule has a newline as its message, so this finds an unused path.
    const fs::path aside = free_path_like(options_.output, "\n");
    fs::rename(options_.output, aside);
    remarks_.push_back(fmt::format("{} held another failure, which is now in {}.", support::shown(options_.output),
                                   support::shown(aside.string())));
  }
  return options_.output;
}

void ScheduleStore::save(SavedRun saved) {
  saved.ctest_name = ctest_name_;
  for (const bool is_last_resort : {false, true}) {
    try {
      if (is_last_resort)
        path_ = (fs::temp_directory_path() / fmt::format("ringside-{}-{}", getpid(), usual_name())).string();
      if (path_.empty()) path_ = choose_path(saved.message);
      return support::write_file(path_, [&](std::ostream& output) { write_saved_run(saved, output); });
    } catch (const std::exception& error) {
      const std::string remark =
          fmt::format("The schedule could not be saved there: {}.", support::printable(error.what()));
      if (std::ranges::count(remarks_, remark) == 0) remarks_.push_back(remark);
      path_.clear();
    }
  }
}

}  // namespace ringside::hunt
