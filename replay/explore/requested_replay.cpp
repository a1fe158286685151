#include "explore/requested_replay.hpp"

#include <cstdlib>
#include <iostream>
#include <utility>

#include <fmt/format.h>

#include "log/schedule_file.hpp"
#include "support/environment.hpp"
#include "support/wording.hpp"

namespace ringside::explorer {
namespace {

struct Request {
  Request() {
    try {
      if (!path.empty()) check = log::read_schedule(path).check;
    } catch (const log::InputError&) {
      check.reset();
    }
  }

  ~Request() {
    if (path.empty()) return;
    std::cout.flush();
    std::cerr << fmt::format("{}: the schedule no longer fits the code: no check {}ran\n", support::place(path, 0),
                             check ? "named " + support::shown(*check) + ' ' : "");
    std::_Exit(2);
  }

  std::string path = support::setting("RINGSIDE_REPLAY", "");
  std::optional<std::string> check;
};

Request& request() {
  static Request only;
  return only;
}

// Made at start-up, so that its destructor runs even if a test filter leaves the program with no call of explore().
[[maybe_unused]] const Request& from_the_start = request();

}  // namespace

std::string take_requested_replay(const std::optional<std::string>& check) {
  if (check && request().check && check != request().check) return {};
  return std::exchange(request().path, {});
}

}  // namespace ringside::explorer
