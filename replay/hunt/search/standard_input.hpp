// The hunt's standard input, which every run and every job gets whole.
#pragma once

#include <chrono>
#include <string>

namespace ringside::hunt {

class StandardInput {
 public:
  /// Accepts a file, or a pipe that has data or is closed. Any other input is withheld from the program.
  explicit StandardInput(bool may_read_a_pipe, std::chrono::milliseconds read_timeout);

  /// Reads a pipe that was empty at first, once the program turns out to need it. Returns whether there is input now.
  bool await_pipe();

  /// In a new process: opens this input as descriptor 0, with its own file offset. If the input is withheld, the
  /// descriptor `silence` is used instead.
  void become_input(int silence) const noexcept;

 private:
  void read_pipe();

  std::chrono::milliseconds read_timeout_;
  std::string path_;  ///< Empty while the input is withheld.
  long position_ = 0;
  bool is_silent_pipe_ = false;
};

}  // namespace ringside::hunt
