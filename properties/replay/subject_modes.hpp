#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>

/// Runs the mode that a subject's first argument names. Returns the status for main().
inline int run_mode(int count, char** words, std::initializer_list<std::pair<std::string_view, void (*)()>> modes) {
  for (const auto& [name, run] : modes) {
    if (count > 1 && name == words[1]) return run(), 0;
  }
  return 2;
}
