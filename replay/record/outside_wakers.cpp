#include "record/outside_wakers.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include <fmt/format.h>

namespace ringside::record {

bool is_alive(std::uint32_t thread) { return access(fmt::format("/proc/{}", thread).c_str(), F_OK) == 0; }

std::optional<bool> handles_outside_signals(std::uint32_t thread) {
  constexpr int kCancel = 32;
  constexpr int kSetIds = 33;
  std::ifstream status(fmt::format("/proc/{}/status", thread));
  for (std::string line; std::getline(status, line);) {
    if (!line.starts_with("SigCgt:")) continue;
    std::uint64_t handled = std::stoull(line.substr(line.find(':') + 1), nullptr, 16);
    // A sleeping thread raises no synchronous signal, and the last two are internal to the C library.
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS, SIGPIPE, kCancel, kSetIds})
      handled &= ~(std::uint64_t{1} << (signal - 1));
    return handled != 0;
  }
  return std::nullopt;
}

bool is_in_shared_memory(std::uint32_t thread, std::uintptr_t address) {
  std::ifstream maps(fmt::format("/proc/{}/maps", thread));
  std::uintptr_t from = 0;
  std::uintptr_t to = 0;
  char dash = 0;
  for (std::string rights; maps >> std::hex >> from >> dash >> to >> rights;) {
    if (from <= address && address < to) return rights.ends_with('s');
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return true;
}

std::vector<std::uint32_t> threads_beside(std::uint32_t thread) {
  std::vector<std::uint32_t> threads;
  std::error_code is_gone;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", thread), is_gone); task != end(task);
       task.increment(is_gone))
    threads.push_back(static_cast<std::uint32_t>(std::stoul(task->path().filename().string())));
  return threads;
}

}  // namespace ringside::record
