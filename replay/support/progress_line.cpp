#include "support/progress_line.hpp"

#include <iostream>
#include <utility>

#include <fmt/format.h>

#include "support/terminal.hpp"

namespace ringside::support {
namespace {

constexpr std::string_view kWipe = "\r\x1B[K";

}  // namespace

Progress ProgressLine::callback() {
  if (!is_terminal(std::cerr)) return {};
  return [this](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    if (!is_due()) return;
    show(fmt::format("{} {}", stage,
                     total == 0 ? fmt::format("{}", fmt::group_digits(done)) : fmt::format("{}%", done * 100 / total)));
  };
}

void ProgressLine::show(std::string_view text) {
  next_update_ = Clock::now() + std::chrono::milliseconds(100);
  visible_ = true;
  std::cerr << fmt::format("{}{}", kWipe, text);
}

void ProgressLine::wipe() noexcept {
  if (std::exchange(visible_, false)) std::cerr << kWipe;
}

}  // namespace ringside::support
