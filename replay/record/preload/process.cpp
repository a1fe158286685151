#include "record/preload/process.hpp"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "interpose/unobserved.hpp"
#include "record/preload/real.hpp"

namespace ringside::preload {
namespace {

// Read at start-up, since the program may later sandbox itself and forbid readlink.
constinit std::array<char, PATH_MAX> program_path{};

void* map_table(std::size_t bytes) noexcept {
  void* const table = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  // The tables are sparse. Huge pages, or a core dump, would fill in untouched pages.
  for (const int advice : {MADV_NOHUGEPAGE, MADV_DONTDUMP}) madvise(table, bytes, advice);
  return table;
}

}  // namespace

constinit std::uint32_t first_process = 0;
constinit CodeState* code = nullptr;
constinit record::Region* region = nullptr;
constinit std::atomic<ProcessState*> process{nullptr};

ProcessState* attach() noexcept {
  static constinit std::atomic<bool> has_tried{false};
  // Acquire: pairs with the store below, which publishes `region` too.
  if (has_tried.load(std::memory_order_relaxed) || has_tried.exchange(true))
    return process.load(std::memory_order_acquire);
  const interpose::Unobserved unobserved;
  const char* const identifier = std::getenv(record::kRegionVariable);
  void* const shared = identifier == nullptr ? MAP_FAILED : shmat(std::atoi(identifier), nullptr, 0);
  if (shared == MAP_FAILED || static_cast<record::Region*>(shared)->version != record::Region::kVersion) return nullptr;
  void* const own = map_table(sizeof(ProcessState));
  void* const of_code = map_table(sizeof(CodeState));
  if (own == MAP_FAILED || of_code == MAP_FAILED || madvise(own, sizeof(ProcessState), MADV_WIPEONFORK) != 0)
    return nullptr;
  if (readlink("/proc/self/exe", program_path.data(), program_path.size() - 1) < 0) program_path[0] = '?';
  madvise(shared, sizeof(record::Region), MADV_DONTDUMP);
  region = static_cast<record::Region*>(shared);
  code = static_cast<CodeState*>(of_code);
  first_process = static_cast<std::uint32_t>(getpid());
  region->loaded_into[region->loads++ % region->loaded_into.size()] = first_process;
  process.store(static_cast<ProcessState*>(own), std::memory_order_release);
  return static_cast<ProcessState*>(own);
}

bool is_recorders(std::uintptr_t address) noexcept {
  const auto is_in = [&](const auto* memory) {
    return address - reinterpret_cast<std::uintptr_t>(memory) < sizeof *memory;
  };
  return is_in(region) || is_in(code) || is_in(&this_process());
}

std::array<const char*, 3> path_of(const link_map& module) noexcept {
  static constinit std::array<char, PATH_MAX> folder{};
  if (module.l_name[0] == '\0') return {program_path.data(), "", ""};
  if (module.l_name[0] == '/') return {module.l_name, "", ""};
  const interpose::Unobserved unobserved;
  return {getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : ".", "/", module.l_name};
}

bool try_inherit(pthread_mutex_t& mutex) noexcept {
  const int result = RINGSIDE_REAL(pthread_mutex_trylock)(&mutex);
  return result == 0 || (result == EOWNERDEAD && pthread_mutex_consistent(&mutex) == 0);
}

bool is_recorder_listening() noexcept {
  if (!region->is_closed.load(std::memory_order_relaxed) && try_inherit(region->recorder)) region->is_closed = true;
  return !region->is_closed.load(std::memory_order_relaxed);
}

}  // namespace ringside::preload
