// `ringside replay` as a program of its own. `./dev run replay` uses it, and so need not build the hunt and the
// recorder.
#include <exception>
#include <iostream>

#include <ringside/types.hpp>

#include "cli/replay_options.hpp"
#include "support/output_file.hpp"

int main(int argc, char** argv) {
  using ringside::cli::ExitStatus;
  std::ios::sync_with_stdio(false);
  try {
    ringside::support::clean_up_on_signals();
    CLI::App app("", "ringside");
    ringside::cli::ReplayOptions options;
    ExitStatus status = ExitStatus::fine;
    ringside::cli::add_replay(app, options, status);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return ringside::raw(app.exit(error) == 0 ? ExitStatus::fine : ExitStatus::bad_input);
    }
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return ringside::raw(status);
  } catch (const std::exception& error) {
    std::cerr << "ringside: " << error.what() << '\n';
    return ringside::raw(ExitStatus::bad_input);
  }
}
