// Replays saved faults, with no libFuzzer. Each file is a line of comment and then base64, in a folder named for its
// reader, so that `ringside replay fixtures` does not take it for a log.
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <memory>

#include "fuzz/targets.hpp"
#include "support/shell.hpp"

namespace {

namespace fs = std::filesystem;

void replay(const fs::path& file) {
  std::cout << file.string() << '\n' << std::flush;
  const std::string command = "tail -n +2 " + ringside::support::shell_word(file.string()) + " | base64 -d";
  std::FILE* const decoded = popen(command.c_str(), "r");
  std::string bytes(fs::file_size(file), '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), decoded));
  if (pclose(decoded) != 0) throw std::runtime_error("the file is not base64 below its first line");
  ringside::fuzz::feed(file.parent_path().filename().string(), bytes);
}

}  // namespace

int main(int argc, char** argv) try {
  for (int index = 1; index < argc; ++index) replay(fs::absolute(argv[index]));
  std::cout << argc - 1 << " passed, 0 failed\n";
  return argc > 1 ? 0 : 2;
} catch (const std::exception& error) {
  std::cerr << "FAILED: " << error.what() << '\n';
  return 1;
}
