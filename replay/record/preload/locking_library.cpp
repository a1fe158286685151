#include "record/preload/locking_library.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <string_view>

namespace ringside::preload {
namespace {

/// A symbol's first name that is not one of the standard library's namespaces; empty outside that library.
std::string_view standard_name(std::string_view symbol) noexcept {
  const auto skip = [&](std::string_view prefix) {
    const bool has_it = symbol.starts_with(prefix);
    if (has_it) symbol.remove_prefix(prefix.size());
    return has_it;
  };
  skip("_Z"), skip("N"), skip("K");
  const bool is_standard = skip("St") || skip("9__gnu_cxx") || skip("8ringside");
  skip("6detail"), skip("6traced"), skip("8untraced"), skip("L"), skip("8__detail"), skip("3_V2"), skip("3__1");
  std::size_t length = 0;
  for (; !symbol.empty() && symbol[0] >= '0' && symbol[0] <= '9'; symbol.remove_prefix(1))
    length = length * 10 + (symbol[0] - '0');
  return is_standard || symbol.starts_with("__gthread_")
             ? std::string_view(symbol.data(), std::min(length, symbol.size()))
             : "";
}

// Not all of the library: a user's lambda is often inlined into one of std::thread's functions.
bool is_locking_function(std::string_view symbol) noexcept {
  const std::string_view name = standard_name(symbol);
  return std::ranges::any_of(std::array{"mutex", "lock", "Lock", "cond", "gthread"},
                             [&](const char* word) { return name.find(word) != std::string_view::npos; });
}

// Lock-free and append-only. Two threads may scan one module at once, which only repeats some entries.
struct Range {
  std::atomic<std::uintptr_t> start;
  std::atomic<std::uintptr_t> size;  ///< Zero marks a module as scanned.
};
constinit std::array<Range, 1 << 15> ranges{};
constinit std::atomic<std::size_t> range_count{0};

void add_range(std::uintptr_t start, std::uintptr_t size) noexcept {
  const std::size_t place = range_count++;
  if (place >= ranges.size()) return;
  ranges[place].size = size;
  ranges[place].start = start;
}

template <typename Test>
bool has_range(Test test) noexcept {
  return std::ranges::any_of(std::span(ranges).first(std::min(range_count.load(), ranges.size())),
                             [&](const Range& range) {
                               const std::uintptr_t start = range.start;
                               return start != 0 && test(start, range.size.load());
                             });
}

template <typename Item>
std::span<const Item> items_in(std::string_view file, std::uint64_t offset, std::uint64_t bytes) noexcept {
  if (offset > file.size() || bytes > file.size() - offset) return {};
  return {reinterpret_cast<const Item*>(file.data() + offset), bytes / sizeof(Item)};
}

void scan_symbols(std::string_view file, std::uintptr_t load_address) noexcept {
  const std::span<const Elf64_Ehdr> header = items_in<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty()) return;
  const std::span<const Elf64_Shdr> sections =
      items_in<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& table : sections) {
    if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) || table.sh_link >= sections.size()) continue;
    const std::span<const char> names =
        items_in<char>(file, sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
    for (const Elf64_Sym& symbol : items_in<Elf64_Sym>(file, table.sh_offset, table.sh_size)) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 || symbol.st_name >= names.size()) continue;
      const char* const name = &names[symbol.st_name];
      if (is_locking_function({name, strnlen(name, std::min<std::size_t>(names.size() - symbol.st_name, 96))}))
        add_range(load_address + symbol.st_value, symbol.st_size);
    }
  }
}

void scan(const interpose::Module& module) noexcept {
  const int descriptor = open(module.path.data(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  struct stat status{};
  const std::size_t bytes = fstat(descriptor, &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
  void* const file = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (file == MAP_FAILED) return;
  scan_symbols({static_cast<const char*>(file), bytes}, module.load_address);
  munmap(file, bytes);
}

}  // namespace

void forget_modules() noexcept { range_count = 0; }

bool is_in_locking_library(const interpose::Module& module) noexcept {
  if (module.path[0] == '\0') return false;
  const std::uintptr_t marker = module.load_address + 1;
  if (!has_range([&](std::uintptr_t start, std::uintptr_t size) { return start == marker && size == 0; })) {
    scan(module);
    add_range(marker, 0);
  }
  const std::uintptr_t address = module.load_address + module.offset;
  return has_range([&](std::uintptr_t start, std::uintptr_t size) { return address - start < size; });
}

}  // namespace ringside::preload
