// exit() does not destroy a Capture on the stack, so its file is finished here, after the static destructors have run.
#pragma once

namespace ringside::detail {

/// The process waits at exit for as long as one of these lives.
class ExitHold {
 public:
  ExitHold() noexcept;
  ExitHold(const ExitHold&) = delete;
  ExitHold& operator=(const ExitHold&) = delete;
  ~ExitHold();

  [[nodiscard]] static bool is_exiting() noexcept;
};

}  // namespace ringside::detail
