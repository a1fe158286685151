#include "symbols/source_line.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "support/wording.hpp"

namespace ringside::symbols {
namespace {

bool is_atomic_header(std::string_view path) { return path.ends_with("/atomic") || path.ends_with("/atomic_base.h"); }

}  // namespace

std::string SourceLine::brief() const { return support::place(file_name(path), line); }

std::string SourceLine::text() const {
  std::ifstream source(path);
  std::string text;
  for (int number = 0; number < line; ++number) {
    if (!std::getline(source, text)) return {};
  }
  std::ranges::replace_if(text, [](unsigned char character) { return character < ' '; }, ' ');
  text.erase(0, text.find_first_not_of(' '));
  return text.substr(0, std::min<std::size_t>(text.find_last_not_of(' ') + 1, 110));
}

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename().string(); }

bool is_system_header(std::string_view path) {
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
         path.find("/include/c++/") != std::string_view::npos;
}

bool is_standard_header(std::string_view path) {
  // glibc's headers with inline functions are those in bits/ and sys/, plus these.
  constexpr std::array<std::string_view, 6> kOfGlibc{"ctype.h",  "pthread.h", "stdio.h",
                                                     "stdlib.h", "string.h",  "wchar.h"};
  constexpr std::array<std::string_view, 8> kFolders{"/include/c++/",   "/libstdc++-v3/",    "-linux-gnu/c++/",
                                                     "/lib/gcc/",       "/lib/clang/",       "-linux-gnu/bits/",
                                                     "-linux-gnu/sys/", "/usr/include/bits/"};
  constexpr std::string_view kTop = "/usr/include/";
  return std::ranges::any_of(kFolders,
                             [&](std::string_view folder) { return path.find(folder) != std::string_view::npos; }) ||
         (path.starts_with(kTop) && std::ranges::count(kOfGlibc, path.substr(kTop.size())) != 0);
}

bool is_explorer(std::string_view path) {
  constexpr std::array<std::string_view, 5> kPlaces{"ringside/explore.hpp", "ringside/linearizable", "replay/explore/",
                                                    "replay/interpose/", "replay/linearize/"};
  return std::ranges::any_of(kPlaces,
                             [&](std::string_view place) { return path.find(place) != std::string_view::npos; });
}

bool is_ringside_header(std::string_view path) { return path.find("/include/ringside/") != std::string_view::npos; }

std::optional<UserLine> first_user_line(std::span<const SourceLine> lines, bool (*is_hidden)(std::string_view path)) {
  std::string library;
  for (const SourceLine& line : lines) {
    if (is_explorer(line.path)) continue;
    if (!is_hidden(line.path)) return UserLine{line, library};
    if (library.empty() && !is_atomic_header(line.path)) library = file_name(line.path);
  }
  return std::nullopt;
}

}  // namespace ringside::symbols
