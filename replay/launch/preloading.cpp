#include "launch/preloading.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/environment.hpp"
#include "support/wording.hpp"

namespace ringside::launch {
namespace {

std::string library_path(std::string_view name) {
  const std::filesystem::path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  std::string path = (prefix / "lib/ringside" / fmt::format("lib{}.so", name)).string();
  if (!std::filesystem::exists(path))
    throw std::runtime_error(support::shown(path) + " is missing; install Ringside again");
  if (path.find_first_of(" :") == std::string::npos) return path;
  // The loader splits LD_PRELOAD at spaces and colons, and has no quoting. So name the file by a descriptor.
  return fmt::format("/proc/{}/fd/{}", getpid(), open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Environment::value_type before_existing(const char* name, const std::string& value) {
  const std::string existing = support::setting(name, "");
  return {name, existing.empty() ? value : value + ':' + existing};
}

}  // namespace

Environment preloading(std::span<const std::string_view> libraries) {
  std::vector<std::string> paths;
  for (const std::string_view name : libraries) paths.push_back(library_path(name));
  // A program built with AddressSanitizer would otherwise refuse to start behind a preloaded library.
  return {before_existing("LD_PRELOAD", fmt::format("{}", fmt::join(paths, ":"))),
          before_existing("ASAN_OPTIONS", "verify_asan_link_order=0")};
}

}  // namespace ringside::launch
