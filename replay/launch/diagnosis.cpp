#include "launch/diagnosis.hpp"

#include <elf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "support/environment.hpp"

namespace ringside::launch {
namespace {

bool is_static(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return false;
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (Elf64_Phdr segment{}; header.e_phnum-- != 0 && file.read(reinterpret_cast<char*>(&segment), sizeof segment);) {
    if (segment.p_type == PT_INTERP) return false;
  }
  return true;
}

}  // namespace

std::string path_of_program(const std::string& command) {
  std::istringstream folders(command.find('/') == std::string::npos ? support::setting("PATH", "") : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path path = std::filesystem::path(folder) / command;
    if (access(path.c_str(), X_OK) == 0) return path.string();
  }
  return command;
}

std::optional<std::string> why_nothing_preloads(const std::string& command) {
  const std::string path = path_of_program(command);
  if (is_static(path)) return "it is statically linked, so no library can be preloaded; link it dynamically";
  struct stat status{};
  if ((stat(path.c_str(), &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)) != 0) ||
      getxattr(path.c_str(), "security.capability", nullptr, 0) > 0) {
    return "it is setuid, setgid or has capabilities, so the loader ignores LD_PRELOAD; use a plain copy";
  }
  return std::nullopt;
}

}  // namespace ringside::launch
