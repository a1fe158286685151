#include "support/progress_line.hpp"

#include <algorithm>
#include <iostream>
#include <utility>

#include <fmt/format.h>

#include "support/terminal.hpp"

namespace ringside::support {
namespace {

constexpr std::string_view kWipe = "\r\x1B[K";

}  // namespace

ProgressLine::ProgressLine(Where where)
    : writes_lines_(where == Where::also_in_logs && !is_terminal(std::cerr)), pause_(writes_lines_ ? 10'000 : 500) {}

Progress ProgressLine::callback() {
  if (!is_terminal(std::cerr)) return {};
  return [this](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    if (!is_due()) return;
    show(fmt::format("{} {}", stage,
                     total == 0 ? fmt::format("{}", fmt::group_digits(done)) : fmt::format("{}%", done * 100 / total)));
  };
}

void ProgressLine::show(std::string_view text) {
  using std::chrono::milliseconds;
  pause_ = writes_lines_ ? std::min<milliseconds>(2 * pause_, std::chrono::minutes(5)) : milliseconds(100);
  next_update_ = Clock::now() + pause_;
  visible_ = !writes_lines_;
  std::cerr << (writes_lines_ ? fmt::format("{}\n", text) : fmt::format("{}{}", kWipe, text));
}

void ProgressLine::wipe() noexcept {
  if (std::exchange(visible_, false)) std::cerr << kWipe;
}

}  // namespace ringside::support
