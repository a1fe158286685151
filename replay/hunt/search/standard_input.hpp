// The hunt's standard input, which every run and every job gets whole.
#pragma once

#include <chrono>
#include <string>

namespace ringside::hunt {

class StandardInput {
 public:
  /// Takes a file as it is, and a pipe that has something in it or has ended. Anything else is withheld.
  explicit StandardInput(bool may_read_a_pipe, std::chrono::milliseconds read_timeout);

  /// For a pipe that was silent at first, and that the program turns out to need. Returns whether there is input now.
  bool await_pipe();

  /// In a new process: makes descriptor 0 this input, with a position of its own. `silence` stands in for withheld
  /// input.
  void become_input(int silence) const noexcept;

 private:
  void read_pipe();

  std::chrono::milliseconds read_timeout_;
  std::string path_;  ///< Empty while it is withheld.
  long position_ = 0;
  bool is_silent_pipe_ = false;
};

}  // namespace ringside::hunt
